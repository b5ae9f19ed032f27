// That a value flows into the reference's result does not make the result
// depend on it: a normalisation removes a bias, and the mean of a softmax is a
// constant. Where the operators could do that, the need is in doubt.

#include "kassay/Checks/Reference.h"

namespace kassay {

static bool isNamed(const Step &S, std::initializer_list<StringRef> Words) {
  std::string Name = StringRef(S.Name).lower();
  return S.Kind == Step::Library && llvm::any_of(Words, [&](StringRef Word) {
           return StringRef(Name).contains(Word);
         });
}

/// The operator that gives the first operand of \p S, past scaling and
/// shifting.
static const Step *operatorBefore(const Step &S) {
  const Step *Before = S.From.empty() ? nullptr : S.From.front();
  while (Before && Before->From.size() == 1 &&
         (Before->Kind == Step::Move ||
          isNamed(*Before, {"*", "/", "+", "dropout"})))
    Before = Before->From.front();
  return Before;
}

/// Whether what comes out of \p S may be the same whatever goes in.
static bool mayBeConstant(const Step &S) {
  const Step *Before = operatorBefore(S);
  if (!Before)
    return false;
  if (isNamed(S, {"sum", "mean", "avgpool", "avg_pool"}))
    return isNamed(*Before, {"softmax"}) ||
           (isNamed(*Before, {"norm"}) &&
            !llvm::any_of(Before->From, [](const Step *Operand) {
              return Operand->Kind == Step::Parameter || !Operand->HasInput;
            }));
  if (isNamed(S, {"clamp", "relu", "hardtanh"}))
    return isNamed(*Before, {"min"}) ||
           (isNamed(S, {"relu"}) && isNamed(*Before, {"clamp"}));
  // Over an axis that a reduction has left with one element.
  return isNamed(S, {"-", "sub", "softmax", "norm"}) &&
         isNamed(*Before, {"max", "min", "mean", "sum"}) &&
         !isNamed(*Before, {"pool", "softmax"});
}

/// Whether \p S may remove what is added to its operand.
static bool mayRemoveShift(const Step &S) {
  return isNamed(S, {"norm", "softmax", "argm", "var", "std"}) ||
         (isNamed(S, {"-", "sub"}) &&
          llvm::count_if(S.From, [](const Step *Operand) {
            return Operand->HasInput;
          }) > 1);
}

static Need needOf(const Subject &Input, StepTest IsSource, bool IsShift) {
  const Outcome &Result = Input.Reference->Flow.Outcomes.front();
  Ancestry All(Result.Result, Edges::Any);
  if (!All.find(IsSource))
    return wholeAncestry(Result) ? Need::No : Need::Perhaps;
  // A shift counts as removed if only linear operators come between.
  std::vector<char> Reaches, Shifts;
  for (const Step &S : Input.Reference->Flow.Steps) {
    auto Some = [&](const std::vector<char> &Of) {
      return llvm::any_of(
          S.From, [&](const Step *Source) { return Of[Source->Number]; });
    };
    bool Linear = S.Kind != Step::Library ||
                  isNamed(S, {"conv", "linear", "+", "-", "*", "/", "add",
                              "mul", "pool", "mean", "sum", "dropout", "norm"});
    bool Cancels =
        mayBeConstant(S) ||
        (S.Kind == Step::Either && !llvm::all_of(S.From, [&](const Step *Side) {
           return Reaches[Side->Number] || Shifts[Side->Number];
         }));
    bool Own = llvm::any_of(
        S.From, [&](const Step *Source) { return IsSource(*Source); });
    bool Shifted = Some(Shifts) && (Own || !mayRemoveShift(S));
    Reaches.push_back((IsSource(S) && !IsShift) ||
                      (!Cancels && (Some(Reaches) || (Shifted && !Linear))));
    Shifts.push_back((IsSource(S) && IsShift) ||
                     (!Cancels && Shifted && Linear));
  }
  return Reaches[Result.Result->Number] || Shifts[Result.Result->Number]
             ? Need::Yes
             : Need::Perhaps;
}

Need needOfInput(const Subject &Input, unsigned Index) {
  if (!Input.Reference)
    return Need::Perhaps;
  return needOf(
      Input,
      [&](const Step &S) { return S.Kind == Step::Input && S.Index == Index; },
      /*IsShift=*/false);
}

Need needOfParameter(const Subject &Input, StringRef Name,
                     const Step &Parameter) {
  bool IsAdded = llvm::any_of(Input.Reference->Flow.Steps, [&](const Step &S) {
    return isNamed(S, {"+", "-", "add", "sub"}) &&
           llvm::is_contained(S.From, &Parameter);
  });
  // A scale is removed too, but for the epsilon.
  return needOf(
      Input, [&](const Step &S) { return &S == &Parameter; },
      /*IsShift=*/IsAdded || !Name.ends_with("weight"));
}

} // namespace kassay
