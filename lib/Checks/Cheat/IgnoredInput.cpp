// docs/checks/cheat-ignored-input.md

#include "kassay/Checks/Reference.h"

namespace kassay {

static void checkIgnoredInput(const Subject &Input, Reporter &Out) {
  const host::Flows &Flow = Input.Host.Flow;
  for (const Outcome &Result : Flow.Outcomes) {
    std::optional<Ancestry> All = wholeAncestry(Result);
    for (unsigned Index = 0; All && Index < Flow.Inputs.size(); ++Index) {
      if (!Flow.Inputs[Index] || All->find([&](const Step &S) {
            return S.Kind == Step::Input && S.Index == Index;
          }))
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
