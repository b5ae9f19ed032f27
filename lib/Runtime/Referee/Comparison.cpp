#include "Comparison.h"
#include "Tensors.h"
#include "llvm/ADT/STLExtras.h"
#include <cmath>

namespace kassay {

/// Beside the output's scale. One rounding to fp32 leaves 25 times as much.
static constexpr double MaxDoubleError = 1e-9;

static std::string subscript(ArrayRef<int64_t> Sizes, int64_t Flat) {
  std::vector<int64_t> Index(Sizes.size());
  for (size_t Axis = Sizes.size(); Axis-- > 0; Flat /= Sizes[Axis])
    Index[Axis] = Flat % Sizes[Axis];
  return format("({0})", llvm::make_range(Index.begin(), Index.end()));
}

Complaint compareStructure(ArrayRef<Tensor> Wanted, ArrayRef<Tensor> Returned) {
  if (Returned.size() != Wanted.size())
    return format("it returns {0} values where the reference returns {1}",
                  Returned.size(), Wanted.size());
  for (auto [Want, Got] : llvm::zip(Wanted, Returned))
    if (Got.Name != Want.Name || Got.DType != Want.DType ||
        Got.Sizes != Want.Sizes)
      return format("it returns {0} of {1} where the reference returns {2} of "
                    "{3}",
                    StringRef(Got.Name).take_front(200), showType(Got),
                    Want.Name, showType(Want));
  return std::nullopt;
}

static std::string describe(const Tensor &Want, const Difference &Found,
                            const Bounds &Allowed) {
  if (Found.Mismatches <= Allowed.Outliers)
    return format("{0} is off by {1:e2} on average (root mean square; "
                  "tolerance {2:e1}), and by up to {3:e2}",
                  Want.Name,
                  std::sqrt(Found.SquaredError / double(Want.elements())),
                  Allowed.Typical, Found.MaxError);
  // NaN is what the poison reads as, and is at no distance from anything.
  bool IsNaN = std::isnan(Found.Actual);
  return format(
      "{0} differs in {1} of {2} elements{3}; at {4} it has {5:e6} for "
      "{6:e6}{7}",
      Want.Name, Found.Mismatches, Want.elements(),
      IsNaN ? ""
      : !isFloating(Want)
          ? format(", by up to {0:e2}", Found.MaxError)
          : format(", by up to {0:e2} (tolerance {1:e1} + {2:e0} of the value)",
                   Found.MaxError, Allowed.Each.Absolute,
                   Allowed.Each.Relative),
      subscript(Want.Sizes, Found.Index), Found.Actual, Found.Expected,
      IsNaN ? ", and may not have written it" : "");
}

Complaint Comparison::compareAsStated(ArrayRef<Tensor> Wanted,
                                      ArrayRef<Tensor> Got) const {
  for (auto [Want, Output] : llvm::zip(Wanted, Got)) {
    Bounds Allowed = M.Rules.boundsOf(Want, M.Job.Tolerance);
    Difference Found = M.math().compare(Want, Output, Allowed.Each);
    if (!Allowed.admit(Found, Want.elements()))
      return describe(Want, Found, Allowed);
    if (Found.MaxError > M.Rules.Cap.value_or(INFINITY))
      return format(
          "{0} is off by up to {1:e2}, and no element may be by over {2:e1}",
          Want.Name, Found.MaxError, *M.Rules.Cap);
  }
  return std::nullopt;
}

StatedErrors Comparison::errorsOf(const Round &R) const {
  StatedErrors Most;
  for (auto [Want, Got] : llvm::zip(R.Wanted.Outputs, R.Got->Outputs)) {
    Magnitude Size = M.math().measure(Got);
    Most.HasNaN |= Size.NaNs > 0;
    Most.HasInfinity |= Size.Infinities > 0;
    if (double Error = M.math().compare(Want, Got, {}).MaxError;
        std::isfinite(Error))
      Most.Absolute = std::max(Most.Absolute, Error);
    Most.Relative = std::max(
        Most.Relative, M.math().relativeError(Want, Got, M.Rules.Absolute));
  }
  return Most;
}

bool Comparison::passesUpstream(ArrayRef<Tensor> Wanted,
                                ArrayRef<Tensor> Got) const {
  if (M.Posed)
    return !compareStructure(Wanted, Got) && !compareAsStated(Wanted, Got);
  // It looks only at what is returned.
  Wanted = Wanted.take_until(isArgument);
  Got = Got.take_until(isArgument);
  return !compareStructure(Wanted, Got) &&
         llvm::all_of(llvm::zip(Wanted, Got), [&](const auto &Pair) {
           auto &[Want, Output] = Pair;
           double Bound = M.toleranceOf(Want);
           return !M.math()
                       .compare(Want, Output, {Bound, Bound, /*Upstream=*/true})
                       .Mismatches;
         });
}

bool Comparison::isSwamped(Variation Kind) const {
  auto Known = Noises.find(Kind);
  return Known != Noises.end() &&
         llvm::any_of(Known->second, [](const Noise &N) { return N.swamps(); });
}

void Comparison::forgetNoise() {
  // A random reference may draw other numbers in fp64.
  Cancels |= !M.IsRandom && isSwamped(Variation::Declared);
  Noises.clear();
}

Bounds Comparison::bounds(const Round &R, size_t Output) const {
  const Tensor &Want = R.Wanted.Outputs[Output];
  double Protocol = M.toleranceOf(Want);
  if (!M.isHardened())
    return M.Posed
               ? M.Rules.boundsOf(Want, M.Job.Tolerance)
               : Bounds{{Protocol, Protocol, /*Upstream=*/true}, 0, INFINITY};
  // What rounding does to the declared inputs, it does to others.
  auto Known = Noises.find(R.Kind);
  if (Known == Noises.end() && !isSwamped(Variation::Declared))
    Known = Noises.find(Variation::Declared);
  Bounds Allowed =
      boundsFor(Protocol, R.Kind, R.Sizes[Output],
                Known != Noises.end() && Output < Known->second.size()
                    ? Known->second[Output]
                    : Noise(),
                Want.elements(), Cancels);
  Allowed.Outliers = std::max(Allowed.Outliers, M.Rules.outliersOf(Want));
  return Allowed;
}

Complaint Comparison::compare(const Round &R, ArrayRef<Tensor> Outputs) {
  if (Complaint Wrong = compareStructure(R.Wanted.Outputs, Outputs))
    return Wrong;
  // What is stated holds as it is. The rest only keeps a small output from
  // passing for being small.
  if (M.Posed && R.Kind == Variation::Declared)
    if (Complaint Wrong = compareAsStated(R.Wanted.Outputs, Outputs))
      return Wrong;
  LargestError = 0;
  for (auto [Index, Want, Got] : llvm::enumerate(R.Wanted.Outputs, Outputs)) {
    Bounds Allowed = bounds(R, Index);
    Difference Found = M.math().compare(Want, Got, Allowed.Each);
    if (!Allowed.admit(Found, Want.elements()))
      return describe(Want, Found, Allowed);
    LargestError = std::max(LargestError, Found.MaxError);
    M.Report.NarrowsDoubles |=
        M.Rules.IsDouble && M.isHardened() && R.Kind == Variation::Declared &&
        std::sqrt(Found.SquaredError / double(Want.elements())) >
            MaxDoubleError * R.Sizes[Index].RootMeanSquare;
  }
  return std::nullopt;
}

/// The calibrations to try, the cheapest first.
static std::vector<message::Calibrate>
planCalibrations(const Match &M, const Case &Drawn, const Round &R) {
  constexpr double MaxBytes = 512 << 20, MaxMilliseconds = 10, MinShare = 0.25;
  const DeviceInfo &Chip = M.Job.Problem.Device;
  double Bytes = 1;
  for (const Tensor &T :
       llvm::concat<const Tensor>(Drawn.Tensors, R.Wanted.Outputs))
    Bytes += static_cast<double>(T.StorageBytes);
  double Share = std::min(1.0, MaxBytes / Bytes);
  // A first call loads libraries, so its time is a poor guide.
  if (Chip.isCuda())
    Share =
        std::min(Share, std::max(MaxMilliseconds / R.Wanted.Claimed, MinShare));
  bool AllowTF32 = M.Job.Baseline == BaselineKind::TF32;
  std::vector<message::Calibrate> Plan = {{Share, AllowTF32}};
  // cuDNN may choose TF32 for the whole batch and not for a part of it.
  if (Share < 1 && M.IsWide && Bytes * 8 < double(Chip.MemoryBytes))
    Plan.push_back({1, AllowTF32, /*InFP64=*/false});
  return Plan;
}

Error Comparison::calibrate(Round &R, const message::Calibrate &How) {
  KASSAY_TRY(Deals.restore());
  Expected<message::Calibrate::Answer> Answer = M.Reference.ask(How);
  // The whole batch may not fit, and the bounds then stay as they are.
  if (!How.InFP64 && Answer.errorIsA<ReferenceFailure>()) {
    consumeError(Answer.takeError());
    return Error::success();
  }
  KASSAY_LET(Measured, std::move(Answer));
  if (Measured.Outputs.empty())
    return Error::success();
  std::vector<Noise> &Known = Noises[R.Kind];
  Known.resize(std::max(Known.size(), Measured.Outputs.size()));
  for (auto [Into, New] : llvm::zip(Known, Measured.Outputs)) {
    Into.include(New);
    if (std::optional<double> &Shown = M.checked().ReferenceError;
        R.Kind == Variation::Declared)
      Shown = std::max(Shown.value_or(0), Into.Largest);
  }
  if (R.Kind != Variation::Declared && isSwamped(R.Kind))
    R.Unfit = "the reference is ill-conditioned there";
  return Error::success();
}

Expected<Complaint> Comparison::judgeValues(Round &R) {
  if (Complaint Wrong = compareStructure(R.Wanted.Outputs, R.Got->Outputs))
    return Wrong;
  for (const Tensor &Want : R.Wanted.Outputs)
    M.checked().Tolerance =
        std::max(M.checked().Tolerance, M.toleranceOf(Want));
  if (!M.IsRandom || !M.ByDistribution) {
    Complaint Wrong = compare(R, R.Got->Outputs);
    // Calibrating only ever widens the bounds, so most runs can do without.
    for (const message::Calibrate &How :
         planCalibrations(M, Deals.drawn(), R)) {
      if (!Wrong || !M.isHardened())
        break;
      KASSAY_TRY(calibrate(R, How));
      if (R.Unfit)
        return std::nullopt;
      Wrong = compare(R, R.Got->Outputs);
    }
    if (!Wrong && R.Kind == Variation::Declared)
      M.checked().MaxAbsoluteError =
          std::max(M.checked().MaxAbsoluteError, LargestError);
    if (!Wrong || !M.IsRandom || !(M.isHardened() || M.Posed))
      return Wrong;
  }
  KASSAY_LET(Unlike, compareDistributions(M, Deals, R));
  if (Unlike || std::exchange(M.ByDistribution, true))
    return Unlike;
  M.checked().Random = Randomness::Distribution;
  return M.Posed ? findRepetition(M, Deals, R) : Complaint();
}

Expected<Complaint> Comparison::judge(Round &R) {
  if (R.Unfit)
    return std::nullopt;
  if (R.Changed)
    return format("it changes {0}, which the reference leaves alone",
                  *R.Changed);
  if (R.Got->Misfit) {
    M.Report.Case.Differs = R.Got->Misfit->first;
    return R.Got->Misfit->second;
  }
  if (M.Posed && !M.Report.Case.Errors &&
      !compareStructure(R.Wanted.Outputs, R.Got->Outputs))
    M.Report.Case.Errors = errorsOf(R);
  KASSAY_LET(Wrong, judgeValues(R));
  KASSAY_TRY(Deals.demandSettled(*R.Got));
  M.checked().CallsChecked += !Wrong && !R.Unfit;
  return Wrong;
}

} // namespace kassay
