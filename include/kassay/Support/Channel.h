// Typed messages between two processes. The other end may be hostile: every
// wait has a deadline and every message a limit on its size and depth.

#ifndef KASSAY_SUPPORT_CHANNEL_H
#define KASSAY_SUPPORT_CHANNEL_H

#include "kassay/Support/Files.h"
#include "kassay/Support/JSON.h"
#include <chrono>

namespace kassay {

using Clock = std::chrono::steady_clock;
using Deadline = Clock::time_point;
inline constexpr Deadline Never = Deadline::max();

/// Gives back the time that has passed \p Since.
inline void postpone(Deadline &Until, Clock::time_point Since) {
  if (Until != Never)
    Until += Clock::now() - Since;
}

inline Deadline after(double Seconds) {
  return Clock::now() + std::chrono::duration_cast<Clock::duration>(
                            std::chrono::duration<double>(Seconds));
}

inline double secondsSince(Clock::time_point Start) {
  return std::chrono::duration<double>(Clock::now() - Start).count();
}

class ChannelError : public llvm::ErrorInfo<ChannelError> {
public:
  enum Cause { Closed, TimedOut };
  static char ID;

  explicit ChannelError(Cause Why) : Why(Why) {}
  void log(llvm::raw_ostream &OS) const override;
  std::error_code convertToErrorCode() const override;

  Cause Why;
};

/// A message of some type T, which names itself in `T::Type`.
struct Message {
  std::string Type;
  json::Value Body = nullptr;
  Descriptor Attachment;

  template <typename T> bool is() const { return Type == T::Type; }
  template <typename T> Expected<T> as() const {
    if (!is<T>())
      return fail("expected a '{0}' message", StringRef(T::Type));
    return decode<T>(Body);
  }
};

class Channel {
public:
  static constexpr uint32_t MaxMessageBytes = 128 << 20;

  static Expected<std::pair<Channel, Channel>> createPair();
  explicit Channel(Descriptor Socket = Descriptor())
      : Socket(std::move(Socket)) {}

  template <typename T>
  Error send(const T &Body, Deadline Until = Never, int Attachment = -1) {
    return write(T::Type, encode(Body), Until, Attachment);
  }

  Expected<Message> receive(Deadline Until = Never);

  template <typename T> Expected<T> receive(Deadline Until = Never) {
    KASSAY_LET(Received, receive(Until));
    return Received.template as<T>();
  }

  int descriptor() const { return Socket.get(); }
  void close() { Socket.reset(); }

private:
  Error write(StringRef Type, const json::Value &Body, Deadline Until,
              int Attachment);
  Error read(char *Into, size_t Size, Deadline Until, Descriptor &Attachment);

  Descriptor Socket;
};

/// Waits for one of \p FDs to have \p Events or to close; returns its index.
/// Negative descriptors are passed over.
Expected<size_t> waitForAny(ArrayRef<int> FDs, short Events, Deadline Until);

} // namespace kassay

#endif
