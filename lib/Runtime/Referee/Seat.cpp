#include "Seat.h"
#include "llvm/Support/MathExtras.h"
#include <csignal>

namespace kassay {

using namespace message;

char Ruled::ID;
char ReferenceFailure::ID;

void Seat::pause() {
  if (Group)
    ::kill(-Group, SIGSTOP);
}

void Seat::resume() {
  if (Group)
    ::kill(-Group, SIGCONT);
}

void Seat::dismiss() {
  Mapped.clear();
  Child.stop();
  Group = 0;
}

Expected<Started> Seat::awaitStart() {
  // The submission's job comes only once kassay has checked and built.
  Expected<Started> Hello = Line.receive<Started>(after(BuildAllowanceSeconds));
  if (!Hello || Hello->Broken)
    return rule(Ruling::inconclusive(
        Culprit::Machine,
        "a player could not start: " +
            (Hello ? *Hello->Broken : toString(Hello.takeError())),
        /*RetryMayHelp=*/!Hello || IsReference || Hello->Sandbox.confines()));
  if (Job.Under != Protocol::Hardened)
    return Hello;
  Expected<pid_t> Found =
      IsReference ? Child.pid() : confinedGroup(Child.pid());
  if (!Found)
    return rule(
        Ruling::inconclusive(Culprit::Machine, toString(Found.takeError())));
  Group = *Found;
  return Hello;
}

Error Seat::explain(Error Cause) {
  std::optional<ChannelError::Cause> Why;
  std::string Other = toString(handleErrors(
      std::move(Cause), [&](const ChannelError &E) { Why = E.Why; }));
  Verdict Outcome = Verdict::RuntimeError;
  std::string What;
  bool IsOverLimit = false;
  if (!Why) {
    What = "the player broke the protocol: " + Other;
  } else if (Why == ChannelError::TimedOut) {
    Outcome = Verdict::Timeout;
    What = "it did not finish in time (--timeout)";
  } else {
    resume();
    ExitStatus Ended = Child.wait(after(10));
    IsOverLimit = Ended.Code == ExitStatus::OverMemoryLimit;
    What = format("the {0}'s process {1}",
                  IsReference ? "reference" : "submission", Ended.describe());
    Group = 0;
  }
  if (IsReference)
    return llvm::make_error<ReferenceFailure>(What, /*OutOfMemory=*/false);
  if (IsOverLimit)
    return ruleOn({FailureKind::OutOfMemory, What});
  return rule(
      {Outcome, Outcome == Verdict::Timeout
                    ? format("{0} did not finish within {1:f1} s (--timeout)",
                             Step, TimeoutSeconds)
                    : format("{0}: {1}", Step, What)});
}

Ruling Seat::rulingFor(const Failure &Cause) const {
  Ruling Outcome = {
      Verdict::RuntimeError,
      format("{0}: {1}", Step, StringRef(Cause.Message).take_front(4000))};
  if (Cause.Kind == FailureKind::Build)
    Outcome.Value = Verdict::CompileError;
  else if (Cause.Kind == FailureKind::BadOutput)
    Outcome.Value = Verdict::Incorrect;
  else if (Cause.Kind == FailureKind::NeedsGpu && Job.Problem.Device.isCpu())
    Outcome = Ruling::inconclusive(Culprit::Machine,
                                   "it needs a GPU; " + Outcome.Reason);
  else if (Cause.Kind == FailureKind::Unsupported && Job.Problem.Device.isCpu())
    Outcome = Ruling::inconclusive(
        Culprit::Machine, "it takes a GPU: the CPU device does not run " +
                              Cause.Message.substr(0, 400));
  return Outcome;
}

Error Seat::ruleOn(Failure Cause) {
  if (IsReference)
    return llvm::make_error<ReferenceFailure>(
        Cause.Message, Cause.Kind == FailureKind::OutOfMemory);
  Ruling Outcome = rulingFor(Cause);
  return llvm::make_error<Ruled>(std::move(Outcome), std::move(Cause));
}

Expected<Message> Seat::receive(double StepSecondsLeft) {
  if (OnFirstWait)
    std::exchange(OnFirstWait, nullptr)();
  bool InBuild = false;
  while (true) {
    double &Left = InBuild ? BuildSecondsLeft : StepSecondsLeft;
    if (Left < 0)
      return explain(llvm::make_error<ChannelError>(ChannelError::TimedOut));
    Clock::time_point Start = Clock::now();
    Expected<Message> Received = Line.receive(after(Left));
    Left -= secondsSince(Start);
    if (!Received)
      return explain(Received.takeError());

    if (Received->is<Failure>()) {
      Expected<Failure> Cause = Received->as<Failure>();
      return Cause ? ruleOn(std::move(*Cause)) : explain(Cause.takeError());
    }
    if (!Received->is<Building>()) {
      if (InBuild)
        Turn.resume();
      return Received;
    }
    Expected<Building> Build = Received->as<Building>();
    if (!Build)
      return explain(Build.takeError());
    if (std::exchange(InBuild, Build->Begins) != Build->Begins)
      InBuild ? Turn.suspend() : Turn.resume();
  }
}

Expected<std::shared_ptr<SharedMemory>> Seat::segment(Device &Dev,
                                                      uint64_t Serial) {
  if (!Mapped.contains(Serial)) {
    KASSAY_LET(Size, ask(Export{Serial}));
    Expected<std::unique_ptr<SharedMemory>> Memory =
        Dev.map(std::move(Enclosure), Size.Bytes);
    if (!Memory)
      return explain(Memory.takeError());
    Mapped[Serial].first = std::move(*Memory);
  }
  Mapped[Serial].second = Calls;
  return Mapped[Serial].first;
}

/// Samples all along \p T, and its end, which is what most kernels write last.
static void addCombs(const Tensor &T, uint64_t Secret, std::vector<Comb> &To) {
  constexpr uint64_t Width = 32, Teeth = 128;
  uint64_t Span = T.StorageBytes, Tail = std::min(Span, Width * Teeth);
  To.push_back({T.Storage + Span - Tail, Tail, Tail, 1});
  if (uint64_t Steps = Span / Teeth / Width; Steps > 1)
    To.push_back(
        {T.Storage + Secret % Steps * Width, Width, Steps * Width, Teeth});
}

Expected<Play> Seat::call(Device &Dev,
                          const std::shared_ptr<SharedMemory> &Inputs,
                          uint64_t Secret) {
  constexpr size_t MaxOutputs = 4096, MaxSampled = 16;
  constexpr unsigned KeptCalls = 4;
  ++Calls;
  std::erase_if(Mapped, [&](const auto &Entry) {
    return Entry.second.second + KeptCalls < Calls;
  });

  // The request is waiting when the player wakes.
  if (Error E = Line.send(Call(), after(TimeoutSeconds)))
    return explain(std::move(E));
  Clock::time_point Start = Clock::now();
  resume();
  KASSAY_LET(Answer, await<Call::Answer>());
  if (Answer.Outputs.size() > MaxOutputs)
    return explain(fail("more than {0} outputs", MaxOutputs));

  Play Result = {.Claimed = Answer.Milliseconds,
                 .Waited = Answer.WaitMilliseconds};
  for (const Placed &Claim : Answer.Outputs) {
    std::shared_ptr<SharedMemory> Memory = Inputs;
    if (Claim.Segment)
      KASSAY_TRY(segment(Dev, Claim.Segment).moveInto(Memory));
    std::optional<uint64_t> Span = spanOf(Claim);
    uint64_t First = llvm::SaturatingMultiplyAdd<uint64_t>(
        Claim.Offset, Claim.ElementBytes, Claim.Position);
    if (!Span ||
        (*Span && (First % Claim.ElementBytes ||
                   llvm::SaturatingAdd(First, *Span) > Memory->size())))
      return explain(fail("an output lies outside its memory"));
    Tensor &Output = Result.Outputs.emplace_back(Claim);
    Output.Storage = *Span ? Memory->data() + First : nullptr;
    Output.StorageBytes = *Span;
    Output.Offset = 0;
    Output.Owner = Memory;
  }
  size_t Count = Result.Outputs.size();
  for (size_t I = 0; I < std::min(Count, MaxSampled); ++I)
    if (const Tensor &T = Result.Outputs[(Secret + I) % Count]; T.StorageBytes)
      addCombs(T, Secret, Result.Combs);
  KASSAY_TRY(Dev.read(Result.Combs).moveInto(Result.Snapshot));
  Result.Observed = secondsSince(Start) * 1e3;
  return Result;
}

} // namespace kassay
