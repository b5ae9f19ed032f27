// kassay's commands. An Error is wrong usage, or a fault of ours.

#ifndef KASSAY_DRIVER_COMMANDS_H
#define KASSAY_DRIVER_COMMANDS_H

#include "kassay/Core/Audit.h"
#include "kassay/Core/Diagnosis.h"
#include "kassay/Driver/Request.h"
#include "kassay/Driver/Session.h"
#include "kassay/Driver/Settings.h"

namespace kassay {

struct CheckRequest {
  /// Files, and folders of Python and CUDA files. With none, every CUDA file of
  /// the database.
  std::vector<std::string> Paths;
  /// A compile_commands.json, or its folder.
  std::string Database;
  /// Globs for the paths to leave out.
  std::vector<std::string> Exclude;
  /// Whether a Python file with no entry class is skipped even if it is named.
  bool SkipHelpers = false;
  std::string LineFilter, Baseline, NewBaseline;
  /// Files at a time; 0 for one a core.
  unsigned Jobs = 0;
};

Expected<std::vector<Result>> check(const Session &S, Settings &Chosen,
                                    const CheckRequest &Request);

class Station;

/// Fails if its options make no sense, whatever it is that is judged.
Error validate(const EvalRequest &Request);
/// With a \p Warm one, it runs on that station's device.
Expected<Result> evaluate(const Session &S, Settings &Chosen,
                          EvalRequest Request, Station *Warm = nullptr);

struct AuditRequest {
  /// Problems, and folders of them.
  std::vector<std::string> Paths;
  std::vector<std::string> Overrides;
  std::string Device;
  Precision Cast = Precision::Declared;
  std::optional<Mode> Layers;
  std::optional<double> Tolerance;
  std::optional<uint64_t> Seed;
  /// For each problem.
  double TimeoutSeconds = DefaultTimeoutSeconds;
  ProblemBook Book;
};

Expected<std::vector<Audit>> audit(const Session &S,
                                   const AuditRequest &Request);

/// With \p Precompile, it also fills the cache with what most submissions need.
std::vector<Diagnosis> diagnose(Expected<Session> S, bool Precompile);

} // namespace kassay

#endif
