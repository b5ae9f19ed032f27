// Naming files and findings in ways that outlast a checkout or an edit.

#ifndef KASSAY_PROJECT_PLACES_H
#define KASSAY_PROJECT_PLACES_H

#include "kassay/Core/Finding.h"
#include "kassay/Support/Error.h"
#include "llvm/ADT/StringMap.h"

namespace kassay {

/// Absolute, with no dots, and with the links resolved as far as it exists.
std::string realPath(StringRef Path);

/// \p Path as seen from \p Folder. It may begin with "..".
std::string relativePath(StringRef Path, StringRef Folder);

/// Whether \p Path is \p Folder or beneath it, once links are resolved.
bool isWithin(StringRef Path, StringRef Folder);

/// Reads each file once.
class SourceLines {
public:
  /// None if it cannot be read.
  ArrayRef<std::string> of(StringRef Path);

  /// A hash of the check's name and the text of the finding's line, apart from
  /// its spaces. It stays the same when the line moves.
  std::string fingerprint(const Finding &F);

private:
  llvm::StringMap<std::vector<std::string>> Files;
};

} // namespace kassay

#endif
