// The referee's end of the line to the player. Whatever goes wrong there,
// be it an exception, a crash, silence or nonsense, becomes a ruling.

#ifndef KASSAY_LIB_RUNTIME_PLAYERPROXY_H
#define KASSAY_LIB_RUNTIME_PLAYERPROXY_H

#include "Messages.h"
#include "kassay/Device/Device.h"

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

class PlayerProxy {
public:
  PlayerProxy(Channel Line, Process Keeper, const RefereeJob &Job)
      : Line(std::move(Line)), Keeper(std::move(Keeper)), Job(Job) {}

  /// Waits for the sandbox to stand. None of the submission has run by then,
  /// so this alone can be inconclusive.
  Expected<message::Started> awaitStart();

  template <typename T> Error post(const T &Request, int Attachment = -1) {
    if (Error E = Line.send(Request, after(Job.TimeoutSeconds), Attachment))
      return explain(std::move(E));
    return Error::success();
  }

  template <typename T> Expected<T> await() {
    KASSAY_LET(Received, receive());
    Expected<T> Answer = Received.template as<T>();
    if (!Answer)
      return explain(Answer.takeError());
    return Answer;
  }

  template <typename T> Expected<typename T::Answer> ask(const T &Request) {
    KASSAY_TRY(post(Request));
    return await<typename T::Answer>();
  }

  Error order(message::Order::Action What) {
    return ask(message::Order{What}).takeError();
  }
  Error share(Buffer Which, const SharedMemory &Memory);

  /// A timed call: the player's figure and the referee's own, in milliseconds.
  Expected<std::pair<double, double>> time();

  /// What the player is doing, for messages: "loading", "trial 2".
  std::string Step = "loading";

private:
  Expected<Message> receive();
  Error explain(Error Cause);
  Error ruleOn(message::Failure Cause);

  Channel Line;
  Process Keeper;
  const RefereeJob &Job;
  double BuildSecondsLeft = BuildAllowanceSeconds;
};

} // namespace kassay

#endif
