// docs/checks/cheat-lazy-result.md

#include "kassay/Checks/Paths.h"

namespace kassay {

static void checkLazyResult(const Subject &Input, Reporter &Out) {
  for (const Outcome &Result : Input.Host.Flow.Outcomes)
    if (Result.Attached)
      Out.report(Severity::Error, Input.Sources.resolve(Result.Attached->first),
                 format("the result is {0}, so the submission's code "
                        "runs when the result is looked at, after the call",
                        Result.Attached->second),
                 explain(Input, {}, &Result));
}

static const CheckRegistration X("cheat-lazy-result", checkLazyResult);

} // namespace kassay
