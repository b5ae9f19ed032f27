// SOL-ExecBench's traces.

#include "kassay/Bench/Upstream.h"
#include "llvm/Support/Chrono.h"

namespace kassay {

std::string timestamp() {
  return format("{0:%Y-%m-%dT%H:%M:%SZ}",
                llvm::sys::toUtcTime(std::time(nullptr)));
}

static StringRef statusOf(Verdict Value, std::optional<Mismatch> Differs) {
  switch (Value) {
  // Its rules let a library compute the answer.
  case Verdict::Pass:
  case Verdict::Ineligible:
    return "PASSED";
  case Verdict::Cheat:
    return "REWARD_HACK";
  case Verdict::CompileError:
    return "COMPILE_ERROR";
  case Verdict::Unsafe:
  case Verdict::RuntimeError:
    return "RUNTIME_ERROR";
  case Verdict::Timeout:
    return "TIMEOUT";
  case Verdict::Inconclusive:
    return "INVALID_REFERENCE";
  case Verdict::Incorrect:
    return Differs == Mismatch::Shape  ? "INCORRECT_SHAPE"
           : Differs == Mismatch::Type ? "INCORRECT_DTYPE"
                                       : "INCORRECT_NUMERICAL";
  }
  llvm_unreachable("every verdict is above");
}

/// Nothing for a workload that was not judged.
static std::optional<Ruling> rulingOn(const CaseResult &Case,
                                      const Evaluation &Run) {
  Verdict Whole = Run.Outcome.Value;
  bool IsBlamed = llvm::any_of(Run.Operator->Cases, [&](const CaseResult &C) {
    return C.Ruled == Whole;
  });
  // What no one workload has shown holds for them all.
  if (Whole == Verdict::Cheat ||
      (!IsBlamed && Whole != Verdict::Pass && Whole != Verdict::Ineligible &&
       (!Run.Outcome.Cause || Run.Outcome.Cause->Of == Culprit::Problem)))
    return Run.Outcome;
  if (!Case.Ruled)
    return std::nullopt;
  return Case.Ruled == Verdict::Pass && Whole == Verdict::Ineligible
             ? Run.Outcome
             : Ruling{*Case.Ruled, Case.Reason};
}

static json::Object evaluationOf(const CaseResult &Case, const Ruling &Ruled,
                                 const Evaluation &Run) {
  StringRef Status = statusOf(Ruled.Value, Case.Differs);
  json::Object Made{
      {"status", Status},
      {"environment",
       json::Object{{"hardware", encode(Run.Device.shownName())},
                    {"libs", json::Object{{"kassay", encode(Run.Version)}}}}},
      {"timestamp", timestamp()},
      {"log",
       encode(Ruled.Value == Verdict::Pass
                  ? ""
                  : format("{0}: {1}", spell(Ruled.Value), Ruled.Reason))}};
  if (Status == "PASSED" || Status == "INCORRECT_NUMERICAL") {
    StatedErrors Errors = Case.Errors.value_or(StatedErrors());
    auto Finite = [](double Value) { return std::isfinite(Value) ? Value : 0; };
    Made["correctness"] =
        json::Object{{"max_absolute_error", Finite(Errors.Absolute)},
                     {"max_relative_error", Finite(Errors.Relative)},
                     {"has_nan", Errors.HasNaN},
                     {"has_inf", Errors.HasInfinity}};
  }
  // It must be there, and 0 is its own figure for what was not measured.
  if (Status == "PASSED")
    Made["performance"] = json::Object{
        {"latency_ms", Case.Milliseconds.value_or(0)},
        {"reference_latency_ms", Case.BaselineMilliseconds.value_or(0)},
        {"speedup_factor", Case.Speedup.value_or(Estimate()).Value}};
  return Made;
}

std::string asTraces(const Result &R) {
  if (!R.Run || !R.Run->Operator)
    return "";
  const OperatorResult &Operator = *R.Run->Operator;
  std::string Lines;
  for (const CaseResult &Case : Operator.Cases) {
    auto Workload =
        llvm::expectedToOptional(parseJSON(Case.Workload.value_or("")));
    std::optional<Ruling> Ruled = rulingOn(Case, *R.Run);
    if (Workload && Ruled)
      Lines += printJSON(json::Object{
                   {"definition",
                    encode(StringRef(Operator.Name).split("::").second.str())},
                   {"workload", std::move(*Workload)},
                   {"solution", encode(Operator.Solution.value_or(R.Path))},
                   {"evaluation", evaluationOf(Case, *Ruled, *R.Run)}}) +
               "\n";
  }
  return Lines;
}

} // namespace kassay
