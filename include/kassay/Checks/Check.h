// A check is one function in one file, which registers itself:
//
//   static const CheckRegistration X("launch-limits", checkLimits);
//
// It queries the trace and the kernels' summaries, and never the source's text.

#ifndef KASSAY_CHECKS_CHECK_H
#define KASSAY_CHECKS_CHECK_H

#include "kassay/Checks/Proofs.h"
#include "kassay/Core/LaunchLimits.h"
#include "kassay/Core/Permissions.h"
#include "llvm/Support/GlobPattern.h"

namespace kassay {

/// Everything that is known of a submission that builds.
struct Subject {
  const SourceTable &Sources;
  const host::Interpretation &Host;
  ArrayRef<Kernel> Kernels;
  const LaunchLimits &Limits;
  /// The problem's own model; null without one.
  const host::Interpretation *Reference;
  const Permissions &Permitted;
  const Proofs &Proved;
  /// What stands in the way of the targets.
  ArrayRef<Finding> Unportable;
};

class Reporter {
public:
  Reporter(StringRef Check, Result &Into) : Check(Check), Into(Into) {}

  /// Of several findings at one place, the first of the gravest is kept.
  void report(Severity Level, Location Where, std::string Message,
              std::vector<Note> Notes = {});
  /// Keeps \p Found as it is, if it is this check's.
  void adopt(const Finding &Found) {
    if (Found.Check == Check)
      Into.Findings.push_back(Found);
  }

private:
  StringRef Check;
  Result &Into;
};

using CheckFunction = void (*)(const Subject &, Reporter &);

/// The check that reports what the prover has found of one kind.
template <Hazard Kind> void reportProofs(const Subject &Input, Reporter &Out) {
  for (const Proofs::Entry &Found : Input.Proved.entries())
    if (Found.Kind == Kind)
      Out.report(Found.Level, Found.Where, Found.Message, Found.Notes);
}

/// The check for one family of what lib/Portability has found.
inline void reportPortability(const Subject &Input, Reporter &Out) {
  for (const Finding &Found : Input.Unportable)
    Out.adopt(Found);
}

struct CheckRegistration {
  CheckRegistration(llvm::StringLiteral Name, CheckFunction Run) noexcept;

  llvm::StringLiteral Name;
  CheckFunction Run;
  const CheckRegistration *Next;
};

/// Those of the registered checks, sorted.
std::vector<StringRef> checkNames();

/// Globs such as "-*,memory-*". The last that matches a name decides, and a
/// name that none matches is on.
class CheckFilter {
public:
  static Expected<CheckFilter> parse(StringRef Globs);
  bool contains(StringRef Name) const;

private:
  /// The patterns point into it.
  std::unique_ptr<const std::string> Text;
  std::vector<std::pair<llvm::GlobPattern, bool>> Patterns;
};

/// Runs the checks that \p Filter and the policy of \p Into allow.
void runChecks(const Subject &Input, const CheckFilter &Filter, Result &Into);

} // namespace kassay

#endif
