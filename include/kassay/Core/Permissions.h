// What a policy, with its options, lets compute the answer. docs/policies.md
// defines each name.

#ifndef KASSAY_CORE_PERMISSIONS_H
#define KASSAY_CORE_PERMISSIONS_H

#include "kassay/Core/Options.h"
#include "kassay/Support/Error.h"
#include "llvm/ADT/StringMap.h"

namespace kassay {

namespace permission {
inline constexpr const char *LowerPrecision = "lower-precision";
inline constexpr const char *Fallback = "fallback";
inline constexpr const char *FixedShapes = "fixed-shapes";
inline constexpr const char *Prepacking = "prepacking";
} // namespace permission

class Permissions {
public:
  /// A name is one of the above, or a library's: "aten", "cublas",
  /// "flash_attn".
  static Expected<Permissions> make(Policy Rules, ArrayRef<std::string> Allow,
                                    ArrayRef<std::string> Forbid);

  bool allows(StringRef Name) const;
  /// Whether the user has ruled it out by name, and not the policy as a whole.
  bool names(StringRef Name) const {
    return Chosen.contains(Name) && !Chosen.lookup(Name);
  }

  /// The library that rules out the operator \p Name of \p Provider, which for
  /// PyTorch may be the vendor's behind it. Empty if the operator is allowed.
  StringRef objection(StringRef Provider, StringRef Name) const;

private:
  Policy Rules = Policy::KernelBench;
  llvm::StringMap<bool> Chosen;
};

} // namespace kassay

#endif
