// Chooses the sizes at which the CPU judges a problem. Both models are
// rehearsed at each candidate, so a size is only taken if the submission does
// there what it does at the declared one. docs/cpu.md has the rules.

#include "Steps.h"
#include "llvm/ADT/StringExtras.h"
#include <numeric>
#include <set>

namespace kassay {

using namespace message;

namespace {

/// What a size shapes. Each is shrunk only when those before it are not enough.
enum class Role { Batch, Input, Weights, None };

struct Knob {
  size_t Global, Index;
  int64_t Declared;
  Role Shapes = Role::None;
  bool IsFrozen = false;
};

using Values = std::vector<int64_t>;

struct Candidate {
  Values Sizes;
  Rehearsal Reference;
  /// Absent where it is not asked.
  std::optional<Rehearsal> Submission;
};

double elementsOf(ArrayRef<std::vector<int64_t>> Shapes) {
  double Total = 0;
  for (const std::vector<int64_t> &Sizes : Shapes)
    Total +=
        std::accumulate(Sizes.begin(), Sizes.end(), 1.0, std::multiplies());
  return Total;
}

/// Of one trial on two cores. It is computed, and never measured, so that every
/// machine judges at the same sizes.
double secondsOf(const Candidate &C, bool HasKernels) {
  constexpr double PerInput = 8e-9, PerOutput = 12e-9, PerWeight = 6e-9,
                   PerElement = 1e-9, PerProduct = 4e-11, PerUnit = 1.5e-10,
                   UnitsPerProduct = 20, UnitsPerElement = 60;
  const Rehearsal &R = C.Reference, &S = C.Submission ? *C.Submission : R;
  double Units = C.Submission ? S.Work
                              : HasKernels * (UnitsPerProduct * R.Products +
                                              UnitsPerElement * R.Elements);
  return PerInput * elementsOf(R.Inputs) + PerOutput * elementsOf(R.Outputs) +
         PerWeight * R.Weights + PerElement * (R.Elements + S.Elements) +
         PerProduct * (R.Products + S.Products) + PerUnit * Units;
}

/// With the copies that the three processes hold, and the emulator's records.
double bytesOf(const Candidate &C) {
  const Rehearsal &R = C.Reference;
  return 4 * (2 * elementsOf(R.Inputs) + 3 * R.Weights + 8 * R.Largest);
}

/// It keeps the remainder by 4, on which the alignment of vectors depends.
int64_t divide(int64_t Size, int64_t By) {
  return Size / By < 8 ? Size / By : (Size / By & ~3) | (Size & 3);
}

class Shrinker {
public:
  Shrinker(const RefereeJob &Job, Seat &Reference, Seat &Submission,
           RefereeReport &Report)
      : Job(Job), Request(*Job.Shrink), Reference(Reference),
        Submission(Submission), Report(Report), Plan(Report.Plan.emplace()) {}

