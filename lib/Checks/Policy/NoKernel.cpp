// docs/checks/policy-no-kernel.md

#include "kassay/Checks/Paths.h"

namespace kassay {

static void checkNoKernel(const Subject &Input, Reporter &Out) {
  if (Input.Kernels.empty() && Input.Host.Gaps.empty() && Input.Host.Returns)
    Out.report(Severity::Error, *Input.Host.Returns,
               "the submission has no kernel of its own, so libraries compute "
               "all of this "
               "result; --policy lint allows that",
               Input.Host.Flow.Outcomes.empty()
                   ? std::vector<Note>()
                   : explain(Input, Input.Host.Flow.Outcomes.front()));
}

static const CheckRegistration X("policy-no-kernel", checkNoKernel);

} // namespace kassay
