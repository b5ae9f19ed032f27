// The headline counters. One range spans the whole call, so the cost does not
// grow with the number of launches.

#include "RangeProfiler.h"

namespace kassay::cuda {

namespace {
struct Headline {
  const char *Figure, *Metric;
  std::optional<double> Counters::*Member;
};
} // namespace

/// Of those for one figure, the first that the chip has is counted. The shares
/// are of the cycles in which a multiprocessor had work, so that the gaps
/// between launches do not dilute them. Most kernels load a constant through
/// the tensor pipe, so only its matrix instructions count, where the chip tells
/// them apart.
static constexpr Headline Headlines[] = {
    {"read", "dram__bytes_read.sum", &Counters::DramReadBytes},
    {"read", "dram__bytes_op_read.sum", &Counters::DramReadBytes},
    {"write", "dram__bytes_write.sum", &Counters::DramWriteBytes},
    {"write", "dram__bytes_op_write.sum", &Counters::DramWriteBytes},
    {"occupancy", "sm__warps_active.avg.pct_of_peak_sustained_active",
     &Counters::OccupancyPercent},
    {"tensor",
     "sm__pipe_tensor_type_hmma_hgmma_qgmma_imma_igmma_bmma_bgmma_cycles_active"
     ".avg.pct_of_peak_sustained_active",
     &Counters::TensorPipePercent},
    {"tensor", "sm__pipe_tensor_cycles_active.avg.pct_of_peak_sustained_active",
     &Counters::TensorPipePercent}};

std::vector<MetricGroup> headlineMetrics() {
  std::vector<MetricGroup> Groups;
  for (const Headline &Each : Headlines)
    Groups.push_back({Each.Figure, {Each.Metric}});
  return Groups;
}

/// These take more passes, so they are counted only if tensor cores worked.
/// Some chips count a format as a whole, and others by the type of the sum.
static constexpr std::pair<const char *, const char *> NarrowFormats[] = {
    {"sm__ops_path_tensor_src_fp16.sum", "fp16"},
    {"sm__ops_path_tensor_src_fp16_dst_fp32.sum", "fp16"},
    {"sm__ops_path_tensor_src_bf16_dst_fp32.sum", "bf16"},
    {"sm__ops_path_tensor_src_fp8.sum", "fp8"},
    {"sm__ops_path_tensor_src_fp8_dst_fp32.sum", "fp8"},
    {"sm__ops_path_tensor_src_fp4_fp6_fp8_dst_fp32.sum", "fp8"},
    {"sm__ops_path_tensor_src_int8.sum", "int8"}};

static Expected<Figures> countWhole(CUcontext Context,
                                    ArrayRef<MetricGroup> Wanted,
                                    Device::Work Prepare, Device::Work Call) {
  KASSAY_LET(Chip, chipName());
  MetricPlan Plan;
  KASSAY_TRY(Plan.make(Chip, Wanted));
  KASSAY_LET(All, collect(Context, Plan, Ranges::Call, 1, Prepare, Call));
  return std::move(All.front());
}

Expected<Counters> countRange(CUcontext Context, Device::Work Prepare,
                              Device::Work Call, bool Formats) {
  KASSAY_LET(Values, countWhole(Context, headlineMetrics(), Prepare, Call));
  Counters Result;
  for (const Headline &Each : Headlines)
    if (Values.contains(Each.Metric))
      Result.*Each.Member = Values[Each.Metric];
  if (!Formats || Result.TensorPipePercent.value_or(0) <= 0)
    return Result;

  std::vector<MetricGroup> Wanted;
  for (auto [Name, Format] : NarrowFormats)
    Wanted.push_back({Format, {Name}});
  KASSAY_LET(Operations, countWhole(Context, Wanted, Prepare, Call));
  for (auto [Name, Format] : NarrowFormats)
    if (lookup(Operations, Name) > 0)
      Result.NarrowFormats.emplace_back(Format);
  return Result;
}

} // namespace kassay::cuda
