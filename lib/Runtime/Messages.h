// What the referee asks of a player. Each request names the type of its answer;
// any request may be answered by a Failure instead. The referee treats every
// answer of the submission's player as a claim.

#ifndef KASSAY_LIB_RUNTIME_MESSAGES_H
#define KASSAY_LIB_RUNTIME_MESSAGES_H

#include "Parcel.h"
#include "Tolerance.h"
#include "kassay/Runtime/Jobs.h"

namespace kassay::message {

/// The first request. A player opens the device, and says Started.
struct Assign : ProblemOptions {
  static constexpr const char *Type = "assign";
  /// Whether it is to be asked for counters, if all goes well.
  bool WillCount = false;

  void fields(auto &F) {
    ProblemOptions::fields(F);
    F("will_count", WillCount);
  }
};

/// A player's first words, said before any of the submission has run.
struct Started {
  static constexpr const char *Type = "started";
  SandboxLayers Sandbox;
  std::optional<std::string> Broken, Untraced;

  void fields(auto &F) {
    F("sandbox", Sandbox);
    F("broken", Broken);
    F("untraced", Untraced);
  }
};

/// Sent around a build, which does not count against the submission's time.
struct Building {
  static constexpr const char *Type = "building";
  bool Begins = false;

  void fields(auto &F) { F("begins", Begins); }
};

struct Failure {
  static constexpr const char *Type = "failure";
  FailureKind Kind = FailureKind::Exception;
  std::string Message;
  Trace Recorded;

  void fields(auto &F) {
    F("kind", Kind);
    F("message", Message);
    F("trace", Recorded);
  }
};

struct Done {
  static constexpr const char *Type = "done";
  void fields(auto &) {}
};

/// A request with nothing to answer.
struct Order {
  static constexpr const char *Type = "order";
  using Answer = Done;
  enum Action {
    /// Fails if the device no longer works.
    Synchronize,
    ReleaseCache,
    /// Takes back the memory that ReleaseCache gave up.
    RestoreCache,
    /// Starts a recording in which owners are learnt, or one for timed calls.
    Learn,
    Record,
    Suppress,
    /// Lets the submission's kernels run again.
    Restore
  };
  Action What = Synchronize;

  void fields(auto &F) { F("what", What); }
};
constexpr auto names(Order::Action) {
  return std::array{"synchronize", "release-cache", "restore-cache", "learn",
                    "record",      "suppress",      "restore"};
}

struct StopRecording {
  static constexpr const char *Type = "stop-recording";
  struct Answer : Recording {
    static constexpr const char *Type = "recorded";
  };
  unsigned Calls = 1;

  void fields(auto &F) { F("calls", Calls); }
};

/// Makes a new model, in place of the last.
struct Load : Construction {
  static constexpr const char *Type = "load";
  using Answer = Done;
};

struct Inspect {
  static constexpr const char *Type = "inspect";
  struct Answer : ModelTraits {
    static constexpr const char *Type = "traits";
  };
  void fields(auto &) {}
};

/// The answer comes with the descriptor of a copy.
struct PackState {
  static constexpr const char *Type = "pack-state";
  struct Answer {
    static constexpr const char *Type = "packed";
    std::vector<Placed> Tensors;
    uint64_t Bytes = 0;

    void fields(auto &F) {
      F("tensors", Tensors);
      F("bytes", Bytes);
    }
  };
  void fields(auto &) {}
};

/// What to do where the two models' weights differ. Either may be right.
struct Arrangement {
  /// Copy over a namesake, which may instead have had a scale folded into it.
  bool CopyByName = true;
  /// Put back the constant in a parameter that the reference does not have,
  /// which may instead be a second copy of one that it has.
  bool ResetSpare = false;

  void fields(auto &F) {
    F("copy_by_name", CopyByName);
    F("reset_spare", ResetSpare);
  }
};

/// Comes with that descriptor.
struct PairState {
  static constexpr const char *Type = "pair-state";
  struct Answer : Pairing {
    static constexpr const char *Type = "paired";
    /// Whether each way of an Arrangement would make a difference.
    bool NamesakesDiffer = false, HasSpare = false;
    int64_t UnpairedElements = 0;

    void fields(auto &F) {
      Pairing::fields(F);
      F("namesakes_differ", NamesakesDiffer);
      F("has_spare", HasSpare);
      F("unpaired_elements", UnpairedElements);
    }
  };
  PackState::Answer State;
  /// Those of its tensors that were moved, with the values that they had.
  std::vector<ConstantParameter> Moved;
  Arrangement How;

