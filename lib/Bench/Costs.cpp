#include "kassay/Bench/Attempts.h"
#include "kassay/Bench/Scores.h"
#include <set>

namespace kassay {
namespace {

struct ProblemTally {
  unsigned Samples = 0, Right = 0;
  std::optional<unsigned> FirstRound;
  std::optional<double> Speedup;
};

} // namespace

static void addCosts(const Attempt &A, CostReport &Into) {
  Into.Total.Seconds += A.Seconds;
  Into.Total.JudgingSeconds += A.JudgingSeconds;
  if (A.Used)
    Into.Total += *A.Used;
  if (A.Ended == Ending::Failed)
    return;
  ++Into.Tries;
  ++Into.Verdicts[A.Outcome                    ? spell(A.Outcome->Value).str()
                  : A.Ended == Ending::Refused ? "refused"
                  : A.Code.empty()             ? "no_code"
                                               : "not_judged"];
  Into.Unmetered += !A.Used && A.Ended != Ending::Refused;
  Into.SolvedByRound.resize(
      std::max<size_t>(Into.SolvedByRound.size(), A.Round + 1));
}

CostReport reportCosts(const Attempts &All, ArrayRef<unsigned> PassAt) {
  CostReport Made;
  Made.Total.Dollars = 0;
  std::map<ProblemId, ProblemTally> Problems;
  unsigned Most = 1;
  for (const auto &[Id, Rounds] : All) {
    for (const Attempt &Each : Rounds)
      addCosts(Each, Made);
    Made.Pending += !Rounds.empty() && Rounds.back().Ended == Ending::Failed;
    // The model has had no chance at it.
    if (Rounds.empty() || Rounds.front().Ended == Ending::Failed)
      continue;
    ++Made.Samples;
    ProblemTally &Of = Problems[Id];
    Most = std::max(Most, ++Of.Samples);
    auto First = llvm::find_if(Rounds, std::mem_fn(&Attempt::passes));
    if (First == Rounds.end())
      continue;
    ++Of.Right;
    Of.FirstRound = std::min(Of.FirstRound.value_or(UINT_MAX), First->Round);
    Of.Speedup = std::max(Of.Speedup, bestOf(Rounds)->Speedup);
  }

  Made.Problems = Problems.size();
  std::set<unsigned> Ks(PassAt.begin(), PassAt.end());
  if (Ks.empty())
    Ks = {1, Most};
  std::vector<double> Speedups;
  for (const ProblemTally &Of : llvm::make_second_range(Problems)) {
    for (unsigned K : Ks)
      Made.PassAt[std::to_string(K)] +=
          passAt(K, Of.Samples, Of.Right) / Made.Problems;
    Made.Solved += Of.Right > 0;
    for (size_t Round = Of.FirstRound.value_or(UINT_MAX);
         Round < Made.SolvedByRound.size(); ++Round)
      ++Made.SolvedByRound[Round];
    if (Of.Speedup)
      Speedups.push_back(*Of.Speedup);
  }
  Made.GeometricMean = geometricMean(Speedups);
  if (Made.Unmetered)
    Made.Total.Dollars.reset();
  if (Made.Solved == 0)
    return Made;
  const Spending &Total = Made.Total;
  Made.Each = {(Total.Seconds + Total.JudgingSeconds) / Made.Solved};
  if (Made.Unmetered < Made.Tries)
    Made.Each->Tokens = double(Total.total()) / Made.Solved;
  if (Total.Dollars)
    Made.Each->Dollars = *Total.Dollars / Made.Solved;
  return Made;
}

} // namespace kassay
