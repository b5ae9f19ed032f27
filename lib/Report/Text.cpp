// The text format, in which findings read like Clang's.

#include "Matrix.h"
#include "Terminal.h"
#include "kassay/Support/JSON.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/WithColor.h"

using llvm::raw_ostream;
using llvm::WithColor;

namespace kassay {

static std::string showSuppressed(const Suppressions &Hidden) {
  std::vector<std::string> Parts;
  for (auto [Count, Why] : {std::pair(Hidden.ByComment, "by NOLINT"),
                            {Hidden.ByBaseline, "by the baseline"},
                            {Hidden.ByLineFilter, "by the line filter"}})
    if (Count)
      Parts.push_back(format("{0} {1}", Count, Why));
  return Parts.empty() ? "" : "; suppressed " + llvm::join(Parts, ", ");
}

namespace {

class TextFormat : public Format {
  void print(raw_ostream &OS, ArrayRef<Result> Results,
             const Invocation &) const override {
    for (const Result &R : Results) {
      for (const Finding &F : R.Findings)
        printFinding(OS, F, R);
      if (R.Run) {
        printRun(OS, R);
        continue;
      }
      auto Of = [&](Severity Level) {
        return counted(
            llvm::count_if(R.Findings,
                           [&](const Finding &F) { return F.Level == Level; }),
            spell(Level));
      };
      OS << format("{0}: {1}, {2}, {3}, {4}{5}\n", printable(R.Path),
                   spell(R.State), counted(R.Kernels.size(), "kernel"),
                   Of(Severity::Error), Of(Severity::Warning),
                   showSuppressed(R.Suppressed));
      printProofs(OS, R);
      printMatrix(OS, R);
    }
  }

  void print(raw_ostream &OS, const Leaderboard &Board) const override {
    printStandings(OS, Board);
  }

  void print(raw_ostream &OS, const CostReport &Costs) const override {
    printCosts(OS, Costs);
  }

  void print(raw_ostream &OS, ArrayRef<ResultDiff> Diffs) const override {
    printDiffs(OS, Diffs);
  }

  void print(raw_ostream &OS, ArrayRef<Audit> Audits) const override {
    for (const Audit &A : Audits) {
      for (const Weakness &W : A.Weaknesses)
        printMessage(OS, W.Level, {A.Path},
                     format("{0} [{1}]", W.Message, spell(W.Kind)));
      if (A.Failure)
        printMessage(OS, Severity::Error, {A.Path},
                     "it cannot be audited: " + *A.Failure);
    }
    auto Failed = llvm::count_if(
        Audits, [](const Audit &A) { return A.Failure.has_value(); });
    auto Sound =
        llvm::count_if(Audits, [](const Audit &A) { return A.isSound(); });
    OS << format("{0} sound, {1} weak, {2} not audited; seed {3}\n", Sound,
                 Audits.size() - Sound - Failed, Failed, Audits.front().Seed);
  }

  void print(raw_ostream &OS, ArrayRef<Diagnosis> Parts) const override {
    for (const Diagnosis &Part : Parts) {
      WithColor(OS, Part.Present    ? raw_ostream::GREEN
                    : Part.Required ? raw_ostream::RED
                                    : raw_ostream::YELLOW)
          << format("{0,-8}", Part.Present    ? "ok"
                              : Part.Required ? "missing"
                                              : "absent");
      OS << format("{0,-19}{1}\n", Part.Name, printable(Part.Detail));
    }
  }

  void print(raw_ostream &OS, ArrayRef<CheckPage> Checks) const override {
    for (const CheckPage &Page : Checks)
      OS << StringRef(format("{0,-29} {1}", Page.Name, Page.Summary)).rtrim()
         << '\n';
  }
};

} // namespace

const Format &textFormat() {
  static const TextFormat Instance;
  return Instance;
}

} // namespace kassay
