// The fast build: NVRTC's binary goes into the IR that Clang made of the host
// code, and lld links the result.

#include "CpuBuild.h"
#include "DeviceCompiler.h"
#include "TorchLibrary.h"
#include "kassay/Support/Cache.h"
#include "kassay/Support/Files.h"
#include "kassay/Support/JSON.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/IPO/GlobalDCE.h"

using namespace llvm;

namespace kassay {

std::string runtimeLibrary(const Installation &Machine) {
  return Machine.Resources + "/libkassay_runtime.so";
}

std::string buildKey(const Workshop &Shop, const Extension &Ext) {
  const Installation &Machine = Shop.Frontend.Machine;
  std::vector<std::string> Parts = {
      toolchainKey(Machine), fileStamp(Machine.Executable),
      printJSON(encode(Ext.Spec)), std::to_string(Shop.Architecture),
      std::to_string(Shop.WithLines)};
  for (const CompiledUnit &U : Ext.Units) {
    for (const auto &[Path, Text] : U.Host.WithoutDeviceBodies)
      Parts.push_back(Text);
    append_range(Parts, U.Host.LibraryStamps);
    Parts.push_back(U.Host.Device ? U.Host.Device->Text.text() : "");
    if (Shop.WarpWidth && U.Host.Device)
      Parts.push_back(describePlaces(Shop, U));
  }
  if (Shop.WarpWidth)
    append_values(Parts, std::to_string(*Shop.WarpWidth),
                  fileStamp(runtimeLibrary(Machine)),
                  torchLibraryName(Machine));
  return contentKey(Parts);
}

static void removeUnused(Module &Code) {
  ModuleAnalysisManager Analyses;
  GlobalDCEPass().run(Code, Analyses);
}

bool usesPybind11(const Extension &Ext) {
  return any_of(Ext.Units, [](const CompiledUnit &U) {
    return U.Host.Module && any_of(*U.Host.Module, [](const Function &F) {
             return F.getName().starts_with("_ZN8pybind117module_3def") ||
                    F.getName().starts_with("_ZN8pybind116class_");
           });
  });
}

static std::vector<CallBase *> callsOf(Module &Code, StringRef Name) {
  std::vector<CallBase *> Calls;
  if (Function *Callee = Code.getFunction(Name))
    for (User *U : Callee->users())
      Calls.push_back(cast<CallBase>(U));
  return Calls;
}

/// Clang registers kernels and variables under its own names, in a placeholder
/// binary. Returns the name of a kernel that NVRTC's binary lacks, if any.
static std::optional<std::string> embedDeviceCode(CompiledUnit &U) {
  constexpr unsigned HostArgument = 1, NameArgument = 2, WrapperData = 2;
  Module &Code = *U.Host.Module;
  StringMap<std::pair<StringRef, StringRef>> Lowered;
  if (U.Device)
    for (auto [Entity, Symbol] :
         zip(registeredEntities(*U.Host.Device), U.Device->Symbols))
      Lowered[Entity->Symbol] = {Symbol, Entity->Name};

  for (bool IsKernel : {true, false})
    for (CallBase *Call : callsOf(Code, IsKernel ? "__cudaRegisterFunction"
                                                 : "__cudaRegisterVar")) {
      StringRef Symbol;
      getConstantStringInfo(Call->getArgOperand(NameArgument), Symbol);
      auto Found = Lowered.find(Symbol);
      if (Found == Lowered.end() && IsKernel)
        return demangle(Symbol);
      if (Found == Lowered.end()) {
        // One of a library's tables, which only its device code reads.
        Call->eraseFromParent();
        continue;
      }
      IRBuilder<> Builder(Call);
      Constant *Name = Builder.CreateGlobalString(Found->second.first);
      Call->setArgOperand(NameArgument, Name);
      Call->setArgOperand(NameArgument + 1, Name);
      if (IsKernel)
        Builder.CreateCall(
            Code.getOrInsertFunction("kassayNameKernel", Builder.getVoidTy(),
                                     Builder.getPtrTy(), Builder.getPtrTy()),
            {Call->getArgOperand(HostArgument),
             Builder.CreateGlobalString(Found->second.second)});
    }

  if (GlobalVariable *Wrapper = Code.getNamedGlobal("__cuda_fatbin_wrapper")) {
    if (!U.Device)
      return "a library's device code";
    auto *Placeholder = cast<GlobalVariable>(
        Wrapper->getInitializer()->getAggregateElement(WrapperData));
    Placeholder->replaceInitializer(ConstantDataArray::getString(
        Code.getContext(), U.Device->FatBinary, /*AddNull=*/false));
  }
  for (StringRef Name :
       {"LaunchKernel", "LaunchKernelExC", "LaunchCooperativeKernel"})
    if (Function *Launcher = Code.getFunction("cuda" + Name.str()))
      Launcher->setName("kassay" + Name);
  return std::nullopt;
}

Error buildExtension(Workshop &Shop, Extension &Ext, StringRef TorchLibrary,
                     StringRef Output) {
  const Installation &Machine = Shop.Frontend.Machine;
  std::vector<std::string> Arguments;
  auto NewObject = [&] {
    return Arguments.emplace_back(
        format("{0}.{1}.o", Output, Arguments.size()));
  };
  EmulationTarget Cpu = {Shop.WarpWidth.value_or(0)};
  if (Shop.WarpWidth)
    for (const std::string &Library :
         {runtimeLibrary(Machine), TorchLibrary.str()})
      KASSAY_TRY(Cpu.addLibrary(Library));
  for (CompiledUnit &U : Ext.Units) {
    if (U.Host.Device) {
      KASSAY_LET(Accepted, runNvrtc(Shop, U));
      if (!Accepted) {
        explainRefusal(Shop, U, Ext);
        return Error::success();
      }
    }
    if (Shop.WarpWidth) {
      if (Error Failure = U.Host.Device ? emitEmulatedKernels(
                                              Shop, U, &U - Ext.Units.data(),
                                              Cpu, NewObject())
                                        : Error::success()) {
        Ext.Unsupported = toString(std::move(Failure));
        return Error::success();
      }
      redirectCudaCalls(*U.Host.Module, Cpu);
    } else if (std::optional<std::string> Foreign = embedDeviceCode(U)) {
      Ext.Unsupported =
          "it launches a kernel of a library's: " + Foreign->substr(0, 200);
      return Error::success();
    }
    removeUnused(*U.Host.Module);
    if (Error Failure =
            emitObject(*U.Host.Compiler, *U.Host.Module, NewObject())) {
      Ext.Unsupported = toString(std::move(Failure));
      return Error::success();
    }
  }

  std::vector<std::string> Stems = Ext.Flags.Libraries;
  // The CPU device needs no driver, and refuses calls of it by itself.
  if (Shop.WarpWidth)
    std::erase(Stems, "cuda");
  if (Ext.Spec.WithCuda)
    for (const char *Stem : {"c10_cuda", "torch_cuda", "cudart"})
      if (!Machine.findLibrary(Stem).empty())
        Stems.emplace_back(Stem);
  append_range(Arguments, libraryArguments(Machine, Stems));
  append_values(Arguments, TorchLibrary.str(),
                "-L" + Machine.Cuda + "/lib64/stubs");
  for (const std::string &Directory : Ext.Flags.LibraryDirectories)
    Arguments.push_back("-L" + Directory);
  if (Error Failure = linkSharedLibrary(Machine, Arguments, Output))
    Ext.Unsupported =
        "lld does not link it: " + toString(std::move(Failure)).substr(0, 400);
  return Error::success();
}

} // namespace kassay
