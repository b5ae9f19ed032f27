#include "Cuda.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MathExtras.h"
#include <cuda_runtime_api.h>
#include <fstream>
#include <future>

namespace kassay {

using namespace cuda;

namespace {

/// kassay picks the GPU through CUDA_VISIBLE_DEVICES.
constexpr CUdevice Ordinal = 0;

CUdeviceptr address(const char *Pointer) {
  return reinterpret_cast<CUdeviceptr>(Pointer);
}

/// Virtual-memory handles travel as descriptors, which cross users and
/// namespaces and show the other process nothing but this one allocation.
class DeviceMemory : public SharedMemory {
public:
  ~DeviceMemory() override {
    // After a fault these fail, and the end of the process does the same job.
    if (Mapped)
      driver().cuMemUnmap(Address, Size);
    if (Address)
      driver().cuMemAddressFree(Address, Size);
    if (Allocation)
      driver().cuMemRelease(Allocation);
  }

  Error create(uint64_t Bytes) {
    CUmemAllocationProp Properties = {};
    Properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
    Properties.requestedHandleTypes = HandleType;
    Properties.location = Place;
    size_t Granule = 0;
    KASSAY_CU(cuMemGetAllocationGranularity, &Granule, &Properties,
              CU_MEM_ALLOC_GRANULARITY_RECOMMENDED);
    Size = llvm::alignTo(Bytes, Granule);
    KASSAY_CU(cuMemCreate, &Allocation, Size, &Properties, 0);
    return map();
  }

  Expected<Descriptor> share() const override {
    int FD = -1;
    KASSAY_CU(cuMemExportToShareableHandle, &FD, Allocation, HandleType, 0);
    return Descriptor(FD);
  }

  Error open(const Descriptor &Exported, uint64_t Bytes) {
    Size = Bytes;
    KASSAY_CU(cuMemImportFromShareableHandle, &Allocation,
              reinterpret_cast<void *>(intptr_t(Exported.get())), HandleType);
    return map();
  }

private:
  Error map() {
    KASSAY_CU(cuMemAddressReserve, &Address, Size, 0, 0, 0);
    KASSAY_CU(cuMemMap, Address, Size, 0, Allocation, 0);
    Mapped = true;
    CUmemAccessDesc Access = {Place, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    KASSAY_CU(cuMemSetAccess, Address, Size, &Access, 1);
    Data = reinterpret_cast<char *>(Address);
    return Error::success();
  }

  static constexpr auto HandleType = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR;
  static constexpr CUmemLocation Place = {CU_MEM_LOCATION_TYPE_DEVICE, Ordinal};
  CUmemGenericAllocationHandle Allocation = 0;
  CUdeviceptr Address = 0;
  bool Mapped = false;
};

struct Runtime : SharedLibrary {
  using SharedLibrary::SharedLibrary;
  KASSAY_IMPORT(cudaGetLastError);
  KASSAY_IMPORT(cudaGetErrorString);
};

class CudaDevice : public Device {
public:
  ~CudaDevice() override {
    if (Pinned)
      driver().cuMemFreeHost(Pinned);
  }

  Error open(const DeviceInfo &Info, bool WillCount) {
    KASSAY_TRY(driver().status());
    KASSAY_TRY(Cudart.status());
    KASSAY_CU(cuInit, 0);
    // This takes as long as making the context, and is done when that is. If it
    // fails, counting will meet the same failure.
    std::future<void> Loading;
    if (WillCount)
      Loading =
          std::async(std::launch::async, [] { consumeError(loadProfiler()); });
    // torch uses the primary context too. It lasts as long as the process.
    KASSAY_CU(cuDevicePrimaryCtxRetain, &Context, Ordinal);
    KASSAY_CU(cuCtxSetCurrent, Context);
    // As much as KernelBench overwrites, since under its protocol the fill also
    // hides the start of the call. The tracer knows it by its odd size.
    EvictionBytes =
        std::max<uint64_t>(2 * Info.CacheBytes, 256 << 20) + 3 * uint64_t(4096);
    return Error::success();
  }

