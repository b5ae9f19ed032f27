#include "Layers.h"
#include "kassay/Support/Process.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FileSystem.h"
#include <fstream>
#include <sys/wait.h>
#include <unistd.h>

namespace kassay::sandbox {

static std::vector<pid_t> descendants() {
  std::vector<pid_t> Found = {::getpid()};
  for (size_t I = 0; I < Found.size(); ++I) {
    std::error_code EC;
    for (llvm::sys::fs::directory_iterator
             Task(format("/proc/{0}/task", Found[I]), EC),
         End;
         Task != End && !EC; Task.increment(EC)) {
      std::ifstream Children(Task->path() + "/children");
      for (pid_t Child; Children >> Child;)
        Found.push_back(Child);
    }
  }
  Found.erase(Found.begin());
  return Found;
}

/// Memory that no file backs, which the kernel cannot take back.
static uint64_t anonymousBytes(pid_t Pid) {
  std::ifstream Status(format("/proc/{0}/status", Pid));
  uint64_t Total = 0;
  for (std::string Line; std::getline(Status, Line);) {
    StringRef Text = Line;
    uint64_t KiB = 0;
    if ((Text.consume_front("RssAnon:") || Text.consume_front("RssShmem:")) &&
        !Text.ltrim().consumeInteger(10, KiB))
      Total += KiB << 10;
  }
  return Total;
}

[[noreturn]] static void finish(pid_t Group, int Code) {
  ::kill(-Group, SIGKILL);
  // Orphans come to this process, so no children means no descendants.
  do
    for (pid_t Pid : descendants())
      ::kill(Pid, SIGKILL);
  while (::wait(nullptr) > 0 || errno == EINTR);
  ::_exit(Code);
}

sigset_t keeperSignals() {
  sigset_t Signals;
  sigemptyset(&Signals);
  for (int Signal : {SIGCHLD, SIGTERM, SIGINT, SIGHUP, SIGQUIT})
    sigaddset(&Signals, Signal);
  return Signals;
}

void keep(pid_t Child, uint64_t MemoryBytes) {
  // A channel must read as closed once the child has gone.
  ::closefrom(Process::FirstDescriptor);
  const sigset_t Signals = keeperSignals();
  const timespec Interval = {0, 50'000'000};
  while (true) {
    int Signal = ::sigtimedwait(&Signals, nullptr, &Interval);
    if (Signal > 0 && Signal != SIGCHLD)
      finish(Child, 128 + Signal);
    int Status = 0;
    for (pid_t Ended; (Ended = ::waitpid(-1, &Status, WNOHANG)) > 0;)
      if (Ended == Child)
        finish(Child, ExitStatus::fromWait(Status).Code);

    if (!MemoryBytes)
      continue;
    uint64_t Used = 0;
    for (pid_t Pid : descendants())
      Used += anonymousBytes(Pid);
    if (Used > MemoryBytes)
      finish(Child, ExitStatus::OverMemoryLimit);
  }
}

} // namespace kassay::sandbox
