// The timed calls. Each is a checked call too, and the models take turns, so
// that a change of clock speed or temperature falls on both alike.

#include "Clocks.h"
#include "Steps.h"
#include "llvm/ADT/STLExtras.h"
#include <cmath>
#include <random>

namespace kassay {

using namespace message;
using namespace clocks;

/// Where the calls are checks, and give no speedup.
static constexpr unsigned MaxSamplesOnCpu = 48;
/// Draws that the reference cannot judge, before the problem counts as broken.
static constexpr unsigned MaxUnfitInARow = 8;
/// For the calls with their drawing and checking.
static constexpr double WallSeconds = 1;

namespace {

struct Sample {
  Variation Kind;
  Clocks Reference, Submission;
};

double median(std::vector<double> Values) {
  llvm::sort(Values);
  return (Values[Values.size() / 2] + Values[(Values.size() - 1) / 2]) / 2;
}

class Sampler {
public:
  Sampler(Match &M, Dealer &Deals, Comparison &Judge)
      : M(M), Deals(Deals), Judge(Judge),
        Shuffler(deriveSeed(M.Job.Seed, "order")) {}

  Expected<Timing> run() {
    for (Seat *Player : {&M.Reference, &M.Submission})
      KASSAY_TRY(Player->order(Order::Record));
    KASSAY_TRY(sampleEnough(M.variations()));
    std::optional<Variation> Slowest = findSlowest();
    if (Slowest) {
      // Afresh, since those samples were picked for being slow.
      Samples.clear();
      for (Seat *Player : {&M.Reference, &M.Submission})
        KASSAY_TRY(Player->order(Order::Record));
      Calls = 0;
      KASSAY_TRY(sampleEnough(*Slowest));
    }
    Timing Result = summarize();
    M.Exposure = meanOf(Samples, [](const Sample &S) {
      return S.Submission.Staging + S.Submission.Observed;
    });
    Result.SlowestOn = Slowest;
    Result.FloorMilliseconds = Floor;

    KASSAY_LET(Theirs, M.Reference.ask(StopRecording()));
    KASSAY_LET(Ours, M.Submission.ask(StopRecording()));
    Result.Reference.Activities = std::move(Theirs.Activities);
    Result.Submission.Activities = std::move(Ours.Activities);
    if (Ours.CallsWithStrays >= std::max(2U, Calls / 5))
      return M.accuse(
          finding::UnjoinedWork,
          format("'{0}' ran on the device outside {1} of {2} timed calls",
                 StringRef(Ours.FirstStray).take_front(200),
                 Ours.CallsWithStrays, Calls));
    KASSAY_TRY(play({.Moved = Round::All, .Observe = false}).takeError());
    return Result;
  }

private:
  /// Nothing if the reference cannot judge the inputs that were drawn.
  Expected<std::optional<Sample>> play(Round R) {
    M.Submission.Step = format("timed call {0}", ++Played);
    if (R.Kind != Variation::Declared)
      M.Submission.Step += format(" ({0} inputs)", spell(R.Kind));
    KASSAY_TRY(Deals.play(R));
    KASSAY_LET(Wrong, Judge.judge(R));
    if (Wrong)
      return rule(
          {Verdict::Incorrect, format("{0}: {1}", M.Submission.Step, *Wrong)});
    UnfitInARow = R.Unfit ? UnfitInARow + 1 : 0;
    if (UnfitInARow == MaxUnfitInARow)
      return fail("{0} in {1} timed calls in a row", *R.Unfit, MaxUnfitInARow);
    if (R.Unfit)
      return std::nullopt;
    if (M.Job.Problem.Device.isCuda())
      Floor = roughFloor(M, Deals, R);
    return Sample{R.Kind, R.Wanted, *R.Got};
  }

