// Times the reference with no submission beside it: when the GPU was busy, and
// for a baseline other than eager PyTorch.

#include "Clocks.h"
#include "Steps.h"

namespace kassay {

using namespace message;
using namespace clocks;

/// The reference's player by itself, called as it is in a round.
static Expected<std::vector<Clocks>> sampleAlone(Dealer &Deals) {
  constexpr unsigned WarmUps = 2;
  std::vector<Clocks> Samples;
  Clock::time_point Start;
  auto Claims = [&] {
    return meanOf(Samples, [](const Clocks &C) { return C.Claimed; });
  };
  for (unsigned Turn = 0;; ++Turn) {
    if (Turn == WarmUps)
      Start = Clock::now();
    Round R = {.Address = Turn, .Observe = false};
    KASSAY_TRY(Deals.open(R, /*Alone=*/true));
    if (Turn >= WarmUps)
      Samples.emplace_back(R.Wanted);
    if (Samples.size() >= MinSamples &&
        (secondsSince(Start) >= BudgetSeconds ||
         (Samples.size() >= 3 * MinSamples &&
          Claims().relativeError() <= TargetError / 2)))
      return Samples;
  }
}

static bool wantsOtherBaseline(const RefereeJob &Job) {
  return Job.Baseline != BaselineKind::Eager && !Job.KnowsBaseline;
}

static bool hasBaselinesToTime(const Match &M) {
  const std::optional<Timing> &Timed = M.Report.Seen.Timed;
  return Timed && M.isHardened() &&
         (Timed->Contended || wantsOtherBaseline(M.Job));
}

bool isStillToBeMeasured(const Match &M) {
  return M.Job.Profiling || hasBaselinesToTime(M);
}

Error timeBaselines(Match &M, Dealer &Deals, Timing &Timed) {
  auto Claimed = [](const Clocks &C) { return C.Claimed; };
  if (hasBaselinesToTime(M)) {
    Deals.forgetOutputs();
    M.Submission.dismiss();
    KASSAY_TRY(M.Reference.order(Order::Record));
  }
  if (Timed.Contended) {
    KASSAY_LET(Quiet, sampleAlone(Deals));
    // If the GPU is now free, a kernel of the submission's may have been
    // running all along, and at work from the moment that the inputs were
    // written.
    Estimate Wait = meanOf(Quiet, [](const Clocks &C) { return C.Waited; });
    if (Wait.Value <= ContendedMilliseconds) {
      Timed.Reference.Milliseconds = meanOf(Quiet, Claimed);
      Timed.Submission.Milliseconds = M.Exposure;
      Timed.ClockOf = "referee";
      Timed.Speedup =
          ratio(Timed.Reference.Milliseconds, Timed.Submission.Milliseconds);
    }
  }
  Timed.Baselines = {{BaselineKind::Eager, Timed.Reference.Milliseconds}};
  if (!wantsOtherBaseline(M.Job))
    return Error::success();
  M.Built.Baseline = M.Job.Baseline;
  M.Reference.TimeoutSeconds = BuildAllowanceSeconds;
  KASSAY_TRY(M.Reference.ask(Load{M.Built}).takeError());
  // The first call compiles, which others need not wait for.
  M.Turn.share();
  Round First = {.Observe = false};
  KASSAY_TRY(Deals.open(First, /*Alone=*/true));
  M.Turn.own();
  KASSAY_TRY(M.Reference.order(Order::Record));
  KASSAY_LET(Other, sampleAlone(Deals));
  Timed.Baselines.push_back({M.Job.Baseline, meanOf(Other, Claimed)});
  return Error::success();
}

} // namespace kassay
