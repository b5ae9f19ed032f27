kassay_library(Device
  SOURCES ActivityTracer.cpp Arithmetic.cpp CallCounters.cpp CpuDevice.cpp Cuda.cpp CudaDevice.cpp
          CudaProfiler.cpp Device.cpp IdleKernels.cpp KernelCounters.cpp LineTable.cpp
          LoadedCode.cpp MetricPlan.cpp Nvml.cpp Owners.cpp PcSampling.cpp Power.cpp
          RangeProfiler.cpp SassMetrics.cpp Suppressor.cpp Timeline.cpp
  LINKS KassayCore LLVMDemangle)
