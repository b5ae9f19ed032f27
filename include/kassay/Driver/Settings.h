// Decides whose settings apply to a file. The command line and --config-file
// are trusted. A `.kassay` that is merely found may be the submission's own, so
// it counts only for a file that is linted without it.

#ifndef KASSAY_DRIVER_SETTINGS_H
#define KASSAY_DRIVER_SETTINGS_H

#include "kassay/Analysis/Analysis.h"
#include "kassay/Project/Config.h"
#include "kassay/Project/ProblemSettings.h"
#include <map>
#include <mutex>

namespace kassay {

/// Once it is set up, its methods may be called from several threads.
class Settings {
public:
  /// Takes the trusted settings. With a \p ConfigFile, no other is looked for.
  Error choose(StringRef Resources, const Config &CommandLine,
               StringRef ConfigFile);

  const Config &trusted() const { return Trusted; }
  ArrayRef<CheckPage> catalog() const { return Catalog; }
  bool asksForLint() const { return Trusted.Rules == Policy::Lint; }

  /// The `.kassay` that would count if \p Path were linted.
  std::optional<std::string> configFileFor(StringRef Path) const;
  Expected<Config> forFile(StringRef Path, bool IsLinted);
  CheckOptions options(const Config &Keys) const;

  /// Keeps \p Message for the user, who sees each one once.
  void notify(std::string Message);
  std::vector<std::string> notices() const {
    std::scoped_lock Guard(Lock);
    return Notices;
  }

  std::string Problem, Adapter;
  std::vector<std::string> Overrides;
  ProblemBook Book;

private:
  Error verify(const Config &Keys, StringRef Path);

  Config Trusted;
  bool Searches = true;
  std::vector<CheckPage> Catalog;

  mutable std::recursive_mutex Lock;
  std::map<std::string, Config> Found;
  std::vector<std::string> Notices;
};

} // namespace kassay

#endif
