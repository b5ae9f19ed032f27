#include "kassay/Frontend/Unit.h"
#include "Constructs.h"
#include "Cut.h"
#include "Diagnostics.h"
#include "Lowering.h"
#include "kassay/Support/Files.h"
#include "clang/Frontend/CompilerInstance.h"
#include "llvm/IR/Module.h"

namespace kassay {

HostUnit::HostUnit() = default;
HostUnit::HostUnit(HostUnit &&) noexcept = default;
HostUnit &HostUnit::operator=(HostUnit &&) noexcept = default;
HostUnit::~HostUnit() = default;

size_t DeviceCode::offsetOf(unsigned Line, unsigned Column) const {
  StringRef Rest = Text.text();
  for (; Line > 1 && !Rest.empty(); --Line)
    Rest = Rest.substr(Rest.find('\n')).substr(1);
  return Text.size() - Rest.size() + std::max(Column, 1U) - 1;
}

std::vector<Unit> inlineUnits(const ExtensionSpec &Spec, StringRef Directory) {
  auto Assemble = [&](StringRef Headers, ArrayRef<MappedText> Sources) {
    MappedText Text(Spec.ImplicitHeaders ? Headers : "", Spec.Where);
    for (const MappedText &Source : Sources) {
      Text.append(Source);
      Text.append("\n", {});
    }
    return Text;
  };
  MappedText Main = Assemble("#include <torch/extension.h>\n", Spec.CppSources);
  if (Spec.Functions) {
    Main.append("PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {\n", Spec.Where);
    llvm::StringSet<> Seen;
    for (const MappedText &Name : *Spec.Functions)
      if (Seen.insert(Name.text()).second)
        Main.append(format("m.def(\"{0}\", {0});\n", Name.text()),
                    Name.origin());
    Main.append("}\n", Spec.Where);
  }

  std::vector<Unit> Units = {
      {joinPath(Directory, "main.cpp"), std::move(Main)}};
  if (!Spec.CudaSources.empty())
    Units.push_back({joinPath(Directory, "cuda.cu"),
                     Assemble("#include <torch/types.h>\n#include <cuda.h>\n"
                              "#include <cuda_runtime.h>\n",
                              Spec.CudaSources),
                     /*IsCuda=*/true});
  return Units;
}

Expected<HostUnit> parseHost(FrontendContext &Context, const Unit &Source,
                             const ClangJob &Job, unsigned FirstKernel,
                             llvm::LLVMContext *Code) {
  HostUnit Result;
  auto Owned = std::make_unique<ErrorCollector>();
  ErrorCollector &Collector = *Owned;
  KASSAY_TRY(createCompiler(Context.Machine, Job, Collector)
                 .moveInto(Result.Compiler));
  clang::CompilerInstance &Compiler = *Result.Compiler;
  // The compiler outlives this call, to emit an object later.
  Compiler.getDiagnostics().setClient(Owned.release(),
                                      /*ShouldOwnClient=*/true);

  std::optional<UserFiles> Files;
  Cutter Cut(Context.Machine);
  auto Observe = [&] {
    Collector.Files = &Files.emplace(Compiler.getSourceManager(), Source.Text,
                                     Context.Sources);
    Cut.observe(Compiler.getPreprocessor(), *Files);
    speakDialect(Compiler.getPreprocessor(), *Files, Job.OwnMacros);
  };
  auto Inspect = [&] {
    if (Compiler.getDiagnostics().hasFatalErrorOccurred() &&
        Collector.isCutShort())
      return;
    std::vector<const clang::FunctionDecl *> Kernels =
        Cut.run(Compiler.getASTContext(), Result);
    if (!Compiler.getDiagnostics().hasErrorOccurred())
      lowerHostCode(Compiler.getASTContext(), *Files, Context.Nodes,
                    Source.Path, Kernels, FirstKernel, Result);
  };
  Result.Module = parseWithClang(Compiler, Code, Observe, Inspect);
  Collector.Files = nullptr;
  for (ErrorCollector::Entry &Found : Collector.Entries) {
    Found.Error.InDeviceCode = Cut.isInDeviceCode(Found.Place);
    for (UserFiles::Place Function : Found.Refused)
      Found.Error.NvccMayAccept |= Cut.isLentToHost(Function);
    Found.Error.NvccMayAccept &=
        !(Found.Error.InDeviceCode && Found.Error.IsConclusive);
    Result.Errors.push_back(std::move(Found.Error));
  }
  return Result;
}

static void inspectKernels(const clang::ASTContext &Context, UserFiles &Files,
                           DeviceUnit &Into) {
  for (const clang::Decl *D :
       Context.getTranslationUnitDecl()->noload_decls()) {
    const auto *Address = dyn_cast<clang::VarDecl>(D);
    StringRef Name =
        Address && Address->getIdentifier() ? Address->getName() : "";
    if (size_t Index = 0; Name.consume_front(KernelPrefix) &&
                          !Name.getAsInteger(10, Index) &&
                          Address->evaluateValue())
      if (const auto *Kernel = dyn_cast_or_null<clang::FunctionDecl>(
              Address->evaluateValue()
                  ->getLValueBase()
                  .dyn_cast<const clang::ValueDecl *>()))
        Into.Constructs[Index] = findConstructs(*Kernel, Files);
  }
}

Expected<DeviceUnit> parseDevice(FrontendContext &Context,
                                 const DeviceCode &Device, ClangJob Job,
                                 llvm::LLVMContext &Code) {
  // Taking its address instantiates a kernel, and lets us find it again.
  MappedText Text = Device.Text;
  for (auto [Index, Kernel] : llvm::enumerate(Device.Kernels))
    if (!Kernel.Expression.empty())
      Text.append(format("\n__device__ auto *{0}{1} = {2};", KernelPrefix,
                         Index, Kernel.Expression),
                  Kernel.Where);
  Job.MainFile = DeviceFileName;
  Job.Files = {{Job.MainFile, Text.text()}};
  Job.Flags.Optimization = 0;

  ErrorCollector Collector;
  KASSAY_LET(Compiler, createCompiler(Context.Machine, Job, Collector));
  std::optional<UserFiles> Files;
  DeviceUnit Result;
  Result.Module = parseWithClang(
      *Compiler, &Code,
      [&] {
        Collector.Files =
            &Files.emplace(Compiler->getSourceManager(), Text, Context.Sources);
        speakDialect(Compiler->getPreprocessor(), *Files, Job.OwnMacros);
      },
      [&] {
        if (!Compiler->getDiagnostics().hasErrorOccurred())
          inspectKernels(Compiler->getASTContext(), *Files, Result);
      });
  for (ErrorCollector::Entry &Found : Collector.Entries) {
    size_t Offset = Found.Place.second;
    StringRef Word =
        StringRef(Text.text()).substr(Offset).take_while([](char C) {
          return llvm::isAlnum(C) || C == '_';
        });
    if (Device.HostVariables.contains(Word)) {
      Found.Error.Message =
          format("'{0}' is in host memory, which device code cannot use", Word);
      Found.Error.IsConclusive = true;
    }
    for (auto [Begin, End] : Device.Unseen)
      Found.Error.IsConclusive |= Begin <= Offset && Offset < End;
    Result.Errors.push_back(std::move(Found.Error));
  }
  return Result;
}

} // namespace kassay
