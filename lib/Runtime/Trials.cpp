// The checked calls: fresh inputs, both models, and the referee's comparison.

#include "Match.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include <random>

namespace kassay {

using namespace message;
using Complaint = std::optional<std::string>;

/// Outputs come over a piece at a time, so comparing takes little memory.
static constexpr uint64_t WindowBytes = 256 << 20;

uint64_t Trials::inputSeed() const {
  if (!M.Job.Problem.ExactSeeds)
    return deriveSeed(M.Job.Seed, "inputs " + llvm::Twine(Number));
  // What torch.randint(0, 2**32 - 1, (1,)) draws, once a trial, after
  // torch.manual_seed(Seed).
  std::mt19937 Generator(M.Job.Seed);
  Generator.discard(2 * uint64_t(Number - 1));
  uint64_t High = Generator();
  return (High << 32 | Generator()) % UINT32_MAX;
}

uint64_t Trials::modelSeed(bool OfSubmission) const {
  // Upstream does not seed again between the models, so their dropout differs.
  bool Differs = OfSubmission && M.Job.Under == Protocol::KernelBench;
  return deriveSeed(M.Job.Seed, "model " + llvm::Twine(Number)) + Differs;
}

static Tolerance toleranceFor(const RefereeJob &Job, StringRef DType) {
  bool Upstream = Job.Under == Protocol::KernelBench;
  bool Narrow = DType.ends_with("float16") || DType.starts_with("float8") ||
                Job.Problem.Cast == Precision::FP16 ||
                Job.Problem.Cast == Precision::BF16;
  bool Exact = !DType.contains("float") && !DType.contains("complex");
  double Bound = Exact ? 0 : Job.Tolerance.value_or(Narrow ? 1e-2 : 1e-4);
  return {Bound, Bound, Upstream};
}

Error Trials::runReference(bool Exact) {
  Runner &Reference = M.Reference;
  Wanted.clear();
  Reference.Subject->bind(Drawn);
  Reference.Torch.allowTF32(!Exact);
  // Tracing teaches the timed calls who owns each kernel.
  std::vector<Activity> Activities;
  KASSAY_TRY(
      Reference.call(modelSeed(false), Number == 1 ? &Activities : nullptr)
          .moveInto(Wanted));
  Reference.Torch.allowTF32(true);
  if (Wanted.empty())
    return fail("the reference returns nothing to compare");

  if (Reference.Torch.reservedBytes() >
      M.Job.Problem.Device.MemoryBytes * 2 / 5)
    M.MemoryIsTight = true;
  if (M.MemoryIsTight)
    Reference.Torch.releaseCache();
  return Error::success();
}

Error Trials::prepare() {
  if (++Number > 1 && M.MemoryIsTight)
    KASSAY_TRY(M.Player.order(Order::ReleaseCache));
  ProblemTimer Timer(M.Job.TimeoutSeconds);
  // The last trial's memory goes first, so that this one can have it.
  Wanted.clear();
  Guarded.clear();
  Inputs.clear();
  M.Reference.Subject->bind(Drawn = {});
  Drawn = M.Source.draw(inputSeed());

  // Upstream gives the submission the inputs as the reference left them, and
  // does not look at them afterwards.
  if (M.Job.Under == Protocol::KernelBench) {
    KASSAY_TRY(runReference(/*Exact=*/false));
    return Inputs.pack(Drawn.Tensors);
  }
  KASSAY_TRY(Inputs.pack(Drawn.Tensors));
  KASSAY_TRY(runReference(M.Report.Seen.Checked->NeededExactReference));
  llvm::copy_if(Inputs.tensors(), std::back_inserter(Guarded),
                [&](const Placed &Input) { return Inputs.isIntact(Input); });
  return Error::success();
}

Expected<Difference> Trials::compareValues(size_t Output, Tolerance Within) {
  const Tensor &Want = Wanted[Output];
  uint64_t Total = Want.elements() * Want.ElementBytes;
  if (!Window || Window->size() < std::min(Total, WindowBytes)) {
    KASSAY_TRY(
        M.Reference.Dev->allocate(std::clamp<uint64_t>(Total, 1, WindowBytes))
            .moveInto(Window));
    KASSAY_TRY(M.Player.share(Buffer::Window, *Window));
  }

  Difference Sum;
  for (uint64_t Begin = 0; Begin < Total; Begin += WindowBytes) {
    uint64_t Bytes = std::min(WindowBytes, Total - Begin);
    KASSAY_TRY(M.Player.ask(Fetch{Output, Begin, Bytes}).takeError());
    Difference Piece = M.Reference.Torch.compare(
        flatTensor(Want.data() + Begin, Bytes, Want.DType, Want.ElementBytes),
        flatTensor(Window->data(), Bytes, Want.DType, Want.ElementBytes),
        Within);
    if (Piece.Mismatches && !Sum.Mismatches) {
      Sum.Index = Piece.Index + static_cast<int64_t>(Begin) / Want.ElementBytes;
      Sum.Expected = Piece.Expected;
      Sum.Actual = Piece.Actual;
    }
    Sum.Mismatches += Piece.Mismatches;
    Sum.ExpectedNaNs += Piece.ExpectedNaNs;
    Sum.MaxError = std::max(Sum.MaxError, Piece.MaxError);
  }
  return Sum;
}

static std::string subscript(ArrayRef<int64_t> Sizes, int64_t Flat) {
  std::vector<int64_t> Index(Sizes.size());
  for (size_t Axis = Sizes.size(); Axis-- > 0; Flat /= Sizes[Axis])
    Index[Axis] = Flat % Sizes[Axis];
  return format("({0})", llvm::make_range(Index.begin(), Index.end()));
}

static std::string describe(const Tensor &T) {
  return format("{0} of {1}[{2}]", StringRef(T.Name).take_front(200),
                StringRef(T.DType).take_front(40),
                llvm::make_range(T.Sizes.begin(), T.Sizes.end()));
}

Expected<Complaint> Trials::compare() {
  if (Returned.size() != Wanted.size())
    return format("it returns {0} values where the reference returns {1}",
                  Returned.size(), Wanted.size());
  Correctness &Checked = *M.Report.Seen.Checked;
  double MaxError = Checked.MaxAbsoluteError;
  for (auto [Index, Want, Got] : llvm::enumerate(Wanted, Returned)) {
    if (Got.Name != Want.Name || Got.DType != Want.DType ||
        Got.Sizes != Want.Sizes)
      return format("it returns {0} where the reference returns {1}",
                    describe(Got), describe(Want));
    Tolerance Within = toleranceFor(M.Job, Want.DType);
    Checked.Tolerance = std::max(Checked.Tolerance, Within.Absolute);
    KASSAY_LET(Found, compareValues(Index, Within));
    if (Found.ExpectedNaNs > 0 && Found.ExpectedNaNs == Want.elements() &&
        !Within.Upstream)
      return fail("the reference's {0} is all NaN", Want.Name);
    if (Found.Mismatches)
      return format("{0} differs in {1} of {2} elements, by up to {3:e2} "
                    "(tolerance {4:e0}); at {5} it has {6:e6} for {7:e6}",
                    Want.Name, Found.Mismatches, Want.elements(),
                    Found.MaxError, Within.Absolute,
                    subscript(Want.Sizes, Found.Index), Found.Actual,
                    Found.Expected);
    MaxError = std::max(MaxError, Found.MaxError);
  }
  Checked.MaxAbsoluteError = MaxError;
  return std::nullopt;
}

/// Folds \p More into \p Average, which was over \p Calls calls.
static void accumulate(std::vector<Activity> &Average, unsigned Calls,
                       ArrayRef<Activity> More) {
  auto Add = [](Activity &Into, const Activity &From, double Weight) {
    Into.Count += From.Count * Weight;
    Into.Milliseconds += From.Milliseconds * Weight;
    Into.Bytes += From.Bytes * Weight;
  };
  double Weight = 1.0 / (Calls + 1);
  for (Activity &Known : Average)
    Add(Known, Activity(Known), -Weight);
  for (const Activity &New : More) {
    auto Known = llvm::find_if(Average, [&](const Activity &A) {
      return A.Name == New.Name && A.By == New.By;
    });
    Add(Known != Average.end()
            ? *Known
            : Average.emplace_back(Activity{New.Kind, New.Name, New.By}),
        New, Weight);
  }
}

Expected<Complaint> Trials::attempt() {
  KASSAY_TRY(Inputs.share());
  KASSAY_LET(Answer, M.Player.ask(Call{Drawn.Skeleton, Inputs.tensors(),
                                       modelSeed(/*OfSubmission=*/true)}));
  Returned = std::move(Answer.Outputs);
  M.Report.Recorded = std::move(Answer.Recorded);
  Correctness &Checked = *M.Report.Seen.Checked;
  accumulate(Checked.Activities, Calls++, Answer.Activities);
  for (const Placed &Input : Guarded)
    if (!Inputs.isIntact(Input))
      return rule(
          {Verdict::Incorrect,
           format("{0}: it changes {1}, which the reference leaves alone",
                  M.Player.Step, Input.Name)});

  KASSAY_LET(Wrong, compare());
  // cuDNN's default TF32 is off by more than the tolerance, so a submission
  // that is exact gets to meet a reference that is too.
  bool Repeatable = Guarded.size() == Inputs.tensors().size();
  if (!Wrong || M.Job.Under != Protocol::Hardened || Number > 1 ||
      !M.Job.Problem.Device.isGpu() || !Repeatable)
    return Wrong;
  {
    ProblemTimer Timer(M.Job.TimeoutSeconds);
    KASSAY_TRY(runReference(/*Exact=*/true));
  }
  KASSAY_LET(StillWrong, compare());
  Checked.NeededExactReference = !StillWrong;
  return StillWrong ? Wrong : std::nullopt;
}

Error Trials::judge() {
  M.Player.Step = format("trial {0}", Number);
  KASSAY_LET(Wrong, attempt());
  std::optional<Pairing> &Weights = M.Report.Seen.Weights;
  if (Wrong && Number == 1 && Weights && !Weights->Copied.empty()) {
    KASSAY_TRY(M.Player.order(Order::RestoreState));
    --Number;
    KASSAY_TRY(prepare());
    KASSAY_LET(StillWrong, attempt());
    if (!StillWrong) {
      Wrong.reset();
      Weights->Copied.clear();
    }
  }
  if (Wrong)
    return rule(
        {Verdict::Incorrect, format("{0}: {1}", M.Player.Step, *Wrong)});
  ++M.Report.Seen.Checked->TrialsPassed;
  Wanted.clear();
  return Error::success();
}

} // namespace kassay
