// Tells the submission's code from the libraries', and maps Clang's places to
// the user's files.

#ifndef KASSAY_LIB_FRONTEND_USERFILES_H
#define KASSAY_LIB_FRONTEND_USERFILES_H

#include "kassay/Core/Source.h"
#include "clang/Basic/SourceManager.h"

namespace kassay {

class UserFiles {
public:
  /// A file, and an offset into it.
  using Place = std::pair<clang::FileID, unsigned>;

  UserFiles(const clang::SourceManager &SM, const MappedText &Main,
            SourceTable &Sources)
      : SM(SM), Sources(Sources) {
    Texts[SM.getMainFileID()] = Main;
  }

  /// Where the user wrote what \p L comes from: the argument of a macro, or
  /// else its use. The file is invalid for a library's code.
  Place place(clang::SourceLocation L) const {
    L = SM.getFileLoc(L);
    if (L.isInvalid() || SM.isLoadedSourceLocation(L) ||
        SM.isInSystemHeader(L) || !SM.getFileEntryRefForID(SM.getFileID(L)))
      return {};
    return SM.getDecomposedLoc(L);
  }
  bool contains(clang::SourceLocation L) const {
    return place(L).first.isValid();
  }

  const MappedText &text(clang::FileID File) {
    auto [Entry, IsNew] = Texts.try_emplace(File);
    if (IsNew) {
      StringRef Bytes = SM.getBufferData(File);
      Entry->second =
          MappedText::verbatim(Bytes, Sources.add(path(File), Bytes.str()));
    }
    return Entry->second;
  }
  std::string path(clang::FileID File) const {
    return SM.getFileEntryRefForID(File)->getName().str();
  }

  Loc map(clang::SourceLocation L) {
    auto [File, Offset] = place(L);
    return File.isValid() ? text(File).origin(Offset) : Loc();
  }

  const clang::SourceManager &SM;

private:
  SourceTable &Sources;
  std::map<clang::FileID, MappedText> Texts;
};

} // namespace kassay

#endif
