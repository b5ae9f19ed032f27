// Owners of descriptors and temporary folders, and whole-file input and output.

#ifndef KASSAY_SUPPORT_FILES_H
#define KASSAY_SUPPORT_FILES_H

#include "kassay/Support/Error.h"
#include <utility>
#include <vector>

namespace kassay {

class Descriptor {
public:
  explicit Descriptor(int FD = -1) : FD(FD) {}
  Descriptor(Descriptor &&Other) noexcept : FD(std::exchange(Other.FD, -1)) {}
  Descriptor &operator=(Descriptor &&Other) noexcept {
    std::swap(FD, Other.FD);
    return *this;
  }
  ~Descriptor() { reset(); }

  void reset();
  int get() const { return FD; }
  explicit operator bool() const { return FD >= 0; }

private:
  int FD;
};

/// The end to read, and the end to write.
Expected<std::pair<Descriptor, Descriptor>> createPipe();

/// A private folder, removed with its owner. The folders that a killed owner
/// left behind are removed when the next one is made.
class TemporaryDirectory {
public:
  static Expected<TemporaryDirectory> create();
  TemporaryDirectory(TemporaryDirectory &&) = default;
  ~TemporaryDirectory();

  const std::string &path() const { return Path; }
  Expected<std::string> makeChild(StringRef Name) const;

private:
  TemporaryDirectory(std::string Path, Descriptor Lock)
      : Path(std::move(Path)), Lock(std::move(Lock)) {}

  std::string Path;
  Descriptor Lock;
};

/// Reads a regular file, refusing one that is longer than \p MaxBytes.
Expected<std::string> readFile(StringRef Path, uint64_t MaxBytes = UINT64_MAX);

/// Writes \p Path so that a reader sees all of \p Contents or no file.
Error writeFile(StringRef Path, StringRef Contents);

/// The same for a path of the user's choosing. A link, a pipe or a device is
/// written through, as a shell would, and not replaced.
Error writeOutput(StringRef Path, StringRef Contents);

/// Makes \p Path, and the folders above it that are missing.
Error makeFolders(StringRef Path);

/// The names in \p Folder, sorted.
Expected<std::vector<std::string>> listFolder(StringRef Folder);
/// The same, and none if it cannot be listed.
inline std::vector<std::string> namesIn(StringRef Folder) {
  return llvm::expectedToOptional(listFolder(Folder))
      .value_or(std::vector<std::string>());
}

/// Unlike LLVM's, it never follows a link, which a sandbox may have planted.
void removeTree(const std::string &Path);

std::string absolutePath(StringRef Path);
std::string parentPath(StringRef Path);

/// \p Path if it is absolute, and otherwise \p Path under \p Directory.
std::string joinPath(StringRef Directory, StringRef Path);

} // namespace kassay

#endif
