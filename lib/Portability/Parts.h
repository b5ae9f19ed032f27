// What the files of this library share. Each group is in the file it names.

#ifndef KASSAY_LIB_PORTABILITY_PARTS_H
#define KASSAY_LIB_PORTABILITY_PARTS_H

#include "kassay/Core/WarpComparison.h"
#include "kassay/Emulate/Emulate.h"
#include "kassay/Portability/Portability.h"
#include "llvm/ADT/DenseSet.h"
#include <set>

namespace kassay::portability {

/// One kernel of one reading.
struct Version {
  const Reading *In = nullptr;
  unsigned Index = 0;

  const Kernel &operator*() const { return In->Shop->Kernels[Index]; }
  const Kernel *operator->() const { return &**this; }
  Location resolve(Loc Where) const {
    return In->Shop->Frontend.Sources.resolve(Where ? Where : (*this)->Where);
  }
  std::vector<const Launch *> launches() const;
  auto operator<=>(const Version &) const = default;
};

/// What stands between some code and a target.
struct Obstacle {
  Fit Makes = Fit::Unknown;
  /// What follows "portability-".
  std::string Check;
  /// For a target that is named. What is unknown gets a finding only if this is
  /// more than a note.
  Severity Level = Severity::Note;
  Location Where;
  /// The message is the Subject, the targets, and the Rest.
  std::string Subject, Rest, Source;
  std::vector<Note> Notes;
  /// Whether it has to do with building.
  bool OfBuild = false;
};

// Dialects.cpp
/// Chooses the macros with which a target would read a submission.
class Dialects {
public:
  Dialects(const SourceTable &Sources, ArrayRef<Target> Targets, bool IsHip);
  /// Empty if the submission tests none; nothing if the target's are not known.
  std::optional<Dialect> of(const Target &Chip) const;
  /// The first of those that it tests.
  StringRef example() const { return *Tested.begin(); }

private:
  std::set<std::string> Tested;
  /// The numbers that it may hold an architecture against.
  std::set<unsigned> Thresholds;
  bool IsHip;
};

// Uses.cpp
std::vector<Construct> constructsOf(Version Of);
std::vector<Construct> hostConstructsOf(const Reading &Of);

// Limits.cpp
void checkLimits(Version Of, const Target &Chip, std::vector<Obstacle> &Into);

// Warps.cpp
class WarpRuns;
class WarpJudge {
public:
  explicit WarpJudge(StringRef Scratch);
  ~WarpJudge();

  /// \p Ported is \p Native as \p Chip would read it.
  std::optional<Obstacle> judge(Version Native, Version Ported,
                                const Target &Chip);

private:
  std::optional<Obstacle> decide(Version Native, Version Ported,
                                 unsigned Width);

  std::unique_ptr<WarpRuns> Runs;
  std::map<std::tuple<Version, Version, unsigned>, std::optional<Obstacle>>
      Known;
};

// Launches.cpp
/// What stands in for the figures of a launch that are not known.
struct Guess {
  int64_t Threads = 256, Size = 512;
  /// Whether Size also stands in for the integers that are larger.
  bool Shrinks = false;
};

struct PlannedRun {
  emulator::ComparedRun Run;
  bool GuessesBlock = false, GuessesSizes = false;
};

/// \p Buffers may have those of the same launch in another reading.
PlannedRun planRun(Version Of, const Launch &L, Guess With,
                   std::vector<emulator::MadeUpBuffer> &Buffers);
/// Whether it reads a register whose name begins so, such as "tid.y".
bool readsRegister(const Kernel &K, StringRef Name);

// WarpRuns.cpp
class WarpRuns {
public:
  explicit WarpRuns(StringRef Scratch) : Scratch(Scratch) {}

  /// In a process of its own, which may do what it likes.
  emulator::Compared compare(Version Native, Version Ported,
                             emulator::Comparison Request);

private:
  Expected<std::string> library(Version Of, unsigned Width);

  std::string Scratch;
  std::optional<EmulationTarget> Cpu;
  std::map<std::pair<Version, unsigned>, std::string> Libraries;
  double SecondsLeft = 30;
};

} // namespace kassay::portability

#endif
