#include "PlayerProxy.h"

namespace kassay {

using namespace message;

char Ruled::ID;

Expected<Started> PlayerProxy::awaitStart() {
  // The player's job comes only once kassay has checked and built.
  Expected<Started> Hello = Line.receive<Started>(after(BuildAllowanceSeconds));
  if (!Hello || Hello->Broken)
    return rule(Ruling::inconclusive(
        Culprit::Machine,
        "the player could not start: " +
            (Hello ? *Hello->Broken : toString(Hello.takeError())),
        /*RetryMayHelp=*/!Hello || Hello->Sandbox.confines()));
  return Hello;
}

Error PlayerProxy::explain(Error Cause) {
  std::optional<ChannelError::Cause> Why;
  Cause = handleErrors(std::move(Cause),
                       [&](const ChannelError &E) { Why = E.Why; });
  if (!Why)
    return rule({Verdict::RuntimeError,
                 format("{0}: the player broke the protocol: {1}", Step,
                        toString(std::move(Cause)))});
  if (Why == ChannelError::TimedOut)
    return rule({Verdict::Timeout,
                 format("{0} did not finish within {1:f1} s (--timeout)", Step,
                        Job.TimeoutSeconds)});
  return rule(
      {Verdict::RuntimeError, format("{0}: the submission's process {1}", Step,
                                     Keeper.wait(after(10)).describe())});
}

Error PlayerProxy::ruleOn(Failure Cause) {
  Ruling Outcome = {
      Verdict::RuntimeError,
      format("{0}: {1}", Step, StringRef(Cause.Message).take_front(4000))};
  if (Cause.Kind == FailureKind::Build)
    Outcome.Value = Verdict::CompileError;
  else if (Cause.Kind == FailureKind::BadOutput)
    Outcome.Value = Verdict::Incorrect;
  else if (Cause.Kind == FailureKind::NeedsGpu && !Job.Problem.Device.isGpu())
    Outcome = Ruling::inconclusive(Culprit::Machine,
                                   "it needs a GPU; " + Outcome.Reason);
  return llvm::make_error<Ruled>(std::move(Outcome), std::move(Cause));
}

Expected<Message> PlayerProxy::receive() {
  double StepSecondsLeft = Job.TimeoutSeconds;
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
    if (!Received->is<Building>())
      return Received;
    Expected<Building> Build = Received->as<Building>();
    if (!Build)
      return explain(Build.takeError());
    InBuild = Build->Begins;
  }
}

Error PlayerProxy::share(Buffer Which, const SharedMemory &Memory) {
  KASSAY_TRY(post(Share{Which, Memory.size()}, Memory.descriptor()));
  return await<Done>().takeError();
}

Expected<std::pair<double, double>> PlayerProxy::time() {
  KASSAY_TRY(ask(Arm{Job.Under}).takeError());
  Clock::time_point Start = Clock::now();
  KASSAY_LET(Claim, ask(Time()));
  return std::pair(Claim.Milliseconds, secondsSince(Start) * 1e3);
}

} // namespace kassay