  Expected<std::unique_ptr<SharedMemory>> allocate(uint64_t Bytes) override {
    auto Memory = std::make_unique<DeviceMemory>();
    KASSAY_TRY(Memory->create(Bytes));
    return Memory;
  }

  Expected<std::unique_ptr<SharedMemory>> map(Descriptor Handle,
                                              uint64_t Bytes) override {
    auto Memory = std::make_unique<DeviceMemory>();
    KASSAY_TRY(Memory->open(Handle, Bytes));
    return Memory;
  }

  Error copy(char *Into, const char *From, uint64_t Bytes) override {
    KASSAY_CU(cuMemcpyDtoDAsync, address(Into), address(From), Bytes, nullptr);
    return Error::success();
  }

  Error fill(char *Into, uint8_t Byte, uint64_t Bytes) override {
    KASSAY_CU(cuMemsetD8Async, address(Into), Byte, Bytes, nullptr);
    return Error::success();
  }

  /// A copy engine does this, so it overtakes another context's kernels.
  Expected<std::string> read(ArrayRef<Comb> Combs) override {
    constexpr uint64_t Capacity = 1 << 20;
    if (!Pinned)
      KASSAY_CU(cuMemAllocHost, &Pinned, Capacity);
    char *Into = static_cast<char *>(Pinned);
    uint64_t Used = 0;
    for (const Comb &C : Combs) {
      if (Used + C.Width * C.Teeth > Capacity)
        return fail("too much to read at once");
      CUDA_MEMCPY2D Copy = {.srcMemoryType = CU_MEMORYTYPE_DEVICE,
                            .srcDevice = address(C.First),
                            .srcPitch = C.Pitch,
                            .dstMemoryType = CU_MEMORYTYPE_HOST,
                            .dstHost = Into + Used,
                            .dstPitch = C.Width,
                            .WidthInBytes = C.Width,
                            .Height = C.Teeth};
      KASSAY_CU(cuMemcpy2DAsync, &Copy, nullptr);
      Used += C.Width * C.Teeth;
    }
    KASSAY_CU(cuStreamSynchronize, nullptr);
    return std::string(Into, Used);
  }

  std::optional<uint64_t> freeBytes() override {
    size_t Free = 0, Total = 0;
    if (driver().cuMemGetInfo(&Free, &Total) != CUDA_SUCCESS)
      return std::nullopt;
    return Free;
  }

  Error mark(Marker Which) override {
    KASSAY_LET(Kernel, idleKernel(static_cast<size_t>(Which)));
    KASSAY_CU(cuLaunchKernel, Kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr,
              nullptr);
    return synchronize();
  }

  Error unpinCache() override {
    // GPUs before Ampere cannot pin.
    CUresult Result = driver().cuCtxResetPersistingL2Cache();
    return check(Result == CUDA_ERROR_NOT_SUPPORTED ? CUDA_SUCCESS : Result,
                 "cuCtxResetPersistingL2Cache");
  }

  Error synchronize() override {
    KASSAY_CU(cuCtxSynchronize);
    if (cudaError_t Refusal = Cudart.cudaGetLastError())
      return fail("a CUDA call failed and nothing checked it: {0}",
                  Cudart.cudaGetErrorString(Refusal));
    return Error::success();
  }

  Expected<llvm::MutableArrayRef<char>> evictCache() override {
    if (!Eviction)
      KASSAY_TRY(allocate(EvictionBytes).moveInto(Eviction));
    KASSAY_TRY(fill(Eviction->data(), 42, EvictionBytes));
    return llvm::MutableArrayRef(Eviction->data(), EvictionBytes);
  }

  Expected<double> timeOnDefaultStream(Work Call) override {
    CUevent Events[2] = {};
    llvm::scope_exit Destroy([&] {
      for (CUevent Event : Events)
        if (Event)
          driver().cuEventDestroy(Event);
    });
    for (CUevent &Event : Events)
      KASSAY_CU(cuEventCreate, &Event, CU_EVENT_DEFAULT);
    KASSAY_CU(cuEventRecord, Events[0], nullptr);
    KASSAY_TRY(Call());
    KASSAY_CU(cuEventRecord, Events[1], nullptr);
    KASSAY_TRY(synchronize());
    float Milliseconds = 0;
    KASSAY_CU(cuEventElapsedTime, &Milliseconds, Events[0], Events[1]);
    return Milliseconds;
  }

