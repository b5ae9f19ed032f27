// The two processes of a run.

#ifndef KASSAY_LIB_RUNTIME_ROLES_H
#define KASSAY_LIB_RUNTIME_ROLES_H

#include "kassay/Runtime/Framework.h"
#include "kassay/Support/Process.h"

namespace kassay {

/// Enters the sandbox and serves the referee until it hangs up.
Error runPlayer(Framework &Torch, Channel &Kassay, Channel &Referee);

/// Judges the player and reports to kassay.
Error runReferee(Framework &Torch, Channel &Kassay, Channel ToPlayer,
                 Process Player);

} // namespace kassay

#endif