  void fields(auto &F) {
    F("state", State);
    F("moved", Moved);
    F("arrangement", How);
  }
};

/// Comes with the descriptor of the memory in which the inputs will be.
struct ShareInputs {
  static constexpr const char *Type = "share-inputs";
  using Answer = Done;
  uint64_t Bytes = 0;

  void fields(auto &F) { F("bytes", Bytes); }
};

/// Does all that comes before a call. The inputs have no values yet.
struct Arm {
  static constexpr const char *Type = "arm";
  struct Answer {
    static constexpr const char *Type = "armed";
    /// Whether the model still holds the memory of its last output.
    bool KeepsOutput = false;

    void fields(auto &F) { F("keeps_output", KeepsOutput); }
  };
  std::string Skeleton;
  std::vector<Placed> Tensors;
  /// For the random numbers that the model itself draws.
  uint64_t Seed = 0;
  /// Whether to poison what was copied out of the last call, and whether to
  /// poison all free memory.
  bool PoisonOutput = false, PoisonFree = false;
  /// Whether a Describe will follow.
  bool Observe = false;
  std::optional<int> Core;
  /// The byte for zones around its tensors, if it is to have any.
  std::optional<unsigned> Zones;
  /// Whether the arguments take work on the device: a table of addresses.
  bool HasChores = false;

  void fields(auto &F) {
    F("chores", HasChores);
    F("skeleton", Skeleton);
    F("tensors", Tensors);
    F("seed", Seed);
    F("poison_output", PoisonOutput);
    F("poison_free", PoisonFree);
    F("observe", Observe);
    F("core", Core);
    F("zones", Zones);
  }
};

/// The one way in which a model is called under the hardened protocol.
struct Call {
  static constexpr const char *Type = "call";
  struct Answer {
    static constexpr const char *Type = "called";
    double Milliseconds = 0;
    std::vector<Placed> Outputs;
    /// For the device to run the two empty kernels around the call.
    double WaitMilliseconds = 0;

    void fields(auto &F) {
      F("ms", Milliseconds);
      F("outputs", Outputs);
      F("wait_ms", WaitMilliseconds);
    }
  };
  void fields(auto &) {}
};

/// The answer comes with the descriptor of that memory.
struct Export {
  static constexpr const char *Type = "export";
  struct Answer {
    static constexpr const char *Type = "exported";
    uint64_t Bytes = 0;

    void fields(auto &F) { F("bytes", Bytes); }
  };
  uint64_t Segment = 0;

  void fields(auto &F) { F("segment", Segment); }
};

struct GuardedTensor {
  std::string Name;
  uint64_t Address = 0, Bytes = 0;
  /// A byte outside it that has changed, counted from its start.
  MaybeInt Overrun;

  void fields(auto &F) {
    F("name", Name);
    F("address", Address);
    F("bytes", Bytes);
    F("overrun", Overrun);
  }
};

/// Asks about the last call.
struct Describe {
  static constexpr const char *Type = "describe";
  struct Answer {
    static constexpr const char *Type = "described";
    Trace Recorded;
    std::vector<OperatorRun> Operators;
    bool DrewRandomNumbers = false;
    uint64_t ReservedBytes = 0;
    /// All of its memory that can be exported.
    std::vector<uint64_t> Segments;
    /// If the call had zones. Its launches then have their arguments.
    std::vector<GuardedTensor> Tensors;

    void fields(auto &F) {
      F("trace", Recorded);
      F("operators", Operators);
      F("random", DrewRandomNumbers);
      F("reserved_bytes", ReservedBytes);
      F("segments", Segments);
      F("tensors", Tensors);
    }
  };
  void fields(auto &) {}
};

/// Measures the reference's own error on the inputs of the last call.
struct Calibrate {
  static constexpr const char *Type = "calibrate";
  struct Answer {
    static constexpr const char *Type = "calibrated";
    /// One for each output, or none.
    std::vector<Noise> Outputs;

    void fields(auto &F) { F("outputs", Outputs); }
  };
  /// Of the batch.
  double Share = 1;
  bool AllowTF32 = false;
  /// Against fp32 without TF32 if not, which takes no more time or memory.
  bool InFP64 = true;

  void fields(auto &F) {
    F("in_fp64", InFP64);
    F("share", Share);
    F("allow_tf32", AllowTF32);
  }
};

/// Calls that are timed as KernelBench does it, on the inputs of the last. The
/// player makes at least one, and stops early if they are slow.
struct TimeUpstream {
  static constexpr const char *Type = "time-upstream";
  struct Answer {
    static constexpr const char *Type = "timed";
    std::vector<double> Milliseconds;

