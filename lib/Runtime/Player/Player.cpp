// A player holds one model, and does with it what the referee asks.

#include "Emulator/Emulator.h"
#include "LaunchLayer.h"
#include "Profiling.h"
#include "Roles.h"
#include "Runner.h"
#include "TorchDevice.h"
#include "Weights.h"
#include "kassay/Core/Extension.h"
#include <unistd.h>

namespace kassay {

using namespace message;

namespace {

class Player {
public:
  /// Without \p Kassay it holds the reference.
  Player(Framework &Torch, std::unique_ptr<Device> Dev,
         const ProblemOptions &Assigned, const PlayerJob &Job, Channel *Kassay,
         Channel &Referee)
      : Assigned(Assigned), Job(Job),
        Run(Torch, std::move(Dev), Assigned.Device.isCuda()), Kassay(Kassay),
        Referee(Referee) {}

  Error serve(Started Hello) {
    Hello.Untraced = Run.Untraced;
    if (Assigned.KeepsLines && Kassay)
      Run.keepLines();
    KASSAY_TRY(Referee.send(Hello));
    while (true) {
      KASSAY_LET(Request, Referee.receive());
      Attachment = std::move(Request.Attachment);
      KASSAY_TRY(guard([&] {
        return dispatch<Call, Arm, TimeUpstream, Order, Export, Describe, Load,
                        Inspect, PackState, PairState, ShareInputs, Calibrate,
                        StopRecording, Count, Rehearse, PlanCounters,
                        ProfileKernels, ProfileCode, Repeat, Weigh,
                        FindCeilings>(Request);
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
    Descriptor Enclosed = std::exchange(Enclosure, Descriptor());
    return Answer ? Referee.send(*Answer, Never, Enclosed.get())
                  : Answer.takeError();
  }

  template <typename T, typename... Rest> Error dispatch(const Message &M) {
    if constexpr (sizeof...(Rest) > 0)
      if (!M.is<T>())
        return dispatch<Rest...>(M);
    KASSAY_LET(Request, M.as<T>());
    return answer(handle(Request));
  }

  static FailureKind kindOf(Error &E) {
    return E.isA<BadAccessError>()               ? FailureKind::BadAccess
           : E.isA<emulator::UnsupportedError>() ? FailureKind::Unsupported
                                                 : FailureKind::Exception;
  }

  Trace recorded() {
    Trace Seen = stopRecordingLaunches();
    Seen.Faults = Run.Dev->faults();
    return Seen;
  }

  Error report(Error E) {
    FailureKind Kind = kindOf(E);
    return Referee.send(Failure{Kind, toString(std::move(E)), recorded()});
  }

  Error report(const Raised &Exception) {
    // A fault surfaces in whichever call of torch's comes next.
    Error Fault = Run.Dev->synchronize();
    if (kindOf(Fault) != FailureKind::Exception)
      return report(std::move(Fault));
    consumeError(std::move(Fault));
    return Referee.send(Failure{
        parseEnum<FailureKind>(Exception.Kind).value_or(FailureKind::Exception),
        Exception.Message, recorded()});
  }

  /// An empty request ends the build that the last one began.
  Expected<std::string> build(const std::string &Request) {
    KASSAY_TRY(Referee.send(Building{!Request.empty()}));
    if (Request.empty())
      return "";
    KASSAY_LET(Spec, decodeText<ExtensionSpec>(Request));
    KASSAY_TRY(Kassay->send(Spec));
    KASSAY_LET(Reply, Kassay->receive<BuildReply>());
    return printJSON(encode(Reply));
  }

  BuildService builder() {
    return [this](const std::string &Spec) {
      Expected<std::string> Reply = build(Spec);
      return Reply ? *Reply
                   : printJSON(encode(
                         BuildReply{.Errors = toString(Reply.takeError())}));
    };
  }

  Expected<Rehearsal> handle(const Rehearse &Request) {
    emulator::Emulator &Emulator = emulator::Emulator::get();
    Emulator.Rehearses = true;
    Emulator.reset();
    ProblemOptions Sized = Assigned;
    Sized.Overrides = Request.Overrides;
    startRecordingLaunches(/*WithArguments=*/false);
    KASSAY_LET(
        Seen, decodeText<Rehearsal>(Run.Torch.rehearse(
                  printJSON(encode(Sized)), printJSON(encode(Construction())),
                  Kassay ? printJSON(encode(Job.Submission)) : "", builder())));
    Error Fault = Run.Dev->synchronize();
    if (FailureKind Kind = kindOf(Fault);
        Fault && (!Seen.Failure || Kind != FailureKind::Exception)) {
      Seen.Failure = Kind;
      Seen.Message = toString(std::move(Fault));
    } else {
      consumeError(std::move(Fault));
    }
    Seen.Work = Emulator.Work;
    Seen.Recorded = recorded();
    return Seen;
  }

  Expected<Done> handle(const Load &Request) {
    if (!Source)
      Source = Run.Torch.load(printJSON(encode(Assigned)));
    std::string How = printJSON(encode(Request));
    KASSAY_TRY(Run.adopt([&] {
      return Kassay ? Source->submission(How, printJSON(encode(Job.Submission)),
                                         builder())
                    : Source->reference(How);
    }));
    return Done();
  }

  Expected<Done> handle(const Order &Request) {
    KASSAY_TRY(Run.Dev->synchronize());
    if (Request.What == Order::ReleaseCache)
      Run.releaseCache();
    else if (Request.What == Order::RestoreCache)
      Run.restoreCache();
    else if (Request.What == Order::Suppress)
      KASSAY_TRY(Run.suppressOwnKernels());
    else if (Request.What == Order::Restore)
      KASSAY_TRY(Run.restoreOwnKernels());
    else if (Request.What != Order::Synchronize)
      KASSAY_TRY(Run.startRecording(Request.What == Order::Learn));
    return Done();
  }

  Expected<Inspect::Answer> handle(const Inspect &) {
    return decodeText<Inspect::Answer>(Run.Subject->traits());
  }

  Expected<PackState::Answer> handle(const PackState &) {
    Parcel Copy(*Run.Dev);
    KASSAY_TRY(Copy.arrange(Run.Subject->state()));
    KASSAY_TRY(Copy.write());
    KASSAY_TRY(Run.Dev->synchronize());
    KASSAY_TRY(Copy.memory()->share().moveInto(Enclosure));
    return PackState::Answer{Copy.tensors(), Copy.memory()->size()};
  }

  Expected<PairState::Answer> handle(const PairState &Request) {
    KASSAY_LET(Memory,
               Run.Dev->map(std::move(Attachment), Request.State.Bytes));
    PairState::Answer Paired =
        pairWeights(Run.Torch.math(), *Run.Subject,
                    locate(Request.State.Tensors, *Memory), Request);
    KASSAY_TRY(Run.Dev->synchronize());
    return Paired;
  }

  Expected<Done> handle(const ShareInputs &Request) {
    KASSAY_TRY(Run.mapInputs(std::move(Attachment), Request.Bytes));
    return Done();
  }

  Expected<Export::Answer> handle(const Export &Request) {
    std::shared_ptr<SharedMemory> Memory = Run.segment(Request.Segment);
    if (!Memory)
      return fail("the memory of an output has been freed");
    KASSAY_TRY(Memory->share().moveInto(Enclosure));
    return Export::Answer{Memory->size()};
  }

  Expected<Arm::Answer> handle(const Arm &Request) { return Run.arm(Request); }
  Expected<Call::Answer> handle(const Call &) { return Run.call(); }
  Expected<Describe::Answer> handle(const Describe &) { return Run.describe(); }

  Expected<Calibrate::Answer> handle(const Calibrate &Request) {
    KASSAY_TRY(Run.Dev->mark(Marker::Chore));
    Calibrate::Answer Answer = Run.calibrate(Request);
    KASSAY_TRY(Run.Dev->mark(Marker::End));
    return Answer;
  }

  Expected<TimeUpstream::Answer> handle(const TimeUpstream &Request) {
    KASSAY_LET(Times, Run.timeAsUpstream(Request.Most));
    return TimeUpstream::Answer{std::move(Times)};
  }

  Expected<StopRecording::Answer> handle(const StopRecording &Request) {
    KASSAY_LET(Recorded, Run.stopRecording(Request.Calls));
    return StopRecording::Answer{std::move(Recorded)};
  }

  Expected<Count::Answer> handle(const Count &Request) {
    Expected<Counters> Counted = Run.count(Request.Formats);
    return Count::Answer{Counted ? *Counted
                                 : Counters{toString(Counted.takeError())}};
  }

  template <typename T>
    requires requires(Runner &R, T Request) { profile(R, Request); }
  Expected<typename T::Answer> handle(const T &Request) {
    // The recording of the timed calls, or of the trials, may still be on.
    KASSAY_TRY(Run.stopRecording(/*Calls=*/1).takeError());
    Run.Torch.recordGradients(false);
    return profile(Run, Request);
  }

  const ProblemOptions &Assigned;
  const PlayerJob &Job;
  Runner Run;
  Channel *Kassay, &Referee;
  std::unique_ptr<Problem> Source;
  /// What came with the request, and what is to go with its answer.
  Descriptor Attachment, Enclosure;
};

} // namespace

static Error play(Framework &Torch, const PlayerJob &Job, Channel *Kassay,
                  Channel &Referee,
                  llvm::function_ref<Error(Started &)> Enter) {
  KASSAY_LET(Assigned, Referee.receive<Assign>());
  Assigned.Confined = Kassay != nullptr;
  Started Hello;
  auto Open = [&]() -> Expected<std::unique_ptr<Device>> {
    KASSAY_TRY(Enter(Hello));
    if (Assigned.Emulated)
      return emulator::openEmulatedDevice(Torch, *Assigned.Emulated);
    if (Assigned.Device.isStaged())
      return openTorchDevice(Torch, Assigned.Device);
    KASSAY_LET(Dev, openDevice(Assigned.Device, Assigned.WillCount));
    KASSAY_TRY(Dev->mark(Marker::End));
    return std::move(Dev);
  };
  Expected<std::unique_ptr<Device>> Dev = Open();
  if (!Dev) {
    Hello.Broken = toString(Dev.takeError());
    return Referee.send(Hello);
  }
  // Never destroyed: that would run the submission's finalisers.
  auto *Serving =
      new Player(Torch, std::move(*Dev), Assigned, Job, Kassay, Referee);
  return Serving->serve(Hello);
}

Error runSubmissionPlayer(Framework &Torch, Channel &Kassay, Channel &Referee) {
  KASSAY_LET(Job, Kassay.receive<PlayerJob>());

  return play(Torch, Job, &Kassay, Referee, [&](Started &Hello) -> Error {
    KASSAY_TRY(enterSandbox(Job.Sandbox).moveInto(Hello.Sandbox));
    if (::chdir(Job.Sandbox.Scratch.c_str()) != 0)
      return systemError("cannot enter " + Job.Sandbox.Scratch);
    if (!Hello.Sandbox.confines() && !Job.AllowUnconfined)
      return fail("this machine cannot confine a submission, for want of {0}; "
                  "--allow-unconfined runs it all the same",
                  Hello.Sandbox.missing());
    return Error::success();
  });
}

Error runReferencePlayer(Framework &Torch, Channel &Referee) {

  // A session of its own, as the sandbox has, so that the scheduler treats the
  // two alike.
  return play(Torch, {}, nullptr, Referee, [](Started &) {
    return ::setsid() < 0 ? systemError("setsid") : Error::success();
  });
}

} // namespace kassay
