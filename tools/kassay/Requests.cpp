#include "Requests.h"
#include "llvm/ADT/StringExtras.h"

namespace kassay {

/// Names, with commas between them.
template <NamedEnum T>
static Expected<std::vector<T>> parseNames(StringRef Option,
                                           ArrayRef<std::string> Lists) {
  std::vector<T> Values;
  for (const std::string &Name : splitList(Lists)) {
    std::optional<T> Value = parseEnum<T>(Name);
    auto All = names(T{});
    if (!Value)
      return fail("{0} takes {1} and {2}, not '{3}'", Option,
                  llvm::make_range(All.begin(), All.end() - 1), All.back(),
                  Name);
    Values.push_back(*Value);
  }
  return Values;
}

static Expected<std::vector<unsigned>> passAtValues(const CommandLine &Line) {
  std::vector<unsigned> Ks;
  for (const std::string &Text : splitList(Line.PassAt))
    if (!llvm::to_integer(Text, Ks.emplace_back(), 10) || Ks.back() == 0)
      return fail("--pass-at takes positive numbers, not '{0}'", Text);
  llvm::sort(Ks);
  Ks.erase(llvm::unique(Ks), Ks.end());
  return Ks;
}

Expected<EvalRequest> evalRequest(const CommandLine &Line) {
  EvalRequest Asked = {
      .Submission = Line.Submission,
      .Problem = Line.Problem,
      .Overrides = {Line.Overrides.begin(), Line.Overrides.end()},
      .Device = Line.Device,
      .Under = Line.Under,
      .Builder = Line.Builder,
      .Trials = given(Line.Trials),
      .Tolerance = given(Line.Tolerance),
      .Seed = given(Line.Seed),
      .ExactSeeds = Line.ExactSeeds,
      .Time = !Line.NoTiming,
      .Count = !Line.NoCounters,
      .TimeoutSeconds = Line.Timeout,
      .DeadlineSeconds = given(Line.Deadline),
      .MemoryBytes = uint64_t(Line.Memory) << 20,
      .AllowUnconfined = Line.AllowUnconfined,
      .Baseline = Line.Against,
      .WarpWidth = given(Line.WarpWidth),
      .CpuBudget = Line.CpuBudget,
      .Cases = Line.Cases};
  if (Line.Sanitize.getNumOccurrences())
    KASSAY_TRY(parseNames<SanitizerTool>("--sanitize",
                                         Line.Sanitize.empty()
                                             ? "memcheck,racecheck,synccheck"
                                             : Line.Sanitize.getValue())
                   .moveInto(Asked.Sanitizers));
  if (Line.Profiling)
    Asked.Profiling = {{"full"}, !Line.NoLines, Line.Energy};
  else if (!Line.Counters.empty() || given(Line.Energy))
    Asked.Profiling = {{"quick"}, false, given(Line.Energy).value_or(0)};
  if (!Line.Counters.empty())
    Asked.Profiling->Counters = splitList(Line.Counters);
  return Asked;
}

PoolOptions poolOptions(const CommandLine &Line) {
  std::vector<std::string> Devices = splitList(Line.Device.getValue());
  // A list of nothing must not come to mean any device.
  if (Devices.empty())
    Devices.push_back(Line.Device);
  return {std::move(Devices), Line.Jobs, Line.AtOnce, Line.Ray};
}

Expected<BenchRequest> benchRequest(const CommandLine &Line) {
  if (Line.ProblemFolder.empty())
    return fail("bench needs --problems");
  if (given(Line.Samples) == 0U)
    return fail("--samples must be positive");
  KASSAY_LET(Each, evalRequest(Line));
  KASSAY_LET(Ks, passAtValues(Line));
  BenchRequest Asked = {.Run = Line.Run,
                        .Problems = Line.ProblemFolder,
                        .Output = Line.OutputFolder,
                        .Each = std::move(Each),
                        .Pool = poolOptions(Line),
                        .Levels = Line.Levels,
                        .Only = Line.Only,
                        .Samples = given(Line.Samples),
                        .PassAt = Ks,
                        .References = Line.References,
                        .AsksUpstream = !Line.NoUpstream,
                        .Overwrite = Line.Overwrite};
  auto [Index, Count] = StringRef(Line.Shard).split('/');
  if (!llvm::to_integer(Index, Asked.Shard, 10) ||
      !llvm::to_integer(Count, Asked.Shards, 10) || Asked.Shards == 0 ||
      Asked.Shard > Asked.Shards)
    return fail("--shard is i/n, with i from 0 to n; not '{0}'",
                Line.Shard.getValue());
  // Job arrays count from 0 or from 1.
  Asked.Shard %= Asked.Shards;
  return Asked;
}

static Expected<Price> parsePrice(StringRef Text) {
  std::vector<double> Parts;
  for (StringRef Part : llvm::split(Text, ','))
    if (!llvm::to_float(Part.trim(), Parts.emplace_back()) ||
        !std::isfinite(Parts.back()))
      Parts.back() = -1;
  if (Parts.size() < 2 || Parts.size() > 3 || *llvm::min_element(Parts) < 0)
    return fail("--price is IN,OUT or IN,OUT,CACHED, in dollars for a million "
                "tokens; not '{0}'",
                Text);
  return Price{Parts[0], Parts[1], Parts.size() == 3 ? Parts[2] : Parts[0]};
}

Expected<GenerateRequest> generateRequest(const CommandLine &Line) {
  if (Line.ProblemFolder.empty())
    return fail("generate needs --problems");
  KASSAY_LET(Each, evalRequest(Line));
  KASSAY_LET(Ks, passAtValues(Line));
  GenerateRequest Asked = {
      .Run = Line.Run,
      .Problems = Line.ProblemFolder,
      .Levels = Line.Levels,
      .Only = Line.Only,
      .Samples = given(Line.Samples),
      .Rounds = Line.Rounds,
      .PassAt = Ks,
      .Enough = given(Line.Enough),
      .BudgetTokens = given(Line.BudgetTokens),
      .BudgetSeconds = given(Line.BudgetSeconds),
      .Parallel = given(Line.Writers),
      .Overwrite = Line.Overwrite,
      .Prompt = {given(Line.In), Line.Examples, Line.Instructions},
      .Provider = {{Line.Model, given(Line.Temperature), given(Line.MaxTokens),
                    Line.Effort},
                   Line.Server,
                   Line.Retries,
                   Line.FeedbackTokens,
                   Line.PerMinute,
                   Line.ReplySeconds},
      .Agent = Line.Agent,
      .Writable = {Line.Writable.begin(), Line.Writable.end()},
      .Each = std::move(Each),
      .Pool = poolOptions(Line)};
  if (given(Line.Prices))
    KASSAY_TRY(parsePrice(Line.Prices).moveInto(Asked.Charged));
  return Asked;
}

Expected<ReportRequest> reportRequest(const CommandLine &Line) {
  KASSAY_LET(Ks, passAtValues(Line));
  return ReportRequest{{Line.Runs.begin(), Line.Runs.end()},
                       Line.BaselineFile,
                       Line.ProblemFolder,
                       Line.Recorded,
                       Ks,
                       Line.Output != OutputFormat::Text};
}

Expected<DiffOptions> diffOptions(const CommandLine &Line) {
  if (Line.Compared.size() != 2)
    return fail("diff takes two files: the results before, and those after");
  if (!(Line.Threshold >= 0))
    return fail("--threshold must not be negative");
  DiffOptions Options = {.ThresholdPercent = Line.Threshold};
  if (!Line.FailOn.empty())
    KASSAY_TRY(
        parseNames<Aspect>("--fail-on", Line.FailOn).moveInto(Options.FailOn));
  return Options;
}

Expected<ProblemBook> problemBook(const CommandLine &Line) {
  ProblemBook Book;
  Book.IsSmall = Line.Small;
  for (const std::string &Path : Line.SettingsFiles)
    KASSAY_TRY(Book.add(Path));
  return Book;
}

} // namespace kassay
