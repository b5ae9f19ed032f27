// The ways to leave a finding out of a result. None hides a build error, since
// a file that does not build has not been checked.

#ifndef KASSAY_PROJECT_SUPPRESSION_H
#define KASSAY_PROJECT_SUPPRESSION_H

#include "kassay/Core/Result.h"
#include "kassay/Project/Places.h"
#include <map>

namespace kassay {

inline bool isSuppressible(const Finding &F) {
  return !F.isError() || !F.isOf("build-");
}

/// Obeys NOLINT comments if the policy of \p R is lint, and otherwise does
/// nothing.
void applyNoLint(Result &R);

/// clang-tidy's: [{"name": "a.cu", "lines": [[1, 3]]}, {"name": "b.cuh"}].
class LineFilter {
public:
  static Expected<LineFilter> parse(StringRef Text);

  /// Whether \p F, or one of its notes, is on a line that is named. An empty
  /// filter admits everything.
  bool admits(const Finding &F) const;
  void apply(Result &R) const;

private:
  struct File {
    std::string Name;
    std::vector<std::vector<unsigned>> Ranges;

    void fields(auto &F) {
      F("name", Name);
      F("lines", Ranges);
    }
  };
  std::vector<File> Files;
};

/// The findings that a project has accepted.
class Baseline {
public:
  static Expected<Baseline> load(StringRef Path);
  /// Fails if \p Path holds something else than a baseline.
  static Error checkWritable(StringRef Path);
  static Error write(StringRef Path, ArrayRef<Result> Results);

  /// Where \p R has more of a finding than were accepted, those that stay are
  /// the ones that \p Changed admits, or else the last.
  void apply(Result &R, const LineFilter &Changed = {}) const;

private:
  std::string Folder;
  /// By path and fingerprint, how many were accepted at each severity.
  std::map<std::tuple<std::string, std::string, Severity>, unsigned> Counts;
};

} // namespace kassay

#endif
