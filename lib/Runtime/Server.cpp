#include "Roles.h"
#include "kassay/Runtime/Jobs.h"
#include <csignal>
#include <fcntl.h>
#include <sys/prctl.h>
#include <unistd.h>

namespace kassay {

/// Neither job has been read at the fork, so the player inherits no secret.
static Error forkRoles(Framework &Torch) {
  for (int FD : {RefereeDescriptor, PlayerDescriptor})
    ::fcntl(FD, F_SETFD, FD_CLOEXEC);
  Channel RefereeLine{Descriptor(RefereeDescriptor)};
  Channel PlayerLine{Descriptor(PlayerDescriptor)};
  KASSAY_LET(Between, Channel::createPair());
  int Pid = Torch.fork();
  if (Pid < 0)
    return systemError("fork");
  if (Pid == 0) {
    ::prctl(PR_SET_PDEATHSIG, SIGTERM);
    RefereeLine.close();
    Between.first.close();
    return runPlayer(Torch, PlayerLine, Between.second);
  }
  PlayerLine.close();
  Between.second.close();
  return runReferee(Torch, RefereeLine, std::move(Between.first), Process(Pid));
}

void serve(Framework &Torch) {
  Error Failure = forkRoles(Torch);
  // A closed channel is how either role is told that it is not needed.
  bool Failed = Failure && !Failure.isA<ChannelError>();
  if (Failed)
    llvm::errs() << "kassay: " << Failure << '\n';
  std::fflush(nullptr);
  // Python's and torch's own shutdown take most of a second and do no good.
  ::_exit(Failed);
}

} // namespace kassay
