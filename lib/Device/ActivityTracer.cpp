// Lists kernels, copies and fills through CUPTI's activity API.

#include "LoadedCode.h"
#include "Suppressor.h"
#include "Timeline.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringMap.h"
#include <mutex>

namespace kassay::cuda {
namespace {

constexpr CUpti_ActivityKind Kinds[] = {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                        CUPTI_ACTIVITY_KIND_MEMCPY,
                                        CUPTI_ACTIVITY_KIND_MEMSET};

StringRef describeCopy(uint8_t Kind) {
  switch (Kind) {
  case CUPTI_ACTIVITY_MEMCPY_KIND_HTOD:
  case CUPTI_ACTIVITY_MEMCPY_KIND_HTOA:
    return CopyToDevice;
  case CUPTI_ACTIVITY_MEMCPY_KIND_DTOH:
  case CUPTI_ACTIVITY_MEMCPY_KIND_ATOH:
    return CopyToHost;
  default:
    return "copy on the device";
  }
}

Timeline::Run runOf(const auto &Record, std::optional<LaunchShape> Shape = {}) {
  return {.Start = Record.start,
          .End = Record.end,
          .Order = Record.correlationId,
          .Stream = Record.streamId,
          .InGraph = Record.graphNodeId != 0,
          .Shape = Shape};
}

class ActivityTracer : public Tracer {
public:
  explicit ActivityTracer(uint64_t IgnoredFillBytes)
      : IgnoredFillBytes(IgnoredFillBytes) {}
  ~ActivityTracer() override {
    if (Subscriber)
      cupti().cuptiUnsubscribe(Subscriber);
    Instance = nullptr;
  }

  Error open() {
    KASSAY_TRY(cupti().status());
    KASSAY_CUPTI(cuptiSubscribe, &Subscriber, onDriverCall, this);
    Instance = this;
    KASSAY_CUPTI(cuptiActivityRegisterCallbacks, onBufferWanted, onBufferFull);
    return Error::success();
  }

