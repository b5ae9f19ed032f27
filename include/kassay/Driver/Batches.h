// The commands that judge many submissions.

#ifndef KASSAY_DRIVER_BATCHES_H
#define KASSAY_DRIVER_BATCHES_H

#include "kassay/Bench/Journal.h"
#include "kassay/Driver/Commands.h"

namespace kassay {

struct PoolOptions {
  /// As --device takes them, or "all". With none, a GPU if there is one.
  std::vector<std::string> Devices;
  /// Evaluations at a time: in all, and on one device. 0 leaves it to us.
  unsigned Jobs = 0, AtOnce = 0;
  /// A Ray cluster to use in place of this machine.
  std::string Ray;
};

/// Answers each line of standard input on standard output, until it ends. What
/// a line does not say is as in \p Defaults.
Error servePool(const Session &S, Settings &Chosen, const PoolOptions &Options,
                const EvalRequest &Defaults);

struct BenchRequest {
  std::string Run, Problems;
  /// For the results; by default, a folder in the run.
  std::string Output;
  /// For every sample.
  EvalRequest Each;
  PoolOptions Pool;
  /// Lists such as "1-10,15"; empty for all.
  std::string Levels, Only;
  /// For each problem; by default, as many as there are.
  std::optional<unsigned> Samples;
  std::vector<unsigned> PassAt;
  unsigned Shard = 0, Shards = 1;
  /// Whether to judge each problem against itself, and no submission.
  bool References = false;
  /// Whether to find out what KernelBench would say of those that we reject.
  bool AsksUpstream = true;
  bool Overwrite = false;

  bool isPart() const { return !Levels.empty() || !Only.empty(); }
};

struct BenchOutcome {
  std::string Folder;
  Plan Planned;
  /// Of the samples in its shard.
  bool AllPass = true, HasOurFault = false;
};

/// Judges what its journals lack, and writes KernelBench's files.
Expected<BenchOutcome> bench(const Session &S, Settings &Chosen,
                             const BenchRequest &Request);

} // namespace kassay

#endif
