kassay_library(Device
  SOURCES ActivityTracer.cpp CpuDevice.cpp Cuda.cpp CudaDevice.cpp Device.cpp
          IdleKernels.cpp Owners.cpp RangeProfiler.cpp Suppressor.cpp Timeline.cpp
  LINKS KassayCore LLVMDemangle)
