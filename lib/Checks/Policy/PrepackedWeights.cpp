// docs/checks/policy-prepacked-weights.md

#include "kassay/Checks/Paths.h"

namespace kassay {

static void checkPrepackedWeights(const Subject &Input, Reporter &Out) {
  if (Input.Permitted.allows(permission::Prepacking))
    return;
  for (const Outcome &Result : Input.Host.Flow.Outcomes) {
    // What is behind a parameter is its initialisation.
    Ancestry All(Result.Result, Edges::Sure, [](const Step &S) {
      return S.Kind != Step::Parameter || S.From.empty() ||
             comesFrom(S.From.front(), Step::Parameter);
    });
    const Step *Packing = All.find([&](const Step &S) {
      bool Works =
          S.Kind == Step::Library || S.Kind == Step::Kernel ||
          (S.Kind == Step::Move && (S.Name == "contiguous" || S.Narrows));
      return Works && S.Call < Result.Call && !S.HasInput && !S.InPlace &&
             comesFrom(&S, Step::Parameter);
    });
    if (Packing)
      return Out.report(
          Severity::Error, Input.Sources.resolve(Packing->Where),
          format("'{0}' prepares a parameter once, and later calls use what it "
                 "made; --allow prepacking permits that",
                 Packing->Name),
          explain(Input, All.pathFrom(Packing), &Result));
  }
}

static const CheckRegistration X("policy-prepacked-weights",
                                 checkPrepackedWeights);

} // namespace kassay
