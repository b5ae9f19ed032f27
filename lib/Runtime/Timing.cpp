// The timed calls. The models take turns, so that a change of clock speed or
// temperature falls on both alike.

#include "Match.h"

namespace kassay {

using namespace message;

static constexpr unsigned MinSamples = 3;
static constexpr double TargetError = 0.01;
static constexpr double BudgetSeconds = 0.5;
/// Left out at each end: the host's hiccups.
static constexpr double Trim = 0.2;
static constexpr unsigned UpstreamWarmUps = 4, UpstreamSamples = 100;

namespace {

class Sampler {
public:
  explicit Sampler(Match &M) : M(M) {}

  Expected<Timing> run() {
    for (unsigned I = 0; I < (isUpstream() ? UpstreamWarmUps : 0); ++I)
      KASSAY_TRY(sample());
    Reference = Claimed = Observed = {};
    Calls = 0;

    KASSAY_TRY(M.Reference.startTiming());
    KASSAY_TRY(M.Player.order(Order::StartTiming));
    Clock::time_point Start = Clock::now();
    do
      KASSAY_TRY(sample());
    while (!isEnough(Start));

    Timing Result = summarize();
    KASSAY_TRY(
        M.Reference.stopTiming(Calls).moveInto(Result.Reference.Activities));
    KASSAY_LET(Traced, M.Player.ask(StopTiming{Calls}));
    Result.Submission.Activities = std::move(Traced.Activities);
    return Result;
  }

private:
  bool isUpstream() const { return M.Job.Under == Protocol::KernelBench; }

  /// Where memory is tight, each model gives its own back before the other's
  /// turn, and a first call that does not count takes it again.
  Error sample() {
    unsigned Repeats = M.MemoryIsTight ? 2 : 1;
    Calls += Repeats;
    if (M.MemoryIsTight)
      KASSAY_TRY(M.Player.order(Order::ReleaseCache));
    Reference.emplace_back();
    for (unsigned I = 0; I < Repeats; ++I) {
      ProblemTimer Timer(M.Job.TimeoutSeconds);
      KASSAY_TRY(M.Reference.arm(M.Job.Under));
      KASSAY_TRY(M.Reference.time().moveInto(Reference.back()));
    }
    if (M.MemoryIsTight) {
      M.Reference.Subject->dropOutput();
      M.Reference.Torch.releaseCache();
    }
    std::pair<double, double> Times;
    for (unsigned I = 0; I < Repeats; ++I)
      KASSAY_TRY(M.Player.time().moveInto(Times));
    // A claim that is not a time counts as none, which the referee's overrules.
    Claimed.push_back(Times.first > 0 ? std::min(Times.first, Times.second)
                                      : 0);
    Observed.push_back(Times.second);
    return Error::success();
  }

  bool isEnough(Clock::time_point Start) const {
    if (isUpstream())
      return Reference.size() >= UpstreamSamples;
    return Reference.size() >= MinSamples &&
           (secondsSince(Start) >= BudgetSeconds ||
            summarize().Speedup.relativeError() <= TargetError);
  }

  Timing summarize() const {
    double Share = isUpstream() ? 0 : Trim;
    Timing Result;
    Result.Samples = Reference.size();
    Result.Reference.Milliseconds = trimmedMean(Reference, Share);
    Result.Submission.Milliseconds = trimmedMean(Claimed, Share);

    // The referee's figure has two messages in it, so it is a little longer.
    constexpr double MessageMilliseconds = 0.25;
    Estimate Own = trimmedMean(Observed, Share);
    double Claim = Result.Submission.Milliseconds.Value;
    if (Claim <= 0 ||
        (!isUpstream() && Claim < 0.95 * Own.Value - MessageMilliseconds)) {
      Result.Submission.Milliseconds = Own;
      Result.ClockOf = "referee";
    }
    Result.Speedup =
        ratio(Result.Reference.Milliseconds, Result.Submission.Milliseconds);
    return Result;
  }

  Match &M;
  std::vector<double> Reference, Claimed, Observed;
  unsigned Calls = 0;
};

} // namespace

Expected<Timing> timeModels(Match &M) {
  M.Player.Step = "a timed call";
  KASSAY_LET(Result, Sampler(M).run());
  double Baseline = totalMilliseconds(Result.Reference.Activities);
  double Total = totalMilliseconds(Result.Submission.Activities);
  if (Baseline > 0)
    Result.Reference.KernelMilliseconds = Baseline;
  if (Total > 0) {
    Result.Submission.KernelMilliseconds = Total;
    Result.OwnShare =
        totalMilliseconds(Result.Submission.Activities, Owner::Submission) /
        Total;
  }
  if (Baseline > 0 && Total > 0)
    Result.KernelSpeedup = Baseline / Total;
  return Result;
}

} // namespace kassay
