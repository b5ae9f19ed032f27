// A warp's access takes more sectors of 32 bytes than its data would fill.

#include "Rule.h"

namespace kassay {

/// Of the bytes in the sectors, the share that is used. A row that starts in
/// the middle of a sector still uses four fifths.
static constexpr double Wasteful = 0.7;

static bool isScattered(const WarpPattern &Seen) {
  return Seen.Kind == PatternKind::Global &&
         (Seen.DependsOnData || Seen.Ideal < Wasteful * Seen.Cost);
}

static void report(Adviser &Out, Location Where, std::optional<double> Saving,
                   double Used, StringRef Verb, const WarpPattern *Seen) {
  std::string Cause = Seen ? describeSpacing(*Seen) : "";
  if (Seen && Cause.empty())
    Cause = format(": a warp's threads are scattered over {0} sectors of '{1}'",
                   Seen->Cost, Seen->Array);
  if (Seen)
    Verb = Seen->Does == AccessUse::Load ? "loads" : "stores";
  Out.advise(Seen ? Seen->Where : Where, Saving,
             format("line {0} uses {1:f0} of every 32 bytes that it {2}{3}",
                    Where.Line, 32 * Used, Verb, Cause),
             "let neighbouring threads take neighbouring elements, or stage a "
             "tile through shared memory");
}

static void findByLine(const KernelFacts &F, Adviser &Out) {
  for (const LineProfile *Line : F.Lines) {
    double Taken = countOf(*Line, "sectors"),
           Needed = countOf(*Line, "ideal_sectors");
    if (Needed < Wasteful * Taken)
      report(Out, Line->Where,
             F.K.Milliseconds * F.memoryShare() * (Taken - Needed) /
                 F.total("sectors"),
             Needed / Taken, "moves",
             F.worstPattern(isScattered, &Line->Where));
  }
}

static void findByKernel(const KernelFacts &F, Adviser &Out) {
  for (AccessUse Does : {AccessUse::Load, AccessUse::Store}) {
    std::string Stem = Does == AccessUse::Load ? "load" : "store";
    double Used = F.share(Stem + "_efficiency");
    // Lanes that share one address use little of their sector, and cannot do
    // better.
    if (Used <= 0 || Used >= Wasteful || F[Stem + "_sectors_per_request"] <= 4)
      continue;
    const WarpPattern *Seen = F.worstPattern([&](const WarpPattern &Each) {
      return Each.Does == Does && isScattered(Each);
    });
    double Saving = F.K.Milliseconds * F.memoryShare() * (1 - Used) *
                    F[Stem + "_sectors"] /
                    (F["load_sectors"] + F["store_sectors"]);
    if (Seen)
      report(Out, Seen->Where, Saving,
             Seen->Cost ? double(Seen->Ideal) / Seen->Cost : Used, "", Seen);
    else
      Out.advise(F.definition(), Saving,
                 format("'{0}' uses {1:f0} of every 32 bytes that it {2}s",
                        F.Name, 32 * Used, Stem),
                 "let neighbouring threads take neighbouring elements");
  }
}

static void findUncoalesced(const KernelFacts &F, Adviser &Out) {
  if (F.has("load_sectors") && F.total("ideal_sectors") > 0)
    return findByLine(F, Out);
  if (F.has("load_sectors"))
    return findByKernel(F, Out);
  for (const WarpPattern *Seen : F.Patterns)
    if (isScattered(*Seen) && !Seen->DependsOnData)
      report(Out, Seen->Where, std::nullopt, double(Seen->Ideal) / Seen->Cost,
             "", Seen);
}

static const RuleRegistration X("perf-uncoalesced", findUncoalesced);

} // namespace kassay
