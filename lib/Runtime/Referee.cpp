// The trusted side: the order of a run, and whose fault each failure is.

#include "Match.h"
#include "Roles.h"
#include <sys/time.h>
#include <unistd.h>

namespace kassay {

using namespace message;

static void setAlarm(double Seconds) {
  double Whole = 0;
  double Fraction = std::modf(Seconds, &Whole);
  itimerval Timer = {.it_value = {static_cast<time_t>(Whole),
                                  static_cast<suseconds_t>(Fraction * 1e6)}};
  ::setitimer(ITIMER_REAL, &Timer, nullptr);
}

ProblemTimer::ProblemTimer(double Seconds) { setAlarm(Seconds); }
ProblemTimer::~ProblemTimer() { setAlarm(0); }

namespace {

class Referee {
public:
  Referee(Framework &Torch, const RefereeJob &Job, PlayerProxy &Player)
      : Torch(Torch), Job(Job), Player(Player) {}

  const RefereeReport &judge() {
    try {
      Error Failure = run();
      Report.Outcome = {Verdict::Pass};
      handleAllErrors(
          std::move(Failure),
          [&](Ruled &Early) {
            Report.Outcome = std::move(Early.Outcome);
            if (Early.Cause) {
              Report.Failure = Early.Cause->Kind;
              Report.Recorded = std::move(Early.Cause->Recorded);
            }
          },
          [&](const DriverError &Refusal) {
            Report.Outcome = Ruling::inconclusive(
                Culprit::Machine,
                "the driver fails the referee: " + Refusal.message(),
                /*RetryMayHelp=*/true);
          },
          [&](const llvm::ErrorInfoBase &Other) {
            blameOwnSide(Other.message(),
                         StringRef(Other.message()).contains("out of memory"));
          });
    } catch (const Raised &Exception) {
      blameOwnSide(Exception.Message,
                   Exception.Kind == spell(FailureKind::OutOfMemory));
    }
    return Report;
  }

private:
  /// Once the referee has had all the memory that it needs, a lack of it is
  /// the submission's doing.
  void blameOwnSide(const std::string &Message, bool OutOfMemory) {
    if (!OutOfMemory)
      Report.Outcome = Ruling::inconclusive(Culprit::Problem,
                                            "the problem fails: " + Message);
    else if (ReferenceFits)
      Report.Outcome = {Verdict::RuntimeError,
                        "the submission holds so much memory that the referee "
                        "ran out: " +
                            Message};
    else
      Report.Outcome = Ruling::inconclusive(
          Culprit::Machine, "the problem does not fit this device: " + Message,
          /*RetryMayHelp=*/true);
  }

  void mark(StringRef Name) {
    Report.Seen.Milestones.push_back(
        {Name.str(), secondsSince(Clock::time_point())});
  }

  /// Whatever happens here, the verdict stands.
  Counters count() {
    Player.Step = "the counter pass";
    Expected<Count::Answer> Counted = Player.ask(Count());
    if (!Counted)
      return {toString(Counted.takeError())};
    const std::optional<Timing> &Timed = Report.Seen.Timed;
    if (Counted->DramReadBytes && Counted->DramWriteBytes && Timed &&
        Timed->Submission.KernelMilliseconds)
      Counted->BandwidthPercent =
          100 * (*Counted->DramReadBytes + *Counted->DramWriteBytes) /
          (*Timed->Submission.KernelMilliseconds / 1e3) /
          Job.Problem.Device.PeakBytesPerSecond;
    return *Counted;
  }

  Error run() {
    mark("torch imported");
    Expected<Runner> Opened = Runner::open(Torch, Job.Problem.Device);
    if (!Opened)
      return rule(Ruling::inconclusive(Culprit::Machine,
                                       "cannot open the device: " +
                                           toString(Opened.takeError()),
                                       /*RetryMayHelp=*/true));
    Reference.emplace(std::move(*Opened));
    mark("device opened");
    {
      ProblemTimer Timer(Job.TimeoutSeconds);
      Source = Torch.load(printJSON(encode(Job.Problem)));
      Reference->Subject = Source->reference();
    }
    mark("reference built");

    Match &M = State.emplace(Job, *Reference, *Source, Player, Report);
    Trials &Checks = AllTrials.emplace(M);
    Report.Seen.Checked.emplace();
    // A call may change a model's state, so the weights are taken first.
    bool Hardened = Job.Under == Protocol::Hardened;
    std::optional<Parcel> Weights;
    if (Hardened)
      KASSAY_TRY(
          Weights.emplace(M, Buffer::State).pack(Reference->Subject->state()));
    KASSAY_TRY(Checks.prepare());
    mark("reference run");

    KASSAY_LET(Hello, Player.awaitStart());
    Report.Seen.Sandbox = Hello.Sandbox;
    Report.Untraced = Hello.Untraced;
    KASSAY_TRY(Player.await<Done>().takeError());
    if (Weights) {
      KASSAY_TRY(Weights->share());
      KASSAY_LET(Paired, Player.ask(PairState{Weights->tensors()}));
      Report.Seen.Weights = Paired;
      Weights.reset();
    }
    mark("submission loaded");
    ReferenceFits = true;

    // One trial is kept for after the timing, to catch a model that has by then
    // stopped doing its work.
    bool KeepOne = Hardened && Job.Time && Job.Trials > 1;
    KASSAY_TRY(Checks.judge());
    mark("first trial");
    for (unsigned I = 1 + KeepOne; I < Job.Trials; ++I) {
      KASSAY_TRY(Checks.prepare());
      KASSAY_TRY(Checks.judge());
    }
    mark("checked");
    if (!Job.Time)
      return Error::success();

    KASSAY_LET(Timed, timeModels(M));
    if (KeepOne) {
      KASSAY_TRY(Checks.prepare());
      KASSAY_TRY(Checks.judge());
    }
    Report.Seen.Timed = std::move(Timed);
    mark("timed");
    if (Job.Count && Job.Problem.Device.isGpu()) {
      Report.Seen.Counted = count();
      mark("counted");
    }
    return Error::success();
  }

  Framework &Torch;
  const RefereeJob &Job;
  PlayerProxy &Player;
  RefereeReport Report;
  bool ReferenceFits = false;
  // Members, so that freeing them does not delay the report.
  std::optional<Runner> Reference;
  std::unique_ptr<Problem> Source;
  std::optional<Match> State;
  std::optional<Trials> AllTrials;
};

} // namespace

Error runReferee(Framework &Torch, Channel &Kassay, Channel ToPlayer,
                 Process Keeper) {
  KASSAY_LET(Job, Kassay.receive<RefereeJob>());
  PlayerProxy Player(std::move(ToPlayer), std::move(Keeper), Job);
  Referee Judge(Torch, Job, Player);
  bool Failed = llvm::errorToBool(Kassay.send(Judge.judge()));
  // The end of this process ends the player's, and frees the device faster
  // than destructors would.
  ::_exit(Failed);
}

} // namespace kassay
