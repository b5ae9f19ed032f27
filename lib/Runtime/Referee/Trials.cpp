// The untimed calls: the problem as it is declared, and then with other
// parameters, other inputs and other addresses.

#include "Steps.h"
#include "llvm/ADT/STLExtras.h"

namespace kassay {

using namespace message;

namespace {

class Trials {
public:
  Trials(Match &M, Dealer &Deals, Comparison &Judge)
      : M(M), Deals(Deals), Judge(Judge) {}

  Error run() {
    KASSAY_TRY(begin());
    M.mark("first trial");
    for (unsigned I = 1; I < M.Job.Trials; ++I)
      KASSAY_TRY(require(declared()));
    IsAsUpstream = false;
    if (M.isHardened()) {
      KASSAY_TRY(varyParameters());
      M.mark("parameters varied");
      KASSAY_TRY(varyInputs());
      if (!M.Built.Dropout) {
        M.Built.Dropout = true;
        KASSAY_TRY(require(rebuildAndTry(Weights)));
      }
      KASSAY_TRY(moveInputs());
    }
    KASSAY_LET(Theirs, M.Reference.ask(Describe()));
    KASSAY_LET(Ours, M.Submission.ask(Describe()));
    M.Report.ReferenceOperators = std::move(Theirs.Operators);
    M.Report.Recorded = std::move(Ours.Recorded);
    M.checked().Operators = std::move(Ours.Operators);
    KASSAY_TRY(M.Reference.ask(StopRecording()).takeError());
    KASSAY_LET(Traced, M.Submission.ask(StopRecording()));
    M.checked().Activities = std::move(Traced.Activities);
    return Error::success();
  }

private:
  Error require(Expected<Complaint> Wrong) {
    if (!Wrong || !*Wrong)
      return Wrong.takeError();
    return rule({Verdict::Incorrect, **Wrong});
  }

  /// Names the next call, with all that sets it apart from the declared ones.
  void announce(const Round &R) {
    std::vector<std::string> Changes;
    if (M.Built.Weights != Parameters::Initial)
      Changes.emplace_back("parameters moved off one and zero");
    if (!M.Built.Dropout)
      Changes.emplace_back("no dropout");
    if (R.Kind != Variation::Declared)
      Changes.push_back(format("{0} inputs", spell(R.Kind)));
    if (R.Moved)
      Changes.emplace_back("a new address");
    M.Submission.Step = format("trial {0}", M.checked().TrialsPassed + 1);
    if (!Changes.empty())
      M.Submission.Step += format(" ({0})", llvm::iterator_range(Changes));
  }

  Round next(Variation Kind = Variation::Declared) {
    return {.Kind = Kind,
            .Address = Deals.rounds(),
            .OnHost = IsAsUpstream && M.Job.Problem.ExactSeeds};
  }

  /// Whether the reference has changed since it was built.
  Expected<bool> hasState() {
    if (M.Posed)
      return false;
    KASSAY_LET(Traits, M.Reference.ask(Inspect()));
    return Traits.Revision != Revision;
  }

  Error noteUpstream(Round &R) {
    std::optional<Verdict> &Noted = M.Report.Seen.Upstream;
    // It does not seed again between the models.
    std::optional<Play> Other;
    if (M.IsRandom && M.Posed)
      return Error::success();
    if (M.IsRandom) {
      // A further call would put a model with state out of step.
      KASSAY_LET(Moved, hasState());
      if (Moved) {
        Noted = Verdict::Incorrect;
        return Error::success();
      }
      Deals.detach(R.Wanted);
      KASSAY_TRY(Deals.again(M.Reference).moveInto(Other));
    }
    if (Noted != Verdict::Incorrect)
      Noted =
          Judge.passesUpstream(Other.value_or(R.Wanted).Outputs, R.Got->Outputs)
              ? Verdict::Pass
              : Verdict::Incorrect;
    return Error::success();
  }

  /// Closes and judges an open round.
  Expected<Complaint> finish(Round &R) {
    if (R.Unfit && R.Kind == Variation::Declared &&
        M.Built.Weights == Parameters::Initial)
      return fail("{0}", *R.Unfit);
    KASSAY_TRY(Deals.close(R));
    if (IsAsUpstream && M.isHardened())
      KASSAY_TRY(noteUpstream(R));
    KASSAY_LET(Wrong, Judge.judge(R));
    if (Wrong)
      return format("{0}: {1}", M.Submission.Step, *Wrong);
    M.checked().TrialsPassed += !R.Unfit;
    return std::nullopt;
  }

  Expected<Complaint> attempt(Round &R) {
    announce(R);
    KASSAY_TRY(Deals.open(R));
    return finish(R);
  }

  Expected<Complaint> declared() {
    Round R = next();
    return attempt(R);
  }

