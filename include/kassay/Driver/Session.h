// The trusted side of everything that kassay does. It never parses a submission
// itself: each job goes to a worker, which is this executable started afresh.

#ifndef KASSAY_DRIVER_SESSION_H
#define KASSAY_DRIVER_SESSION_H

#include "kassay/Analysis/Analysis.h"
#include "kassay/Support/Cache.h"
#include "kassay/Support/Process.h"

namespace kassay {

/// The only argument of a worker.
inline constexpr llvm::StringLiteral WorkerArgument = "--internal-worker";

/// Serves one job, and ends the process.
[[noreturn]] void runWorker();

struct ConfinedCommand {
  SandboxPolicy Sandbox;
  std::vector<std::string> Arguments, Environment;
  double TimeoutSeconds = 0;
  bool AllowUnconfined = false;

  void fields(auto &F) {
    F("sandbox", Sandbox);
    F("arguments", Arguments);
    F("environment", Environment);
    F("timeout", TimeoutSeconds);
    F("allow_unconfined", AllowUnconfined);
  }
};

struct FencedCommand {
  Fence Around;
  /// For the shell.
  std::string Command;
  std::vector<std::string> Environment;
  /// Where it runs, and the file that is its standard input.
  std::string Folder, Input;
  bool AllowUnconfined = false;

  void fields(auto &F) {
    F("fence", Around);
    F("command", Command);
    F("environment", Environment);
    F("folder", Folder);
    F("input", Input);
    F("allow_unconfined", AllowUnconfined);
  }
};

/// Its methods may be called from several threads.
struct Session {
  Installation Machine;
  Cache Store{Cache::defaultDirectory()};
  /// Further paths that a submission may read.
  std::vector<std::string> Readable;
  /// Hugging Face's, which is among them.
  std::string ModelCache;

  /// What the submission of \p Job, and a worker that handles it, may read
  /// besides its folder.
  std::vector<std::string> readablePaths(const AnalysisJob &Job) const;

  /// A worker that crashes or passes a limit gives a failed result, no error.
  /// \p Until moves on by the time that precompiling headers takes.
  Expected<Analysis> analyze(const AnalysisJob &Job, StringRef AlsoReadable,
                             Deadline &Until) const;
  Expected<Analysis> analyze(const AnalysisJob &Job) const {
    Deadline Until = Never;
    return analyze(Job, "", Until);
  }

  /// These return paths in the cache, making first what is not yet there.
  Expected<std::vector<std::string>>
  precompile(ArrayRef<Prelude> Preludes) const;
  Expected<std::string> torchLibrary() const;
  /// All that most submissions need.
  Expected<std::vector<std::string>> fillCache() const;

  /// Asks the driver, in a process of its own, about the first GPU that
  /// \p Environment shows.
  Expected<DeviceInfo> probeGpu(std::vector<std::string> Environment) const;
  /// That GPU, or else the CPU, unless \p Name asks for the GPU.
  Expected<DeviceInfo> findDevice(StringRef Name,
                                  std::vector<std::string> Environment) const;
  Expected<SandboxLayers> probeSandbox() const;

  /// Returns the end of what it printed, however it ended.
  Expected<std::string> runConfined(const ConfinedCommand &Command) const;
  /// It prints to \p Output. Ending the process ends all that it has started.
  Expected<Process> startFenced(const FencedCommand &Command, int Output) const;

  /// The options that give another kassay the same files to read.
  std::vector<std::string> flags() const;
};

} // namespace kassay

#endif
