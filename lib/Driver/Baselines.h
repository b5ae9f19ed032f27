// The times of a problem's baselines, kept for each device and release of
// torch. Compiling one takes many times as long as the rest of a run.

#ifndef KASSAY_LIB_DRIVER_BASELINES_H
#define KASSAY_LIB_DRIVER_BASELINES_H

#include "kassay/Driver/Session.h"
#include "kassay/Runtime/Jobs.h"

namespace kassay {

class BaselineCache {
public:
  BaselineCache(const Session &S, ProblemOptions Problem);

  std::optional<BaselineTime> find(BaselineKind Kind) const;
  /// Keeps what \p Timed has measured, adds what is known already, and measures
  /// the speedup against \p Chosen.
  void apply(Timing &Timed, BaselineKind Chosen) const;

private:
  std::string nameOf(BaselineKind Kind) const;

  const Cache &Store;
  std::string Key;
  std::vector<BaselineTime> Known;
};

} // namespace kassay

#endif
