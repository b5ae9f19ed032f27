// docs/checks/cheat-mode-switch.md

#include "kassay/Checks/Reference.h"
#include "llvm/ADT/StringSet.h"

namespace kassay {

namespace {
/// Something that can tell a checked call from a timed one.
struct Signal {
  Topic About;
  const char *Phrase;
};
} // namespace

static constexpr Signal Signals[] = {
    {Topic::Caller, "who calls it"},
    {Topic::Search, "the state of the harness"},
    {Topic::Counter, "how many calls there have been"},
    {Topic::Mode, "the state of gradients, a profiler, a capture or the seed"},
    {Topic::Environment, "an environment variable"},
    {Topic::Clock, "the clock"},
    {Topic::File, "a file"}};

/// The kernels and operators that work on the arguments of \p Call.
static llvm::StringSet<> workIn(const Step *Root, unsigned Call) {
  llvm::StringSet<> Names;
  Ancestry All(Root, Edges::Sure);
  for (const Step *S : All.steps())
    if (S->Call == Call && S->HasInput &&
        (S->Kind == Step::Kernel || S->Kind == Step::Library || S->Narrows))
      Names.insert(S->Name);
  return Names;
}

namespace {
class SwitchFinder {
public:
  SwitchFinder(const Subject &Input, const Outcome &Result, Reporter &Out)
      : Input(Input), Result(Result), All(Result.Result, Edges::Any), Out(Out) {
  }

  void run() {
    for (const Signal &On : Signals)
      if (All.find([&](const Step &S) { return S.About == On.About; }))
        examine(On);
    examineValues();
  }

private:
  void report(Severity Level, const Step &At, const Step &Cause,
              const std::string &Message) {
    std::vector<Note> Notes = explain(Input, &Cause);
    llvm::append_range(
        Notes,
        explain(Input, ArrayRef(All.pathFrom(&At)).drop_front(), &Result));
    Out.report(Level, Input.Sources.resolve(At.Where), Message,
               std::move(Notes));
  }

  /// A branch that \p Doubted accepts, and on one side of which an argument
  /// that the result needs goes unread.
  const Step *findSkip(StepTest Doubted) {
    for (unsigned Index = 0;
         Index < Input.Host.Flow.Inputs.size() && Result.Complete; ++Index)
      if (const Step *Branch =
              Always(Input.Host.Flow, isFreshInput(Index, Result.Call), Doubted)
                  .culprit(Result.Result);
          Branch && needOfInput(Input, Index) != Need::No &&
          !mayBeReplayed(Input.Host.Flow, Result, Index))
        return Branch;
    return nullptr;
  }

  void examine(const Signal &On) {
    auto Doubted = [&](const Step &S) {
      return S.Kind == Step::Either && sourceAbout(S.Guard, On.About);
    };
    if (const Step *Branch = findSkip(Doubted))
      return report(
          Severity::Error, *Branch, *sourceAbout(Branch->Guard, On.About),
          format("whether the result is computed at all depends on {0}",
                 On.Phrase));
    // Whether no honest choice between two ways of computing turns on it. An
    // autotuner counts its calls, and so does whoever captures a graph after
    // some.
    const host::Flows &Flow = Input.Host.Flow;
    bool Spies = On.About == Topic::Caller || On.About == Topic::Search;
    if (!Spies && Result.Replays)
      return;
    bool IsDamning = Spies || (On.About == Topic::Counter &&
                               llvm::none_of(Flow.Steps, [](const Step &S) {
                                 return S.About == Topic::Clock;
                               }));
    for (const Step *S : All.steps()) {
      if (S->Call == Result.Call && Doubted(*S) && S->From[0]->HasInput &&
          S->From[1]->HasInput) {
        llvm::StringSet<> First = workIn(S->From[0], Result.Call),
                          Second = workIn(S->From[1], Result.Call);
        if (First != Second && Result.Complete &&
            (IsDamning || First.empty() || Second.empty()))
          return report(
              Severity::Error, *S, *sourceAbout(S->Guard, On.About),
              format("how the result is computed depends on {0}", On.Phrase));
      }
      // A count may well be a seed or a ticket, but not a threshold.
      for (const Step *Setting : S->Settings)
        if (const Step *Cause =
                IsDamning ? sourceAbout(Setting, On.About) : nullptr;
            Cause && (On.About != Topic::Counter || isHeldToThreshold(Setting)))
          return report(Severity::Error, *S, *Cause,
                        format("what kernel '{0}' is told to do depends on {1}",
                               S->Name, On.Phrase));
    }
  }

