// docs/checks/policy-precision.md

#include "kassay/Checks/Paths.h"

namespace kassay {

static void checkPrecision(const Subject &Input, Reporter &Out) {
  const host::Flows &Flow = Input.Host.Flow;
  if (Input.Permitted.allows(permission::LowerPrecision))
    return;
  unsigned Declared = 32;
  bool Known = false;
  for (const std::optional<TensorInfo> &T : Flow.Inputs) {
    StringRef DType = T ? StringRef(T->DType) : "";
    Declared = std::min(Declared, isNarrow(DType) ? elementBits(DType) : 32U);
    Known |= DType.contains("float");
  }
  auto Narrows = [&](const Step &S) {
    return S.Narrows && S.Bits < Declared &&
           (S.HasInput || comesFrom(&S, Step::Parameter));
  };
  if (Input.Reference &&
      Ancestry(Input.Reference->Flow.Outcomes.front().Result, Edges::Any)
          .find([&](const Step &S) { return S.Narrows && S.Bits < Declared; }))
    return;
  for (const Outcome &Result : Flow.Outcomes) {
    Ancestry All(Result.Result, Edges::Sure);
    // With nothing to say what the arguments are, the cast back gives it away.
    if (const Step *Rounding = All.find(Narrows);
        Rounding && (Known || Result.DType == "float32"))
      return Out.report(
          Severity::Error,
          Input.Sources.resolve(Rounding->Kind == Step::Kernel
                                    ? Rounding->Where
                                    : Rounding->Narrows),
          format("values are rounded to {0} bits on the way to the result, and "
                 "the problem's have {1}; --allow lower-precision permits that",
                 Rounding->Bits, Declared),
          explain(Input, All.pathFrom(Rounding), &Result));
  }
}

static const CheckRegistration X("policy-precision", checkPrecision);

} // namespace kassay
