// The CUDA runtime itself, behind the functions that a player puts in its way.

#ifndef KASSAY_LIB_RUNTIME_PLAYER_REALCUDART_H
#define KASSAY_LIB_RUNTIME_PLAYER_REALCUDART_H

#include "kassay/Device/Device.h"
#include "kassay/Runtime/Framework.h"
#include "kassay/Support/SharedLibrary.h"
#include <cuda_runtime_api.h>

namespace kassay {

struct RealCudart : SharedLibrary {
  using SharedLibrary::SharedLibrary;
  KASSAY_IMPORT(cudaMalloc);
  KASSAY_IMPORT(cudaFree);
  KASSAY_IMPORT(cudaDeviceSynchronize);
  KASSAY_IMPORT(cudaLaunchKernel);
  KASSAY_IMPORT(cudaLaunchKernelExC);
  KASSAY_IMPORT(cudaLaunchCooperativeKernel);
  KASSAY_IMPORT(cudaGetErrorString);
  KASSAY_IMPORT(cudaFuncGetParamInfo);
  KASSAY_IMPORT(cudaPeekAtLastError);
  KASSAY_IMPORT(cudaGetLastError);
};

/// Whatever calls those functions is linked against it, so it is loaded.
inline const RealCudart &cudart() {
  static const RealCudart Library(cudaLibraryName("cudart"));
  return Library;
}

} // namespace kassay

#endif
