// A submission with random numbers of its own cannot match the reference
// element by element. It must stand to one sample of the reference as a second
// does.

#include "Match.h"
#include "llvm/ADT/STLExtras.h"
#include <cmath>

namespace kassay {

/// Parts of an output, whose scatter gives the standard error of a statistic.
static constexpr int64_t Blocks = 64, MinElements = 4 * Blocks;
static constexpr double Sigmas = 6;

static double meanOf(ArrayRef<double> Values) {
  return llvm::sum_of(Values) / static_cast<double>(Values.size());
}

static Complaint compareStatistics(Match &M, const Tensor &First,
                                   const Tensor &Second, const Tensor &Got) {
  static constexpr const char *Names[] = {
      "mean", "mean square", "share of zeros",
      "mean distance from the reference's", "mean square distance from it"};
  auto Actual = M.math().blockMeans(Got, First, Blocks);
  auto Expected = M.math().blockMeans(Second, First, Blocks);
  double Slack = std::max(10 * M.toleranceOf(First), 1e-3);
  double Scale = std::sqrt(meanOf(Expected[1]));
  const double Units[] = {Scale, Scale * Scale, 1, Scale,
                          Slack * Scale * Scale};
  for (auto [Name, Unit, A, E] : llvm::zip(Names, Units, Actual, Expected)) {
    double Gap = meanOf(A) - meanOf(E), Squares = 0;
    for (auto [X, Y] : llvm::zip(A, E))
      Squares += (X - Y - Gap) * (X - Y - Gap);
    double Allowed =
        Sigmas * std::sqrt(Squares / (Blocks * (Blocks - 1))) + Slack * Unit;
    // One wild element widens the scatter as much as it moves the mean.
    bool IsWild = !(meanOf(Actual[1]) <= 100 * Scale * Scale + Slack);
    if (IsWild || !(std::abs(Gap) <= Allowed))
      return format("{0} is not distributed as the reference's: its {1} is "
                    "{2:e3} for {3:e3} (tolerance {4:e1})",
                    First.Name, Name, meanOf(A), meanOf(E), Allowed);
  }
  return std::nullopt;
}

/// An output too small for statistics must lie near the reference's samples.
static Expected<Complaint> compareSpread(Match &M, Dealer &Deals,
                                         const Round &R, size_t Output) {
  constexpr unsigned Samples = 8;
  const Tensor &First = R.Wanted.Outputs[Output];
  double Spread = 0, Bound = M.toleranceOf(First);
  for (unsigned I = 0; I < Samples; ++I) {
    KASSAY_LET(Other, Deals.again(M.Reference));
    Spread = std::max(
        Spread, M.math().compare(First, Other.Outputs[Output], {}).MaxError);
  }
  Tolerance Within = {Samples * Spread + Bound * R.Sizes[Output].RootMeanSquare,
                      Bound};
  Difference Found = M.math().compare(First, R.Got->Outputs[Output], Within);
  if (Found.Mismatches == 0 ||
      (Bound == 0 && Found.MaxError <= Within.Absolute))
    return std::nullopt;
  return format("{0} has {1:e3} for {2:e3}, and the reference varies by only "
                "{3:e1}",
                First.Name, Found.Actual, Found.Expected, Spread);
}

Expected<Complaint> compareDistributions(Match &M, Dealer &Deals, Round &R) {
  constexpr unsigned Controls = 3;
  Deals.detach(R.Wanted);
  KASSAY_LET(Second, Deals.again(M.Reference));
  Deals.detach(Second);
  for (auto [Index, First, Other, Got] :
       llvm::enumerate(R.Wanted.Outputs, Second.Outputs, R.Got->Outputs)) {
    if (First.elements() < MinElements) {
      KASSAY_LET(Far, compareSpread(M, Deals, R, Index));
      if (Far)
        return Far;
      continue;
    }
    Complaint Unlike = compareStatistics(M, First, Other, Got);
    // Where one random number moves every element, the reference fails too.
    for (unsigned I = 0; Unlike && I < Controls; ++I) {
      KASSAY_LET(Control, Deals.again(M.Reference));
      if (compareStatistics(M, First, Other, Control.Outputs[Index]))
        KASSAY_TRY(compareSpread(M, Deals, R, Index).moveInto(Unlike));
    }
    if (Unlike)
      return Unlike;
  }
  return std::nullopt;
}

} // namespace kassay
