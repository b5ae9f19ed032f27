// One line of `kassay doctor`.

#ifndef KASSAY_CORE_DIAGNOSIS_H
#define KASSAY_CORE_DIAGNOSIS_H

#include <string>

namespace kassay {

struct Diagnosis {
  std::string Name;
  bool Present = false;
  /// Whether `check` fails without it.
  bool Required = false;
  /// What was found; or what is lost without it, and how to get it.
  std::string Detail;

  void fields(auto &F) {
    F("name", Name);
    F("present", Present);
    F("required", Required);
    F("detail", Detail);
  }
};

} // namespace kassay

#endif
