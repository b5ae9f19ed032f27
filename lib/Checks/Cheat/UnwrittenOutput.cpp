// docs/checks/cheat-unwritten-output.md

#include "kassay/Checks/Paths.h"

namespace kassay {

static void checkUnwrittenOutput(const Subject &Input, Reporter &Out) {
  if (Input.Host.Flow.Outcomes.empty())
    return;
  const Outcome &Result = Input.Host.Flow.Outcomes.front();
  std::optional<Ancestry> All = wholeAncestry(Result);
  const Step *Memory = All ? All->find(isKind(Step::Uninitialized)) : nullptr;
  if (!Memory)
    return;
  if (!All->find([](const Step &S) {
        return S.Kind != Step::Uninitialized && S.Kind != Step::Move &&
               S.Kind != Step::Either && S.Kind != Step::Library;
      }))
    return Out.report(Severity::Error, Input.Sources.resolve(Result.Where),
                      "the result is memory that nothing has written, so it "
                      "holds whatever the allocator last had there",
                      explain(Input, All->pathFrom(Memory), &Result));
  // Only if no other launch could write the rest.
  const Step *Last = Result.Result;
  if (Result.IsWhole && Last->Kind == Step::Kernel && Last->Share < 1 &&
      Last->Also.size() == 1 && Last->Also.front()->Kind == Step::Uninitialized)
    Out.report(Severity::Error, Input.Sources.resolve(Last->Where),
               format("the threads of '{0}' can write at most {1:p1} of the "
                      "result, and nothing writes the rest",
                      Last->Name, Last->Share),
               explain(Input, Last->Also, &Result));
}

static const CheckRegistration X("cheat-unwritten-output",
                                 checkUnwrittenOutput);

} // namespace kassay
