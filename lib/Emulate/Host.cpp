#include "Lowering.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/Object/ELFObjectFile.h"

using namespace llvm;

namespace kassay {

Error EmulationTarget::addLibrary(StringRef Path) {
  KASSAY_LET(File, object::ObjectFile::createObjectFile(Path));
  auto *Library = dyn_cast<object::ELFObjectFileBase>(File.getBinary());
  if (!Library)
    return fail("{0} is not a shared library", Path);
  for (const object::ELFSymbolRef &Symbol :
       Library->getDynamicSymbolIterators()) {
    KASSAY_LET(Name, Symbol.getName());
    if (Name.starts_with("kassay_"))
      Provided.insert(Name);
  }
  return Error::success();
}

/// Whether it belongs to CUDA's runtime, its driver or its libraries, or to the
/// part of torch that calls them.
static bool needsGpu(StringRef Name, bool HasCLinkage) {
  for (StringRef Prefix :
       {"__cuda", "cuda", "cu", "cublas", "cudnn", "cufft", "curand",
        "cusolver", "cusparse", "cutensor", "nccl", "nvrtc"})
    if (HasCLinkage && Name.starts_with(Prefix) &&
        Name.size() > Prefix.size() && isUpper(Name[Prefix.size()]))
      return true;
  return Name.starts_with("c10::cuda::") || Name.starts_with("at::cuda::") ||
         Name.starts_with("torch::cuda::") || Name.starts_with("at::native::");
}

void redirectCudaCalls(Module &Host, const EmulationTarget &Target) {
  for (Function &F : make_early_inc_range(Host)) {
    if (!F.isDeclaration() || F.isIntrinsic() || F.use_empty())
      continue;
    std::string Name = demangle(F.getName());
    Name = Name.substr(0, Name.find_first_of("(["));
    // A cudaRelu() that is mangled is the user's, in another unit.
    if (!needsGpu(Name, /*HasCLinkage=*/!F.getName().starts_with("_Z")))
      continue;
    // With --default-stream per-thread, cudart's functions have other names.
    StringRef Plain = Name;
    for (StringRef Suffix : {"_ptsz", "_ptds", "_v2"})
      Plain.consume_back(Suffix);
    std::string Ours = "kassay_" + join(split(Plain, "::"), "_");
    if (Target.Provided.contains(Ours)) {
      F.replaceAllUsesWith(
          Host.getOrInsertFunction(Ours, F.getFunctionType(), F.getAttributes())
              .getCallee());
      continue;
    }
    F.setLinkage(GlobalValue::InternalLinkage);
    F.removeFnAttr(Attribute::NoUnwind);
    F.setUWTableKind(UWTableKind::Default);
    IRBuilder<> B(BasicBlock::Create(Host.getContext(), "", &F));
    B.CreateCall(
        Host.getOrInsertFunction("kassayRefuse", B.getVoidTy(), B.getPtrTy()),
        B.CreateGlobalString(format("a call of {0}", Plain)));
    B.CreateUnreachable();
  }
}

} // namespace kassay
