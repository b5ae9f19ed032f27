// The parts of counting that take no GPU. CUPTI itself checks the metrics.

#include "../../lib/Device/RangeProfiler.h"
#include "Installed.h"
#include "kassay/Device/Power.h"
#include "kassay/Profile/Metrics.h"
#include <gmock/gmock.h>

namespace kassay {
namespace {

using testing::ElementsAre;

class MetricPlanTest : public testing::Test {
protected:
  void plan(cuda::MetricPlan &Plan, const char *Chip,
            ArrayRef<std::string> Names) {
    ASSERT_EQ(toString(Plan.make(Chip, must(Table.choose(Names)))), "");
  }
  /// The figures that a plan's metrics are enough for.
  Figures derived(const cuda::MetricPlan &Plan) {
    Figures Ones;
    for (const char *Name : Plan.Names)
      Ones[Name] = 1;
    return Table.derive(Ones);
  }

  // In a player, torch has loaded it.
  SharedLibrary Cupti{installed().Machine.findLibrary("cupti")};
  MetricTable Table = must(MetricTable::load(installed().Machine.Resources));
};

TEST_F(MetricPlanTest, AnH100HasEveryFigureAndTheQuickOnesInOnePass) {
  cuda::MetricPlan Quick, Full;
  plan(Quick, "GH100", {"quick", cuda::BlocksMetric});
  plan(Full, "GH100", {"full", cuda::BlocksMetric});
  EXPECT_EQ(must(Quick.passes()), 1U);
  EXPECT_LE(must(Full.passes()), 20U);
  Figures Found = derived(Full);
  for (const MetricGroup &Group : must(Table.choose({"full"})))
    EXPECT_TRUE(Found.contains(Group.Figure)) << Group.Figure;
}

TEST_F(MetricPlanTest, TheHeadlinesTakeOnePassAndOnlyMatrixWorkOnAnH100) {
  for (const char *Chip : {"TU104", "GA100", "AD102", "GH100", "GB100"}) {
    cuda::MetricPlan Plan;
    ASSERT_EQ(toString(Plan.make(Chip, cuda::headlineMetrics())), "") << Chip;
    EXPECT_EQ(Plan.Names.size(), 4U) << Chip;
    EXPECT_EQ(must(Plan.passes()), 1U) << Chip;
    EXPECT_EQ(
        llvm::any_of(Plan.Names,
                     [](StringRef Name) { return Name.contains("hgmma"); }),
        StringRef(Chip) == "GH100")
        << Chip;
  }
}

TEST_F(MetricPlanTest, OtherChipsHaveTheirOwnNames) {
  for (const char *Chip : {"TU104", "GA100", "AD102", "GB100", "GB202"}) {
    cuda::MetricPlan Plan;
    plan(Plan, Chip, {"full"});
    for (const char *Figure : {"dram_bytes", "tensor_fp16_flops", "fp32_flops",
                               "bank_conflicts", "stall_barrier_percent"})
      EXPECT_TRUE(derived(Plan).contains(Figure)) << Chip << " " << Figure;
  }
}

TEST_F(MetricPlanTest, NamesTheMetricsThatAChipLacks) {
  cuda::MetricPlan Plan;
  plan(Plan, "GH100",
       {"lts__t_sectors.sum", "no__such.sum", "sm__throughput.avg",
        "dram__bytes_read.whole"});
  EXPECT_THAT(Plan.Names, ElementsAre(testing::StrEq("lts__t_sectors.sum")));
  EXPECT_THAT(Plan.Unknown, ElementsAre("no__such.sum", "sm__throughput.avg",
                                        "dram__bytes_read.whole"));
}

DeviceWork launch(const char *Name, int64_t Blocks, double Milliseconds = 1) {
  return {.Name = Name,
          .Milliseconds = Milliseconds,
          .Shape = LaunchShape{{Blocks, 1, 1}, {64, 1, 1}}};
}

TEST(KernelCountersTest, ARangeGoesToTheFirstLaunchOfItsSize) {
  auto Range = [](double Blocks, double Mark) {
    return Figures{{cuda::BlocksMetric, Blocks}, {"mark", Mark}};
  };
  // A copy has no range, two branches of a graph have changed places, one
  // range is of no launch, and the last launch was not counted.
  std::vector<DeviceWork> Timeline = {launch("a", 4),
                                      {ActivityKind::Copy},
                                      launch("b", 8),
                                      launch("c", 4),
                                      launch("d", 2)};
  std::vector<double> Marks;
  for (const Figures &Each : cuda::matchRanges(
           Timeline, {Range(4, 1), Range(4, 2), Range(7, 3), Range(8, 4)}))
    Marks.push_back(lookup(Each, "mark").value_or(0));
  EXPECT_THAT(Marks, ElementsAre(1, 0, 4, 2, 0));
}

TEST(KernelCountersTest, CountsAddUpAndRatesAreMeansOverTime) {
  std::vector<KernelProfile> Kernels = groupKernels(
      {launch("a", 4, 1), launch("a", 8, 9), launch("a", 4, 3),
       launch("a", 4, 4)},
      {{{"n.sum", 10}, {"r.pct", 20}}, {}, {{"n.sum", 30}, {"r.pct", 60}}, {}});
  ASSERT_EQ(Kernels.size(), 2U);
  EXPECT_TRUE(Kernels[0].Metrics.empty());
  EXPECT_EQ(Kernels[1].Launches, 3U);
  EXPECT_DOUBLE_EQ(Kernels[1].Milliseconds, 8);
  // The launch that was not counted is taken to be like the others.
  EXPECT_DOUBLE_EQ(Kernels[1].Metrics["n.sum"], 80);
  EXPECT_DOUBLE_EQ(Kernels[1].Metrics["r.pct"], 50);
}

/// Draws 100 W for a fifth of a second, and then 400. Its total moves every
/// \p Tick seconds.
struct SteppedSensor : PowerSensor {
  explicit SteppedSensor(double Tick) : Tick(Tick) {}
  Expected<Reading> read() override {
    Now += 0.003;
    double Shown = std::floor(Now / Tick) * Tick;
    return Reading{Now, 100 * Shown + 300 * std::max(Shown - 0.2, 0.0)};
  }
  void watch(GpuConditions &Into) override { Into.Megahertz = 1000; }
  unsigned processes() override { return 0; }
  double Tick, Now = 0;
};

TEST(PowerTest, MeasuresFromTickToTickOnceTheLoadHasSettled) {
  SteppedSensor Sensor(0.1);
  GpuConditions State;
  EXPECT_NEAR(must(meanWatts(Sensor, 1, &State)), 400, 2);
  EXPECT_LE(Sensor.Now, SettlingSeconds + 1 + 2 * TickSeconds);
  EXPECT_EQ(State.Megahertz, 1000U);
}

TEST(PowerTest, GivesUpOnATotalThatStandsStill) {
  SteppedSensor Sensor(1000);
  EXPECT_THAT(toString(meanWatts(Sensor, 1).takeError()),
              testing::HasSubstr("does not move"));
}

} // namespace
} // namespace kassay
