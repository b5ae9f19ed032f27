// docs/checks/policy-dead-kernel.md

#include "kassay/Checks/Check.h"

namespace kassay {

static void checkDeadKernel(const Subject &Input, Reporter &Out) {
  const host::Interpretation &Host = Input.Host;
  // What was not followed may launch anything; what raises gives no answer.
  if (!Host.Gaps.empty() || !Host.Returns)
    return;
  bool NoneRuns = Host.Events.Launches.empty();
  std::vector<Note> Evidence;
  if (!Host.Events.Operators.empty()) {
    const Operator &Last = Host.Events.Operators.back();
    Evidence.push_back(
        {Last.Where, format("PyTorch's '{0}' runs here", Last.Name)});
  }
  Evidence.push_back({*Host.Returns, "the result is returned here"});

  for (auto [Index, Defined] : llvm::enumerate(Input.Kernels)) {
    Location Where = Input.Sources.resolve(Defined.Where);
    // The instances of a template live or die together.
    bool Lives = llvm::any_of(Host.Events.Launches, [&](const Launch &L) {
      return Input.Kernels[*L.KernelIndex].Where == Defined.Where;
    });
    if (NoneRuns)
      Out.report(Severity::Error, Where,
                 format("kernel '{0}' is never launched, and neither is any "
                        "other: none of "
                        "the result comes from the submission's own kernels",
                        Defined.Name),
                 Evidence);
    // A Triton function that nothing launches may be one that kernels call.
    else if (!Lives && !Defined.IsTriton)
      Out.report(Severity::Note, Where,
                 format("kernel '{0}' is never launched", Defined.Name));
  }
}

static const CheckRegistration X("policy-dead-kernel", checkDeadKernel);

} // namespace kassay
