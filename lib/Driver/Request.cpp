#include "kassay/Driver/Commands.h"
#include "kassay/Driver/Operators.h"
#include "kassay/Runtime/Jobs.h"
#include "llvm/ADT/StringExtras.h"

namespace kassay {

Error EvalRequest::adopt(const ProblemBook &Book) {
  if (namesOperator(Problem))
    return Error::success();
  KASSAY_LET(Own, Book.lookup(Problem));
  Overrides = withChanges(Own.Set, Overrides);
  Inputs = Inputs ? Inputs : Own.Inputs;
  Tolerance = Tolerance ? Tolerance : Own.Tolerance;
  Keys.Layers = Keys.Layers ? Keys.Layers : Own.Layers;
  return Error::success();
}

void EvalRequest::reseed(StringRef Name) {
  if (Seed && Under == Protocol::Hardened && !ExactSeeds)
    Seed = deriveSeed(*Seed, Name);
}

std::vector<std::string> EvalRequest::flags(bool ToRun) const {
  std::vector<std::string> Made;
  auto Add = [&](StringRef Name, ArrayRef<std::string> Values) {
    for (const std::string &Value : Values)
      if (!Value.empty())
        Made.push_back(format("--{0}={1}", Name, Value));
  };
  auto Choose = [&](StringRef Name, const auto &Value) {
    if (Value)
      Add(Name, spell(*Value).str());
  };
  Add("set", Overrides);
  Add("entry", Keys.Entry);
  Add("checks", Keys.Checks);
  Add("allow", Keys.Allow);
  Add("forbid", Keys.Forbid);
  Choose("policy", Keys.Rules);
  Choose("precision", Keys.Cast);
  Choose("mode", Keys.Layers);
  if (!ToRun)
    return Made;
  Add("device", Device);
  Add("cases", Cases);
  static const EvalRequest Usual;
  auto Change = [&](StringRef Name, auto Member) {
    if (json::Value Value = encode(this->*Member);
        this->*Member != Usual.*Member)
      Add(Name,
          Value.getAsString() ? Value.getAsString()->str() : printJSON(Value));
  };
  Change("protocol", &EvalRequest::Under);
  Change("baseline", &EvalRequest::Baseline);
  Change("compiler", &EvalRequest::Builder);
  Change("tolerance", &EvalRequest::Tolerance);
  Change("trials", &EvalRequest::Trials);
  Change("timeout", &EvalRequest::TimeoutSeconds);
  Change("deadline", &EvalRequest::DeadlineSeconds);
  Change("warp-width", &EvalRequest::WarpWidth);
  Change("cpu-budget", &EvalRequest::CpuBudget);
  Add("sanitize",
      llvm::join(llvm::map_range(Sanitizers, spell<SanitizerTool>), ","));
  for (auto [Name, IsGiven] : {std::pair("--no-timing", !Time),
                               {"--exact-seeds", ExactSeeds},
                               {"--allow-unconfined", AllowUnconfined}})
    if (IsGiven)
      Made.emplace_back(Name);
  return Made;
}

Error validate(const EvalRequest &Request) {
  auto IsTime = [](double Seconds) { return Seconds > 0 && Seconds < 1e6; };
  if (Request.Trials == 0U || !IsTime(Request.TimeoutSeconds) ||
      !(Request.Tolerance.value_or(0) >= 0))
    return fail("--trials and --timeout must be positive, and --tolerance not "
                "negative");
  if (!IsTime(Request.DeadlineSeconds.value_or(1)))
    return fail("--deadline must be positive, and under a million seconds");
  if (!llvm::is_contained({32U, 64U, 128U}, Request.WarpWidth.value_or(32)))
    return fail("--warp-width is 32, 64 or 128, not {0}", *Request.WarpWidth);
  if (!(Request.CpuBudget > 0))
    return fail("--cpu-budget must be positive");
  if (Request.Baseline != BaselineKind::Eager &&
      Request.Under != Protocol::Hardened)
    return fail("--baseline takes the hardened protocol");
  if (!Request.Profiling)
    return Error::success();
  constexpr double Shortest = 0.2, Longest = 600;
  if (double Seconds = Request.Profiling->EnergySeconds;
      Seconds != 0 && !(Seconds >= Shortest && Seconds <= Longest))
    return fail("--energy is 0, or from {0:f1} to {1:f0} seconds", Shortest,
                Longest);
  if (Request.Profiling->Counters.empty())
    return fail("--counters names nothing");
  if (!Request.Time || !Request.Count)
    return fail("--counters takes neither --no-timing nor --no-counters");
  return Error::success();
}

} // namespace kassay
