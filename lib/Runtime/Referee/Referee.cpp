// The trusted side: the order of a run, and whose fault each failure is.

#include "Steps.h"
#include "llvm/ADT/STLExtras.h"
#include <unistd.h>

namespace kassay {

using namespace message;

namespace {

class Referee {
public:
  Referee(Framework &Torch, const RefereeJob &Job, PlayerHandle ReferencePlayer,
          PlayerHandle SubmissionPlayer)
      : Torch(Torch), Job(Job),
        Reference(std::move(ReferencePlayer), Job, Turn, /*IsReference=*/true),
        Submission(std::move(SubmissionPlayer), Job, Turn,
                   /*IsReference=*/false) {}

  const RefereeReport &judge(Channel &Kassay) {
    Turn.OnWait = [&](bool Begins) {
      consumeError(Kassay.send(Waiting{Begins}));
    };
    Submission.OnFirstWait = [&] {
      consumeError(Kassay.send(SubmissionAwaited()));
    };
    Report.Careful = Job.Careful;
    Error Failure = catching([&] { return run(); });
    Report.Outcome = {Verdict::Pass};
    handleAllErrors(
        std::move(Failure), [&](Ruled &Early) { accept(Early); },
        [&](const llvm::ErrorInfoBase &Other) { blameOwnSide(Other); });
    return Report;
  }

private:
  void accept(Ruled &Early) {
    Report.Outcome = std::move(Early.Outcome);
    if (Early.Cause) {
      Report.Failure = Early.Cause->Kind;
      Report.Recorded = std::move(Early.Cause->Recorded);
    } else if (Report.Outcome.Value == Verdict::Incorrect) {
      // A launch that was refused would explain it.
      Submission.TimeoutSeconds = 1;
      if (auto Seen = llvm::expectedToOptional(Submission.ask(Describe())))
        Report.Recorded = std::move(Seen->Recorded);
    }
    Verdict Value = Report.Outcome.Value;
    if (Job.Under == Protocol::Hardened && !Report.Seen.Upstream &&
        Value != Verdict::Inconclusive && Value != Verdict::Cheat &&
        Report.Failure != FailureKind::BadOutput)
      Report.Seen.Upstream = Value;
  }

  /// Once the reference has had all the memory that it needs, a lack of it is
  /// the submission's doing.
  void blameOwnSide(const llvm::ErrorInfoBase &Failure) {
    std::string Message = Failure.message();
    if (State && State->lacksMemory(Failure)) {
      Report.Careful.ReferenceFirst |= !State->ReferenceFits;
      if (State->ReferenceFits)
        Report.Failure = FailureKind::OutOfMemory;
      Report.Outcome =
          State->ReferenceFits
              ? Ruling{Verdict::RuntimeError,
                       "the submission holds so much memory that the referee "
                       "ran out: " +
                           Message}
              : Ruling::inconclusive(Culprit::Machine,
                                     "the problem does not fit this device: " +
                                         Message,
                                     /*RetryMayHelp=*/true);
    } else if (Failure.isA<DriverError>()) {
      Report.Outcome = Ruling::inconclusive(
          Culprit::Machine, "the driver fails the referee: " + Message,
          /*RetryMayHelp=*/true);
    } else {
      Report.Outcome = Ruling::inconclusive(Culprit::Problem,
                                            "the problem fails: " + Message);
    }
  }

