// An operator's run. Its cases meet one loaded submission, so whatever that
// keeps from one shape is there for the next. Each step is taken for all cases
// before the next, since the later ones leave a player unfit for the earlier.

#include "Steps.h"
#include "llvm/ADT/STLExtras.h"
#include <deque>

namespace kassay {

using namespace message;

namespace {

struct BaselineChoice {
  std::string Name;
  /// Why there is none on this machine.
  std::optional<std::string> Lacking;

  void fields(auto &F) {
    F("name", Name);
    F("lacking", Lacking);
  }
};

void renumber(std::vector<LaunchArgument> &Arguments, unsigned By) {
  for (LaunchArgument &Each : Arguments) {
    if (Each.Pointee && Each.Pointee->Storage)
      *Each.Pointee->Storage += By;
    if (Each.Points && Each.Points->Storage)
      *Each.Points->Storage += By;
    renumber(Each.Members, By);
    renumber(Each.Words, By);
  }
}

void append(Trace &Into, Trace More) {
  if (Into.Launches.size() + More.Launches.size() >= Trace::MaxLaunches)
    return;
  for (Launch &L : More.Launches)
    renumber(L.Arguments, Into.Storages.size());
  llvm::append_range(Into.Launches, More.Launches);
  llvm::append_range(Into.Storages, More.Storages);
}

/// One case, with all that a model's run has.
struct Bout {
  Bout(Match &Whole, const OperatorCase &Posed, RefereeReport &Report)
      : Job(Whole.Job), M{Job,          Whole.Torch,     Whole.Dev,
                          Whole.Source, Whole.Reference, Whole.Submission,
                          Report,       Whole.Turn,      &Posed} {
    Job.Seed = deriveSeed(Job.Seed, "case " + llvm::Twine(Posed.Number));
    Job.Cases.clear();
    Report.Outcome = {Verdict::Pass};
    Report.Seen.Checked.emplace();
  }

  bool passes() const { return M.Report.Outcome.Value == Verdict::Pass; }

  RefereeJob Job;
  Match M;
  Dealer Deals{M};
  Comparison Judge{M, Deals};
};

class Tournament {
public:
  explicit Tournament(Match &Whole) : Whole(Whole), Report(Whole.Report) {}

  Error run() {
    KASSAY_TRY(load());
    Error Failure = play();
    gather();
    return Failure;
  }

private:
  Error load() {
    KASSAY_LET(Baseline, decodeText<BaselineChoice>(Whole.Source.baseline()));
    if (Baseline.Lacking)
      return rule(Ruling::inconclusive(Culprit::Machine,
                                       "not run: " + *Baseline.Lacking));
    Report.Baseline = Baseline.Name;
    KASSAY_TRY(Whole.Reference.await<Done>().takeError());
    KASSAY_TRY(Whole.Submission.await<Done>().takeError());
    KASSAY_LET(Traits, Whole.Submission.ask(Inspect()));
    Whole.mark("submission loaded");
    // The bouts hold on to their reports.
    Report.Cases.resize(Whole.Job.Cases.size());
    for (auto [Posed, Own] : llvm::zip(Whole.Job.Cases, Report.Cases)) {
      Own.Case = {Posed};
      if (Posed.Required || !llvm::is_contained(Traits.Lacks, Posed.Function))
        Waiting.emplace_back(&Posed, &Own);
      else
        Own.Case.Skipped = format("'{0}' is not defined", Posed.Function);
    }
    if (Waiting.empty())
      return rule({Verdict::CompileError, *Report.Cases.front().Case.Skipped});
    return Error::success();
  }

  /// Whether the submission's player can take another case after \p Early.
  bool survives(const Ruled &Early) {
    bool IsContained =
        Early.Cause
            ? llvm::is_contained({FailureKind::Exception, FailureKind::Build,
                                  FailureKind::BadOutput},
                                 Early.Cause->Kind)
            : Early.Outcome.Value == Verdict::Incorrect;
    return IsContained &&
           !llvm::errorToBool(Whole.Submission.order(Order::Synchronize));
  }

