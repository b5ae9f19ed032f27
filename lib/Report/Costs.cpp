// What `generate` prints on a terminal.

#include "Terminal.h"

namespace kassay {

static std::string showDollars(double Dollars) {
  return format(Dollars < 1 ? "${0:f4}" : "${0:f2}", Dollars);
}

void printCosts(llvm::raw_ostream &OS, const CostReport &Of) {
  OS << printable(format(
            "{0}: {1}, {2}, {3}{4}", Of.Model, counted(Of.Problems, "problem"),
            counted(Of.Samples, "sample"), counted(Of.Tries, "attempt"),
            Of.Pending ? format("; {0} still lack an answer", Of.Pending) : ""))
     << '\n';
  if (Of.Tries == 0)
    return;
  std::string Solved = format("{0} of {1}", Of.Solved, Of.Problems);
  for (const std::string &K : sortedKs(Of.PassAt))
    Solved += format(", pass@{0} {1:p1}", K, Of.PassAt.at(K));
  if (Of.GeometricMean)
    Solved += format(", {0:f2}x in the geometric mean", *Of.GeometricMean);
  printRow(OS, "solved", Solved);
  if (Of.SolvedByRound.size() > 1)
    printRow(OS, "by round",
             format("{0}", llvm::iterator_range(Of.SolvedByRound)));
  printVerdictCounts(OS, Of.Verdicts);

  const Spending &Total = Of.Total;
  auto Part = [](uint64_t Count, StringRef What) {
    return Count ? format(" ({0:N} {1})", Count, What) : "";
  };
  printRow(OS, "tokens",
           format("{0:N} in{1}, {2:N} out{3}{4}", Total.Input,
                  Part(Total.Cached, "cached"), Total.Output,
                  Part(Total.Reasoning, "of reasoning"),
                  Of.Unmetered ? format("; {0} reported none",
                                        counted(Of.Unmetered, "attempt"))
                               : ""));
  printRow(OS, "money",
           Total.Dollars  ? showDollars(*Total.Dollars)
           : Of.Unmetered ? "unknown"
                          : "unknown; --price gives it");
  printRow(OS, "time",
           format("{0:f1} s writing, {1:f1} s judging", Total.Seconds,
                  Total.JudgingSeconds));
  if (Of.Each)
    printRow(
        OS, "per success",
        format("{0}{1}{2:f1} s",
               Of.Each->Tokens
                   ? format("{0:N} tokens, ",
                            uint64_t(std::llround(*Of.Each->Tokens)))
                   : "",
               Of.Each->Dollars ? showDollars(*Of.Each->Dollars) + ", " : "",
               Of.Each->Seconds));
}

} // namespace kassay
