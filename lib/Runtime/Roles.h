// The three processes of a run.

#ifndef KASSAY_LIB_RUNTIME_ROLES_H
#define KASSAY_LIB_RUNTIME_ROLES_H

#include "kassay/Runtime/Framework.h"
#include "kassay/Support/Process.h"

namespace kassay {

/// Each serves the referee until it hangs up. The first enters the sandbox.
Error runSubmissionPlayer(Framework &Torch, Channel &Kassay, Channel &Referee);
Error runReferencePlayer(Framework &Torch, Channel &Referee);

struct PlayerHandle {
  Channel Line;
  Process Child;
};

/// Does the job that kassay sends, and reports.
Error runReferee(Framework &Torch, Channel &Kassay, PlayerHandle Reference,
                 PlayerHandle Submission);

} // namespace kassay

#endif
