// docs/checks/policy-fallback.md

#include "kassay/Checks/Paths.h"

namespace kassay {

static void checkFallback(const Subject &Input, Reporter &Out) {
  if (Input.Permitted.allows(permission::Fallback) ||
      (Input.Kernels.empty() && Input.Host.Gaps.empty()))
    return;
  for (const Outcome &Result : Input.Host.Flow.Outcomes) {
    Ancestry All(Result.Result, Edges::Sure);
    auto Report = [&](Loc Where, const Step *Work) {
      Out.report(Severity::Error, Input.Sources.resolve(Where),
                 "if an exception is raised, a library computes the result in "
                 "the kernel's place, and the failure goes unseen; --allow "
                 "fallback permits that",
                 explain(Input, All.pathFrom(Work), &Result));
    };
    if (const Step *Work = All.find([&](const Step &S) {
          return isLibraryWork(S) && S.Handler &&
                 !All.find([&](const Step &Own) {
                   return Own.Kind == Step::Kernel && Own.Handler == S.Handler;
                 });
        }))
      return Report(Work->Handler, Work);

    // The handler may only pass, or set a flag, and leave the work to what
    // follows.
    if (!Result.Complete)
      continue;
    Always Own(
        Input.Host.Flow,
        [](const Step &S) {
          return S.Kind == Step::Kernel || S.Kind == Step::Opaque;
        },
        [](const Step &S) {
          const Step *Exception = sourceAbout(S.Guard, Topic::Exception);
          return Exception && Exception->Call;
        });
    if (const Step *Branch = Own.culprit(Result.Result))
      if (const Step *Work =
              Ancestry(Branch->From[Own.holds(Branch->From[0])], Edges::Sure)
                  .find([&](const Step &S) {
                    return isLibraryWork(S) &&
                           !Ancestry(Branch->From[!Own.holds(Branch->From[0])],
                                     Edges::Any)
                                .contains(&S);
                  }))
        return Report(sourceAbout(Branch->Guard, Topic::Exception)->Where,
                      Work);
  }
}

static const CheckRegistration X("policy-fallback", checkFallback);

} // namespace kassay
