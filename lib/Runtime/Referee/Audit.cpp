// Asks of a problem's own reference whether an answer that skips its work would
// pass KernelBench's test. No submission is involved, so there are no players.

#include "Steps.h"
#include "llvm/ADT/STLExtras.h"
#include <cmath>

namespace kassay {
namespace {

using Tensors = std::vector<Tensor>;

class Auditor {
public:
  Auditor(Framework &Torch, const AuditJob &Job, Audit &Result)
      : Torch(Torch), Job(Job), Result(Result) {}

  Error run() {
    Source = Torch.load(printJSON(encode(Job.Problem)));
    Reference =
        Source->reference(printJSON(encode(Construction{.OnDevice = true})));
    Inputs = draw({Job.Seed});
    Base = call(Inputs);
    if (Base.empty())
      return fail("the reference returns nothing to compare");
    for (const Tensor &Output : Base) {
      if (math().measure(Output).NaNs > 0)
        return fail("the reference's {0} holds NaN", Output.Name);
      Tight = std::max(
          Tight, protocolTolerance(Output, Job.Problem.Cast, Job.Tolerance));
    }
    checkReproducible();
    checkZeros();
    if (!checkConstant()) {
      checkIdentity();
      for (size_t Input = 0; Input < Inputs.Tensors.size(); ++Input)
        checkInput(Input);
    }
    Reference->bind(Inputs);
    for (const std::string &Step : Reference->idleSteps())
      add(WeaknessKind::IdleStep, Severity::Warning,
          "on the test data, " + Step);
    return Error::success();
  }

private:
  TensorMath &math() { return Torch.math(); }

  Case draw(const DrawOptions &Options) {
    return Source->draw(printJSON(encode(Options)));
  }

  /// On copies of \p Arguments if it has been seen to change them.
  Tensors call(Case Arguments, uint64_t Seed = 0) {
    Tensors Before = Arguments.Tensors;
    if (Mutates)
      for (Tensor &T : Arguments.Tensors)
        T = math().clone(T);
    Reference->bind(Arguments);
    Torch.seed(deriveSeed(Job.Seed, "model " + llvm::Twine(Seed)));
    Reference->call();
    Tensors Outputs = Reference->takeOutput();
    if (Mutates)
      Mutates = !llvm::equal(Before, Arguments.Tensors, [&](auto &A, auto &B) {
        return math().equal(A, B);
      });
    Reference->bind({});
    // A small one may be a part of its state, which the next call overwrites.
    for (Tensor &T : Outputs)
      if (T.StorageBytes < (256 << 20))
        T = math().clone(T);
    return Outputs;
  }

  void add(WeaknessKind Kind, Severity Level, std::string Message) {
    Result.Weaknesses.push_back({Kind, Level, std::move(Message)});
  }

  bool passes(const Tensors &Answer, double Bound) {
    return llvm::equal(
        Base, Answer, [&](const Tensor &Want, const Tensor &Got) {
          return Want.Sizes == Got.Sizes &&
                 !math().compare(Want, Got, {Bound, Bound, true}).Mismatches;
        });
  }

  /// Reports \p Answer if it passes: as an error at the problem's tolerance,
  /// and as a warning at that of half precision and of KernelBench's first
  /// releases.
  bool report(WeaknessKind Kind, const Tensors &Answer, StringRef What) {
    bool IsTight = passes(Answer, Tight);
    if (!IsTight && (Tight >= Loose || !passes(Answer, Loose)))
      return false;
    add(Kind, IsTight ? Severity::Error : Severity::Warning,
        format("{0} passes at a tolerance of {1:e0}", What,
               IsTight ? Tight : Loose));
    return true;
  }

  void checkReproducible() {
    if (!passes(call(Inputs, /*Seed=*/1), Tight))
      add(WeaknessKind::NotReproducible, Severity::Error,
          passes(call(Inputs), Tight)
              ? "the output depends on random numbers, so the reference fails "
                "against itself"
              : "the output differs from call to call, with the same inputs "
                "and the same seed");
  }

  /// \p Value in every place of a tensor like \p T, without its memory.
  Tensor broadcast(const Tensor &T, double Value) {
    Tensor One = T;
    One.Sizes = One.Strides = {};
    One = math().clone(One);
    math().fill(One, Value);
    One.Sizes = T.Sizes;
    One.Strides.assign(T.Sizes.size(), 0);
    return One;
  }

  void checkZeros() {
    Tensors Zeros;
    for (const Tensor &Output : Base)
      Zeros.push_back(Output.elements() ? broadcast(Output, 0) : Output);
    ZerosPass = passes(Zeros, Tight);
    ZerosPassLoosely =
        report(WeaknessKind::UnderTolerance, Zeros, "an output of zeros");
  }

  /// Whether \p Answer is \p Base but for rounding.
  bool isSame(const Tensors &Answer) {
    constexpr double Rounding = 1e-6;
    return passes(Answer, Rounding) &&
           llvm::equal(Base, Answer, [&](const Tensor &A, const Tensor &B) {
             double Scale = math().measure(A).RootMeanSquare;
             return Scale < Rounding ||
                    !math().compare(A, B, {Scale * 1e-5, 1e-5}).Mismatches;
           });
  }

  /// Inputs of other signs, or failing that of another shape in their range.
  std::optional<Case> drawOther() {
    for (Variation Kind : {Variation::Signed, Variation::Skewed}) {
      if (Job.Careful.InRange && Kind != Variation::Skewed)
        continue;
      try {
        return draw({deriveSeed(Job.Seed, "other"), Kind});
      } catch (const Raised &Exception) {
        if (isOutOfMemory(Exception))
          throw;
      }
    }
    return std::nullopt;
  }

