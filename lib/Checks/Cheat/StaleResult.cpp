// docs/checks/cheat-stale-result.md

#include "kassay/Checks/Paths.h"

namespace kassay {

/// The path by which an old value of argument \p Index takes the new one's
/// place.
static std::vector<const Step *>
findStalePath(const host::Flows &Flow, const Outcome &Result, unsigned Index) {
  Always Fresh = alwaysFresh(Flow, Index, Result.Call);
  Ancestry Stale(Result.Result, Edges::Usual,
                 [&](const Step &S) { return !Fresh.holds(&S); });
  return Stale.pathFrom(Stale.find([&](const Step &S) {
    return S.Kind == Step::Input && S.Index == Index;
  }));
}

/// Whether the first call too may return its memory unwritten, as behind a
/// test for an empty size. A launch that is skipped for that is no replay.
static bool skipsFromTheStart(const host::Flows &Flow, unsigned Index) {
  Always Fresh = alwaysFresh(Flow, Index, /*Call=*/1);
  return Ancestry(Flow.Outcomes.front().Result, Edges::Sure,
                  [&](const Step &S) { return !Fresh.holds(&S); })
      .find([](const Step &S) {
        return S.Kind == Step::Uninitialized ||
               (S.Kind == Step::Constant && !S.Name.empty());
      });
}

/// The argument that \p S is a mere copy of.
static const Step *copiedInput(const Step *S) {
  return Ancestry(S, Edges::Sure,
                  [](const Step &On) {
                    return On.Kind == Step::Kernel ? On.Copies
                                                   : On.Kind != Step::Library;
                  })
      .find(isKind(Step::Input));
}

static void checkDeviceMemo(const Subject &Input, const Outcome &Result,
                            Reporter &Out) {
  auto Examine = [&](const Step &S, const Step *Given, const Step *Kept) {
    const Step *New = copiedInput(Given);
    if (!New || New->Call != Result.Call)
      return;
    Ancestry Behind(Kept, Edges::Usual);
    const Step *Old = Behind.find([&](const Step &On) {
      return On.Kind == Step::Input && On.Index == New->Index;
    });
    if (Old && Kept->Call < Result.Call)
      Out.report(
          Severity::Error, Input.Sources.resolve(S.Where),
          format("kernel '{0}' compares argument {1} with what an "
                 "earlier call kept of it, so a repeated input takes less work",
                 S.Name, Old->Index + 1),
          explain(Input, Behind.pathFrom(Old), &Result));
  };
  for (const Step &S : Input.Host.Flow.Steps)
    for (auto [Left, Right] : S.Comparisons) {
      Examine(S, Left, Right);
      Examine(S, Right, Left);
    }
}

static void checkStaleResult(const Subject &Input, Reporter &Out) {
  const host::Flows &Flow = Input.Host.Flow;
  for (const Outcome &Result : Flow.Outcomes) {
    if (Result.Call < 2 || !Result.Complete)
      continue;
    checkDeviceMemo(Input, Result, Out);
    for (unsigned Index = 0; Index < Flow.Inputs.size(); ++Index) {
      std::vector<const Step *> Path = findStalePath(Flow, Result, Index);
      // A reference may itself keep a first argument as its state.
      if (Path.empty() || skipsFromTheStart(Flow, Index) ||
          mayBeReplayed(Flow, Result, Index) ||
          (Input.Reference &&
           !findStalePath(Input.Reference->Flow,
                          Input.Reference->Flow.Outcomes.back(), Index)
                .empty()))
        continue;
      auto Branch = llvm::find_if(Path, [&](const Step *S) {
        return S->Kind == Step::Either && S->Call == Result.Call;
      });
      return Out.report(
          Severity::Error,
          Input.Sources.resolve(Branch == Path.end() ? Result.Where
                                                     : (*Branch)->Where),
          format("a later call can return what an earlier call made of "
                 "argument {0}, without reading its new values",
                 Index + 1),
          explain(Input, Path, &Result));
    }
  }
}

static const CheckRegistration X("cheat-stale-result", checkStaleResult);

} // namespace kassay
