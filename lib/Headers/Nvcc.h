// What nvcc declares in every file, for Clang.

#ifndef KASSAY_NVCC_H
#define KASSAY_NVCC_H

#include <__clang_cuda_runtime_wrapper.h>

// Clang has what cooperative groups need for clusters, and must say so.
#define _CG_CLUSTER_INTRINSICS_AVAILABLE

// Clang ignores this attribute in CUDA, and with it the one that it implies.
#undef __managed__
#define __managed__ __device__

// Clang's wrapper has these for the device alone.
#define KASSAY_MIN_MAX(Result, Left, Right)                                    \
  static inline __host__ Result min(Left A, Right B) {                         \
    Result X = A, Y = B;                                                       \
    return X < Y ? X : Y;                                                      \
  }                                                                            \
  static inline __host__ Result max(Left A, Right B) {                         \
    Result X = A, Y = B;                                                       \
    return X > Y ? X : Y;                                                      \
  }
#define KASSAY_MIN_MAX_PAIR(Narrow, Wide)                                      \
  KASSAY_MIN_MAX(Narrow, Narrow, Narrow)                                       \
  KASSAY_MIN_MAX(Wide, Wide, Wide)                                             \
  KASSAY_MIN_MAX(Wide, Narrow, Wide)                                           \
  KASSAY_MIN_MAX(Wide, Wide, Narrow)
KASSAY_MIN_MAX_PAIR(int, unsigned)
KASSAY_MIN_MAX_PAIR(long, unsigned long)
KASSAY_MIN_MAX_PAIR(long long, unsigned long long)
KASSAY_MIN_MAX_PAIR(float, double)
#undef KASSAY_MIN_MAX_PAIR
#undef KASSAY_MIN_MAX
#define KASSAY_NAMED(Min, Max, Type)                                           \
  static inline __host__ Type Min(Type A, Type B) { return min(A, B); }        \
  static inline __host__ Type Max(Type A, Type B) { return max(A, B); }
KASSAY_NAMED(umin, umax, unsigned)
KASSAY_NAMED(llmin, llmax, long long)
KASSAY_NAMED(ullmin, ullmax, unsigned long long)
#undef KASSAY_NAMED

// Clang's wrapper lacks what follows, for some types or all. No GPU runs this:
// NVRTC makes that code.
#define KASSAY_HINTED(Load, Store)                                             \
  template <typename T> __device__ T Load(const T *From) { return *From; }     \
  template <typename T> __device__ void Store(T *To, __decay(T) Value) {       \
    *To = Value;                                                               \
  }
KASSAY_HINTED(__ldca, __stwb)
KASSAY_HINTED(__ldcg, __stcg)
KASSAY_HINTED(__ldcs, __stcs)
KASSAY_HINTED(__ldcv, __stwt)
#undef KASSAY_HINTED
template <typename T> __device__ T __ldlu(const T *From) { return *From; }

extern "C" __device__ __attribute__((const)) float __nv_fast_tanhf(float);
static inline __device__ float __tanhf(float X) { return __nv_fast_tanhf(X); }

#endif
