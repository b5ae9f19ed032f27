#include "Runs.h"
#include "kassay/Support/JSON.h"
#include "llvm/ADT/STLExtras.h"

namespace kassay {

double passAt(unsigned K, unsigned Samples, unsigned Right) {
  double AllWrong = 1;
  for (unsigned Drawn = 0; Drawn < std::min(K, Samples) && AllWrong > 0;
       ++Drawn)
    AllWrong *= double(Samples - Right - Drawn) / (Samples - Drawn);
  return 1 - AllWrong;
}

namespace {

/// What a group is scored on.
struct Members {
  std::set<ProblemId> Problems;
  std::vector<const ScoredSample *> Samples;
  unsigned Pending = 0;
  std::set<unsigned> PassAt;
};

} // namespace

/// The samples of one problem, by their numbers.
using Tries = std::map<unsigned, Standing>;

/// KernelBench scores sample 0, and estimates pass@k from them all.
static void addModel(const Tries &All, bool Counts, const Members &Of,
                     Score &Into) {
  unsigned Right = llvm::count_if(llvm::make_second_range(All),
                                  std::mem_fn(&Standing::Correct));
  for (unsigned K : Of.PassAt)
    Into.PassAt[std::to_string(K)] += passAt(K, All.size(), Right);
  if (!All.contains(0))
    return;
  const Standing &Is = All.at(0);
  Into.Compiled += Is.Compiled;
  Into.Correct += Is.Correct;
  if (Is.Speedup > 0 && Counts)
    Into.Speedups.push_back(*Is.Speedup);
}

/// KernelGenBench scores the best round, and its pass@k is of the first k.
static void addOperator(const Tries &All, const Members &Of, Score &Into) {
  Standing Best;
  std::optional<unsigned> First;
  for (const auto &[Round, Is] : All) {
    Best = {Best.Compiled || Is.Compiled, Best.Correct || Is.Correct,
            std::max(Best.Speedup, Is.Speedup)};
    if (Is.Correct && !First)
      First = Round;
  }
  for (unsigned K : Of.PassAt)
    Into.PassAt[std::to_string(K)] += First && *First < K;
  Into.Compiled += Best.Compiled;
  Into.Correct += Best.Correct;
  if (Best.Speedup > 0)
    Into.Speedups.push_back(*Best.Speedup);
}

/// Nothing unless every sample has that side.
static std::optional<Score> scoreOf(const Members &Of,
                                    std::optional<Standing> ScoredSample::*Side,
                                    bool IsTimed) {
  std::map<ProblemId, Tries> Problems;
  for (const ScoredSample *S : Of.Samples) {
    if (!(S->*Side))
      return std::nullopt;
    Problems[S->Id][S->Id.Sample] = *(S->*Side);
  }
  if (Problems.empty())
    return std::nullopt;
  Score Made;
  for (const auto &[Id, All] : Problems)
    if (Id.Operator)
      addOperator(All, Of, Made);
    else
      addModel(All, Of.Problems.contains(Id), Of, Made);
  for (double &Sum : llvm::make_second_range(Made.PassAt))
    Sum /= double(Problems.size());
  llvm::sort(Made.Speedups);
  Made.GeometricMean = geometricMean(Made.Speedups);
  if (IsTimed)
    for (double P : {0.0, 0.5, 0.8, 1.0, 1.5, 2.0})
      Made.Fast[format("{0:f1}", P)] =
          double(Made.Speedups.end() - llvm::upper_bound(Made.Speedups, P)) /
          double(Of.Problems.size());
  return Made;
}

static std::vector<std::string> notRun(const Members &Of) {
  std::map<std::string, bool> IsJudged;
  for (const ScoredSample *S : Of.Samples)
    if (S->Id.Operator && S->Ruled)
      IsJudged[*S->Id.Operator] |= S->Ruled != Verdict::Inconclusive;
  std::vector<std::string> Names;
  for (const auto &[Name, Is] : IsJudged)
    if (!Is)
      Names.push_back(Name);
  return Names;
}

static ScoredGroup groupOf(const Origin &From, const Division &Part,
                           const Members &Of) {
  ScoredGroup Made = {From, Part, unsigned(Of.Problems.size()),
                      unsigned(Of.Samples.size()), Of.Pending};
  for (auto [Into, Side] : {std::pair(&Made.Upstream, &ScoredSample::Upstream),
                            {&Made.Audited, &ScoredSample::Audited}}) {
    // With none right, the shares are 0 whether or not it was timed.
    auto Has = [&](auto Test) {
      return llvm::any_of(Of.Samples, [&](const ScoredSample *S) {
        return S->*Side && Test(*(S->*Side));
      });
    };
    *Into = scoreOf(
        Of, Side,
        Has([](const Standing &Is) { return Is.Speedup.has_value(); }) ||
            (From.Device != DeviceInfo::CpuName &&
             !Has([](const Standing &Is) { return Is.Correct; })));
  }
  std::vector<double> Energies, Memories;
  Figures Judged;
  for (const ScoredSample *S : Of.Samples) {
    if (S->Ruled)
      ++Made.Verdicts[spell(*S->Ruled).str()];
    if (S->Ruled != Verdict::Pass)
      continue;
    if (S->Energy > 0)
      Energies.push_back(*S->Energy);
    if (S->Memory > 0)
      Memories.push_back(*S->Memory);
    for (const auto &[Target, Is] : S->Targets) {
      ++Judged[Target];
      Made.Portable[Target] += Is == Fit::Fine;
    }
  }
  for (auto &[Target, Fine] : Made.Portable)
    Fine /= Judged[Target];
  Made.NotRun = notRun(Of);
  Made.Energy = geometricMean(Energies);
  Made.Memory = geometricMean(Memories);
  return Made;
}

Expected<Leaderboard> score(const ReportRequest &Request) {
  KASSAY_LET(Runs, loadRuns(Request));

  // By model, device and the kind of problem, and then by division.
  std::map<std::tuple<std::string, std::string, bool>,
           std::multimap<Division, std::pair<const Origin *, Members>>>
      All;
  for (const LoadedRun &Run : Runs) {
    std::map<Division, Members> Levels;
    for (const ProblemId &Id : Run.Problems)
      Levels[Division::of(Id)].Problems.insert(Id);
    for (const ScoredSample &S : Run.Samples)
      Levels[Division::of(S.Id)].Samples.push_back(&S);
    for (const SampleId &Id : Run.Pending)
      ++Levels[Division::of(Id)].Pending;
    for (auto &[Level, Of] : Levels) {
      ArrayRef<unsigned> Ks =
          Request.PassAt.empty() ? Run.PassAt : Request.PassAt;
      Of.PassAt.insert(Ks.begin(), Ks.end());
      if (Ks.empty())
        Of.PassAt.insert(1);
      All[{Run.From.Model, Run.From.Device, Level.Source.has_value()}].emplace(
          Level, std::pair(&Run.From, std::move(Of)));
    }
  }

  Leaderboard Board;
  for (const auto &[Who, Levels] : All) {
    Members Whole;
    bool Repeats = false;
    for (const auto &[Level, Group] : Levels) {
      const Members &Of = Group.second;
      Board.Groups.push_back(groupOf(*Group.first, Level, Of));
      Repeats |= Levels.count(Level) > 1;
      Whole.Problems.insert(Of.Problems.begin(), Of.Problems.end());
      Whole.PassAt.insert(Of.PassAt.begin(), Of.PassAt.end());
      llvm::append_range(Whole.Samples, Of.Samples);
      Whole.Pending += Of.Pending;
    }
    const auto &[Model, Device, AreOperators] = Who;
    if (Levels.size() > 1 && !Repeats)
      Board.Groups.push_back(groupOf(
          {Model, Device},
          {.Source = AreOperators ? std::optional(AllSources) : std::nullopt},
          Whole));
  }
  for (LoadedRun &Run : Runs)
    llvm::move(Run.Samples, std::back_inserter(Board.Samples));
  return Board;
}

} // namespace kassay
