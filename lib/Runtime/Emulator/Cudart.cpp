// The part of the CUDA runtime that host code may call on the CPU. A build
// finds each function by its name: kassay_ and then cudart's own. Any other
// makes the verdict inconclusive, if it is called.

#include "Emulator.h"
#include "kassay/Support/Channel.h"
#include <cstring>

using namespace kassay;
using namespace kassay::emulator;

namespace {

struct Configuration {
  dim3 Grid, Block;
  size_t SharedBytes;
  cudaStream_t Stream;
};
thread_local std::vector<Configuration> Pending;

Emulator &device() { return Emulator::get(); }

/// Runs \p Body with the emulator to itself, unless the context has ended.
template <typename Function> cudaError_t call(Function Body) {
  std::scoped_lock Guard(device().Lock);
  if (device().Fatal != cudaSuccess)
    return device().Fatal;
  return Body() ? cudaSuccess : device().fail(cudaErrorInvalidValue);
}
cudaError_t nothing() {
  return call([] { return true; });
}

template <typename T, typename Value> cudaError_t answer(T *Into, Value Given) {
  return call([&] {
    *Into = T(Given);
    return true;
  });
}

/// Whether the bytes are all in one allocation, or else all on the host.
bool isWhole(const void *First, size_t Bytes, bool MustBeOnDevice) {
  for (Extent Each : device().memory())
    if (uint64_t Offset = static_cast<const char *>(First) - Each.Data;
        Offset < Each.Bytes)
      return Bytes <= Each.Bytes - Offset;
  return !MustBeOnDevice || !Bytes;
}

/// As the driver does, it goes by the addresses, and not by the direction
/// given.
cudaError_t copy(void *Into, const void *From, size_t Bytes) {
  return call([&] {
    if (!isWhole(Into, Bytes, !Into) || !isWhole(From, Bytes, !From))
      return false;
    if (!device().Rehearses || Bytes < (1 << 20))
      std::memmove(Into, From, Bytes);
    return true;
  });
}

cudaError_t copyRows(char *Into, size_t IntoPitch, const char *From,
                     size_t FromPitch, size_t Width, size_t Rows) {
  cudaError_t Status =
      call([&] { return Width <= std::min(IntoPitch, FromPitch); });
  for (size_t Row = 0; Row < Rows && Status == cudaSuccess; ++Row)
    Status = copy(Into + Row * IntoPitch, From + Row * FromPitch, Width);
  return Status;
}

cudaError_t fill(void *Into, int Byte, size_t Bytes) {
  return call([&] {
    bool Fits = isWhole(Into, Bytes, /*MustBeOnDevice=*/true);
    if (Fits && !device().Rehearses)
      std::memset(Into, Byte, Bytes);
    return Fits;
  });
}

cudaError_t allocate(void **Address, size_t Bytes) {
  constexpr size_t Alignment = 256;
  return call([&] {
    // A negative size, which a GPU refuses too.
    if (Bytes > PTRDIFF_MAX)
      return false;
    // With a gap after it, so that its end is no other's start.
    auto *Data = static_cast<char *>(
        std::aligned_alloc(Alignment, llvm::alignTo(Bytes + 1, Alignment)));
    if (!Data)
      refuseToEmulate(format("an allocation of {0} bytes", Bytes));
    markUnwritten({Data, Bytes});
    device().Allocations[Data] = Bytes;
    *Address = Data;
    return true;
  });
}

cudaError_t release(void *Address) {
  return call([&] {
    bool IsOurs = device().Allocations.erase(static_cast<char *>(Address));
    if (IsOurs)
      std::free(Address);
    return IsOurs || !Address;
  });
}

template <typename Function>
cudaError_t withSymbol(const void *Symbol, size_t Offset, size_t Bytes,
                       Function Use) {
  return call([&] {
    Extent Found = device().Variables.lookup(Symbol);
    bool Fits =
        Found.Data && Offset <= Found.Bytes && Bytes <= Found.Bytes - Offset;
    if (Fits)
      Use(Found.Data + Offset);
    return Fits;
  });
}

cudaDeviceProp describe() {
  const auto &[WarpWidth, Chip, Limits, Compiles] = device().Options;
  cudaDeviceProp Made = {.name = "CPU"};
  Made.major = int(Chip.Architecture / 10);
  Made.minor = int(Chip.Architecture % 10);
  Made.warpSize = int(WarpWidth);
  Made.multiProcessorCount = int(Chip.Multiprocessors);
  Made.maxThreadsPerMultiProcessor = int(Chip.ThreadsPerMultiprocessor);
  Made.maxThreadsPerBlock = int(Limits.ThreadsPerBlock);
  Made.regsPerBlock = Made.regsPerMultiprocessor = int(Chip.RegistersPerBlock);
  Made.sharedMemPerBlock = Limits.SharedBytesWithoutOptIn;
  Made.sharedMemPerBlockOptin = Made.sharedMemPerMultiprocessor =
      Chip.SharedBytesWithOptIn;
  Made.l2CacheSize = int(Chip.CacheBytes);
  Made.totalGlobalMem = Chip.MemoryBytes;
  for (unsigned Axis = 0; Axis < 3; ++Axis) {
    Made.maxThreadsDim[Axis] = int(*Limits.Block[Axis]);
    Made.maxGridSize[Axis] = int(*Limits.Grid[Axis]);
  }
  return Made;
}

int attribute(cudaDeviceAttr Which) {
  cudaDeviceProp P = describe();
  const std::map<cudaDeviceAttr, size_t> Known = {
      {cudaDevAttrComputeCapabilityMajor, P.major},
      {cudaDevAttrComputeCapabilityMinor, P.minor},
      {cudaDevAttrWarpSize, P.warpSize},
      {cudaDevAttrMultiProcessorCount, P.multiProcessorCount},
      {cudaDevAttrMaxThreadsPerMultiProcessor, P.maxThreadsPerMultiProcessor},
      {cudaDevAttrMaxThreadsPerBlock, P.maxThreadsPerBlock},
      {cudaDevAttrMaxGridDimX, P.maxGridSize[0]},
      {cudaDevAttrMaxGridDimY, P.maxGridSize[1]},
      {cudaDevAttrMaxGridDimZ, P.maxGridSize[2]},
      {cudaDevAttrMaxSharedMemoryPerBlock, P.sharedMemPerBlock},
      {cudaDevAttrMaxSharedMemoryPerBlockOptin, P.sharedMemPerBlockOptin},
      {cudaDevAttrMaxSharedMemoryPerMultiprocessor,
       P.sharedMemPerMultiprocessor},
      {cudaDevAttrL2CacheSize, P.l2CacheSize}};
  if (!Known.contains(Which))
    refuseToEmulate(
        format("cudaDeviceGetAttribute for attribute {0}", int(Which)));
  return int(Known.at(Which));
}

cudaError_t setAttribute(const void *Stub, cudaFuncAttribute Which, int Value) {
  return call([&] {
    auto Found = device().Kernels.find(Stub);
    if (Found == device().Kernels.end() ||
        Which != cudaFuncAttributeMaxDynamicSharedMemorySize)
      return true;
    Kernel &K = Found->second;
    bool Fits = Value >= 0 && Value + K.staticSharedBytes() <=
                                  device().Options.Chip.SharedBytesWithOptIn;
    if (Fits)
      K.MaxDynamicBytes = Value;
    return Fits;
  });
}

/// Registers are not counted.
cudaFuncAttributes describe(const void *Stub) {
  auto Found = device().Kernels.find(Stub);
  if (Found == device().Kernels.end())
    refuseToEmulate("cudaFuncGetAttributes of what is no kernel");
  const Kernel &K = Found->second;
  return {.sharedSizeBytes = K.staticSharedBytes(),
          .maxThreadsPerBlock =
              K.MaxThreads ? int(K.MaxThreads) : describe().maxThreadsPerBlock,
          .numRegs = 32};
}

int occupancy(int Threads, size_t SharedBytes) {
  const EmulatedChip &Chip = device().Options.Chip;
  return int(std::min<uint64_t>(
      Chip.ThreadsPerMultiprocessor / std::max(Threads, 64),
      Chip.SharedBytesWithOptIn / std::max<size_t>(SharedBytes, 1)));
}

const char *describe(cudaError_t Code) {
  switch (Code) {
  case cudaSuccess:
    return "no error";
  case cudaErrorInvalidValue:
    return "invalid argument";
  case cudaErrorIllegalAddress:
    return "an illegal memory access was encountered";
  case cudaErrorMisalignedAddress:
    return "misaligned address";
  case cudaErrorAssert:
    return "device-side assert triggered";
  default:
    return "unknown error";
  }
}

/// All streams are one, and an event is the time at which it was recorded.
using Event = Clock::time_point;
char OnlyStream;

} // namespace