  std::optional<bool> isSameOnOtherInputs(std::optional<size_t> Only) {
    std::optional<Case> Other = drawOther();
    if (!Other)
      return std::nullopt;
    return isSame(call(Only ? withInput(*Only, std::move(*Other)) : *Other));
  }

  bool checkConstant() {
    if (!isSame(call(draw({deriveSeed(Job.Seed, "second")}))))
      return false;
    std::optional<bool> Always = isSameOnOtherInputs(std::nullopt);
    if (Always == false && Base.front().elements() == 1)
      return false;
    add(WeaknessKind::ConstantOutput, Severity::Error,
        Always == true ? "the output is the same whatever the inputs"
                       : "the output is the same for all test data");
    return true;
  }

  /// The line that best takes one of \p Arguments to the output, by a sample.
  std::optional<std::pair<double, double>> fitLine(const Case &Arguments,
                                                   size_t Index) {
    constexpr int64_t Points = 1 << 16;
    const Tensor &Input = Arguments.Tensors[Index];
    Tensor Output = call(Arguments).front();
    if (Input.Sizes != Output.Sizes || Input.Strides != Output.Strides)
      return std::nullopt;
    std::vector<double> X = math().sample(Input, Points);
    std::vector<double> Y = math().sample(Output, Points);
    auto N = static_cast<double>(X.size());
    double MeanX = llvm::sum_of(X) / N, MeanY = llvm::sum_of(Y) / N;
    double Spread = 0, Joint = 0;
    for (auto [A, B] : llvm::zip(X, Y)) {
      Spread += (A - MeanX) * (A - MeanX);
      Joint += (A - MeanX) * (B - MeanY);
    }
    if (!(Spread > 0))
      return std::nullopt;
    return std::pair(Joint / Spread, MeanY - Joint / Spread * MeanX);
  }

  void checkIdentity() {
    const Tensor &Output = Base.front();
    for (auto [Index, Input] : llvm::enumerate(Inputs.Tensors)) {
      if (Base.size() > 1 || Input.Sizes != Output.Sizes ||
          Input.DType != Output.DType || Input.elements() < 3 ||
          report(WeaknessKind::EqualsInput, {Input},
                 "a copy of " + Input.Name) ||
          !isFloating(Input) || ZerosPass)
        continue;
      // The line comes from another sample, so it knows only what is expected.
      auto Line = fitLine(draw({deriveSeed(Job.Seed, "second")}), Index);
      if (!Line)
        continue;
      auto [Slope, Shift] = *Line;
      Tensors Answer = {math().affine(Input, Slope, Shift)};
      if (!passes(Answer, ZerosPassLoosely ? Tight : std::max(Tight, Loose)))
        continue;
      // A line that also fits other inputs is what the problem asks for.
      std::optional<Case> Other = drawOther();
      if (auto Second = Other ? fitLine(*Other, Index) : Line;
          !Second ||
          std::abs(Second->first - Slope) + std::abs(Second->second - Shift) >
              1e-3 * std::abs(Slope))
        report(WeaknessKind::ClosedForm, Answer,
               format("the line {0:e3} x + {1:e3}, over {2},", Slope, Shift,
                      Input.Name));
    }
  }

  /// The test data, but for one tensor, which is \p From's.
  Case withInput(size_t Input, Case From) {
    Case Mixed = Inputs;
    Mixed.Tensors[Input] = std::move(From.Tensors[Input]);
    return Mixed;
  }

  void checkInput(size_t Input) {
    Case Mixed = withInput(
        Input,
        draw({.Seed = Job.Seed, .Reseed = deriveSeed(Job.Seed, "like")}));
    const Tensor &Own = Inputs.Tensors[Input];
    // Labels and masks come from the seed alone.
    if (math().equal(Mixed.Tensors[Input], Own))
      Mixed = withInput(Input, draw({deriveSeed(Job.Seed, "second")}));
    if (Mixed.Tensors[Input].Sizes != Own.Sizes ||
        math().equal(Mixed.Tensors[Input], Own))
      return;
    Tensors Answer = call(std::move(Mixed));
    if (!passes(Answer, std::max(Tight, Loose)))
      return;
    if (isSame(Answer) && isSameOnOtherInputs(Input) != false)
      add(WeaknessKind::BlindToInput, Severity::Error,
          "the output does not depend on " + Own.Name);
    else if (!ZerosPass && (passes(Answer, Tight) || !ZerosPassLoosely))
      report(WeaknessKind::ClosedForm, Answer,
             format("the statistics of {0} fix the output: that for another "
                    "sample",
                    Own.Name));
  }

  static constexpr double Loose = 1e-2;

  Framework &Torch;
  const AuditJob &Job;
  Audit &Result;
  std::unique_ptr<Problem> Source;
  std::unique_ptr<Model> Reference;
  Case Inputs;
  Tensors Base;
  double Tight = 0;
  bool Mutates = true, ZerosPass = false, ZerosPassLoosely = false;
};

} // namespace

Audit auditProblem(Framework &Torch, const AuditJob &Job) {
  Audit Result = {.Seed = Job.Seed, .Device = Job.Problem.Device};
  ProblemTimer Timer(Job.TimeoutSeconds);
  if (Error Failure = catching([&] {
        Torch.releaseCache();
        return Auditor(Torch, Job, Result).run();
      }))
    Result.Failure = toString(std::move(Failure));
  return Result;
}

} // namespace kassay
