// The untrusted side: loads the submission and does what the referee asks.

#include "LaunchLayer.h"
#include "Messages.h"
#include "Roles.h"
#include "Runner.h"
#include "Weights.h"
#include "kassay/Core/Extension.h"
#include <map>
#include <unistd.h>

namespace kassay {

using namespace message;

namespace {

class Player {
public:
  Player(const PlayerJob &Job, Runner Run, Channel &Kassay, Channel &Referee)
      : Job(Job), Run(std::move(Run)), Kassay(Kassay), Referee(Referee) {}

  Error serve() {
    // It loads unasked, while the referee is busy with the reference.
    KASSAY_TRY(guard([&] { return answer(load()); }));
    while (true) {
      KASSAY_LET(Request, Referee.receive());
      Attachment = std::move(Request.Attachment);
      KASSAY_TRY(guard([&] {
        return dispatch<Time, Arm, Yield, Order, Share, PairState, Call, Fetch,
                        StopTiming, Count>(Request);
      }));
    }
  }

private:
  /// Tells the referee if \p Step fails.
  Error guard(llvm::function_ref<Error()> Step) {
    try {
      Error Failure = Step();
      return Failure ? report(std::move(Failure)) : Error::success();
    } catch (const Raised &Exception) {
      return report(Exception);
    }
  }

  template <typename T> Error answer(Expected<T> Answer) {
    return Answer ? Referee.send(*Answer) : Answer.takeError();
  }

  template <typename T, typename... Rest> Error dispatch(const Message &M) {
    if constexpr (sizeof...(Rest) > 0)
      if (!M.is<T>())
        return dispatch<Rest...>(M);
    KASSAY_LET(Request, M.as<T>());
    return answer(handle(Request));
  }

  Error report(Error E) {
    FailureKind Kind = E.isA<BadAccessError>() ? FailureKind::BadAccess
                                               : FailureKind::Exception;
    return Referee.send(
        Failure{Kind, toString(std::move(E)), stopRecordingLaunches()});
  }

  Error report(const Raised &Exception) {
    // A fault surfaces in whichever call of torch's comes next.
    Error Fault = Run.Dev->synchronize();
    if (Fault.isA<BadAccessError>())
      return report(std::move(Fault));
    consumeError(std::move(Fault));
    return Referee.send(Failure{
        parseEnum<FailureKind>(Exception.Kind).value_or(FailureKind::Exception),
        Exception.Message, stopRecordingLaunches()});
  }

  Expected<Done> finish() {
    KASSAY_TRY(Run.Dev->synchronize());
    return Done();
  }

  /// An empty request ends the build that the last one began.
  Expected<std::string> build(const std::string &Request) {
    KASSAY_TRY(Referee.send(Building{!Request.empty()}));
    if (Request.empty())
      return "";
    KASSAY_LET(Parsed, parseJSON(Request));
    KASSAY_LET(Spec, decode<ExtensionSpec>(Parsed));
    KASSAY_TRY(Kassay.send(Spec));
    KASSAY_LET(Reply, Kassay.receive<BuildReply>());
    return printJSON(encode(Reply));
  }

  Expected<Done> load() {
    Source = Run.Torch.load(printJSON(encode(Job.Problem)));
    auto Build = [this](const std::string &Spec) {
      Expected<std::string> Reply = build(Spec);
      return Reply ? *Reply
                   : printJSON(encode(
                         BuildReply{.Errors = toString(Reply.takeError())}));
    };
    KASSAY_TRY(Run.adopt([&] {
      return Source->submission(printJSON(encode(Job.Submission)), Build);
    }));
    return Done();
  }

  Expected<Done> handle(const Order &Request) {
    switch (Request.What) {
    case Order::RestoreState:
      State.restore(Run.Torch);
      break;
    case Order::ReleaseCache:
      Outputs.clear();
      Run.Subject->dropOutput();
      Run.Torch.releaseCache();
      break;
    case Order::StartTiming:
      KASSAY_TRY(Run.startTiming());
      break;
    }
    return finish();
  }

  Expected<Done> handle(const Share &Request) {
    KASSAY_TRY(Run.Dev->map(std::move(Attachment), Request.Bytes)
                   .moveInto(Buffers[Request.Which]));
    return Done();
  }

