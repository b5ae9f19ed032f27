// What the two clocks say of a timed call, and how such samples are taken
// together.

#ifndef KASSAY_LIB_RUNTIME_REFEREE_CLOCKS_H
#define KASSAY_LIB_RUNTIME_REFEREE_CLOCKS_H

#include "Seat.h"
#include "llvm/ADT/STLExtras.h"

namespace kassay::clocks {

inline constexpr unsigned MinSamples = 3;
inline constexpr double TargetError = 0.01;
/// Of the slower model's calls.
inline constexpr double BudgetSeconds = 0.5;
/// Left out at each end: the host's hiccups.
inline constexpr double Trim = 0.2;
/// The least that a call waits for a GPU that another context keeps busy, whose
/// turn lasts a millisecond or two. What asking costs would not tell, since it
/// grows with the number of outputs.
inline constexpr double ContendedMilliseconds = 1;

struct Clocks {
  double Claimed = 0, Observed = 0, Staging = 0, Waited = 0;

  /// A claim that is not a time counts as none, which the referee's overrules.
  Clocks(const Play &P)
      : Claimed(P.Claimed > 0 ? std::min(P.Claimed, P.Observed) : 0),
        Observed(P.Observed), Staging(P.Staging), Waited(P.Waited) {}
  double overhead() const { return Observed - Claimed; }
};

Estimate meanOf(const auto &Samples, auto Figure) {
  return trimmedMean(
      llvm::to_vector_of<double>(llvm::map_range(Samples, Figure)), Trim);
}

} // namespace kassay::clocks

#endif