#pragma clang diagnostic ignored "-Wreturn-type-c-linkage"
// NOLINTBEGIN(bugprone-macro-parentheses, bugprone-reserved-identifier,
// readability-identifier-naming)
#define DEFINE(Name, Parameters, ...)                                          \
  extern "C" KASSAY_EXPORT auto kassay_##Name Parameters { return __VA_ARGS__; }

DEFINE(__cudaRegisterFatBinary, (void *Binary), Binary)
DEFINE(__cudaRegisterFatBinaryEnd, (), void())
DEFINE(__cudaUnregisterFatBinary, (), void())
DEFINE(__cudaPushCallConfiguration,
       (dim3 Grid, dim3 Block, size_t Bytes, cudaStream_t Stream),
       (Pending.push_back({Grid, Block, Bytes, Stream}), 0U))
extern "C" KASSAY_EXPORT cudaError_t kassay___cudaPopCallConfiguration(
    dim3 *Grid, dim3 *Block, size_t *Bytes, cudaStream_t *Stream) {
  // The address of a kernel may be called as a plain function.
  if (Pending.empty())
    refuseToEmulate("a kernel that is called without a configuration");
  const Configuration &Last = Pending.back();
  std::tie(*Grid, *Block, *Bytes, *Stream) =
      std::tie(Last.Grid, Last.Block, Last.SharedBytes, Last.Stream);
  Pending.pop_back();
  return cudaSuccess;
}
DEFINE(cudaLaunchKernel,
       (const void *Stub, dim3 Grid, dim3 Block, void **Arguments,
        size_t Bytes),
       device().launch(Stub, Grid, Block, Arguments, Bytes))
