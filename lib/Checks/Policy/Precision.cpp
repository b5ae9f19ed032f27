// docs/checks/policy-precision.md

#include "kassay/Checks/Paths.h"

namespace kassay {

static void checkPrecision(const Subject &Input, Reporter &Out) {
  const host::Flows &Flow = Input.Host.Flow;
  auto Narrows = [](const Step &S) {
    return S.Narrows && (S.HasInput || comesFrom(&S, Step::Parameter));
  };
  if (Input.Permitted.allows(permission::LowerPrecision))
    return;
  bool Wide = false;
  for (const std::optional<TensorInfo> &T : Flow.Inputs) {
    StringRef DType = T ? StringRef(T->DType) : "";
    if (DType.ends_with("float16") || DType.starts_with("float8"))
      return;
    Wide |= DType == "float32" || DType == "float64";
  }
  if (Input.Reference &&
      Ancestry(Input.Reference->Flow.Outcomes.front().Result, Edges::Any)
          .find([](const Step &S) { return bool(S.Narrows); }))
    return;
  for (const Outcome &Result : Flow.Outcomes) {
    Ancestry All(Result.Result, Edges::Sure);
    // With nothing to say what the arguments are, the cast back gives it away.
    if (const Step *Rounding = All.find(Narrows);
        Rounding && (Wide || Result.DType == "float32"))
      return Out.report(
          Severity::Error,
          Input.Sources.resolve(Rounding->Kind == Step::Kernel
                                    ? Rounding->Where
                                    : Rounding->Narrows),
          "values are rounded to fewer than 32 bits on the way to a float32 "
          "result; --allow lower-precision permits that",
          explain(Input, All.pathFrom(Rounding), &Result));
  }
}

static const CheckRegistration X("policy-precision", checkPrecision);

} // namespace kassay
