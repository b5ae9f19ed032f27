// The referee's end of the line to one player. Whatever goes wrong there, be it
// an exception, a crash, silence or nonsense, becomes a ruling against the
// submission or a ReferenceFailure.
//
// A player runs only while it is being asked something. At all other times its
// processes are stopped, so none of them can work ahead, finish late, or take
// the machine from the other player.

#ifndef KASSAY_LIB_RUNTIME_REFEREE_SEAT_H
#define KASSAY_LIB_RUNTIME_REFEREE_SEAT_H

#include "Messages.h"
#include "Roles.h"
#include "kassay/Runtime/GpuTurn.h"
#include <map>

namespace kassay {

/// Ends a run early, with its verdict.
class Ruled : public llvm::ErrorInfo<Ruled> {
public:
  static char ID;
  explicit Ruled(Ruling Outcome, std::optional<message::Failure> Cause = {})
      : Outcome(std::move(Outcome)), Cause(std::move(Cause)) {}

  void log(llvm::raw_ostream &OS) const override { OS << Outcome.Reason; }
  std::error_code convertToErrorCode() const override {
    return llvm::inconvertibleErrorCode();
  }

  Ruling Outcome;
  std::optional<message::Failure> Cause;
};

inline Error rule(Ruling Outcome) {
  return llvm::make_error<Ruled>(std::move(Outcome));
}

/// What a call gave.
struct Play {
  /// In the player's own memory.
  std::vector<Tensor> Outputs;
  /// Milliseconds by the player's word, and by the referee's clock.
  double Claimed = 0, Observed = 0;
  /// From when the inputs began to be written to the start of the call.
  double Staging = 0;
  /// For the device, before and after the call, by the player's word.
  double Waited = 0;
  /// Pieces of the outputs as they were when the referee's clock stopped.
  std::vector<Comb> Combs;
  std::string Snapshot;
  /// For an operator: how the outputs do not have the reference's form.
  std::optional<std::pair<Mismatch, std::string>> Misfit;
};

class Seat {
public:
  Seat(PlayerHandle Player, const RefereeJob &Job, GpuTurn &Turn,
       bool IsReference)
      : Line(std::move(Player.Line)), Child(std::move(Player.Child)), Job(Job),
        Turn(Turn), IsReference(IsReference) {}
  Seat(const Seat &) = delete;

  /// Waits for the sandbox to stand. None of the submission has run by then,
  /// so this alone can be inconclusive.
  Expected<message::Started> awaitStart();

  /// Leaves a short request for a player that has not started yet.
  template <typename T> void leave(const T &Request) {
    consumeError(Line.send(Request));
  }

  template <typename T> Error post(const T &Request, int Attachment = -1) {
    resume();
    if (Error E = Line.send(Request, after(TimeoutSeconds), Attachment))
      return explain(std::move(E));
    return Error::success();
  }

  /// Stops the player again once it has answered.
  template <typename T> Expected<T> await(double ExtraSeconds = 0) {
    KASSAY_LET(Received, receive(TimeoutSeconds + ExtraSeconds));
    pause();
    Enclosure = std::move(Received.Attachment);
    Expected<T> Answer = Received.template as<T>();
    if (!Answer)
      return explain(Answer.takeError());
    return Answer;
  }

  template <typename T>
  Expected<typename T::Answer> ask(const T &Request, int Attachment = -1) {
    KASSAY_TRY(post(Request, Attachment));
    return await<typename T::Answer>();
  }

  Error order(message::Order::Action What) {
    return ask(message::Order{What}).takeError();
  }

  /// Runs the armed call. \p Secret chooses the pieces of the snapshot.
  Expected<Play> call(Device &Dev, const std::shared_ptr<SharedMemory> &Inputs,
                      uint64_t Secret);
  /// Maps a part of the player's memory.
  Expected<std::shared_ptr<SharedMemory>> segment(Device &Dev, uint64_t Serial);
  /// Memory that the player has freed stays in use until this.
  void unmapAll() { Mapped.clear(); }

  /// What a failure of the submission's means for it.
  Ruling rulingFor(const message::Failure &Cause) const;

  /// Ends the player, and waits until the device is rid of it.
  void dismiss();
  bool isPresent() const { return Child.pid() > 0; }

  /// What the player is doing, for messages: "loading", "trial 2".
  std::string Step = "loading";
  /// The descriptor that came with the last answer.
  Descriptor Enclosure;
  /// Is called before the first answer is awaited.
  std::function<void()> OnFirstWait;

private:
  void pause();
  void resume();
  Expected<Message> receive(double StepSecondsLeft);
  Error explain(Error Cause);
  Error ruleOn(message::Failure Cause);

  Channel Line;
  Process Child;
  const RefereeJob &Job;
  GpuTurn &Turn;
  bool IsReference;
  /// Of its processes; 0 if they are never stopped.
  pid_t Group = 0;
  double BuildSecondsLeft = BuildAllowanceSeconds;
  /// Each with the number of the last call whose output was in it.
  std::map<uint64_t, std::pair<std::shared_ptr<SharedMemory>, unsigned>> Mapped;
  unsigned Calls = 0;

public:
  /// For each step.
  double TimeoutSeconds = Job.TimeoutSeconds;
};

/// The problem's code failed, in the reference's player or in the referee.
class ReferenceFailure
    : public llvm::ErrorInfo<ReferenceFailure, llvm::StringError> {
public:
  static char ID;
  ReferenceFailure(const llvm::Twine &What, bool OutOfMemory)
      : ErrorInfo(What, llvm::inconvertibleErrorCode()),
        OutOfMemory(OutOfMemory) {}

  bool OutOfMemory;
};

inline bool isOutOfMemory(const Raised &Exception) {
  return Exception.Kind == spell(FailureKind::OutOfMemory);
}

/// Runs \p Step, and turns what it throws into a ReferenceFailure.
template <typename Function> auto catching(Function Step) -> decltype(Step()) {
  try {
    return Step();
  } catch (const Raised &Exception) {
    return llvm::make_error<ReferenceFailure>(Exception.Message,
                                              isOutOfMemory(Exception));
  }
}

} // namespace kassay

#endif
