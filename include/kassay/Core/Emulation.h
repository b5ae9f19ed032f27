// The GPU that the CPU device stands in for, and the shapes that it runs.

#ifndef KASSAY_CORE_EMULATION_H
#define KASSAY_CORE_EMULATION_H

#include "kassay/Core/LaunchLimits.h"

namespace kassay {

/// What a submission is told of the device. It is read from emulated.json.
struct EmulatedChip {
  unsigned Architecture = 0, Multiprocessors = 0, ThreadsPerMultiprocessor = 0,
           RegistersPerBlock = 0;
  uint64_t SharedBytesWithOptIn = 0, CacheBytes = 0, MemoryBytes = 0;

  void fields(auto &F) {
    F("architecture", Architecture);
    F("multiprocessors", Multiprocessors);
    F("threads_per_multiprocessor", ThreadsPerMultiprocessor);
    F("registers_per_block", RegistersPerBlock);
    F("shared_bytes_with_opt_in", SharedBytesWithOptIn);
    F("l2_bytes", CacheBytes);
    F("memory_bytes", MemoryBytes);
  }
};

struct Emulation {
  unsigned WarpWidth = 32;
  EmulatedChip Chip;
  LaunchLimits Limits;
  /// Whether a run compiles Triton too, which a rehearsal always does.
  bool Compiles = false;

  static Expected<Emulation> load(StringRef Resources, unsigned WarpWidth);
  void fields(auto &F) {
    F("warp_width", WarpWidth);
    F("chip", Chip);
    F("limits", Limits);
    F("compiles", Compiles);
  }
};

/// One size of a problem.
struct Sizing {
  /// NAME=VALUE, for each global that was changed.
  std::vector<std::string> Changes;
  /// Of the input tensors.
  std::vector<std::vector<int64_t>> Inputs;

  void fields(auto &F) {
    F("set", Changes);
    F("inputs", Inputs);
  }
};

/// What a result says of a run on the CPU.
struct EmulatedRun {
  unsigned WarpWidth = 32;
  std::optional<Sizing> Declared, Judged, Odd;
  /// The globals that the submission does not let change.
  std::vector<std::string> Tied;
  /// Why no odd size was run.
  std::optional<std::string> NoOddSize;

  void fields(auto &F) {
    F("warp_width", WarpWidth);
    F("declared", Declared);
    F("judged", Judged);
    F("odd", Odd);
    F("tied", Tied);
    F("no_odd_size", NoOddSize);
  }
};

} // namespace kassay

#endif
