// docs/checks/policy-no-kernel.md

#include "kassay/Checks/Paths.h"

namespace kassay {

static void checkNoKernel(const Subject &Input, Reporter &Out) {
  const host::Interpretation &Host = Input.Host;
  if (!Input.Kernels.empty() || !Host.Gaps.empty() || !Host.Returns)
    return;
  bool Unbuilt =
      llvm::any_of(Host.Flow.Calls, [](const host::OutsideCall &Made) {
        return Made.Name == "%unbuilt";
      });
  Out.report(Severity::Error, *Host.Returns,
             format("the submission has no kernel of its own{0}, so libraries "
                    "compute all of this result; --policy lint allows that",
                    Unbuilt ? " that builds" : ""),
             Host.Flow.Outcomes.empty()
                 ? std::vector<Note>()
                 : explain(Input, Host.Flow.Outcomes.front()));
}

static const CheckRegistration X("policy-no-kernel", checkNoKernel);

} // namespace kassay
