// The Python process that imports torch and becomes the referee and the
// players.

#ifndef KASSAY_LIB_DRIVER_SERVER_H
#define KASSAY_LIB_DRIVER_SERVER_H

#include "kassay/Core/Extension.h"
#include "kassay/Driver/Session.h"
#include "kassay/Runtime/Jobs.h"
#include <mutex>

namespace kassay {

/// An environment in which the GPU that `--device` names is the only one.
Expected<std::vector<std::string>> environmentFor(StringRef Device);

/// A secret seed, from the operating system.
Expected<uint64_t> drawSeed();

inline Ruling pastDeadline() {
  return {Verdict::Timeout, "it passed its deadline"};
}

class Server {
public:
  using Builder =
      llvm::function_ref<Expected<BuildReply>(const ExtensionSpec &)>;

  static Expected<Server> start(const Session &S, StringRef TorchLibrary,
                                std::vector<std::string> Environment);
  Server(Server &&) = default;
  ~Server() { stop(); }

  /// Comes first. With \p Several, each run then begins with renew().
  void open(bool Several);
  /// In place of that: it is to serve nothing but fork().
  void openAsParent();
  /// One that is open for several runs. It may be called from several threads.
  Expected<Server> fork();
  /// Ends the last run, and has the server fork a referee and players anew.
  Error renew();

  /// A server that has died shows in wait(), so these cannot fail.
  void send(const RefereeJob &Job) { consumeError(Referee.send(Job)); }
  void send(const PlayerJob &Job) { consumeError(Player.send(Job)); }

  /// Serves the player's requests for builds until the referee reports. \p
  /// Until moves on by the time that the referee waits for others.
  Expected<RefereeReport> wait(Builder Build, Deadline &Until);
  /// Whether the last wait() got past the problem's part of the start.
  bool reachedSubmission() const { return HasReachedSubmission; }

  /// After an audit with a Failure, the server may be of no further use.
  Expected<Audit> audit(const AuditJob &Job);

  /// Returns once every process has ended, with the end of what they printed.
  std::string stop();

private:
  Server(Process Child, Channel Referee, Channel Player, Descriptor Printed)
      : Child(std::move(Child)), Referee(std::move(Referee)),
        Player(std::move(Player)), Printed(std::move(Printed)) {}

  void drain();
  ExitStatus endRun();
  Error serveBuild(Builder Build);
  RefereeReport explainSilence();

  Process Child;
  Channel Referee, Player;
  /// To a server of several runs.
  Channel Control;
  bool IsRunning = false, IsFork = false, HasReachedSubmission = false;
  Descriptor Printed;
  std::string Tail;
  unsigned Builds = 0;
  std::unique_ptr<std::mutex> Forking = std::make_unique<std::mutex>();
};

} // namespace kassay

#endif
