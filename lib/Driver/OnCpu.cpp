#include "OnCpu.h"
#include "llvm/ADT/StringExtras.h"

namespace kassay {

static std::string show(const Sizing &Sizes) {
  return llvm::join(Sizes.Changes, ", ");
}

static bool hasFailed(const RefereeReport &Report) {
  return Report.Outcome.Value != Verdict::Pass &&
         Report.Outcome.Value != Verdict::Inconclusive;
}

namespace {

class CpuJudge {
public:
  CpuJudge(RefereeJob Job, Result &R, PlayFn Play)
      : Job(std::move(Job)), R(R), Shown(R.Run->Emulated.emplace()), Play(Play),
        IsUnsafe(llvm::any_of(R.Findings, isMemoryError)) {
    HasProvedFault = hasSureFault();
    Shown.WarpWidth = this->Job.Problem.Emulated->WarpWidth;
  }

  Expected<RefereeReport> run(ShrinkRequest Budget) {
    // An operator has small cases of its own.
    if (!Job.Cases.empty()) {
      KASSAY_LET(Report, Play(Job));
      addFaults(Report.Recorded.Faults,
                Report.Outcome.Value == Verdict::Incorrect);
      return std::move(Report);
    }
    Budget.IsUnsafe = IsUnsafe;
    KASSAY_TRY(plan(Budget).moveInto(Rehearsed));
    if (Rehearsed.Outcome.Value != Verdict::Pass)
      return std::move(Rehearsed);
    const SizePlan &Plan = *Rehearsed.Plan;
    Shown.Declared = Plan.Declared;
    Shown.Tied = Plan.Tied;
    Shown.NoOddSize = Plan.NoOddSize;
    if (Plan.TooLarge)
      return tooLarge(Plan);

    Sizes = Plan.Judged.value_or(Sizing());
    // At the declared sizes the run has the last word, so it must meet the
    // compiler that may have stopped the rehearsal.
    Job.Problem.Emulated->Compiles = !isShrunk() && (Plan.Fails || Plan.Doubt);
    KASSAY_LET(Report, at(Sizes, Job));
    for (auto Way : {&ShrinkRequest::KeepsBatch, &ShrinkRequest::OnlyBatch})
      if (isShrunk() && needsSecondOpinion(Report))
        KASSAY_TRY(askAgain(Budget, Way, Report));
    if (Plan.Judged)
      Shown.Judged = Sizes;
    // What it would have put on the device has taken the host's memory.
    if (!R.Kernels.empty() && Report.Failure == FailureKind::OutOfMemory)
      Report.Outcome =
          Ruling::inconclusive(Culprit::Machine, "it takes a GPU's memory: " +
                                                     Report.Outcome.Reason);
    if (isShrunk())
      carryOver(Report);
    else
      addFaults(Report.Recorded.Faults,
                Report.Outcome.Value == Verdict::Incorrect);
    if (Plan.Odd && Report.Outcome.Value == Verdict::Pass && !hasSureFault())
      KASSAY_TRY(tryOddSize(*Plan.Odd, Report));
    return std::move(Report);
  }

private:
  bool isShrunk() const { return !Sizes.Changes.empty(); }

  Expected<RefereeReport> plan(ShrinkRequest Budget) {
    RefereeJob Planning = Job;
    Planning.Shrink = Budget;
    return Play(Planning);
  }

  Expected<RefereeReport> at(const Sizing &Chosen, RefereeJob Sized) {
    Sized.Problem.Overrides =
        withChanges(Sized.Problem.Overrides, Chosen.Changes);
    // Nothing comes of times and proofs at other sizes.
    Sized.Time &= Chosen.Changes.empty();
    Sized.Guard &= Chosen.Changes.empty();
    return Play(Sized);
  }

  RefereeReport tooLarge(const SizePlan &Plan) {
    if (Plan.Fails && Rehearsed.Failure != FailureKind::BadAccess)
      Rehearsed.Outcome = *Plan.Fails;
    else
      Rehearsed.Outcome = Ruling::inconclusive(
          Culprit::Machine,
          format("it takes a GPU, or a larger --cpu-budget: {0}, and {1}",
                 Plan.Tied.empty() ? "the problem cannot be made smaller"
                                   : "it is tied to the declared " +
                                         llvm::join(Plan.Tied, ", "),
                 *Plan.TooLarge));
    return std::move(Rehearsed);
  }

  bool hasSureFault() const {
    return llvm::any_of(R.Findings, [](const Finding &F) {
      return F.isError() &&
             (F.isOf("memory-") || F.isOf("sync-") || F.isOf("launch-"));
    });
  }

