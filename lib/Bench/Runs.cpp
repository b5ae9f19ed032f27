#include "Runs.h"
#include "kassay/Bench/Upstream.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Regex.h"

namespace fs = llvm::sys::fs;

namespace kassay {

static Standing standingOf(Verdict Value, std::optional<double> Speedup) {
  return {Value != Verdict::CompileError && Value != Verdict::Inconclusive,
          Value == Verdict::Pass,
          Value == Verdict::Pass ? Speedup : std::nullopt};
}

std::optional<Standing> upstreamOf(const JournalEntry &Entry) {
  const Evaluation &Run =
      Entry.Upstream ? *Entry.Upstream->Run : *Entry.Judged.Run;
  if (Run.Under == Protocol::KernelBench ||
      (!Run.Seen.Upstream &&
       (Run.Outcome.Value == Verdict::CompileError ||
        Run.Outcome.Value == Verdict::Timeout || Run.Outcome.Cause)))
    return standingOf(Run.Outcome.Value, Run.Speedup);
  if (!Run.Seen.Upstream)
    return std::nullopt;
  // Its baseline is eager, whichever ours is.
  std::optional<double> Speedup;
  if (std::optional<Estimate> Measured = Run.measuredSpeedup())
    Speedup = Run.Operator ? Measured->Value
                           : Run.Seen.Timed->Reference.Milliseconds.Value /
                                 Run.Seen.Timed->Submission.Milliseconds.Value;
  return standingOf(*Run.Seen.Upstream, Speedup);
}

static ScoredSample sampleOf(JournalEntry &Entry, bool WithFindings) {
  constexpr size_t MaxReason = 400, MaxFindings = 20;
  Result &R = Entry.Judged;
  const Evaluation &Run = *R.Run;
  ScoredSample Made = {.Id = Entry,
                       .Path = R.Path,
                       .Reason = Run.Outcome.Reason.substr(0, MaxReason),
                       .Ruled = Run.Outcome.Value,
                       .Upstream = upstreamOf(Entry)};
  Made.Device = Run.Device.shownName();
  if (Run.Under == Protocol::Hardened)
    Made.Audited = standingOf(Run.Outcome.Value, Run.Speedup);
  if (WithFindings) {
    llvm::stable_sort(R.Findings, [](const Finding &A, const Finding &B) {
      return A.Level > B.Level;
    });
    Made.Findings = ArrayRef(R.Findings).take_front(MaxFindings).vec();
  }
  for (const TargetFit &Each : R.Targets)
    Made.Targets[Each.Target] = Each.Is;
  if (const std::optional<Profile> &P = Run.Seen.Profiled) {
    const ModelProfile &Ours = P->Submission, &Theirs = P->Reference;
    if (Ours.Drawn && Theirs.Drawn && Theirs.Drawn->Joules > 0)
      Made.Energy = Ours.Drawn->Joules / Theirs.Drawn->Joules;
    if (Ours.PeakBytes && Theirs.PeakBytes > 0U)
      Made.Memory = double(*Ours.PeakBytes) / double(*Theirs.PeakBytes);
  }
  return Made;
}

using Samples = std::map<SampleId, ScoredSample>;

static Error addOurs(StringRef Folder, bool WithFindings, LoadedRun &Run,
                     Samples &All) {
  KASSAY_LET(Current, Plan::load(Folder));
  Run.From.Model = Current.Model;
  Run.PassAt = Current.PassAt;
  KASSAY_TRY(readJournals(Folder, Current, [&](JournalEntry &Entry) {
    All[Entry] = sampleOf(Entry, WithFindings);
  }));
  bool IsAudited = llvm::any_of(
      All, [](const auto &Each) { return Each.second.Audited.has_value(); });
  for (const PlannedSample &Each : Current.Samples)
    // An operator gets no further round once it passes.
    if (Each.Key.empty() && (!Each.Operator || Each.Sample == 0))
      All[Each] = {.Id = Each,
                   .Reason = "there is no such file",
                   .Upstream = Standing(),
                   .Audited =
                       IsAudited ? std::optional(Standing()) : std::nullopt};
    else if (!Each.Key.empty() && !All.contains(Each))
      Run.Pending.insert(Each);
  for (const PlannedProblem &Each : Current.Problems) {
    Run.Problems.insert(Each);
    for (auto It = All.lower_bound({Each});
         It != All.end() && ProblemId(It->first) == Each; ++It)
      It->second.Problem = Each.Name;
  }
  return Error::success();
}

/// Its file does not say.
static Expected<unsigned> levelOf(StringRef Path) {
  KASSAY_LET(Files, findSamples(Path));
  unsigned Level = 0;
  if (!Files.empty() &&
      Files.begin()->first.Level == Files.rbegin()->first.Level)
    return Files.begin()->first.Level;
  if (llvm::to_integer(generationSetting(Path, "level"), Level, 10))
    return Level;
  static const llvm::Regex Named("(level_?|_l)([0-9]+)([_-][^/]*)?/*$");
  if (llvm::SmallVector<StringRef> Parts;
      Named.match(Path, &Parts) && llvm::to_integer(Parts[2], Level, 10))
    return Level;
  return fail("neither the files in {0} nor its generation_config.yaml say "
              "which one level its eval_results.json is for",
              Path);
}

/// The problems that count, as in its analysis: those that the baseline has.
static Expected<std::map<ProblemId, RecordedBaseline>>
countedProblems(unsigned Level, const ReportRequest &Request) {
  std::map<ProblemId, RecordedBaseline> Known;
  if (!Request.Baseline.empty())
    KASSAY_TRY(readBaseline(Request.Baseline).moveInto(Known));
  if (!Request.Problems.empty()) {
    KASSAY_LET(Paths, findProblems(Request.Problems));
    std::erase_if(Known, [&](const auto &Each) {
      return !Paths.contains(Each.first) ||
             llvm::sys::path::filename(Paths[Each.first]) != Each.second.Name;
    });
    if (Request.Baseline.empty())
      for (const auto &[Id, Path] : Paths)
        Known[Id].Name = llvm::sys::path::filename(Path);
  }
  std::erase_if(Known,
                [&](const auto &Each) { return Each.first.Level != Level; });
  return Known;
}

/// KernelBench's two kinds of score are shares of different problems.
static void warnOfGaps(StringRef Path, unsigned Level,
                       ArrayRef<RecordedSample> Recorded,
                       const std::map<ProblemId, RecordedBaseline> &Known,
                       const ReportRequest &Request) {
  if ((Request.Baseline + Request.Problems).empty())
    return;
  StringRef Option = Request.Baseline.empty() ? "--problems" : "--baseline";
  if (Known.empty())
    return Request.Warn(
        format("{0} has no problem of level {1}, so {2} gets no speedups",
               Option, Level, Path));
  std::set<ProblemId> Tried;
  for (const RecordedSample &Each : Recorded)
    Tried.insert({Level, Each.Problem});
  size_t Both = llvm::count_if(
      Tried, [&](const ProblemId &Id) { return Known.contains(Id); });
  if (Both < Tried.size())
    Request.Warn(format("{0} lacks {1} of the {2} problems of {3}, and fast_p "
                        "leaves those out",
                        Option, Tried.size() - Both, Tried.size(), Path));
  if (Both < Known.size())
    Request.Warn(format("{0} has no result for {1} of the {2} problems; fast_p "
                        "counts those as failed, and pass@k leaves them out",
                        Path, Known.size() - Both, Known.size()));
}

static Error addTheirs(StringRef Path, const ReportRequest &Request,
                       LoadedRun &Run, Samples &All) {
  KASSAY_LET(Recorded, readRecorded(joinPath(Path, UpstreamResultsName)));
  if (llvm::any_of(Recorded, std::mem_fn(&RecordedSample::IsAudited)))
    Request.Warn(format("kassay wrote {0} after its audit, so that row is not "
                        "KernelBench's verdict",
                        joinPath(Path, UpstreamResultsName)));
  KASSAY_LET(Level, levelOf(Path));
  KASSAY_LET(Known, countedProblems(Level, Request));
  warnOfGaps(Path, Level, Recorded, Known, Request);
  bool IsAlone = Run.Problems.empty();
  if (IsAlone)
    Run.Problems.insert(llvm::make_first_range(Known).begin(),
                        llvm::make_first_range(Known).end());
  for (ScoredSample &Each : llvm::make_second_range(All))
    Each.Upstream = Standing();
  for (const RecordedSample &Each : Recorded) {
    SampleId Id = {{Level, Each.Problem}, Each.Sample};
    if (IsAlone && Known.empty())
      Run.Problems.insert(Id);
    auto [Entry, IsNew] = All.try_emplace(Id);
    ScoredSample &Into = Entry->second;
    auto Baseline = Known.find(Id);
    if (IsNew) {
      Into = {.Id = Id,
              .Problem = Baseline == Known.end() ? "" : Baseline->second.Name,
              .Path = joinPath(Path, sampleName(Id))};
      Into.Device = Each.Device;
    }
    Into.Upstream = {Each.Compiled, Each.Correct};
    if (Each.Correct && Each.Milliseconds && Baseline != Known.end() &&
        Baseline->second.Milliseconds) {
      const RecordedBaseline &Base = Baseline->second;
      Into.Upstream->Speedup = *Base.Milliseconds / *Each.Milliseconds;
      if (!Base.Device.empty() && !Each.Device.empty() &&
          Base.Device != Each.Device)
        Request.Warn(format("{0} was timed on {1}, and the baseline on {2}",
                            Path, Each.Device, Base.Device));
    }
  }
  if (!IsAlone)
    std::erase_if(All, [](const auto &Each) {
      return !Each.second.Ruled && !Each.second.Audited;
    });
  return Error::success();
}

static std::optional<std::string> explain(const ScoredSample &S) {
  if (!S.Upstream || !S.Audited || S.Upstream->Correct == S.Audited->Correct)
    return std::nullopt;
  if (S.Audited->Correct)
    return "pass: KernelBench rejects a right answer, as it does for the "
           "reference's own rounding, for dropout and for weights drawn in "
           "another order";
  return S.Ruled ? format("{0}: {1}", spell(*S.Ruled), S.Reason)
                 : "absent: " + S.Reason;
}

static bool hasTheirs(StringRef Path) {
  return fs::exists(joinPath(Path, UpstreamResultsName));
}

/// The folder of bench's plan for the run in \p Path.
static std::optional<std::string> ourFolderIn(StringRef Path) {
  std::string Inner = joinPath(Path, ResultsFolder);
  for (const std::string &Folder : {Path.str(), Inner})
    if (Plan::existsIn(Folder))
      return Folder;
  std::string Last = joinPath(Inner, ReferencesFolder);
  return Plan::existsIn(Last) && !hasTheirs(Path) ? std::optional(Last)
                                                  : std::nullopt;
}

static bool hasResults(StringRef Path) {
  return ourFolderIn(Path) || hasTheirs(Path);
}

static Expected<LoadedRun> loadRun(StringRef Path,
                                   const ReportRequest &Request) {
  if (!fs::is_directory(Path))
    return fail("{0} is not a folder", Path);
  LoadedRun Run = {{.Run = Path.str()}};
  Samples All;
  std::optional<std::string> Folder = ourFolderIn(Path);
  if (!Folder && !hasTheirs(Path))
    return fail("{0} has no results; 'kassay bench' makes them", Path);
  if (Folder)
    KASSAY_TRY(addOurs(*Folder, Request.WithFindings, Run, All));
  if (!Folder || Request.Recorded)
    KASSAY_TRY(addTheirs(Path, Request, Run, All));
  else if (!(Request.Baseline + Request.Problems).empty())
    Request.Warn("--baseline and --problems have no effect on bench's own "
                 "results, unless --recorded is given");
  if (Run.From.Model.empty())
    Run.From.Model = modelOf(Path);

  std::set<std::string> Devices;
  for (const ScoredSample &Each : llvm::make_second_range(All))
    if (!Each.Device.empty())
      Devices.insert(Each.Device);
  Run.From.Device = llvm::join(Devices, ", ");
  for (ScoredSample &Each : llvm::make_second_range(All)) {
    static_cast<Origin &>(Each) = Run.From;
    Each.Difference = explain(Each);
    Run.Samples.push_back(std::move(Each));
  }
  return Run;
}

/// Moves \p Part into \p Whole, if they are parts of one run.
static bool merge(LoadedRun &Whole, LoadedRun &Part) {
  auto HasOperators = [](const LoadedRun &Run) {
    return !Run.Problems.empty() && Run.Problems.begin()->Operator;
  };
  if (!HasOperators(Whole) || !HasOperators(Part) ||
      Whole.From.Model != Part.From.Model ||
      Whole.From.Device != Part.From.Device)
    return false;
  Samples All;
  for (const ScoredSample &Each :
       llvm::concat<ScoredSample>(Whole.Samples, Part.Samples)) {
    ScoredSample &Kept = All[Each.Id];
    if (Kept.Ruled && Each.Ruled)
      return false;
    if (!Kept.Ruled)
      Kept = Each;
  }
  Whole.From.Run += ", " + Part.From.Run;
  Whole.Problems.merge(Part.Problems);
  Whole.Pending.merge(Part.Pending);
  llvm::append_range(Whole.PassAt, Part.PassAt);
  Whole.Samples.clear();
  for (ScoredSample &Each : llvm::make_second_range(All)) {
    if (Each.Ruled)
      Whole.Pending.erase(Each.Id);
    Each.Run = Whole.From.Run;
    Whole.Samples.push_back(std::move(Each));
  }
  return true;
}

Expected<std::vector<LoadedRun>> loadRuns(const ReportRequest &Request) {
  std::vector<LoadedRun> Runs;
  bool HasSome = llvm::any_of(Request.Runs, hasResults);
  for (const std::string &Path : Request.Runs) {
    // A glob brings whatever else lies among the runs.
    if (HasSome && fs::exists(Path) && !hasResults(Path)) {
      Request.Warn(format("{0} has no results, and is left out", Path));
      continue;
    }
    KASSAY_LET(Run, loadRun(Path, Request));
    if (llvm::none_of(Runs,
                      [&](LoadedRun &Whole) { return merge(Whole, Run); }))
      Runs.push_back(std::move(Run));
  }
  return Runs;
}

} // namespace kassay
