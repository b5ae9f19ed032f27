#include "Tolerance.h"
#include "Tensors.h"
#include "kassay/Core/Trace.h"
#include <cmath>

namespace kassay {

double protocolTolerance(const Tensor &Output, Precision Cast,
                         std::optional<double> Chosen) {
  bool Narrow = isNarrow(Output.DType) || Cast == Precision::FP16 ||
                Cast == Precision::BF16;
  return isFloating(Output) ? Chosen.value_or(Narrow ? 1e-2 : 1e-4) : 0;
}

Noise Noise::between(TensorMath &Math, const Tensor &Plain,
                     const Tensor &Precise) {
  constexpr double Far = 0.1;
  auto Elements = static_cast<double>(Precise.elements());
  if (Elements == 0)
    return {};
  double Scale = Math.measure(Precise).RootMeanSquare;
  Difference Found = Math.compare(Precise, Plain, {Far * Scale, Far});
  Noise Own = {.Outliers = static_cast<double>(Found.Mismatches) / Elements};
  if (Scale > 0) {
    Own.Largest = Found.MaxMatchedError / Scale;
    Own.Typical = std::sqrt(Found.SquaredError / Elements) / Scale;
  }
  return Own;
}

void Noise::include(const Noise &Other) {
  Largest = std::max(Largest, Other.Largest);
  Typical = std::max(Typical, Other.Typical);
  Outliers = std::max(Outliers, Other.Outliers);
}

bool Bounds::admit(const Difference &Found, int64_t Elements) const {
  return Found.Mismatches <= Outliers &&
         !(Found.SquaredError > Typical * Typical * double(Elements));
}

Bounds boundsFor(double Protocol, Variation Inputs, const Magnitude &Size,
                 const Noise &Own, int64_t Elements, bool Cancels) {
  constexpr double NoiseFactor = 5;
  constexpr int64_t EnoughForAMean = 1024;
  double Scale = Size.RootMeanSquare;
  bool Declared = Inputs == Variation::Declared;

  Bounds Allowed;
  // Terms of both signs cancel, which leaves their rounding errors standing.
  // The other variations look for wrong formulas, and not for the last digits.
  bool IsStress = !Declared && Inputs != Variation::Signed;
  double Relative = std::max(Protocol, std::min((Declared   ? 1
                                                 : IsStress ? 10
                                                            : 4) *
                                                    Protocol,
                                                0.04));
  // A few huge elements must not excuse the rest.
  double Absolute =
      Relative *
      (Declared ? std::max(std::min(Scale, 1.0), Size.LowerQuartile) : Scale);
  // Sums in another order can be off by many times the reference's own error,
  // so that is allowed while it stays small beside the output.
  double Room = Declared ? 1 : std::max(25 * Scale, Cancels ? 1.0 : 0.0);
  double Cap = std::min(Room * Protocol, Scale / 20);
  auto Widen = [&](double Base, double Share, double OrderFactor) {
    return std::max({Base, std::min(NoiseFactor * Share, 0.5) * Scale,
                     std::min(OrderFactor * Share * Scale, Cap),
                     Scale == 0 || Own.swamps() ? Protocol : 0});
  };
  Allowed.Each = {Widen(Absolute, Own.Largest, 100), Relative};
  Allowed.Typical = Elements < EnoughForAMean
                        ? INFINITY
                        : Widen((IsStress ? Relative : 1.5 * Protocol) * Scale,
                                Own.Typical, 30);
  if (Own.Outliers > 0 && Scale > Protocol)
    Allowed.Outliers = std::min(
        static_cast<int64_t>(NoiseFactor * Own.Outliers * double(Elements)) + 4,
        Elements / 10);
  return Allowed;
}

} // namespace kassay
