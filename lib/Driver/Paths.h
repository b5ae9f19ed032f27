// Workers see absolute paths, and users the ones that they typed.

#ifndef KASSAY_LIB_DRIVER_PATHS_H
#define KASSAY_LIB_DRIVER_PATHS_H

#include "kassay/Analysis/Analysis.h"

namespace kassay {

/// Fails if a file cannot be read or an option makes no sense.
Expected<AnalysisJob> makeJob(StringRef Path, const CheckOptions &Options);

/// Respells the paths in \p R, for a submission that was given as \p Typed.
void showAsTyped(Result &R, StringRef Typed);

} // namespace kassay

#endif
