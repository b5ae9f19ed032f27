// Collects Clang's errors, each at a place in the user's own file.

#ifndef KASSAY_LIB_FRONTEND_DIAGNOSTICS_H
#define KASSAY_LIB_FRONTEND_DIAGNOSTICS_H

#include "UserFiles.h"
#include "kassay/Frontend/Unit.h"
#include "clang/Basic/Diagnostic.h"

namespace kassay {

class ErrorCollector : public clang::DiagnosticConsumer {
public:
  struct Entry {
    CompileError Error;
    /// Whether it names a function for the device on the host, or the reverse.
    bool IsOnWrongSide = false;
    UserFiles::Place Place;
    /// The functions that were refused for the side that they are for.
    std::vector<UserFiles::Place> Refused;
  };

  void HandleDiagnostic(clang::DiagnosticsEngine::Level Level,
                        const clang::Diagnostic &Info) override;
  /// Whether what has been parsed is only a part of the unit.
  bool isCutShort() const {
    return !Entries.empty() && (Entries.back().Error.IsMissingHeader ||
                                Entries.back().Error.IsPastLimit);
  }

  /// Set while a file is being parsed.
  UserFiles *Files = nullptr;
  std::vector<Entry> Entries;

private:
  /// Gives the last error its place in the user's file, or a note there.
  void place(const clang::Diagnostic &Info, bool IsNote, std::string Message);

  /// Of the last error. A place that is only a guess does not count.
  bool NotesWanted = false, IsPlaced = false;
  /// Where the user's code led into the library that had the last error.
  clang::SourceLocation LedFrom;
};

} // namespace kassay

#endif
