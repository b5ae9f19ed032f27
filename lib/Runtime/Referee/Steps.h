// The steps of a run, each of which has a file of its own.

#ifndef KASSAY_LIB_RUNTIME_REFEREE_STEPS_H
#define KASSAY_LIB_RUNTIME_REFEREE_STEPS_H

#include "Comparison.h"

namespace kassay {

/// The untimed calls. A failure is a Ruled error.
Error runTrials(Match &M, Dealer &Deals, Comparison &Judge);

/// Calls with zones around the tensors. Touching one is a Ruled error.
Error runGuarded(Match &M, Dealer &Deals, Comparison &Judge);

/// A wrong output may come of a fault that outranks it. Returns the graver.
Error lookForOverruns(Match &M, Dealer &Deals, Comparison &Judge,
                      Error Failure);

Expected<Timing> timeModels(Match &M, Dealer &Deals, Comparison &Judge);
Expected<Timing> timeAsUpstream(Match &M, Dealer &Deals);
/// Once the submission's player has gone: times the reference again if it was
/// disturbed, and the baseline if that is another.
Error timeBaselines(Match &M, Dealer &Deals, Timing &Timed);
/// Whether that, or a profile, will need the device alone after the timing and
/// the counters. If not, others need not wait for the calls that are left.
bool isStillToBeMeasured(const Match &M);

/// The least time in which the device can move the bytes that \p Sample must.
double roughFloor(const Match &M, const Dealer &Deals, const Round &Sample);
/// Fails if \p Timed is under the floor, less the inputs that do not matter.
Error demandPossibleTime(Match &M, Dealer &Deals, Comparison &Judge,
                         Timing &Timed);

/// Fills in the report's timing, by the job's protocol.
Error measureTime(Match &M, Dealer &Deals, Comparison &Judge);
/// Counters that are refused leave the verdict alone.
Counters measureCounters(Match &M);

/// The submission's kernels stay left out after this, which a further proof is
/// to be told.
Expected<ProofOfWork> proveWork(Match &M, Dealer &Deals, Comparison &Judge,
                                bool IsSuppressed = false);

/// CUPTI takes a while to schedule the passes of a profile. If the job has one,
/// a player that would be idle does that for as long as this lives.
class PlanningAhead {
public:
  PlanningAhead(const Match &M, Seat &Player);
  PlanningAhead(const PlanningAhead &) = delete;
  ~PlanningAhead();

private:
  Seat *Asked = nullptr;
};

/// Makes the report's profile. Whatever happens here leaves the verdict alone.
void profileModels(Match &M, Dealer &Deals);

/// Does a job that has a ShrinkRequest, and fills in the plan of \p Report.
Error planSizes(const RefereeJob &Job, Seat &Reference, Seat &Submission,
                RefereeReport &Report);

/// Judges each case of an operator as a model is judged. \p Whole has the
/// players, which have been told to load.
Error judgeCases(Match &Whole);

Audit auditProblem(Framework &Torch, const AuditJob &Job);

} // namespace kassay

#endif
