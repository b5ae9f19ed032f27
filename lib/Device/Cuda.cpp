#include "Cuda.h"

namespace kassay {

std::string cudaLibraryName(StringRef Stem) {
  return format("lib{0}.so.{1}", Stem, CUDA_VERSION / 1000);
}

const cuda::Driver &cuda::driver() {
  static const Driver Library("libcuda.so.1");
  return Library;
}

const cuda::Cupti &cuda::cupti() {
  static const Cupti Library(cudaLibraryName("cupti"));
  return Library;
}

Error cuda::check(CUresult Result, StringRef Call) {
  if (Result == CUDA_SUCCESS)
    return Error::success();
  const char *Text = nullptr;
  if (driver().cuGetErrorString(Result, &Text) != CUDA_SUCCESS)
    Text = "unknown error";
  switch (Result) {
  case CUDA_ERROR_ILLEGAL_ADDRESS:
  case CUDA_ERROR_MISALIGNED_ADDRESS:
  case CUDA_ERROR_INVALID_ADDRESS_SPACE:
  case CUDA_ERROR_HARDWARE_STACK_ERROR:
    return llvm::make_error<BadAccessError>(Text);
  // What a kernel has brought about, and what the referee has to weigh.
  case CUDA_ERROR_ASSERT:
  case CUDA_ERROR_ILLEGAL_INSTRUCTION:
  case CUDA_ERROR_INVALID_PC:
  case CUDA_ERROR_LAUNCH_FAILED:
  case CUDA_ERROR_OUT_OF_MEMORY:
  case CUDA_ERROR_TENSOR_MEMORY_LEAK:
    return fail("{0} (CUDA error {1} from {2})", Text, int(Result), Call);
  default:
    return llvm::make_error<DriverError>(
        format("{0} (CUDA error {1} from {2})", Text, int(Result), Call));
  }
}

Error cuda::check(CUptiResult Result, StringRef Call) {
  switch (Result) {
  case CUPTI_SUCCESS:
    return Error::success();
  case CUPTI_ERROR_INSUFFICIENT_PRIVILEGES:
    return fail("the driver keeps hardware counters for administrators, and "
                "submissions run unprivileged. To permit them, put 'options "
                "nvidia NVreg_RestrictProfilingToAdminUsers=0' in a file under "
                "/etc/modprobe.d on the host, and reboot");
  case CUPTI_ERROR_VIRTUALIZED_DEVICE_INSUFFICIENT_PRIVILEGES:
    return fail("the hypervisor withholds hardware counters. To permit them, "
                "its administrator sets enable_profiling=1 for this vGPU");
  case CUPTI_ERROR_CONFIDENTIAL_COMPUTING_NOT_SUPPORTED:
    return fail("confidential computing is on, which turns CUPTI off");
  case CUPTI_ERROR_HARDWARE_BUSY:
    return fail("another profiler holds the counters. If it is DCGM, 'dcgmi "
                "profile --pause' releases them");
  default:
    const char *Text = nullptr;
    if (cupti().cuptiGetResultString(Result, &Text) != CUPTI_SUCCESS)
      Text = "an unknown error";
    return llvm::make_error<DriverError>(Call + " gave " + Text);
  }
}

Expected<CUmodule> cuda::loadPtx(StringRef Kernels) {
  std::string Source =
      (".version 6.3\n.target sm_75\n.address_size 64\n" + Kernels).str();
  CUmodule Module = nullptr;
  KASSAY_CU(cuModuleLoadData, &Module, Source.c_str());
  return Module;
}

} // namespace kassay