  /// A ruling against the case is noted, and is an error only if it ends the
  /// run.
  Error take(Bout &B, llvm::function_ref<Error(Bout &)> Step) {
    if (Present && Present != &B)
      Present->Deals.stepAside();
    Present = &B;
    RefereeReport &Own = B.M.Report;
    return handleErrors(
        catching([&] { return Step(B); }),
        [&](std::unique_ptr<Ruled> Early) -> Error {
          Own.Outcome = Early->Outcome;
          Own.Case.Ruled = Own.Outcome.Value;
          Early->Outcome.Reason =
              format("{0}: {1}", B.M.Posed->Name, Own.Outcome.Reason);
          bool GoesOn = survives(*Early);
          // The gravest stands, and of equals the first.
          if (!Worst || Early->Outcome.Value < Worst->Outcome.Value)
            Worst = std::move(Early);
          return GoesOn ? Error::success() : Error(std::move(Worst));
        },
        [&](std::unique_ptr<llvm::ErrorInfoBase> Other) -> Error {
          // What a submission has been shown to get wrong is not in doubt.
          if (Worst)
            return Error(std::move(Worst));
          Report.Careful.InRange |= Own.Careful.InRange;
          if (!Other->isA<ReferenceFailure>())
            return Error(std::move(Other));
          return llvm::make_error<ReferenceFailure>(
              format("{0}: {1}", B.M.Posed->Name, Other->message()),
              static_cast<ReferenceFailure &>(*Other).OutOfMemory);
        });
  }

  /// Takes \p Step for the cases that still pass, and that \p Wants it.
  Error takeAll(llvm::function_ref<bool(const Bout &)> Wants,
                llvm::function_ref<Error(Bout &)> Step) {
    for (Bout &B : Bouts)
      if (B.passes() && Wants(B))
        KASSAY_TRY(take(B, Step));
    return Error::success();
  }

  Error check() {
    for (auto [Posed, Own] : Waiting)
      KASSAY_TRY(
          take(Bouts.emplace_back(Whole, *Posed, *Own), [](Bout &B) -> Error {
            if (Error Failure = runTrials(B.M, B.Deals, B.Judge))
              return lookForOverruns(B.M, B.Deals, B.Judge, std::move(Failure));
            B.M.Report.Case.Ruled = Verdict::Pass;
            return Error::success();
          }));
    Whole.ReferenceFits = true;
    Whole.mark("checked");
    return Error::success();
  }

  /// The players are to have that case's inputs, for calls that draw none.
  static Error seat(Bout &B) {
    Round R = {.Observe = false};
    return B.Deals.play(R);
  }

  Error time() {
    auto IsDue = [](const Bout &B) { return B.passes() && B.M.Posed->Timed; };
    if (llvm::none_of(Bouts, IsDue))
      return Error::success();
    Whole.Turn.own();
    Whole.mark("turn taken");
    KASSAY_TRY(takeAll(IsDue, [&](Bout &B) -> Error {
      if (!B.M.isHardened())
        KASSAY_TRY(seat(B));
      KASSAY_TRY(measureTime(B.M, B.Deals, B.Judge));
      if (!Headline || millisecondsOf(B) > millisecondsOf(*Headline))
        Headline = &B;
      return Error::success();
    }));
    Whole.mark("timed");
    return Error::success();
  }

  static double millisecondsOf(const Bout &B) {
    return B.M.Report.Seen.Timed->Submission.Milliseconds.Value;
  }

  Error prove() {
    bool IsSuppressed = false;
    auto HasKernels = [&](const Bout &B) {
      return !Whole.IsSpent && B.M.Report.Computes &&
             llvm::any_of(B.M.checked().Activities, isOwnKernel);
    };
    KASSAY_TRY(takeAll(HasKernels, [&](Bout &B) -> Error {
      KASSAY_TRY(
          proveWork(B.M, B.Deals, B.Judge, std::exchange(IsSuppressed, true))
              .moveInto(B.M.Report.Seen.Proved));
      Whole.IsSpent = B.M.IsSpent;
      return Error::success();
    }));
    excuseTrivialCases();
    Whole.mark("work proved");
    return Error::success();
  }

