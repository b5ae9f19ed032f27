// Which samples a `bench` is about, and what is asked for each.

#ifndef KASSAY_LIB_DRIVER_AGENDA_H
#define KASSAY_LIB_DRIVER_AGENDA_H

#include "ProblemSets.h"
#include "kassay/Driver/Batches.h"

namespace kassay {

class Agenda {
public:
  Agenda(const Session &S, Settings &Chosen, const BenchRequest &Request)
      : S(S), Chosen(Chosen), Request(Request) {}

  Error find();
  /// For devices of that \p Kind.
  Plan plan(StringRef Kind) const;
  /// Adds to \p Part what only \p Earlier has, as its files are now.
  void keepRest(Plan Earlier, Plan &Part) const;
  /// Whether it is among those that were asked for.
  bool has(const SampleId &Id) const { return Files.contains(Id); }
  EvalRequest requestFor(const SampleId &Id) const;

private:
  Error findFiles();
  void noteMisspelling(StringRef Name, StringRef File) const;
  Error findReferences();
  /// A sample of `generate`'s with no code has no file, and counts all the
  /// same.
  Error countAttempts();
  /// What the keys of a problem's samples have in common.
  std::string sharedKey(const ProblemId &Id, StringRef Options) const;

  const Session &S;
  Settings &Chosen;
  const BenchRequest &Request;
  ProblemSet Known;
  /// Holds the submissions that stand for operators' references.
  std::optional<TemporaryDirectory> Mirrors;
  /// Each with all but its submission.
  std::map<ProblemId, EvalRequest> Problems;
  /// Those that were asked for, and for a part, all that the run has.
  std::map<SampleId, std::string> Files, AllFiles;
  /// By level, for each problem.
  std::map<unsigned, unsigned> Samples;
};

} // namespace kassay

#endif
