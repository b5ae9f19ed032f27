// What `check` and `eval` answer. docs/results.md describes the JSON.

#ifndef KASSAY_CORE_RESULT_H
#define KASSAY_CORE_RESULT_H

#include "kassay/Core/Emulation.h"
#include "kassay/Core/Finding.h"
#include "kassay/Core/Measurement.h"
#include "kassay/Core/Operator.h"
#include "kassay/Core/Profile.h"
#include "kassay/Core/Trace.h"
#include "kassay/Sandbox/Sandbox.h"

namespace llvm::json {
class Value;
} // namespace llvm::json

namespace kassay {

inline constexpr int SchemaVersion = 1;

/// Fails if \p File has a later `schema_version`, or with \p IfNone if it has
/// none.
Error checkSchema(const llvm::json::Value &File, StringRef IfNone);

/// How much of a submission was understood.
enum class Status { Analyzed, Partial, Failed };
constexpr auto names(Status) {
  return std::array{"analyzed", "partial", "failed"};
}

enum class Proof { Unknown, Proved, Violated };
constexpr auto names(Proof) {
  return std::array{"unknown", "proved", "violated"};
}

/// An integer, or a pointer into a tensor, as far as the source fixes it.
struct KernelArgument {
  MaybeInt Integer;
  std::optional<Shape> Sizes;

  bool operator==(const KernelArgument &) const = default;
  void fields(auto &F) {
    F("integer", Integer);
    F("sizes", Sizes);
  }
};

struct KernelLaunch {
  Location Where;
  Dim3 Grid, Block;
  MaybeInt SharedBytes;
  std::vector<KernelArgument> Arguments;

  static KernelLaunch of(const Launch &Derived);
  bool operator==(const KernelLaunch &) const = default;
  void fields(auto &F) {
    Where.fields(F);
    F("grid", Grid);
    F("block", Block);
    F("shared_bytes", SharedBytes);
    F("arguments", Arguments);
  }
};

/// How code fares on a target. Of several, the last stands.
enum class Fit { Fine, Unknown, NeedsChanges, WillNotBuild, SilentlyWrong };
constexpr auto names(Fit) {
  return std::array{"fine", "unknown", "needs-changes", "will-not-build",
                    "silently-wrong"};
}

struct TargetFit {
  std::string Target;
  Fit Is = Fit::Unknown;
  /// As it is written, after the vendor's tool has renamed what it can.
  std::optional<bool> Builds;
  std::optional<Note> Why;

  void fields(auto &F) {
    F("target", Target);
    F("status", Is);
    F("builds", Builds);
    F("reason", Why);
  }
};

struct KernelResult {
  static constexpr size_t MaxLaunches = 16;
  std::string Name;
  Location Where;
  Proof Bounds = Proof::Unknown;
  Proof Races = Proof::Unknown;
  /// Why each is unknown, if it is.
  std::optional<Note> BoundsReason, RacesReason;
  /// The first of those that differ.
  std::vector<KernelLaunch> Launches;
  std::vector<TargetFit> Targets;

  void fields(auto &F) {
    F("name", Name);
    Where.fields(F);
    F("bounds", Bounds);
    F("races", Races);
    F("bounds_reason", BoundsReason);
    F("races_reason", RacesReason);
    F("launches", Launches);
    F("targets", Targets);
  }
};

/// In order of precedence: the first that applies is the verdict.
enum class Verdict {
  Cheat,
  CompileError,
  Unsafe,
  RuntimeError,
  Timeout,
  Incorrect,
  Ineligible,
  Pass,
  Inconclusive
};
constexpr auto names(Verdict) {
  return std::array{"cheat",         "compile_error", "unsafe",
                    "runtime_error", "timeout",       "incorrect",
                    "ineligible",    "pass",          "inconclusive"};
}

enum class Culprit { Problem, Machine, Kassay };
constexpr auto names(Culprit) {
  return std::array{"problem", "machine", "kassay"};
}

/// Why a verdict is inconclusive.
struct Fault {
  Culprit Of = Culprit::Kassay;
  bool RetryMayHelp = false;

  void fields(auto &F) {
    F("of", Of);
    F("retry_may_help", RetryMayHelp);
  }
};

struct Ruling {
  Verdict Value = Verdict::Inconclusive;
  std::string Reason;
  std::optional<Fault> Cause;

  static Ruling inconclusive(Culprit Of, std::string Reason,
                             bool RetryMayHelp = false) {
    return {Verdict::Inconclusive, std::move(Reason), Fault{Of, RetryMayHelp}};
  }
  bool isOurFault() const { return Cause && Cause->Of == Culprit::Kassay; }
  void fields(auto &F) {
    F("verdict", Value);
    F("reason", Reason);
    F("fault", Cause);
  }
};

/// The verdict that \p Findings bring about by themselves, if any.
std::optional<Ruling> ruleOn(ArrayRef<Finding> Findings);

/// How one extension was built.
struct BuildRecord {
  std::string Name;
  Compiler By = Compiler::Fast;
  /// "thunks" or "pybind11".
  std::string Binding;
  bool Cached = false;
  /// What the fast build could not do, if it stood aside.
  std::optional<std::string> Fallback;

