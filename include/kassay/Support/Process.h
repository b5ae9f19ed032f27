// Child processes that never outlive their owner.

#ifndef KASSAY_SUPPORT_PROCESS_H
#define KASSAY_SUPPORT_PROCESS_H

#include "kassay/Support/Channel.h"
#include <sched.h>
#include <sys/types.h>

namespace kassay {

/// How a process ended. As in a shell, signal N is 128 + N, which lets a chain
/// of supervisors pass it on.
struct ExitStatus {
  /// What a sandbox ends with when it has used more memory than it may.
  static constexpr int OverMemoryLimit = 125;

  static ExitStatus fromWait(int Status);
  /// A predicate, such as "was killed by SIGSEGV (Segmentation fault)".
  std::string describe() const;

  int Code = 0;
};

class Process {
public:
  struct Options {
    std::vector<std::string> Arguments;
    std::vector<std::string> Environment;
    /// Become descriptors 3, 4 and so on. No others are inherited.
    std::vector<int> Descriptors;
    /// Standard output and standard error; by default, the caller's own.
    int Output = 1;
    int Errors = 2;
  };
  static constexpr int FirstDescriptor = 3;

  /// The child is sent SIGTERM if the calling thread dies.
  static Expected<Process> spawn(const Options &Opts);
  explicit Process(pid_t Pid) : Pid(Pid) {}
  Process(Process &&Other) noexcept
      : Pid(std::exchange(Other.Pid, -1)), Status(Other.Status) {}
  ~Process() { stop(); }

  /// Waits for the end, and brings it about at \p Until: by SIGTERM, so that a
  /// sandbox can take its contents with it, and if need be by SIGKILL.
  ExitStatus wait(Deadline Until);
  /// Waits for the end, or for \p FD to have something to read. Returns whether
  /// it was the end.
  bool endsBefore(int FD) { return reap(Never, FD); }
  pid_t pid() const { return Pid; }
  ExitStatus stop() { return wait(Clock::now()); }

private:
  bool reap(Deadline Until, int Interruption = -1);

  pid_t Pid;
  ExitStatus Status;
};

/// Keeps the calling thread on one core for as long as it lives, if it can.
class CorePin {
public:
  explicit CorePin(int Core);
  CorePin(const CorePin &) = delete;
  ~CorePin() { ::sched_setaffinity(0, sizeof(Before), &Before); }

private:
  cpu_set_t Before = {};
};

std::vector<std::string> wholeEnvironment();
/// Whether Python, torch or CUDA needs it, and it cannot hold a secret. \p Also
/// has further prefixes of names.
bool isKeptVariable(StringRef Name, ArrayRef<std::string> Also = {});
/// Those variables.
std::vector<std::string> cleanEnvironment(ArrayRef<std::string> Also = {});

/// Returns only if that fails.
Error replaceProcess(const std::vector<std::string> &Arguments,
                     const std::vector<std::string> &Environment);

/// Runs a program to its end and returns its standard output.
Expected<std::string> captureOutput(std::vector<std::string> Arguments,
                                    double Seconds);

} // namespace kassay

#endif
