#include "kassay/Toolchain/Clang.h"
#include "Driver.h"
#include "Guards.h"
#include "kassay/Sandbox/Sandbox.h"
#include "kassay/Support/Files.h"
#include "clang/CodeGen/BackendUtil.h"
#include "clang/CodeGen/ModuleBuilder.h"
#include "clang/Driver/CreateInvocationFromArgs.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendAction.h"
#include "clang/Frontend/MultiplexConsumer.h"
#include "clang/Lex/HeaderSearchOptions.h"
#include "clang/Lex/PreprocessorOptions.h"
#include "clang/Sema/SemaConsumer.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Support/VirtualFileSystem.h"

using namespace clang;

namespace kassay {

static std::vector<std::string> commandLine(const Installation &Machine,
                                            const ClangJob &Job) {
  std::vector<std::string> Args = driverCommand(Machine);
  auto Add = [&](auto &&...More) { llvm::append_values(Args, More...); };
  Add("-c", "-fPIC", "-std=" + Job.Flags.Standard,
      // g++ and nvcc only warn where Clang has errors by default.
      "-Wno-everything", "-fno-strict-return", "-ferror-limit=10",
      // Later rules mangle some of LibTorch's templates otherwise than g++ did.
      "-fclang-abi-compat=17",
      // Correcting a typo reads every name in the prelude.
      "-fno-spell-checking", "-DC10_CUDA_NO_CMAKE_CONFIGURE_FILE");

  PreludeKind Kind = Job.Header.Kind;
  if (Kind == PreludeKind::Cpp || Kind == PreludeKind::CppExtension) {
    Add("-xc++");
  } else {
    // Clang's own search for a toolkit knows neither wheels nor new releases.
    // It takes a release that it does not know for one with the old launch API.
    Add("-xcuda", "-nocudainc", "-nocudalib", "--cuda-path=/dev/null",
        "-Xclang", "-target-sdk-version=13.0");
    if (Kind == PreludeKind::Device)
      Add("--cuda-device-only", "-emit-llvm", "-gline-tables-only",
          "--cuda-gpu-arch=" + Job.Header.Architecture, "--cuda-feature=+ptx88",
          "-fno-discard-value-names", "-Xclang", "-disable-O0-optnone");
    else
      Add("--cuda-host-only", "--cuda-gpu-arch=sm_90");
  }

  // A port has HIP's runtime where the source has CUDA's.
  if (Kind != PreludeKind::Cpp && Kind != PreludeKind::CppExtension &&
      llvm::any_of(Job.OwnMacros, [](StringRef Macro) {
        return Macro == "-D__HIP_PLATFORM_AMD__" || Macro == "-D__HIPCC__" ||
               Macro == "-DUSE_ROCM";
      }))
    Add("-Xclang", "-include", "-Xclang", "hip/hip_runtime.h");
  llvm::append_range(Args, Job.Flags.Macros);
  if (Kind != PreludeKind::Device)
    llvm::append_range(Args, Job.Flags.Host);
  for (const std::string &Directory : Job.Flags.IncludeDirectories)
    Add(Machine.isUnderIncludeRoot(Directory) ? "-isystem" : "-I", Directory);
  for (const std::string &Directory :
       {Machine.Resources + "/include",
        Machine.Resources + "/include/kassay/hip", Machine.Torch + "/include",
        Machine.Torch + "/include/torch/csrc/api/include",
        Machine.Cuda + "/include", Machine.Cuda + "/include/cccl",
        Machine.cudnn() + "/include", Machine.PythonInclude})
    Add("-isystem", Directory);
  for (const std::string &Directory : Machine.IncludeRoots)
    Add("-isystem", Directory);
  Add(Job.MainFile);
  return Args;
}

Expected<std::unique_ptr<CompilerInstance>>
createCompiler(const Installation &Machine, const ClangJob &Job,
               DiagnosticConsumer &Diagnostics) {
  auto Memory = llvm::makeIntrusiveRefCnt<llvm::vfs::InMemoryFileSystem>();
  for (const auto &[Path, Text] : Job.Files)
    Memory->addFile(Path, 0, llvm::MemoryBuffer::getMemBufferCopy(Text, Path));
  // With a binary to embed, Clang emits the code that registers kernels. The
  // build puts the real one in its place.
  constexpr llvm::StringLiteral Placeholder = "/kassay-placeholder.fatbin";
  Memory->addFile(Placeholder, 0, llvm::MemoryBuffer::getMemBuffer("?"));
  auto Files = llvm::makeIntrusiveRefCnt<llvm::vfs::OverlayFileSystem>(
      sourcesOnDisk(Job.PrecompiledHeader));
  Files->pushOverlay(Memory);

  std::vector<std::string> Args = commandLine(Machine, Job);
  DriverDiagnostics Driver;
  std::shared_ptr<CompilerInvocation> Invocation =
      createInvocation(cStrings(Args), {.Diags = Driver.Engine, .VFS = Files});
  KASSAY_TRY(Driver.status());
  if (!Invocation)
    return fail("Clang made nothing of its command line");

  PreprocessorOptions &Preprocessor = Invocation->getPreprocessorOpts();
  Preprocessor.ImplicitPCHInclude = Job.PrecompiledHeader;
  // The cache's key has done that, without a stat for each of 4000 headers.
  Preprocessor.DisablePCHOrModuleValidation =
      DisableValidationForModuleKind::PCH;
  // Set here, since -O2 would change the macros that the prelude was made with.
  Invocation->getCodeGenOpts().OptimizationLevel = Job.Flags.Optimization;
  Invocation->getCodeGenOpts().setInlining(CodeGenOptions::NormalInlining);
  Invocation->getCodeGenOpts().CudaGpuBinaryFileName = Placeholder;
  // It points into Args, and the back end reads it.
  Invocation->getCodeGenOpts().Argv0 = "kassay";
  Invocation->getDiagnosticOpts().ShowCarets = false;

  auto Compiler = std::make_unique<CompilerInstance>(std::move(Invocation));
  Compiler->setVirtualFileSystem(Files);
  Compiler->createDiagnostics(&Diagnostics, /*ShouldOwnClient=*/false);
  return Compiler;
}

namespace {

class Inspector : public SemaConsumer {
public:
  explicit Inspector(llvm::function_ref<void()> Inspect) : Inspect(Inspect) {}
  void InitializeSema(Sema &Actions) override { limitTemplates(Actions); }
  void HandleTranslationUnit(ASTContext &) override { Inspect(); }

private:
  llvm::function_ref<void()> Inspect;
};

class ParseAction : public ASTFrontendAction {
public:
  ParseAction(llvm::LLVMContext *Context, llvm::function_ref<void()> Observe,
              llvm::function_ref<void()> Inspect)
      : Context(Context), Observe(Observe), Inspect(Inspect) {}

