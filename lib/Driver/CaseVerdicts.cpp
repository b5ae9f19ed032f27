#include "CaseVerdicts.h"
#include "Numbers.h"
#include "Verdict.h"

namespace kassay {

Expected<OperatorResult> chooseCases(const OperatorSpec &Operator,
                                     StringRef List, const DeviceInfo &Device) {
  KASSAY_LET(IsChosen, parseNumbers("--cases", List));
  if (llvm::none_of(Operator.Cases,
                    [&](const OperatorCase &C) { return IsChosen(C.Number); }))
    return fail("--cases: {0} has cases 1 to {1}", Operator.Name,
                Operator.Cases.size());
  OperatorResult Chosen = {Operator.Name};
  for (const OperatorCase &Each : Operator.Cases) {
    CaseResult &Made = Chosen.Cases.emplace_back(Each);
    if (!IsChosen(Each.Number))
      Made.Skipped = "left out by --cases";
    else if (Each.Large && Device.isCpu())
      Made.Skipped = "too large for the CPU";
  }
  return Chosen;
}

std::vector<OperatorCase> casesToRun(const OperatorResult &Chosen) {
  std::vector<OperatorCase> Cases;
  for (const CaseResult &Each : Chosen.Cases)
    if (!Each.Skipped)
      Cases.push_back(Each);
  return Cases;
}

std::vector<unsigned> casesToSanitize(const RefereeReport &Report) {
  std::vector<unsigned> Small, Large;
  for (const RefereeReport &Each : Report.Cases)
    if (Each.Case.Ruled)
      (Each.Case.Large ? Large : Small).push_back(Each.Case.Number);
  return Small.empty() ? ArrayRef(Large).take_front().vec() : Small;
}

static void addUp(Correctness &Sum, const Correctness &Part) {
  Sum.TrialsPassed += Part.TrialsPassed;
  Sum.CallsChecked += Part.CallsChecked;
  Sum.MaxAbsoluteError = std::max(Sum.MaxAbsoluteError, Part.MaxAbsoluteError);
  Sum.Tolerance = std::max(Sum.Tolerance, Part.Tolerance);
  Sum.Random = std::max(Sum.Random, Part.Random);
  Sum.Inputs.resize(std::max(Sum.Inputs.size(), Part.Inputs.size()));
  // A kind counts as tried if any case could try it.
  for (auto [All, Own] : llvm::zip(Sum.Inputs, Part.Inputs))
    if (All.Kind == Variation::Declared || All.Skipped)
      All = Own;
}

/// Rules on \p Case by what was \p Found in it. \p Into gets each check's first
/// finding over all cases.
static void addFindings(CaseResult &Case, ArrayRef<Finding> Found,
                        std::vector<Finding> &Into) {
  for (Finding Seen : Found) {
    if (Case.Ruled == Verdict::Pass && Seen.isError())
      std::tie(Case.Ruled, Case.Reason) =
          std::tuple(Verdict::Ineligible, Seen.Message);
    Seen.Message = format("{0}: {1}", Case.Name, Seen.Message);
    if (llvm::none_of(Into,
                      [&](const Finding &F) { return F.Check == Seen.Check; }))
      Into.push_back(std::move(Seen));
  }
}

void gatherCases(OperatorResult &Into, RefereeReport &Report, bool IsTimed) {
  Into.Baseline = Report.Baseline;
  if (Report.Seen.Timed)
    Into.Headline = Report.Case.Number;
  // It knows only once every case has been tried.
  std::optional<Verdict> Upstream = Verdict::Pass;
  for (RefereeReport &Own : Report.Cases) {
    CaseResult &Case = Into.Cases[Own.Case.Number - 1] = Own.Case;
    if (!Case.Ruled) {
      if (!Case.Skipped && Upstream == Verdict::Pass)
        Upstream.reset();
      continue;
    }
    Case.Reason = Own.Outcome.Reason;
    if (Case.Ruled == Verdict::Incorrect && !Case.Differs)
      Case.Differs = Mismatch::Values;
    // A random operator, and a call that raises, fare alike under both.
    Case.Upstream = Own.Seen.Upstream ? Own.Seen.Upstream : Case.Ruled;
    if (Case.Upstream != Verdict::Pass &&
        Upstream.value_or(Verdict::Pass) == Verdict::Pass)
      Upstream = Case.Upstream;
    if (const std::optional<Timing> &Timed = Own.Seen.Timed; Timed && IsTimed) {
      Case.Milliseconds = Timed->Submission.Milliseconds.Value;
      Case.BaselineMilliseconds = Timed->Reference.Milliseconds.Value;
      Case.Speedup = Timed->Speedup;
    }
    addUp(*Report.Seen.Checked, *Own.Seen.Checked);
    if (const std::optional<ProofOfWork> &Proved = Own.Seen.Proved;
        Proved && (!Report.Seen.Proved || Proved->KernelsMatter == false))
      Report.Seen.Proved = Proved;
    addFindings(Case, Own.Findings, Report.Findings);
  }
  if (!Report.Cases.empty())
    Report.Seen.Upstream =
        Upstream == Verdict::Inconclusive || Upstream == Verdict::Cheat
            ? std::nullopt
            : Upstream;
}

std::optional<Ruling> judgeCasesConduct(Result &R, const RefereeReport &Report,
                                        const Permissions &Permitted) {
  std::vector<Finding> Found;
  std::optional<Ruling> Unknown;
  for (RefereeReport Own : Report.Cases) {
    if (!Own.Case.Ruled)
      continue;
    Own.Untraced = Report.Untraced;
    Result Alone = {R.Path};
    Unknown = judgeConduct(Alone, Own, Permitted);
    if (Unknown)
      break;
    addFindings(R.Run->Operator->Cases[Own.Case.Number - 1], Alone.Findings,
                Found);
  }
  llvm::append_range(R.Findings, Found);
  return Unknown;
}

void skipUnreached(OperatorResult &Into) {
  for (CaseResult &Case : Into.Cases)
    if (!Case.Ruled && !Case.Skipped)
      Case.Skipped = "the run ended before it";
}

} // namespace kassay
