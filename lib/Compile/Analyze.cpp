// Decides whether an extension would build, without building it.
//
// Clang is not nvcc. It has the last word on host code, where the two agree
// well. An error in device code stands only if NVRTC agrees.

#include "DeviceCompiler.h"
#include "kassay/Emulate/Emulate.h"
#include "kassay/Support/Files.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Transforms/Utils/Cloning.h"

namespace kassay {

Expected<MappedText> Workshop::read(StringRef Path) {
  if (auto Found = Written.find(Path.str()); Found != Written.end())
    return Found->second;
  // A module beside the submission is as much its own as a header.
  if (llvm::sys::fs::is_regular_file(Path) && !isSourceFile(Path) &&
      (!Path.ends_with(".py") || llvm::sys::fs::is_symlink_file(Path)))
    return fail("cannot read {0}: {1}", Path, NotASource);
  return Frontend.Sources.load(Path);
}

/// The headers that \p U is sure to include, also through those beside it.
static std::vector<std::string> includesOf(Workshop &Shop, const Unit &U) {
  constexpr size_t MaxFollowed = 64;
  std::vector<std::string> Names = certainIncludes(U.Text.text());
  for (size_t I = 0; I < std::min(Names.size(), MaxFollowed); ++I)
    if (std::optional<MappedText> Own = llvm::expectedToOptional(
            Shop.read(joinPath(parentPath(U.Path), Names[I]))))
      for (std::string &Name : certainIncludes(Own->text()))
        if (!llvm::is_contained(Names, Name))
          Names.push_back(std::move(Name));
  return Names;
}

/// How a HIP source is read where no target says otherwise.
static Dialect hipDialect() {
  Dialect Made = {
      {"-D__HIP_PLATFORM_AMD__", "-D__HIPCC__", "-DUSE_ROCM", "-U__NVCC__"}};
  Made.Device = Made.Host;
  llvm::append_values(Made.Device, "-D__HIP_DEVICE_COMPILE__",
                      "-U__CUDA_ARCH__");
  return Made;
}

/// A source that asks for its compiler is to hear of nvcc, or of its g++.
static Dialect nvccDialect(const Installation &Machine, bool IsCuda) {
  std::vector<std::string> Macros = {"-U__clang__"};
  if (IsCuda)
    llvm::append_values(
        Macros, "-D__NVCC__",
        format("-D__CUDACC_VER_MAJOR__={0}", Machine.CudaVersion / 1000),
        format("-D__CUDACC_VER_MINOR__={0}", Machine.CudaVersion % 1000 / 10));
  return {Macros, Macros};
}

namespace {

class Analyzer {
public:
  Analyzer(Workshop &Shop, Extension &Ext, bool Standalone)
      : Shop(Shop), Ext(Ext), Standalone(Standalone) {}

  Error run() {
    std::vector<Unit> Units = collectUnits();
    std::vector<std::vector<std::string>> Includes;
    bool ForTorch = !Standalone;
    for (Unit &U : Units) {
      Includes.push_back(includesOf(Shop, U));
      U.IsHip = StringRef(U.Path).ends_with(".hip") ||
                llvm::any_of(Includes.back(), [](StringRef Name) {
                  return Name.starts_with("hip/");
                });
      U.IsCuda |= U.IsHip;
      Ext.Spec.WithCuda |= U.IsHip;
      PreludeKind Kind = Prelude::forHost(Includes.back(), U.IsCuda, {}).Kind;
      ForTorch |= Kind != PreludeKind::Cpp && Kind != PreludeKind::Cuda;
    }
    // Any other call that loads it stands in an adapter, or in no file.
    Ext.Flags = readFlags(
        Ext.Spec,
        ForTorch ? std::optional(Shop.Frontend.Machine.torchStandards())
                 : std::nullopt,
        Shop.Architecture, Standalone && Ext.Spec.Where.File == 0);
    for (auto &[Where, Message] : Ext.Flags.Errors)
      error(finding::Flags, Where, Message);
    if (!Ext.Errors.empty())
      return Error::success();
    Ext.Unsupported = Ext.Flags.Unsupported;
    if (!Ext.Spec.FlagsKnown)
      Ext.Unsupported = "its flags are computed when it runs";
    bool FlagsInDoubt = Ext.Unsupported.has_value();

    // All at once, so that those which are missing are made side by side.
    std::vector<Prelude> Preludes;
    for (auto [U, Included] : llvm::zip(Units, Includes)) {
      const CompileFlags &Flags = U.IsCuda ? Ext.Flags.Cuda : Ext.Flags.Cpp;
      Preludes.push_back(Prelude::forHost(Included, U.IsCuda, Flags));
      Ext.Units.push_back({std::move(U), Flags});
    }
    if (Ext.Spec.WithCuda)
      Preludes.push_back(Prelude::forDevice(Ext.Flags.Cuda));
    KASSAY_LET(Headers, Shop.Precompile(Preludes));
    for (auto [Index, U] : llvm::enumerate(Ext.Units))
      KASSAY_TRY(
          analyze(U, {Preludes[Index], Headers[Index], U.Flags, U.Source.Path},
                  {Preludes.back(), Headers.back(), U.Flags}));

    bool Lowered = llvm::all_of(
        Ext.Units, [](const CompiledUnit &U) { return U.Host.Definitions; });
    if (Lowered)
      checkSymbols();
    if (FlagsInDoubt && !Ext.Errors.empty() &&
        Ext.Errors.back().Check != finding::Input) {
      gap(Ext.Spec.Where, format("{0}, and without that it does not build: {1}",
                                 *Ext.Unsupported, Ext.Errors.front().Message));
      Ext.Errors.clear();
    }
    if (Lowered && Ext.Errors.empty())
      link();
    if (llvm::any_of(Units, std::mem_fn(&Unit::IsHip)))
      Ext.Unsupported = "it is written in HIP";
    return Error::success();
  }

private:
  Location resolve(Loc Where) const {
    return Shop.Frontend.Sources.resolve(Where ? Where : Ext.Spec.Where);
  }
  Finding &error(const char *Check, Loc Where, std::string Message) {
    return Ext.Errors.emplace_back(Check, Severity::Error, resolve(Where),
                                   std::move(Message));
  }
  void gap(Loc Where, std::string Message) {
    Ext.Gaps.push_back({resolve(Where), std::move(Message)});
  }

