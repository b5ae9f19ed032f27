// The part of the C++ library that device code commonly uses, for NVRTC. Code
// that needs more is built by nvcc.

#ifndef KASSAY_DEVICE_STD_H
#define KASSAY_DEVICE_STD_H

#include "kassay/device/C.h"

#ifdef __CUDACC_RTC__
namespace std {

using ::abs, ::acos, ::acosh, ::asin, ::asinh, ::atan, ::atan2, ::atanh, ::cbrt,
    ::ceil, ::copysign, ::cos, ::cosh, ::erf, ::erfc, ::exp, ::exp2, ::expm1,
    ::fabs, ::floor, ::fma, ::fmax, ::fmin, ::fmod, ::hypot, ::isfinite,
    ::isinf, ::isnan, ::ldexp, ::lgamma, ::log, ::log10, ::log1p, ::log2,
    ::nearbyint, ::pow, ::rint, ::round, ::signbit, ::sin, ::sinh, ::sqrt,
    ::tan, ::tanh, ::tgamma, ::trunc;
using ::int16_t, ::int32_t, ::int64_t, ::int8_t, ::intptr_t, ::ptrdiff_t,
    ::size_t, ::uint16_t, ::uint32_t, ::uint64_t, ::uint8_t, ::uintptr_t;

template <typename T> constexpr const T &min(const T &A, const T &B) {
  return B < A ? B : A;
}
template <typename T> constexpr const T &max(const T &A, const T &B) {
  return A < B ? B : A;
}
template <typename T>
constexpr const T &clamp(const T &X, const T &Low, const T &High) {
  return X < Low ? Low : High < X ? High : X;
}

template <typename T, T V> struct integral_constant {
  static constexpr T value = V;
  constexpr operator T() const { return V; }
};
template <bool V> using bool_constant = integral_constant<bool, V>;
using true_type = bool_constant<true>;
using false_type = bool_constant<false>;

template <typename, typename> struct is_same : false_type {};
template <typename T> struct is_same<T, T> : true_type {};
template <typename A, typename B>
constexpr bool is_same_v = is_same<A, B>::value;

template <bool, typename T, typename> struct conditional {
  using type = T;
};
template <typename T, typename F> struct conditional<false, T, F> {
  using type = F;
};
template <bool C, typename T, typename F>
using conditional_t = typename conditional<C, T, F>::type;

template <bool, typename = void> struct enable_if {};
template <typename T> struct enable_if<true, T> {
  using type = T;
};
template <bool C, typename T = void>
using enable_if_t = typename enable_if<C, T>::type;

template <typename T> struct numeric_limits;
#define KASSAY_LIMITS(T, Lowest, Min, Max, Epsilon, Infinity, NotANumber)      \
  template <> struct numeric_limits<T> {                                       \
    static constexpr T lowest() { return Lowest; }                             \
    static constexpr T min() { return Min; }                                   \
    static constexpr T max() { return Max; }                                   \
    static constexpr T epsilon() { return Epsilon; }                           \
    static constexpr T infinity() { return Infinity; }                         \
    static constexpr T quiet_NaN() { return NotANumber; }                      \
  };
KASSAY_LIMITS(float, -FLT_MAX, FLT_MIN, FLT_MAX, FLT_EPSILON, INFINITY, NAN)
KASSAY_LIMITS(double, -DBL_MAX, DBL_MIN, DBL_MAX, DBL_EPSILON, HUGE_VAL, NAN)
KASSAY_LIMITS(int, INT_MIN, INT_MIN, INT_MAX, 0, 0, 0)
KASSAY_LIMITS(unsigned, 0, 0, UINT_MAX, 0, 0, 0)
KASSAY_LIMITS(long, LONG_MIN, LONG_MIN, LONG_MAX, 0, 0, 0)
KASSAY_LIMITS(long long, LLONG_MIN, LLONG_MIN, LLONG_MAX, 0, 0, 0)
#undef KASSAY_LIMITS

} // namespace std
#endif
#endif
