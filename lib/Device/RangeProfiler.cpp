// Hardware counters through CUPTI's Range Profiler. One range spans the whole
// call, so the cost does not grow with the number of launches, and kernels keep
// their order, their overlap and their cache contents.

#include "Cuda.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringMap.h"

/// Calls CUPTI with a parameter block `Name` that has the given members set.
#define KASSAY_PROFILER(Function, Block, Name, ...)                            \
  Block Name = {.structSize = Block##_STRUCT_SIZE, __VA_ARGS__};               \
  KASSAY_CUPTI(Function, &Name)

namespace kassay::cuda {

/// All fit one pass. The shares are of the cycles in which a multiprocessor had
/// work, so that the gaps between launches do not dilute them.
static constexpr std::pair<const char *, std::optional<double> Counters::*>
    Metrics[] = {
        {"dram__bytes_read.sum", &Counters::DramReadBytes},
        {"dram__bytes_write.sum", &Counters::DramWriteBytes},
        {"sm__warps_active.avg.pct_of_peak_sustained_active",
         &Counters::OccupancyPercent},
        {"sm__pipe_tensor_cycles_active.avg.pct_of_peak_sustained_active",
         &Counters::TensorPipePercent}};

/// These take a pass each, so they are counted only if tensor cores worked.
static constexpr std::pair<const char *, const char *> NarrowFormats[] = {
    {"sm__ops_path_tensor_src_fp16.sum", "fp16"},
    {"sm__ops_path_tensor_src_bf16_dst_fp32.sum", "bf16"},
    {"sm__ops_path_tensor_src_fp8.sum", "fp8"},
    {"sm__ops_path_tensor_src_int8.sum", "int8"}};

namespace {

class RangeProfiler {
public:
  ~RangeProfiler() {
    CUpti_RangeProfiler_Disable_Params Disable = {
        CUpti_RangeProfiler_Disable_Params_STRUCT_SIZE, nullptr, Target};
    if (Target)
      cupti().cuptiRangeProfilerDisable(&Disable);
    CUpti_Profiler_Host_Deinitialize_Params Release = {
        CUpti_Profiler_Host_Deinitialize_Params_STRUCT_SIZE, nullptr, Host};
    if (Host)
      cupti().cuptiProfilerHostDeinitialize(&Release);
  }

  /// Leaves out the metrics that this chip lacks.
  Error configure(ArrayRef<const char *> Wanted) {
    KASSAY_PROFILER(cuptiProfilerInitialize, CUpti_Profiler_Initialize_Params,
                    Initialize);
    KASSAY_PROFILER(cuptiDeviceGetChipName, CUpti_Device_GetChipName_Params,
                    Chip, .deviceIndex = 0);
    KASSAY_PROFILER(cuptiProfilerHostInitialize,
                    CUpti_Profiler_Host_Initialize_Params, Made,
                    .profilerType = CUPTI_PROFILER_TYPE_RANGE_PROFILER,
                    .pChipName = Chip.pChipName);
    Host = Made.pHostObject;
    for (const char *Name : Wanted) {
      CUpti_Profiler_Host_ConfigAddMetrics_Params Add = {
          .structSize = CUpti_Profiler_Host_ConfigAddMetrics_Params_STRUCT_SIZE,
          .pHostObject = Host,
          .ppMetricNames = &Name,
          .numMetrics = 1};
      if (cupti().cuptiProfilerHostConfigAddMetrics(&Add) == CUPTI_SUCCESS)
        Names.push_back(Name);
    }
    if (Names.empty())
      return fail("this chip has no counter called {0}", Wanted.front());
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

  Error attach(CUcontext Context) {
    KASSAY_PROFILER(cuptiRangeProfilerEnable, CUpti_RangeProfiler_Enable_Params,
                    Enable, .ctx = Context);
    Target = Enable.pRangeProfilerObject;
    KASSAY_PROFILER(cuptiRangeProfilerGetCounterDataSize,
                    CUpti_RangeProfiler_GetCounterDataSize_Params, Size,
                    .pRangeProfilerObject = Target,
                    .pMetricNames = Names.data(), .numMetrics = Names.size(),
                    .maxNumOfRanges = 1, .maxNumRangeTreeNodes = 1);
    Data.resize(Size.counterDataSize);
    KASSAY_PROFILER(cuptiRangeProfilerCounterDataImageInitialize,
                    CUpti_RangeProfiler_CounterDataImage_Initialize_Params,
                    Image, .pRangeProfilerObject = Target,
                    .counterDataSize = Data.size(),
                    .pCounterData = Data.data());
    KASSAY_PROFILER(
        cuptiRangeProfilerSetConfig, CUpti_RangeProfiler_SetConfig_Params, Set,
        .pRangeProfilerObject = Target, .configSize = Config.size(),
        .pConfig = Config.data(), .counterDataImageSize = Data.size(),
        .pCounterDataImage = Data.data(), .range = CUPTI_UserRange,
        .replayMode = CUPTI_UserReplay, .maxRangesPerPass = 1,
        .numNestingLevels = 1, .minNestingLevel = 1, .targetNestingLevel = 1);
    return Error::success();
  }

  /// Returns whether it was the last pass.
  Expected<bool> runPass(Device::Work Call) {
    KASSAY_PROFILER(cuptiRangeProfilerStart, CUpti_RangeProfiler_Start_Params,
                    Start, .pRangeProfilerObject = Target);
    KASSAY_PROFILER(cuptiRangeProfilerPushRange,
                    CUpti_RangeProfiler_PushRange_Params, Push,
                    .pRangeProfilerObject = Target, .pRangeName = "call");
    KASSAY_TRY(Call());
    KASSAY_PROFILER(cuptiRangeProfilerPopRange,
                    CUpti_RangeProfiler_PopRange_Params, Pop,
                    .pRangeProfilerObject = Target);
    KASSAY_PROFILER(cuptiRangeProfilerStop, CUpti_RangeProfiler_Stop_Params,
                    Stop, .pRangeProfilerObject = Target);
    return Stop.isAllPassSubmitted != 0;
  }

  Expected<llvm::StringMap<double>> evaluate() {
    KASSAY_PROFILER(cuptiRangeProfilerDecodeData,
                    CUpti_RangeProfiler_DecodeData_Params, Decode,
                    .pRangeProfilerObject = Target);
    if (Decode.numOfRangeDropped)
      return fail("CUPTI dropped the range");
    std::vector<double> Values(Names.size());
    KASSAY_PROFILER(cuptiProfilerHostEvaluateToGpuValues,
                    CUpti_Profiler_Host_EvaluateToGpuValues_Params, Evaluate,
                    .pHostObject = Host, .pCounterDataImage = Data.data(),
                    .counterDataImageSize = Data.size(), .rangeIndex = 0,
                    .ppMetricNames = Names.data(), .numMetrics = Names.size(),
                    .pMetricValues = Values.data());
    llvm::StringMap<double> Result;
    for (size_t I = 0; I < Names.size(); ++I)
      Result[Names[I]] = Values[I];
    return Result;
  }

private:
  std::vector<const char *> Names;
  std::vector<uint8_t> Config, Data;
  CUpti_Profiler_Host_Object *Host = nullptr;
  CUpti_RangeProfiler_Object *Target = nullptr;
};

} // namespace

static Expected<llvm::StringMap<double>> collect(CUcontext Context,
                                                 const auto &Table,
                                                 Device::Work Prepare,
                                                 Device::Work Call) {
  constexpr unsigned MaxPasses = 16;
  RangeProfiler Profiler;
  KASSAY_TRY(Profiler.configure(
      llvm::to_vector_of<const char *>(llvm::make_first_range(Table))));
  KASSAY_TRY(Profiler.attach(Context));
  for (unsigned Pass = 0; Pass < MaxPasses; ++Pass) {
    KASSAY_TRY(Prepare());
    KASSAY_LET(Last, Profiler.runPass(Call));
    if (Last)
      return Profiler.evaluate();
  }
  return fail("CUPTI kept asking for passes");
}

Expected<Counters> countRange(CUcontext Context, Device::Work Prepare,
                              Device::Work Call, bool Formats) {
  KASSAY_TRY(cupti().status());
  KASSAY_LET(Values, collect(Context, Metrics, Prepare, Call));
  Counters Result;
  for (auto [Name, Member] : Metrics)
    if (Values.contains(Name))
      Result.*Member = Values[Name];
  if (!Formats || Result.TensorPipePercent.value_or(0) <= 0)
    return Result;
  KASSAY_LET(Operations, collect(Context, NarrowFormats, Prepare, Call));
  for (auto [Name, Format] : NarrowFormats)
    if (Operations.lookup(Name) > 0)
      Result.NarrowFormats.emplace_back(Format);
  return Result;
}

} // namespace kassay::cuda
