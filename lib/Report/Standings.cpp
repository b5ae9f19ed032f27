// What `report` prints on a terminal.

#include "Terminal.h"
#include "kassay/Support/JSON.h"
#include "llvm/ADT/StringExtras.h"

using llvm::raw_ostream;

namespace kassay {

static void printList(raw_ostream &OS, StringRef Label, const auto &Entries,
                      auto Show) {
  if (!Entries.empty())
    printRow(OS, Label, llvm::join(llvm::map_range(Entries, Show), ", "));
}

void printVerdictCounts(raw_ostream &OS,
                        const std::map<std::string, unsigned> &Counts) {
  printList(OS, "verdicts", Counts, [](const auto &Each) {
    return format("{0} {1}", Each.second, Each.first);
  });
}

std::vector<std::string> sortedKs(const std::map<std::string, double> &PassAt) {
  std::vector<std::string> Ks;
  llvm::append_range(Ks, llvm::make_first_range(PassAt));
  llvm::sort(Ks,
             [](StringRef A, StringRef B) { return A.compare_numeric(B) < 0; });
  return Ks;
}

static void printScore(raw_ostream &OS, StringRef Label,
                       const std::optional<Score> &Is,
                       ArrayRef<std::string> Ks) {
  if (!Is)
    return;
  std::string Row =
      format("{0,9}{1,9}{2,10}", Is->Compiled, Is->Correct,
             Is->GeometricMean ? format("{0:f3}", *Is->GeometricMean) : "-");
  auto Add = [&](std::optional<double> Share) {
    Row += format("{0,10}", Share ? format("{0:p1}", *Share) : "-");
  };
  for (const char *P : {"0.0", "0.5", "1.0", "2.0"})
    Add(lookup(Is->Fast, P));
  for (const std::string &K : Ks)
    Add(lookup(Is->PassAt, K));
  printRow(OS, Label, Row);
}

static std::string titleOf(const Division &Part) {
  if (Part.Source)
    return Part.Source == AllSources ? "all sources" : *Part.Source;
  return Part.Level ? format("level {0}", *Part.Level) : "all levels";
}

static void printGroup(raw_ostream &OS, const ScoredGroup &G, bool NamesRun) {
  OS << printable(format(
            "{0}{1}{2}, {3}: {4}, {5}{6}",
            NamesRun ? format("{0} ({1})", G.Model, G.Run) : G.Model,
            G.Device.empty() ? "" : " on ", G.Device, titleOf(G),
            counted(G.Problems, G.Source ? "operator" : "problem"),
            counted(G.Samples, "sample"),
            G.Pending ? format("; {0} more are not judged yet", G.Pending)
                      : ""))
     << '\n';
  const std::optional<Score> &Either = G.Audited ? G.Audited : G.Upstream;
  if (!Either)
    return;
  std::vector<std::string> Ks = sortedKs(Either->PassAt);
  std::string Head = " compiled  correct  geo mean    fast_0  fast_0.5    "
                     "fast_1    fast_2";
  for (const std::string &K : Ks)
    Head += format("{0,10}", "pass@" + K);
  printRow(OS, "", Head);
  printScore(OS, G.Source ? "unaudited" : "KernelBench", G.Upstream, Ks);
  printScore(OS, "audited", G.Audited, Ks);

  printVerdictCounts(OS, G.Verdicts);
  if (G.Source != AllSources)
    printList(OS, "not run", G.NotRun, std::identity());
  for (auto [Label, Ratio] :
       {std::pair("energy", G.Energy), {"memory", G.Memory}})
    if (Ratio)
      printRow(OS, Label, format("{0:f2} of the reference's", *Ratio));
  printList(OS, "portable", G.Portable, [](const auto &Each) {
    return format("{0} {1:p0}", Each.first, Each.second);
  });
}

void printStandings(raw_ostream &OS, const Leaderboard &Board) {
  constexpr size_t MaxShown = 20, MaxReason = 200;
  for (const ScoredGroup &G : Board.Groups) {
    printGroup(OS, G, llvm::any_of(Board.Groups, [&](const ScoredGroup &Other) {
                 return &Other != &G && Other.Model == G.Model &&
                        Other.Device == G.Device && Division(Other) == G;
               }));
    size_t Differing = 0;
    for (const ScoredSample &S : Board.Samples)
      if (S.Difference && S.Run == G.Run && Division::of(S.Id) == G &&
          ++Differing <= MaxShown)
        printRow(
            OS, Differing == 1 ? "they differ" : "",
            format("{0}, sample {1}: {2}",
                   S.Id.Operator.value_or(format("problem {0}", S.Id.Number)),
                   S.Id.Sample,
                   StringRef(*S.Difference).take_front(MaxReason)));
    if (Differing > MaxShown)
      printRow(OS, "",
               format("and {0} more, which the other formats list",
                      Differing - MaxShown));
  }
}

} // namespace kassay