  Error run() {
    Submission.Step = "a rehearsal at the declared sizes";
    if (Request.HasKernels)
      KASSAY_TRY(Submission.post(Rehearse{Job.Problem.Overrides}));
    KASSAY_TRY(Reference.ask(Rehearse{Job.Problem.Overrides})
                   .moveInto(Declared.Reference));
    const Rehearsal &Whole = Declared.Reference;
    // The run will say what is wrong with the problem.
    if (Whole.Failure && !Whole.Skips)
      return Error::success();
    if (Whole.Failure)
      return fail("its shapes cannot be followed without running it: {0}",
                  Whole.Message);
    for (auto [Global, Each] : llvm::enumerate(Whole.Sizes))
      for (auto [Index, Size] : llvm::enumerate(Each.Values)) {
        Knobs.push_back({Global, Index, Size});
        Declared.Sizes.push_back(Size);
      }
    Plan.Declared = Plan.Judged = describe(Declared);
    if (!Request.HasKernels && fits(Declared))
      return Error::success();
    if (!Request.HasKernels)
      KASSAY_TRY(Submission.post(Rehearse{Job.Problem.Overrides}));
    KASSAY_TRY(hearSubmission());

    KASSAY_TRY(classify());
    Current = Declared;
    KASSAY_TRY(shrink());
    Plan.Judged = describe(Current);
    Plan.Values = Current.Sizes;
    Plan.MayHang = !fits(Current) && Plan.Tied.empty() &&
                   fits({Current.Sizes, Current.Reference});
    if (!isPossible(Current) && !Plan.MayHang)
      Plan.TooLarge = format("a trial would take about {0:f0} s and {1:f1} GB",
                             seconds(Current), bytesOf(Current) / 1e9);
    else if (Request.HasKernels && Current.Submission)
      return findOddSize();
    return Error::success();
  }

private:
  double seconds(const Candidate &C) const {
    return secondsOf(C, Request.HasKernels);
  }
  bool fits(const Candidate &C) const {
    return seconds(C) <= Request.Seconds &&
           bytesOf(C) <= double(Request.MemoryBytes);
  }
  bool isPossible(const Candidate &C) const {
    constexpr double Stretch = 30;
    return seconds(C) <= Stretch * Request.Seconds &&
           bytesOf(C) <= double(Request.MemoryBytes);
  }

  std::vector<std::string> changes(const Values &Sizes) const {
    std::vector<std::string> Changes;
    size_t Next = 0;
    for (const GlobalSize &Each : Declared.Reference.Sizes) {
      ArrayRef<int64_t> Own = ArrayRef(Sizes).slice(Next, Each.Values.size());
      Next += Own.size();
      StringRef Brackets = Each.Brackets;
      if (Own != ArrayRef(Each.Values))
        Changes.push_back(format("{0}={1}{2}{3}{4}", Each.Name,
                                 Brackets.take_front(),
                                 llvm::iterator_range(Own),
                                 Own.size() == 1 && Brackets == "()" ? "," : "",
                                 Brackets.take_back()));
    }
    return Changes;
  }
  Sizing describe(const Candidate &C) const {
    return {changes(C.Sizes), C.Reference.Inputs};
  }
  Rehearse at(const Values &Sizes) const {
    return {withChanges(Job.Problem.Overrides, changes(Sizes))};
  }

  /// Takes in what the submission does at the declared sizes.
  Error hearSubmission() {
    Expected<Rehearse::Answer> Seen = Submission.await<Rehearse::Answer>();
    if (!Seen) {
      // It may have crashed for want of real values.
      Plan.Doubt = toString(Seen.takeError());
      return Error::success();
    }
    Report.Recorded = Seen->Recorded;
    std::optional<Ruling> Found;
    if (Seen->Failure)
      Found = Submission.rulingFor({*Seen->Failure, Seen->Message});
    else if (Seen->Outputs != Declared.Reference.Outputs)
      Found = {
          Verdict::Incorrect,
          format("{0}: its outputs have the sizes {1}, and the reference's {2}",
                 Submission.Step, printJSON(encode(Seen->Outputs)),
                 printJSON(encode(Declared.Reference.Outputs)))};
    if (!Found) {
      Declared.Submission = std::move(*Seen);
      return Error::success();
    }
    if (Found->Value == Verdict::CompileError ||
        Seen->Failure == FailureKind::Unsupported)
      return rule(*Found);
    Report.Failure = Seen->Failure;
    if (Seen->ReadsValues || Found->Value == Verdict::Inconclusive ||
        Seen->Failure == FailureKind::OutOfMemory)
      Plan.Doubt = Found->Reason;
    else
      Plan.Fails = Found;
    return Error::success();
  }

