kassay_library(Device
  SOURCES ActivityTracer.cpp CpuDevice.cpp Cuda.cpp CudaDevice.cpp Device.cpp
          Owners.cpp RangeProfiler.cpp
  LINKS KassayCore LLVMDemangle)