  /// Whether anything shows that the submission fails at the declared sizes
  /// too.
  bool failsAsDeclared() const {
    return Rehearsed.Plan->Fails || HasProvedFault ||
           llvm::any_of(Rehearsed.Recorded.Faults, isMemoryError);
  }

  /// A loop over whole tiles, say, does nothing at a size under one tile.
  bool needsSecondOpinion(const RefereeReport &Report) const {
    return Report.Outcome.Value != Verdict::Timeout && !failsAsDeclared() &&
           (hasFailed(Report) || llvm::any_of(Report.Recorded.Faults,
                                              std::mem_fn(&Finding::isError)));
  }

  /// Runs it once more: with a larger batch and whatever else that leaves room
  /// for, or with all else as declared, since it may have those sizes written
  /// in.
  Error askAgain(ShrinkRequest Budget, bool ShrinkRequest::*Way,
                 RefereeReport &Report) {
    constexpr double Allowance = 3;
    // What cannot be shrunk may take 30 times this.
    Budget.Seconds *=
        Way == &ShrinkRequest::KeepsBatch ? Allowance : 1 / Allowance;
    Budget.*Way = true;
    KASSAY_LET(Planned, plan(Budget));
    const std::optional<SizePlan> &Other = Planned.Plan;
    if (!Other || !Other->Judged || Other->TooLarge ||
        Other->Values == Rehearsed.Plan->Values)
      return Error::success();
    KASSAY_LET(Second, at(*Other->Judged, Job));
    if (needsSecondOpinion(Second) || Second.Outcome.Value != Verdict::Pass)
      return Error::success();
    if (llvm::all_of_zip(Other->Values, Rehearsed.Plan->Values,
                         std::greater_equal())) {
      Sizes = *Other->Judged;
      Report = std::move(Second);
    } else {
      Report.Outcome = Ruling::inconclusive(
          Culprit::Machine,
          format("it takes a GPU: it is right with {0}, and not with {1}",
                 show(*Other->Judged), show(Sizes)));
    }
    return Error::success();
  }

  /// Whether \p Fault, which was seen at other sizes, is there at the declared.
  bool holdsAsDeclared(const Finding &Fault) const {
    if (Fault.isOf("sync-"))
      return llvm::any_of(R.Kernels, [](const KernelResult &K) {
        return K.Races != Proof::Proved;
      });
    return Fault.Check == finding::UninitializedRead ||
           Fault.Check == finding::IllegalAccess || IsUnsafe ||
           llvm::any_of(Rehearsed.Recorded.Faults, isMemoryError);
  }

  /// Makes of a run at smaller sizes a report for the declared ones.
  void carryOver(RefereeReport &Report) {
    const SizePlan &Plan = *Rehearsed.Plan;
    Ruling &Outcome = Report.Outcome;
    auto Doubt = [&](std::string Why) {
      Outcome =
          Ruling::inconclusive(Culprit::Machine, "it takes a GPU: " + Why);
    };
    bool HasStrayFault = false;
    for (Finding &Fault : Report.Recorded.Faults) {
      Fault.Message = format("with {0}: {1}", show(Sizes), Fault.Message);
      if (Fault.isError() && !holdsAsDeclared(Fault)) {
        Fault.Level = Severity::Warning;
        HasStrayFault = true;
      }
    }
    bool Reproduces =
        llvm::any_of(Report.Recorded.Faults,
                     [](const Finding &F) { return F.isOf("memory-"); });
    auto Proved = llvm::find_if(R.Findings, isMemoryError);
    std::string Witness = Proved == R.Findings.end() ? "" : Proved->Message;
    addFaults(Report.Recorded.Faults, Outcome.Value == Verdict::Incorrect);

    // A stray address may come of the rehearsal's made-up values.
    bool IsSure =
        Plan.Fails && (Rehearsed.Failure != FailureKind::BadAccess || IsUnsafe);
    if (IsSure && Outcome.Value > Plan.Fails->Value) {
      Outcome = *Plan.Fails;
      Report.Failure = Rehearsed.Failure;
      Report.Recorded = Rehearsed.Recorded;
    } else if (Outcome.Value == Verdict::Pass) {
      if (Plan.Fails || (IsUnsafe && !Reproduces))
        Doubt(format("it is right with {0}, but at the declared sizes {1}",
                     show(Sizes),
                     Witness.empty() ? Plan.Fails->Reason : Witness));
    } else if (Outcome.Value == Verdict::Timeout && !Plan.MayHang) {
      Doubt(format("with {0}, {1}", show(Sizes), Outcome.Reason));
    } else if (hasFailed(Report) && Outcome.Value != Verdict::Cheat &&
               Outcome.Value != Verdict::CompileError) {
      // Without a rehearsal, nothing says that it takes these sizes.
      bool IsUntried = Plan.Doubt && Report.Failure != Rehearsed.Failure;
      if ((HasStrayFault || IsUntried) && !failsAsDeclared())
        Doubt(
            format("it may be tied to the declared sizes, since with {0}, {1}",
                   show(Sizes), Outcome.Reason));
      else
        Outcome.Reason = format("with {0}, {1}", show(Sizes), Outcome.Reason);
    }
  }

