// What kassay says to the referee and to the player, and what it hears back.

#ifndef KASSAY_RUNTIME_JOBS_H
#define KASSAY_RUNTIME_JOBS_H

#include "kassay/Core/Audit.h"
#include "kassay/Core/Result.h"
#include "kassay/Core/Trace.h"
#include "kassay/Support/Process.h"

namespace kassay {

/// The descriptors on which the server finds kassay.
inline constexpr int RefereeDescriptor = Process::FirstDescriptor;
inline constexpr int PlayerDescriptor = Process::FirstDescriptor + 1;

/// How long builds may stop the submission's clock, in all.
inline constexpr double BuildAllowanceSeconds = 900;

/// The first message to the server. If it is to serve several runs, each then
/// begins with two more, which bring the referee's line and the player's, and
/// ends with a RunEnded.
///
/// A Parent serves no run itself. Each further message brings a line, on which
/// a fork of it is given the descriptor to print to, answers, and then serves
/// several.
struct Opening {
  static constexpr const char *Type = "opening";
  bool Several = false, Parent = false;

  void fields(auto &F) {
    F("several", Several);
    F("parent", Parent);
  }
};

struct RunEnded : ExitStatus {
  static constexpr const char *Type = "run-ended";
  void fields(auto &F) { F("code", Code); }
};

/// \p Overrides, with \p Changes in place of those of the same names.
std::vector<std::string> withChanges(std::vector<std::string> Overrides,
                                     ArrayRef<std::string> Changes);

struct ProblemOptions {
  std::string Path;
  /// NAME=VALUE, for the problem's globals.
  std::vector<std::string> Overrides;
  DeviceInfo Device;
  Precision Cast = Precision::Declared;
  Mode Layers = Mode::Train;
  /// Draw the first trials' inputs on the CPU, as KernelBench does.
  bool ExactSeeds = false;
  uint64_t WeightSeed = 0;
  /// Whether the working directory is the only one that can be written.
  bool Confined = false;
  /// With this, the device is the CPU, and the models take it for a GPU.
  std::optional<Emulation> Emulated;
  /// Whether to keep the line tables of the code that is loaded.
  bool KeepsLines = false;
  /// Takes the place of the declared inputs.
  Variation Inputs = Variation::Declared;
  /// If set, the problem is this operator among those that Path declares.
  std::string Operator;

  void fields(auto &F) {
    F("operator", Operator);
    F("confined", Confined);
    F("keeps_lines", KeepsLines);
    F("inputs", Inputs);
    F("emulated", Emulated);
    F("path", Path);
    F("overrides", Overrides);
    F("device", Device);
    F("precision", Cast);
    F("mode", Layers);
    F("exact_seeds", ExactSeeds);
    F("weight_seed", WeightSeed);
  }
};

struct DrawOptions {
  uint64_t Seed = 0;
  Variation Kind = Variation::Declared;
  bool OnHost = false;
  /// Draws the tensors from this, and leaves single numbers to Seed.
  std::optional<uint64_t> Reseed;
  /// The number of an operator's case.
  unsigned Case = 0;

  void fields(auto &F) {
    F("case", Case);
    F("seed", Seed);
    F("variation", Kind);
    F("on_host", OnHost);
    F("reseed", Reseed);
  }
};

/// A parameter that is all zeros or all ones.
struct ConstantParameter {
  std::string Name;
  int Value = 0;
  int64_t Elements = 0;

  void fields(auto &F) {
    F("name", Name);
    F("value", Value);
    F("elements", Elements);
  }
};

struct ModelTraits {
  std::vector<ConstantParameter> Constants;
  std::vector<double> DropoutRates;
  /// Changes when the model changes a tensor that a later call may read.
  std::string Revision;
  /// The functions of an operator that it does not define.
  std::vector<std::string> Lacks;

  void fields(auto &F) {
    F("lacks", Lacks);
    F("constants", Constants);
    F("dropout_rates", DropoutRates);
    F("revision", Revision);
  }
};

/// How to build a model.
struct Construction {
  /// Those of the reference as it is declared.
  ModelTraits Traits;
  Parameters Weights = Parameters::Initial;
  bool Dropout = true;
  /// Whether, without dropout, its rate is also zeroed in the built model.
  bool ZeroAttributes = true;
  BaselineKind Baseline = BaselineKind::Eager;
  /// Faster for large weights, but not as KernelBench draws them.
  bool OnDevice = false;

