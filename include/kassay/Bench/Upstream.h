// The files of results that KernelBench, KernelGenBench and SOL-ExecBench have.

#ifndef KASSAY_BENCH_UPSTREAM_H
#define KASSAY_BENCH_UPSTREAM_H

#include "kassay/Bench/Journal.h"
#include "kassay/Support/JSON.h"

namespace kassay {

/// As its KernelExecResult. \p Device is such as "cuda:0".
json::Object asExecResult(const Result &R, StringRef Device);

/// The present, in UTC and as ISO 8601 has it.
std::string timestamp();

/// A line of JSON for each workload that was run, if \p R is of a problem of
/// SOL-ExecBench's.
std::string asTraces(const Result &R);

/// Writes their files for the journals in \p Folder, there. Those of a run of
/// one level also go into \p Run, but never over a file that is not our last
/// one unless \p Overwrite; our last ones there are kept up to date. Returns
/// the paths that were left alone for that.
Expected<std::vector<std::string>> exportResults(StringRef Folder,
                                                 const Plan &Current,
                                                 StringRef Run, bool Overwrite);

struct RecordedSample {
  unsigned Problem = 0, Sample = 0;
  bool Compiled = false, Correct = false;
  std::optional<double> Milliseconds;
  std::string Device;
  /// Whether kassay wrote it, under its own protocol.
  bool IsAudited = false;
};

/// An eval_results.json, with a list or with one result for each problem.
Expected<std::vector<RecordedSample>> readRecorded(StringRef Path);

struct RecordedBaseline {
  std::string Name;
  std::optional<double> Milliseconds;
  std::string Device;
};
Expected<std::map<ProblemId, RecordedBaseline>> readBaseline(StringRef Path);

} // namespace kassay

#endif
