#include "RangeProfiler.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/ScopeExit.h"

namespace kassay::cuda {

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