  Error classify() {
    constexpr int64_t LeastWidth = 32;
    const Rehearsal &Whole = Declared.Reference;
    for (auto [Index, K] : llvm::enumerate(Knobs)) {
      Values Other = Declared.Sizes;
      Other[Index] = K.Declared >= 4 ? divide(K.Declared, 2) : K.Declared + 1;
      KASSAY_LET(Seen, Reference.ask(at(Other)));
      if (Seen.Inputs.size() != Whole.Inputs.size())
        continue;
      bool InInputs = Seen.Inputs != Whole.Inputs,
           InWeights = Seen.Weights != Whole.Weights;
      bool OnlyLeads = llvm::all_of_zip(
          Seen.Inputs, Whole.Inputs,
          [](ArrayRef<int64_t> A, ArrayRef<int64_t> B) {
            return A == B ||
                   (A.size() == B.size() && A.drop_front() == B.drop_front());
          });
      // A small number that shapes weights alone is the like of a filter's
      // size.
      if (InWeights && (InInputs || K.Declared >= LeastWidth))
        K.Shapes = Role::Weights;
      else if (InInputs)
        K.Shapes = OnlyLeads ? Role::Batch : Role::Input;
    }
    return Error::success();
  }

  enum class Outcome { Accepted, Invalid, Tied };

  /// With \p Strictly, the submission may not go out of bounds anew.
  Expected<Outcome> attempt(Candidate &Next, bool Strictly) {
    bool Asks = Declared.Submission.has_value();
    if (Asks && (HasLeft || llvm::errorToBool(Submission.post(at(Next.Sizes)))))
      return Outcome::Tied;
    KASSAY_TRY(Reference.ask(at(Next.Sizes)).moveInto(Next.Reference));
    if (Asks) {
      Next.Submission =
          llvm::expectedToOptional(Submission.await<Rehearse::Answer>());
      HasLeft = !Next.Submission;
    }
    const Rehearsal &Theirs = Next.Reference;
    if (Theirs.Failure || elementsOf(Theirs.Outputs) == 0)
      return Outcome::Invalid;
    if (!Asks)
      return Outcome::Accepted;
    if (HasLeft || Next.Submission->Failure ||
        Next.Submission->Outputs != Theirs.Outputs)
      return Outcome::Tied;
    // A path that is taken for certain sizes only must stay the one that runs.
    if (Strictly &&
        kernelsOf(*Next.Submission) != kernelsOf(*Declared.Submission))
      return Outcome::Tied;
    bool Strays = llvm::any_of(Next.Submission->Recorded.Faults, isMemoryError);
    bool Strayed =
        llvm::any_of(Declared.Submission->Recorded.Faults, isMemoryError);
    return Strictly && Strays != Strayed && (Strayed || !Request.IsUnsafe)
               ? Outcome::Tied
               : Outcome::Accepted;
  }

  static std::set<std::string> kernelsOf(const Rehearsal &R) {
    std::set<std::string> Names;
    for (const Launch &L : R.Recorded.Launches)
      Names.insert(L.Kernel);
    return Names;
  }

