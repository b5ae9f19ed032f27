// Files stored by the hash of what they were made from. An entry appears by a
// rename, so it is whole or absent whoever is killed, and when.

#ifndef KASSAY_SUPPORT_CACHE_H
#define KASSAY_SUPPORT_CACHE_H

#include "kassay/Support/JSON.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include <optional>

namespace kassay {

/// A hash of \p Parts, in which their boundaries count.
std::string contentKey(ArrayRef<std::string> Parts);

/// The path, size and time of a file, to stand for its contents in a key.
std::string fileStamp(const std::string &Path);

class Cache {
public:
  /// $KASSAY_CACHE, or `kassay` in the user's cache folder.
  static std::string defaultDirectory();
  explicit Cache(std::string Directory) : Directory(std::move(Directory)) {}

  const std::string &directory() const { return Directory; }
  /// Makes its folder, if need be.
  Error create() const;
  std::optional<std::string> find(StringRef Name) const;

  /// The path of the entry \p Name. If it is absent, \p Make writes it to the
  /// path that it is given, while others that want the same entry wait.
  Expected<std::string> obtain(StringRef Name,
                               llvm::function_ref<Error(StringRef)> Make) const;

  /// For a measurement that is worth keeping. One that cannot be read is
  /// absent, and a cache that is full or read-only costs time and nothing else.
  template <typename T> std::optional<T> recall(StringRef Name) const {
    std::optional<json::Value> Found = readValue(Name);
    return Found ? llvm::expectedToOptional(decode<T>(*Found)) : std::nullopt;
  }
  void remember(StringRef Name, const auto &Value) const {
    writeValue(Name, encode(Value));
  }

private:
  std::optional<json::Value> readValue(StringRef Name) const;
  void writeValue(StringRef Name, const json::Value &Value) const;
  void prune() const;

  std::string Directory;
};

} // namespace kassay

#endif
