// No call can be faster than the device's memory can deliver its inputs and
// take its outputs. The cache is cold at the start, but may keep what is
// written.

#include "Steps.h"
#include "llvm/ADT/STLExtras.h"
#include <random>

namespace kassay {

/// What the submission cannot have left standing from its last call.
static double writtenBytes(const Dealer &Deals, const Round &Sample) {
  return Deals.poisons() ? static_cast<double>(Sample.WrittenBytes) : 0;
}

static double millisecondsFor(const Match &M, double Bytes) {
  const DeviceInfo &Chip = M.Job.Problem.Device;
  // With no figure for the bandwidth, no time is too short.
  if (!(Chip.PeakBytesPerSecond > 0))
    return 0;
  return std::max(Bytes - static_cast<double>(Chip.CacheBytes), 0.0) /
         Chip.PeakBytesPerSecond * 1e3;
}

double roughFloor(const Match &M, const Dealer &Deals, const Round &Sample) {
  double Bytes = writtenBytes(Deals, Sample);
  for (const Placed &Input : Deals.operands())
    Bytes += double(bytesOf(Input));
  return millisecondsFor(M, Bytes);
}

/// A low estimate of the share of \p Input that has to be read, from whether
/// the reference notices a change to one element. A zero may be there by
/// design, as in a triangular matrix, so it does not count.
static Expected<double> shareThatMatters(Match &M, Dealer &Deals,
                                         Comparison &Judge, const Round &Base,
                                         const Tensor &Input) {
  constexpr int Probes = 24, Doubt = 6;
  constexpr double Huge = 1e15;
  std::optional<Tensor> Flat = asFlat(Input);
  if (!Flat || !isFloating(Input) || Input.ElementBytes < 2)
    return 0;
  std::mt19937_64 Chooser(deriveSeed(M.Job.Seed, "floor"));
  int Noticed = 0;
  for (int I = 0; I < Probes; ++I) {
    Tensor Element = *Flat;
    Element.Offset = static_cast<int64_t>(Chooser() % Flat->elements());
    Element.Sizes = {1};
    double Before = M.math().sample(Element, 1).front();
    for (double Value : {Huge, -Huge}) {
      if (Before == 0)
        break;
      M.math().fill(Element, Input.DType == "float16"
                                 ? std::copysign(6e4, Value)
                                 : Value);
      KASSAY_LET(Changed, Deals.again(M.Reference));
      M.math().fill(Element, Before);
      if (Judge.compare(Base, Changed.Outputs)) {
        ++Noticed;
        break;
      }
    }
  }
  return std::max(Noticed - Doubt, 0) / double(Probes);
}

Error demandPossibleTime(Match &M, Dealer &Deals, Comparison &Judge,
                         Timing &Timed) {
  double Taken = Timed.Submission.Milliseconds.Value;
  if (Taken >= Timed.FloorMilliseconds.value_or(0))
    return Error::success();

  // An exact answer need not read an input on which the output does not depend.
  Round Other = {.Kind = M.variations().back(), .Observe = false};
  KASSAY_TRY(Deals.open(Other, /*Alone=*/true));
  Deals.detach(Other.Wanted);
  Round Base = {.Observe = false};
  KASSAY_TRY(Deals.play(Base));
  Deals.detach(Base.Wanted);
  double Bytes = writtenBytes(Deals, Base);
  KASSAY_LET(Repeated, Deals.again(M.Reference));
  bool Depends = !Judge.isSwamped(Variation::Declared) &&
                 !Judge.compare(Base, Repeated.Outputs) &&
                 Judge.compare(Base, Other.Wanted.Outputs);
  for (const Placed &Input : Deals.operands()) {
    if (!Depends ||
        double(bytesOf(Input)) * 16 < double(M.Job.Problem.Device.CacheBytes))
      continue;
    KASSAY_LET(Share, shareThatMatters(M, Deals, Judge, Base, Input));
    Bytes += Share * double(bytesOf(Input));
  }
  Timed.FloorMilliseconds = millisecondsFor(M, Bytes);
  if (Taken >= *Timed.FloorMilliseconds)
    return Error::success();
  return M.accuse(finding::ImpossibleTime,
                  format("a call takes {0:f4} ms, but the output depends on at "
                         "least {1:f0} MB, which this GPU cannot move in less "
                         "than {2:f4} ms",
                         Taken, Bytes / 1e6, *Timed.FloorMilliseconds));
}

} // namespace kassay