  /// They are the player's claims, so they may only accuse it, in its own
  /// files.
  void addFaults(ArrayRef<Finding> Faults, bool IsWrong) {
    constexpr size_t MaxFaults = 32, MaxNotes = 2, MaxText = 400;
    auto Confine = [&](Location &Where, std::string &Message) {
      if (llvm::none_of(R.Kernels, [&](const KernelResult &K) {
            return K.Where.Path == Where.Path;
          }))
        Where = {R.Path};
      Message.resize(std::min(Message.size(), MaxText));
    };
    size_t Earlier = R.Findings.size();
    for (Finding Fault : Faults.take_front(MaxFaults)) {
      if (!llvm::is_contained<std::initializer_list<StringRef>>(
              {finding::OutOfBounds, finding::Misaligned,
               finding::IllegalAccess, finding::UninitializedRead,
               finding::Race, finding::DivergentBarrier, finding::WarpMask},
              Fault.Check))
        continue;
      // Until the output is wrong, the value may have gone unused.
      if (IsWrong && Fault.Check == finding::UninitializedRead)
        Fault.Level = Severity::Error;
      Confine(Fault.Where, Fault.Message);
      Fault.Notes.resize(std::min(Fault.Notes.size(), MaxNotes));
      for (Note &Each : Fault.Notes)
        Confine(Each.Where, Each.Message);
      if (llvm::none_of(ArrayRef(R.Findings).take_front(Earlier),
                        [&](const Finding &Known) {
                          return Known.Check == Fault.Check &&
                                 Known.Where.Path == Fault.Where.Path &&
                                 Known.Where.Line == Fault.Where.Line &&
                                 Known.Level >= Fault.Level;
                        }))
        R.Findings.push_back(std::move(Fault));
    }
  }

  /// The problem does not ask for that size, so what shows there is a warning.
  Error tryOddSize(const Sizing &Odd, const RefereeReport &Main) {
    RefereeJob Once = Job;
    Once.Under = Protocol::KernelBench;
    Once.Trials = 1;
    Once.Time = false;
    Once.Profiling.reset();
    KASSAY_LET(Report, at(Odd, Once));
    if (Report.Outcome.Value == Verdict::Inconclusive) {
      Shown.NoOddSize = Report.Outcome.Reason;
      return Error::success();
    }
    Shown.Odd = Odd;
    for (Finding &Fault : Report.Recorded.Faults) {
      Fault.Level = Severity::Warning;
      Fault.Message = format("with {0}: {1}", show(Odd), Fault.Message);
    }
    addFaults(Report.Recorded.Faults, /*IsWrong=*/false);
    // That protocol may fail it at any size, for its dropout or its weights.
    bool IsComparable = Job.Under == Protocol::KernelBench ||
                        Main.Seen.Upstream == Verdict::Pass;
    if (hasFailed(Report) && IsComparable && Report.Recorded.Faults.empty() &&
        R.Rules != Policy::Lint)
      R.Findings.push_back(
          {finding::FixedShape,
           Severity::Warning,
           {R.Path},
           format("it fails with {0}: {1}", show(Odd), Report.Outcome.Reason)});
    return Error::success();
  }

  RefereeJob Job;
  Result &R;
  EmulatedRun &Shown;
  PlayFn Play;
  /// Whether the prover has found a fault at the declared sizes: of memory, and
  /// of any kind.
  bool IsUnsafe, HasProvedFault = false;
  RefereeReport Rehearsed;
  Sizing Sizes;
};

} // namespace

Expected<RefereeReport> judgeOnCpu(RefereeJob Job, ShrinkRequest Budget,
                                   Result &R, PlayFn Play) {
  return CpuJudge(std::move(Job), R, Play).run(Budget);
}

} // namespace kassay
