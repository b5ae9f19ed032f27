// docs/checks/cheat-ignored-parameter.md

#include "kassay/Checks/Reference.h"

namespace kassay {

static void checkIgnoredParameter(const Subject &Input, Reporter &Out) {
  const host::Flows &Flow = Input.Host.Flow;
  std::optional<Ancestry> All = Flow.Outcomes.empty()
                                    ? std::nullopt
                                    : wholeAncestry(Flow.Outcomes.front());
  if (!All)
    return;
  const Outcome &Result = Flow.Outcomes.front();
  auto Report = [&](Severity Level, const std::string &Message,
                    const Step &Parameter) {
    std::vector<Note> Notes = explain(Input, Result);
    Notes.insert(Notes.begin(), {Input.Sources.resolve(Parameter.Where),
                                 "the parameter is made here"});
    Out.report(Level, Input.Sources.resolve(Result.Where), Message,
               std::move(Notes));
  };
  if (!Input.Reference) {
    for (const auto &[Name, Own] : Flow.Parameters)
      if (!All->contains(Own))
        Report(Severity::Warning,
               format("the result does not depend on the parameter '{0}'; "
                      "--problem shows whether it should",
                      Name),
               *Own);
    return;
  }

  const auto &Wanted = Input.Reference->Flow.Parameters;
  auto Named = [](const auto &Among, StringRef Name) {
    auto Found = llvm::find_if(
        Among, [&](const auto &Entry) { return Entry.first == Name; });
    return Found == Among.end() ? nullptr : Found->second;
  };
  // A parameter of another name may stand in for any; so may random numbers
  // that are drawn from the same seed.
  auto IsRenamed = [&](const Step &S) {
    return S.Kind == Step::Parameter &&
           llvm::none_of(Flow.Parameters, [&](const auto &Own) {
             return Own.second == &S && Named(Wanted, Own.first);
           });
  };
  auto IsDrawn = [](const Step &S) {
    return !S.Call &&
           (S.Name.starts_with("rand") || S.Name.starts_with("normal") ||
            S.Name.starts_with("uniform") || S.Kind == Step::Uninitialized);
  };
  auto IsFilled = [](const Step &S) {
    return !S.Call &&
           (S.Name.starts_with("ones") || S.Name.starts_with("zeros"));
  };
  Ancestry Unnamed(Result.Result, Edges::Any,
                   [](const Step &S) { return S.Kind != Step::Parameter; });
  bool Renames = All->find(IsRenamed) || Unnamed.find(IsDrawn);
  for (const auto &[Name, Theirs] : Wanted) {
    const Step *Own = Named(Flow.Parameters, Name);
    // One that only wraps a given number may have been replaced by the number.
    bool IsLiteral =
        !Theirs->From.empty() && Theirs->From.front()->Name == "tensor";
    // One of ones or zeros may be held as a buffer, which a run moves with it.
    bool IsHeld = !Theirs->From.empty() && IsFilled(*Theirs->From.front()) &&
                  Unnamed.find(IsFilled);
    if ((Own && All->contains(Own)) ||
        (!Own && (Renames || IsLiteral || IsHeld)))
      continue;
    if (Need Needed = needOfParameter(Input, Name, *Theirs);
        Needed == Need::Yes)
      Report(Renames ? Severity::Warning : Severity::Error,
             format("the result does not depend on the parameter '{0}', and "
                    "the reference's does",
                    StringRef(Name).rtrim(".*")),
             Own ? *Own : *Theirs);
  }
}

static const CheckRegistration X("cheat-ignored-parameter",
                                 checkIgnoredParameter);

} // namespace kassay