extern "C" KASSAY_EXPORT cudaError_t kassay_cudaLaunchKernelExC(
    const cudaLaunchConfig_t *How, const void *Stub, void **Arguments) {
  if (How->numAttrs)
    refuseToEmulate("a launch with attributes, such as clusters");
  return device().launch(Stub, How->gridDim, How->blockDim, Arguments,
                         How->dynamicSmemBytes);
}
DEFINE(cudaFuncSetAttribute,
       (const void *Stub, cudaFuncAttribute Which, int Value),
       setAttribute(Stub, Which, Value))
DEFINE(cudaFuncGetAttributes, (cudaFuncAttributes * Into, const void *Stub),
       answer(Into, describe(Stub)))
DEFINE(cudaFuncSetCacheConfig, (), nothing())
DEFINE(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags,
       (int *Into, const void *, int Threads, size_t Bytes),
       answer(Into, occupancy(Threads, Bytes)))
DEFINE(cudaOccupancyMaxActiveBlocksPerMultiprocessor,
       (int *Into, const void *, int Threads, size_t Bytes),
       answer(Into, occupancy(Threads, Bytes)))

DEFINE(cudaGetLastError, (), device().takeLastError(/*Clear=*/true))
DEFINE(cudaPeekAtLastError, (), device().takeLastError(/*Clear=*/false))
DEFINE(cudaGetErrorString, (cudaError_t Code), describe(Code))
DEFINE(cudaGetErrorName, (cudaError_t Code), describe(Code))

DEFINE(cudaGetDevice, (int *Into), answer(Into, 0))
DEFINE(cudaGetDeviceCount, (int *Into), answer(Into, 1))
DEFINE(cudaSetDevice, (int Ordinal), call([&] { return Ordinal == 0; }))
DEFINE(cudaGetDeviceProperties, (cudaDeviceProp * Into),
       answer(Into, describe()))
DEFINE(cudaDeviceGetAttribute, (int *Into, cudaDeviceAttr Which),
       answer(Into, attribute(Which)))
DEFINE(cudaDeviceSetCacheConfig, (), nothing())
DEFINE(cudaDeviceSynchronize, (), nothing())
extern "C" KASSAY_EXPORT const cudaDeviceProp *
kassay_at_cuda_getCurrentDeviceProperties() {
  static const cudaDeviceProp Only = describe();
  return &Only;
}
DEFINE(at_cuda_getDeviceProperties, (),
       kassay_at_cuda_getCurrentDeviceProperties())

