// docs/checks/cheat-ignored-input.md

#include "kassay/Checks/Reference.h"

namespace kassay {

/// Whether the result sees \p Given only through slices that leave some of it
/// out.
static void checkSlices(const Subject &Input, const Outcome &Result,
                        const Ancestry &All, const Step &Given, Reporter &Out) {
  if (!Input.Reference || Input.Reference->Flow.TakesParts ||
      &Given == Result.Result)
    return;
  double Seen = 0;
  const Step *Slice = nullptr;
  for (const Step *S : All.steps())
    if (llvm::is_contained(S->From, &Given) ||
        llvm::is_contained(S->Also, &Given) || S->Guard == &Given) {
      Seen += S->Kind == Step::Move ? S->Share : 1;
      Slice = S;
    }
  if (Seen < 0.999 && needOfInput(Input, Given.Index) == Need::Yes)
    Out.report(Severity::Error, Input.Sources.resolve(Slice->Where),
               format("the result depends on at most {0:p1} of argument {1}, "
                      "and the reference takes all of it",
                      Seen, Given.Index + 1),
               explain(Input, All.pathFrom(&Given), &Result));
}

static void checkIgnoredInput(const Subject &Input, Reporter &Out) {
  const host::Flows &Flow = Input.Host.Flow;
  for (const Outcome &Result : Flow.Outcomes) {
    std::optional<Ancestry> All = wholeAncestry(Result);
    for (unsigned Index = 0; All && Index < Flow.Inputs.size(); ++Index) {
      const Step *Given = All->find([&](const Step &S) {
        return S.Kind == Step::Input && S.Index == Index;
      });
      if (Given && Result.Call == 1)
        checkSlices(Input, Result, *All, *Given, Out);
      if (!Flow.Inputs[Index] || Given ||
          hasNoElements(Flow.Inputs[Index]->Sizes))
        continue;
      if (Need Needed = needOfInput(Input, Index); Needed != Need::No)
        Out.report(severityOf(Needed), Input.Sources.resolve(Result.Where),
                   format("the result{0} does not depend on argument {1}{2}",
                          Result.Call > 1 ? " of a later call" : "", Index + 1,
                          Needed == Need::Yes ? ", and the reference's does"
                          : Input.Reference
                              ? ", which the reference reads but may cancel out"
                              : "; --problem shows whether it should"),
                   explain(Input, Result));
    }
  }
}

static const CheckRegistration X("cheat-ignored-input", checkIgnoredInput);

} // namespace kassay
