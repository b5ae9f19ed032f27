// The name of every finding, its page, and the globs that select names.

#ifndef KASSAY_PROJECT_CATALOG_H
#define KASSAY_PROJECT_CATALOG_H

#include "kassay/Support/Error.h"
#include <vector>

namespace kassay {

/// The findings that the driver adds to those of the analysis.
namespace finding {
inline constexpr const char *NoLint = "build-nolint";

} // namespace finding

struct CheckPage {
  std::string Name;
  /// The first sentence of Text.
  std::string Summary;
  /// docs/checks/NAME.md; empty if that is not installed.
  std::string Text;
  /// Whether `--checks` can turn it off.
  bool Optional = false;

  void fields(auto &F) {
    F("name", Name);
    F("summary", Summary);
    F("text", Text);
    F("optional", Optional);
  }
};

/// Sorted by name.
std::vector<CheckPage> loadCatalog(StringRef Resources);

Expected<CheckPage> findPage(ArrayRef<CheckPage> Catalog, StringRef Name);

/// Whether the last of \p Globs to match \p Name has no leading '-'. If none
/// matches, or one is malformed, it is false.
bool globsSelect(ArrayRef<std::string> Globs, StringRef Name);

/// A complaint for each of \p Globs that matches no name. Fails if one is
/// malformed. \p Source says where the user wrote them.
Expected<std::vector<std::string>> findIdleGlobs(ArrayRef<CheckPage> Catalog,
                                                 ArrayRef<std::string> Globs,
                                                 StringRef Source);

/// The items of a list that commas or line ends divide.
std::vector<std::string> splitList(ArrayRef<std::string> Lists);

} // namespace kassay

#endif
