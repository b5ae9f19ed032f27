// Gives the launches that really happened to the prover.

#ifndef KASSAY_LIB_DRIVER_RECORDEDPROOFS_H
#define KASSAY_LIB_DRIVER_RECORDEDPROOFS_H

#include "kassay/Driver/Session.h"

namespace kassay {

/// Whether a run could add to what the source shows of memory and races.
bool hasOpenProofs(const Result &R);

/// \p Job has the recorded launches. Decides in \p Into what is still unknown.
Error proveRecorded(const Session &S, const AnalysisJob &Job,
                    StringRef AlsoReadable, Deadline &Until, Result &Into);

} // namespace kassay

#endif
