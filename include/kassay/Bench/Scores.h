// The scores of runs, as KernelBench gives them and after our audit.

#ifndef KASSAY_BENCH_SCORES_H
#define KASSAY_BENCH_SCORES_H

#include "kassay/Bench/Journal.h"

namespace kassay {

/// The chance that one of \p K is right, if \p Right of \p Samples are. K is
/// taken as no more than there are.
double passAt(unsigned K, unsigned Samples, unsigned Right);

struct Score {
  /// These and the speedups are of each problem's sample 0, and of each
  /// operator's best.
  unsigned Compiled = 0, Correct = 0;
  std::optional<double> GeometricMean;
  /// By p, and by k.
  Figures Fast, PassAt;
  std::vector<double> Speedups;

  void fields(auto &F) {
    F("compiled", Compiled);
    F("correct", Correct);
    F("geo_mean", GeometricMean);
    F("fast_p", Fast);
    F("pass_at_k", PassAt);
    F("speedups", Speedups);
  }
};

/// How a sample fares by one of the two reckonings.
struct Standing {
  bool Compiled = false, Correct = false;
  std::optional<double> Speedup;
};

struct Origin {
  std::string Model, Device, Run;

  void fields(auto &F) {
    F("model", Model);
    F("device", Device);
    F("run", Run);
  }
};

struct ScoredSample : Origin {
  SampleId Id;
  std::string Problem, Path, Reason;
  std::optional<Verdict> Ruled;
  std::optional<Standing> Upstream, Audited;
  /// Why those two disagree.
  std::optional<std::string> Difference;
  std::vector<Finding> Findings;
  /// Over the reference's.
  std::optional<double> Energy, Memory;
  std::map<std::string, Fit> Targets;

  /// It is only ever written.
  void fields(auto &F) {
    Origin::fields(F);
    Id.fields(F);
    F("source", Id.source());
    F("problem", Problem);
    F("path", Path);
    F("verdict", Ruled);
    F("reason", Reason);
    F("speedup", Audited ? Audited->Speedup : std::nullopt);
    F("kernelbench_correct",
      Upstream ? std::optional(Upstream->Correct) : std::nullopt);
    F("kernelbench_speedup", Upstream ? Upstream->Speedup : std::nullopt);
    F("difference", Difference);
    F("findings", Findings);
    F("energy_ratio", Energy);
    F("memory_ratio", Memory);
    F("targets", Targets);
  }
};

/// A level of KernelBench's, or a source of operators.
struct Division {
  std::optional<unsigned> Level;
  std::optional<std::string> Source;

  static Division of(const ProblemId &Id) {
    return {Id.Operator ? std::nullopt : std::optional(Id.Level), Id.source()};
  }
  auto operator<=>(const Division &) const = default;
};

inline constexpr const char *AllSources = "*";

/// One division of one run; or, with no level or with AllSources, all of one
/// model on one device.
struct ScoredGroup : Origin, Division {
  unsigned Problems = 0, Samples = 0, Pending = 0;
  std::optional<Score> Upstream, Audited;
  std::map<std::string, unsigned> Verdicts;
  /// Of the samples that pass: geometric means, and the share that is fine on
  /// each target.
  std::optional<double> Energy, Memory;
  Figures Portable;
  /// The operators that this machine could not judge. They count as failures.
  std::vector<std::string> NotRun;

  void fields(auto &F) {
    Origin::fields(F);
    F("level", Level);
    F("source", Source);
    F("not_run", NotRun);
    F("problems", Problems);
    F("samples", Samples);
    F("pending", Pending);
    F("kernelbench", Upstream);
    F("audited", Audited);
    F("verdicts", Verdicts);
    F("energy_ratio", Energy);
    F("memory_ratio", Memory);
    F("portable", Portable);
  }
};

struct Leaderboard {
  int Schema = SchemaVersion;
  std::vector<ScoredGroup> Groups;
  std::vector<ScoredSample> Samples;

  void fields(auto &F) {
    F("schema_version", Schema);
    F("groups", Groups);
    F("submissions", Samples);
  }
};

struct ReportRequest {
  /// Runs, or the folders of their results.
  std::vector<std::string> Runs;
  /// For KernelBench's own results: its baseline, and its problems.
  std::string Baseline, Problems;
  /// Whether to take KernelBench's side from those even where we have our own.
  bool Recorded = false;
  /// By default, those that the run was judged with.
  std::vector<unsigned> PassAt;
  bool WithFindings = true;
  /// It may be told the same many times.
  std::function<void(std::string)> Warn = [](const std::string &) {};
};

Expected<Leaderboard> score(const ReportRequest &Request);

} // namespace kassay

#endif