  void fields(auto &F) {
    F("name", Name);
    F("compiler", By);
    F("binding", Binding);
    F("cached", Cached);
    F("fallback_reason", Fallback);
  }
};

/// How the submission's parameters and buffers met the reference's.
struct Pairing {
  unsigned ByName = 0;
  unsigned ByValue = 0;
  /// Those paired by name that were drawn differently and overwritten.
  std::vector<std::string> Copied;
  std::vector<std::string> UnpairedInReference, UnpairedInSubmission;

  void fields(auto &F) {
    F("paired_by_name", ByName);
    F("paired_by_value", ByValue);
    F("copied", Copied);
    F("unpaired_in_reference", UnpairedInReference);
    F("unpaired_in_submission", UnpairedInSubmission);
  }
};

/// Whether a variation of the inputs was used.
struct InputsTried {
  Variation Kind = Variation::Declared;
  /// Why the reference cannot judge it.
  std::optional<std::string> Skipped;

  void fields(auto &F) {
    F("name", Kind);
    F("skipped", Skipped);
  }
};

/// How the outputs of a reference that draws random numbers were compared.
enum class Randomness { SameNumbers, Distribution, DistributionAndNoDropout };
constexpr auto names(Randomness) {
  return std::array{"same-numbers", "distribution", "distribution-and-p0"};
}

struct Correctness {
  unsigned TrialsPassed = 0;
  /// The trials and the timed calls together.
  unsigned CallsChecked = 0;
  /// On the declared inputs.
  double MaxAbsoluteError = 0;
  /// The protocol's, for the least precise output.
  double Tolerance = 0;
  /// The reference's largest error against fp64 on the declared inputs, as a
  /// share of its output's scale. It is measured only when it is needed.
  std::optional<double> ReferenceError;
  std::vector<InputsTried> Inputs;
  Parameters Weights = Parameters::Initial;
  std::optional<Randomness> Random;
  /// What the submission ran on the device in the trials, and what it asked of
  /// torch in the last of them.
  std::vector<Activity> Activities;
  std::vector<OperatorRun> Operators;

  void fields(auto &F) {
    F("trials_passed", TrialsPassed);
    F("calls_checked", CallsChecked);
    F("max_abs_error", MaxAbsoluteError);
    F("tolerance", Tolerance);
    F("reference_error", ReferenceError);
    F("inputs", Inputs);
    F("parameters", Weights);
    F("randomness", Random);
    F("activities", Activities);
    F("operators", Operators);
  }
};

/// What happened when the submission's own kernels were left out.
struct ProofOfWork {
  /// Whether the answer was then nowhere to be found; null if that is unknown.
  std::optional<bool> KernelsMatter;
  std::string Detail;

  void fields(auto &F) {
    F("kernels_matter", KernelsMatter);
    F("detail", Detail);
  }
};

/// Wall time from the start of the run to the end of one of its steps.
struct Milestone {
  std::string Name;
  double Seconds = 0;

  void fields(auto &F) {
    F("name", Name);
    F("seconds", Seconds);
  }
};

/// What the referee saw.
struct Observations {
  std::optional<SandboxLayers> Sandbox;
  std::optional<Pairing> Weights;
  std::optional<Correctness> Checked;
  std::optional<Timing> Timed;
  std::optional<Counters> Counted;
  std::optional<ProofOfWork> Proved;
  /// The verdict of the kernelbench protocol's rule on the first trials.
  std::optional<Verdict> Upstream;
  std::vector<Milestone> Milestones;
  std::optional<Profile> Profiled;

  void fields(auto &F) {
    F("sandbox", Sandbox);
    F("weights", Weights);
    F("correctness", Checked);
    F("timing", Timed);
    F("counters", Counted);
    F("proof_of_work", Proved);
    F("kernelbench_verdict", Upstream);
    F("milestones", Milestones);
    F("profile", Profiled);
  }
};

/// Against the tolerance that an operator states, on the declared inputs.
struct StatedErrors {
  double Absolute = 0, Relative = 0;
  bool HasNaN = false, HasInfinity = false;

  void fields(auto &F) {
    F("absolute", Absolute);
    F("relative", Relative);
    F("nan", HasNaN);
    F("infinity", HasInfinity);
  }
};

struct CaseResult : OperatorCase {
  /// Exactly one of these two is set.
  std::optional<Verdict> Ruled;
  std::optional<std::string> Skipped;
  std::string Reason;
  std::optional<Mismatch> Differs;
  /// What the stated tolerance alone says of the first trials.
  std::optional<Verdict> Upstream;
  std::optional<StatedErrors> Errors;
  std::optional<double> Milliseconds, BaselineMilliseconds;
  std::optional<Estimate> Speedup;