  Error detach() override {
    if (!Subscriber)
      return Error::success();
    // Outside a callback, it is safe to finalize only after these two.
    KASSAY_CU(cuCtxSynchronize);
    KASSAY_CUPTI(cuptiActivityFlushAll, CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    Subscriber = nullptr;
    return check(cupti().cuptiFinalize(), "cuptiFinalize");
  }

  Error renew() override {
    KASSAY_TRY(detach());
    // Until something subscribes again, CUPTI refuses to start its profiler.
    KASSAY_TRY(open());
    return keepLines();
  }

  Error start(bool LearnOwners) override {
    if (!Subscriber)
      KASSAY_TRY(open());
    KASSAY_TRY(watchDriver(/*AllCalls=*/LearnOwners));
    for (CUpti_ActivityKind Kind : Kinds)
      KASSAY_CUPTI(cuptiActivityEnable, Kind);
    return Error::success();
  }

  Expected<Recording> stop(unsigned Calls) override {
    KASSAY_TRY(watchDriver(/*AllCalls=*/false));
    KASSAY_CUPTI(cuptiActivityFlushAll, CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    for (CUpti_ActivityKind Kind : Kinds)
      KASSAY_CUPTI(cuptiActivityDisable, Kind);
    size_t Dropped = 0;
    KASSAY_CUPTI(cuptiActivityGetNumDroppedRecords, nullptr, 0, &Dropped);
    if (Dropped)
      return llvm::make_error<DriverError>(
          format("CUPTI dropped {0} activity records", Dropped));

    std::scoped_lock Guard(Lock);
    ByCorrelation.clear();
    Timeline Seen = std::exchange(Recorded, {});
    if (std::exchange(LostMarker, false))
      return llvm::make_error<DriverError>(
          "CUPTI lacked the device memory to time kernels");
    return Seen.summarize(Calls);
  }

  uint64_t launches() const override { return Launches; }

  Error suppressOwnKernels() override {
    return Skipper.engage([this](StringRef Name) { return isOwn(Name); });
  }

  void restoreOwnKernels() override { Skipper.release(); }

  Error keepLines() override {
    KASSAY_CUPTI(cuptiEnableCallback, 1, Subscriber, CUPTI_CB_DOMAIN_RESOURCE,
                 CUPTI_CBID_RESOURCE_MODULE_LOADED);
    return Error::success();
  }

private:
  Error watchDriver(bool AllCalls) {
    KASSAY_CUPTI(cuptiEnableDomain, AllCalls, Subscriber,
                 CUPTI_CB_DOMAIN_DRIVER_API);
    for (CUpti_CallbackId Id : Suppressor::GraphCalls)
      KASSAY_CUPTI(cuptiEnableCallback, 1, Subscriber,
                   CUPTI_CB_DOMAIN_DRIVER_API, Id);
    return Error::success();
  }

  static void onDriverCall(void *Opaque, CUpti_CallbackDomain Domain,
                           CUpti_CallbackId Id, const void *Data) {
    if (Domain == CUPTI_CB_DOMAIN_RESOURCE &&
        Id == CUPTI_CBID_RESOURCE_MODULE_LOADED) {
      const auto *Module = static_cast<const CUpti_ModuleResourceData *>(
          static_cast<const CUpti_ResourceData *>(Data)->resourceDescriptor);
      LoadedCode::get().add({Module->pCubin, Module->cubinSize});
    }
    if (Domain != CUPTI_CB_DOMAIN_DRIVER_API)
      return;
    auto &Self = *static_cast<ActivityTracer *>(Opaque);
    const auto &Call = *static_cast<const CUpti_CallbackData *>(Data);
    if (Call.callbackSite == CUPTI_API_ENTER && Self.learn(Call))
      Self.Skipper.onOwnLaunch(Id, Call);
    Self.Skipper.onGraphCall(Id, Call);
  }

  bool isOwn(StringRef Kernel) {
    std::scoped_lock Guard(Lock);
    return ByName.lookup(Kernel) == Owner::Submission;
  }

  /// Returns whether it launches a kernel of the submission's.
  bool learn(const CUpti_CallbackData &Call) {
    StringRef Function = Call.functionName;
    std::scoped_lock Guard(Lock);
    if (Function.starts_with("cuMemcpy") || Function.starts_with("cuMemset"))
      ByCorrelation[Call.correlationId] = ownerOfCurrentCall("");
    if (!Function.starts_with("cuLaunchKernel") &&
        !Function.starts_with("cuLaunchCooperativeKernel"))
      return false;
    StringRef Name = Call.symbolName ? Call.symbolName : "";
    if (Name.empty() || llvm::is_contained(IdleKernels, Name))
      return false;
    ++Launches;
    // Kernels go by name, which also finds them again in a replayed graph.
    auto [Entry, IsNew] = ByName.try_emplace(Name);
    if (IsNew)
      Entry->second = ownerOfCurrentCall(Name);
    return Entry->second == Owner::Submission;
  }

  static void onBufferWanted(uint8_t **Buffer, size_t *Size, size_t *Records) {
    *Size = 1 << 20;
    *Buffer = static_cast<uint8_t *>(std::calloc(*Size, 1));
    *Records = 0;
  }

  static void onBufferFull(CUcontext, uint32_t, uint8_t *Buffer, size_t,
                           size_t Used) {
    CUpti_Activity *Record = nullptr;
    while (Instance && cupti().cuptiActivityGetNextRecord(
                           Buffer, Used, &Record) == CUPTI_SUCCESS)
      Instance->record(*Record);
    std::free(Buffer);
  }

  void record(const CUpti_Activity &Record) {
    std::scoped_lock Guard(Lock);
    if (Record.kind == CUPTI_ACTIVITY_KIND_MEMCPY) {
      const auto &Copy =
          reinterpret_cast<const CUpti_ActivityMemcpy6 &>(Record);
      addTransfer(ActivityKind::Copy, describeCopy(Copy.copyKind), Copy);
    } else if (Record.kind == CUPTI_ACTIVITY_KIND_MEMSET) {
      const auto &Fill =
          reinterpret_cast<const CUpti_ActivityMemset4 &>(Record);
      if (Fill.bytes != IgnoredFillBytes)
        addTransfer(ActivityKind::Fill, "memset", Fill);
    } else if (Record.kind == Kinds[0]) {
      const auto &Run =
          reinterpret_cast<const CUpti_ActivityKernel10 &>(Record);
      StringRef Name = Run.name ? Run.name : "";
      size_t Idle = llvm::find(IdleKernels, Name) - IdleKernels.begin();
      if (Idle < IdleKernels.size() - 1) {
        LostMarker |= Run.start == 0 && Run.end == 0;
        Recorded.mark(static_cast<Marker>(Idle), Run.start);
      } else if (Idle == IdleKernels.size()) {
        Recorded.add(
            ActivityKind::Kernel, Name, ByName.lookup(Name),
            runOf(Run, LaunchShape{{Run.gridX, Run.gridY, Run.gridZ},
                                   {Run.blockX, Run.blockY, Run.blockZ},
                                   Run.registersPerThread,
                                   unsigned(Run.staticSharedMemory +
                                            Run.dynamicSharedMemory),
                                   Run.localMemoryPerThread}));
      }
    }
  }

  /// A transfer has no name, so a timed call knows it again by its size.
  void addTransfer(ActivityKind Kind, StringRef Name, const auto &Record) {
    Owner &By = ByName[format("{0} of {1}", Name, uint64_t(Record.bytes))];
    By = ByCorrelation.lookup_or(Record.correlationId, By);
    Timeline::Run Made = runOf(Record);
    Made.Bytes = Record.bytes;
    Recorded.add(Kind, Name, By, Made);
  }

  /// CUPTI's buffer callbacks take no argument of ours.
  static inline ActivityTracer *Instance = nullptr;
  static inline thread_local uint64_t Launches = 0;

  uint64_t IgnoredFillBytes;
  CUpti_SubscriberHandle Subscriber = nullptr;
  std::mutex Lock;
  llvm::StringMap<Owner> ByName;
  llvm::DenseMap<uint32_t, Owner> ByCorrelation;
  Timeline Recorded;
  /// A marker came with no time, so work cannot be given to its call.
  bool LostMarker = false;
  Suppressor Skipper;
};

} // namespace

Expected<std::unique_ptr<Tracer>> createTracer(uint64_t IgnoredFillBytes) {
  auto Created = std::make_unique<ActivityTracer>(IgnoredFillBytes);
  KASSAY_TRY(Created->open());
  return Created;
}

} // namespace kassay::cuda
