// What the referee asks of the player. Each request names the type of its
// answer; any request may be answered by a Failure instead. The referee treats
// every answer as a claim.

#ifndef KASSAY_LIB_RUNTIME_MESSAGES_H
#define KASSAY_LIB_RUNTIME_MESSAGES_H

#include "kassay/Runtime/Framework.h"
#include "kassay/Runtime/Jobs.h"

namespace kassay {

/// A Tensor with its storage as a place in a shared buffer.
struct Placed : Tensor {
  uint64_t Position = 0;

  void fields(auto &F) {
    F("name", Name);
    F("dtype", DType);
    F("element_bytes", ElementBytes);
    F("offset", Offset);
    F("sizes", Sizes);
    F("strides", Strides);
    F("position", Position);
    F("storage_bytes", StorageBytes);
  }
};

enum class Buffer { Inputs, State, Window };
constexpr auto names(Buffer) { return std::array{"inputs", "state", "window"}; }

namespace message {

/// The player's first words, said before any of the submission has run. A
/// Done follows when it has loaded.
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

/// A request with no arguments and nothing to answer.
struct Order {
  static constexpr const char *Type = "order";
  using Answer = Done;
  enum Action { RestoreState, ReleaseCache, StartTiming };
  Action What = RestoreState;

  void fields(auto &F) { F("what", What); }
};
constexpr auto names(Order::Action) {
  return std::array{"restore-state", "release-cache", "start-timing"};
}

/// Comes with the buffer's descriptor.
struct Share {
  static constexpr const char *Type = "share";
  using Answer = Done;
  Buffer Which = Buffer::Inputs;
  uint64_t Bytes = 0;

  void fields(auto &F) {
    F("buffer", Which);
    F("bytes", Bytes);
  }
};

struct PairState {
  static constexpr const char *Type = "pair-state";
  struct Answer : Pairing {
    static constexpr const char *Type = "paired";
  };
  std::vector<Placed> Tensors;

  void fields(auto &F) { F("tensors", Tensors); }
};

/// A checked call.
struct Call {
  static constexpr const char *Type = "call";
  struct Answer {
    static constexpr const char *Type = "called";
    std::vector<Placed> Outputs;
    std::vector<Activity> Activities;
    Trace Recorded;

    void fields(auto &F) {
      F("outputs", Outputs);
      F("activities", Activities);
      F("trace", Recorded);
    }
  };
  std::string Skeleton;
  std::vector<Placed> Tensors;
  /// For the random numbers that the model itself draws.
  uint64_t Seed = 0;

  void fields(auto &F) {
    F("skeleton", Skeleton);
    F("tensors", Tensors);
    F("seed", Seed);
  }
};

/// Copies a piece of an output of the last checked call into the window.
struct Fetch {
  static constexpr const char *Type = "fetch";
  using Answer = Done;
  uint64_t Output = 0, Begin = 0, Bytes = 0;

  void fields(auto &F) {
    F("output", Output);
    F("begin", Begin);
    F("bytes", Bytes);
  }
};

/// Does nothing, on the core that it is to keep to until the timing ends.
struct Yield {
  static constexpr const char *Type = "yield";
  using Answer = Done;
  int Core = 0;

  void fields(auto &F) { F("core", Core); }
};

/// Does everything that comes before a timed call.
struct Arm {
  static constexpr const char *Type = "arm";
  using Answer = Done;
  Protocol Under = Protocol::Hardened;

  void fields(auto &F) { F("protocol", Under); }
};

struct Time {
  static constexpr const char *Type = "time";
  struct Answer {
    static constexpr const char *Type = "timed";
    double Milliseconds = 0;

    void fields(auto &F) { F("ms", Milliseconds); }
  };
  void fields(auto &) {}
};

struct StopTiming {
  static constexpr const char *Type = "stop-timing";
  struct Answer {
    static constexpr const char *Type = "traced";
    std::vector<Activity> Activities;

    void fields(auto &F) { F("activities", Activities); }
  };
  unsigned Calls = 0;

  void fields(auto &F) { F("calls", Calls); }
};

struct Count {
  static constexpr const char *Type = "count";
  struct Answer : Counters {
    static constexpr const char *Type = "counted";
  };
  void fields(auto &) {}
};

} // namespace message
} // namespace kassay

#endif