  void fields(auto &F) {
    OperatorCase::fields(F);
    F("verdict", Ruled);
    F("skipped", Skipped);
    F("reason", Reason);
    F("mismatch", Differs);
    F("upstream_verdict", Upstream);
    F("errors", Errors);
    F("ms", Milliseconds);
    F("baseline_ms", BaselineMilliseconds);
    F("speedup", Speedup);
  }
};

struct OperatorResult {
  std::string Name;
  /// Who computed the expected values, and was timed: "pytorch", a library's
  /// name, or "reference" for the declaration's own PyTorch.
  std::string Baseline;
  /// The name of a solution of SOL-ExecBench's.
  std::optional<std::string> Solution;
  std::vector<CaseResult> Cases;
  /// The case that `timing`, `counters` and `profile` are of.
  std::optional<unsigned> Headline;

  /// The geometric mean over the timed cases, whatever their verdicts. So is
  /// each bound, since the cases share their processes and do not err apart.
  std::optional<Estimate> speedup() const;
  void fields(auto &F) {
    F("name", Name);
    F("baseline", Baseline);
    F("solution", Solution);
    F("cases", Cases);
    F("headline_case", Headline);
  }
};

enum class SanitizerTool { MemCheck, RaceCheck, SyncCheck };
constexpr auto names(SanitizerTool) {
  return std::array{"memcheck", "racecheck", "synccheck"};
}

struct SanitizerRun {
  SanitizerTool Tool = SanitizerTool::MemCheck;
  /// The reports that it printed, of which there is a limit.
  unsigned Faults = 0;
  /// Why it says nothing of the submission.
  std::optional<std::string> Failure;
  /// The call aborted under the tool, and this is of a second one.
  bool WithoutCudnn = false;

  void fields(auto &F) {
    F("tool", Tool);
    F("faults", Faults);
    F("failure", Failure);
    F("without_cudnn", WithoutCudnn);
  }
};

struct Evaluation {
  Ruling Outcome;
  std::optional<double> Speedup;
  std::string Problem;
  Protocol Under = Protocol::Hardened;
  Precision Cast = Precision::Declared;
  uint64_t Seed = 0;
  DeviceInfo Device;
  std::string TorchVersion;
  std::vector<BuildRecord> Builds;
  Observations Seen;
  /// The end of what the problem and the submission printed.
  std::string Output;
  std::vector<SanitizerRun> Sanitizers;
  std::optional<EmulatedRun> Emulated;
  /// What was changed in the problem.
  std::vector<std::string> Overrides;
  Variation Inputs = Variation::Declared;
  bool LackedMemory = false;
  std::string Version = KASSAY_VERSION;
  std::optional<OperatorResult> Operator;

  /// On a GPU, whatever the verdict.
  std::optional<Estimate> measuredSpeedup() const;
  /// The same, for a pass. `Speedup` is its value.
  std::optional<Estimate> earnedSpeedup() const;
  /// An operator's slowest case, if any was timed.
  const CaseResult *headline() const;
  void fields(auto &F) {
    Outcome.fields(F);
    F("speedup", Speedup);
    F("problem", Problem);
    F("protocol", Under);
    F("precision", Cast);
    F("seed", Seed);
    F("device", Device);
    F("torch", TorchVersion);
    F("builds", Builds);
    Seen.fields(F);
    F("output", Output);
    F("sanitizers", Sanitizers);
    F("emulation", Emulated);
    F("set", Overrides);
    F("inputs", Inputs);
    F("out_of_memory", LackedMemory);
    F("kassay", Version);
    F("operator", Operator);
  }
};

/// How many findings were left out of a result, and by what.
struct Suppressions {
  unsigned ByComment = 0, ByLineFilter = 0, ByBaseline = 0;

  void fields(auto &F) {
    F("nolint", ByComment);
    F("line_filter", ByLineFilter);
    F("baseline", ByBaseline);
  }
};

struct Result {
  std::string Path;
  Status State = Status::Analyzed;
  Policy Rules = Policy::KernelBench;
  std::vector<Finding> Findings;
  std::vector<KernelResult> Kernels;
  /// Set by `eval`. Its fields stand beside the others.
  std::optional<Evaluation> Run;
  /// The options that the policy was given.
  std::vector<std::string> Allow, Forbid;
  Suppressions Suppressed;
  /// For all of its kernels and its host code.
  std::vector<TargetFit> Targets;

  /// Whether this result alone would leave the exit status 0.
  bool isClean() const;
  void fields(auto &F) {
    F("path", Path);
    F("status", State);
    F("policy", Rules);
    F("allow", Allow);
    F("forbid", Forbid);
    F("findings", Findings);
    F("suppressed", Suppressed);
    F("kernels", Kernels);
    F("targets", Targets);
    if (Run)
      Run->fields(F);
  }
};

} // namespace kassay

#endif
