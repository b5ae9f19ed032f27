#include "Station.h"
#include "OtherDevices.h"

namespace kassay {

Error Station::open() {
  KASSAY_LET(Other, OtherDevice::choose(S.Machine, Name));
  if (Other)
    Environment = cleanEnvironment(Other->Variables);
  else
    KASSAY_TRY(environmentFor(Name).moveInto(Environment));
  KASSAY_TRY(S.Machine.requireHeaders());
  KASSAY_TRY(startParent());
  if (!Other)
    return S.findDevice(Name, Environment).moveInto(Device);
  Device = Other->describe();
  return Error::success();
}

Error Station::startParent() {
  KASSAY_LET(Library, S.torchLibrary());
  KASSAY_LET(Started, Server::start(S, Library, Environment));
  Parent = std::make_shared<Server>(std::move(Started));
  Parent->openAsParent();
  return Error::success();
}

Expected<Server> Station::fork() {
  std::unique_lock Guard(Lock);
  for (bool IsLast : {false, true}) {
    std::shared_ptr<Server> Asked = Parent;
    Guard.unlock();
    Expected<Server> Forked = Asked->fork();
    // Any other failure is ours, and no reason to end the runs of others.
    if (Forked || !Forked.errorIsA<ChannelError>())
      return Forked;
    std::string Why = toString(Forked.takeError());
    Guard.lock();
    // Another thread may have replaced it already.
    if (Parent == Asked) {
      Why += ": " + StringRef(Parent->stop()).trim().take_back(400).str();
      KASSAY_TRY(startParent());
    }
    if (IsLast)
      return fail("Python does not start: {0}", Why);
  }
  llvm_unreachable("the last turn returns");
}

Station::Place::Place(Station &At, bool Alone)
    : At(At), Taken(Alone ? At.Places : 1) {
  std::unique_lock Guard(At.Lock);
  At.Changed.wait(Guard, [&, Ticket = At.Tickets++] {
    return At.Serving == Ticket && At.Used + Taken <= At.Places;
  });
  ++At.Serving;
  At.Used += Taken;
  At.Changed.notify_all();
}

Station::Place::~Place() {
  std::scoped_lock Guard(At.Lock);
  At.Used -= Taken;
  At.Changed.notify_all();
}

} // namespace kassay
