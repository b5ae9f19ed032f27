#include "kassay/Support/Files.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/raw_ostream.h"
#include <fcntl.h>
#include <filesystem>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

namespace fs = llvm::sys::fs;
namespace path = llvm::sys::path;

namespace kassay {

void Descriptor::reset() {
  if (FD >= 0)
    ::close(std::exchange(FD, -1));
}

static Descriptor lockDirectory(const std::string &Path) {
  Descriptor FD(
      ::open(Path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  if (FD && ::flock(FD.get(), LOCK_EX | LOCK_NB) != 0)
    FD.reset();
  return FD;
}

void removeTree(const std::string &Path) {
  std::error_code Ignored;
  std::filesystem::remove_all(Path, Ignored);
}

static constexpr llvm::StringLiteral TemporaryPrefix = "kassay-scratch-";

static void removeAbandoned(StringRef Parent) {
  // A folder this young may belong to an owner that has yet to lock it.
  constexpr time_t GraceSeconds = 60;
  std::error_code EC;
  for (fs::directory_iterator I(Parent, EC, /*follow_symlinks=*/false), End;
       I != End && !EC; I.increment(EC)) {
    struct stat Info;
    if (path::filename(I->path()).starts_with(TemporaryPrefix) &&
        ::lstat(I->path().c_str(), &Info) == 0 && Info.st_uid == ::geteuid() &&
        Info.st_mtime + GraceSeconds < ::time(nullptr) &&
        lockDirectory(I->path()))
      removeTree(I->path());
  }
}

Expected<TemporaryDirectory> TemporaryDirectory::create() {
  llvm::SmallString<64> Parent;
  path::system_temp_directory(/*erasedOnReboot=*/true, Parent);
  removeAbandoned(Parent);
  std::string Path =
      absolutePath(joinPath(Parent, TemporaryPrefix.str() + "XXXXXX"));
  if (!::mkdtemp(Path.data()))
    return systemError("cannot make a folder in " + Parent);
  Descriptor Lock = lockDirectory(Path);
  if (!Lock)
    return systemError("cannot lock " + Path);
  return TemporaryDirectory(std::move(Path), std::move(Lock));
}

TemporaryDirectory::~TemporaryDirectory() {
  if (Lock)
    removeTree(Path);
}

Expected<std::string> TemporaryDirectory::makeChild(StringRef Name) const {
  std::string Child = joinPath(Path, Name);
  if (::mkdir(Child.c_str(), 0755) != 0)
    return systemError("cannot make " + Child);
  return Child;
}

Expected<std::pair<Descriptor, Descriptor>> createPipe() {
  int Ends[2];
  if (::pipe2(Ends, O_CLOEXEC) != 0)
    return systemError("pipe");
  return std::pair(Descriptor(Ends[0]), Descriptor(Ends[1]));
}

Expected<std::string> readFile(StringRef Path, uint64_t MaxBytes) {
  fs::file_status Status;
  if (std::error_code EC = fs::status(Path, Status))
    return fail("cannot read {0}: {1}", Path, EC.message());
  if (!fs::is_regular_file(Status))
    return fail("cannot read {0}: it is not a regular file", Path);
  if (Status.getSize() > MaxBytes)
    return fail("{0} has {1} bytes, over the limit of {2}", Path,
                Status.getSize(), MaxBytes);
  auto Buffer = llvm::MemoryBuffer::getFile(Path);
  if (!Buffer)
    return fail("cannot read {0}: {1}", Path, Buffer.getError().message());
  return (*Buffer)->getBuffer().str();
}

Error writeFile(StringRef Path, StringRef Contents) {
  return llvm::writeToOutput(Path, [&](llvm::raw_ostream &OS) {
    OS << Contents;
    return Error::success();
  });
}

static bool isWrittenInPlace(StringRef Path) {
  fs::file_status Status;
  return !fs::status(Path, Status, /*follow=*/false) &&
         (!fs::is_regular_file(Status) ||
          !fs::can_write(parentPath(absolutePath(Path))));
}

Error writeOutput(StringRef Path, StringRef Contents) {
  if (!isWrittenInPlace(Path))
    return writeFile(Path, Contents);
  std::error_code EC;
  llvm::raw_fd_ostream OS(Path, EC);
  if (!EC) {
    OS << Contents;
    OS.close();
    EC = OS.error();
    OS.clear_error();
  }
  return EC ? fail("cannot write {0}: {1}", Path, EC.message())
            : Error::success();
}

Error makeFolders(StringRef Path) {
  if (std::error_code EC = llvm::sys::fs::create_directories(Path))
    return fail("cannot make {0}: {1}", Path, EC.message());
  return Error::success();
}

Expected<std::vector<std::string>> listFolder(StringRef Folder) {
  std::vector<std::string> Names;
  std::error_code EC;
  for (fs::directory_iterator I(Folder, EC), End; I != End && !EC;
       I.increment(EC))
    Names.push_back(path::filename(I->path()).str());
  if (EC)
    return fail("cannot list {0}: {1}", Folder, EC.message());
  llvm::sort(Names);
  return Names;
}

std::string absolutePath(StringRef Path) {
  llvm::SmallString<128> Result(Path);
  // This fails only with no working directory, where nothing is better.
  std::ignore = fs::make_absolute(Result);
  path::remove_dots(Result);
  return Result.str().str();
}

std::string parentPath(StringRef Path) { return path::parent_path(Path).str(); }

std::string joinPath(StringRef Directory, StringRef Path) {
  llvm::SmallString<128> Result(path::is_absolute(Path) ? "" : Directory);
  path::append(Result, Path);
  return Result.str().str();
}

} // namespace kassay
