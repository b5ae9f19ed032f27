// The figures of a submission that has passed its trials.

#include "Steps.h"
#include "llvm/ADT/STLExtras.h"

namespace kassay {

using namespace message;

static void addKernelTimes(Timing &Timed) {
  double Baseline = totalMilliseconds(Timed.Reference.Activities);
  double Total = totalMilliseconds(Timed.Submission.Activities);
  if (Baseline > 0)
    Timed.Reference.KernelMilliseconds = Baseline;
  if (Total > 0) {
    Timed.Submission.KernelMilliseconds = Total;
    Timed.OwnShare =
        totalMilliseconds(Timed.Submission.Activities, Owner::Submission) /
        Total;
  }
  if (Baseline > 0 && Total > 0)
    Timed.KernelSpeedup = Baseline / Total;
}

static Error time(Match &M, Dealer &Deals, Comparison &Judge) {
  if (!M.isHardened())
    return timeAsUpstream(M, Deals).moveInto(M.Report.Seen.Timed);
  // Cores differ in speed, and an idle one wakes slowly. The players take
  // turns, so they can share one.
  std::optional<CorePin> Pinned;
  if (M.Job.Problem.Device.isCuda()) {
    Deals.Core = ::sched_getcpu();
    Pinned.emplace(*Deals.Core);
  }
  KASSAY_LET(Timed, timeModels(M, Deals, Judge));
  KASSAY_TRY(demandPossibleTime(M, Deals, Judge, Timed));
  M.Report.Seen.Timed = std::move(Timed);
  Deals.Core.reset();
  return Error::success();
}

Error measureTime(Match &M, Dealer &Deals, Comparison &Judge) {
  KASSAY_TRY(time(M, Deals, Judge));
  addKernelTimes(*M.Report.Seen.Timed);
  return Error::success();
}

Counters measureCounters(Match &M) {
  M.Submission.Step = "the counter pass";
  bool Formats = M.isHardened() && M.IsWide;
  Expected<Count::Answer> Counted = [&] {
    PlanningAhead Meanwhile(M, M.Reference);
    return M.Submission.ask(Count{Formats});
  }();
  if (!Counted)
    return {toString(Counted.takeError())};
  // The problem may narrow its own operands.
  if (!Counted->NarrowFormats.empty()) {
    auto Theirs = llvm::expectedToOptional(M.Reference.ask(Count{Formats}));
    std::erase_if(Counted->NarrowFormats, [&](const std::string &Format) {
      return !Theirs || Theirs->Unavailable ||
             llvm::is_contained(Theirs->NarrowFormats, Format);
    });
  }
  const std::optional<Timing> &Timed = M.Report.Seen.Timed;
  if (Counted->DramReadBytes && Counted->DramWriteBytes && Timed &&
      Timed->Submission.KernelMilliseconds)
    Counted->BandwidthPercent =
        100 * (*Counted->DramReadBytes + *Counted->DramWriteBytes) /
        (*Timed->Submission.KernelMilliseconds / 1e3) /
        M.Job.Problem.Device.PeakBytesPerSecond;
  return *Counted;
}

} // namespace kassay
