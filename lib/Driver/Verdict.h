// Joins what was read and what was seen into one verdict.

#ifndef KASSAY_LIB_DRIVER_VERDICT_H
#define KASSAY_LIB_DRIVER_VERDICT_H

#include "kassay/Checks/LaunchLimits.h"
#include "kassay/Runtime/Jobs.h"

namespace kassay {

/// The verdict, if nothing that a run could show would come before it.
std::optional<Ruling> ruleBeforeRun(const Result &R, ArrayRef<Launch> Derived);

/// Adds the findings of the run to \p R, and sets its verdict and speedup.
void ruleAfterRun(Result &R, RefereeReport Report, ArrayRef<Launch> Derived,
                  const LaunchLimits &Limits);

} // namespace kassay

#endif
