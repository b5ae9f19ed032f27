#include "Recurrence.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Support/SaveAndRestore.h"

namespace kassay::prover {

/// A thread would take hours over this many.
static constexpr Int MaxTurns = Int(1) << 40;
static constexpr unsigned MaxStepBits = 48;

Recurrence::Recurrence(Builder &B, ArrayRef<Expr> Start,
                       ArrayRef<unsigned> Bits, Body Walk)
    : B(B), Entry(B.Guard), Start(Start), Bits(Bits), Birth(B.Out.Terms.now()),
      Steady(B.number(1)) {
  Algebra &Terms = B.Out.Terms;
  Exprs Values;
  for (auto [First, Width] : llvm::zip(Start, Bits)) {
    Changes.push_back(Terms.variable(
        Range::ofSigned(Width ? std::min(Width + 2, MaxStepBits) : 64),
        Tentative));
    Values.push_back(First + Changes.back());
  }
  B.Turns.push_back(Terms.variable({0, MaxTurns}, Tentative));
  B.forgetContents();
  Trial = Walk(Values);
  B.Turns.pop_back();
  B.Guard = Entry;

  if (Trial.GoesOn.isFalse())
    Trial.Next = Values;
  for (auto [Next, Value, Width] : llvm::zip(Trial.Next, Values, Bits)) {
    Expr Step =
        Width > 1 ? Builder::truncate(Next - Value, Width) : Next - Value;
    bool IsSteady = !varies(Step) && !Step->has(Addressed) &&
                    Step->Values.reach() < power(MaxStepBits);
    Steps.push_back(Step.isFalse() || (IsSteady && Width > 1) ? Step : Expr());
  }
  for (Expr Condition : conjuncts(assuming(Trial.GoesOn, Entry)))
    classify(Condition);

  Count = B.number(MaxTurns);
  for (auto [Slack, Growth] : Limits)
    Count = minimum(Count, quotient(-Slack, Growth) + 1);
  if (B.rangeHere(Count).Low < 0)
    Count = maximum(Count, B.number(0));
  Count = select(Steady, Count, B.number(0));
  Most = std::max<Int>(B.rangeHere(Count).High, 0);
}

void Recurrence::classify(Expr Condition) {
  if (!varies(Condition)) {
    Steady = Steady && Condition;
    return;
  }
  // It is taken that nothing wraps; walk() checks that.
  Rewriter Unwrapped([&](Expr Part) {
    return Part->Kind == Node::Wrap && varies(Part) &&
                   Part->Factors[0] >= power(32)
               ? Unwrapped(Part[0])
               : Expr();
  });
  bool IsUnequal =
      Condition->Kind == Node::Not && Condition[0]->Kind == Node::IsZero;
  if (Condition->Kind != Node::AtMostZero && !IsUnequal)
    return Irregular.push_back(Condition);
  Expr Slack = Unwrapped(IsUnequal ? Condition[0][0] : Condition[0]),
       Growth = B.number(0);
  for (auto [Change, Step] : llvm::zip(Changes, Steps))
    if (Int Factor = Step.exists() ? Linear(Slack).factorOf(Change) : 0) {
      Slack = Slack - Change * Factor;
      Growth = Growth + Step * Factor;
    }
  if (varies(Slack))
    return Irregular.push_back(Condition);

  if (IsUnequal) {
    // `i != n` is `i < n`, if i is sure to meet n.
    if (Growth.constant() && *Growth.constant() < 0)
      std::tie(Slack, Growth) = std::pair(-Slack, -Growth);
    if (!(Growth.constant() > 0) ||
        !B.holdsHere(Slack <= 0 && eq(remainder(Slack, Growth), 0)))
      return Irregular.push_back(Condition);
    Slack = Slack + 1;
  }
  if (Range Growths = B.rangeHere(Growth); Growths.Low >= 1)
    Limits.push_back({Slack, Growth});
  else if (Growths.High <= 0)
    Steady = Steady && Slack <= 0;
  else
    Irregular.push_back(Condition);
}

/// The values from before the loop that \p Roots depend on, in any turn. Sets
/// \p IsExchanged if a value that lanes exchange is on the way.
Exprs Recurrence::dependencies(Exprs Roots, bool *IsExchanged) const {
  llvm::SetVector<const Node *> Found;
  std::vector<bool> Followed(Changes.size());
  llvm::DenseSet<const Node *> Queued;
  while (!Roots.empty())
    visitParts(std::exchange(Roots, {}), [&](Expr Part) {
      size_t Variable = llvm::find(Changes, Part) - Changes.begin();
      if (Variable < Changes.size() && !Followed[Variable]) {
        Followed[Variable] = true;
        Roots.append({Start[Variable], Trial.Next[Variable]});
      }
      if (IsExchanged && Part->Kind == Node::Opaque)
        *IsExchanged |= B.Out.Exchanged.contains(int64_t(Part->Value));
      if (!varies(Part) && Part->Newest != 0)
        Found.insert(Part.node());
      if (Part->Kind != Node::Sum || !varies(Part))
        return varies(Part);
      // What stays the same in a sum counts only as a whole.
      Linear Sum(Part);
      if (Expr Fixed = Sum.only([&](Expr Atom, Int) { return !varies(Atom); })
                           .join(B.Out.Terms);
          Fixed->Newest != 0)
        Found.insert(Fixed.node());
      for (Expr Atom : Part->Operands)
        if (varies(Atom) && Queued.insert(Atom.node()).second)
          Roots.push_back(Atom);
      return false;
    });
  return Exprs(Found.begin(), Found.end());
}

Expr Recurrence::valueIn(Expr Turn, size_t Variable) {
  Expr First = Start[Variable];
  if (isAffine(Variable))
    return First + Steps[Variable] * Turn;
  bool IsExchanged = false;
  Exprs Identity = dependencies({Changes[Variable]}, &IsExchanged);
  Identity.push_back(Turn);
  unsigned Width = Bits[Variable];
  Expr Any = B.Out.Terms.opaque(
      "", Identity,
      Width == 1 ? Range{0, 1} : Range::ofSigned(Width ? Width : 64));
  if (IsExchanged)
    B.Out.Exchanged.insert(int64_t(Any->Value));
  // A pointer that only moves stays with its region.
  Expr Moved = Trial.Next[Variable] - First;
  bool Stays = First->has(Addressed) && !Moved->has(Addressed);
  visitParts(Moved, [&](Expr Part) {
    size_t Other = llvm::find(Changes, Part) - Changes.begin();
    Stays &= Other == Changes.size() || Other == Variable ||
             !Start[Other]->has(Addressed);
    return Stays && !Part->isLeaf();
  });
  if (Stays)
    return First + Any;
  return Width == 1 ? Any >= 1 : Any;
}

Expr Recurrence::continuesAfter(Expr Turn) const {
  Exprs All = {Steady};
  for (auto [Slack, Growth] : Limits)
    All.push_back(Slack + Growth * Turn <= 0);
  return allOf(All);
}

void Recurrence::walk(Body Walk) {
  Algebra &Terms = B.Out.Terms;
  Expr Turn = Terms.variable({0, Most});
  // The limits only tighten, so the turn before speaks for all earlier ones.
  Expr Reached = continuesAfter(Turn - 1);
  if (!B.decided(continuesAfter(B.number(-1))).isTrue())
    Reached = Turn <= 0 || Reached;
  Expr Last = Count;
  if (isIrregular()) {
    Last = minimum(Count, Terms.opaque("", dependencies(Irregular), {0, Most}));
    Reached = Reached && Turn <= Last;
  }
  Exprs Values;
  for (size_t Variable = 0; Variable < Start.size(); ++Variable)
    Values.push_back(valueIn(Turn, Variable));

  B.Guard = Inside = Entry && Reached;
  B.Turns.push_back(Turn);
  B.forgetContents();
  Loc Where = B.Where;
  auto [GoesOn, Next] = Walk(Values);
  B.Where = Where;
  B.forgetContents();
  B.Turns.pop_back();

  B.Guard = GoesOn;
  bool Ends = GoesOn.isFalse() || B.holdsHere(continuesAfter(Turn));
  // The first walk was only a guess.
  bool Keeps = true;
  for (auto [After, Before, Step, Width] : llvm::zip(Next, Values, Steps, Bits))
    if (Step.exists())
      Keeps &= B.holdsHere(eq(
          Builder::truncate(After - Before - Step, Width > 1 ? Width : 64), 0));
  if (!Keeps)
    B.doubt("how a loop's variables change is not modelled");
  B.Out.IsExact &= Keeps;
  B.Guard = Inside && continuesAfter(Turn);
  bool Lasts = isIrregular() || B.holdsHere(assuming(GoesOn, B.Guard));
  if (!Ends || !Lasts)
    B.doubt(GoesOn->has(Vague) ? "how far a loop goes depends on data, or on a "
                                 "value that is not known"
                               : "a loop's counter may wrap around");
  B.Out.IsExact &= Lasts || GoesOn->has(Vague);
  B.Guard = Entry;
  if (!Turn.constant())
    Leaving.replace(Turn, Last);
}

} // namespace kassay::prover
