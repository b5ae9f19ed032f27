// Timing as KernelBench does it: one input, no checks, and the player's word.

#include "Steps.h"

namespace kassay {

using namespace message;

/// A claim that is not a time, or is longer than all the calls took, gives way
/// to the referee's clock.
static Error addTimes(Seat &Player, size_t Most, std::vector<double> &Times) {
  Clock::time_point Start = Clock::now();
  KASSAY_LET(Claims, Player.ask(TimeUpstream{unsigned(Most)}));
  double Own = secondsSince(Start) * 1e3;
  std::vector<double> &Claimed = Claims.Milliseconds;
  Claimed.resize(std::clamp<size_t>(Claimed.size(), 1, Most));
  for (double Each : Claimed)
    Times.push_back(Each > 0 ? std::min(Each, Own) : Own);
  return Error::success();
}

/// Past \p Until it makes do with a few \p Samples, and says how many.
static Expected<ModelTiming> timeOne(Seat &Player, unsigned &Samples,
                                     Deadline Until = Never) {
  constexpr unsigned WarmUps = 3, Few = 3, Traced = 3;
  std::vector<double> Times;
  while (Times.size() < WarmUps + (Clock::now() < Until ? Samples : Few))
    KASSAY_TRY(addTimes(Player, WarmUps + Samples - Times.size(), Times));
  Times.erase(Times.begin(), Times.begin() + WarmUps);
  Samples = Times.size();
  // Tracing adds a microsecond or two to each launch, which upstream's times do
  // not have. Further calls are traced instead.
  KASSAY_TRY(Player.order(Order::Record));
  for (unsigned I = 0; I < Traced; ++I)
    KASSAY_TRY(Player.ask(TimeUpstream()).takeError());
  KASSAY_LET(Ran, Player.ask(StopRecording{Traced}));
  return ModelTiming{.Milliseconds = trimmedMean(Times, /*Trim=*/0),
                     .Activities = std::move(Ran.Activities),
                     .Samples = Spread::of(Times)};
}

Expected<Timing> timeAsUpstream(Match &M, Dealer &Deals) {
  M.Submission.Step = "a timed call";
  Deals.forgetOutputs();
  Timing Result = {.Samples = 100};
  // With gradients on, a call takes more memory than the trials did.
  KASSAY_TRY(M.Reference.order(Order::ReleaseCache));
  KASSAY_TRY(
      timeOne(M.Submission, Result.Samples, M.Job.Hurried ? after(1) : Never)
          .moveInto(Result.Submission));
  KASSAY_TRY(M.Submission.order(Order::ReleaseCache));
  KASSAY_TRY(timeOne(M.Reference, Result.Samples).moveInto(Result.Reference));
  KASSAY_TRY(M.Reference.order(Order::ReleaseCache));
  Result.Speedup =
      ratio(Result.Reference.Milliseconds, Result.Submission.Milliseconds);
  return Result;
}

} // namespace kassay
