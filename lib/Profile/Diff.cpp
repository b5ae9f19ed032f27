#include "kassay/Profile/Diff.h"
#include "kassay/Profile/Interpret.h"
#include "kassay/Support/JSON.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Path.h"
#include <set>

namespace kassay {

namespace {

/// A figure of one result. One without an interval has its value for both ends.
struct Entry {
  std::string Name, Kernel;
  Estimate Is;
  std::optional<Aspect> Judged;
};

} // namespace

static std::vector<Entry> figuresOf(const Result &R) {
  std::vector<Entry> All;
  if (!R.Run)
    return All;
  auto Add = [&](StringRef Name, std::optional<double> Value,
                 std::optional<Aspect> Judged = {}, StringRef Kernel = "") {
    if (Value)
      All.push_back(
          {Name.str(), Kernel.str(), {*Value, *Value, *Value}, Judged});
  };
  const Observations &Seen = R.Run->Seen;
  if (Seen.Timed && !R.Run->Device.isCpu()) {
    if (std::optional<Estimate> Speedup = R.Run->earnedSpeedup())
      All.push_back({"speedup", "", *Speedup, Aspect::Speedup});
    All.push_back(
        {"time_ms", "", Seen.Timed->Submission.Milliseconds, Aspect::Time});
    Add("kernel_time_ms", Seen.Timed->Submission.KernelMilliseconds);
  }
  if (!Seen.Profiled) {
    if (const std::optional<Counters> &C = Seen.Counted;
        C && C->DramReadBytes && C->DramWriteBytes)
      Add("dram_bytes", *C->DramReadBytes + *C->DramWriteBytes);
    return All;
  }
  const ModelProfile &Model = Seen.Profiled->Submission;
  if (Seen.Profiled->Least)
    Add("floor_score", Seen.Profiled->Least->Score);
  if (!Model.Timeline.empty())
    Add("launches", double(Model.Timeline.size()));
  Add("dram_bytes", totalOf(Model, "dram_bytes"));
  Add("flops", totalOf(Model, "flops"));
  if (Model.PeakBytes)
    Add("peak_memory_bytes", double(*Model.PeakBytes), Aspect::Memory);
  if (Model.Drawn)
    Add("joules_per_call", Model.Drawn->Joules, Aspect::Energy);
  std::map<StringRef, double> ByName;
  for (const KernelProfile &K : Model.Kernels)
    ByName[bareName(K.Name)] += K.Milliseconds;
  for (auto [Name, Milliseconds] : ByName)
    Add("time_ms", Milliseconds, std::nullopt, Name);
  return All;
}

/// Those of \p These that \p Those lack. Lines move and figures in messages
/// change, so it goes by how many each check has.
static std::vector<Finding> onlyIn(const Result &These, const Result &Those) {
  std::map<std::string, int> Spare;
  for (const Finding &F : Those.Findings)
    Spare[F.Check] += F.Level != Severity::Note;
  std::vector<Finding> Found;
  for (const Finding &F : These.Findings)
    if (F.Level != Severity::Note && --Spare[F.Check] < 0)
      Found.push_back(F);
  return Found;
}

static std::vector<std::string> caveatsOf(const Evaluation &Before,
                                          const Evaluation &After) {
  std::vector<std::string> All;
  auto Compare = [&](StringRef What, StringRef Old, StringRef New) {
    if (Old != New)
      All.push_back(format("the {0} was {1}, and is {2}", What, Old, New));
  };
  Compare("device", Before.Device.Name, After.Device.Name);
  Compare("problem", Before.Problem, After.Problem);
  Compare("protocol", spell(Before.Under), spell(After.Under));
  Compare("precision", spell(Before.Cast), spell(After.Cast));
  Compare("version of torch", Before.TorchVersion, After.TorchVersion);
  if (Before.Seen.Timed && After.Seen.Timed)
    Compare("baseline", spell(Before.Seen.Timed->Baseline),
            spell(After.Seen.Timed->Baseline));
  if (Before.headline() && After.headline())
    Compare("slowest case", Before.headline()->Name, After.headline()->Name);
  for (auto [Which, Run] : {std::pair("first", &Before), {"second", &After}}) {
    const Observations &Seen = Run->Seen;
    if (Seen.Timed && Seen.Timed->Contended)
      All.push_back(format("the GPU had other work in the {0} run", Which));
    if (Seen.Profiled && Seen.Profiled->State &&
        !Seen.Profiled->State->Throttled.empty())
      All.push_back(format("the GPU was throttled in the {0} run", Which));
  }
  return All;
}

/// It must be worse by the threshold, and beyond the noise of both runs.
static bool isWorse(const Entry &Before, const Entry &After, double Percent) {
  auto [Lower, Higher] = Before.Judged == Aspect::Speedup
                             ? std::pair(After.Is, Before.Is)
                             : std::pair(Before.Is, After.Is);
  return Higher.Value > Lower.Value * (1 + Percent / 100) &&
         Higher.Low > Lower.High;
}

static ResultDiff diff(const Result &Before, const Result &After,
                       const DiffOptions &Options) {
  ResultDiff Made = {Before.Path, After.Path};
  auto Regress = [&](Aspect In, std::string Message) {
    if (llvm::is_contained(Options.FailOn, In))
      Made.Regressions.push_back({In, std::move(Message)});
  };
  if (Before.Run)
    Made.Before = Before.Run->Outcome.Value;
  if (After.Run)
    Made.After = After.Run->Outcome.Value;
  if (Before.Run && After.Run)
    Made.Caveats = caveatsOf(*Before.Run, *After.Run);
  if (!Before.Path.empty() && Before.isClean() &&
      (After.Path.empty() || !After.isClean() || (Before.Run && !After.Run)))
    Regress(Aspect::Verdict,
            After.Run         ? format("it is now {0}: {1}", spell(*Made.After),
                                       After.Run->Outcome.Reason)
            : After.isClean() ? "it is no longer judged"
                              : "it now has errors");

  std::vector<Entry> New = figuresOf(After);
  for (const Entry &Old : figuresOf(Before)) {
    auto Twin = llvm::find_if(New, [&](const Entry &Each) {
      return Each.Name == Old.Name && Each.Kernel == Old.Kernel;
    });
    Made.Changes.push_back({Old.Name, Old.Kernel, Old.Is.Value});
    if (Twin == New.end()) {
      // Or a CI job whose GPU has gone missing would pass.
      if (Old.Judged && Made.After == Verdict::Pass)
        Regress(*Old.Judged, format("{0} is no longer measured", Old.Name));
      continue;
    }
    Made.Changes.back().After = Twin->Is.Value;
    if (Old.Judged && isWorse(Old, *Twin, Options.ThresholdPercent))
      Regress(*Old.Judged,
              format("{0} has {1} by {2:p1}", Old.Name,
                     Old.Judged == Aspect::Speedup ? "fallen" : "risen",
                     std::abs(Twin->Is.Value / Old.Is.Value - 1)));
    New.erase(Twin);
  }
  for (const Entry &Each : New)
    Made.Changes.push_back({Each.Name, Each.Kernel, {}, Each.Is.Value});
  llvm::stable_sort(Made.Changes, [](const auto &A, const auto &B) {
    return A.Kernel.empty() > B.Kernel.empty();
  });

  Made.Added = onlyIn(After, Before);
  Made.Removed = onlyIn(Before, After);
  for (const Finding &F : Made.Added)
    Regress(Aspect::Findings, format("it has a new {0}", F.Check));
  return Made;
}

std::vector<ResultDiff> diffResults(ArrayRef<Result> Before,
                                    ArrayRef<Result> After,
                                    const DiffOptions &Options) {
  if (Before.size() == 1 && After.size() == 1)
    return {diff(Before.front(), After.front(), Options)};
  // Two runs lie in different folders, and give their files the same names.
  auto HasOwnNames = [](ArrayRef<Result> Results) {
    std::set<StringRef> Names;
    return llvm::all_of(Results, [&](const Result &R) {
      return Names.insert(llvm::sys::path::filename(R.Path)).second;
    });
  };
  bool ByName = HasOwnNames(Before) && HasOwnNames(After);
  auto KeyOf = [&](StringRef Path) {
    return ByName ? llvm::sys::path::filename(Path) : Path;
  };
  const Result None;
  std::map<StringRef, std::pair<const Result *, const Result *>> Pairs;
  for (const Result &R : Before)
    Pairs[KeyOf(R.Path)] = {&R, &None};
  for (const Result &R : After)
    Pairs.try_emplace(KeyOf(R.Path), &None, &None).first->second.second = &R;
  std::vector<ResultDiff> All;
  for (auto [Old, New] : llvm::make_second_range(Pairs))
    All.push_back(diff(*Old, *New, Options));
  return All;
}

} // namespace kassay
