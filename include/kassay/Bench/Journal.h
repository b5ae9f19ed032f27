// Our own results for a run: a plan of what is to be judged, and journals to
// which each result is added as it comes. docs/bench.md describes the files.

#ifndef KASSAY_BENCH_JOURNAL_H
#define KASSAY_BENCH_JOURNAL_H

#include "kassay/Bench/Layout.h"
#include "kassay/Core/Result.h"
#include "kassay/Support/Files.h"
#include "kassay/Support/JSON.h"
#include "kassay/Support/RunFiles.h"
#include "llvm/ADT/STLFunctionalExtras.h"

namespace kassay {

template <typename T> Expected<T> parseVersioned(StringRef Text) {
  KASSAY_LET(Parsed, parseJSON(Text));
  KASSAY_TRY(checkSchema(Parsed, "kassay did not write it"));
  return decode<T>(Parsed);
}

struct PlannedSample : SampleId {
  /// Of its text, its problem's and the options. Empty if it has no file.
  std::string Key;

  void fields(auto &F) {
    SampleId::fields(F);
    F("key", Key);
  }
};

struct PlannedProblem : ProblemId {
  std::string Name;

  void fields(auto &F) {
    ProblemId::fields(F);
    F("name", Name);
  }
};

struct Plan {
  int Schema = SchemaVersion;
  std::string Model;
  /// A hash of those that all of its samples share.
  std::string Options;
  std::vector<PlannedProblem> Problems;
  /// In order.
  std::vector<PlannedSample> Samples;
  std::vector<unsigned> PassAt;

  static bool existsIn(StringRef Folder);
  static Expected<Plan> load(StringRef Folder);
  Error save(StringRef Folder) const;
  void fields(auto &F) {
    F("schema_version", Schema);
    F("model", Model);
    F("options", Options);
    F("problems", Problems);
    F("samples", Samples);
    F("pass_at", PassAt);
  }
};

/// A Result that is always of a run, so that it can be read from JSON.
struct RunResult : Result {
  RunResult() { Run.emplace(); }
  RunResult(Result Made) : Result(std::move(Made)) {}
};

struct JournalEntry : PlannedSample {
  int Schema = SchemaVersion;
  RunResult Judged;
  /// Under the kernelbench protocol, if it took a run of its own to tell.
  std::optional<RunResult> Upstream;
  /// In milliseconds since 1970. It orders the entries of several journals.
  int64_t Written = 0;

  /// Whether a further run is not to try it again.
  bool isSettled() const {
    const std::optional<Fault> &Cause = Judged.Run->Outcome.Cause;
    return !Cause || !Cause->RetryMayHelp;
  }
  void fields(auto &F) {
    F("schema_version", Schema);
    PlannedSample::fields(F);
    F("result", Judged);
    F("kernelbench_result", Upstream);
    F("written_ms", Written);
  }
};

std::string journalName(unsigned Shard, unsigned Shards);
bool isJournalName(StringRef Name);

/// Shows \p Visit the entry that stands for each sample of \p Current that has
/// one, in order. Only one is in memory at a time.
Error readJournals(StringRef Folder, const Plan &Current,
                   llvm::function_ref<void(JournalEntry &)> Visit);

class Journal {
public:
  /// Fails if another process has it open. Takes off a line that was cut short.
  static Expected<Journal> open(const std::string &Path);
  /// It is on the disk when this returns, or else none of it is.
  Error append(const json::Value &Entry);

private:
  Journal(std::string Path, Descriptor File)
      : Path(std::move(Path)), File(std::move(File)) {}

  std::string Path;
  Descriptor File;
};

} // namespace kassay

#endif
