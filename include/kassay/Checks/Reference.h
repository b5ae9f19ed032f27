// What the problem's own model shows that a result must depend on.

#ifndef KASSAY_CHECKS_REFERENCE_H
#define KASSAY_CHECKS_REFERENCE_H

#include "kassay/Checks/Paths.h"

namespace kassay {

enum class Need {
  No,
  /// There is no problem, or the reference's arithmetic may cancel it.
  Perhaps,
  Yes
};

Need needOfInput(const Subject &Input, unsigned Index);
/// \p Parameter is one of the reference's.
Need needOfParameter(const Subject &Input, StringRef Name,
                     const Step &Parameter);

/// An error if \p Needed is Yes, and otherwise a warning.
inline Severity severityOf(Need Needed) {
  return Needed == Need::Yes ? Severity::Error : Severity::Warning;
}

} // namespace kassay

#endif
