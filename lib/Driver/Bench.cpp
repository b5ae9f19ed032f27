#include "Agenda.h"
#include "Judges.h"
#include "Progress.h"
#include "kassay/Bench/Upstream.h"
#include "kassay/Core/Target.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include <set>

namespace fs = llvm::sys::fs;

namespace kassay {

/// A submission that cannot write fails, through no fault of its own.
static Error demandRoom(const Session &S) {
  constexpr uint64_t LeastBytes = 16 << 20;
  llvm::SmallString<64> Temporary;
  llvm::sys::path::system_temp_directory(/*erasedOnReboot=*/true, Temporary);
  for (StringRef Folder : {Temporary.str(), StringRef(S.Store.directory())})
    if (auto Space = fs::disk_space(Folder);
        Space && Space->available < LeastBytes)
      return fail("the disk of {0} is full", Folder);
  return Error::success();
}

/// Whether it takes a run under KernelBench's protocol to learn its verdict
/// there, or its time.
static bool needsUpstreamRun(const Evaluation &Run) {
  if (Run.Under != Protocol::Hardened || Run.Outcome.Value == Verdict::Pass)
    return false;
  if (Run.Seen.Upstream)
    return Run.Seen.Upstream == Verdict::Pass &&
           Run.Outcome.Value != Verdict::Ineligible;
  return llvm::is_contained({Verdict::Cheat, Verdict::Unsafe,
                             Verdict::RuntimeError, Verdict::Incorrect},
                            Run.Outcome.Value);
}

/// Why a failure may be the machine's, and so drag the scores down unfairly.
static std::optional<std::string> doubtAbout(const Ruling &Outcome) {
  if (Outcome.Value == Verdict::Inconclusive)
    return "is inconclusive: " + Outcome.Reason;
  // Only a submission says so, and that must not buy it `inconclusive`.
  StringRef Module = StringRef(Outcome.Reason)
                         .split("No module named '")
                         .second.split('\'')
                         .first;
  if (Outcome.Value != Verdict::CompileError || Module.empty())
    return std::nullopt;
  return format("imports '{0}', which kassay's Python lacks; such samples do "
                "not count as compiled",
                Module.take_front(100));
}

namespace {

class Bench {
public:
  Bench(const Session &S, Settings &Chosen, const BenchRequest &Request)
      : S(S), Chosen(Chosen), Request(Request), Listed(S, Chosen, Request) {}

  Expected<BenchOutcome> run() {
    KASSAY_TRY(validate(Request.Each));
    KASSAY_TRY(
        loadTargets(S.Machine.Resources, Chosen.trusted().Targets).takeError());
    KASSAY_TRY(Listed.find());
    KASSAY_TRY(Judges::open(S, Chosen, Request.Pool).moveInto(Pool));
    Out.Planned = Listed.plan(Pool->Kind);
    KASSAY_TRY(prepareFolder());
    std::string Name = journalName(Request.Shard, Request.Shards);
    KASSAY_LET(Log, Journal::open(joinPath(Out.Folder, Name)));
    KASSAY_TRY(Out.Planned.save(Out.Folder));
    KASSAY_TRY(findPending());
    judgePending(Log);
    for (const auto &[Doubt, First] : Doubts)
      Chosen.notify(format("{0} {1}", First, Doubt));
    if (Failure)
      return fail("{0}; what was judged is kept, and the same command goes on "
                  "from there",
                  *Failure);
    KASSAY_LET(Spared,
               exportResults(Out.Folder, Out.Planned,
                             Request.Output.empty() && !Request.References
                                 ? Request.Run
                                 : "",
                             Request.Overwrite));
    for (const std::string &Path : Spared)
      Chosen.notify(format("{0} is not ours, and is left alone; ours is under "
                           "{1}, and --overwrite puts it there",
                           Path, Out.Folder));
    return std::move(Out);
  }

private:
  bool leavesOut(const Plan &Earlier) const {
    std::map<SampleId, StringRef> Keys;
    for (const PlannedSample &Each : Out.Planned.Samples)
      Keys[Each] = Each.Key;
    return llvm::any_of(Earlier.Samples, [&](const PlannedSample &Each) {
      return !Each.Key.empty() && Keys[Each] != Each.Key;
    });
  }

  void follow(Plan Earlier) {
    if (Earlier.Model == Out.Planned.Model &&
        Earlier.Options == Out.Planned.Options) {
      if (Request.isPart())
        Listed.keepRest(std::move(Earlier), Out.Planned);
    } else if ((Request.isPart() || Request.Shards > 1) && leavesOut(Earlier)) {
      Chosen.notify(
          format("{0} has results {1}. They are kept, but the scores and "
                 "KernelBench's files now leave them out",
                 Out.Folder,
                 Earlier.Model == Out.Planned.Model
                     ? "under other options"
                     : format("of the model '{0}'", Earlier.Model)));
    }
  }

