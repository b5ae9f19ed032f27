// What a run on a device measures.

#ifndef KASSAY_CORE_MEASUREMENT_H
#define KASSAY_CORE_MEASUREMENT_H

#include "kassay/Core/Options.h"
#include "kassay/Support/Error.h"
#include <array>
#include <optional>
#include <vector>

namespace kassay {

/// What one multiprocessor can hold at a time.
struct MultiprocessorLimits {
  unsigned Threads = 0, Registers = 0, SharedBytes = 0;
  /// Of the shared memory, for each block.
  unsigned ReservedBytes = 0;

  void fields(auto &F) {
    F("threads", Threads);
    F("registers", Registers);
    F("shared_bytes", SharedBytes);
    F("reserved_shared_bytes", ReservedBytes);
  }
};

struct DeviceInfo {
  /// "cpu", "cuda", or a name in devices.json.
  std::string Kind = "cpu";
  std::string Name;
  /// 90 for sm_90.
  unsigned Architecture = 0;
  uint64_t MemoryBytes = 0;
  uint64_t CacheBytes = 0;
  double PeakBytesPerSecond = 0;
  /// Such as "xpu:0", for a device that is reached only through torch.
  std::string TorchDevice;
  unsigned Multiprocessors = 0;
  MultiprocessorLimits Each;
  /// Its version, and the newest CUDA that it serves.
  std::string Driver;
  /// Tells it from others of its model.
  std::string Uuid;

  /// What those have in common.
  DeviceInfo model() const {
    DeviceInfo Any = *this;
    Any.Uuid.clear();
    return Any;
  }
  bool isCuda() const { return Kind == "cuda"; }
  bool isCpu() const { return Kind == "cpu"; }
  static constexpr const char *CpuName = "CPU";
  std::string shownName() const { return isCpu() ? CpuName : Name; }
  bool isStaged() const { return !TorchDevice.empty(); }
  void fields(auto &F) {
    F("kind", Kind);
    F("name", Name);
    F("architecture", Architecture);
    F("memory_bytes", MemoryBytes);
    F("l2_bytes", CacheBytes);
    F("peak_bytes_per_second", PeakBytesPerSecond);
    F("torch_device", TorchDevice);
    F("driver", Driver);
    F("uuid", Uuid);
    F("multiprocessors", Multiprocessors);
    F("per_multiprocessor", Each);
  }
};

/// Whose code asked the driver for a kernel or a copy.
enum class Owner { Unknown, Submission, ATen, CuBLAS, CuDNN, OtherLibrary };
constexpr auto names(Owner) {
  return std::array{"unknown", "submission", "aten",
                    "cublas",  "cudnn",      "library"};
}

/// The names of the copies that cross the bus.
inline constexpr const char *CopyToDevice = "copy to the device",
                            *CopyToHost = "copy to the host";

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

inline bool isOwnKernel(const Activity &A) {
  return A.Kind == ActivityKind::Kernel && A.By == Owner::Submission;
}

/// The time of \p Activities, or of those that \p Only owns.
double totalMilliseconds(ArrayRef<Activity> Activities,
                         std::optional<Owner> Only = std::nullopt);

/// Every run of one of torch's operators, on one set of shapes, in one call.
struct OperatorRun {
  std::string Name;
  /// Of its tensor arguments, or of what `randint` draws, as text.
  std::string Shapes;
  unsigned Count = 0;
  unsigned Kernels = 0;

  void fields(auto &F) {
    F("name", Name);
    F("shapes", Shapes);
    F("count", Count);
    F("kernels", Kernels);
  }
};

std::optional<double> geometricMean(ArrayRef<double> Values);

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

/// The time to charge if the referee's clock, which showed \p Observed, does
/// not bear out the player's. Both are in milliseconds.
std::optional<Estimate> overrule(const Estimate &Claimed,
                                 const Estimate &Observed);

/// Of all samples, none left out.
struct Spread {
  double Deviation = 0, Least = 0, Most = 0;

  static Spread of(ArrayRef<double> Samples);
  void fields(auto &F) {
    F("std", Deviation);
    F("min", Least);
    F("max", Most);
  }
};

struct ModelTiming {
  /// From the call to the completion of all work on the device.
  Estimate Milliseconds;
  /// The sum of Activities.
  std::optional<double> KernelMilliseconds;
  std::vector<Activity> Activities;
  /// In milliseconds, by its player's clock.
  Spread Samples;

  void fields(auto &F) {
    F("time_ms", Milliseconds);
    F("spread_ms", Samples);
    F("kernel_time_ms", KernelMilliseconds);
    F("activities", Activities);
  }
};

struct BaselineTime {
  BaselineKind Kind = BaselineKind::Eager;
  Estimate Milliseconds;
  /// Whether an earlier run measured it.
  bool Cached = false;

  void fields(auto &F) {
    F("name", Kind);
    F("time_ms", Milliseconds);
    F("cached", Cached);
  }
};

struct Timing {
  BaselineKind Baseline = BaselineKind::Eager;
  /// Every baseline that is known for this problem on this device.
  std::vector<BaselineTime> Baselines;
  /// The inputs on which the submission was slowest, if they made a difference.
  std::optional<Variation> SlowestOn;
  /// No call that moves the problem's bytes can be faster.
  std::optional<double> FloorMilliseconds;
  /// The submission's time by the referee's clock, less the cost of asking.
  std::optional<double> RefereeMilliseconds;
  /// Whether something else had work on the GPU between the calls.
  bool Contended = false;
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
    F("baselines", Baselines);
    F("slowest_on", SlowestOn);
    F("floor_ms", FloorMilliseconds);
    F("referee_ms", RefereeMilliseconds);
    F("contended", Contended);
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
  /// The formats narrower than TF32 in which tensor cores worked, such as
  /// "fp16". They are counted only for a problem in fp32.
  std::vector<std::string> NarrowFormats;

  void fields(auto &F) {
    F("unavailable", Unavailable);
    F("dram_read_bytes", DramReadBytes);
    F("dram_write_bytes", DramWriteBytes);
    F("peak_bandwidth_percent", BandwidthPercent);
    F("occupancy_percent", OccupancyPercent);
    F("tensor_pipe_percent", TensorPipePercent);
    F("narrow_tensor_formats", NarrowFormats);
  }
};

} // namespace kassay

#endif
