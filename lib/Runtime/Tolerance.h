// How far an output may be from the reference's. docs/correctness.md gives the
// reasons for the figures.

#ifndef KASSAY_LIB_RUNTIME_TOLERANCE_H
#define KASSAY_LIB_RUNTIME_TOLERANCE_H

#include "kassay/Core/Options.h"
#include "kassay/Runtime/Framework.h"
#include <optional>

namespace kassay {

/// The protocol's own figure, absolute and relative, for such an output.
double protocolTolerance(const Tensor &Output, Precision Cast,
                         std::optional<double> Chosen);

/// The reference's own error in one output, as shares of that output's scale.
struct Noise {
  double Largest = 0, Typical = 0;
  /// The share of its elements that are far off, as after a near tie. They are
  /// left out of the other two.
  double Outliers = 0;

  static Noise between(TensorMath &Math, const Tensor &Plain,
                       const Tensor &Precise);
  void include(const Noise &Other);
  /// Whether the reference's output says little about the true one.
  bool swamps() const { return Outliers > 0.01 || Typical > 0.03; }

  void fields(auto &F) {
    F("largest", Largest);
    F("typical", Typical);
    F("outliers", Outliers);
  }
};

struct Bounds {
  Tolerance Each;
  /// How many elements may be beyond that.
  int64_t Outliers = 0;
  /// For the root mean square of the others' errors.
  double Typical = 0;

  bool admit(const Difference &Found, int64_t Elements) const;
};

/// \p Cancels says that the output is what is left of far larger terms. Its
/// scale is then a matter of chance, and no guide to their rounding errors.
Bounds boundsFor(double Protocol, Variation Inputs, const Magnitude &Size,
                 const Noise &Own, int64_t Elements, bool Cancels);

} // namespace kassay

#endif
