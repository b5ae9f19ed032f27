// The timed calls. The models take turns, so that a change of clock speed or
// temperature falls on both alike.

#include "Match.h"

namespace kassay {

using namespace message;

static constexpr unsigned MinSamples = 3, MinTurns = 3;
static constexpr double TargetError = 0.01;
static constexpr double BudgetSeconds = 0.5;
/// Left out at each end: the host's hiccups.
static constexpr double Trim = 0.2;
static constexpr unsigned UpstreamWarmUps = 4, UpstreamSamples = 100;

namespace {
/// The first calls after the other model's find the GPU in another context and
/// the host's caches cold, which can cost a short call several times its own.
struct Turn {
  unsigned WarmUps = 0, Samples = 1;

  /// For models of which the slower takes \p Milliseconds.
  static Turn fitting(double Milliseconds) {
    constexpr double TurnMilliseconds = 40, MaxCalls = 12;
    auto Calls = static_cast<unsigned>(
        std::clamp(TurnMilliseconds / Milliseconds, 1.0, MaxCalls));
    return {std::min(Calls / 2, 3U), Calls - std::min(Calls / 2, 3U)};
  }
};

class Sampler {
public:
  explicit Sampler(Match &M) : M(M) {}

  Expected<Timing> run() {
    // Tracing adds a microsecond or two to each launch, which upstream's times
    // do not have. Under its protocol, further calls are traced instead.
    if (isUpstream())
      KASSAY_TRY(takeTurns({UpstreamWarmUps, UpstreamSamples}));
    Calls = 0;
    KASSAY_TRY(M.Reference.startTiming());
    KASSAY_TRY(M.Player.order(Order::StartTiming));
    KASSAY_TRY(isUpstream() ? takeTurns({MinSamples, 0}) : sampleEnough());
    Timing Result = summarize();
    KASSAY_TRY(
        M.Reference.stopTiming(Calls).moveInto(Result.Reference.Activities));
    KASSAY_LET(Traced, M.Player.ask(StopTiming{Calls}));
    Result.Submission.Activities = std::move(Traced.Activities);
    return Result;
  }

private:
  bool isUpstream() const { return M.Job.Under == Protocol::KernelBench; }

  Error sampleEnough() {
    Clock::time_point Start = Clock::now();
    KASSAY_TRY(takeTurns({}));
    Turn Each = Turn::fitting(std::max(Reference.back(), Observed.back()));
    unsigned Turns = 1;
    if (Each.WarmUps) {
      Reference = Claimed = Observed = {};
      Turns = 0;
    }
    auto IsEnough = [&] {
      return Reference.size() >= MinSamples &&
             (secondsSince(Start) >= BudgetSeconds ||
              (Turns >= MinTurns &&
               summarize().Speedup.relativeError() <= TargetError));
    };
    for (; !IsEnough(); ++Turns)
      KASSAY_TRY(takeTurns(Each));
    return Error::success();
  }

  /// Where memory is tight, each model gives its own back before the other's
  /// turn, and a first call that does not count takes it again.
  Error takeTurns(Turn Each) {
    if (M.MemoryIsTight) {
      Each.WarmUps = std::max(Each.WarmUps, 1U);
      KASSAY_TRY(M.Player.order(Order::ReleaseCache));
    }
    unsigned Length = Each.WarmUps + Each.Samples;
    Calls += Length;
    for (unsigned I = 0; I < Length; ++I) {
      KASSAY_LET(Milliseconds, timeReference());
      if (I >= Each.WarmUps)
        Reference.push_back(Milliseconds);
    }
    if (M.MemoryIsTight) {
      M.Reference.Subject->dropOutput();
      M.Reference.Torch.releaseCache();
    }
    for (unsigned I = 0; I < Length; ++I) {
      KASSAY_LET(Times, M.Player.time());
      if (I < Each.WarmUps)
        continue;
      // A claim that is not a time counts as none, which the referee's
      // overrules.
      auto [Claim, Own] = Times;
      Claimed.push_back(Claim > 0 ? std::min(Claim, Own) : 0);
      Observed.push_back(Own);
    }
    return Error::success();
  }

  /// Each step of the player's follows a message and a switch of process, which
  /// cost the code after them a few per cent. So do the reference's, then.
  Expected<double> timeReference() {
    KASSAY_TRY(M.Player.ask(Yield{Core}).takeError());
    KASSAY_TRY(M.Reference.arm(M.Job.Under));
    KASSAY_TRY(M.Player.ask(Yield{Core}).takeError());
    ProblemTimer Timer(M.Job.TimeoutSeconds);
    return M.Reference.time();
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
  /// Cores differ in speed, and an idle one wakes slowly. The two processes
  /// take turns, so they can share one.
  int Core = ::sched_getcpu();
  CorePin Pinned{Core};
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
