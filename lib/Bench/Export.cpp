#include "OperatorFiles.h"
#include "kassay/Bench/Scores.h"
#include "kassay/Bench/Upstream.h"
#include "llvm/Support/FileSystem.h"
#include <fcntl.h>
#include <sys/file.h>

namespace fs = llvm::sys::fs;

namespace kassay {

/// Its mean is the time that the speedup rests on, and is not rounded.
static json::Object statistics(double Mean, const Spread &Samples,
                               const Evaluation &Run, StringRef Device) {
  return json::Object{{"mean", encode(Mean)},
                      {"std", encode(Samples.Deviation)},
                      {"min", encode(Samples.Least)},
                      {"max", encode(Samples.Most)},
                      {"num_trials", Run.Seen.Timed->Samples},
                      {"hardware", encode(Run.Device.Name)},
                      {"device", Device.str()}};
}

static json::Object metadataOf(const Evaluation &Run, StringRef Device) {
  Verdict Value = Run.Outcome.Value;
  json::Object Notes{{"hardware", encode(Run.Device.shownName())},
                     {"device", Run.Device.isCpu() ? "cpu" : Device.str()},
                     {"kassay_verdict", encode(Value)},
                     {"kassay_protocol", encode(Run.Under)}};
  if (Value == Verdict::Pass) {
    unsigned Trials = Run.Seen.Checked ? Run.Seen.Checked->TrialsPassed : 0;
    Notes["correctness_trials"] = format("({0} / {0})", Trials);
    return Notes;
  }
  std::string Key =
      Value == Verdict::CompileError   ? "compilation_error"
      : Value == Verdict::Inconclusive ? "other_error"
      : Value == Verdict::RuntimeError || Value == Verdict::Timeout
          ? "runtime_error"
          : "correctness_issue";
  Notes[Key] = encode(Run.Outcome.Reason);
  Notes[Key + "_name"] = encode(Value);
  return Notes;
}

json::Object asExecResult(const Result &R, StringRef Device) {
  const Evaluation &Run = *R.Run;
  Verdict Value = Run.Outcome.Value;
  json::Object Made{
      {"compiled", Value != Verdict::CompileError &&
                       (Value != Verdict::Inconclusive ||
                        (Run.Seen.Checked && Run.Seen.Checked->TrialsPassed))},
      {"correctness", Value == Verdict::Pass},
      {"metadata", metadataOf(Run, Device)}};
  for (auto [Key, Whose] : {std::pair("runtime", &Timing::Submission),
                            {"ref_runtime", &Timing::Reference}}) {
    const ModelTiming *Times =
        Run.Speedup && Run.Seen.Timed ? &(*Run.Seen.Timed.*Whose) : nullptr;
    Made[Key] = Times ? encode(Times->Milliseconds.Value) : -1.0;
    Made[Key + std::string("_stats")] =
        Times
            ? statistics(Times->Milliseconds.Value, Times->Samples, Run, Device)
            : json::Object();
  }
  return Made;
}

namespace {

/// The files of one level, as text.
class LevelFiles {
public:
  /// In order.
  void add(const SampleId &Id, json::Object Entry) {
    auto &[Samples, Right] = Counts[Id.Number];
    if (Samples++ == 0)
      Results += format("{0}\n    \"{1}\": [\n",
                        Results.empty() ? "" : "\n    ],", Id.Number);
    else
      Results += ",\n";
    Right += Entry.getBoolean("correctness") == true;
    Entry["sample_id"] = Id.Sample;
    Results += "        " + printJSON(std::move(Entry));
  }

  std::string results() const {
    return Results.empty() ? "{}\n" : "{" + Results + "\n    ]\n}\n";
  }

  std::string passAtK(ArrayRef<unsigned> Ks) const {
    json::Object Problems, Averages, Facts;
    unsigned AllSamples = 0, AllRight = 0;
    Figures Sums;
    for (auto [Number, Count] : Counts) {
      auto [Samples, Right] = Count;
      json::Object Own{{"total_samples", Samples}, {"correct_samples", Right}};
      for (unsigned K : Ks) {
        std::string Name = format("pass@{0}", K);
        Own[Name] = passAt(K, Samples, Right);
        Sums[Name] += passAt(K, Samples, Right);
      }
      Problems[std::to_string(Number)] = std::move(Own);
      AllSamples += Samples;
      AllRight += Right;
    }
    for (const auto &[Name, Sum] : Sums) {
      Averages["avg_" + Name] = Sum / double(Counts.size());
      Facts[Name + "_count"] = Counts.size();
    }
    Facts["total_problems"] = Counts.size();
    Facts["problems_with_samples"] = Counts.size();
    Facts["total_evaluated_samples"] = AllSamples;
    Facts["total_correct_samples"] = AllRight;
    return format("{0:2}\n",
                  json::Value(json::Object{{"averages", std::move(Averages)},
                                           {"metadata", std::move(Facts)},
                                           {"problems", std::move(Problems)}}));
  }

private:
  std::string Results;
  std::map<unsigned, std::pair<unsigned, unsigned>> Counts;
};

/// For each kind, the time from a problem's first sample that has one. Only
/// sample 0 is scored, so its speedup comes out as ours.
class BaselineFiles {
public:
  void add(const JournalEntry &Entry) {
    const Evaluation &Run = *Entry.Judged.Run;
    if (!Run.Seen.Timed || Run.Device.isCpu())
      return;
    const Timing &Timed = *Run.Seen.Timed;
    Times[BaselineKind::Eager].try_emplace(
        Entry, statistics(Timed.Reference.Milliseconds.Value,
                          Timed.Reference.Samples, Run, "cuda:0"));
    for (const BaselineTime &Other : Timed.Baselines)
      if (Other.Kind == Timed.Baseline)
        Times[Other.Kind].try_emplace(
            Entry, statistics(Other.Milliseconds.Value, {NAN, NAN, NAN}, Run,
                              "cuda:0"));
  }

