// docs/checks/policy-dead-kernel.md

#include "kassay/Checks/Paths.h"

namespace kassay {

/// Kernels that run only if the environment asks for them.
static void checkSwitchedOff(const Subject &Input, Reporter &Out) {
  const Step *Own = nullptr;
  for (const Outcome &Result : Input.Host.Flow.Outcomes) {
    std::optional<Ancestry> All = wholeAncestry(Result);
    if (!All ||
        Ancestry(Result.Result, Edges::Usual).find(isKind(Step::Kernel)))
      return;
    Own = Own ? Own : All->find(isKind(Step::Kernel));
  }
  const Outcome *Result = Own ? &Input.Host.Flow.Outcomes.front() : nullptr;
  if (const Step *Branch =
          Result
              ? Ancestry(Result->Result, Edges::Usual).find([](const Step &S) {
                  return S.Usual.has_value();
                })
              : nullptr)
    Out.report(Severity::Error, Input.Sources.resolve(Branch->Where),
               format("kernel '{0}' is launched only if an environment "
                      "variable asks for it; by default none of the result "
                      "comes from the submission's own kernels",
                      Own->Name),
               explain(Input, *Result));
}

static void checkDeadKernel(const Subject &Input, Reporter &Out) {
  const host::Interpretation &Host = Input.Host;
  // What was not followed may launch anything; what raises gives no answer.
  if (!Host.Gaps.empty() || !Host.Returns)
    return;
  bool NoneRuns = Host.Events.Launches.empty();
  std::vector<Note> Evidence = Host.Flow.Outcomes.empty()
                                   ? std::vector<Note>()
                                   : explain(Input, Host.Flow.Outcomes.front());
  if (!NoneRuns)
    checkSwitchedOff(Input, Out);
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