  std::unique_ptr<llvm::Module> Module;

private:
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &Compiler,
                                                 StringRef File) override {
    limitMacros(Compiler.getPreprocessor());
    Observe();
    std::vector<std::unique_ptr<ASTConsumer>> Consumers;
    Consumers.push_back(std::make_unique<Inspector>(Inspect));
    if (Context) {
      std::unique_ptr<CodeGenerator> Made =
          CreateLLVMCodeGen(Compiler, File, *Context);
      Generator = Made.get();
      Consumers.push_back(std::move(Made));
    }
    return std::make_unique<MultiplexConsumer>(std::move(Consumers));
  }

  void EndSourceFileAction() override {
    if (Generator && !getCompilerInstance().getDiagnostics().hasErrorOccurred())
      Module = Generator->ReleaseModule();
  }

  llvm::LLVMContext *Context;
  llvm::function_ref<void()> Observe, Inspect;
  CodeGenerator *Generator = nullptr;
};

} // namespace

static void initializeTargets() {
  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmPrinter();
  llvm::InitializeNativeTargetAsmParser();
}

std::unique_ptr<llvm::Module>
parseWithClang(CompilerInstance &Compiler, llvm::LLVMContext *Context,
               llvm::function_ref<void()> Observe,
               llvm::function_ref<void()> Inspect) {
  initializeTargets();
  ParseAction Action(Context, Observe, Inspect);
  Compiler.ExecuteAction(Action);
  return std::move(Action.Module);
}

Error emitObject(CompilerInstance &Compiler, llvm::Module &Module,
                 StringRef Path) {
  std::error_code EC;
  auto Output = std::make_unique<llvm::raw_fd_ostream>(Path, EC);
  if (EC)
    return fail("cannot write {0}: {1}", Path, EC.message());
  // Without a handler, bad inline assembly would end the process.
  std::string Complaints;
  Module.getContext().setDiagnosticHandlerCallBack(
      [](const llvm::DiagnosticInfo *Info, void *Text) {
        llvm::raw_string_ostream OS(*static_cast<std::string *>(Text));
        llvm::DiagnosticPrinterRawOStream Printer(OS);
        if (Info->getSeverity() == llvm::DS_Error)
          Info->print(Printer);
      },
      &Complaints);
  // Assembly has .include and .incbin.
  runWithFilesOf({}, [&] {
    emitBackendOutput(Compiler, Compiler.getCodeGenOpts(),
                      Module.getDataLayoutStr(), &Module, Backend_EmitObj,
                      Compiler.getVirtualFileSystemPtr(), std::move(Output));
  });
  Module.getContext().setDiagnosticHandlerCallBack(nullptr);
  if (!Complaints.empty() || Compiler.getDiagnostics().hasErrorOccurred())
    return fail("Clang's back end failed: {0}", Complaints);
  return Error::success();
}

Error compileObject(const Installation &Machine, const ClangJob &Job,
                    StringRef Path) {
  llvm::LLVMContext Context;
  TextDiagnosticBuffer Diagnostics;
  KASSAY_LET(Compiler, createCompiler(Machine, Job, Diagnostics));
  std::unique_ptr<llvm::Module> Module =
      parseWithClang(*Compiler, &Context, [] {}, [] {});
  if (!Module)
    return fail("{0}: {1}", Job.MainFile, toString(firstError(Diagnostics)));
  return emitObject(*Compiler, *Module, Path);
}

std::vector<std::string> systemIncludeDirectories(const Installation &Machine) {
  std::vector<std::string> Args = driverCommand(Machine);
  llvm::append_values(Args, "-xc++", "-c", "/dev/null");
  DriverDiagnostics Driver;
  std::vector<std::string> Directories;
  if (auto Invocation =
          createInvocation(cStrings(Args), {.Diags = Driver.Engine}))
    for (const auto &Entry : Invocation->getHeaderSearchOpts().UserEntries)
      Directories.push_back(Entry.Path);
  return Directories;
}

} // namespace kassay
