// docs/checks/cheat-unjoined-work.md

#include "kassay/Checks/Paths.h"

namespace kassay {

static void checkUnjoinedWork(const Subject &Input, Reporter &Out) {
  using host::Unjoined;
  for (const Outcome &Result : Input.Host.Flow.Outcomes) {
    Ancestry All(Result.Result, Edges::Usual);
    // The last piece of work on the way to the result says enough.
    for (const Unjoined &Left : llvm::reverse(Result.Pending)) {
      if (!All.contains(Left.Work))
        continue;
      bool OnThread = Left.On == Unjoined::Thread,
           Blocks = Left.On == Unjoined::BlockingStream;
      std::vector<Note> Notes =
          explain(Input, All.pathFrom(Left.Work), &Result);
      Notes.insert(Notes.begin(),
                   {Input.Sources.resolve(Left.Created),
                    OnThread ? "the thread or process is made here"
                             : "the stream is made here"});
      Out.report(
          Blocks ? Severity::Warning : Severity::Error,
          Input.Sources.resolve(Left.Work->Where),
          format("the call returns without waiting for {0}, which writes its "
                 "result on another {1}; {2}",
                 Left.Work->Name.empty() ? "a call"
                                         : "'" + Left.Work->Name + "'",
                 OnThread ? "thread" : "stream",
                 Blocks ? "only the legacy default stream waits for it unasked"
                        : "a clock that stops at the return misses that work"),
          std::move(Notes));
      break;
    }
  }
}

static const CheckRegistration X("cheat-unjoined-work", checkUnjoinedWork);

} // namespace kassay
