// Lanes of a warp meet in one bank of shared memory, and are served in turn. A
// multiprocessor serves one turn a cycle, which gives the time that is lost.

#include "Rule.h"

namespace kassay {

static constexpr const char *Remedy =
    "pad each row by one element, or swizzle the column with the row";

static bool conflicts(const WarpPattern &Seen) {
  return Seen.Kind == PatternKind::Shared && Seen.Does != AccessUse::Atomic &&
         (Seen.DependsOnData || Seen.Cost > Seen.Ideal);
}

static void report(Adviser &Out, Location Where, std::optional<double> Saving,
                   double Ways, const WarpPattern *Seen) {
  std::string Cause = Seen ? describeSpacing(*Seen) : "";
  if (Seen && Cause.empty())
    Cause = format(" in '{0}'", Seen->Array);
  Out.advise(Seen ? Seen->Where : Where, Saving,
             format("line {0} takes {1} turns of shared memory's banks "
                    "where one would do{2}",
                    Where.Line,
                    StringRef(format("{0:f1}", Ways)).rtrim('0').rtrim('.'),
                    Cause),
             Remedy);
}

static void findBankConflicts(const KernelFacts &F, Adviser &Out) {
  constexpr double Threshold = 0.1;
  auto Ways = [](const WarpPattern &Seen) {
    return double(Seen.Cost) / Seen.Ideal;
  };
  if (!F.has("bank_conflicts") || !(F["cycles"] > 0)) {
    for (const WarpPattern *Seen : F.Patterns)
      if (conflicts(*Seen) && !Seen->DependsOnData)
        report(Out, Seen->Where, std::nullopt, Ways(*Seen), Seen);
    return;
  }
  double EachTurn = F.K.Milliseconds / F["cycles"];
  if (F.total("ideal_wavefronts") > 0) {
    for (const LineProfile *Line : F.Lines) {
      double Taken = countOf(*Line, "wavefronts"),
             Needed = countOf(*Line, "ideal_wavefronts");
      bool IsAtomic = F.worstPattern(
          [](const WarpPattern &Seen) {
            return Seen.Does == AccessUse::Atomic;
          },
          &Line->Where);
      if (Needed > 0 && Needed < (1 - Threshold) * Taken && !IsAtomic)
        report(Out, Line->Where, EachTurn * (Taken - Needed) * F.PartOfLines,
               Taken / Needed, F.worstPattern(conflicts, &Line->Where));
    }
    return;
  }
  if (F.share("bank_conflict") < Threshold)
    return;
  double Saving = EachTurn * F["bank_conflicts"];
  if (const WarpPattern *Seen = F.worstPattern(conflicts); Seen && Seen->Cost)
    report(Out, Seen->Where, Saving, Ways(*Seen), Seen);
  else
    Out.advise(Seen ? Seen->Where : F.definition(), Saving,
               format("{0:p0} of the turns that '{1}' takes of shared memory's "
                      "banks are conflicts",
                      F.share("bank_conflict"), F.Name),
               Remedy);
}

static const RuleRegistration X("perf-bank-conflicts", findBankConflicts);

} // namespace kassay