  /// A small case may leave a kernel nothing to do, as when it scales by one or
  /// joins one tensor.
  void excuseTrivialCases() {
    auto Shows = [](const Bout &B, bool KernelsMatter) {
      const std::optional<ProofOfWork> &Proved = B.M.Report.Seen.Proved;
      return Proved && Proved->KernelsMatter == KernelsMatter;
    };
    if (llvm::none_of(Bouts, [&](const Bout &B) { return Shows(B, true); }))
      return;
    for (Bout &B : Bouts) {
      if (B.M.Posed->Timed || !Shows(B, false))
        continue;
      B.M.Report.Seen.Proved.reset();
      std::erase_if(B.M.Report.Findings, [](const Finding &F) {
        return F.Check == finding::DiscardedKernel ||
               F.Check == finding::TokenKernel;
      });
    }
  }

  Error play() {
    const RefereeJob &Job = Whole.Job;
    KASSAY_TRY(check());
    if (Job.Time)
      KASSAY_TRY(time());
    if (Worst)
      return Error(std::move(Worst));
    auto IsHeadline = [&](const Bout &B) { return &B == Headline; };
    if (Job.Count && Job.Problem.Device.isCuda())
      KASSAY_TRY(takeAll(IsHeadline, [](Bout &B) -> Error {
        KASSAY_TRY(seat(B));
        B.M.Report.Seen.Counted = measureCounters(B.M);
        return Error::success();
      }));
    if (Headline && llvm::none_of(Bouts, [](const Bout &B) {
          return isStillToBeMeasured(B.M);
        }))
      Whole.Turn.share();
    if (Job.Guard)
      KASSAY_TRY(
          takeAll([](const Bout &B) { return B.M.Report.Computes; },
                  [](Bout &B) { return runGuarded(B.M, B.Deals, B.Judge); }));
    if (Job.Prove && Whole.isHardened())
      KASSAY_TRY(prove());
    if (Job.Profiling)
      KASSAY_TRY(takeAll(IsHeadline, [&](Bout &B) {
        B.M.IsSpent = Whole.IsSpent;
        profileModels(B.M, B.Deals);
        return Error::success();
      }));
    if (Whole.isHardened())
      KASSAY_TRY(takeAll(
          [](const Bout &B) { return B.M.Report.Seen.Timed.has_value(); },
          [](Bout &B) {
            return timeBaselines(B.M, B.Deals, *B.M.Report.Seen.Timed);
          }));
    return Worst ? Error(std::move(Worst)) : Error::success();
  }

  /// Moves to the whole what is not of one case alone.
  void gather() {
    for (Bout &B : Bouts) {
      RefereeReport &Own = B.M.Report;
      Own.Seen.Milestones.clear();
      // A player's faults add up, so the last list has them all.
      if (!Own.Recorded.Faults.empty())
        Report.Recorded.Faults = std::move(Own.Recorded.Faults);
      Own.Recorded = {};
      append(Report.Guarded, std::exchange(Own.Guarded, {}));
    }
    if (!Headline)
      return;
    RefereeReport &Own = Headline->M.Report;
    Report.Case = Own.Case;
    Report.Seen.Timed = Own.Seen.Timed;
    Report.Seen.Counted = Own.Seen.Counted;
    Report.Seen.Profiled = std::exchange(Own.Seen.Profiled, {});
    Report.Sampled = std::exchange(Own.Sampled, {});
    Report.Executed = std::exchange(Own.Executed, {});
  }

  Match &Whole;
  RefereeReport &Report;
  std::vector<std::pair<const OperatorCase *, RefereeReport *>> Waiting;
  std::deque<Bout> Bouts;
  /// The one whose inputs the players have, and the slowest that was timed.
  Bout *Present = nullptr, *Headline = nullptr;
  std::unique_ptr<Ruled> Worst;
};

} // namespace

Error judgeCases(Match &Whole) { return Tournament(Whole).run(); }

} // namespace kassay
