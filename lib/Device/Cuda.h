// The CUDA driver and CUPTI, loaded on demand, with every result checked.

#ifndef KASSAY_LIB_DEVICE_CUDA_H
#define KASSAY_LIB_DEVICE_CUDA_H

#include "kassay/Device/Profiler.h"
#include "kassay/Support/SharedLibrary.h"
#include <cuda.h>
#include <cupti.h>
#include <cupti_pcsampling.h>
#include <cupti_profiler_host.h>
#include <cupti_profiler_target.h>
#include <cupti_range_profiler.h>
#include <cupti_sass_metrics.h>
#include <cupti_target.h>

namespace kassay::cuda {

struct Driver : SharedLibrary {
  using SharedLibrary::SharedLibrary;
  KASSAY_IMPORT(cuInit);
  KASSAY_IMPORT(cuGetErrorString);
  KASSAY_IMPORT(cuDriverGetVersion);
  KASSAY_IMPORT(cuDeviceGetName);
  KASSAY_IMPORT(cuDeviceGetAttribute);
  KASSAY_IMPORT(cuDeviceGetPCIBusId);
  KASSAY_IMPORT(cuDeviceGetUuid);
  KASSAY_IMPORT(cuDeviceTotalMem);
  KASSAY_IMPORT(cuDevicePrimaryCtxRetain);
  KASSAY_IMPORT(cuCtxSetCurrent);
  KASSAY_IMPORT(cuCtxSynchronize);
  KASSAY_IMPORT(cuMemcpyDtoDAsync);
  KASSAY_IMPORT(cuMemsetD8Async);
  KASSAY_IMPORT(cuMemcpy2DAsync);
  KASSAY_IMPORT(cuMemAllocHost);
  KASSAY_IMPORT(cuMemFreeHost);
  KASSAY_IMPORT(cuMemGetInfo);
  KASSAY_IMPORT(cuStreamSynchronize);
  KASSAY_IMPORT(cuCtxResetPersistingL2Cache);
  KASSAY_IMPORT(cuModuleLoadData);
  KASSAY_IMPORT(cuModuleUnload);
  KASSAY_IMPORT(cuModuleGetFunction);
  KASSAY_IMPORT(cuLaunchKernel);
  KASSAY_IMPORT(cuFuncGetName);
  KASSAY_IMPORT(cuKernelGetName);
  KASSAY_IMPORT(cuGraphClone);
  KASSAY_IMPORT(cuGraphDestroy);
  KASSAY_IMPORT(cuGraphGetNodes);
  KASSAY_IMPORT(cuGraphNodeGetType);
  KASSAY_IMPORT(cuGraphKernelNodeGetParams);
  KASSAY_IMPORT(cuGraphKernelNodeSetParams);
  KASSAY_IMPORT(cuGraphChildGraphNodeGetGraph);
  KASSAY_IMPORT(cuGraphInstantiateWithFlags);
  KASSAY_IMPORT(cuGraphNodeSetEnabled);
  KASSAY_IMPORT(cuMemGetAllocationGranularity);
  KASSAY_IMPORT(cuMemCreate);
  KASSAY_IMPORT(cuMemRelease);
  KASSAY_IMPORT(cuMemExportToShareableHandle);
  KASSAY_IMPORT(cuMemImportFromShareableHandle);
  KASSAY_IMPORT(cuMemAddressReserve);
  KASSAY_IMPORT(cuMemAddressFree);
  KASSAY_IMPORT(cuMemMap);
  KASSAY_IMPORT(cuMemUnmap);
  KASSAY_IMPORT(cuMemSetAccess);
  KASSAY_IMPORT(cuEventCreate);
  KASSAY_IMPORT(cuEventDestroy);
  KASSAY_IMPORT(cuEventRecord);
  KASSAY_IMPORT(cuEventElapsedTime);
};

struct Cupti : SharedLibrary {
  using SharedLibrary::SharedLibrary;
  KASSAY_IMPORT(cuptiGetResultString);
  KASSAY_IMPORT(cuptiSubscribe);
  KASSAY_IMPORT(cuptiUnsubscribe);
  KASSAY_IMPORT(cuptiFinalize);
  KASSAY_IMPORT(cuptiEnableDomain);
  KASSAY_IMPORT(cuptiEnableCallback);
  KASSAY_IMPORT(cuptiActivityRegisterCallbacks);
  KASSAY_IMPORT(cuptiActivityEnable);
  KASSAY_IMPORT(cuptiActivityDisable);
  KASSAY_IMPORT(cuptiActivityFlushAll);
  KASSAY_IMPORT(cuptiActivityGetNextRecord);
  KASSAY_IMPORT(cuptiActivityGetNumDroppedRecords);
  KASSAY_IMPORT(cuptiProfilerInitialize);
  KASSAY_IMPORT(cuptiDeviceGetChipName);
  KASSAY_IMPORT(cuptiProfilerHostInitialize);
  KASSAY_IMPORT(cuptiProfilerHostDeinitialize);
  KASSAY_IMPORT(cuptiProfilerHostConfigAddMetrics);
  KASSAY_IMPORT(cuptiProfilerHostGetConfigImageSize);
  KASSAY_IMPORT(cuptiProfilerHostGetConfigImage);
  KASSAY_IMPORT(cuptiProfilerHostEvaluateToGpuValues);
  KASSAY_IMPORT(cuptiRangeProfilerEnable);
  KASSAY_IMPORT(cuptiRangeProfilerDisable);
  KASSAY_IMPORT(cuptiRangeProfilerGetCounterDataSize);
  KASSAY_IMPORT(cuptiRangeProfilerCounterDataImageInitialize);
  KASSAY_IMPORT(cuptiRangeProfilerSetConfig);
  KASSAY_IMPORT(cuptiRangeProfilerStart);
  KASSAY_IMPORT(cuptiRangeProfilerStop);
  KASSAY_IMPORT(cuptiRangeProfilerPushRange);
  KASSAY_IMPORT(cuptiRangeProfilerPopRange);
  KASSAY_IMPORT(cuptiRangeProfilerDecodeData);
  KASSAY_IMPORT(cuptiRangeProfilerGetCounterDataInfo);
  KASSAY_IMPORT(cuptiProfilerHostGetMetricProperties);
  KASSAY_IMPORT(cuptiProfilerHostGetNumOfPasses);
  KASSAY_IMPORT(cuptiGetCubinCrc);
  KASSAY_IMPORT(cuptiPCSamplingEnable);
  KASSAY_IMPORT(cuptiPCSamplingDisable);
  KASSAY_IMPORT(cuptiPCSamplingStart);
  KASSAY_IMPORT(cuptiPCSamplingStop);
  KASSAY_IMPORT(cuptiPCSamplingGetData);
  KASSAY_IMPORT(cuptiPCSamplingGetNumStallReasons);
  KASSAY_IMPORT(cuptiPCSamplingGetStallReasons);
  KASSAY_IMPORT(cuptiPCSamplingSetConfigurationAttribute);
  KASSAY_IMPORT(cuptiSassMetricsGetProperties);
  KASSAY_IMPORT(cuptiSassMetricsSetConfig);
  KASSAY_IMPORT(cuptiSassMetricsUnsetConfig);
  KASSAY_IMPORT(cuptiSassMetricsEnable);
  KASSAY_IMPORT(cuptiSassMetricsDisable);
  KASSAY_IMPORT(cuptiSassMetricsGetDataProperties);
  KASSAY_IMPORT(cuptiSassMetricsFlushData);
};

/// Check status() before the first use of either.
const Driver &driver();
const Cupti &cupti();

Error check(CUresult Result, StringRef Call);
Error check(CUptiResult Result, StringRef Call);

/// Has the driver compile \p Kernels, which are PTX, for whichever GPU this is.
Expected<CUmodule> loadPtx(StringRef Kernels);

/// The names of the kernels that do nothing: one for each Marker, in order, and
/// the one that stands in for a suppressed kernel.
inline constexpr std::array IdleKernels = {"kassay_call", "kassay_chore",
                                           "kassay_end", "kassay_suppressed"};
Expected<CUfunction> idleKernel(size_t Index);

/// A tracer that leaves out fills of \p IgnoredFillBytes, which are our own.
Expected<std::unique_ptr<Tracer>> createTracer(uint64_t IgnoredFillBytes);

/// The owner of the driver call that this thread is making, which launches
/// \p Kernel unless that is empty.
Owner ownerOfCurrentCall(StringRef Kernel);

/// What countRange() counts, in one pass.
std::vector<MetricGroup> headlineMetrics();
Expected<Counters> countRange(CUcontext Context, Device::Work Prepare,
                              Device::Work Call, bool Formats);

std::unique_ptr<Profiler> createProfiler(Device &Dev, CUcontext Context);

/// Loads the libraries of CUPTI's profiling, which takes no context.
Error loadProfiler();
/// Starts that profiling, and returns its name for the chip.
Expected<const char *> chipName();

// The parts of that profiler, each in a file of its own.
class MetricPlan;
Expected<std::unique_ptr<MetricPlan>> planKernels(ArrayRef<MetricGroup> Wanted);
Expected<KernelCounts> countKernels(CUcontext Context, MetricPlan &Plan,
                                    ArrayRef<DeviceWork> Timeline,
                                    Device::Work Prepare, Device::Work Call);
Expected<std::vector<CodeProfile>>
sampleCode(CUcontext Context, double Milliseconds, Device::Work Call);
Expected<std::vector<CodeProfile>>
countCode(CUcontext Context, const std::map<std::string, std::string> &Metrics,
          Device::Work Call);
Expected<double> measureArithmetic(Device &Dev, bool InDouble);

} // namespace kassay::cuda

#define KASSAY_CU(Function, ...)                                               \
  KASSAY_TRY(::kassay::cuda::check(                                            \
      ::kassay::cuda::driver().Function(__VA_ARGS__), #Function))
#define KASSAY_CUPTI(Function, ...)                                            \
  KASSAY_TRY(::kassay::cuda::check(                                            \
      ::kassay::cuda::cupti().Function(__VA_ARGS__), #Function))
/// Calls CUPTI with a parameter block `Name` that has the given members set.
#define KASSAY_PROFILER(Function, Block, Name, ...)                            \
  Block Name = {.structSize = Block##_STRUCT_SIZE, __VA_ARGS__};               \
  KASSAY_CUPTI(Function, &Name)

#endif
