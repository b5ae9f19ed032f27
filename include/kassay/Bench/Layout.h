// How KernelBench and KernelGenBench name their problems and submissions.

#ifndef KASSAY_BENCH_LAYOUT_H
#define KASSAY_BENCH_LAYOUT_H

#include "kassay/Support/Error.h"
#include <map>
#include <optional>

namespace kassay {

struct ProblemId {
  unsigned Level = 0, Number = 0;
  /// Such as aten::silu, in place of those two.
  std::optional<std::string> Operator;

  /// What comes before an operator's `::`.
  std::optional<std::string> source() const;
  auto operator<=>(const ProblemId &) const = default;
  void fields(auto &F) {
    F("level", Level);
    F("problem_id", Number);
    F("operator", Operator);
  }
};

struct SampleId : ProblemId {
  /// For an operator, KernelGenBench calls it a round.
  unsigned Sample = 0;

  /// For a person to read.
  std::string describe() const;
  auto operator<=>(const SampleId &) const = default;
  void fields(auto &F) {
    ProblemId::fields(F);
    F("sample_id", Sample);
  }
};

/// The number before the first underscore of a problem's file name.
std::optional<unsigned> problemNumber(StringRef Name);

/// Their paths. \p Folder is a checkout, its folder of levels, or one level.
Expected<std::map<ProblemId, std::string>> findProblems(StringRef Folder);

/// The paths of the files level_L_problem_P_sample_S_kernel.py in \p Run.
Expected<std::map<SampleId, std::string>> findSamples(StringRef Run);
/// Those of round_R/source::name.py, and of source__name.py in \p Run or in its
/// folder `kernels`. Either may have the other's spelling, or end in .json.
Expected<std::map<SampleId, std::string>> findOperatorSamples(StringRef Run);
/// Its path within a run.
std::string sampleName(const SampleId &Id);

/// From a run's generation_config.yaml; empty if that does not say.
std::string generationSetting(StringRef Run, StringRef Key);
/// The model that it names; or else the run's own name, less a level at its
/// end.
std::string modelOf(StringRef Run);

inline constexpr unsigned MaxSamples = 10'000;

} // namespace kassay

#endif
