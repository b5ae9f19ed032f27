// Counters for each kernel of a call.

#include "RangeProfiler.h"
#include "kassay/Support/JSON.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringMap.h"

namespace kassay {

std::vector<KernelProfile> groupKernels(ArrayRef<DeviceWork> Timeline,
                                        ArrayRef<Figures> Counts) {
  std::vector<KernelProfile> Kernels;
  llvm::StringMap<size_t> Places;
  // For each kernel and metric: the time of the launches that have it.
  std::vector<Figures> Covered;
  // A count grows with the launches. Anything else is a mean over their time.
  auto Adds = [](StringRef Metric) { return Metric.ends_with(".sum"); };
  for (auto [Index, Work] : llvm::enumerate(Timeline)) {
    if (!Work.Shape)
      continue;
    auto [Place, IsNew] = Places.try_emplace(
        Work.Name + printJSON(encode(*Work.Shape)), Kernels.size());
    if (IsNew) {
      Kernels.push_back({Work.Name, Work.By, *Work.Shape});
      Covered.emplace_back();
    }
    KernelProfile &Of = Kernels[Place->second];
    ++Of.Launches;
    double Time = std::max(Work.Milliseconds, 1e-6);
    Of.Milliseconds += Time;
    if (!Counts.empty())
      for (const auto &[Metric, Value] : Counts[Index]) {
        Of.Metrics[Metric] += Adds(Metric) ? Value : Value * Time;
        Covered[Place->second][Metric] += Time;
      }
  }
  for (auto [Of, Times] : llvm::zip(Kernels, Covered))
    for (auto &[Metric, Value] : Of.Metrics)
      Value *= (Adds(Metric) ? Of.Milliseconds : 1) / Times[Metric];
  llvm::stable_sort(Kernels, [](const auto &A, const auto &B) {
    return A.Milliseconds > B.Milliseconds;
  });
  return Kernels;
}

std::vector<Figures> cuda::matchRanges(ArrayRef<DeviceWork> Timeline,
                                       ArrayRef<Figures> Counted) {
  std::vector<Figures> Result(Timeline.size());
  // Both are in the order of the launches, but for the branches of a graph.
  for (const Figures &Range : Counted) {
    std::optional<double> Blocks = lookup(Range, BlocksMetric);
    for (auto [Work, Into] : llvm::zip(Timeline, Result))
      if (Work.Shape && Into.empty() &&
          (!Blocks || *Blocks == Work.Shape->blocks())) {
        Into = Range;
        break;
      }
  }
  return Result;
}

Expected<std::unique_ptr<cuda::MetricPlan>>
cuda::planKernels(ArrayRef<MetricGroup> Wanted) {
  KASSAY_LET(Chip, chipName());
  std::vector<MetricGroup> Groups = Wanted.vec();
  Groups.push_back({BlocksMetric, {BlocksMetric}});
  auto Plan = std::make_unique<MetricPlan>();
  KASSAY_TRY(Plan->make(Chip, Groups));
  return Plan;
}

Expected<KernelCounts> cuda::countKernels(CUcontext Context, MetricPlan &Plan,
                                          ArrayRef<DeviceWork> Timeline,
                                          Device::Work Prepare,
                                          Device::Work Call) {
  size_t Launches = std::min<size_t>(
      llvm::count_if(Timeline,
                     [](const DeviceWork &W) { return W.Shape.has_value(); }),
      Profiler::MaxLaunches);
  if (Launches == 0)
    return KernelCounts();

  auto Count = [&](Ranges How) -> Expected<KernelCounts> {
    KASSAY_LET(Counted, collect(Context, Plan, How, Launches, Prepare, Call));
    std::vector<Figures> Matched = matchRanges(Timeline, Counted);
    if (llvm::all_of(Matched, [](const Figures &F) { return F.empty(); }))
      return llvm::make_error<DriverError>(
          "the kernels that were counted are not those that were traced");
    return KernelCounts{std::move(Matched), How == Ranges::ReplayedKernels,
                        Plan.Unknown};
  };
  if (llvm::none_of(Timeline, [](const DeviceWork &W) { return W.InGraph; })) {
    Expected<KernelCounts> Natural = Count(Ranges::Kernels);
    // CUPTI refuses passes that differ in their launches.
    if (Natural || !Natural.errorIsA<DriverError>())
      return Natural;
    consumeError(Natural.takeError());
  }
  return Count(Ranges::ReplayedKernels);
}

} // namespace kassay
