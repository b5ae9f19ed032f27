// A solution of SOL-ExecBench's: its sources and how to call them, in one JSON
// file.

#ifndef KASSAY_LIB_DRIVER_SOLUTIONS_H
#define KASSAY_LIB_DRIVER_SOLUTIONS_H

#include "kassay/Support/Files.h"

namespace kassay {

/// The file is at fault, and not kassay.
class BadSolution : public llvm::ErrorInfo<BadSolution, llvm::StringError> {
public:
  static char ID;
  explicit BadSolution(const llvm::Twine &What)
      : ErrorInfo(What, llvm::inconvertibleErrorCode()) {}
};

struct Solution {
  /// Writes its sources to a folder, with Python that loads them if they are
  /// C++.
  static Expected<Solution> unpack(StringRef Path);

  TemporaryDirectory Owner;
  std::string Name, Folder;
  /// The Python file, and the function in it.
  std::string File, Function;
  bool TakesDestinations = true;
};

} // namespace kassay

#endif
