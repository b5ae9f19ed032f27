#include "RangeProfiler.h"
#include "kassay/Support/Files.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringSet.h"
#include <dlfcn.h>
#include <mutex>

namespace kassay::cuda {

/// CUPTI opens two more libraries by their bare names, which the loader does
/// not know where they come from NVIDIA's wheel. They lie beside it.
Error loadProfiler() {
  KASSAY_TRY(cupti().status());
  static std::once_flag Once;
  std::call_once(Once, [] {
    Dl_info Found = {};
    if (!::dladdr(reinterpret_cast<void *>(cupti().cuptiFinalize), &Found))
      return;
    // If one is not there, CUPTI may still find it, and otherwise refuses.
    for (const char *Name : {"libnvperf_host.so", "libnvperf_target.so"})
      consumeError(
          SharedLibrary(joinPath(parentPath(Found.dli_fname), Name)).status());
  });
  return Error::success();
}

Expected<const char *> chipName() {
  KASSAY_TRY(loadProfiler());
  KASSAY_PROFILER(cuptiProfilerInitialize, CUpti_Profiler_Initialize_Params,
                  Initialize);
  KASSAY_PROFILER(cuptiDeviceGetChipName, CUpti_Device_GetChipName_Params, Chip,
                  .deviceIndex = 0);
  return Chip.pChipName;
}

MetricPlan::~MetricPlan() {
  CUpti_Profiler_Host_Deinitialize_Params Release = {
      CUpti_Profiler_Host_Deinitialize_Params_STRUCT_SIZE, nullptr, Host};
  if (Host)
    cupti().cuptiProfilerHostDeinitialize(&Release);
}

bool MetricPlan::has(const std::string &Metric) const {
  CUpti_Profiler_Host_GetMetricProperties_Params Ask = {
      .structSize = CUpti_Profiler_Host_GetMetricProperties_Params_STRUCT_SIZE,
      .pHostObject = Host,
      .pMetricName = Metric.c_str()};
  if (cupti().cuptiProfilerHostGetMetricProperties(&Ask) != CUPTI_SUCCESS)
    return false;
  // It also describes names that lack their last part, and cannot be counted.
  size_t Parts = StringRef(Metric).count('.');
  return Parts >= (Ask.metricType == CUPTI_METRIC_TYPE_THROUGHPUT ? 2U : 1U);
}

Error MetricPlan::make(const char *Chip, ArrayRef<MetricGroup> Wanted) {
  KASSAY_TRY(loadProfiler());
  KASSAY_PROFILER(
      cuptiProfilerHostInitialize, CUpti_Profiler_Host_Initialize_Params, Made,
      .profilerType = CUPTI_PROFILER_TYPE_RANGE_PROFILER, .pChipName = Chip);
  Host = Made.pHostObject;
  llvm::StringSet<> Served;
  for (const auto &[Figure, Metrics] : Wanted)
    if (!llvm::all_of(Metrics, [&](const auto &Name) { return has(Name); })) {
      if (Figure.empty())
        llvm::append_range(Unknown, Metrics);
    } else if (Figure.empty() || Served.insert(Figure).second) {
      Chosen.insert(Metrics.begin(), Metrics.end());
    }
  if (Chosen.empty())
    return fail("this chip has none of the counters");
  for (const std::string &Name : Chosen)
    Names.push_back(Name.c_str());
  // All at once: each call of this begins a new pass.
  KASSAY_PROFILER(cuptiProfilerHostConfigAddMetrics,
                  CUpti_Profiler_Host_ConfigAddMetrics_Params, Add,
                  .pHostObject = Host, .ppMetricNames = Names.data(),
                  .numMetrics = Names.size());
  KASSAY_PROFILER(cuptiProfilerHostGetConfigImageSize,
                  CUpti_Profiler_Host_GetConfigImageSize_Params, Size,
                  .pHostObject = Host);
  Config.resize(Size.configImageSize);
  KASSAY_PROFILER(cuptiProfilerHostGetConfigImage,
                  CUpti_Profiler_Host_GetConfigImage_Params, Image,
                  .pHostObject = Host, .configImageSize = Config.size(),
                  .pConfigImage = Config.data());
  return Error::success();
}

Expected<size_t> MetricPlan::passes() {
  KASSAY_PROFILER(cuptiProfilerHostGetNumOfPasses,
                  CUpti_Profiler_Host_GetNumOfPasses_Params, Count,
                  .configImageSize = Config.size(),
                  .pConfigImage = Config.data());
  return Count.numOfPasses;
}

Expected<Figures> MetricPlan::evaluate(ArrayRef<uint8_t> Data, size_t Range) {
  std::vector<double> Values(Names.size());
  KASSAY_PROFILER(cuptiProfilerHostEvaluateToGpuValues,
                  CUpti_Profiler_Host_EvaluateToGpuValues_Params, Evaluate,
                  .pHostObject = Host, .pCounterDataImage = Data.data(),
                  .counterDataImageSize = Data.size(), .rangeIndex = Range,
                  .ppMetricNames = Names.data(), .numMetrics = Names.size(),
                  .pMetricValues = Values.data());
  Figures Result;
  for (auto [Name, Value] : llvm::zip(Names, Values))
    if (std::isfinite(Value))
      Result[Name] = Value;
  return Result;
}

/// Returns whether it was the last.
static Expected<bool> runPass(CUpti_RangeProfiler_Object *Target, Ranges How,
                              Device::Work Prepare, Device::Work Call) {
  // Starting leaves some 3 MB of dirty lines in L2, whose write-back would
  // count as the first kernel's, so preparing comes after it. It cannot where
  // CUPTI replays each kernel, which disturbs the cache anyway.
  if (How == Ranges::ReplayedKernels)
    KASSAY_TRY(Prepare());
  KASSAY_PROFILER(cuptiRangeProfilerStart, CUpti_RangeProfiler_Start_Params,
                  Start, .pRangeProfilerObject = Target);
  bool IsPushed = false;
  // A call that fails or raises must not leave its range and its pass open.
  llvm::scope_exit Abandon([&] {
    CUpti_RangeProfiler_PopRange_Params Pop = {
        CUpti_RangeProfiler_PopRange_Params_STRUCT_SIZE, nullptr, Target};
    if (IsPushed)
      cupti().cuptiRangeProfilerPopRange(&Pop);
    CUpti_RangeProfiler_Stop_Params Stop = {
        CUpti_RangeProfiler_Stop_Params_STRUCT_SIZE, nullptr, Target};
    cupti().cuptiRangeProfilerStop(&Stop);
  });
  if (How != Ranges::ReplayedKernels)
    KASSAY_TRY(Prepare());
  if (How == Ranges::Call) {
    KASSAY_PROFILER(cuptiRangeProfilerPushRange,
                    CUpti_RangeProfiler_PushRange_Params, Push,
                    .pRangeProfilerObject = Target, .pRangeName = "call");
    IsPushed = true;
  }
  KASSAY_TRY(Call());
  Abandon.release();
  if (IsPushed) {
    KASSAY_PROFILER(cuptiRangeProfilerPopRange,
                    CUpti_RangeProfiler_PopRange_Params, Pop,
                    .pRangeProfilerObject = Target);
  }
  KASSAY_PROFILER(cuptiRangeProfilerStop, CUpti_RangeProfiler_Stop_Params, Stop,
                  .pRangeProfilerObject = Target);
  return Stop.isAllPassSubmitted != 0 || How == Ranges::ReplayedKernels;
}

Expected<std::vector<Figures>> collect(CUcontext Context, MetricPlan &Plan,
                                       Ranges How, size_t MaxRanges,
                                       Device::Work Prepare,
                                       Device::Work Call) {
  size_t Prepared = How == Ranges::Kernels ? 1 : 0;
  MaxRanges += Prepared;
  std::vector<uint8_t> Data;
  KASSAY_PROFILER(cuptiRangeProfilerEnable, CUpti_RangeProfiler_Enable_Params,
                  Enable, .ctx = Context);
  CUpti_RangeProfiler_Object *Target = Enable.pRangeProfilerObject;
  llvm::scope_exit Disable([&] {
    CUpti_RangeProfiler_Disable_Params Off = {
        CUpti_RangeProfiler_Disable_Params_STRUCT_SIZE, nullptr, Target};
    cupti().cuptiRangeProfilerDisable(&Off);
  });
  KASSAY_PROFILER(cuptiRangeProfilerGetCounterDataSize,
                  CUpti_RangeProfiler_GetCounterDataSize_Params, Size,
                  .pRangeProfilerObject = Target,
                  .pMetricNames = Plan.Names.data(),
                  .numMetrics = Plan.Names.size(), .maxNumOfRanges = MaxRanges,
                  .maxNumRangeTreeNodes = uint32_t(MaxRanges));
  Data.resize(Size.counterDataSize);
  KASSAY_PROFILER(cuptiRangeProfilerCounterDataImageInitialize,
                  CUpti_RangeProfiler_CounterDataImage_Initialize_Params, Image,
                  .pRangeProfilerObject = Target,
                  .counterDataSize = Data.size(), .pCounterData = Data.data());
  KASSAY_PROFILER(
      cuptiRangeProfilerSetConfig, CUpti_RangeProfiler_SetConfig_Params, Set,
      .pRangeProfilerObject = Target, .configSize = Plan.Config.size(),
      .pConfig = Plan.Config.data(), .counterDataImageSize = Data.size(),
      .pCounterDataImage = Data.data(),
      .range = How == Ranges::Call ? CUPTI_UserRange : CUPTI_AutoRange,
      .replayMode = How == Ranges::ReplayedKernels ? CUPTI_KernelReplay
                                                   : CUPTI_UserReplay,
      .maxRangesPerPass = MaxRanges, .numNestingLevels = 1,
      .minNestingLevel = 1, .targetNestingLevel = 1);

  KASSAY_LET(Passes, Plan.passes());
  for (size_t Pass = 0;; ++Pass) {
    if (Pass > 2 * Passes)
      return fail("CUPTI kept asking for passes");
    KASSAY_LET(IsLast, runPass(Target, How, Prepare, Call));
    if (IsLast)
      break;
  }

  KASSAY_PROFILER(cuptiRangeProfilerDecodeData,
                  CUpti_RangeProfiler_DecodeData_Params, Decode,
                  .pRangeProfilerObject = Target);
  KASSAY_PROFILER(cuptiRangeProfilerGetCounterDataInfo,
                  CUpti_RangeProfiler_GetCounterDataInfo_Params, Info,
                  .pCounterDataImage = Data.data(),
                  .counterDataImageSize = Data.size());
  if (Info.numTotalRanges <= Prepared)
    return fail("CUPTI counted nothing");
  std::vector<Figures> Result(Info.numTotalRanges - Prepared);
  for (auto [Range, Values] : llvm::enumerate(Result))
    KASSAY_TRY(Plan.evaluate(Data, Prepared + Range).moveInto(Values));
  return Result;
}

} // namespace kassay::cuda