  std::vector<Tensor> locate(Buffer Which, ArrayRef<Placed> Tensors) {
    std::vector<Tensor> Located(Tensors.begin(), Tensors.end());
    for (size_t I = 0; I < Tensors.size(); ++I)
      Located[I].Storage = Buffers[Which]->data() + Tensors[I].Position;
    return Located;
  }

  Expected<PairState::Answer> handle(const PairState &Request) {
    Pairing Paired =
        State.pair(Run.Torch, locate(Buffer::State, Request.Tensors),
                   Run.Subject->state());
    KASSAY_TRY(Run.Dev->synchronize());
    Buffers.erase(Buffer::State);
    return PairState::Answer{Paired};
  }

  Expected<Call::Answer> handle(const Call &Request) {
    Outputs.clear();
    Run.Subject->bind(
        {Request.Skeleton, locate(Buffer::Inputs, Request.Tensors)});
    Call::Answer Answer;
    startRecordingLaunches();
    KASSAY_TRY(Run.call(Request.Seed, &Answer.Activities).moveInto(Outputs));
    Answer.Recorded = stopRecordingLaunches();
    for (const Tensor &Output : Outputs)
      Answer.Outputs.push_back({Output});
    return Answer;
  }

  Expected<Done> handle(const Fetch &Request) {
    KASSAY_TRY(Run.Dev->copy(Buffers[Buffer::Window]->data(),
                             Outputs[Request.Output].data() + Request.Begin,
                             Request.Bytes));
    return finish();
  }

  Expected<Done> handle(const Yield &Request) {
    if (!Pinned)
      Pinned.emplace(Request.Core);
    return Done();
  }

  Expected<Done> handle(const Arm &Request) {
    Outputs.clear();
    KASSAY_TRY(Run.arm(Request.Under));
    return Done();
  }

  Expected<Time::Answer> handle(const Time &) {
    KASSAY_LET(Milliseconds, Run.time());
    return Time::Answer{Milliseconds};
  }

  Expected<StopTiming::Answer> handle(const StopTiming &Request) {
    Pinned.reset();
    KASSAY_LET(Activities, Run.stopTiming(Request.Calls));
    return StopTiming::Answer{std::move(Activities)};
  }

  Expected<Count::Answer> handle(const Count &) {
    Outputs.clear();
    Expected<Counters> Counted = Run.count();
    return Count::Answer{Counted ? *Counted
                                 : Counters{toString(Counted.takeError())}};
  }

  const PlayerJob &Job;
  Runner Run;
  Channel &Kassay, &Referee;
  std::unique_ptr<Problem> Source;
  Weights State;
  std::map<Buffer, std::unique_ptr<SharedMemory>> Buffers;
  std::vector<Tensor> Outputs;
  Descriptor Attachment;
  std::optional<CorePin> Pinned;
};

} // namespace

Error runPlayer(Framework &Torch, Channel &Kassay, Channel &Referee) {
  KASSAY_LET(Job, Kassay.receive<PlayerJob>());
  Started Hello;
  auto Open = [&]() -> Expected<Runner> {
    KASSAY_TRY(enterSandbox(Job.Sandbox).moveInto(Hello.Sandbox));
    if (::chdir(Job.Sandbox.Scratch.c_str()) != 0)
      return systemError("cannot enter " + Job.Sandbox.Scratch);
    if (!Hello.Sandbox.confines() && !Job.AllowUnconfined)
      return fail("this machine cannot confine a submission, for want of {0}; "
                  "--allow-unconfined runs it all the same",
                  Hello.Sandbox.missing());
    return Runner::open(Torch, Job.Problem.Device);
  };
  Expected<Runner> Run = Open();
  if (!Run) {
    Hello.Broken = toString(Run.takeError());
    return Referee.send(Hello);
  }
  Hello.Untraced = Run->Untraced;
  KASSAY_TRY(Referee.send(Hello));
  // Never destroyed: that would run the submission's finalisers.
  auto *Serving = new Player(Job, std::move(*Run), Kassay, Referee);
  return Serving->serve();
}

} // namespace kassay
