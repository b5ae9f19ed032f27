// Stands for the sums of <ATen/cuda/Atomic.cuh> that are one instruction. Any
// other of its functions takes nvcc.

#ifndef KASSAY_DEVICE_ATOMIC_H
#define KASSAY_DEVICE_ATOMIC_H

#include "kassay/device/Torch.h"

#define KASSAY_ATOMIC_ADD(T, Native)                                           \
  inline __device__ T gpuAtomicAdd(T *Address, T Value) {                      \
    return atomicAdd(reinterpret_cast<Native *>(Address),                      \
                     *reinterpret_cast<Native *>(&Value));                     \
  }                                                                            \
  inline __device__ void gpuAtomicAddNoReturn(T *Address, T Value) {           \
    gpuAtomicAdd(Address, Value);                                              \
  }
KASSAY_ATOMIC_ADD(int, int)
KASSAY_ATOMIC_ADD(float, float)
KASSAY_ATOMIC_ADD(double, double)
KASSAY_ATOMIC_ADD(c10::Half, __half)
#if __CUDA_ARCH__ >= 800
KASSAY_ATOMIC_ADD(c10::BFloat16, __nv_bfloat16)
#endif
#undef KASSAY_ATOMIC_ADD

#endif
