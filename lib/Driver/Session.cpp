#include "kassay/Driver/Session.h"
#include "WorkerMessages.h"
#include "kassay/Compile/Extension.h"
#include "kassay/Support/Process.h"
#include <future>
#include <unistd.h>

namespace kassay {

using namespace worker;

/// For one submission. Large CUTLASS kernels take a tenth of each.
static constexpr double AnalysisSeconds = 300;
static constexpr uint64_t AnalysisBytes = uint64_t(8) << 30;

namespace {

struct Worker {
  Channel Line;
  Process Child;

  template <typename T>
  static Expected<Worker>
  start(const Installation &Machine, const T &Job,
        std::vector<std::string> Environment = cleanEnvironment(),
        int Output = STDERR_FILENO) {
    KASSAY_LET(Ends, Channel::createPair());
    KASSAY_LET(Child, Process::spawn({.Arguments = {Machine.Executable,
                                                    WorkerArgument.str()},
                                      .Environment = std::move(Environment),
                                      .Descriptors = {Ends.second.descriptor()},
                                      .Output = Output}));
    KASSAY_TRY(Ends.first.send(Job));
    return Worker{std::move(Ends.first), std::move(Child)};
  }

  template <typename T, typename... Ts>
  static Expected<typename T::Answer> run(const Installation &Machine,
                                          const T &Job, Ts... More) {
    KASSAY_LET(Started, start(Machine, Job, More...));
    Expected<Message> Received = Started.Line.receive();
    if (!Received) {
      consumeError(Received.takeError());
      return fail("a worker {0}", Started.Child.wait(after(5)).describe());
    }
    return unwrap<typename T::Answer>(*Received);
  }
};

} // namespace

static Expected<std::string> obtain(const Session &S, StringRef Name,
                                    Make Job) {
  return S.Store.obtain(Name, [&](StringRef Output) -> Error {
    if (::isatty(STDERR_FILENO))
      llvm::errs() << format("kassay: compiling {0}, once for this machine\n",
                             Name.split('-').first);
    Job.Output = Output;
    if (Error Failure = Worker::run(S.Machine, Job).takeError())
      return fail("cannot compile {0}: {1}", Name,
                  toString(std::move(Failure)));
    return Error::success();
  });
}

Expected<std::vector<std::string>>
Session::precompile(ArrayRef<Prelude> Preludes) const {
  std::vector<std::future<Expected<std::string>>> Pending;
  for (const Prelude &Header : Preludes) {
    std::string Name = Header.cacheName(Machine);
    Pending.push_back(std::async(
        Store.find(Name) ? std::launch::deferred : std::launch::async, obtain,
        std::cref(*this), Name, Make{Machine, Header}));
  }
  std::vector<std::string> Found;
  for (auto &Path : Pending)
    KASSAY_TRY(Path.get().moveInto(Found.emplace_back()));
  return Found;
}

Expected<std::vector<std::string>> Session::fillCache() const {
  unsigned Architecture = llvm::expectedToOptional(probeGpu(cleanEnvironment()))
                              .value_or(DeviceInfo())
                              .Architecture;
  CompileFlags Flags =
      readFlags({.WithCuda = true}, Machine.torchStandards(), Architecture)
          .Cuda;
  auto Pending = std::async(std::launch::async, [&] { return torchLibrary(); });
  Expected<std::vector<std::string>> Paths =
      precompile({torchLibraryPrelude(Machine),
                  Prelude::forHost({"torch/extension.h"}, true, Flags),
                  Prelude::forHost({"torch/types.h"}, true, Flags),
                  Prelude::forDevice(Flags)});
  Expected<std::string> Library = Pending.get();
  if (!Paths || !Library)
    return joinErrors(Paths.takeError(), Library.takeError());
  Paths->push_back(*Library);
  return Paths;
}

Expected<std::string> Session::torchLibrary() const {
  std::string Name = torchLibraryName(Machine);
  if (std::optional<std::string> Found = Store.find(Name))
    return *Found;
  KASSAY_LET(Headers, precompile(torchLibraryPrelude(Machine)));
  return obtain(*this, Name, {Machine, {}, Headers.front()});
}

Expected<DeviceInfo>
Session::probeGpu(std::vector<std::string> Environment) const {
  return Worker::run(Machine, ProbeGpu(), std::move(Environment));
}

Expected<DeviceInfo>
Session::findDevice(StringRef Name,
                    std::vector<std::string> Environment) const {
  if (Name == "cpu")
    return DeviceInfo();
  Expected<DeviceInfo> Gpu = probeGpu(std::move(Environment));
  if (Gpu)
    return Gpu;
  std::string Why = toString(Gpu.takeError());
  if (Name.empty())
    return DeviceInfo();
  return fail("cannot use {0}: {1}", Name, Why);
}

Expected<SandboxLayers> Session::probeSandbox() const {
  KASSAY_LET(Scratch, TemporaryDirectory::create());
  KASSAY_LET(Inner, Scratch.makeChild("probe"));
  return Worker::run(Machine, ProbeSandbox{{.Scratch = Inner}});
}

Expected<std::string>
Session::runConfined(const ConfinedCommand &Command) const {
  KASSAY_LET(Printed, Worker::run(Machine, RunConfined{Command}));
  return Printed.Text;
}

Expected<Process> Session::startFenced(const FencedCommand &Command,
                                       int Output) const {
  KASSAY_LET(Started, Worker::start(Machine, RunFenced{Command},
                                    cleanEnvironment(), Output));
  KASSAY_LET(Received, Started.Line.receive());
  KASSAY_TRY(unwrap<Paths>(Received).takeError());
  return std::move(Started.Child);
}

std::vector<std::string> Session::flags() const {
  std::vector<std::string> Made;
  for (const std::string &Root : Machine.IncludeRoots)
    Made.push_back("--include-root=" + Root);
  for (const std::string &Path : Readable)
    Made.push_back((Path == ModelCache ? "--model-cache=" : "--readable=") +
                   Path);
  return Made;
}

std::vector<std::string> Session::readablePaths(const AnalysisJob &Job) const {
  std::vector<std::string> Paths = Machine.readablePaths();
  llvm::append_range(Paths, Readable);
  // The files themselves too, since they may be links to elsewhere.
  llvm::append_values(Paths, Job.Path, Job.Options.Problem,
                      Job.Options.Adapter);
  if (Job.Options.Operator)
    Paths.push_back(Job.Options.Operator->Path);
  return Paths;
}

static Analysis unfinished(const AnalysisJob &Job, Severity Level,
                           const std::string &Why) {
  return {
      .Checked = {.Path = Job.Path,
                  .State = Status::Failed,
                  .Rules = Job.Options.Rules.value_or(Policy::KernelBench),
                  .Findings = {{Level == Severity::Error ? finding::Input
                                                         : finding::Unanalyzed,
                                Level,
                                {Job.Path},
                                "its analysis " + Why}}}};
}

Expected<Analysis> Session::analyze(const AnalysisJob &Job,
                                    StringRef AlsoReadable,
                                    Deadline &Until) const {
  KASSAY_LET(Scratch, TemporaryDirectory::create());
  KASSAY_LET(Inner, Scratch.makeChild("worker"));
  // Landlock can allow only what exists.
  KASSAY_TRY(Store.create());
  SandboxPolicy Sandbox = {.Readable = readablePaths(Job),
                           .Home = parentPath(Job.Path),
                           .Scratch = Inner,
                           .MemoryBytes = AnalysisBytes};
  llvm::append_values(Sandbox.Readable, Store.directory(), AlsoReadable.str());
  KASSAY_LET(Started, Worker::start(Machine, Analyze{Machine, Job, Sandbox}));

  for (double Left = AnalysisSeconds;;) {
    Clock::time_point Start = Clock::now();
    Expected<Message> Received =
        Started.Line.receive(std::min(after(Left), Until));
    Left -= secondsSince(Start);
    if (!Received) {
      consumeError(Received.takeError());
      if (Clock::now() >= Until)
        return unfinished(Job, Severity::Error, "passed the deadline");
      if (Left <= 0)
        return unfinished(Job, Severity::Error,
                          format("took more than {0:f0} s", AnalysisSeconds));
      // A crash is ours or Clang's, and says nothing against the submission.
      ExitStatus Ended = Started.Child.wait(after(5));
      return unfinished(Job,
                        Ended.Code == ExitStatus::OverMemoryLimit
                            ? Severity::Error
                            : Severity::Warning,
                        Ended.describe());
    }
    if (!Received->is<NeedPreludes>()) {
      // Were it killed, its CPU time would go uncounted by whoever times
      // kassay.
      Started.Child.wait(after(1));
      return unwrap<Analysis>(*Received);
    }
    KASSAY_LET(Need, Received->as<NeedPreludes>());
    Start = Clock::now();
    KASSAY_LET(Found, precompile(Need.List));
    postpone(Until, Start);
    KASSAY_TRY(Started.Line.send(Paths{Found}, after(5)));
  }
}

} // namespace kassay
