// Arithmetic and conversions in any of CUDA's formats and rounding modes. What
// a GPU only approximates is computed in full.

#include "Numbers.h"
#include <algorithm>
#include <bit>
#include <cfenv>
#include <cmath>

// The rounding mode changes under this code.
#pragma STDC FENV_ACCESS ON

namespace kassay::emulator {
namespace {

class RoundingScope {
public:
  explicit RoundingScope(Rounding Mode) : IsDefault(Mode == Rounding::Nearest) {
    if (!IsDefault)
      std::fesetround(Mode == Rounding::Zero   ? FE_TOWARDZERO
                      : Mode == Rounding::Down ? FE_DOWNWARD
                                               : FE_UPWARD);
  }
  RoundingScope(const RoundingScope &) = delete;
  ~RoundingScope() {
    if (!IsDefault)
      std::fesetround(FE_TONEAREST);
  }

private:
  bool IsDefault;
};

/// A format of 16 bits.
struct Narrow {
  int Fraction, Bias;

  explicit Narrow(Number Type)
      : Fraction(Type == Number::F16 ? 10 : 7),
        Bias(Type == Number::F16 ? 15 : 127) {}
  uint32_t infinity() const { return (2 * Bias + 1) << Fraction; }
  static double power(int Exponent) {
    return std::bit_cast<double>(uint64_t(1023 + Exponent) << 52);
  }

  double read(uint32_t Bits) const {
    uint32_t Size = Bits & 0x7fff, One = 1 << Fraction;
    int Exponent = int(Size >> Fraction);
    double Value = Size >= infinity()
                       ? (Size == infinity() ? INFINITY : NAN)
                       : (Size % One + (Exponent ? One : 0)) *
                             power(std::max(Exponent, 1) - Bias - Fraction);
    return Bits & 0x8000 ? -Value : Value;
  }

  /// In the rounding mode that is set.
  uint32_t write(double Value) const {
    uint32_t Sign = std::signbit(Value) ? 0x8000 : 0;
    if (!std::isfinite(Value))
      return std::isnan(Value) ? 0x7fff : Sign | infinity();
    int Exponent =
        std::clamp(int(std::bit_cast<uint64_t>(Value) >> 52 & 0x7ff) - 1023,
                   1 - Bias, Bias + 1);
    double Units = std::min(
        std::fabs(std::nearbyint(Value * power(Fraction - Exponent))), 65536.0);
    uint32_t Size = ((Exponent + Bias - 1) << Fraction) + uint32_t(Units);
    if (Size < infinity())
      return Sign | Size;
    int Mode = std::fegetround();
    return Sign | (infinity() - (Mode == FE_TOWARDZERO ||
                                 Mode == (Sign ? FE_UPWARD : FE_DOWNWARD)));
  }
};

double readFloat(Number Type, uint64_t Bits) {
  return Type == Number::F64   ? std::bit_cast<double>(Bits)
         : Type == Number::F32 ? std::bit_cast<float>(uint32_t(Bits))
                               : Narrow(Type).read(Bits);
}

template <typename T> uint64_t writeFloat(Number Type, T Value) {
  return Type == Number::F64   ? std::bit_cast<uint64_t>(double(Value))
         : Type == Number::F32 ? std::bit_cast<uint32_t>(float(Value))
                               : Narrow(Type).write(double(Value));
}

/// It saturates, and NaN gives 0, or the top bit alone of 64.
uint64_t writeInteger(Number Type, long double Value) {
  unsigned Bits = 8 * bytesOf(Type);
  if (std::isnan(Value))
    return Bits == 64 ? uint64_t(1) << 63 : 0;
  long double Range = std::ldexp(1.0L, int(Bits - isSignedInteger(Type)));
  Value = std::clamp(Value, isSignedInteger(Type) ? -Range : 0, Range - 1);
  return Value < 0 ? uint64_t(int64_t(Value)) : uint64_t(Value);
}

template <typename T> T compute(Arithmetic Op, T A, T B, T C) {
  switch (Op) {
  case Arithmetic::Add:
    return A + B;
  case Arithmetic::Sub:
    return A - B;
  case Arithmetic::Mul:
    return A * B;
  case Arithmetic::Div:
    return A / B;
  case Arithmetic::Fma:
    return std::fma(A, B, C);
  case Arithmetic::Rcp:
    return 1 / A;
  case Arithmetic::Sqrt:
    return std::sqrt(A);
  case Arithmetic::Rsqrt:
    return T(1 / std::sqrt(double(A)));
  case Arithmetic::Abs:
    return std::fabs(A);
  case Arithmetic::Neg:
    return -A;
  case Arithmetic::Min:
    return A == B && std::signbit(B) ? B : A == B ? A : std::fmin(A, B);
  case Arithmetic::Max:
    return A == B && std::signbit(A) ? B : A == B ? A : std::fmax(A, B);
  case Arithmetic::Ex2:
    return std::exp2(A);
  case Arithmetic::Lg2:
    return std::log2(A);
  case Arithmetic::Sin:
    return std::sin(A);
  case Arithmetic::Cos:
    return std::cos(A);
  case Arithmetic::Tanh:
    return std::tanh(A);
  }
  return NAN;
}

double modify(double Value, uint32_t Modifiers) {
  if (Modifiers & Saturate)
    return Value > 0 ? std::min(Value, 1.0) : 0;
  return Modifiers & Relu && Value <= 0 ? 0 : Value;
}

} // namespace

extern "C" {

KASSAY_EXPORT uint64_t kassayArithmetic(Arithmetic Op, Number Type,
                                        Rounding Mode, uint32_t Modifiers,
                                        uint64_t A, uint64_t B, uint64_t C) {
  RoundingScope Scope(Mode);
  double X = readFloat(Type, A), Y = readFloat(Type, B), Z = readFloat(Type, C);
  double Result = Modifiers & KeepNaN && std::isunordered(X, Y) ? NAN
                  : Type == Number::F32
                      ? compute(Op, float(X), float(Y), float(Z))
                      : compute(Op, X, Y, Z);
  return writeFloat(Type, modify(Result, Modifiers));
}

KASSAY_EXPORT uint64_t kassayConvert(Number To, Number From, Rounding Mode,
                                     uint32_t Modifiers, uint64_t Bits) {
  RoundingScope Scope(Mode);
  if (!isInteger(From)) {
    double Value = modify(readFloat(From, Bits), isInteger(To) ? 0 : Modifiers);
    if (isInteger(To) || Modifiers & ToInteger)
      Value = std::nearbyint(Value);
    return isInteger(To) ? writeInteger(To, Value) : writeFloat(To, Value);
  }
  unsigned Spare = 64 - 8 * bytesOf(From);
  uint64_t Extended = isSignedInteger(From) ? int64_t(Bits << Spare) >> Spare
                                            : Bits << Spare >> Spare;
  long double Value = isSignedInteger(From) ? (long double)int64_t(Extended)
                                            : (long double)Extended;
  if (!isInteger(To))
    return writeFloat(To, Value);
  return Modifiers & Saturate ? writeInteger(To, Value) : Extended;
}
}

} // namespace kassay::emulator
