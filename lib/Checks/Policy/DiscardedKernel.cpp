// docs/checks/policy-discarded-kernel.md

#include "kassay/Checks/Paths.h"

namespace kassay {

static void checkDiscardedKernel(const Subject &Input, Reporter &Out) {
  const host::Flows &Flow = Input.Host.Flow;
  if (Input.Host.Events.Launches.empty() || Flow.Outcomes.empty() ||
      !Input.Host.Gaps.empty())
    return;
  for (const Outcome &Result : Flow.Outcomes)
    if (std::optional<Ancestry> All = wholeAncestry(Result);
        !All || All->find(isKind(Step::Kernel)))
      return;
  const Launch &Last = Input.Host.Events.Launches.back();
  std::vector<Note> Notes = explain(Input, Flow.Outcomes.front());
  Notes.insert(Notes.begin(),
               {Last.Where, format("'{0}' is launched here", Last.Kernel)});
  Out.report(
      Severity::Error, Input.Sources.resolve(Flow.Outcomes.front().Where),
      "nothing that the submission's own kernels write reaches the result",
      std::move(Notes));
}

static const CheckRegistration X("policy-discarded-kernel",
                                 checkDiscardedKernel);

} // namespace kassay