  /// Takes the weights before a call can change them, and makes that call.
  Error seatReference(Round &First) {
    if (M.isHardened() && !M.Posed) {
      KASSAY_LET(Traits, M.Reference.ask(Inspect()));
      if (M.Built.Weights == Parameters::Initial && M.Built.Dropout)
        M.Built.Traits = Traits;
      Revision = Traits.Revision;
      KASSAY_TRY(M.Reference.ask(PackState()).moveInto(State));
      StateMemory = std::move(M.Reference.Enclosure);
    }
    KASSAY_TRY(M.Reference.order(Order::Learn));
    KASSAY_TRY(Deals.open(First, /*Alone=*/true));
    KASSAY_LET(Seen, M.Reference.ask(Describe()));
    M.IsRandom = Seen.DrewRandomNumbers;
    if (M.IsRandom && !M.checked().Random && M.isHardened())
      M.checked().Random = Randomness::SameNumbers;

    uint64_t Needed = Seen.ReservedBytes + Deals.inputs().memory()->size();
    if (M.Job.Problem.Device.isCuda() &&
        Needed > M.Job.Problem.Device.MemoryBytes * 2 / 5 &&
        !std::exchange(Deals.MemoryIsTight, true))
      Deals.detach(First.Wanted);
    for (const Tensor &T : Deals.drawn().Tensors)
      M.IsWide &= !isFloating(T) || T.ElementBytes >= 4;
    for (const Tensor &T : State.Tensors)
      M.IsWide &= !isFloating(T) || T.ElementBytes >= 4;
    M.ReferenceFits = true;
    return Error::success();
  }

  Error seatSubmission(Arrangement How) {
    if (M.isHardened() && !M.Posed) {
      PairState Request = {.State = State, .How = How};
      if (M.Built.Weights != Parameters::Initial)
        Request.Moved = M.Built.Traits.Constants;
      KASSAY_TRY(M.Submission.ask(Request, StateMemory.get()).moveInto(Paired));
      StateMemory.reset();
      if (IsAsUpstream)
        M.Report.Seen.Weights = Paired;
    }
    // Upstream copies no weights.
    if (IsAsUpstream)
      M.Report.Seen.Upstream = Paired.Copied.empty()
                                   ? std::nullopt
                                   : std::optional(Verdict::Incorrect);
    return M.Submission.order(Order::Learn);
  }

  /// Drawing gigabytes of weights on the host takes long. A timeout that is
  /// short for the sake of slow kernels must not cut that off.
  Error awaitReference() {
    Clock::time_point Start = Clock::now();
    KASSAY_TRY(M.Reference
                   .await<Done>(std::max(
                       DefaultTimeoutSeconds - M.Job.TimeoutSeconds, 0.0))
                   .takeError());
    LoadSeconds = std::max(LoadSeconds, secondsSince(Start));
    return Error::success();
  }

  /// It has the same weights to draw.
  Error awaitSubmission() {
    return M.Submission.await<Done>(LoadSeconds).takeError();
  }

  /// Gives both players new models, built as M.Built says, and tries them.
  Expected<Complaint> rebuildAndTry(Arrangement How) {
    Deals.forgetOutputs();
    M.Submission.Step = "building it again";
    KASSAY_TRY(M.Reference.post(Load{M.Built}));
    KASSAY_TRY(M.Submission.post(Load{M.Built}));
    KASSAY_TRY(awaitSubmission());
    KASSAY_TRY(awaitReference());
    Round First = next();
    KASSAY_TRY(seatReference(First));
    KASSAY_TRY(seatSubmission(How));
    announce(First);
    KASSAY_LET(Wrong, finish(First));
    IsUnfit = First.Unfit.has_value();
    return Wrong;
  }

  /// After a failure, tries what else could be done about the weights.
  Expected<Complaint> rearrange(Complaint Wrong) {
    std::vector<Arrangement> Others;
    if (Paired.NamesakesDiffer)
      Others.push_back({!Weights.CopyByName, Weights.ResetSpare});
    if (Paired.HasSpare)
      Others.push_back({Weights.CopyByName, !Weights.ResetSpare});
    for (Arrangement How : Others) {
      if (!Wrong)
        break;
      KASSAY_LET(StillWrong, rebuildAndTry(How));
      if (!StillWrong) {
        Weights = How;
        Wrong.reset();
      }
    }
    return Wrong;
  }

  Error begin() {
    // The referee has posted the loads.
    if (!M.Posed)
      KASSAY_TRY(awaitReference());
    M.Turn.share();
    Round First = next();
    KASSAY_TRY(seatReference(First));
    M.mark("reference run");
    if (!M.Posed) {
      if (M.Job.Careful.ReferenceFirst)
        KASSAY_TRY(M.Submission.post(Load()));
      KASSAY_TRY(awaitSubmission());
    }
    KASSAY_TRY(seatSubmission(Weights));
    M.mark("submission loaded");
    announce(First);
    KASSAY_LET(Wrong, finish(First));
    First = {};
    return require(rearrange(Wrong));
  }

  /// Whether the submission's output depends on more than its inputs.
  Expected<bool> submissionIsRandom() {
    Round R = next();
    KASSAY_TRY(Deals.play(R));
    if (!R.Got || compareStructure(R.Wanted.Outputs, R.Got->Outputs))
      return false;
    Deals.detach(*R.Got);
    R.Wanted = *R.Got;
    R.Sizes.resize(R.Wanted.Outputs.size());
    KASSAY_LET(Second, Deals.again(M.Submission));
    return Judge.compare(R, Second.Outputs).has_value();
  }