  void report(const CompileError &Found) {
    Finding &Made = error(Found.IsPastLimit       ? finding::Input
                          : Found.IsMissingHeader ? finding::Dependency
                                                  : finding::Compile,
                          Found.Where, Found.Message);
    for (const auto &[Where, Message] : Found.Notes)
      Made.Notes.push_back({resolve(Where), Message});
    if (Found.IsMissingHeader)
      Made.Notes.push_back(
          {Made.Where,
           "if it is a library's, name its folder with --include-root"});
  }

  std::vector<Unit> collectUnits() {
    if (Ext.Spec.Files.empty())
      return inlineUnits(Ext.Spec, Shop.Directory);
    std::vector<Unit> Units;
    for (const MappedText &Path : Ext.Spec.Files) {
      if (Expected<MappedText> Text = Shop.read(Path.text()))
        Units.push_back(
            {Path.text(), std::move(*Text), isCudaFile(Path.text())});
      else
        error(finding::Dependency, Path.origin(), toString(Text.takeError()));
    }
    return Units;
  }

  Expected<HostUnit> parse(const CompiledUnit &U, ClangJob Job, bool Thunks) {
    Job.Flags.Macros.emplace_back(Thunks ? "-DKASSAY_THUNKS=true"
                                         : "-DKASSAY_THUNKS=false");
    for (const auto &[Path, Text] : Shop.Written)
      Job.Files.try_emplace(Path, Text.text());
    Job.Files.try_emplace(U.Source.Path, U.Source.Text.text());
    return parseHost(Shop.Frontend, U.Source, Job, Shop.Kernels.size(),
                     Shop.WillBuild ? &Shop.Code : nullptr);
  }

  /// Returns whether NVRTC would not know what to make of \p U. \p Cause is
  /// then dealt with.
  bool refuseForeign(const CompiledUnit &U, const CompileError &Cause) {
    if (!Ext.Refusal) {
      Ext.Refusal = {resolve(Cause.Where), Cause.Message};
      Ext.RefusesItself = Cause.IsDeliberate;
    }
    if (!isForeign(U))
      return false;
    // Our stand-ins have only the common part of HIP.
    bool MayBeOurs = llvm::any_of(
        std::array{"hip", "amd", "roc", "__ock", "__ocml", "asm", "'__",
                   "__half", "bfloat"},
        [&](StringRef Part) {
          return StringRef(Cause.Message).contains_insensitive(Part);
        });
    if (MayBeOurs && !Cause.IsMissingHeader && !Cause.IsDeliberate)
      gap(Cause.Where, "it was not analysed, since without HIP's own headers "
                       "Clang stops at: " +
                           Cause.Message);
    else
      report(Cause);
    return true;
  }
  bool isForeign(const CompiledUnit &U) const {
    return U.Source.IsHip || Shop.Speaks;
  }

