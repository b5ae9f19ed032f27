// Which files a `check` is about.

#ifndef KASSAY_LIB_DRIVER_INPUTS_H
#define KASSAY_LIB_DRIVER_INPUTS_H

#include "kassay/Driver/Commands.h"
#include "kassay/Project/CompileCommands.h"

namespace kassay {

struct Input {
  /// As the user would type it.
  std::string Path;
  /// If not, it was found in a folder or in the database.
  bool IsNamed = false;
};

/// Each file once, in the order of the request and then of the alphabet.
Expected<std::vector<Input>> findInputs(const CheckRequest &Request,
                                        const CompilationDatabase &Database,
                                        Settings &Chosen);

/// Removes from \p Results, which has one for each of \p Inputs, those of the
/// Python files that turned out to be no submissions.
void dropHelpers(std::vector<Result> &Results, ArrayRef<Input> Inputs,
                 const CheckRequest &Request, Settings &Chosen);

} // namespace kassay

#endif
