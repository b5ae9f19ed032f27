// One session of CUPTI's Range Profiler.

#ifndef KASSAY_LIB_DEVICE_RANGEPROFILER_H
#define KASSAY_LIB_DEVICE_RANGEPROFILER_H

#include "Cuda.h"
#include <set>

namespace kassay::cuda {

/// The metrics of a session, and their schedule. This takes no GPU.
class MetricPlan {
public:
  MetricPlan() = default;
  MetricPlan(const MetricPlan &) = delete;
  ~MetricPlan();

  /// Leaves out the groups that \p Chip lacks.
  Error make(const char *Chip, ArrayRef<MetricGroup> Wanted);
  Expected<size_t> passes();
  Expected<Figures> evaluate(ArrayRef<uint8_t> Data, size_t Range);

  std::vector<const char *> Names;
  std::vector<uint8_t> Config;
  /// Those that the user has named, and that were left out.
  std::vector<std::string> Unknown;

private:
  bool has(const std::string &Metric) const;

  std::set<std::string> Chosen;
  CUpti_Profiler_Host_Object *Host = nullptr;
};

enum class Ranges {
  /// One for the whole call, in which kernels overlap as they always do.
  Call,
  /// One for each kernel. The call is made once a pass, so each finds the
  /// caches as it does in a real call.
  Kernels,
  /// The same, but CUPTI repeats each kernel, and restores memory in between.
  /// Only this way looks into a graph.
  ReplayedKernels
};

/// The values of each range, of which there may be \p MaxRanges. \p Prepare
/// must launch one kernel, which is left out.
Expected<std::vector<Figures>> collect(CUcontext Context, MetricPlan &Plan,
                                       Ranges How, size_t MaxRanges,
                                       Device::Work Prepare, Device::Work Call);

/// With this among the metrics, a range can be held against a launch.
inline constexpr const char *BlocksMetric = "sm__ctas_launched.sum";

/// Gives each of \p Counted to its kernel in \p Timeline. CUPTI names neither.
std::vector<Figures> matchRanges(ArrayRef<DeviceWork> Timeline,
                                 ArrayRef<Figures> Counted);

} // namespace kassay::cuda

#endif