  void leaveToNvcc(const CompileError &Cause) {
    Ext.Unsupported = "Clang does not compile it: " + Cause.Message;
    gap(Cause.Where, *Ext.Unsupported);
  }

  Error analyze(CompiledUnit &U, ClangJob HostJob, ClangJob DeviceJob) {
    Dialect Speaks = Shop.Speaks.value_or(
        U.Source.IsHip ? hipDialect()
                       : nvccDialect(Shop.Frontend.Machine, U.Source.IsCuda));
    HostJob.OwnMacros = Speaks.Host;
    DeviceJob.OwnMacros = Speaks.Device;
    KASSAY_TRY(parse(U, HostJob, /*Thunks=*/true).moveInto(U.Host));
    if (!U.Host.Errors.empty() && refuseForeign(U, U.Host.Errors.front()))
      return Error::success();
    auto OnDevice = [](const CompileError &E) { return E.InDeviceCode; };
    bool ClangAlone = false;
    if (U.Host.Device && llvm::any_of(U.Host.Errors, OnDevice)) {
      KASSAY_TRY(runNvrtc(Shop, U).moveInto(ClangAlone));
      if (ClangAlone)
        llvm::erase_if(U.Host.Errors, OnDevice);
    }
    if (!U.Host.Errors.empty()) {
      // The errors after the first may only follow from it.
      if (U.Host.Errors.front().NvccMayAccept)
        leaveToNvcc(U.Host.Errors.front());
      else
        llvm::for_each(U.Host.Errors,
                       [&](const CompileError &E) { report(E); });
      return Error::success();
    }

    if (ClangAlone) {
      HostJob.Files = U.Host.WithoutDeviceBodies;
      KASSAY_TRY(reparse(U, HostJob, /*Thunks=*/true));
    }
    if (U.Host.HasOverloads && Shop.WillBuild)
      KASSAY_TRY(reparse(U, HostJob, /*Thunks=*/false));
    if (!U.Host.Errors.empty())
      leaveToNvcc(U.Host.Errors.front());
    return U.Host.Device ? analyzeDevice(U, DeviceJob) : Error::success();
  }

  /// Keeps the device code, and the text that the build's key is made from.
  Error reparse(CompiledUnit &U, const ClangJob &Job, bool Thunks) {
    KASSAY_LET(Again, parse(U, Job, Thunks));
    Again.Device = std::move(U.Host.Device);
    U.Host = std::move(Again);
    return Error::success();
  }

  /// What Clang lets through and ptxas may not.
  static bool needsAssembler(const KernelSummary &Summary) {
    constexpr uint64_t SharedBytes = 48 << 10, ConstantBytes = 64 << 10;
    return !Summary.Assembly.empty() ||
           Summary.staticBytes(MemoryObject::Shared) > SharedBytes ||
           Summary.staticBytes(MemoryObject::Constant) > ConstantBytes;
  }

  Error analyzeDevice(CompiledUnit &U, const ClangJob &Job) {
    const DeviceCode &Device = *U.Host.Device;
    if (Device.TakesNvcc)
      Ext.Unsupported = Device.TakesNvcc;
    size_t First = Shop.Kernels.size();
    for (const DeviceEntity &Entity : Device.Kernels)
      Shop.Kernels.push_back({.Name = Entity.Name,
                              .Where = Entity.Where,
                              .IsHip = U.Source.IsHip,
                              .In = &U,
                              .Place = Shop.Kernels.size() - First});

    KASSAY_LET(Parsed, parseDevice(Shop.Frontend, Device, Job, Shop.Code));
    if (!Parsed.Module && Parsed.Errors.back().IsPastLimit) {
      report(Parsed.Errors.back());
      return Error::success();
    }
    if (!Parsed.Module) {
      if (refuseForeign(U, Parsed.Errors.front()))
        return Error::success();
      KASSAY_LET(Accepted, runNvrtc(Shop, U));
      const CompileError &Cause = Parsed.Errors.front();
      if (!Accepted && Cause.IsConclusive) {
        report(Cause);
        return Error::success();
      }
      gap(Cause.Where, "its kernels were not analysed, since Clang stops at: " +
                           Cause.Message);
      if (!Accepted)
        explainRefusal(Shop, U, Ext);
      return Error::success();
    }

    auto Locate = std::bind_front(locateIn, std::cref(Device));
    for (auto &[Place, Found] : Parsed.Constructs)
      Shop.Kernels[First + Place].Constructs = std::move(Found);
    bool MayRun = Shop.WarpWidth || Shop.HasTargets;
    if (MayRun)
      markOwnAssembly(*Parsed.Module, Locate);
    prepareForSummaries(*Parsed.Module);
    if (MayRun)
      U.Emulated = llvm::CloneModule(*Parsed.Module);
    fixWarpSize(*Parsed.Module, U.Source.IsHip ? 64 : 32);
    // A function that is declared and never defined shows only at link time.
    bool Assemble = llvm::any_of(*Parsed.Module, [](const llvm::Function &F) {
      return F.isDeclaration() && F.getName().starts_with("_Z");
    });
    for (size_t I = 0; I < Device.Kernels.size(); ++I) {
      llvm::Function *Function = findKernel(*Parsed.Module, I);
      if (!Function)
        continue;
      Shop.Kernels[First + I].Code = Function;
      Assemble |= needsAssembler(Shop.Kernels[First + I].Summary.emplace(
          summarize(*Function, Locate)));
    }
    Shop.Modules.push_back(std::move(Parsed.Module));
    if (!Assemble || isForeign(U) || Device.LacksDefinition)
      return Error::success();
    KASSAY_LET(Accepted, runNvrtc(Shop, U));
    if (!Accepted)
      explainRefusal(Shop, U, Ext);
    return Error::success();
  }

