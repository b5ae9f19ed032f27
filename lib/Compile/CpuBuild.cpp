#include "CpuBuild.h"
#include "DeviceCompiler.h"
#include "clang/Basic/TargetInfo.h"
#include "clang/Frontend/CompilerInstance.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/SaveAndRestore.h"
#include "llvm/Transforms/Utils/Cloning.h"

namespace kassay {

std::string describePlaces(const Workshop &Shop, const CompiledUnit &U) {
  std::string Places;
  const MappedText &Text = U.Host.Device->Text;
  for (size_t At = 0; At != StringRef::npos;
       At = Text.text().find('\n', At + 1)) {
    Location Where = Shop.Frontend.Sources.resolve(Text.origin(At));
    Places += format("{0}:{1}:{2}\n", Where.Path, Where.Line, Where.Column);
  }
  return Places;
}

/// With \p Only, the other kernels are left out.
static Error lower(const Workshop &Shop, const DeviceCode &Device,
                   llvm::Module &Code, llvm::Module &Host, unsigned Index,
                   const EmulationTarget &Target,
                   std::optional<size_t> Only = std::nullopt) {
  std::vector<EmulatedEntity> Entities;
  for (auto [Number, Each] : llvm::enumerate(Device.Kernels))
    if (Only.value_or(Number) == Number)
      Entities.push_back(
          {Each.Name, Each.Symbol, Each.Where, findKernel(Code, Number)});
  for (const DeviceEntity &Each : Device.Variables)
    Entities.push_back(
        {Each.Name, Each.Symbol, Each.Where, Code.getNamedGlobal(Each.Symbol)});
  return lowerForCpu(Code, Host, Index, Entities, Target, Shop.Frontend.Sources,
                     std::bind_front(locateIn, std::cref(Device)));
}

/// The checks are in by now, so no bug can be optimised away.
static Error emit(const CompiledUnit &U, llvm::Module &Code, unsigned Level,
                  StringRef Path) {
  clang::CodeGenOptions &Options = U.Host.Compiler->getCodeGenOpts();
  llvm::SaveAndRestore Saved(Options);
  Options.OptimizationLevel = Level;
  Options.UnrollLoops = Options.VectorizeLoop = Options.VectorizeSLP = false;
  return emitObject(*U.Host.Compiler, Code, Path);
}

Error emitEmulatedKernels(const Workshop &Shop, CompiledUnit &U, unsigned Index,
                          const EmulationTarget &Target, StringRef Path) {
  if (!U.Emulated)
    return fail("Clang does not compile its kernels");
  KASSAY_TRY(
      lower(Shop, *U.Host.Device, *U.Emulated, *U.Host.Module, Index, Target));
  return emit(U, *U.Emulated, 2, Path);
}

Error buildAlone(const Workshop &Shop, const Kernel &K,
                 const EmulationTarget &Target, StringRef Output) {
  std::unique_ptr<llvm::Module> Code = llvm::CloneModule(*K.In->Emulated);
  const clang::TargetInfo &Machine = K.In->Host.Compiler->getTarget();
  llvm::Module Host("", Code->getContext());
  Host.setTargetTriple(Machine.getTriple());
  Host.setDataLayout(Machine.getDataLayoutString());
  KASSAY_TRY(lower(Shop, *K.In->Host.Device, *Code, Host, 0, Target, K.Place));

  // With no host code, each entity goes by the function that registers it.
  llvm::IRBuilder<> B(Code->getContext());
  auto *Entry = llvm::Function::Create(
      llvm::FunctionType::get(B.getPtrTy(), false),
      llvm::GlobalValue::ExternalLinkage, AloneEntry, *Code);
  B.SetInsertPoint(llvm::BasicBlock::Create(B.getContext(), "", Entry));
  for (llvm::Function &Each : *Code)
    if (Each.getName().starts_with(RegistrarPrefix))
      B.CreateCall(&Each, {&Each});
  B.CreateRet(Code->getFunction(RegistrarPrefix.str() + "0.0"));
  std::string Object = Output.str() + ".o";
  KASSAY_TRY(emit(*K.In, *Code, 1, Object));
  return linkSharedLibrary(Shop.Frontend.Machine,
                           {Object, "-Xlinker",
                            "-rpath=" + Shop.Frontend.Machine.Resources,
                            runtimeLibrary(Shop.Frontend.Machine)},
                           Output);
}

} // namespace kassay