  void fields(auto &F) {
    F("on_device", OnDevice);
    F("traits", Traits);
    F("parameters", Weights);
    F("dropout", Dropout);
    F("zero_attributes", ZeroAttributes);
    F("baseline", Baseline);
  }
};

struct SubmissionOptions {
  std::string Path;
  /// Its class; for a C++ or CUDA file, the name of its module.
  std::string Entry;
  /// Whether it is a C++ or CUDA file, and then what says how to call it.
  bool Native = false;
  std::string Adapter;
  /// For an operator.
  Convention Called;
  /// What is run in place of the file's text, which is a model's reply.
  std::optional<std::string> Unfenced;

  void fields(auto &F) {
    F("unfenced", Unfenced);
    F("convention", Called);
    F("path", Path);
    F("entry", Entry);
    F("native", Native);
    F("adapter", Adapter);
  }
};

/// A seed that tells nothing of \p Secret, for the use that \p Purpose names.
uint64_t deriveSeed(uint64_t Secret, const llvm::Twine &Purpose);

/// What a run that had to be given up tells the next one to do.
struct Precautions {
  /// Keep inputs within their declared range: others have ended a CUDA context.
  bool InRange = false;
  /// Run the reference before the submission is loaded, to learn which of them
  /// is short of memory.
  bool ReferenceFirst = false;

  bool operator==(const Precautions &) const = default;
  void fields(auto &F) {
    F("in_range", InRange);
    F("reference_first", ReferenceFirst);
  }
};

struct ShrinkRequest {
  /// For a trial.
  double Seconds = 0;
  uint64_t MemoryBytes = 0;
  /// Whether the submission may have kernels, and whether one is known to go
  /// out of bounds at the declared sizes.
  bool HasKernels = false, IsUnsafe = false;
  /// For further opinions: the batch is shrunk last and not first, or it alone
  /// is.
  bool KeepsBatch = false, OnlyBatch = false;

  void fields(auto &F) {
    F("seconds", Seconds);
    F("memory_bytes", MemoryBytes);
    F("has_kernels", HasKernels);
    F("is_unsafe", IsUnsafe);
    F("keeps_batch", KeepsBatch);
    F("only_batch", OnlyBatch);
  }
};

/// Its sizes are absent where there is none to be had.
struct SizePlan {
  std::optional<Sizing> Declared, Judged, Odd;
  /// Of each integer in the problem's globals, when it is judged.
  std::vector<int64_t> Values;
  std::vector<std::string> Tied;
  /// Why even Judged cannot be run, and why Odd is absent.
  std::optional<std::string> TooLarge, NoOddSize;
  /// Whether its kernels go on and on at sizes that cannot be the reason.
  bool MayHang = false;
  /// How the submission fails at the declared sizes, whatever the values.
  std::optional<Ruling> Fails;
  /// Why it could not be rehearsed, so that the sizes may not suit it.
  std::optional<std::string> Doubt;

  void fields(auto &F) {
    F("declared", Declared);
    F("judged", Judged);
    F("values", Values);
    F("odd", Odd);
    F("tied", Tied);
    F("too_large", TooLarge);
    F("no_odd_size", NoOddSize);
    F("may_hang", MayHang);
    F("fails", Fails);
    F("doubt", Doubt);
  }
};

struct ProfileRequest {
  std::vector<MetricGroup> Metrics;
  /// CUPTI's metrics of single instructions, by the names that they go under.
  /// With none, lines are not profiled.
  std::map<std::string, std::string> LineMetrics;
  /// For each model; 0 for no energy.
  double EnergySeconds = 0;
  /// Those of an earlier run.
  std::optional<Ceilings> Known;

  void fields(auto &F) {
    F("metrics", Metrics);
    F("line_metrics", LineMetrics);
    F("energy_seconds", EnergySeconds);
    F("ceilings", Known);
  }
};

struct RefereeJob {
  static constexpr const char *Type = "referee-job";

  ProblemOptions Problem;
  Protocol Under = Protocol::Hardened;
  uint64_t Seed = 0;
  unsigned Trials = 3;
  std::optional<double> Tolerance;
  /// For each step of either model.
  double TimeoutSeconds = DefaultTimeoutSeconds;
  bool Time = true;
  bool Count = true;
  bool Prove = true;
  BaselineKind Baseline = BaselineKind::Eager;
  /// Whether its time is in the cache already.
  bool KnowsBaseline = false;
  Precautions Careful;
  /// Where runs on this GPU take turns.
  std::string TurnFiles;
  /// Whether to make calls with guard zones.
  bool Guard = false;
  /// If set, the job is only to choose sizes for the CPU.
  std::optional<ShrinkRequest> Shrink;
  std::optional<ProfileRequest> Profiling;
  /// Those of an operator's that are to be run.
  std::vector<OperatorCase> Cases;
  /// Whether the kernelbench protocol may time a slow model on fewer calls.
  bool Hurried = false;

