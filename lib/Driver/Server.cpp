#include "Server.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/RandomNumberGenerator.h"
#include <csignal>
#include <poll.h>
#include <unistd.h>

namespace kassay {

static constexpr size_t TailBytes = 4096;
static constexpr unsigned MaxBuilds = 64;

Expected<std::vector<std::string>> environmentFor(StringRef Device) {
  constexpr const char *Variable = "CUDA_VISIBLE_DEVICES";
  unsigned Ordinal = 0;
  StringRef Number = Device;
  if (!Device.empty() && Device != "cpu" && Device != "cuda" &&
      (!Number.consume_front("cuda:") ||
       !llvm::to_integer(Number, Ordinal, 10)))
    return fail("--device is cpu, cuda or cuda:N, not '{0}'", Device);
  std::string Visible = std::to_string(Ordinal);
  if (const char *List = std::getenv(Variable)) {
    auto Entries = llvm::to_vector(llvm::split(List, ','));
    Visible = Ordinal < Entries.size() ? Entries[Ordinal] : "";
  }
  std::vector<std::string> Environment = cleanEnvironment();
  llvm::erase_if(Environment,
                 [&](StringRef Entry) { return Entry.starts_with(Variable); });
  Environment.push_back(
      format("{0}={1}", Variable, Device == "cpu" ? "" : Visible));
  return Environment;
}

Expected<uint64_t> drawSeed() {
  uint64_t Secret = 0;
  if (std::error_code EC = llvm::getRandomBytes(&Secret, sizeof(Secret)))
    return fail("cannot draw a seed: {0}", EC.message());
  return deriveSeed(Secret, "run");
}

Expected<Server> Server::start(const Session &S, StringRef TorchLibrary,
                               std::vector<std::string> Environment) {
  KASSAY_LET(Referee, Channel::createPair());
  KASSAY_LET(Player, Channel::createPair());
  KASSAY_LET(Pipe, createPipe());
  auto &[ReadEnd, WriteEnd] = Pipe;
  const Installation &Machine = S.Machine;

  // The fallback build needs ninja, which is beside Python, and nvcc.
  for (std::string &Entry : Environment)
    if (StringRef Path = Entry; Path.consume_front("PATH="))
      Entry = format("PATH={0}:{1}/bin:{2}", parentPath(Machine.Python),
                     Machine.Cuda, Path);
  auto Set = [&](const std::string &Name, const std::string &Value) {
    llvm::erase_if(Environment, [&](StringRef Entry) {
      return Entry.starts_with(Name + "=");
    });
    Environment.push_back(Name + "=" + Value);
  };
  Set("CUDA_HOME", Machine.Cuda);
  if (!S.ModelCache.empty()) {
    Set("HF_HUB_CACHE", S.ModelCache);
    Set("HF_HUB_OFFLINE", "1");
  }

  std::vector<std::string> Command =
      Machine.pythonCommand("server", /*Bare=*/false);
  Command.push_back(TorchLibrary.str());
  KASSAY_LET(Child, Process::spawn({std::move(Command),
                                    std::move(Environment),
                                    {Referee.second.descriptor(),
                                     Player.second.descriptor()},
                                    WriteEnd.get(),
                                    WriteEnd.get()}));
  return Server(std::move(Child), std::move(Referee.first),
                std::move(Player.first), std::move(ReadEnd));
}

void Server::open(bool Several) {
  consumeError(Referee.send(Opening{Several}));
  if (Several)
    Control = std::move(Referee);
}

void Server::openAsParent() {
  consumeError(Referee.send(Opening{.Parent = true}));
}

Expected<Server> Server::fork() {
  constexpr double ImportSeconds = 300;
  KASSAY_LET(Ends, Channel::createPair());
  KASSAY_LET(Pipe, createPipe());
  {
    std::scoped_lock Guard(*Forking);
    KASSAY_TRY(Referee.send(Opening(), Never, Ends.second.descriptor()));
  }
  Ends.second.close();
  KASSAY_TRY(Ends.first.send(Opening(), Never, Pipe.second.get()));
  KASSAY_TRY(Ends.first.receive(after(ImportSeconds)).takeError());
  Server Made(Process(-1), Channel(), Channel(), std::move(Pipe.first));
  Made.Control = std::move(Ends.first);
  Made.IsFork = true;
  return Made;
}

ExitStatus Server::endRun() {
  if (std::exchange(IsRunning, false))
    if (auto Ended =
            llvm::expectedToOptional(Control.receive<RunEnded>(after(30))))
      return *Ended;
  // A fork is no child of ours, and ends unasked only if it is killed.
  return IsFork ? ExitStatus{128 + SIGKILL} : Child.wait(after(10));
}

Error Server::renew() {
  if (IsRunning)
    endRun();
  for (Channel *Line : {&Referee, &Player}) {
    KASSAY_LET(Ends, Channel::createPair());
    consumeError(Control.send(Opening(), Never, Ends.second.descriptor()));
    *Line = std::move(Ends.first);
  }
  IsRunning = true;
  Builds = 0;
  return Error::success();
}

void Server::drain() {
  char Buffer[1 << 16];
  ssize_t Got = ::read(Printed.get(), Buffer, sizeof(Buffer));
  if (Got <= 0)
    return Printed.reset();
  Tail.append(Buffer, Got);
  Tail.erase(0, Tail.size() - std::min(Tail.size(), TailBytes));
}

/// A player that sends nonsense loses this line, and the referee sees the rest.
Error Server::serveBuild(Builder Build) {
  Expected<ExtensionSpec> Spec = Player.receive<ExtensionSpec>(after(5));
  if (!Spec || ++Builds > MaxBuilds) {
    consumeError(Spec.takeError());
    Player.close();
    return Error::success();
  }
  KASSAY_LET(Reply, Build(*Spec));
  if (llvm::errorToBool(Player.send(Reply, after(5))))
    Player.close();
  return Error::success();
}

RefereeReport Server::explainSilence() {
  ExitStatus Ended = endRun();
  std::string Printed = stop();
  if (Ended.Code == 128 + SIGALRM)
    return {Ruling::inconclusive(
        Culprit::Problem,
        "the problem itself did not finish in time (--timeout)")};
  StringRef LastLine = StringRef(Printed).rtrim();
  LastLine = LastLine.substr(LastLine.rfind('\n') + 1);
  // Python's own failures end with a status; the problem's code can bring a
  // signal.
  bool Killed = Ended.Code == 128 + SIGKILL;
  return {Ruling::inconclusive(Killed             ? Culprit::Machine
                               : Ended.Code > 128 ? Culprit::Problem
                                                  : Culprit::Kassay,
                               format("the referee {0}{1}{2}", Ended.describe(),
                                      LastLine.empty() ? "" : ": ", LastLine),
                               /*RetryMayHelp=*/Killed)};
}

Expected<RefereeReport> Server::wait(Builder Build, Deadline &Until) {
  // What is left of the time, while the referee waits for its turn.
  std::optional<Clock::duration> Left;
  HasReachedSubmission = false;
  // The referee times every step, its own included.
  while (true) {
    std::optional<size_t> Ready = llvm::expectedToOptional(
        waitForAny({Referee.descriptor(), Player.descriptor(), Printed.get()},
                   POLLIN, Until));
    if (Clock::now() >= Until && Ready != 0U) {
      stop();
      return RefereeReport{pastDeadline()};
    }
    if (Ready == 2U) {
      drain();
      continue;
    }
    if (Ready == 1U) {
      KASSAY_TRY(serveBuild(Build));
      continue;
    }
    std::optional<Message> Said = llvm::expectedToOptional(Referee.receive());
    if (!Said)
      return explainSilence();
    if (Said->is<SubmissionAwaited>()) {
      HasReachedSubmission = true;
      continue;
    }
    if (!Said->is<Waiting>())
      return Said->as<RefereeReport>();
    KASSAY_LET(Wait, Said->as<Waiting>());
    if (Wait.Begins && Until != Never)
      Left = std::exchange(Until, Never) - Clock::now();
    else if (!Wait.Begins && Left)
      Until = Clock::now() + *std::exchange(Left, std::nullopt);
  }
}

Expected<Audit> Server::audit(const AuditJob &Job) {
  consumeError(Referee.send(Job));
  while (true) {
    KASSAY_LET(Ready, waitForAny({Referee.descriptor(), Printed.get()}, POLLIN,
                                 Never));
    if (Ready == 1) {
      drain();
    } else if (auto Answer = Referee.receive<AuditJob::Answer>()) {
      return Audit(*Answer);
    } else {
      consumeError(Answer.takeError());
      return Audit{.Failure = explainSilence().Outcome.Reason,
                   .Seed = Job.Seed,
                   .Device = Job.Problem.Device};
    }
  }
}

std::string Server::stop() {
  Player.close();
  Referee.close();
  Control.close();
  IsRunning = false;
  Child.stop();
  // The player's keeper holds the pipe until everything in the sandbox has
  // gone.
  Deadline Until = after(30);
  while (
      Printed && Clock::now() < Until &&
      !llvm::errorToBool(waitForAny(Printed.get(), POLLIN, Until).takeError()))
    drain();
  Printed.reset();
  return Tail;
}

} // namespace kassay