  Expected<Tracer &> tracer() override {
    if (!Activities)
      KASSAY_TRY(createTracer(EvictionBytes).moveInto(Activities));
    return *Activities;
  }

  Expected<Counters> count(Work Prepare, Work Call, bool Formats) override {
    return countRange(Context, Prepare, Call, Formats);
  }

  Profiler *profiler() override {
    if (!Details)
      Details = createProfiler(*this, Context);
    return Details.get();
  }

private:
  Runtime Cudart{cudaLibraryName("cudart")};
  CUcontext Context = nullptr;
  void *Pinned = nullptr;
  std::unique_ptr<SharedMemory> Eviction;
  uint64_t EvictionBytes = 0;
  std::unique_ptr<Tracer> Activities;
  std::unique_ptr<Profiler> Details;
};

} // namespace

/// Such as "580.65.06, CUDA 13.0".
static Expected<std::string> describeDriver() {
  int Cuda = 0;
  KASSAY_CU(cuDriverGetVersion, &Cuda);
  if (Cuda / 1000 < CUDA_VERSION / 1000)
    return fail("the NVIDIA driver is for CUDA {0}.{1}, and it takes one for "
                "CUDA {2}",
                Cuda / 1000, Cuda % 1000 / 10, CUDA_VERSION / 1000);
  std::string Release;
  std::ifstream("/sys/module/nvidia/version") >> Release;
  return format("{0}{1}CUDA {2}.{3}", Release, Release.empty() ? "" : ", ",
                Cuda / 1000, Cuda % 1000 / 10);
}

Expected<DeviceInfo> describeCudaDevice() {
  if (Error Missing = driver().status())
    return fail("no usable NVIDIA driver ({0})", toString(std::move(Missing)));
  KASSAY_CU(cuInit, 0);
  char Name[256] = {};
  KASSAY_CU(cuDeviceGetName, Name, sizeof(Name) - 1, Ordinal);
  size_t Memory = 0;
  KASSAY_CU(cuDeviceTotalMem, &Memory, Ordinal);
  int Major = 0, Minor = 0, Cache = 0, KiloHertz = 0, BusBits = 0, Count = 0,
      Threads = 0, Registers = 0, Shared = 0, Reserved = 0;
  for (auto [Into, Attribute] :
       {std::pair(&Major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
        {&Minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR},
        {&Cache, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE},
        {&KiloHertz, CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE},
        {&BusBits, CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH},
        {&Count, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT},
        {&Threads, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR},
        {&Registers, CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR},
        {&Shared, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR},
        {&Reserved, CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK}})
    KASSAY_CU(cuDeviceGetAttribute, Into, Attribute, Ordinal);
  KASSAY_LET(Driver, describeDriver());
  CUuuid Id = {};
  KASSAY_CU(cuDeviceGetUuid, &Id, Ordinal);
  constexpr double TransfersPerCycle = 2;
  return DeviceInfo{.Kind = "cuda",
                    .Name = Name,
                    .Architecture = static_cast<unsigned>(Major * 10 + Minor),
                    .MemoryBytes = Memory,
                    .CacheBytes = static_cast<uint64_t>(Cache),
                    .PeakBytesPerSecond =
                        TransfersPerCycle * KiloHertz * 1e3 * BusBits / 8,
                    .Multiprocessors = unsigned(Count),
                    .Each = {unsigned(Threads), unsigned(Registers),
                             unsigned(Shared), unsigned(Reserved)},
                    .Driver = Driver,
                    .Uuid = llvm::toHex(StringRef(Id.bytes, sizeof(Id.bytes)),
                                        /*LowerCase=*/true)};
}

Expected<std::unique_ptr<Device>> openCudaDevice(const DeviceInfo &Info,
                                                 bool WillCount) {
  auto Opened = std::make_unique<CudaDevice>();
  KASSAY_TRY(Opened->open(Info, WillCount));
  return Opened;
}

} // namespace kassay
