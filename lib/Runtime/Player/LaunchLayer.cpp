#include "LaunchLayer.h"
#include "kassay/Device/Device.h"
#include "kassay/Runtime/Framework.h"
#include "kassay/Support/SharedLibrary.h"
#include "llvm/ADT/DenseMap.h"
#include <atomic>
#include <cuda_runtime_api.h>
#include <mutex>

namespace kassay {
namespace {

struct Runtime : SharedLibrary {
  using SharedLibrary::SharedLibrary;
  KASSAY_IMPORT(cudaLaunchKernel);
  KASSAY_IMPORT(cudaLaunchKernelExC);
  KASSAY_IMPORT(cudaLaunchCooperativeKernel);
  KASSAY_IMPORT(cudaGetErrorString);
};

/// Whatever calls this layer is linked against cudart, so it is loaded.
const Runtime &cudart() {
  static const Runtime Library(cudaLibraryName("cudart"));
  return Library;
}

/// A refused launch is recorded beyond this, until there are twice as many.
constexpr size_t MaxLaunches = 2048;

std::atomic<bool> IsRecording = false;
std::mutex Lock;
Trace Recorded;
llvm::DenseMap<const void *, const char *> Names;

cudaError_t record(cudaError_t Result, const void *Stub, dim3 Grid, dim3 Block,
                   size_t SharedBytes) {
  if (!IsRecording)
    return Result;
  std::scoped_lock Guard(Lock);
  if (Recorded.Launches.size() < MaxLaunches * (Result == cudaSuccess ? 1 : 2))
    Recorded.Launches.push_back(
        {.Kernel = Names.lookup_or(Stub, ""),
         .Grid = {Grid.x, Grid.y, Grid.z},
         .Block = {Block.x, Block.y, Block.z},
         .SharedBytes = SharedBytes,
         .Refusal =
             Result == cudaSuccess ? "" : cudart().cudaGetErrorString(Result)});
  return Result;
}

} // namespace

void startRecordingLaunches() { IsRecording = true; }

Trace stopRecordingLaunches() {
  IsRecording = false;
  std::scoped_lock Guard(Lock);
  return std::exchange(Recorded, {});
}

extern "C" {

KASSAY_EXPORT void kassayNameKernel(const void *Stub, const char *Name) {
  std::scoped_lock Guard(Lock);
  Names[Stub] = Name;
}

KASSAY_EXPORT cudaError_t kassayLaunchKernel(const void *Stub, dim3 Grid,
                                             dim3 Block, void **Arguments,
                                             size_t SharedBytes,
                                             cudaStream_t Stream) {
  return record(cudart().cudaLaunchKernel(Stub, Grid, Block, Arguments,
                                          SharedBytes, Stream),
                Stub, Grid, Block, SharedBytes);
}

KASSAY_EXPORT cudaError_t kassayLaunchCooperativeKernel(const void *Stub,
                                                        dim3 Grid, dim3 Block,
                                                        void **Arguments,
                                                        size_t SharedBytes,
                                                        cudaStream_t Stream) {
  return record(cudart().cudaLaunchCooperativeKernel(
                    Stub, Grid, Block, Arguments, SharedBytes, Stream),
                Stub, Grid, Block, SharedBytes);
}

KASSAY_EXPORT cudaError_t kassayLaunchKernelExC(
    const cudaLaunchConfig_t *Config, const void *Stub, void **Arguments) {
  return record(cudart().cudaLaunchKernelExC(Config, Stub, Arguments), Stub,
                Config->gridDim, Config->blockDim, Config->dynamicSmemBytes);
}
}

} // namespace kassay
