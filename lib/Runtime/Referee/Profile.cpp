// The calls of a profile. None is checked, and none bears on the verdict: a
// part that fails is named among those that are missing.

#include "Steps.h"
#include "kassay/Device/Power.h"
#include "llvm/ADT/StringExtras.h"

namespace kassay {

using namespace message;

/// For one request, a player makes some thirty calls, and slowly.
static constexpr double TimeoutsEach = 5;

/// Returns whether \p Step worked.
static bool attempt(Profile &Into, const std::string &Part,
                    llvm::function_ref<Error()> Step) {
  Error Failure = catching(Step);
  if (!Failure)
    return true;
  Into.Missing.try_emplace(Part, toString(std::move(Failure)));
  return false;
}

static Expected<ProblemFloor> weigh(Match &M, Dealer &Deals, const Round &R) {
  KASSAY_LET(Weighed, M.Reference.ask(Weigh()));
  ProblemFloor Least = {double(Weighed.WeightBytes), 2 * Weighed.Products,
                        M.IsWide ? "tf32" : "fp16"};
  for (const Placed &Input : Deals.inputs().storages()) {
    Least.Bytes += double(bytesOf(Input));
    if (Input.DType == "float64")
      Least.Format = "fp64";
  }
  double Written = 0;
  for (const Tensor &Output : R.Wanted.Outputs)
    Written += double(bytesOf(Output));
  // The call is over when its output is in L2.
  Least.Bytes +=
      std::max(Written - double(M.Job.Problem.Device.CacheBytes), 0.0);
  return Least;
}

PlanningAhead::PlanningAhead(const Match &M, Seat &Player) {
  if (M.Job.Profiling &&
      !llvm::errorToBool(Player.post(PlanCounters{M.Job.Profiling->Metrics})))
    Asked = &Player;
}

PlanningAhead::~PlanningAhead() {
  // Counting meets the same failure, and reports it.
  if (Asked)
    consumeError(Asked->await<Done>().takeError());
}

static Error profileKernels(Match &M, Dealer &Deals, Seat &Player,
                            ModelProfile &Into) {
  Profile &Whole = *M.Report.Seen.Profiled;
  KASSAY_TRY(Deals.again(Player).takeError());
  std::optional<PlanningAhead> Next;
  if (&Player == &M.Reference && !M.IsSpent)
    Next.emplace(M, M.Submission);
  KASSAY_LET(Seen, Player.ask(ProfileKernels{M.Job.Profiling->Metrics}));
  if (Seen.Uncounted)
    Whole.Missing.try_emplace("counters", *Seen.Uncounted);
  if (!Seen.Unknown.empty())
    Whole.Missing.try_emplace("metrics", "this chip has no " +
                                             llvm::join(Seen.Unknown, ", "));
  Into = {std::move(Seen.Timeline),
          std::move(Seen.Kernels),
          {},
          Seen.ReplayedByKernel,
          Seen.PeakBytes};
  return Error::success();
}

/// The referee reads the sensor while the player calls its model without pause.
static Expected<EnergyUse> measureEnergy(Match &M, Dealer &Deals, Seat &Player,
                                         PowerSensor &Sensor) {
  double Seconds = M.Job.Profiling->EnergySeconds;
  KASSAY_TRY(Deals.again(Player).takeError());
  KASSAY_TRY(Player.post(Repeat{SettlingSeconds + Seconds + 2 * TickSeconds}));
  Expected<double> Watts =
      meanWatts(Sensor, Seconds, &*M.Report.Seen.Profiled->State);
  Expected<Repeat::Answer> Pace = Player.await<Repeat::Answer>();
  if (!Watts || !Pace)
    return joinErrors(Watts.takeError(), Pace.takeError());
  return EnergyUse{*Watts * Pace->SecondsEach, *Watts};
}

static Error measurePower(Match &M, Dealer &Deals, Profile &Into) {
  constexpr unsigned OwnProcesses = 3;
  KASSAY_LET(Sensor, openPowerSensor());
  GpuConditions &State = Into.State.emplace();
  Sensor->watch(State);
  State.OtherProcesses =
      std::max(Sensor->processes(), OwnProcesses) - OwnProcesses;
  if (M.Job.Profiling->EnergySeconds <= 0)
    return Error::success();
  KASSAY_TRY(meanWatts(*Sensor, TickSeconds).moveInto(State.IdleWatts));
  KASSAY_TRY(measureEnergy(M, Deals, M.Reference, *Sensor)
                 .moveInto(Into.Reference.Drawn));
  if (M.IsSpent)
    return Error::success();
  return measureEnergy(M, Deals, M.Submission, *Sensor)
      .moveInto(Into.Submission.Drawn);
}

/// This comes last, since CUPTI patches the submission's code for it.
static void profileLines(Match &M, Dealer &Deals, Profile &Into) {
  double Busy = 0;
  for (const KernelProfile &Kernel : Into.Submission.Kernels)
    Busy += Kernel.Milliseconds;
  if (M.Job.Profiling->LineMetrics.empty() || !(Busy > 0))
    return;
  Seat &Player = M.Submission;
  // Patched code is up to a few hundred times slower.
  Player.TimeoutSeconds = std::min(Player.TimeoutSeconds, 30 + Busy / 2);
  auto Ask = [&](const ProfileCode &Request,
                 std::vector<CodeProfile> &Places) -> Error {
    KASSAY_TRY(Deals.again(Player).takeError());
    KASSAY_LET(Seen, Player.ask(Request));
    Places = std::move(Seen.Places);
    return Error::success();
  };
  attempt(Into, "samples", [&] { return Ask({{}, Busy}, M.Report.Sampled); });
  attempt(Into, "lines", [&] {
    return Ask({M.Job.Profiling->LineMetrics}, M.Report.Executed);
  });
  M.mark("lines profiled");
}

void profileModels(Match &M, Dealer &Deals) {
  Profile &Into = M.Report.Seen.Profiled.emplace();
  M.Submission.Step = "the profile";
  for (Seat *Player : {&M.Reference, &M.Submission})
    Player->TimeoutSeconds =
        TimeoutsEach * M.Job.TimeoutSeconds + M.Job.Profiling->EnergySeconds;
  if (M.IsSpent) {
    // It may still be launching kernels, beside those of the reference.
    Deals.forgetOutputs();
    M.Submission.dismiss();
    Into.Missing["submission"] =
        "it failed when its kernels were left out for the proof of work, which "
        "--protocol kernelbench does not ask for";
  }
  Round R = {.Observe = false};
  if (!attempt(Into, "counters", [&] { return Deals.open(R, /*Alone=*/true); }))
    return;
  attempt(Into, "floor",
          [&] { return weigh(M, Deals, R).moveInto(Into.Least); });
  if (!M.Job.Problem.Device.isCuda()) {
    Into.Missing["counters"] = "they take an NVIDIA GPU";
    return;
  }

  bool IsRestored = !M.IsSpent && attempt(Into, "counters", [&] {
    return M.Submission.order(Order::Restore);
  });
  attempt(Into, "counters", [&] {
    return profileKernels(M, Deals, M.Reference, Into.Reference);
  });
  if (IsRestored)
    attempt(Into, "counters", [&] {
      return profileKernels(M, Deals, M.Submission, Into.Submission);
    });
  M.mark("profiled");
  attempt(Into, "energy", [&] { return measurePower(M, Deals, Into); });
  M.mark("energy measured");
  Into.Roof = M.Job.Profiling->Known;
  if (!Into.Roof)
    attempt(Into, "ceilings", [&]() -> Error {
      KASSAY_LET(Found, M.Reference.ask(FindCeilings()));
      Into.Roof = Found;
      return Error::success();
    });
  profileLines(M, Deals, Into);
}

} // namespace kassay
