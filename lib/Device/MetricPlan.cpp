// Which metrics a chip has, the passes that they take, and their values.

#include "RangeProfiler.h"
#include "kassay/Support/Files.h"
#include "llvm/ADT/STLExtras.h"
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

} // namespace kassay::cuda