  /// What the linker, or the import after it, would refuse.
  void checkSymbols() {
    llvm::StringMap<const LinkedFunction *> Defined;
    for (const CompiledUnit &U : Ext.Units)
      for (const LinkedFunction &Function : U.Host.Defined) {
        StringRef Module = Function.Symbol;
        bool IsModule = Module.consume_front("PyInit_");
        if (IsModule && (!Ext.ModuleName || Module == Ext.Spec.Name))
          Ext.ModuleName = Module;
        auto [Earlier, IsNew] = Defined.try_emplace(Function.Symbol, &Function);
        if (!IsNew)
          error(finding::Link, Function.Where,
                IsModule ? "the module is defined twice; with 'functions', "
                           "load_inline writes a "
                           "PYBIND11_MODULE of its own"
                         : format("'{0}' is defined twice", Function.Signature))
              .Notes.push_back({resolve(Earlier->second->Where),
                                "the other definition is here"});
      }
    if (Standalone && !Ext.ModuleName)
      return;

    for (const CompiledUnit &U : Ext.Units)
      for (const LinkedFunction &Function : U.Host.Undefined)
        if (!Defined.contains(Function.Symbol))
          reportUndefined(Function, Defined);
    if (Standalone)
      Ext.Spec.Name = *Ext.ModuleName;
    else if (Ext.Spec.IsPythonModule && !Ext.ModuleName)
      error(finding::Binding, Ext.Spec.Where,
            "nothing is exported: it has neither 'functions' nor a "
            "PYBIND11_MODULE");
    else if (Ext.Spec.IsPythonModule && Ext.Spec.NameKnown &&
             Ext.ModuleName != Ext.Spec.Name)
      error(finding::Binding, Defined["PyInit_" + *Ext.ModuleName]->Where,
            format(
                "the module is called '{0}' here, and '{1}' where it is loaded",
                *Ext.ModuleName, Ext.Spec.Name));
  }

  void reportUndefined(const LinkedFunction &Function,
                       const llvm::StringMap<const LinkedFunction *> &Defined) {
    std::vector<Note> Near;
    for (const auto &Other : Defined)
      if (Other.second->Name == Function.Name)
        Near.push_back({resolve(Other.second->Where),
                        format("this is another function: '{0}'",
                               Other.second->Signature)});
    if (!Function.Advice.empty())
      Near.push_back({resolve(Function.Where), Function.Advice});
    // It may be a library's, declared by hand.
    StringRef Name = Function.Name;
    if (Near.empty() &&
        (Function.Symbol == Name || Name.starts_with("at::") ||
         Name.starts_with("c10::") || Name.starts_with("torch::")))
      return;
    error(finding::Link, Function.Where,
          format("'{0}' is declared and used, but never defined",
                 Function.Signature))
        .Notes = std::move(Near);
  }

  void link() {
    std::vector<const host::Node *> Steps;
    for (auto Part : {&HostUnit::Definitions, &HostUnit::Initializers})
      for (const CompiledUnit &U : Ext.Units)
        Steps.push_back(U.Host.*Part);
    Ext.Code = Shop.Frontend.Nodes.make(host::Op::Block, Ext.Spec.Where,
                                        std::move(Steps));
  }

  Workshop &Shop;
  Extension &Ext;
  bool Standalone;
};

} // namespace

Expected<Extension> analyzeExtension(Workshop &Shop, ExtensionSpec Spec,
                                     bool Standalone) {
  Extension Ext = {std::move(Spec)};
  KASSAY_TRY(Analyzer(Shop, Ext, Standalone).run());
  return Ext;
}

} // namespace kassay