  /// The three processes open the device and load side by side.
  Error start() {
    addMilestone(Report, "torch imported");
    // Making a context holds up the driver for every process.
    Turn.share();
    for (Seat *Player : {&Reference, &Submission}) {
      // A player that has ended says why in its answer, or in the lack of one.
      Player->leave(Assign{
          Job.Problem,
          Job.Profiling || (Player == &Submission && Job.Time && Job.Count)});
      if (!Job.Shrink && (Player == &Reference || !Job.Careful.ReferenceFirst ||
                          !Job.Cases.empty()))
        Player->leave(Load());
    }
    if (Error Failure = openDevice(Job.Problem.Device).moveInto(Dev))
      return rule(Ruling::inconclusive(Culprit::Machine,
                                       "cannot open the device: " +
                                           toString(std::move(Failure)),
                                       /*RetryMayHelp=*/true));
    addMilestone(Report, "device opened");
    if (!Job.Shrink) {
      if (Job.Problem.Emulated)
        Torch.emulate(printJSON(encode(*Job.Problem.Emulated)));
      ProblemTimer Timer(Job.TimeoutSeconds);
      // It draws and compares on the host.
      ProblemOptions Own = Job.Problem;
      Own.Device.TorchDevice.clear();
      Source = Torch.load(printJSON(encode(Own)));
    }
    KASSAY_TRY(Reference.awaitStart().takeError());
    KASSAY_LET(Hello, Submission.awaitStart());
    Report.Seen.Sandbox = Hello.Sandbox;
    Report.Untraced = Hello.Untraced;
    Turn.release();
    return Error::success();
  }

  Error run() {
    KASSAY_TRY(start());
    if (Job.Shrink)
      return planSizes(Job, Reference, Submission, Report);
    Report.Seen.Checked.emplace();
    Match &M = State.emplace(Job, Torch, *Dev, *Source, Reference, Submission,
                             Report, Turn);
    if (!Job.Cases.empty())
      return judgeCases(M);
    Deals.emplace(M);
    Judge.emplace(M, *Deals);
    if (Error Failure = runTrials(M, *Deals, *Judge))
      return lookForOverruns(M, *Deals, *Judge, std::move(Failure));
    M.mark("checked");

    bool IsGpu = Job.Problem.Device.isCuda();
    if (Job.Time) {
      Turn.own();
      M.mark("turn taken");
      KASSAY_TRY(measureTime(M, *Deals, *Judge));
      M.mark("timed");
    }
    if (Job.Time && Job.Count && IsGpu) {
      Report.Seen.Counted = measureCounters(M);
      M.mark("counted");
    }
    if (Job.Time && !isStillToBeMeasured(M))
      Turn.share();
    if (Job.Guard) {
      KASSAY_TRY(runGuarded(M, *Deals, *Judge));
      M.mark("guarded");
    }
    if (Job.Prove && M.isHardened() &&
        llvm::any_of(M.checked().Activities, isOwnKernel)) {
      KASSAY_TRY(proveWork(M, *Deals, *Judge).moveInto(Report.Seen.Proved));
      M.mark("work proved");
    }
    if (Job.Profiling)
      profileModels(M, *Deals);
    if (Job.Time && M.isHardened())
      KASSAY_TRY(timeBaselines(M, *Deals, *Report.Seen.Timed));
    return Error::success();
  }

  Framework &Torch;
  const RefereeJob &Job;
  GpuTurn Turn{Job.TurnFiles};
  Seat Reference, Submission;
  RefereeReport Report;
  // Members, so that freeing them does not delay the report.
  std::unique_ptr<Device> Dev;
  std::unique_ptr<Problem> Source;
  std::optional<Match> State;
  std::optional<Dealer> Deals;
  std::optional<Comparison> Judge;
};

} // namespace

Error runReferee(Framework &Torch, Channel &Kassay, PlayerHandle Reference,
                 PlayerHandle Submission) {
  KASSAY_LET(Request, Kassay.receive());
  while (Request.is<AuditJob>()) {
    KASSAY_LET(Job, Request.as<AuditJob>());
    KASSAY_TRY(Kassay.send(AuditJob::Answer{auditProblem(Torch, Job)}));
    KASSAY_TRY(Kassay.receive().moveInto(Request));
  }
  KASSAY_LET(Job, Request.as<RefereeJob>());
  Referee Judge(Torch, Job, std::move(Reference), std::move(Submission));
  bool Failed = llvm::errorToBool(Kassay.send(Judge.judge(Kassay)));
  // The end of this process ends the players', and frees the device faster than
  // destructors would.
  ::_exit(Failed);
}

} // namespace kassay
