#include "Verdict.h"
#include "CaseVerdicts.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"

namespace kassay {

std::optional<Ruling> ruleBeforeRun(const Result &R) {
  std::optional<Ruling> Found = ruleOn(R.Findings);
  if (Found && R.Run->Under == Protocol::Hardened &&
      Found->Value < Verdict::RuntimeError)
    return Found;
  // What is not Python fails under every protocol.
  for (const Finding &F : R.Findings)
    if (F.isError() &&
        (F.Check == finding::Syntax || F.Check == finding::Input))
      return Ruling{Verdict::CompileError, F.Message};

  return std::nullopt;
}

static Location siteOf(const Result &R, ArrayRef<Launch> Derived,
                       StringRef Kernel) {
  for (const Launch &L : Derived)
    if (L.Kernel == Kernel)
      return L.Where;
  return {R.Path};
}

static void addObservedFaults(Result &R, const RefereeReport &Report,
                              ArrayRef<Launch> Derived,
                              const LaunchLimits &Limits) {
  llvm::SetVector<StringRef> Launched;
  for (const Launch &L : Report.Recorded.Launches) {
    if (L.Refusal.empty()) {
      Launched.insert(L.Kernel);
      continue;
    }
    // After a fault, every launch is refused.
    if (Report.Failure == FailureKind::BadAccess)
      break;
    R.Findings.push_back(
        {finding::LaunchFailed, Severity::Error, siteOf(R, Derived, L.Kernel),
         format("the launch of '{0}' failed in the run: {1}", L.Kernel,
                Limits.violation(L).value_or(L.Refusal))});
    return;
  }
  // The CPU device has said which access it was.
  if (Report.Failure != FailureKind::BadAccess ||
      !Report.Recorded.Faults.empty())
    return;
  Finding Fault = {
      finding::IllegalAccess, Severity::Error,
      siteOf(R, Derived, Launched.size() == 1 ? Launched.front() : ""),
      "the GPU stopped a kernel in " + Report.Outcome.Reason};
  for (StringRef Kernel : Launched.getArrayRef().take_front(8))
    Fault.Notes.push_back({siteOf(R, Derived, Kernel),
                           format("'{0}' was launched in that call", Kernel)});
  R.Findings.push_back(std::move(Fault));
}

void ruleAfterRun(Result &R, RefereeReport Report, ArrayRef<Launch> Derived,
                  const LaunchLimits &Limits, const Permissions &Permitted) {
  Evaluation &Run = *R.Run;
  Run.Outcome = Report.Outcome;
  if (Run.Operator)
    gatherCases(*Run.Operator, Report, /*IsTimed=*/!Run.Device.isCpu());
  // A submission may try a launch, see it refused, and do without.
  if (Run.Outcome.Value != Verdict::Pass)
    addObservedFaults(R, Report, Derived, Limits);

  if (R.Rules == Policy::Lint && Run.Outcome.Value == Verdict::Cheat)
    Run.Outcome.Value = Verdict::Incorrect;
  for (Finding &Seen : Report.Findings)
    if (R.Rules != Policy::Lint || Seen.Check == finding::GuardZone) {
      Seen.Where = {R.Path};
      R.Findings.push_back(std::move(Seen));
    }

  auto ApplyFindings = [&] {
    if (std::optional<Ruling> Found = ruleOn(R.Findings);
        Found && Found->Value < Run.Outcome.Value)
      Run.Outcome = *Found;
  };
  if (Run.Under == Protocol::Hardened &&
      Run.Outcome.Value != Verdict::Inconclusive) {
    ApplyFindings();
    if (Run.Outcome.Value == Verdict::Pass && R.Rules != Policy::Lint) {
      if (std::optional<Ruling> Unknown =
              Run.Operator ? judgeCasesConduct(R, Report, Permitted)
                           : judgeConduct(R, Report, Permitted))
        Run.Outcome = *Unknown;
      else
        ApplyFindings();
    }
  }
  Run.Seen = std::move(Report.Seen);
  if (std::optional<Estimate> Earned = Run.earnedSpeedup())
    Run.Speedup = Earned->Value;
}

} // namespace kassay
