// kassay's commands. An Error is wrong usage, or a fault of ours.

#ifndef KASSAY_DRIVER_COMMANDS_H
#define KASSAY_DRIVER_COMMANDS_H

#include "kassay/Core/Diagnosis.h"
#include "kassay/Driver/Session.h"

namespace kassay {

/// Checks files, and the Python and CUDA files under folders, \p Jobs at a time
/// (0 for one a core).
Expected<std::vector<Result>> check(const Session &S,
                                    ArrayRef<std::string> Paths,
                                    const CheckOptions &Options, unsigned Jobs);

struct EvalOptions {
  CheckOptions Check;
  /// "cpu", "cuda" or "cuda:N"; empty for a GPU if there is one.
  std::string Device;
  Protocol Under = Protocol::Hardened;
  Compiler Builder = Compiler::Auto;
  Mode Layers = Mode::Train;
  /// These four default to what the protocol says.
  std::optional<Precision> Cast;
  std::optional<unsigned> Trials;
  std::optional<double> Tolerance;
  std::optional<uint64_t> Seed;
  bool ExactSeeds = false;
  bool Time = true;
  bool Count = true;
  double TimeoutSeconds = 60;
  /// Of the host's memory; 0 for three quarters of it.
  uint64_t MemoryBytes = 0;
  bool AllowUnconfined = false;
};

Expected<Result> evaluate(const Session &S, StringRef Path,
                          const EvalOptions &Options);

/// With \p Precompile, it also fills the cache with what most submissions need.
std::vector<Diagnosis> diagnose(Expected<Session> S, bool Precompile);

} // namespace kassay

#endif
