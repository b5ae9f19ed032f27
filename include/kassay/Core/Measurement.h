// What a run on a device measures.

#ifndef KASSAY_CORE_MEASUREMENT_H
#define KASSAY_CORE_MEASUREMENT_H

#include "kassay/Support/Error.h"
#include <array>
#include <optional>
#include <vector>

namespace kassay {

struct DeviceInfo {
  /// "cpu" or "cuda".
  std::string Kind = "cpu";
  std::string Name;
  /// 90 for sm_90.
  unsigned Architecture = 0;
  uint64_t MemoryBytes = 0;
  uint64_t CacheBytes = 0;
  double PeakBytesPerSecond = 0;

  bool isGpu() const { return Kind != "cpu"; }
  void fields(auto &F) {
    F("kind", Kind);
    F("name", Name);
    F("architecture", Architecture);
    F("memory_bytes", MemoryBytes);
    F("l2_bytes", CacheBytes);
    F("peak_bytes_per_second", PeakBytesPerSecond);
  }
};

/// Whose code asked the driver for a kernel or a copy.
enum class Owner { Unknown, Submission, ATen, CuBLAS, CuDNN, OtherLibrary };
constexpr auto names(Owner) {
  return std::array{"unknown", "submission", "aten",
                    "cublas",  "cudnn",      "library"};
}

enum class ActivityKind { Kernel, Copy, Fill };
constexpr auto names(ActivityKind) {
  return std::array{"kernel", "copy", "memset"};
}

/// Every run of one kernel, or of one kind of copy, averaged over calls.
struct Activity {
  ActivityKind Kind = ActivityKind::Kernel;
  std::string Name;
  Owner By = Owner::Unknown;
  double Count = 0;
  double Milliseconds = 0;
  double Bytes = 0;

  void fields(auto &F) {
    F("kind", Kind);
    F("name", Name);
    F("owner", By);
    F("count", Count);
    F("time_ms", Milliseconds);
    F("bytes", Bytes);
  }
};

/// The time of \p Activities, or of those that \p Only owns.
double totalMilliseconds(ArrayRef<Activity> Activities,
                         std::optional<Owner> Only = std::nullopt);

/// A figure and its 95% confidence interval.
struct Estimate {
  double Value = 0;
  double Low = 0;
  double High = 0;

  /// Half of the interval, as a share of the figure.
  double relativeError() const { return (High - Low) / 2 / Value; }
  void fields(auto &F) {
    F("value", Value);
    F("low", Low);
    F("high", High);
  }
};

/// The mean of at least two \p Samples without the share \p Trim at each end,
/// with Tukey and McLaughlin's interval. With no trim, that is Student's.
Estimate trimmedMean(ArrayRef<double> Samples, double Trim);

Estimate ratio(const Estimate &Numerator, const Estimate &Denominator);

struct ModelTiming {
  /// From the call to the completion of all work on the device.
  Estimate Milliseconds;
  /// The sum of Activities.
  std::optional<double> KernelMilliseconds;
  std::vector<Activity> Activities;

  void fields(auto &F) {
    F("time_ms", Milliseconds);
    F("kernel_time_ms", KernelMilliseconds);
    F("activities", Activities);
  }
};

struct Timing {
  std::string Baseline = "eager";
  /// "player", or "referee" if the player's figures were too good to be true.
  std::string ClockOf = "player";
  unsigned Samples = 0;
  ModelTiming Reference, Submission;
  Estimate Speedup;
  std::optional<double> KernelSpeedup;
  /// The share of the submission's kernel time that is in its own kernels.
  std::optional<double> OwnShare;

  void fields(auto &F) {
    F("baseline", Baseline);
    F("clock", ClockOf);
    F("samples", Samples);
    F("reference", Reference);
    F("submission", Submission);
    F("speedup", Speedup);
    F("kernel_speedup", KernelSpeedup);
    F("own_share", OwnShare);
  }
};

/// Hardware counters for one whole call of the submission.
struct Counters {
  /// Why there are none, and what to do about it.
  std::optional<std::string> Unavailable;
  std::optional<double> DramReadBytes, DramWriteBytes;
  std::optional<double> BandwidthPercent, OccupancyPercent, TensorPipePercent;

  void fields(auto &F) {
    F("unavailable", Unavailable);
    F("dram_read_bytes", DramReadBytes);
    F("dram_write_bytes", DramWriteBytes);
    F("peak_bandwidth_percent", BandwidthPercent);
    F("occupancy_percent", OccupancyPercent);
    F("tensor_pipe_percent", TensorPipePercent);
  }
};

} // namespace kassay

#endif
