// What a device can tell of single kernels and lines, and of itself.

#ifndef KASSAY_DEVICE_PROFILER_H
#define KASSAY_DEVICE_PROFILER_H

#include "kassay/Device/Device.h"

namespace kassay {

struct KernelCounts {
  /// For each entry of the timeline. One that was not counted has none.
  std::vector<Figures> Launches;
  bool ReplayedByKernel = false;
  /// The metrics that the user has named and the chip lacks.
  std::vector<std::string> Unknown;
};

/// The kernels of \p Timeline, with the metrics of their launches put together.
/// \p Counts is empty, or has an entry for each of the timeline's.
std::vector<KernelProfile> groupKernels(ArrayRef<DeviceWork> Timeline,
                                        ArrayRef<Figures> Counts);

/// Each \p Call must leave the device idle.
class Profiler {
public:
  using Work = Device::Work;
  /// Launches past this many are traced, and not counted.
  static constexpr size_t MaxLaunches = 2048;
  virtual ~Profiler() = default;

  /// Schedules the passes now, for countKernels() with the same metrics.
  virtual Error plan(ArrayRef<MetricGroup> Wanted) = 0;
  /// \p Call does what \p Timeline lists. It runs once a pass, after \p
  /// Prepare, which launches one kernel.
  virtual Expected<KernelCounts> countKernels(ArrayRef<MetricGroup> Wanted,
                                              ArrayRef<DeviceWork> Timeline,
                                              Work Prepare, Work Call) = 0;
  /// Samples the program counters. A call keeps it busy for \p Milliseconds.
  virtual Expected<std::vector<CodeProfile>> sampleCode(double Milliseconds,
                                                        Work Call) = 0;
  /// Counts one call by instruction.
  virtual Expected<std::vector<CodeProfile>>
  countCode(const std::map<std::string, std::string> &Metrics, Work Call) = 0;
  /// FLOPs a second without tensor cores.
  virtual Expected<double> measureArithmetic(bool InDouble) = 0;
};

} // namespace kassay

#endif
