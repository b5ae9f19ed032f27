#include "Rule.h"
#include "llvm/ADT/StringExtras.h"

namespace kassay {

StringRef bareName(StringRef Kernel) {
  // What is outside all brackets is a result's type, scopes and the name.
  StringRef Name;
  int Depth = 0;
  for (size_t Start = 0, At = 0; At <= Kernel.size(); ++At) {
    char C = At < Kernel.size() ? Kernel[At] : ' ';
    if (!StringRef("<>() :").contains(C))
      continue;
    if (Depth == 0 && At > Start)
      Name = Kernel.slice(Start, At);
    Depth += (C == '<' || C == '(') - (C == '>' || C == ')');
    Start = At + 1;
  }
  return Name.empty() ? Kernel : Name;
}

std::string showAmount(double Value, StringRef Unit) {
  static constexpr const char *Prefixes[] = {"µ", "m", "",  "k",
                                             "M", "G", "T", "P"};
  size_t Step = 2;
  for (; Value >= 999.5 && Step + 1 < std::size(Prefixes); ++Step)
    Value /= 1000;
  for (; Value > 0 && Value < 0.9995 && Step > 0; --Step)
    Value *= 1000;
  return format(Value >= 99.95 || Value == 0 ? "{0:f0} {1}{2}"
                : Value >= 9.995             ? "{0:f1} {1}{2}"
                                             : "{0:f2} {1}{2}",
                Value, Prefixes[Step], Unit);
}

std::optional<double> totalOf(const ModelProfile &Model,
                              const std::string &Figure) {
  std::optional<double> Total;
  for (const KernelProfile &K : Model.Kernels)
    if (std::optional<double> Value = lookup(K.Derived, Figure))
      Total = Total.value_or(0) + *Value;
  return Total;
}

/// With Nsight Compute's thresholds.
static std::optional<Bottleneck> bottleneckOf(const KernelProfile &K) {
  constexpr double Low = 60, Gap = 10;
  std::optional<double> Compute = lookup(K.Derived, "compute_percent"),
                        Memory = lookup(K.Derived, "memory_percent");
  if (!Compute || !Memory)
    return std::nullopt;
  if (*Compute < Low && *Memory < Low)
    return K.Theoretical && K.Theoretical->Waves < 1 ? Bottleneck::Grid
                                                     : Bottleneck::Latency;
  return *Compute >= *Memory + Gap   ? Bottleneck::Compute
         : *Memory >= *Compute + Gap ? Bottleneck::Memory
                                     : Bottleneck::Both;
}

static void scoreAgainstFloor(Profile &P, const std::optional<Timing> &Timed) {
  if (!P.Least || !P.Roof || !(P.Roof->BytesPerSecond > 0))
    return;
  ProblemFloor &Least = *P.Least;
  // Where the reference keeps all of fp32's digits, TF32 would not pass.
  if (Least.Format == "tf32" && totalOf(P.Reference, "tensor_percent") == 0 &&
      (!Timed || Timed->Baseline != BaselineKind::TF32))
    Least.Format = "fp32";
  std::optional<double> Rate = lookup(P.Roof->FlopsPerSecond, Least.Format);
  double Moving = Least.Bytes / P.Roof->BytesPerSecond,
         Computing = Rate > 0 ? Least.Flops / *Rate : 0;
  Least.Milliseconds = 1e3 * std::max(Moving, Computing);
  Least.Bound = Computing > Moving ? Bottleneck::Compute : Bottleneck::Memory;
  if (!Timed)
    return;
  Least.Score = *Least.Milliseconds / Timed->Submission.Milliseconds.Value;
  Least.ReferenceScore =
      *Least.Milliseconds / Timed->Reference.Milliseconds.Value;
}

void interpretProfile(Result &R, const MetricTable &Table) {
  if (!R.Run || !R.Run->Seen.Profiled)
    return;
  Profile &P = *R.Run->Seen.Profiled;
  for (ModelProfile *Model : {&P.Reference, &P.Submission})
    for (KernelProfile &K : Model->Kernels) {
      K.Theoretical = occupancyOf(K.Shape, R.Run->Device);
      K.Derived = Table.derive(K.Metrics);
      K.Bound = bottleneckOf(K);
    }
  scoreAgainstFloor(P, R.Run->Seen.Timed);
  P.Ranked = advise(R);

  std::erase_if(R.Findings, [](const Finding &F) { return F.isOf("perf-"); });
  auto Rest = std::stable_partition(R.Findings.begin(), R.Findings.end(),
                                    std::mem_fn(&Finding::isError));
  R.Findings.insert(Rest, P.Ranked.begin(), P.Ranked.end());
}

} // namespace kassay