  /// Divides the largest sizes in that role. Returns whether any is left to
  /// try.
  Expected<bool> step(Role Shapes, int64_t Floor) {
    int64_t Largest = 0;
    for (auto [K, Size] : llvm::zip(Knobs, Current.Sizes))
      if (K.Shapes == Shapes && !K.IsFrozen && divide(Size, 2) >= Floor)
        Largest = std::max(Largest, Size);
    if (!Largest)
      return false;
    // Sizes that are equal may have to stay so.
    std::vector<size_t> Group;
    for (auto [Index, K] : llvm::enumerate(Knobs))
      if (K.Shapes == Shapes && !K.IsFrozen && Current.Sizes[Index] == Largest)
        Group.push_back(Index);
    int64_t Leap = 2;
    while (Shapes == Role::Batch && divide(Largest, 2 * Leap) >= Floor &&
           seconds(Current) >
               Request.Seconds * std::pow(double(Leap), Group.size()))
      Leap *= 2;

    Outcome Last = Outcome::Invalid;
    auto Try = [&](ArrayRef<size_t> Which, int64_t By) -> Expected<bool> {
      Candidate Next = {Current.Sizes};
      for (size_t Index : Which)
        Next.Sizes[Index] = divide(Largest, By);
      KASSAY_TRY(attempt(Next, /*Strictly=*/true).moveInto(Last));
      if (Last != Outcome::Accepted)
        return false;
      Current = std::move(Next);
      return true;
    };
    for (int64_t By = Leap; By >= 2; By = By > 4 ? By / 4 : By / 2)
      if (Expected<bool> Taken = Try(Group, By); !Taken || *Taken)
        return Taken;
    if (Group.size() > 1)
      if (Expected<bool> Taken = Try(Group.front(), 2); !Taken || *Taken)
        return Taken;
    Knob &Stuck = Knobs[Group.front()];
    Stuck.IsFrozen = true;
    const std::string &Name = Declared.Reference.Sizes[Stuck.Global].Name;
    if (Last == Outcome::Tied && !llvm::is_contained(Plan.Tied, Name))
      Plan.Tied.push_back(Name);
    return true;
  }

  Error shrink() {
    // Each is a role, and how small its sizes may get before the next is tried.
    using Stage = std::pair<Role, int64_t>;
    static constexpr Stage BatchFirst[] = {
        {Role::Batch, 4}, {Role::Input, 128}, {Role::Weights, 1024},
        {Role::Batch, 2}, {Role::Input, 32},  {Role::Weights, 64},
        {Role::Input, 8}, {Role::Weights, 16}};
    static constexpr Stage BatchLast[] = {
        {Role::Batch, 256}, {Role::Input, 256}, {Role::Weights, 1024},
        {Role::Batch, 64},  {Role::Input, 128}, {Role::Weights, 256},
        {Role::Batch, 8}};
    for (auto [Shapes, Floor] : llvm::concat<const Stage>(
             ArrayRef(BatchLast).take_front(Request.KeepsBatch ? SIZE_MAX : 0),
             ArrayRef(BatchFirst)))
      for (bool More = !Request.OnlyBatch || Shapes == Role::Batch;
           More && !fits(Current);)
        KASSAY_TRY(step(Shapes, Floor).moveInto(More));
    return Error::success();
  }

  Error findOddSize() {
    Plan.NoOddSize = "the problem has no even size that can be changed";
    for (Role Upto : {Role::Input, Role::Batch, Role::Weights}) {
      Candidate Odd = {Current.Sizes};
      for (auto [K, Size] : llvm::zip(Knobs, Odd.Sizes))
        if (K.Shapes <= Upto && !K.IsFrozen && Size % 2 == 0)
          Size += Size > 2 ? -1 : 1;
      if (Odd.Sizes == Current.Sizes)
        continue;
      KASSAY_LET(Result, attempt(Odd, /*Strictly=*/false));
      // A stray access that ends the call is what the odd size is to show.
      if (Result == Outcome::Accepted ||
          (Result == Outcome::Tied && Odd.Submission &&
           Odd.Submission->Failure == FailureKind::BadAccess)) {
        Plan.Odd = describe(Odd);
        Plan.NoOddSize.reset();
        break;
      }
      Plan.NoOddSize = Result == Outcome::Tied ? "the submission refuses them"
                                               : "the problem refuses them";
    }
    return Error::success();
  }

  const RefereeJob &Job;
  const ShrinkRequest &Request;
  Seat &Reference, &Submission;
  RefereeReport &Report;
  SizePlan &Plan;
  std::vector<Knob> Knobs;
  Candidate Declared, Current;

  /// Whether the submission's player has ended.
  bool HasLeft = false;
};

} // namespace

Error planSizes(const RefereeJob &Job, Seat &Reference, Seat &Submission,
                RefereeReport &Report) {
  return Shrinker(Job, Reference, Submission, Report).run();
}

} // namespace kassay