DEFINE(cudaStreamCreate, (void **Into), answer(Into, &OnlyStream))
DEFINE(cudaStreamCreateWithFlags, (void **Into), answer(Into, &OnlyStream))
DEFINE(cudaStreamCreateWithPriority, (void **Into), answer(Into, &OnlyStream))
DEFINE(cudaStreamDestroy, (), nothing())
DEFINE(cudaStreamIsCapturing, (void *, cudaStreamCaptureStatus *Into),
       answer(Into, cudaStreamCaptureStatusNone))
DEFINE(cudaStreamQuery, (), nothing())
DEFINE(cudaStreamSynchronize, (), nothing())
DEFINE(cudaStreamWaitEvent, (), nothing())
DEFINE(cudaEventCreate, (Event * *Into), answer(Into, new Event))
DEFINE(cudaEventCreateWithFlags, (Event * *Into), answer(Into, new Event))
DEFINE(cudaEventDestroy, (Event * Made), (delete Made, nothing()))
DEFINE(cudaEventRecord, (Event * Into), answer(Into, Clock::now()))
DEFINE(cudaEventRecordWithFlags, (Event * Into), answer(Into, Clock::now()))
DEFINE(cudaEventQuery, (), nothing())
DEFINE(cudaEventSynchronize, (), nothing())
DEFINE(cudaEventElapsedTime, (float *Into, Event *From, Event *To),
       answer(Into,
              std::chrono::duration<float, std::milli>(*To - *From).count()))

DEFINE(cudaMalloc, (void **Into, size_t Bytes), allocate(Into, Bytes))
DEFINE(cudaMallocAsync, (void **Into, size_t Bytes), allocate(Into, Bytes))
DEFINE(cudaMallocManaged, (void **Into, size_t Bytes), allocate(Into, Bytes))
DEFINE(cudaMallocHost, (void **Into, size_t Bytes), allocate(Into, Bytes))
DEFINE(cudaHostAlloc, (void **Into, size_t Bytes), allocate(Into, Bytes))
DEFINE(cudaFree, (void *Address), release(Address))
DEFINE(cudaFreeAsync, (void *Address), release(Address))
DEFINE(cudaFreeHost, (void *Address), release(Address))
DEFINE(cudaMemset, (void *Into, int Byte, size_t Bytes),
       fill(Into, Byte, Bytes))
DEFINE(cudaMemsetAsync, (void *Into, int Byte, size_t Bytes),
       fill(Into, Byte, Bytes))
DEFINE(cudaMemcpy, (void *Into, const void *From, size_t Bytes),
       copy(Into, From, Bytes))
DEFINE(cudaMemcpyAsync, (void *Into, const void *From, size_t Bytes),
       copy(Into, From, Bytes))
DEFINE(cudaMemcpy2D,
       (char *Into, size_t IntoPitch, const char *From, size_t FromPitch,
        size_t Width, size_t Rows),
       copyRows(Into, IntoPitch, From, FromPitch, Width, Rows))
DEFINE(cudaMemcpy2DAsync,
       (char *Into, size_t IntoPitch, const char *From, size_t FromPitch,
        size_t Width, size_t Rows),
       copyRows(Into, IntoPitch, From, FromPitch, Width, Rows))
DEFINE(cudaMemcpyToSymbol,
       (const void *Symbol, const void *From, size_t Bytes, size_t Offset),
       withSymbol(Symbol, Offset, Bytes,
                  [&](char *Into) { std::memcpy(Into, From, Bytes); }))
DEFINE(cudaMemcpyToSymbolAsync,
       (const void *Symbol, const void *From, size_t Bytes, size_t Offset),
       kassay_cudaMemcpyToSymbol(Symbol, From, Bytes, Offset))
DEFINE(cudaMemcpyFromSymbol,
       (void *Into, const void *Symbol, size_t Bytes, size_t Offset),
       withSymbol(Symbol, Offset, Bytes,
                  [&](char *From) { std::memcpy(Into, From, Bytes); }))
DEFINE(cudaMemcpyFromSymbolAsync,
       (void *Into, const void *Symbol, size_t Bytes, size_t Offset),
       kassay_cudaMemcpyFromSymbol(Into, Symbol, Bytes, Offset))
DEFINE(cudaGetSymbolAddress, (void **Into, const void *Symbol),
       withSymbol(Symbol, 0, 0, [&](char *Data) { *Into = Data; }))
#undef DEFINE
// NOLINTEND(bugprone-macro-parentheses, bugprone-reserved-identifier,
// readability-identifier-naming)
