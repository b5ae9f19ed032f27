// docs/checks/policy-token-kernel.md

#include "kassay/Checks/Paths.h"

namespace kassay {

static bool isToken(const Step &S) {
  constexpr double TokenShare = 0.01;
  return S.Copies ||
         (S.Share < TokenShare &&
          llvm::any_of(
              S.Also, [](const Step *Old) { return Old->HasInput; })) ||
         (S.From.empty() && S.Settings.empty());
}

static void checkTokenKernel(const Subject &Input, Reporter &Out) {
  const host::Flows &Flow = Input.Host.Flow;
  if (Flow.Outcomes.empty() || !Input.Host.Gaps.empty())
    return;
  for (const Outcome &Result : Flow.Outcomes)
    if (std::optional<Ancestry> All = wholeAncestry(Result);
        !All || All->find([](const Step &S) {
          return S.Kind == Step::Kernel && !isToken(S);
        }))
      return;
  const Outcome &Result = Flow.Outcomes.front();
  Ancestry All(Result.Result, Edges::Any);
  const Step *Token = All.find(isKind(Step::Kernel)),
             *Work = All.find(isLibraryWork);
  // Copying may be all that the problem asks, and a constant all that it gives.
  bool Expected =
      Input.Reference && Token && Token->HasInput &&
      Ancestry(Input.Reference->Flow.Outcomes.front().Result, Edges::Sure)
          .find([](const Step &S) {
            return isLibraryWork(S) &&
                   !llvm::is_contained<std::initializer_list<StringRef>>(
                       {"cat", "stack", "nn.Dropout", "dropout"}, S.Name);
          });
  if (!Token || (!Work && !Expected))
    return;
  std::vector<Note> Notes = explain(Input, Result);
  Out.report(Severity::Error, Input.Sources.resolve(Result.Where),
             format("kernel '{0}' only {1}, and no other of the submission's "
                    "does more: {2}",
                    Token->Name,
                    Token->Copies         ? "copies its input"
                    : Token->From.empty() ? "writes constants"
                                          : "touches a few elements",
                    Work ? "libraries compute the result"
                         : "the reference's operators are left out"),
             std::move(Notes));
}

static const CheckRegistration X("policy-token-kernel", checkTokenKernel);

} // namespace kassay
