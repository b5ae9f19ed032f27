// All that can be asked of one evaluation. Its JSON is what `kassay pool`
// reads, and docs/python.md describes it.

#ifndef KASSAY_DRIVER_REQUEST_H
#define KASSAY_DRIVER_REQUEST_H

#include "kassay/Core/Result.h"
#include "kassay/Project/Config.h"
#include "kassay/Project/ProblemSettings.h"

namespace kassay {

struct ProfileOptions {
  /// Sets, figures and metrics.
  std::vector<std::string> Counters = {"full"};
  bool Lines = false;
  /// For each model; 0 for no energy.
  double EnergySeconds = 0;

  void fields(auto &F) {
    F("counters", Counters);
    F("lines", Lines);
    F("energy", EnergySeconds);
  }
};

struct EvalRequest {
  std::string Submission, Problem;
  std::vector<std::string> Overrides;
  /// These come after the settings of the command line.
  Config Keys;
  std::optional<Variation> Inputs;

  /// "cpu", "cuda" or "cuda:N"; empty for a GPU if there is one.
  std::string Device;
  Protocol Under = Protocol::Hardened;
  Compiler Builder = Compiler::Auto;
  /// These three default to what the protocol says.
  std::optional<unsigned> Trials;
  std::optional<double> Tolerance;
  std::optional<uint64_t> Seed;
  bool ExactSeeds = false;
  bool Time = true;
  bool Count = true;
  double TimeoutSeconds = DefaultTimeoutSeconds;
  /// For the whole of it.
  std::optional<double> DeadlineSeconds;
  /// Of the host's memory; 0 for three quarters of it.
  uint64_t MemoryBytes = 0;
  bool AllowUnconfined = false;
  BaselineKind Baseline = BaselineKind::Eager;
  std::vector<SanitizerTool> Sanitizers;
  /// For the CPU. The budget is in seconds, for a trial.
  std::optional<unsigned> WarpWidth;
  double CpuBudget = DefaultCpuBudget;
  std::optional<ProfileOptions> Profiling;
  /// Whether it is to have its station to itself.
  bool Alone = false;
  /// Whether the kernelbench protocol may time a slow model on fewer calls.
  bool Hurried = false;
  /// Which of an operator's cases, such as "1-10,15"; empty for all.
  std::string Cases;

  /// Fills in, from the settings of its problem, what it leaves open.
  Error adopt(const ProblemBook &Book);
  /// Gives it a seed of its own among those that share one, unless its inputs
  /// are to be KernelBench's.
  void reseed(StringRef Name);
  /// The options that pose its problem alike to `check`, or \p ToRun to `eval`.
  std::vector<std::string> flags(bool ToRun) const;

  void fields(auto &F) {
    F("submission", Submission);
    F("problem", Problem);
    F("set", Overrides);
    F("entry", Keys.Entry);
    F("checks", Keys.Checks);
    F("policy", Keys.Rules);
    F("allow", Keys.Allow);
    F("forbid", Keys.Forbid);
    F("precision", Keys.Cast);
    F("mode", Keys.Layers);
    F("targets", Keys.Targets);
    F("inputs", Inputs);
    F("protocol", Under);
    F("compiler", Builder);
    F("trials", Trials);
    F("tolerance", Tolerance);
    F("seed", Seed);
    F("exact_seeds", ExactSeeds);
    F("timing", Time);
    F("counters", Count);
    F("timeout", TimeoutSeconds);
    F("deadline", DeadlineSeconds);
    F("memory_bytes", MemoryBytes);
    F("baseline", Baseline);
    F("sanitize", Sanitizers);
    F("warp_width", WarpWidth);
    F("cpu_budget", CpuBudget);
    F("profile", Profiling);
    F("allow_unconfined", AllowUnconfined);
    F("alone", Alone);
    F("hurried", Hurried);
    F("cases", Cases);
  }
};

} // namespace kassay

#endif
