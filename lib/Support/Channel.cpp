#include "kassay/Support/Channel.h"
#include "llvm/ADT/SmallVector.h"
#include <poll.h>
#include <sys/socket.h>

namespace kassay {

char ChannelError::ID;

void ChannelError::log(llvm::raw_ostream &OS) const {
  OS << (Why == Closed ? "the other process has ended" : "no answer in time");
}

std::error_code ChannelError::convertToErrorCode() const {
  return llvm::inconvertibleErrorCode();
}

Expected<size_t> waitForAny(ArrayRef<int> FDs, short Events, Deadline Until) {
  llvm::SmallVector<pollfd> Polls;
  for (int FD : FDs)
    Polls.push_back({FD, Events, 0});
  while (true) {
    int64_t Left =
        std::chrono::ceil<std::chrono::milliseconds>(Until - Clock::now())
            .count();
    int Ready = ::poll(Polls.data(), Polls.size(),
                       static_cast<int>(std::clamp<int64_t>(Left, 0, 60'000)));
    if (Ready < 0 && errno != EINTR)
      return systemError("poll");
    for (size_t I = 0; Ready > 0 && I < Polls.size(); ++I)
      if (Polls[I].revents)
        return I;
    if (Left <= 0)
      return llvm::make_error<ChannelError>(ChannelError::TimedOut);
  }
}

Expected<std::pair<Channel, Channel>> Channel::createPair() {
  int FDs[2];
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, FDs) != 0)
    return systemError("socketpair");
  return std::pair(Channel(Descriptor(FDs[0])), Channel(Descriptor(FDs[1])));
}

namespace {
/// One piece of a message, with room for one descriptor.
struct Envelope {
  Envelope(char *Data, size_t Size) : Bytes{Data, Size} {
    Header.msg_iov = &Bytes;
    Header.msg_iovlen = 1;
  }
  void openControl() {
    Header.msg_control = Control;
    Header.msg_controllen = CMSG_LEN(sizeof(int));
  }

  iovec Bytes;
  msghdr Header = {};
  alignas(cmsghdr) char Control[CMSG_SPACE(sizeof(int))] = {};
};
} // namespace

/// After a transfer that moved nothing: waits, or says why not to.
static Error awaitProgress(int FD, ssize_t Result, short Events,
                           Deadline Until) {
  if (Result < 0 && (errno == EAGAIN || errno == EINTR))
    return waitForAny(FD, Events, Until).takeError();
  return llvm::make_error<ChannelError>(ChannelError::Closed);
}

// A frame is a 32-bit length, the type, a newline and the body.
Error Channel::write(StringRef Type, const json::Value &Body, Deadline Until,
                     int Attachment) {
  std::string Frame = format("____{0}\n{1}", Type, Body);
  if (Frame.size() > MaxMessageBytes)
    return fail("a '{0}' message of {1} bytes is too long", Type, Frame.size());
  uint32_t Size = Frame.size() - sizeof(Size);
  std::memcpy(Frame.data(), &Size, sizeof(Size));

  for (size_t Done = 0; Done < Frame.size();) {
    Envelope Piece(Frame.data() + Done, Frame.size() - Done);
    if (Done == 0 && Attachment >= 0) {
      Piece.openControl();
      cmsghdr *Rights = CMSG_FIRSTHDR(&Piece.Header);
      *Rights = {CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS};
      std::memcpy(CMSG_DATA(Rights), &Attachment, sizeof(int));
    }
    ssize_t Sent =
        ::sendmsg(Socket.get(), &Piece.Header, MSG_NOSIGNAL | MSG_DONTWAIT);
    if (Sent > 0)
      Done += Sent;
    else
      KASSAY_TRY(awaitProgress(Socket.get(), Sent, POLLOUT, Until));
  }
  return Error::success();
}

Error Channel::read(char *Into, size_t Size, Deadline Until,
                    Descriptor &Attachment) {
  for (size_t Done = 0; Done < Size;) {
    Envelope Piece(Into + Done, Size - Done);
    Piece.openControl();
    ssize_t Got =
        ::recvmsg(Socket.get(), &Piece.Header, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
    if (Got <= 0) {
      KASSAY_TRY(awaitProgress(Socket.get(), Got, POLLIN, Until));
      continue;
    }
    Done += Got;
    cmsghdr *Rights = CMSG_FIRSTHDR(&Piece.Header);
    if (Rights && Rights->cmsg_type == SCM_RIGHTS) {
      int FD;
      std::memcpy(&FD, CMSG_DATA(Rights), sizeof(FD));
      Attachment = Descriptor(FD);
    }
  }
  return Error::success();
}

Expected<Message> Channel::receive(Deadline Until) {
  Message Result;
  uint32_t Size = 0;
  KASSAY_TRY(read(reinterpret_cast<char *>(&Size), sizeof(Size), Until,
                  Result.Attachment));
  if (Size > MaxMessageBytes)
    return fail("a message of {0} bytes is too long", Size);
  std::string Frame(Size, '\0');
  KASSAY_TRY(read(Frame.data(), Size, Until, Result.Attachment));
  auto [Type, Text] = StringRef(Frame).split('\n');
  KASSAY_LET(Body, parseJSON(Text));
  Result.Type = Type;
  Result.Body = std::move(Body);
  return Result;
}

} // namespace kassay
