// A profile in at most 30 lines of 120 columns, but for long messages.

#include "Terminal.h"
#include "kassay/Profile/Interpret.h"
#include "kassay/Support/JSON.h"
#include "llvm/ADT/StringExtras.h"

using llvm::raw_ostream;

namespace kassay {

static std::string amount(std::optional<double> Value, StringRef Unit) {
  return Value ? showAmount(*Value, Unit) : "-";
}

/// Right-aligned by characters, where format() would count bytes.
static std::string columns(ArrayRef<std::string> Cells, size_t Width) {
  std::string Row;
  for (const std::string &Cell : Cells) {
    size_t Length =
        llvm::count_if(Cell, [](char C) { return (C & 0xc0) != 0x80; });
    Row += std::string(Width - std::min(Length, Width - 1), ' ') + Cell;
  }
  return Row;
}

static void printTotals(raw_ostream &OS, const Profile &P,
                        const Timing &Timed) {
  constexpr size_t Width = 13;
  printRow(OS, "",
           columns({"time", "on the GPU", "launches", "DRAM", "arithmetic",
                    "peak memory", "energy"},
                   Width));
  for (auto [Label, Model, Times] :
       {std::tuple("submission", &P.Submission, &Timed.Submission),
        {"reference", &P.Reference, &Timed.Reference}})
    printRow(OS, Label,
             columns({amount(Times->Milliseconds.Value / 1e3, "s"),
                      Times->KernelMilliseconds
                          ? amount(*Times->KernelMilliseconds / 1e3, "s")
                          : "-",
                      std::to_string(Model->Timeline.size()),
                      amount(totalOf(*Model, "dram_bytes"), "B"),
                      amount(totalOf(*Model, "flops"), "FLOP"),
                      amount(Model->PeakBytes, "B"),
                      Model->Drawn ? amount(Model->Drawn->Joules, "J") : "-"},
                     Width));
}

static void printKernels(raw_ostream &OS, StringRef Label,
                         const ModelProfile &Model, size_t MaxRows) {
  constexpr size_t MaxName = 34;
  for (const KernelProfile &K : ArrayRef(Model.Kernels).take_front(MaxRows)) {
    auto Percent = [&](const char *Figure) {
      std::optional<double> Value = lookup(K.Derived, Figure);
      return Value ? format("{0:f0}%", *Value) : "-";
    };
    StringRef Name = bareName(K.Name);
    printRow(
        OS, std::exchange(Label, ""),
        format("{0}  {1,-8} {2}{3}",
               columns({amount(K.Milliseconds / 1e3, "s"),
                        std::to_string(K.Launches), Percent("compute_percent"),
                        Percent("memory_percent"), Percent("dram_percent"),
                        Percent("occupancy_percent")},
                       10),
               K.Bound ? spell(*K.Bound) : "-", Name.take_front(MaxName),
               Name.size() > MaxName ? "..." : ""));
  }
  if (Model.Kernels.size() > MaxRows)
    printRow(OS, "", format("  and {0} more", Model.Kernels.size() - MaxRows));
}

static void printConditions(raw_ostream &OS, const Profile &P) {
  if (P.State && !P.State->Throttled.empty())
    printRow(OS, "throttled",
             format("by {0}{1}", llvm::iterator_range(P.State->Throttled),
                    P.State->Megahertz && P.State->MaxMegahertz
                        ? format(", to {0} of {1} MHz", *P.State->Megahertz,
                                 *P.State->MaxMegahertz)
                        : ""));
  if (P.State && P.State->OtherProcesses)
    printRow(OS, "busy GPU",
             format("{0} other process{1} it, which may bear on every figure",
                    P.State->OtherProcesses,
                    P.State->OtherProcesses == 1 ? " holds" : "es hold"));
  // One cause often takes several parts.
  std::map<std::string, std::vector<std::string>> ByCause;
  for (const auto &[Part, Why] : P.Missing)
    ByCause[Why].push_back(Part);
  for (const auto &[Why, Parts] : ByCause)
    printRow(OS, "missing",
             format("{0}: {1}", llvm::iterator_range(Parts), Why));
}

void printProfile(raw_ostream &OS, const Result &R) {
  const Profile &P = *R.Run->Seen.Profiled;
  if (const std::optional<ProblemFloor> &Least = P.Least;
      Least && Least->Milliseconds && Least->Score && Least->ReferenceScore)
    printRow(OS, "floor",
             format("{0}, to {1}; the submission reaches {2:p0} of that speed, "
                    "the reference {3:p0}",
                    amount(*Least->Milliseconds / 1e3, "s"),
                    Least->Bound == Bottleneck::Compute
                        ? format("do {0} in {1}", amount(Least->Flops, "FLOP"),
                                 Least->Format)
                        : "move " + amount(Least->Bytes, "B"),
                    *Least->Score, *Least->ReferenceScore));
  printConditions(OS, P);
  if (P.Submission.Kernels.empty() && P.Reference.Kernels.empty())
    return;
  printRow(
      OS, "",
      columns({"time", "launches", "compute", "memory", "DRAM", "occupancy"},
              10) +
          "  bound    kernel");
  printKernels(OS, "submission", P.Submission, 4);
  printKernels(OS, "reference", P.Reference, 2);
}

static void printAdvice(raw_ostream &OS, const Result &R) {
  constexpr size_t MaxShown = 3, MaxWidth = 110;
  ArrayRef<Advice> All = R.Run->Seen.Profiled->Ranked;
  for (const Advice &Each : All.take_front(MaxShown)) {
    printMessage(OS, Each.Level, Each.Where,
                 format("{0} [{1}]", Each.Message, Each.Check));
    if (std::string Line = sourceLine(Each.Where, R);
        Each.Where.Line > 1 && !Line.empty())
      OS << format("{0,5} | {1}\n", Each.Where.Line,
                   printable(StringRef(Line).ltrim().take_front(MaxWidth)));
    OS << "      = " << printable(Each.Notes.back().Message) << '\n';
  }
  if (size_t Rest = R.Findings.size() - std::min(All.size(), MaxShown))
    OS << format("{0} more finding{1} in --html and --json\n", Rest,
                 Rest == 1 ? " is" : "s are");
}

namespace {

class SummaryFormat : public Format {
  void print(raw_ostream &OS, ArrayRef<Result> Results,
             const Invocation &Command) const override {
    for (const Result &R : Results) {
      if (!R.Run || !R.Run->Seen.Profiled) {
        textFormat().print(OS, R, Command);
        continue;
      }
      const Evaluation &Run = *R.Run;
      const std::optional<Timing> &Timed = Run.Seen.Timed;
      printVerdict(OS, R);
      if (std::optional<Estimate> Speedup = Run.earnedSpeedup())
        OS << format(", {0:f2}x (95%: {1:f2} to {2:f2})", Speedup->Value,
                     Speedup->Low, Speedup->High);
      OS << ", on "
         << printable(Run.Device.isCpu() ? "the CPU" : Run.Device.Name) << '\n';
      if (!Run.Outcome.Reason.empty())
        printRow(OS, "reason", Run.Outcome.Reason);
      if (const CaseResult *Case = Run.headline())
        printRow(OS, "slowest",
                 format("case {0}, {1}", Case->Number, Case->Name));
      if (Timed && !Run.Device.isCpu())
        printTotals(OS, *Run.Seen.Profiled, *Timed);
      if (Timed && Timed->Contended)
        printRow(OS, "contention", "the GPU had other work between the calls");
      printProfile(OS, R);
      printAdvice(OS, R);
    }
  }
};

} // namespace

const Format &summaryFormat() {
  static const SummaryFormat Instance;
  return Instance;
}

} // namespace kassay