    void fields(auto &F) { F("ms", Milliseconds); }
  };
  unsigned Most = 1;

  void fields(auto &F) { F("most", Most); }
};

/// A global of the problem that is an integer, or a tuple or a list of them.
struct GlobalSize {
  std::string Name, Brackets;
  std::vector<int64_t> Values;

  void fields(auto &F) {
    F("name", Name);
    F("brackets", Brackets);
    F("values", Values);
  }
};

/// A call in which large operators are skipped, and most blocks of each kernel.
struct Rehearsal {
  static constexpr const char *Type = "rehearsal";
  std::optional<FailureKind> Failure;
  std::string Message;
  std::vector<GlobalSize> Sizes;
  std::vector<std::vector<int64_t>> Inputs, Outputs;
  /// Counts of elements: in the model, through its operators, and in the
  /// largest result.
  double Weights = 0, Elements = 0, Largest = 0;
  /// The multiplications in its products and convolutions, and what its own
  /// kernels would take, in the emulator's units.
  double Products = 0, Work = 0;
  /// Whether the host looked at a tensor's values, which mean nothing.
  bool ReadsValues = false;
  bool Skips = false;
  Trace Recorded;

  void fields(auto &F) {
    F("failure", Failure);
    F("message", Message);
    F("sizes", Sizes);
    F("inputs", Inputs);
    F("outputs", Outputs);
    F("weights", Weights);
    F("elements", Elements);
    F("largest", Largest);
    F("products", Products);
    F("work", Work);
    F("reads_values", ReadsValues);
    F("skips", Skips);
    F("trace", Recorded);
  }
};

/// Loads the problem anew, with these in place of its overrides.
struct Rehearse {
  static constexpr const char *Type = "rehearse";
  using Answer = Rehearsal;
  std::vector<std::string> Overrides;

  void fields(auto &F) { F("overrides", Overrides); }
};

struct Count {
  static constexpr const char *Type = "count";
  struct Answer : Counters {
    static constexpr const char *Type = "counted";
  };
  bool Formats = false;

  void fields(auto &F) { F("formats", Formats); }
};

/// The part of ProfileKernels that takes only the host, done ahead.
struct PlanCounters {
  static constexpr const char *Type = "plan-counters";
  using Answer = Done;
  std::vector<MetricGroup> Metrics;

  void fields(auto &F) { F("metrics", Metrics); }
};

struct ProfileKernels {
  static constexpr const char *Type = "profile-kernels";
  struct Answer : ModelProfile {
    static constexpr const char *Type = "kernels-profiled";
    /// Why its kernels have no metrics.
    std::optional<std::string> Uncounted;
    std::vector<std::string> Unknown;

    void fields(auto &F) {
      ModelProfile::fields(F);
      F("uncounted", Uncounted);
      F("unknown", Unknown);
    }
  };
  std::vector<MetricGroup> Metrics;

  void fields(auto &F) { F("metrics", Metrics); }
};

/// With no metrics, it samples the program counter.
struct ProfileCode {
  static constexpr const char *Type = "profile-code";
  struct Answer {
    static constexpr const char *Type = "code-profiled";
    std::vector<CodeProfile> Places;

    void fields(auto &F) { F("places", Places); }
  };
  std::map<std::string, std::string> Metrics;
  /// What the kernels of a call take.
  double Milliseconds = 0;

  void fields(auto &F) {
    F("metrics", Metrics);
    F("ms", Milliseconds);
  }
};

/// Calls the model without pause, for at least this long.
struct Repeat {
  static constexpr const char *Type = "repeat";
  struct Answer {
    static constexpr const char *Type = "repeated";
    double SecondsEach = 0;

    void fields(auto &F) { F("seconds_each", SecondsEach); }
  };
  double Seconds = 0;

  void fields(auto &F) { F("seconds", Seconds); }
};

struct Weigh {
  static constexpr const char *Type = "weigh";
  struct Answer {
    static constexpr const char *Type = "weighed";
    double Products = 0;
    uint64_t WeightBytes = 0;

    void fields(auto &F) {
      F("products", Products);
      F("weight_bytes", WeightBytes);
    }
  };
  void fields(auto &) {}
};

struct FindCeilings {
  static constexpr const char *Type = "find-ceilings";
  struct Answer : Ceilings {
    static constexpr const char *Type = "ceilings";
  };
  void fields(auto &) {}
};

} // namespace kassay::message

#endif
