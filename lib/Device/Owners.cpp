// A kernel's name is whatever its author chose, so its owner is read off the
// call stack of its launch.

#include "Cuda.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/Path.h"
#include <execinfo.h>
#include <link.h>

namespace kassay::cuda {

/// The file of the code at \p Address. dladdr() would search its symbols too,
/// which takes milliseconds in LibTorch.
static StringRef fileAt(void *Address) {
  struct Query {
    uintptr_t Address;
    StringRef File;
  } Wanted = {reinterpret_cast<uintptr_t>(Address), ""};
  ::dl_iterate_phdr(
      [](dl_phdr_info *Object, size_t, void *Opaque) {
        auto &Q = *static_cast<Query *>(Opaque);
        for (const auto &Segment :
             ArrayRef(Object->dlpi_phdr, Object->dlpi_phnum))
          if (Segment.p_type == PT_LOAD &&
              Q.Address - Object->dlpi_addr - Segment.p_vaddr <
                  Segment.p_memsz) {
            Q.File = Object->dlpi_name;
            return 1;
          }
        return 0;
      },
      &Wanted);
  return llvm::sys::path::filename(Wanted.File);
}

/// Nothing for the files that only pass a launch on.
static std::optional<Owner> ownerOfFile(StringRef File) {
  return llvm::StringSwitch<std::optional<Owner>>(File)
      .StartsWith("libcuda.so", std::nullopt)
      .StartsWith("libcudart.so", std::nullopt)
      .StartsWith("libcupti.so", std::nullopt)
      .StartsWith("libkassay", std::nullopt)
      .StartsWith("libcublas", Owner::CuBLAS)
      .StartsWith("libcudnn", Owner::CuDNN)
      .StartsWith("libtorch", Owner::ATen)
      .StartsWith("libc10", Owner::ATen)
      .StartsWith("libcufft", Owner::OtherLibrary)
      .StartsWith("libcurand", Owner::OtherLibrary)
      .StartsWith("libcusolver", Owner::OtherLibrary)
      .StartsWith("libcusparse", Owner::OtherLibrary)
      .StartsWith("libnccl", Owner::OtherLibrary)
      .Default(Owner::Submission);
}

Owner ownerOfCurrentCall(StringRef Kernel) {
  void *Frames[48];
  int Depth = ::backtrace(Frames, std::size(Frames));
  Owner Found = Owner::Unknown;
  for (void *Frame : ArrayRef(Frames, Depth)) {
    StringRef File = fileAt(Frame);
    // torch.compile has a launcher there for all Triton kernels, and gives this
    // prefix to those that it wrote itself.
    if (File.starts_with("libtorch_python") && Found == Owner::Unknown &&
        !Kernel.empty() && !Kernel.starts_with("triton_"))
      return Owner::Submission;
    std::optional<Owner> Caller = ownerOfFile(File);
    if (!Caller)
      continue;
    // One vendor library may call another; the outer one was asked for.
    if (*Caller == Owner::ATen || *Caller == Owner::Submission)
      return Found == Owner::Unknown ? *Caller : Found;
    Found = *Caller;
  }
  return Found;
}

} // namespace kassay::cuda
