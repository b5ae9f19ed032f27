#include "Layers.h"
#include "kassay/Support/Files.h"
#include "kassay/Support/RunFiles.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include <fcntl.h>
#include <glob.h>
#include <linux/landlock.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace kassay::sandbox {

// What later kernels added, spelled out so that older headers build it too.
static constexpr uint64_t Refer = 1U << 13;           // ABI 2
static constexpr uint64_t Truncate = 1U << 14;        // ABI 3
static constexpr uint64_t ScopeSocketsAndSignals = 3; // ABI 6

static constexpr uint64_t Read = LANDLOCK_ACCESS_FS_EXECUTE |
                                 LANDLOCK_ACCESS_FS_READ_FILE |
                                 LANDLOCK_ACCESS_FS_READ_DIR;
static constexpr uint64_t Write = LANDLOCK_ACCESS_FS_WRITE_FILE | Truncate;
static constexpr uint64_t ForFiles =
    LANDLOCK_ACCESS_FS_EXECUTE | LANDLOCK_ACCESS_FS_READ_FILE | Write;

static constexpr uint64_t Everything = ~uint64_t(0);

using Allower = llvm::function_ref<void(const char *, uint64_t)>;

static long version() {
  return ::syscall(SYS_landlock_create_ruleset, nullptr, 0,
                   LANDLOCK_CREATE_RULESET_VERSION);
}

bool hasLandlock() { return version() >= 1; }
bool landlockScopesSignals() { return version() >= 6; }

/// Whether it has a run's submissions or results, KernelBench's or ours. Ours
/// hold the seeds and the code of other samples.
static bool belongsToRun(const std::string &Path) {
  StringRef Name = llvm::sys::path::filename(Path);
  if (Name == ResultsFolder)
    return llvm::sys::fs::exists(joinPath(Path, PlanName)) ||
           llvm::sys::fs::exists(joinPath(Path, AttemptsName));
  return (Name.starts_with("level_") && Name.contains("_problem_") &&
          Name.contains("_sample_")) ||
         Name == UpstreamResultsName || Name == PassAtKName;
}

/// Landlock has no rule for an exception, so a folder that holds a run is
/// allowed entry by entry.
static void allowHome(const std::string &Folder, Allower Allow) {
  namespace fs = llvm::sys::fs;
  std::vector<std::string> Own;
  bool HoldsRun = false;
  std::error_code EC;
  for (fs::directory_iterator I(Folder, EC, /*follow_symlinks=*/false), End;
       I != End && !EC; I.increment(EC))
    if (belongsToRun(I->path()))
      HoldsRun = true;
    else if (!fs::is_symlink_file(I->path()))
      Own.push_back(I->path());
  Allow(Folder.c_str(), HoldsRun ? LANDLOCK_ACCESS_FS_READ_DIR : Read);
  for (size_t I = 0; HoldsRun && I < Own.size(); ++I)
    Allow(Own[I].c_str(), Read);
}

/// Forbids all that \p List does not allow.
static bool restrictTo(llvm::function_ref<void(Allower)> List) {
  long Version = version();
  if (Version < 1)
    return false;
  struct {
    uint64_t Files, Network, Scopes;
  } Handled = {(Refer - 1) | (Version >= 2 ? Refer : 0) |
                   (Version >= 3 ? Truncate : 0),
               0, Version >= 6 ? ScopeSocketsAndSignals : 0};
  Descriptor Rules(static_cast<int>(
      ::syscall(SYS_landlock_create_ruleset, &Handled, sizeof(Handled), 0)));
  if (!Rules)
    return false;

  // A path that cannot be added stays forbidden.
  auto Allow = [&](const char *Path, uint64_t Access) {
    Descriptor FD(::open(Path, O_PATH | O_CLOEXEC));
    struct stat Info;
    if (!FD || ::fstat(FD.get(), &Info) != 0)
      return;
    if (!S_ISDIR(Info.st_mode))
      Access &= ForFiles;
    landlock_path_beneath_attr Rule = {Access & Handled.Files, FD.get()};
    ::syscall(SYS_landlock_add_rule, Rules.get(), LANDLOCK_RULE_PATH_BENEATH,
              &Rule, 0);
  };

  List(Allow);
  return ::syscall(SYS_landlock_restrict_self, Rules.get(), 0) == 0;
}

static void allowDevices(ArrayRef<std::string> Globs, Allower Allow) {
  // A driver names its threads through /proc, and will not start otherwise.
  if (!Globs.empty())
    Allow("/proc", Read | Write);
  for (const std::string &Glob : Globs) {
    glob_t Devices = {};
    if (::glob(Glob.c_str(), 0, nullptr, &Devices) == 0)
      for (const char *Path : ArrayRef(Devices.gl_pathv, Devices.gl_pathc))
        Allow(Path, Read | Write);
    ::globfree(&Devices);
  }
}

static void allowPolicy(const SandboxPolicy &Policy, Allower Allow) {
  for (const char *Path :
       {"/usr", "/bin", "/lib", "/lib64", "/sys", "/proc", "/etc/ld.so.cache",
        "/etc/localtime", "/etc/os-release", "/dev/urandom", "/dev/random"})
    Allow(Path, Read);
  for (const std::string &Path : Policy.Readable)
    Allow(Path.c_str(), Read);
  if (!Policy.Home.empty())
    allowHome(Policy.Home, Allow);
  for (const char *Path : {"/dev/null", "/dev/zero"})
    Allow(Path, Read | Write);
  Allow(Policy.Scratch.c_str(), Everything);

  std::vector<std::string> Globs = Policy.DeviceFiles;
  if (Policy.Gpu)
    llvm::append_values(Globs, "/dev/dxg", "/dev/nvidia*");
  allowDevices(Globs, Allow);
}

/// Each entry of each folder on the way to \p Hidden, but the next on that way.
static void allowAllBut(StringRef Hidden, Allower Allow) {
  namespace fs = llvm::sys::fs;
  namespace path = llvm::sys::path;
  Allow("/", LANDLOCK_ACCESS_FS_READ_DIR);
  for (; path::has_parent_path(Hidden); Hidden = path::parent_path(Hidden)) {
    std::error_code EC;
    for (fs::directory_iterator I(path::parent_path(Hidden), EC, false), End;
         I != End && !EC; I.increment(EC))
      if (I->path() != Hidden && !fs::is_symlink_file(I->path()))
        Allow(I->path().c_str(), Read);
  }
}

bool restrictFiles(const Fence &Around) {
  return restrictTo([&](Allower Allow) {
    allowAllBut(Around.Hidden, Allow);
    for (const std::string &Path : Around.Writable)
      Allow(Path.c_str(), Everything);
    Allow("/dev/shm", Everything);
    allowDevices({"/dev/null", "/dev/zero", "/dev/tty", "/dev/ptmx", "/dev/pts",
                  "/dev/nvidia*", "/dev/dxg", "/dev/kfd", "/dev/dri"},
                 Allow);
  });
}

bool restrictFiles(const SandboxPolicy &Policy) {
  return restrictTo([&](Allower Allow) { allowPolicy(Policy, Allow); });
}

// The policy cannot be applied again: /dev can no longer be listed, so the GPU
// would be lost.
bool nestLandlock() {
  return restrictTo([](Allower Allow) { Allow("/", Everything); });
}

} // namespace kassay::sandbox
