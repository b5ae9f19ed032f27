#include "kassay/Support/Process.h"
#include "kassay/Support/Secrets.h"
#include "llvm/ADT/STLExtras.h"
#include <csignal>
#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

namespace kassay {

ExitStatus ExitStatus::fromWait(int Status) {
  return {WIFSIGNALED(Status) ? 128 + WTERMSIG(Status) : WEXITSTATUS(Status)};
}

std::string ExitStatus::describe() const {
  if (Code == OverMemoryLimit)
    return "ran out of memory: it went over the sandbox's limit";
  if (const char *Name = Code > 128 ? ::sigabbrev_np(Code - 128) : nullptr)
    return format("was killed by SIG{0} ({1})", Name,
                  ::sigdescr_np(Code - 128));
  return format("exited with status {0}", Code);
}

static std::vector<char *> pointers(const std::vector<std::string> &Strings) {
  std::vector<char *> Result;
  Result.reserve(Strings.size() + 1);
  for (const std::string &S : Strings)
    Result.push_back(const_cast<char *>(S.c_str()));
  Result.push_back(nullptr);
  return Result;
}

Expected<Process> Process::spawn(const Options &Opts) {
  if (::access(Opts.Arguments.front().c_str(), X_OK) != 0)
    return systemError("cannot run " + Opts.Arguments.front());
  std::vector<char *> Arguments = pointers(Opts.Arguments);
  std::vector<char *> Environment = pointers(Opts.Environment);
  Descriptor Null(::open("/dev/null", O_RDONLY | O_CLOEXEC));
  std::vector<int> FDs = {Null.get(), Opts.Output, Opts.Errors};
  llvm::append_range(FDs, Opts.Descriptors);
  int Count = static_cast<int>(FDs.size());

  pid_t Parent = ::getpid();
  pid_t Pid = ::fork();
  if (Pid < 0)
    return systemError("fork");
  if (Pid > 0)
    return Process(Pid);

  // Other threads may hold locks, so nothing here allocates.
  ::prctl(PR_SET_PDEATHSIG, SIGTERM);
  if (::getppid() != Parent)
    ::_exit(127);
  for (int &FD : FDs)
    FD = ::fcntl(FD, F_DUPFD_CLOEXEC, Count);
  for (int I = 0; I < Count; ++I)
    ::dup2(FDs[I], I);
  ::closefrom(Count);
  ::execve(Arguments.front(), Arguments.data(), Environment.data());
  ::_exit(127);
}

bool Process::reap(Deadline Until, int Interruption) {
  Descriptor Handle(static_cast<int>(::syscall(SYS_pidfd_open, Pid, 0)));
  while (true) {
    int Raw = 0;
    pid_t Ended = ::waitpid(Pid, &Raw, WNOHANG);
    if (Ended == Pid || (Ended < 0 && errno != EINTR)) {
      Status = ExitStatus::fromWait(Raw);
      Pid = -1;
      return true;
    }
    if (Clock::now() >= Until)
      return false;
    // A kernel without pidfd leaves this a short sleep.
    if (llvm::expectedToOptional(
            waitForAny({Handle.get(), Interruption}, POLLIN,
                       Handle ? Until : after(0.005))) == 1U)
      return false;
  }
}

ExitStatus Process::wait(Deadline Until) {
  if (Pid < 0 || reap(Until))
    return Status;
  ::kill(Pid, SIGTERM);
  if (!reap(after(20))) {
    ::kill(Pid, SIGKILL);
    reap(Never);
  }
  return Status;
}

CorePin::CorePin(int Core) {
  cpu_set_t Only = {};
  CPU_SET(Core, &Only);
  if (::sched_getaffinity(0, sizeof(Before), &Before) == 0)
    ::sched_setaffinity(0, sizeof(Only), &Only);
}

std::vector<std::string> wholeEnvironment() {
  std::vector<std::string> All;
  for (char **Entry = environ; *Entry; ++Entry)
    All.emplace_back(*Entry);
  return All;
}

bool isKeptVariable(StringRef Name, ArrayRef<std::string> Also) {
  static constexpr llvm::StringLiteral Kept[] = {"PATH=",
                                                 "LD_LIBRARY_PATH=",
                                                 "PYTHONPATH=",
                                                 "PYTHONUSERBASE=",
                                                 "HOME=",
                                                 "TMPDIR=",
                                                 "CUDA_",
                                                 "CUBLAS_",
                                                 "CUDNN_",
                                                 "NVIDIA_",
                                                 "PYTORCH_",
                                                 "TORCH_",
                                                 "OMP_",
                                                 "MKL_",
                                                 "OPENBLAS_",
                                                 "PYENV_",
                                                 "HF_HOME=",
                                                 "HF_HUB_CACHE=",
                                                 "KASSAY_",
                                                 "XDG_CACHE_HOME=",
                                                 "THUNDERKITTENS_ROOT="};
  auto Begins = [Entry = Name.str() + "="](StringRef Prefix) {
    return Entry.starts_with(Prefix);
  };
  return !namesSecret(Name) &&
         (llvm::any_of(Kept, Begins) || llvm::any_of(Also, Begins));
}

std::vector<std::string> cleanEnvironment(ArrayRef<std::string> Also) {
  std::vector<std::string> Result = {"LC_ALL=C.UTF-8"};
  for (StringRef Text : wholeEnvironment())
    if (isKeptVariable(Text.split('=').first, Also))
      Result.push_back(Text.str());
  return Result;
}

Error replaceProcess(const std::vector<std::string> &Arguments,
                     const std::vector<std::string> &Environment) {
  ::execve(Arguments.front().c_str(), pointers(Arguments).data(),
           pointers(Environment).data());
  return systemError("cannot run " + Arguments.front());
}

static std::string readAll(const Descriptor &File) {
  std::string Text(std::max<off_t>(::lseek(File.get(), 0, SEEK_END), 0), '\0');
  Text.resize(
      std::max<ssize_t>(::pread(File.get(), Text.data(), Text.size(), 0), 0));
  return Text;
}

Expected<std::string> captureOutput(std::vector<std::string> Arguments,
                                    double Seconds) {
  Descriptor Output(::memfd_create("output", MFD_CLOEXEC));
  Descriptor Errors(::memfd_create("errors", MFD_CLOEXEC));
  if (!Output || !Errors)
    return systemError("memfd_create");
  std::string Program = Arguments.front();
  KASSAY_LET(Child, Process::spawn({.Arguments = std::move(Arguments),
                                    .Environment = cleanEnvironment(),
                                    .Output = Output.get(),
                                    .Errors = Errors.get()}));
  if (ExitStatus Status = Child.wait(after(Seconds)); Status.Code != 0)
    return fail("{0} {1}: {2}", Program, Status.describe(),
                StringRef(readAll(Errors)).trim().take_back(400));
  return readAll(Output);
}

} // namespace kassay
