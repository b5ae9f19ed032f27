// A rule is one function in one file, which registers itself:
//
//   static const RuleRegistration X("perf-small-grid", findSmallGrid);
//
// It is about one of the submission's own kernels, or about its whole call.

#ifndef KASSAY_LIB_PROFILE_RULE_H
#define KASSAY_LIB_PROFILE_RULE_H

#include "kassay/Profile/Interpret.h"
#include "llvm/ADT/STLExtras.h"
#include <cmath>

namespace kassay {

/// What any kernel takes, however little it does.
inline constexpr double LaunchMilliseconds = 0.0025;
/// The share of a unit's peak that a well-tuned kernel reaches, and that under
/// which a kernel is waiting.
inline constexpr double Attainable = 0.8, Starved = 0.6;
/// For a kernel that does products: the share of a ceiling that one written by
/// hand reaches, and that of the problem's products which makes it such a one.
inline constexpr double Reached = 0.5, Much = 0.25;

struct CallFacts {
  const Result &R;
  const Profile &P;
  const DeviceInfo &Chip;
  /// From the call to its end; 0 if it was not timed on a GPU.
  double Milliseconds = 0;

  /// The start of the file, for a kernel that is not in the source.
  Location definitionOf(StringRef Kernel) const;
  Location launchOf(StringRef Kernel) const;
};

/// With no GPU, its kernel has nothing but a name.
struct KernelFacts {
  const CallFacts &Call;
  const KernelProfile &K;
  StringRef Name;
  std::vector<const LineProfile *> Lines;
  std::vector<const WarpPattern *> Patterns;
  /// Its part of what the lines have, which is for all shapes of its launch.
  double PartOfLines = 1;

  KernelFacts(const CallFacts &Call, const KernelProfile &K);

  bool has(const std::string &Figure) const {
    return K.Derived.contains(Figure);
  }
  /// These two are 0 for what was not measured. \p Stem lacks its "_percent".
  double operator[](const std::string &Figure) const {
    return lookup(K.Derived, Figure).value_or(0);
  }
  double share(const std::string &Stem) const {
    return (*this)[Stem + "_percent"] / 100;
  }
  /// How near its busiest unit is to its peak, if that was measured.
  std::optional<double> load() const;
  /// The share of its time that goes with the number of its accesses.
  double memoryShare() const;

  /// Over its lines.
  double total(const std::string &Count) const;
  double shareOfSamples(const Location &Where) const;
  /// The line with the highest \p Score, if that is above 0.
  const LineProfile *
  lineWithMost(llvm::function_ref<double(const LineProfile &)> Score) const;
  /// The worst of those that \p Accept takes, on the line of \p On if given.
  const WarpPattern *
  worstPattern(llvm::function_ref<bool(const WarpPattern &)> Accept,
               const Location *On = nullptr) const;

  Location definition() const { return Call.definitionOf(Name); }
  Location launch() const { return Call.launchOf(Name); }
};

inline double countOf(const LineProfile &Line, const std::string &Count) {
  return lookup(Line.Counts, Count).value_or(0);
}
double samplesOf(const LineProfile &Line);

class Adviser {
public:
  Adviser(StringRef Check, StringRef Kernel, double MaxSaving,
          std::vector<Advice> &Into)
      : Check(Check), Kernel(Kernel), MaxSaving(MaxSaving), Into(Into) {}

  /// \p Saving is in milliseconds, and absent if no counter bears it out.
  void advise(Location Where, std::optional<double> Saving, std::string Message,
              StringRef Remedy, std::vector<Note> Evidence = {});

private:
  StringRef Check, Kernel;
  double MaxSaving;
  std::vector<Advice> &Into;
};

/// What sets neighbouring threads apart, to follow a message. Empty if they are
/// at no even distance, and data do not decide.
std::string describeSpacing(const WarpPattern &Seen);

struct RuleRegistration {
  RuleRegistration(llvm::StringLiteral Name,
                   void (*OfKernel)(const KernelFacts &, Adviser &)) noexcept;
  RuleRegistration(llvm::StringLiteral Name,
                   void (*OfCall)(const CallFacts &, Adviser &)) noexcept;

  llvm::StringLiteral Name;
  void (*OfKernel)(const KernelFacts &, Adviser &) = nullptr;
  void (*OfCall)(const CallFacts &, Adviser &) = nullptr;
  const RuleRegistration *Next;
};

/// Runs every rule on a result that has a profile. The largest saving is first.
std::vector<Advice> advise(const Result &R);

} // namespace kassay

#endif
