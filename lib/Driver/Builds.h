// The extensions of one run: those built ahead from the recovered source, and
// those that the player asks for.

#ifndef KASSAY_LIB_DRIVER_BUILDS_H
#define KASSAY_LIB_DRIVER_BUILDS_H

#include "kassay/Driver/Session.h"
#include "kassay/Runtime/Jobs.h"

namespace kassay {

class Builds {
public:
  /// Libraries are put in \p Directory for the player, whose own is \p Scratch.
  /// What is found and how each build went is added to \p Into.
  Builds(const Session &S, AnalysisJob Job, Compiler Builder,
         std::string Directory, std::string Scratch,
         std::vector<BuiltExtension> Ahead, Result &Into)
      : S(S), Job(std::move(Job)), Builder(Builder),
        Directory(std::move(Directory)), Scratch(std::move(Scratch)),
        Known(std::move(Ahead)), Into(Into) {}

  Expected<BuildReply> serve(const ExtensionSpec &Spec, Deadline &Until);
  /// A new player will ask for the same again.
  void forgetRun() {
    Replies.clear();
    Into.Run->Builds.clear();
  }

  /// Why --compiler fast could not build one, if so.
  std::optional<std::string> Refused;
  /// The answers so far, and the requests that were not foreseen.
  std::vector<BuildReply> Replies;
  std::vector<ExtensionSpec> Unforeseen;
  bool HasUnforeseenKernels = false;

private:
  Expected<BuildReply> answer(const ExtensionSpec &Spec, Deadline &Until);
  Expected<BuiltExtension> find(const ExtensionSpec &Spec, Deadline &Until);
  Expected<std::string> publish(const BuiltExtension &Built);

  const Session &S;
  AnalysisJob Job;
  Compiler Builder;
  std::string Directory, Scratch;
  std::vector<BuiltExtension> Known;
  Result &Into;
};

} // namespace kassay

#endif
