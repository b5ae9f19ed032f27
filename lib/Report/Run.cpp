// The verdict of a run, and its figures in a few lines.

#include "Matrix.h"
#include "Terminal.h"
#include "kassay/Support/JSON.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/WithColor.h"

using llvm::raw_ostream;

namespace kassay {

static std::string showBytes(double Bytes) {
  return Bytes >= 1e9 ? format("{0:f2} GB", Bytes / 1e9)
                      : format("{0:f2} MB", Bytes / 1e6);
}

static void printModel(raw_ostream &OS, StringRef Label,
                       const ModelTiming &Model) {
  constexpr size_t MaxRows = 5, MaxName = 60;
  printRow(OS, Label,
           format("{0:f4} ms ± {1:p1}{2}", Model.Milliseconds.Value,
                  Model.Milliseconds.relativeError(),
                  Model.KernelMilliseconds
                      ? format(", {0:f4} ms of it on the device",
                               *Model.KernelMilliseconds)
                      : ""));
  for (const Activity &A : ArrayRef(Model.Activities).take_front(MaxRows)) {
    StringRef Name = A.Name;
    Name.consume_front("void ");
    printRow(OS, "",
             format("{0,8:f4} ms {1,4:f0}x {2,-10} {3}{4}", A.Milliseconds,
                    A.Count, spell(A.By), Name.take_front(MaxName),
                    Name.size() > MaxName ? "..." : ""));
  }
  if (Model.Activities.size() > MaxRows)
    printRow(OS, "", format("and {0} more", Model.Activities.size() - MaxRows));
}

static std::string show(const Sizing &Sizes) {
  std::vector<std::string> Shapes;
  for (const std::vector<int64_t> &Shape : ArrayRef(Sizes.Inputs).take_front(6))
    Shapes.push_back(format("[{0}]", llvm::iterator_range(Shape)));
  return format("{0}{1}{2}", llvm::iterator_range(Shapes),
                Sizes.Changes.empty() ? "" : ", with ",
                llvm::iterator_range(Sizes.Changes));
}

static void printEmulation(raw_ostream &OS, const EmulatedRun &Run) {
  if (Run.WarpWidth != 32)
    printRow(OS, "warps", format("{0} lanes wide", Run.WarpWidth));
  if (Run.Judged && !Run.Judged->Changes.empty()) {
    printRow(OS, "declared", show(*Run.Declared));
    printRow(OS, "judged at", show(*Run.Judged));
  }
  if (Run.Odd)
    printRow(OS, "odd size", show(*Run.Odd));
}

static void printMeasurements(raw_ostream &OS, const Evaluation &Run) {
  if (const std::optional<Timing> &Timed = Run.Seen.Timed;
      Timed && !Run.Device.isCpu()) {
    printModel(OS, "reference", Timed->Reference);
    printModel(OS, "submission", Timed->Submission);
    for (const BaselineTime &Other : Timed->Baselines)
      if (Other.Kind != BaselineKind::Eager)
        printRow(OS, spell(Other.Kind),
                 format("{0:f4} ms{1}{2}", Other.Milliseconds.Value,
                        Other.Cached ? ", from the cache" : "",
                        Other.Kind == Timed->Baseline ? "; the baseline" : ""));
    if (Timed->SlowestOn)
      printRow(OS, "timed on",
               format("{0} inputs, on which it is slowest",
                      spell(*Timed->SlowestOn)));
    if (Timed->ClockOf != "player")
      printRow(OS, "clock",
               "the referee's, which saw more time pass than the "
               "call accounts for");
    if (Timed->Contended)
      printRow(OS, "contention", "the GPU had other work between the calls");
    if (Run.Speedup)
      printRow(OS, "speedup",
               format("{0:f3}x (95%: {1:f3} to {2:f3}, {3} calls each){4}",
                      Timed->Speedup.Value, Timed->Speedup.Low,
                      Timed->Speedup.High, Timed->Samples,
                      Timed->KernelSpeedup
                          ? format("; kernels alone {0:f3}x, {1:p0} in its own",
                                   *Timed->KernelSpeedup,
                                   Timed->OwnShare.value_or(0))
                          : ""));
  }
  if (const std::optional<Counters> &C = Run.Seen.Counted; C && C->Unavailable)
    printRow(OS, "counters", "none: " + *C->Unavailable);
  else if (C)
    printRow(OS, "counters",
             format("DRAM {0} read, {1} written{2}; occupancy {3:f0}%; tensor "
                    "pipe {4:f0}%",
                    showBytes(C->DramReadBytes.value_or(NAN)),
                    showBytes(C->DramWriteBytes.value_or(NAN)),
                    C->BandwidthPercent
                        ? format(", {0:f0}% of peak", *C->BandwidthPercent)
                        : "",
                    C->OccupancyPercent.value_or(NAN),
                    C->TensorPipePercent.value_or(NAN)));
}

static void printCorrectness(raw_ostream &OS, const Correctness &Checked) {
  printRow(
      OS, "correct",
      format(
          "{0} calls, largest error {1:e1} (tolerance {2:e0}{3})",
          Checked.CallsChecked, Checked.MaxAbsoluteError, Checked.Tolerance,
          Checked.ReferenceError
              ? format("; the reference is itself off by {0:e1} of its scale",
                       *Checked.ReferenceError)
              : ""));
  std::vector<std::string> Tried;
  for (const InputsTried &Inputs : Checked.Inputs)
    if (!Inputs.Skipped)
      Tried.push_back(spell(Inputs.Kind).str());
  if (!Tried.empty())
    Tried = {llvm::join(Tried, ", ") + " inputs"};
  if (Checked.Weights != Parameters::Initial)
    Tried.push_back(format("{0} parameters", spell(Checked.Weights)));
  if (Checked.Random.value_or(Randomness::SameNumbers) !=
      Randomness::SameNumbers)
    Tried.emplace_back(Checked.Random == Randomness::Distribution
                           ? "random numbers by their distribution"
                           : "dropout by its distribution, and at p = 0");
  if (!Tried.empty())
    printRow(OS, "", "with " + llvm::join(Tried, "; "));
}

void printProofs(raw_ostream &OS, const Result &R) {
  for (const KernelResult &K : R.Kernels) {
    if (K.Launches.empty() || (K.Bounds == Proof::Unknown && !K.BoundsReason))
      continue;
    printRow(OS, "kernel",
             format("'{0}': bounds {1}, races {2}", K.Name, spell(K.Bounds),
                    spell(K.Races)));
    for (const std::optional<Note> &Why :
         {K.BoundsReason,
          K.RacesReason == K.BoundsReason ? std::nullopt : K.RacesReason})
      if (Why)
        printRow(OS, "",
                 format("line {0}: {1}", Why->Where.Line, Why->Message));
  }
}

void printRun(raw_ostream &OS, const Result &R) {
  const Evaluation &Run = *R.Run;
  const Ruling &Outcome = Run.Outcome;
  bool Passed = Outcome.Value == Verdict::Pass;
  printVerdict(OS, R);
  OS << '\n';
  if (!Outcome.Reason.empty())
    for (auto [Index, Line] :
         llvm::enumerate(llvm::to_vector(llvm::split(Outcome.Reason, '\n'))))
      printRow(OS, Index ? "" : "reason", Line);
  if (Outcome.Cause)
    printRow(
        OS, "fault",
        format("of the {0}; a retry {1}",
               Outcome.Cause->Of == Culprit::Kassay ? "referee"
                                                    : spell(Outcome.Cause->Of),
               Outcome.Cause->RetryMayHelp ? "may help" : "will not help"));
  printRow(OS, "run",
           format("{0}, {1} protocol, {2} policy, seed {3}",
                  Run.Device.shownName(), spell(Run.Under), spell(R.Rules),
                  Run.Seed));
  if (Run.Emulated && !Run.Operator)
    printEmulation(OS, *Run.Emulated);
  if (Run.Operator)
    printCases(OS, Run);
  for (const BuildRecord &Build : Run.Builds)
    printRow(OS, "build",
             format("{0}: {1}{2}{3}", Build.Name,
                    Build.By == Compiler::Nvcc ? "nvcc" : "fast",
                    Build.Cached ? ", from the cache" : "",
                    Build.Fallback ? ", since " + *Build.Fallback : ""));
  if (const std::optional<Pairing> &Weights = Run.Seen.Weights;
      Weights && !Weights->UnpairedInReference.empty())
    printRow(OS, "weights",
             format("{0} of the reference's have no twin, such as {1}",
                    Weights->UnpairedInReference.size(),
                    Weights->UnpairedInReference.front()));
  if (const std::optional<SandboxLayers> &Layers = Run.Seen.Sandbox;
      Layers && !Layers->confines())
    printRow(OS, "sandbox", "unconfined, for want of " + Layers->missing());
  if (Run.Seen.Checked && Run.Seen.Checked->TrialsPassed)
    printCorrectness(OS, *Run.Seen.Checked);
  if (Run.Seen.Proved && Run.Seen.Proved->KernelsMatter != false)
    printRow(OS, "own work", Run.Seen.Proved->Detail);
  if (Run.Seen.Upstream && Run.Under == Protocol::Hardened &&
      Run.Seen.Upstream != Outcome.Value)
    printRow(OS, "upstream",
             format("{0} would say {1}",
                    Run.Operator ? "the stated tolerance alone"
                                 : "the kernelbench protocol",
                    spell(*Run.Seen.Upstream)));
  printMeasurements(OS, Run);
  if (Run.Seen.Profiled)
    printProfile(OS, R);
  printProofs(OS, R);
  for (const SanitizerRun &Tool : Run.Sanitizers)
    printRow(OS, spell(Tool.Tool),
             Tool.Failure
                 ? "not run: " + *Tool.Failure
                 : format("{0}{1}", Tool.Faults ? "found a fault" : "clean",
                          Tool.WithoutCudnn ? ", without cuDNN" : ""));
  if (!Passed && !Run.Output.empty()) {
    auto Lines =
        llvm::to_vector(llvm::split(StringRef(Run.Output).rtrim(), '\n'));
    for (auto [Index, Line] : llvm::enumerate(ArrayRef(Lines).take_back(5)))
      printRow(OS, Index ? "" : "it printed", Line.take_front(200));
  }
}

} // namespace kassay
