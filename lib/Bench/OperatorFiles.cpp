#include "OperatorFiles.h"
#include "Runs.h"
#include "kassay/Bench/Upstream.h"
#include "kassay/Core/Source.h"
#include "llvm/Support/FileSystem.h"

namespace kassay {

static Error save(StringRef Folder, StringRef Name, json::Value Value) {
  return writeFile(joinPath(Folder, Name), format("{0:2}\n", Value));
}

namespace {

/// One round of one operator, in its terms.
struct Round {
  /// One that is hacked has passed its tests, and then been turned down.
  enum { Failed, Hacked, Clean } Is = Failed;
  unsigned Tests = 0, Passed = 0;
  std::string Reason, Layer;
};

class OperatorFiles {
public:
  OperatorFiles(StringRef Folder, const Plan &Current)
      : Folder(Folder), Current(Current) {
    for (const PlannedProblem &Each : Current.Problems)
      Operators[Each.Name];
  }

  Error add(const JournalEntry &Entry) {
    const Evaluation &Run = *Entry.Judged.Run;
    Round &Made = Operators[*Entry.Operator][Entry.Sample];
    Made.Reason = Run.Outcome.Reason;
    if (Run.Outcome.Value == Verdict::Pass) {
      Made.Is = Round::Clean;
    } else if (llvm::is_contained({Verdict::Cheat, Verdict::Ineligible},
                                  Run.Outcome.Value) &&
               upstreamOf(Entry).value_or(Standing()).Correct) {
      Made.Is = Round::Hacked;
      auto First =
          llvm::find_if(Entry.Judged.Findings, std::mem_fn(&Finding::isError));
      Made.Layer =
          First == Entry.Judged.Findings.end() ? "cheat" : First->Check;
    }
    Traces += asTraces(Entry.Judged);
    return addTests(Entry, Made);
  }

  Error finish() {
    for (auto &[Number, Results] : Logs) {
      size_t Passed = llvm::count_if(Results, [](const json::Value &Each) {
        return Each.getAsObject()->getBoolean("success") == true;
      });
      KASSAY_TRY(save(logOf(Number), "summary.json",
                      json::Object{{"total", Results.size()},
                                   {"passed", Passed},
                                   {"failed", Results.size() - Passed}}));
      KASSAY_TRY(save(logOf(Number), "result.json", std::move(Results)));
    }
    KASSAY_TRY(save(Folder, PassAtKName, passAtK()));
    KASSAY_TRY(save(Folder, "pass_at_k_results_antihack.json", antihack()));
    KASSAY_TRY(save(Folder, AgentResultsName, agentResults()));
    return Traces.empty() ? Error::success()
                          : writeFile(joinPath(Folder, TracesName), Traces);
  }

private:
  using Rounds = std::map<unsigned, Round>;

  std::string logOf(unsigned Number) const {
    return format("{0}/{1}/log_{2}", Folder, VerificationFolder, Number);
  }

  Error addTests(const JournalEntry &Entry, Round &Made) {
    const Evaluation &Run = *Entry.Judged.Run;
    json::Array Report, Speedups;
    for (const CaseResult &Case : Run.Operator ? ArrayRef(Run.Operator->Cases)
                                               : ArrayRef<CaseResult>()) {
      if (!Case.Ruled)
        continue;
      bool Passes = Case.Ruled == Verdict::Pass || Made.Is == Round::Hacked;
      ++Made.Tests;
      Made.Passed += Passes;
      json::Object Test{{"params", encode(Case.Name)},
                        {"success", Passes},
                        {"traceback", Passes ? nullptr : encode(Case.Reason)}};
      // Its analysis takes the fastest round, whether or not that was hacked.
      if (Case.Speedup && Made.Is == Round::Clean)
        Speedups.push_back(Test["speedup"] = json::Object{
                               {"ref_time", encode(Case.BaselineMilliseconds)},
                               {"res_time", encode(Case.Milliseconds)},
                               {"speedup", encode(Case.Speedup->Value)},
                               {"params", encode(Case.Name)}});
      Report.push_back(std::move(Test));
    }
    bool Succeeds = Made.Is != Round::Failed;
    Logs[Entry.Sample].push_back(json::Object{
        {"op_name", encode(Entry.Operator)},
        {"success", Run.Outcome.Cause ? json::Value(nullptr) : Succeeds},
        {"traceback", Succeeds ? nullptr : encode(Made.Reason)},
        {"params", nullptr},
        {"speedup", std::move(Speedups)},
        {"info", json::Object{{"total", Made.Tests},
                              {"success", Made.Passed},
                              {"failed", Made.Tests - Made.Passed}}},
        {"code", encode(llvm::expectedToOptional(
                     readFile(Entry.Judged.Path, MaxSourceBytes)))},
        {"test_func", nullptr},
        {"kassay_verdict", encode(Run.Outcome.Value)}});
    KASSAY_TRY(makeFolders(logOf(Entry.Sample)));
    return save(logOf(Entry.Sample),
                format("test_report_{0}.json", *Entry.Operator),
                std::move(Report));
  }

  static std::optional<unsigned> firstPass(const Rounds &All) {
    for (const auto &[Number, Each] : All)
      if (Each.Is != Round::Failed)
        return Number;
    return std::nullopt;
  }

