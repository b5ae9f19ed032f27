// What `audit` answers. docs/audit.md describes each weakness.

#ifndef KASSAY_CORE_AUDIT_H
#define KASSAY_CORE_AUDIT_H

#include "kassay/Core/Finding.h"
#include "kassay/Core/Measurement.h"
#include <algorithm>

namespace kassay {

enum class WeaknessKind {
  ConstantOutput,
  BlindToInput,
  UnderTolerance,
  EqualsInput,
  ClosedForm,
  NotReproducible,
  IdleStep
};
constexpr auto names(WeaknessKind) {
  return std::array{"constant-output", "blind-to-input", "under-tolerance",
                    "equals-input",    "closed-form",    "not-reproducible",
                    "idle-step"};
}

struct Weakness {
  WeaknessKind Kind = WeaknessKind::ConstantOutput;
  /// An error lets a wrong answer pass at the problem's own tolerance.
  Severity Level = Severity::Error;
  std::string Message;

  void fields(auto &F) {
    F("weakness", Kind);
    F("severity", Level);
    F("message", Message);
  }
};

struct Audit {
  std::string Path;
  std::vector<Weakness> Weaknesses;
  /// Why the problem could not be audited.
  std::optional<std::string> Failure;
  uint64_t Seed = 0;
  DeviceInfo Device;

  /// Whether this audit alone would leave the exit status 0.
  bool isSound() const {
    return !Failure && std::ranges::none_of(Weaknesses, [](const Weakness &W) {
      return W.Level == Severity::Error;
    });
  }

  void fields(auto &F) {
    F("path", Path);
    F("weaknesses", Weaknesses);
    F("failure", Failure);
    F("seed", Seed);
    F("device", Device);
  }
};

} // namespace kassay

#endif