  void fields(auto &F) {
    F("hurried", Hurried);
    F("cases", Cases);
    F("profiling", Profiling);
    F("problem", Problem);
    F("protocol", Under);
    F("seed", Seed);
    F("trials", Trials);
    F("tolerance", Tolerance);
    F("timeout", TimeoutSeconds);
    F("time", Time);
    F("count", Count);
    F("prove", Prove);
    F("baseline", Baseline);
    F("knows_baseline", KnowsBaseline);
    F("turn_files", TurnFiles);
    F("guard", Guard);
    F("shrink", Shrink);
    F("precautions", Careful);
  }
};

/// Given to the referee in place of a RefereeJob, any number of times.
struct AuditJob {
  static constexpr const char *Type = "audit-job";
  struct Answer : Audit {
    static constexpr const char *Type = "audited";
  };

  ProblemOptions Problem;
  uint64_t Seed = 0;
  std::optional<double> Tolerance;
  double TimeoutSeconds = DefaultTimeoutSeconds;
  Precautions Careful;

  void fields(auto &F) {
    F("problem", Problem);
    F("seed", Seed);
    F("tolerance", Tolerance);
    F("timeout", TimeoutSeconds);
    F("precautions", Careful);
  }
};

struct PlayerJob {
  static constexpr const char *Type = "player-job";

  SubmissionOptions Submission;
  SandboxPolicy Sandbox;
  bool AllowUnconfined = false;

  void fields(auto &F) {
    F("submission", Submission);
    F("sandbox", Sandbox);
    F("allow_unconfined", AllowUnconfined);
  }
};

/// The answer to an ExtensionSpec. With neither member, nvcc is to build it.
struct BuildReply {
  static constexpr const char *Type = "built";

  std::optional<std::string> Library;
  std::optional<std::string> Errors;
  /// For nvcc: whether to make line tables, and where cuDNN is.
  bool WithLines = false;
  std::string Cudnn;

  void fields(auto &F) {
    F("with_lines", WithLines);
    F("cudnn", Cudnn);
    F("library", Library);
    F("errors", Errors);
  }
};

enum class FailureKind {
  Exception,
  /// It does not parse, import or compile, or has no entry point.
  Build,
  OutOfMemory,
  /// It asked for CUDA on a CPU.
  NeedsGpu,
  /// The device stopped a kernel for the address that it used.
  BadAccess,
  /// It returned something other than a tree of plain tensors and numbers.
  BadOutput,
  /// It does something that the CPU device does not emulate.
  Unsupported
};
constexpr auto names(FailureKind) {
  return std::array{"exception",  "build",      "out-of-memory", "needs-gpu",
                    "bad-access", "bad-output", "unsupported"};
}

/// From the referee, around a wait for its turn on the GPU.
struct Waiting {
  static constexpr const char *Type = "waiting";
  bool Begins = false;

  void fields(auto &F) { F("begins", Begins); }
};

/// From the referee, when it first waits for the submission's code. Until then
/// the time was the problem's.
struct SubmissionAwaited {
  static constexpr const char *Type = "submission-awaited";

  void fields(auto &) {}
};

struct RefereeReport {
  static constexpr const char *Type = "report";

  Ruling Outcome;
  std::optional<FailureKind> Failure;
  /// Its milestones count from the steady clock's epoch.
  Observations Seen;
  /// The launches of the last call that was traced.
  Trace Recorded;
  /// Those of the call with guard zones, with their arguments.
  Trace Guarded;
  /// Why there is no list of what ran on a GPU.
  std::optional<std::string> Untraced;
  /// They have no places yet.
  std::vector<Finding> Findings;
  std::vector<OperatorRun> ReferenceOperators;
  /// If these are not the job's, it is worth another run with them.
  Precautions Careful;
  std::optional<SizePlan> Plan;
  /// Of the submission: samples of the program counter, and exact counts.
  std::vector<CodeProfile> Sampled, Executed;

  /// For an operator: its baseline, and a report on each case that was reached.
  std::string Baseline;
  std::vector<RefereeReport> Cases;
  /// In such a report. A case that computes nothing needs no kernel.
  CaseResult Case;
  bool Computes = true;
  /// Whether it is within the tolerance, but not as close as fp64 comes.
  bool NarrowsDoubles = false;

  void fields(auto &F) {
    F("baseline", Baseline);
    F("cases", Cases);
    F("case", Case);
    F("computes", Computes);
    F("narrows_doubles", NarrowsDoubles);
    Outcome.fields(F);
    F("sampled", Sampled);
    F("executed", Executed);
    F("plan", Plan);
    F("failure", Failure);
    Seen.fields(F);
    F("trace", Recorded);
    F("guarded", Guarded);
    F("untraced", Untraced);
    F("findings", Findings);
    F("reference_operators", ReferenceOperators);
    F("precautions", Careful);
  }
};

} // namespace kassay

#endif