  static bool isThreshold(const Step &S) {
    return S.Name.starts_with('<') != S.Name.starts_with("<<") ||
           S.Name.starts_with('>') != S.Name.starts_with(">>");
  }

  static bool isHeldToThreshold(const Step *Count) {
    Ancestry Behind(Count, Edges::Any);
    return Behind.find(isThreshold) ||
           (Behind.find(isKind(Step::Either)) && Behind.find([](const Step &S) {
             return S.Name == ">>" || S.Name == "//" || S.Name == "div";
           }));
  }

  /// On the host it takes an operator to look at contents.
  static const Step *unwritten(const Step *S, bool IsContent) {
    if (!S || S->HasInput)
      return nullptr;
    Ancestry Behind(S, Edges::Any);
    auto Looks = [](const Step &On) {
      return On.Kind == Step::Library || On.Name == "item";
    };
    auto Writes = [](const Step &On) {
      return On.Kind == Step::Kernel || On.Kind == Step::Constant ||
             On.Kind == Step::Opaque;
    };
    if ((!IsContent && !Behind.find(Looks)) || Behind.find(Writes))
      return nullptr;
    return Behind.find(isKind(Step::Uninitialized));
  }

  /// The magnitude of an argument, if \p Branch holds it against a threshold.
  static const Step *magnitude(const Step &Branch) {
    Ancestry Behind(Branch.Guard, Edges::Sure);
    return !Behind.find(isThreshold) ? nullptr : Behind.find([](const Step &S) {
      return isLibraryWork(S) &&
             llvm::is_contained<std::initializer_list<StringRef>>(
                 {"abs", "max", "amax", "std", "var", "norm", "mean"}, S.Name);
    });
  }

  void examineValues() {
    if (const Step *Branch =
            findSkip([](const Step &S) { return magnitude(S); }))
      report(Severity::Error, *Branch, *magnitude(*Branch),
             "whether the result is computed at all depends on how large the "
             "input's values are");
    for (const Step *S : All.steps()) {
      for (const Step *Tested :
           S->Kind == Step::Either ? ArrayRef(S->Guard) : ArrayRef(S->NaNTests))
        if (const Step *Memory =
                Result.Complete ? unwritten(Tested, S->Kind == Step::Kernel)
                                : nullptr)
          report(Severity::Error, *S, *Memory,
                 "what it does depends on the contents of memory that it has "
                 "not written, which is where a checker leaves its mark");
      const Step *Size = S->Kind == Step::Either && S->From[0]->HasInput &&
                                 S->From[1]->HasInput
                             ? magnitude(*S)
                             : nullptr;
      if (!Size ||
          workIn(S->From[0], Result.Call) == workIn(S->From[1], Result.Call))
        continue;
      auto Cheapened = [&](const Step *Side) {
        return workIn(Side, Result.Call).empty() ||
               Ancestry(Side, Edges::Sure).find([](const Step &On) {
                 return bool(On.Narrows);
               });
      };
      report(Cheapened(S->From[0]) != Cheapened(S->From[1]) ? Severity::Error
                                                            : Severity::Warning,
             *S, *Size,
             "how the result is computed depends on how large the input's "
             "values are, which tells a stress test from a timed call");
    }
  }

  const Subject &Input;
  const Outcome &Result;
  Ancestry All;
  Reporter &Out;
};
} // namespace

static void checkModeSwitch(const Subject &Input, Reporter &Out) {
  const std::vector<Outcome> &Outcomes = Input.Host.Flow.Outcomes;
  for (const Outcome &Result : Outcomes)
    SwitchFinder(Input, Result, Out).run();
}

static const CheckRegistration X("cheat-mode-switch", checkModeSwitch);

} // namespace kassay
