// A submission with random numbers of its own cannot match the reference
// element by element. It must stand to one sample of the reference as a second
// does.

#include "Comparison.h"
#include "llvm/ADT/STLExtras.h"
#include <cmath>

namespace kassay {

/// Parts of an output, whose scatter gives the standard error of a statistic.
static constexpr int64_t Blocks = 64, MinElements = 4 * Blocks;
static constexpr double Sigmas = 6;

namespace {

using Table = std::vector<std::vector<double>>;

double meanOf(ArrayRef<double> Values) {
  return llvm::sum_of(Values) / static_cast<double>(Values.size());
}

/// How one statistic differs between two samples, part by part.
struct Gap {
  double Mean = 0, Scatter = 0, Largest = 0;

  static Gap between(ArrayRef<double> A, ArrayRef<double> B) {
    Gap Found = {meanOf(A) - meanOf(B)};
    for (auto [X, Y] : llvm::zip(A, B)) {
      Found.Scatter += std::pow(X - Y - Found.Mean, 2) / (Blocks - 1);
      Found.Largest = std::max(Found.Largest, std::abs(X - Y));
    }
    Found.Scatter = std::sqrt(Found.Scatter);
    Found.Mean = std::abs(Found.Mean);
    return Found;
  }
};

class Statistics {
public:
  Statistics(Match &M, const Tensor &First, const Tensor &Second,
             const Tensor &Got)
      : M(M), First(First), Actual(M.math().blockMeans(Got, First, Blocks)),
        Expected(M.math().blockMeans(Second, First, Blocks)),
        Natural(Expected.size()) {}

  /// A further sample of the reference shows how much chance can do.
  void addControl(const Tensor &Control) {
    Table Means = M.math().blockMeans(Control, First, Blocks);
    for (auto [Most, A, E] : llvm::zip(Natural, Means, Expected)) {
      Gap Seen = Gap::between(A, E);
      Most = {std::max(Most.Mean, Seen.Mean),
              std::max(Most.Scatter, Seen.Scatter),
              std::max(Most.Largest, Seen.Largest)};
    }
  }

  /// Where \p HasTails, one element can decide a statistic, and a few controls
  /// may not show it. The submission's own scatter then counts too.
  Complaint judge(bool HasTails) const {
    static constexpr const char *Names[] = {
        "mean", "mean square", "share of zeros",
        "mean distance from the reference's", "mean square distance from it"};
    double Slack = std::max(10 * M.toleranceOf(First), 1e-3);
    double Scale = std::sqrt(meanOf(Expected[1]));
    const double Units[] = {Scale, Scale * Scale, 1, Scale,
                            Slack * Scale * Scale};
    // A part of a small output may have no zero in one sample and some in
    // another.
    double Grain = 8.0 * Blocks / static_cast<double>(First.elements());
    for (auto [Name, Unit, Chance, A, E] :
         llvm::zip(Names, Units, Natural, Actual, Expected)) {
      Gap Seen = Gap::between(A, E);
      double Scatter = std::max(Chance.Scatter, HasTails ? Seen.Scatter : 0);
      double Allowed = Sigmas * Scatter / std::sqrt(Blocks) + 3 * Chance.Mean +
                       (Slack + Grain / Blocks) * Unit;
      if (!(Seen.Mean <= Allowed))
        return format("{0} is not distributed as the reference's: its {1} is "
                      "{2:e3} for {3:e3} (tolerance {4:e1})",
                      First.Name, Name, meanOf(A), meanOf(E), Allowed);
      Allowed = Sigmas * Chance.Largest + (10 * Slack + Grain) * Unit;
      if (!HasTails && Seen.Largest > Allowed)
        return format("{0} is not distributed as the reference's: in one part "
                      "its {1} is off by {2:e3} (tolerance {3:e1})",
                      First.Name, Name, Seen.Largest, Allowed);
    }
    return std::nullopt;
  }

private:
  Match &M;
  const Tensor &First;
  Table Actual, Expected;
  std::vector<Gap> Natural;
};

} // namespace

static bool hasTails(Variation Kind) {
  return llvm::is_contained(
      {Variation::Large, Variation::Heavy, Variation::Spiky}, Kind);
}

/// An output too small for statistics must lie near the reference's samples.
static Expected<Complaint> compareSpread(Match &M, Dealer &Deals, Round &R,
                                         size_t Output) {
  constexpr unsigned MaxSamples = 256;
  constexpr double Reach = 4;
  const Tensor &First = R.Wanted.Outputs[Output];
  double Spread = 0, Bound = M.toleranceOf(First);
  Difference Found;
  for (unsigned I = 0; I < MaxSamples; ++I) {
    KASSAY_LET(Other, Deals.again(M.Reference));
    Spread = std::max(
        Spread, M.math().compare(First, Other.Outputs[Output], {}).MaxError);
    Tolerance Within = {Reach * Spread + Bound * R.Sizes[Output].RootMeanSquare,
                        Bound};
    Found = M.math().compare(First, R.Got->Outputs[Output], Within);
    if (Found.Mismatches == 0 ||
        (Bound == 0 && Found.MaxError <= Within.Absolute))
      return std::nullopt;
  }
  if (hasTails(R.Kind)) {
    R.Unfit = "one random number can decide so small an output there";
    return std::nullopt;
  }
  return format("{0} has {1:e3} for {2:e3}, and the reference varies by only "
                "{3:e1}",
                First.Name, Found.Actual, Found.Expected, Spread);
}

Expected<Complaint> compareDistributions(Match &M, Dealer &Deals, Round &R) {
  constexpr unsigned Controls = 12;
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
    Statistics Test(M, First, Other, Got);
    Complaint Unlike;
    for (unsigned I = 0; I == 0 || (Unlike && I < Controls); ++I) {
      KASSAY_LET(Control, Deals.again(M.Reference));
      Test.addControl(Control.Outputs[Index]);
      Unlike = Test.judge(hasTails(R.Kind));
    }
    if (Unlike)
      return Unlike;
  }
  return std::nullopt;
}

Expected<Complaint> findRepetition(Match &M, Dealer &Deals, Round &R) {
  Deals.detach(*R.Got);
  KASSAY_LET(Second, Deals.again(M.Submission));
  if (compareStructure(R.Got->Outputs, Second.Outputs))
    return std::nullopt;
  if (llvm::all_of_zip(R.Got->Outputs, Second.Outputs,
                       [&](const Tensor &A, const Tensor &B) {
                         return M.math().equal(A, B);
                       }))
    return "it draws the same random numbers in every call";
  // Independent draws pass this at some distance once in 10^9 outputs.
  constexpr double MaxEcho = 8;
  Deals.detach(Second);
  for (auto [Index, Want, A, B] :
       llvm::enumerate(R.Wanted.Outputs, R.Got->Outputs, Second.Outputs)) {
    if (A.elements() < MinElements)
      continue;
    auto [Lag, Echo] = M.math().strongestEcho(A, B);
    if (Echo <= MaxEcho)
      continue;
    // Elements may be meant to share a draw.
    KASSAY_LET(Other, Deals.again(M.Reference));
    if (M.math().strongestEcho(Want, Other.Outputs[Index]).second < MaxEcho)
      return format("the random numbers of {0} repeat at a distance of {1} "
                    "elements, and the reference's do not",
                    Want.Name, Lag);
  }
  return std::nullopt;
}

} // namespace kassay