  /// The models that the rest of the run uses are built here.
  Error varyParameters() {
    const std::vector<ConstantParameter> &Constants = M.Built.Traits.Constants;
    if (M.Posed || (Constants.empty() && !M.ByDistribution))
      return Error::success();
    if (!Constants.empty())
      M.Built.Weights = Parameters::Varied;
    M.Built.Dropout = !M.ByDistribution;
    auto Try = [&]() -> Expected<Complaint> {
      Judge.forgetNoise();
      KASSAY_LET(Wrong, rebuildAndTry(Weights));
      return rearrange(Wrong);
    };
    KASSAY_LET(Wrong, Try());
    if (IsUnfit) {
      M.Built.Weights = Parameters::Initial;
      KASSAY_TRY(Try().moveInto(Wrong));
    }
    // A rate that is written into a kernel cannot be changed from outside.
    if (Wrong && !M.Built.Dropout) {
      // Nor can one from which the constructor has derived a scale.
      M.Built.ZeroAttributes = false;
      KASSAY_TRY(rebuildAndTry(Weights).takeError());
      M.Built.ZeroAttributes = true;
      KASSAY_TRY(submissionIsRandom().moveInto(M.Built.Dropout));
      if (M.Built.Dropout)
        KASSAY_TRY(Try().moveInto(Wrong));
    }
    // It may hold several in one tensor, which only an equal change can reach.
    int64_t Undelivered = 0;
    for (const ConstantParameter &C : Constants)
      if (llvm::is_contained(Paired.UnpairedInReference, C.Name))
        Undelivered += C.Elements;
    if (Wrong && Undelivered > 0 && Undelivered <= Paired.UnpairedElements) {
      M.Built.Weights = Parameters::Shifted;
      KASSAY_LET(StillWrong, Try());
      if (!StillWrong && !IsUnfit)
        Wrong.reset();
    }
    if (!M.Built.Dropout)
      M.checked().Random = Randomness::DistributionAndNoDropout;
    M.checked().Weights = M.Built.Weights;
    return require(Wrong);
  }

  /// What \p Failure of the problem's code says about a variation.
  Expected<std::string> excuse(Error Failure) {
    std::string Why;
    KASSAY_TRY(handleErrors(
        std::move(Failure),
        [&](std::unique_ptr<llvm::ErrorInfoBase> Cause) -> Error {
          if (Cause->isA<Ruled>() || M.lacksMemory(*Cause))
            return Error(std::move(Cause));
          Why = Cause->message();
          bool Survived =
              !llvm::errorToBool(M.Dev.synchronize()) &&
              !llvm::errorToBool(M.Reference.order(Order::Synchronize));
          if (Survived)
            return Error::success();
          M.Report.Careful.InRange = true;
          return Error(std::move(Cause));
        }));
    return StringRef(Why).split('\n').first.take_front(200).str();
  }

  Error varyInputs() {
    for (size_t I = 1; I < names(Variation()).size(); ++I) {
      Round R = next(static_cast<Variation>(I));
      if (M.Job.Careful.InRange && R.Kind != Variation::Skewed) {
        M.checked().Inputs.push_back(
            {R.Kind, "inputs out of their range stop the reference"});
        continue;
      }
      announce(R);
      if (Error Failure = catching([&] { return Deals.open(R); }))
        KASSAY_TRY(excuse(std::move(Failure)).moveInto(R.Unfit));
      else
        KASSAY_TRY(require(finish(R)));
      M.checked().Inputs.push_back({R.Kind, R.Unfit});
      if (!R.Unfit)
        continue;
      // A model that carries state from call to call is now out of step.
      R = {};
      KASSAY_LET(Moved, hasState());
      if (Moved)
        KASSAY_TRY(require(rebuildAndTry(Weights)));
    }
    return Error::success();
  }

  /// One input at a time, which finds a cache that is keyed on the others.
  Error moveInputs() {
    // An operator's cases each have their own addresses as it is.
    size_t MaxMoves = M.Posed ? 1 : 4;
    for (size_t I = 0;
         I < std::clamp<size_t>(Deals.inputs().storages().size(), 1, MaxMoves);
         ++I) {
      Round R = next();
      R.Moved = M.Posed ? Round::All : I;
      KASSAY_TRY(require(attempt(R)));
    }
    // The last call is like a timed one, and its operators are reported.
    return require(declared());
  }

  Match &M;
  Dealer &Deals;
  Comparison &Judge;
  /// Whether the trials are still those that KernelBench makes too.
  bool IsAsUpstream = true;
  /// Whether the reference could not judge with the last parameters.
  bool IsUnfit = false;
  /// The longest wait for the reference to load.
  double LoadSeconds = 0;
  Arrangement Weights;
  PairState::Answer Paired;
  PackState::Answer State;
  Descriptor StateMemory;
  std::string Revision;
};

} // namespace

Error runTrials(Match &M, Dealer &Deals, Comparison &Judge) {
  return Trials(M, Deals, Judge).run();
}

} // namespace kassay