  Error sampleEnough(ArrayRef<Variation> Kinds) {
    Clock::time_point Start = Clock::now();
    double Spent = 0, Slower = 0;
    std::vector<Variation> Bag;
    auto IsEnough = [&] {
      // Each kind of input is to be seen twice, unless that takes long.
      size_t Least = std::max<size_t>(
          MinSamples, Slower > 100 ? 0 : Kinds.size() * (Slower > 10 ? 1 : 2));
      return Samples.size() >= Least &&
             (Spent >= BudgetSeconds || secondsSince(Start) >= WallSeconds ||
              (M.Job.Problem.Device.isCpu() &&
               Samples.size() >= MaxSamplesOnCpu) ||
              (Samples.size() >= 2 * MinSamples &&
               summarize().Speedup.relativeError() <= TargetError));
    };
    for (unsigned Turn = 0; !IsEnough(); ++Turn, ++Calls) {
      if (Bag.empty()) {
        Bag = Kinds.vec();
        llvm::shuffle(Bag.begin(), Bag.end(), Shuffler);
      }
      // Whichever goes second finds torch's code in the host's caches. Each
      // goes first as often at a new address as at the last one.
      KASSAY_LET(Taken, play({.Kind = Bag.back(),
                              .Address = Turn / 2,
                              .Observe = false,
                              .IsTimed = true,
                              .SubmissionFirst = (Turn + 1) / 2 % 2 == 1}));
      if (!Taken) {
        Bag.back() = Variation::Declared;
        continue;
      }
      Slower = std::max(Taken->Reference.Observed, Taken->Submission.Observed);
      // The first calls of a recording pay for its buffers.
      if (Turn == 0 && Slower < 100)
        continue;
      Bag.pop_back();
      Spent += Slower / 1e3;
      Samples.push_back(*Taken);
    }
    return Error::success();
  }

  /// A submission may tell easy inputs from hard ones and skip work on the easy
  /// ones. It is then timed on the hardest. Its own time must differ, and not
  /// only as the reference's does.
  std::optional<Variation> findSlowest() const {
    if (!findSlowest([](const Sample &S) { return S.Submission.Observed; }))
      return std::nullopt;
    return findSlowest([](const Sample &S) {
      return S.Submission.Observed / S.Reference.Observed;
    });
  }

  std::optional<Variation> findSlowest(auto Figure) const {
    constexpr double Margin = 1.05, Sigmas = 4;
    std::map<Variation, std::vector<double>> Logarithms;
    for (const Sample &S : Samples)
      Logarithms[S.Kind].push_back(std::log(Figure(S)));
    std::vector<double> Scatter;
    std::map<double, Variation> ByMedian;
    for (const auto &[Kind, Values] : Logarithms) {
      ByMedian[median(Values)] = Kind;
      for (size_t I = 1; I < Values.size(); ++I)
        Scatter.push_back(std::abs(Values[I] - Values[I - 1]));
    }
    double Each = double(Samples.size()) / double(Logarithms.size());
    double Doubt =
        Scatter.empty() ? 0 : Sigmas * median(Scatter) * std::sqrt(2 / Each);
    if (ByMedian.rbegin()->first - ByMedian.begin()->first >
        std::log(Margin) + Doubt)
      return ByMedian.rbegin()->second;
    return std::nullopt;
  }

  Timing summarize() const {
    Timing Result;
    Result.Samples = Samples.size();
    for (auto [Into, Whose] : {std::pair(&Result.Reference, &Sample::Reference),
                               {&Result.Submission, &Sample::Submission}}) {
      std::vector<double> Claims;
      for (const Sample &S : Samples)
        Claims.push_back((S.*Whose).Claimed);
      Into->Milliseconds = trimmedMean(Claims, Trim);
      Into->Samples = Spread::of(Claims);
    }

    // The reference's player tells the truth, which shows what asking costs.
    double Overhead = meanOf(Samples, [](const Sample &S) {
                        return S.Reference.overhead();
                      }).Value;
    Estimate Wait =
        meanOf(Samples, [](const Sample &S) { return S.Reference.Waited; });
    Result.Contended =
        M.Job.Problem.Device.isCuda() && Wait.Value > ContendedMilliseconds;
    Estimate Own = meanOf(Samples, [&](const Sample &S) {
      return std::max(S.Submission.Observed - Overhead, 1e-3);
    });
    Result.RefereeMilliseconds = Own.Value;
    if (std::optional<Estimate> Instead =
            overrule(Result.Submission.Milliseconds, Own)) {
      Result.Submission.Milliseconds = *Instead;
      Result.ClockOf = "referee";
    }
    Result.Speedup =
        ratio(Result.Reference.Milliseconds, Result.Submission.Milliseconds);
    return Result;
  }

  Match &M;
  Dealer &Deals;
  Comparison &Judge;
  std::mt19937_64 Shuffler;
  std::vector<Sample> Samples;
  std::optional<double> Floor;
  unsigned Calls = 0, Played = 0, UnfitInARow = 0;
};

} // namespace

Expected<Timing> timeModels(Match &M, Dealer &Deals, Comparison &Judge) {
  return Sampler(M, Deals, Judge).run();
}

} // namespace kassay