  Error prepareFolder() {
    Out.Folder = Request.Output;
    if (Out.Folder.empty()) {
      Out.Folder = joinPath(Request.Run, ResultsFolder);
      if (Request.References)
        Out.Folder = joinPath(Out.Folder, ReferencesFolder);
    }
    if (std::error_code EC = fs::create_directories(Out.Folder))
      return fail("cannot make {0}: {1}; --output names another folder",
                  Out.Folder, EC.message());
    KASSAY_LET(Names, listFolder(Out.Folder));
    if (Plan::existsIn(Out.Folder)) {
      Expected<Plan> Earlier = Plan::load(Out.Folder);
      if (Earlier)
        follow(std::move(*Earlier));
      else if (std::string Why = toString(Earlier.takeError());
               !Request.Overwrite)
        return fail("{0}; --overwrite replaces it, and keeps the results", Why);
      return Error::success();
    }
    // Shards that start together have made their journals, and no plan yet.
    for (StringRef Name : Names)
      if (uint64_t Bytes = 0;
          !Request.Overwrite &&
          (Name.starts_with("baseline_") || Name.starts_with("level") ||
           Name.starts_with("pass_at_k") || Name == VerificationFolder ||
           Name == AgentResultsName || Name == TracesName ||
           (isJournalName(Name) &&
            !fs::file_size(joinPath(Out.Folder, Name), Bytes) && Bytes > 0)))
        return fail("{0} has files that bench would replace; name another "
                    "--output, or give --overwrite",
                    Out.Folder);
    return Error::success();
  }

  /// Times from another model of GPU are not to be taken for this one's.
  bool stands(const JournalEntry &Entry) const {
    const std::string &Model = Entry.Judged.Run->Device.Name;
    return Entry.isSettled() && (Model.empty() || Pool->Models.empty() ||
                                 Pool->Models.contains(Model));
  }

  void tally(const JournalEntry &Entry) {
    const Ruling &Outcome = Entry.Judged.Run->Outcome;
    Out.AllPass &= Outcome.Value == Verdict::Pass;
    Out.HasOurFault |= Outcome.isOurFault();
    constexpr size_t MaxDoubts = 5;
    if (auto Doubt = doubtAbout(Outcome); Doubt && Doubts.size() < MaxDoubts)
      Doubts.try_emplace(*Doubt, Entry.describe());
  }

  Error findPending() {
    std::set<SampleId> Mine;
    size_t Index = 0;
    for (const PlannedSample &Each : Out.Planned.Samples)
      if (Listed.has(Each) && Index++ % Request.Shards == Request.Shard)
        Mine.insert(Each);
    Total = Mine.size();
    KASSAY_TRY(readJournals(Out.Folder, Out.Planned, [&](JournalEntry &Entry) {
      if (stands(Entry) && Mine.erase(Entry))
        tally(Entry);
    }));
    for (const PlannedSample &Each : Out.Planned.Samples)
      if (Mine.contains(Each))
        Pending.push_back(&Each);
    return Error::success();
  }

  JournalEntry judge(unsigned Lane, const PlannedSample &Sample) {
    EvalRequest Asked = Listed.requestFor(Sample);
    JournalEntry Entry = {Sample, SchemaVersion, Pool->verdictOn(Lane, Asked)};
    if (!Request.AsksUpstream || !needsUpstreamRun(*Entry.Judged.Run))
      return Entry;
    Asked.Under = Protocol::KernelBench;
    Asked.Baseline = BaselineKind::Eager;
    Asked.Count = false;
    Asked.Hurried = true;
    Asked.Seed.reset();
    Asked.Profiling.reset();
    Asked.Sanitizers.clear();
    Asked.Keys.Targets.clear();
    Entry.Upstream = Pool->verdictOn(Lane, Asked);
    return Entry;
  }

  void judgePending(Journal &Log) {
    Progress Bar(Total, Total - Pending.size());
    std::mutex Lock;
    ArrayRef<const PlannedSample *> Rest = Pending;
    Pool->inLanes([&](unsigned Lane) {
      for (std::unique_lock Guard(Lock); !Failure && !Rest.empty();) {
        const PlannedSample &Sample = *Rest.consume_front();
        Guard.unlock();
        JournalEntry Entry = judge(Lane, Sample);
        Guard.lock();
        Entry.Written = std::chrono::system_clock::now().time_since_epoch() /
                        std::chrono::milliseconds(1);
        Error Lost = Entry.Judged.isClean() ? Error::success() : demandRoom(S);
        if (!Lost)
          Lost = Log.append(encode(Entry));
        if (Lost) {
          Failure = toString(std::move(Lost));
          return;
        }
        tally(Entry);
        Bar.add(Entry);
      }
    });
  }

  const Session &S;
  Settings &Chosen;
  const BenchRequest &Request;
  Agenda Listed;
  std::unique_ptr<Judges> Pool;
  BenchOutcome Out;
  size_t Total = 0;
  std::vector<const PlannedSample *> Pending;
  std::optional<std::string> Failure;
  /// Some doubts, each with the first sample that raised it.
  std::map<std::string, std::string> Doubts;
};

} // namespace

Expected<BenchOutcome> bench(const Session &S, Settings &Chosen,
                             const BenchRequest &Request) {
  return Bench(S, Chosen, Request).run();
}

} // namespace kassay
