#include "kassay/Support/Cache.h"
#include "kassay/Support/Files.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BLAKE3.h"
#include "llvm/Support/CachePruning.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

namespace fs = llvm::sys::fs;

namespace kassay {

std::string contentKey(ArrayRef<std::string> Parts) {
  llvm::BLAKE3 Hash;
  for (const std::string &Part : Parts) {
    Hash.update(std::to_string(Part.size()) + ":");
    Hash.update(Part);
  }
  return llvm::toHex(Hash.final<20>(), /*LowerCase=*/true);
}

std::string fileStamp(const std::string &Path) {
  fs::file_status Status;
  if (fs::status(Path, Status))
    return Path;
  return format("{0} {1} {2}", Path, Status.getSize(),
                llvm::sys::toTimeT(Status.getLastModificationTime()));
}

std::string Cache::defaultDirectory() {
  if (const char *Chosen = std::getenv("KASSAY_CACHE"); Chosen && *Chosen)
    return absolutePath(Chosen);
  llvm::SmallString<128> Base;
  if (!llvm::sys::path::cache_directory(Base))
    return absolutePath(".kassay-cache");
  return absolutePath(joinPath(Base, "kassay"));
}

// llvm::pruneCache removes only files with this prefix, so a cache folder that
// was chosen by mistake loses nothing.
static std::string entryPath(StringRef Directory, StringRef Name) {
  return joinPath(Directory, "llvmcache-" + Name.str());
}

std::optional<std::string> Cache::find(StringRef Name) const {
  std::string Path = entryPath(Directory, Name);
  if (!fs::exists(Path))
    return std::nullopt;
  // Pruning goes by the time of access, which few mounts keep by themselves.
  const timespec Times[] = {{0, UTIME_NOW}, {0, UTIME_OMIT}};
  ::utimensat(AT_FDCWD, Path.c_str(), Times, 0);
  return Path;
}

Error Cache::create() const {
  if (std::error_code EC = fs::create_directories(Directory))
    return fail(
        "cannot make the cache folder {0}: {1}; set KASSAY_CACHE to another",
        Directory, EC.message());
  return Error::success();
}

std::optional<json::Value> Cache::readValue(StringRef Name) const {
  std::optional<std::string> Path = find(Name);
  std::optional<std::string> Text =
      Path ? llvm::expectedToOptional(readFile(*Path)) : std::nullopt;
  return Text ? llvm::expectedToOptional(parseJSON(*Text)) : std::nullopt;
}

void Cache::writeValue(StringRef Name, const json::Value &Value) const {
  auto Write = [&](StringRef Path) {
    return writeFile(Path, printJSON(Value));
  };
  consumeError(obtain(Name, Write).takeError());
}

void Cache::prune() const {
  llvm::CachePruningPolicy Policy;
  Policy.Interval = std::chrono::minutes(5);
  Policy.Expiration = std::chrono::days(30);
  Policy.MaxSizePercentageOfAvailableSpace = 0;
  Policy.MaxSizeBytes = uint64_t(8) << 30;
  llvm::pruneCache(Directory, Policy);
}

Expected<std::string>
Cache::obtain(StringRef Name, llvm::function_ref<Error(StringRef)> Make) const {
  if (std::optional<std::string> Found = find(Name))
    return *Found;
  KASSAY_TRY(create());
  prune();

  // The kernel drops the lock of a process that dies, so none goes stale.
  std::string Path = entryPath(Directory, Name);
  Descriptor Lock(
      ::open((Path + ".lock").c_str(), O_CREAT | O_RDWR | O_CLOEXEC, 0644));
  if (!Lock)
    return systemError("cannot write to the cache folder " + Directory);
  while (::flock(Lock.get(), LOCK_EX) != 0)
    if (errno != EINTR)
      return systemError("cannot lock " + Path);
  if (fs::exists(Path))
    return Path;

  std::string Partial = format("{0}.{1}.partial", Path, ::gettid());
  if (Error Failure = Make(Partial)) {
    ::unlink(Partial.c_str());
    return Failure;
  }
  if (::rename(Partial.c_str(), Path.c_str()) != 0)
    return systemError("cannot store " + Path);
  // Whoever still waits on the lock finds the entry next.
  ::unlink((Path + ".lock").c_str());
  return Path;
}

} // namespace kassay
