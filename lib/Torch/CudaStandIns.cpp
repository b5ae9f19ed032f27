// What a build for the CPU calls in place of c10::cuda's functions.

#include "Bridge.h"

namespace kassay {

/// A CUDAStream holds a Stream and nothing else.
static c10::Stream onlyStream() {
  return c10::Stream(c10::Stream::DEFAULT, pretended());
}

#define DEFINE(Name, Parameters, ...)                                          \
  extern "C" KASSAY_EXPORT auto kassay_c10_cuda_##Name Parameters {            \
    return __VA_ARGS__;                                                        \
  }
DEFINE(getCurrentCUDAStream, (), onlyStream())
DEFINE(getDefaultCUDAStream, (), onlyStream())
DEFINE(getStreamFromPool, (), onlyStream())
DEFINE(getStreamFromExternal, (), onlyStream())
DEFINE(setCurrentCUDAStream, (), void())
DEFINE(CUDAStream_stream, (), static_cast<void *>(nullptr))
DEFINE(CUDAStream_synchronize, (), void())
DEFINE(CUDAStream_query, (), true)
DEFINE(device_count, (), c10::DeviceIndex(1))
DEFINE(current_device, (), c10::DeviceIndex(0))
DEFINE(set_device, (), void())
DEFINE(device_synchronize, (), void())
DEFINE(ExchangeDevice, (), c10::DeviceIndex(0))
DEFINE(MaybeExchangeDevice, (), c10::DeviceIndex(0))
DEFINE(GetDevice, (c10::DeviceIndex * Into), int(*Into = 0))
DEFINE(SetDevice, (), 0)
DEFINE(MaybeSetDevice, (), 0)
DEFINE(SetTargetDevice, (), void())
DEFINE(warn_or_error_on_sync, (), void())

extern "C" const char *kassay_cudaGetErrorString(int Code);
extern "C" int kassay_cudaGetLastError();
extern "C" KASSAY_EXPORT void
kassay_c10_cuda_c10_cuda_check_implementation(int Code) {
  if (Code != 0)
    kassay_cudaGetLastError();
  TORCH_CHECK(Code == 0, "CUDA error: ", kassay_cudaGetErrorString(Code));
}
extern "C" KASSAY_EXPORT void kassay_torch_cuda_synchronize() {}
extern "C" KASSAY_EXPORT bool kassay_torch_cuda_is_available() { return true; }

} // namespace kassay