  Error write(StringRef Folder, const Plan &Current) {
    static constexpr const char *Suffixes[] = {"", "_tf32",
                                               "_compile_inductor_default"};
    for (auto &[Kind, Known] : Times) {
      json::Object Levels;
      // A problem that is left out would leave the denominator too.
      for (const PlannedProblem &Each : Current.Problems)
        (*Levels.try_emplace(format("level{0}", Each.Level), json::Object())
              .first->second.getAsObject())[Each.Name] =
            std::move(Known.try_emplace(Each, json::Object{{"mean", nullptr}})
                          .first->second);
      KASSAY_TRY(
          writeFile(joinPath(Folder, format("baseline_time_torch{0}.json",
                                            Suffixes[int(Kind)])),
                    format("{0:4}\n", json::Value(std::move(Levels)))));
    }
    return Error::success();
  }

private:
  std::map<BaselineKind, std::map<ProblemId, json::Object>> Times = {
      {BaselineKind::Eager, {}}};
};

} // namespace

Expected<std::vector<std::string>> exportResults(StringRef Folder,
                                                 const Plan &Current,
                                                 StringRef Run,
                                                 bool Overwrite) {
  // Of two shards that end together, the later has read the other's results.
  Descriptor Turn(::open(Folder.str().c_str(), O_RDONLY | O_CLOEXEC));
  ::flock(Turn.get(), LOCK_EX);

  std::vector<std::string> Spared;
  if (Current.Problems.front().Operator) {
    KASSAY_TRY(exportOperators(Folder, Current));
    return Spared;
  }

  std::map<unsigned, LevelFiles> Levels;
  for (const PlannedProblem &Each : Current.Problems)
    Levels[Each.Level];
  BaselineFiles Baselines;
  ArrayRef<PlannedSample> Rest = Current.Samples;
  auto AddAbsent = [&](const SampleId *Before) {
    for (; !Rest.empty() && (!Before || Rest.front() < *Before);
         Rest.consume_front())
      if (RunResult Absent; Rest.front().Key.empty()) {
        Absent.Run->Outcome = {Verdict::CompileError, "there is no such file"};
        json::Object Made = asExecResult(Absent, "");
        Made["metadata"] =
            json::Object{{"other_error", "there is no such file"}};
        Levels[Rest.front().Level].add(Rest.front(), std::move(Made));
      }
  };
  KASSAY_TRY(readJournals(Folder, Current, [&](JournalEntry &Entry) {
    AddAbsent(&Entry);
    Levels[Entry.Level].add(Entry, asExecResult(Entry.Judged, "cuda:0"));
    Baselines.add(Entry);
  }));
  AddAbsent(nullptr);
  KASSAY_TRY(Baselines.write(Folder, Current));

  for (const auto &[Level, Files] : Levels) {
    std::string Own = joinPath(Folder, format("level{0}", Level));
    KASSAY_TRY(makeFolders(Own));
    // Beside another's results, our pass@k would be read as theirs.
    bool MayAdd = Levels.size() == 1;
    for (const auto &[Name, Text] :
         {std::pair(UpstreamResultsName, Files.results()),
          {PassAtKName, Files.passAtK(Current.PassAt)}}) {
      std::string Inner = joinPath(Own, Name), Outer = joinPath(Run, Name);
      if (!Run.empty()) {
        auto There = llvm::expectedToOptional(readFile(Outer));
        bool IsOurLast =
            There && There == llvm::expectedToOptional(readFile(Inner));
        if (IsOurLast ||
            (MayAdd && (Overwrite || !fs::exists(Outer) || There == Text)))
          KASSAY_TRY(writeFile(Outer, Text));
        else if (std::exchange(MayAdd, false))
          Spared.push_back(Outer);
      }
      KASSAY_TRY(writeFile(Inner, Text));
    }
  }
  return Spared;
}

} // namespace kassay
