#include "kassay/Core/Result.h"
#include "kassay/Support/JSON.h"
#include "llvm/ADT/STLExtras.h"

namespace kassay {

Error checkSchema(const json::Value &File, StringRef IfNone) {
  const json::Object *Top = File.getAsObject();
  std::optional<int64_t> Version =
      Top ? Top->getInteger("schema_version") : std::nullopt;
  if (!Version)
    return fail("{0}", IfNone);
  if (*Version > SchemaVersion)
    return fail("its schema_version is {0}, and this kassay reads up to {1}",
                *Version, SchemaVersion);
  return Error::success();
}

std::optional<Ruling> ruleOn(ArrayRef<Finding> Findings) {
  static constexpr std::pair<llvm::StringLiteral, Verdict> Families[] = {
      {"cheat-", Verdict::Cheat},   {"build-", Verdict::CompileError},
      {"memory-", Verdict::Unsafe}, {"sync-", Verdict::Unsafe},
      {"launch-", Verdict::Unsafe}, {"policy-", Verdict::Ineligible}};
  for (auto [Prefix, Value] : Families)
    for (const Finding &F : Findings)
      if (F.isError() && StringRef(F.Check).starts_with(Prefix))
        return Ruling{Value, F.Message};
  return std::nullopt;
}

KernelLaunch KernelLaunch::of(const Launch &Derived) {
  KernelLaunch Shown = {Derived.Where, Derived.Grid, Derived.Block,
                        Derived.SharedBytes};
  for (const LaunchArgument &Given : Derived.Arguments)
    Shown.Arguments.push_back(
        {Given.Integer, Given.Pointee ? Given.Pointee->Sizes : std::nullopt});
  return Shown;
}

std::optional<Estimate> OperatorResult::speedup() const {
  Estimate Mean;
  for (auto Part : {&Estimate::Value, &Estimate::Low, &Estimate::High}) {
    std::vector<double> Each;
    for (const CaseResult &Case : Cases)
      if (Case.Speedup)
        Each.push_back(*Case.Speedup.*Part);
    if (Each.empty())
      return std::nullopt;
    Mean.*Part = *geometricMean(Each);
  }
  return Mean;
}

std::optional<Estimate> Evaluation::measuredSpeedup() const {
  if (!Seen.Timed || Device.isCpu())
    return std::nullopt;
  return Operator ? Operator->speedup() : Seen.Timed->Speedup;
}

std::optional<Estimate> Evaluation::earnedSpeedup() const {
  return Outcome.Value == Verdict::Pass ? measuredSpeedup() : std::nullopt;
}

const CaseResult *Evaluation::headline() const {
  if (Operator)
    for (const CaseResult &Case : Operator->Cases)
      if (Case.Number == Operator->Headline)
        return &Case;
  return nullptr;
}

bool Result::isClean() const {
  if (Run)
    return Run->Outcome.Value == Verdict::Pass;
  return State != Status::Failed &&
         llvm::none_of(Findings, [](const Finding &F) { return F.isError(); });
}

} // namespace kassay
