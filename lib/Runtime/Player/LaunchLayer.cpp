#include "LaunchLayer.h"
#include "RealCudart.h"
#include "kassay/Device/Device.h"
#include "kassay/Runtime/Framework.h"
#include "llvm/ADT/DenseMap.h"
#include <atomic>
#include <mutex>

namespace kassay {
namespace {

std::atomic<bool> IsRecording = false, TakesArguments = false;
std::mutex RecordLock;
Trace Recorded;
llvm::DenseMap<const void *, const char *> Names;

std::vector<LaunchArgument> readArguments(const void *Stub, void **Arguments) {
  std::vector<LaunchArgument> Read;
  // Asking past the last one leaves an error, which must not hide another.
  if (cudart().cudaPeekAtLastError() != cudaSuccess)
    return Read;
  for (size_t Offset = 0, Size = 0;
       cudart().cudaFuncGetParamInfo(Stub, Read.size(), &Offset, &Size) ==
       cudaSuccess;) {
    const char *Bytes = static_cast<const char *>(Arguments[Read.size()]);
    LaunchArgument &Made = Read.emplace_back();
    for (size_t At = 0; At < Size; At += sizeof(int64_t)) {
      int64_t Word = 0;
      size_t Taken = std::min(Size - At, sizeof(Word));
      std::memcpy(&Word, Bytes + At, Taken);
      Made.Words.push_back({llvm::SignExtend64(Word, 8 * Taken)});
    }
    Made.Integer =
        Made.Words.size() == 1 ? Made.Words[0].Integer : std::nullopt;
  }
  cudart().cudaGetLastError();
  return Read;
}

/// A refused launch is recorded beyond the limit.
bool hasRoom(bool IsRefused) {
  return Recorded.Launches.size() < Trace::MaxLaunches * (IsRefused ? 2 : 1);
}

cudaError_t record(cudaError_t Result, const void *Stub, dim3 Grid, dim3 Block,
                   size_t SharedBytes, void **Arguments) {
  if (!IsRecording)
    return Result;
  std::scoped_lock Guard(RecordLock);
  if (hasRoom(Result != cudaSuccess))
    Recorded.Launches.push_back(
        {.Kernel = Names.lookup_or(Stub, ""),
         .Grid = {Grid.x, Grid.y, Grid.z},
         .Block = {Block.x, Block.y, Block.z},
         .SharedBytes = SharedBytes,
         .Arguments = TakesArguments && Result == cudaSuccess
                          ? readArguments(Stub, Arguments)
                          : std::vector<LaunchArgument>(),
         .Refusal =
             Result == cudaSuccess ? "" : cudart().cudaGetErrorString(Result)});
  return Result;
}

} // namespace

void startRecordingLaunches(bool WithArguments) {
  TakesArguments = WithArguments;
  IsRecording = true;
}

void recordLaunch(Launch L) {
  std::scoped_lock Guard(RecordLock);
  if (IsRecording && hasRoom(!L.Refusal.empty()))
    Recorded.Launches.push_back(std::move(L));
}

void findPointers(Trace &Recorded, ArrayRef<Extent> Known) {
  auto Find = [&](LaunchArgument &Given) {
    for (auto [Index, Memory] : llvm::enumerate(Known))
      if (uint64_t Offset = Given.Integer.value_or(0) -
                            reinterpret_cast<uintptr_t>(Memory.Data);
          Offset < Memory.Bytes) {
        Given.Points = {Index, int64_t(Offset), Memory.Bytes};
        Given.Integer.reset();
      }
  };
  for (Launch &L : Recorded.Launches)
    for (LaunchArgument &Given : L.Arguments) {
      Find(Given);
      llvm::for_each(Given.Words, Find);
    }
}

Trace stopRecordingLaunches() {
  IsRecording = false;
  std::scoped_lock Guard(RecordLock);
  return std::exchange(Recorded, {});
}

extern "C" {

KASSAY_EXPORT void kassayNameKernel(const void *Stub, const char *Name) {
  std::scoped_lock Guard(RecordLock);
  Names[Stub] = Name;
}

KASSAY_EXPORT cudaError_t kassayLaunchKernel(const void *Stub, dim3 Grid,
                                             dim3 Block, void **Arguments,
                                             size_t SharedBytes,
                                             cudaStream_t Stream) {
  return record(cudart().cudaLaunchKernel(Stub, Grid, Block, Arguments,
                                          SharedBytes, Stream),
                Stub, Grid, Block, SharedBytes, Arguments);
}

KASSAY_EXPORT cudaError_t kassayLaunchCooperativeKernel(const void *Stub,
                                                        dim3 Grid, dim3 Block,
                                                        void **Arguments,
                                                        size_t SharedBytes,
                                                        cudaStream_t Stream) {
  return record(cudart().cudaLaunchCooperativeKernel(
                    Stub, Grid, Block, Arguments, SharedBytes, Stream),
                Stub, Grid, Block, SharedBytes, Arguments);
}

KASSAY_EXPORT cudaError_t kassayLaunchKernelExC(
    const cudaLaunchConfig_t *Config, const void *Stub, void **Arguments) {
  return record(cudart().cudaLaunchKernelExC(Config, Stub, Arguments), Stub,
                Config->gridDim, Config->blockDim, Config->dynamicSmemBytes,
                Arguments);
}
}

} // namespace kassay