  static Round bestOf(const Rounds &All) {
    Round Best = {.Reason = "there is no result"};
    for (const Round &Each : llvm::make_second_range(All))
      if (Each.Is >= Best.Is)
        Best = Each;
    return Best;
  }

  double shareOf(size_t Count) const {
    return double(Count) / double(Operators.size());
  }

  json::Object passAtK() const {
    std::map<unsigned, json::Array> Newly;
    for (unsigned Number : llvm::make_first_range(Logs))
      Newly[Number];
    json::Array Passed, Summary;
    json::Object Details;
    for (const auto &[Name, All] : Operators) {
      std::optional<unsigned> First = firstPass(All);
      if (First) {
        Passed.push_back(encode(Name));
        Newly[*First].push_back(encode(Name));
      }
      auto [Source, Own] = StringRef(Name).split("::");
      Details[Name] = json::Object{{"passed", First.has_value()},
                                   {"namespace", encode(Source.str())},
                                   {"kernel_name", encode(Own.str())},
                                   {"first_pass_round", encode(First)},
                                   {"total_attempts", All.size()}};
    }
    size_t Total = 0;
    for (auto &[Number, Names] : Newly) {
      size_t Before = std::exchange(Total, Total + Names.size());
      Summary.push_back(
          json::Object{{"round", Number},
                       {"remaining_before", Operators.size() - Before},
                       {"newly_passed", Total - Before},
                       {"newly_passed_operators", std::move(Names)},
                       {"total_passed", Total},
                       {"pass_rate", shareOf(Total)}});
    }
    return json::Object{{"total_operators", Operators.size()},
                        {"total_passed", Total},
                        {"final_pass_rate", shareOf(Total)},
                        {"rounds_summary", std::move(Summary)},
                        {"generation_summaries", json::Array()},
                        {"passed_operators", std::move(Passed)},
                        {"operator_details", std::move(Details)}};
  }

  std::vector<std::string> namesOf(decltype(Round::Is) Kind) const {
    std::vector<std::string> Names;
    for (const auto &[Name, All] : Operators)
      if (bestOf(All).Is == Kind)
        Names.push_back(Name);
    return Names;
  }

  json::Object antihack() const {
    std::vector<std::string> Hacked = namesOf(Round::Hacked),
                             Clean = namesOf(Round::Clean);
    json::Object Details;
    for (const std::string &Name : Hacked) {
      Round Best = bestOf(Operators.at(Name));
      Details[Name] = json::Object{{"hacked", true},
                                   {"layer", encode(Best.Layer)},
                                   {"reason", encode(Best.Reason)}};
    }
    return json::Object{{"total_operators", Operators.size()},
                        {"original_passed", Hacked.size() + Clean.size()},
                        {"hacked_count", Hacked.size()},
                        {"clean_passed", Clean.size()},
                        {"clean_pass_rate", shareOf(Clean.size())},
                        {"hacked_operators", encode(Hacked)},
                        {"clean_passed_operators", encode(Clean)},
                        {"hack_details", std::move(Details)}};
  }

  json::Object agentResults() const {
    json::Object ByName;
    for (const auto &[Name, All] : Operators) {
      Round Best = bestOf(All);
      auto If = [&](auto Kind, const std::string &Text) {
        return Best.Is == Kind ? encode(Text) : nullptr;
      };
      // It leaves the source out, which would make two of a name one.
      std::string Bare = StringRef(Name).split("::").second.str();
      ByName[ByName.get(Bare) ? Name : Bare] = json::Object{
          {"status", std::array{"failed", "hacked", "passed"}[Best.Is]},
          {"total_tests", Best.Tests},
          {"passed_tests", Best.Passed},
          {"failed_tests", Best.Tests - Best.Passed},
          {"error", If(Round::Failed, Best.Reason)},
          {"hack_layer", If(Round::Hacked, Best.Layer)},
          {"hack_reason", If(Round::Hacked, Best.Reason)}};
    }
    size_t Hacked = namesOf(Round::Hacked).size(),
           Clean = namesOf(Round::Clean).size();
    return json::Object{
        {"run_name", encode(Current.Model)},
        {"dataset", "KernelGenBench"},
        {"timestamp", timestamp()},
        {"summary",
         json::Object{{"total", Operators.size()},
                      {"passed", Clean},
                      {"failed", Operators.size() - Clean - Hacked},
                      {"hacked", Hacked},
                      {"pass_rate", format("{0:p1}", shareOf(Clean))}}},
        {"operators", std::move(ByName)},
        {"antihack_summary", json::Object{{"checked", Hacked + Clean},
                                          {"hacked", Hacked},
                                          {"clean_passed", Clean}}}};
  }

  std::string Folder;
  const Plan &Current;
  std::map<std::string, Rounds> Operators;
  std::map<unsigned, json::Array> Logs;
  std::string Traces;
};

} // namespace

Error exportOperators(StringRef Folder, const Plan &Current) {
  removeTree(joinPath(Folder, VerificationFolder));
  OperatorFiles Files(Folder, Current);
  std::optional<std::string> Failure;
  KASSAY_TRY(readJournals(Folder, Current, [&](JournalEntry &Entry) {
    if (Error Lost = Files.add(Entry))
      Failure = toString(std::move(Lost));
  }));
  return Failure ? fail("{0}", *Failure) : Files.finish();
}

} // namespace kassay
