// The closed form of a loop. A front end walks the body twice: once on
// tentative values, which shows how each variable changes, and then for any one
// turn.

#ifndef KASSAY_LIB_PROVER_RECURRENCE_H
#define KASSAY_LIB_PROVER_RECURRENCE_H

#include "Builder.h"

namespace kassay::prover {

/// The end of one turn.
struct Lap {
  /// Whether there is another, the guard at the start included.
  Expr GoesOn;
  Exprs Next;
};

class Recurrence {
public:
  /// Walks the body from the given values. The builder has the guard.
  using Body = llvm::function_ref<Lap(ArrayRef<Expr>)>;

  /// Makes the first walk. \p Bits is the width of each variable, or 0 for one
  /// that is no integer. The caller is to rewind the builder afterwards.
  Recurrence(Builder &B, ArrayRef<Expr> Start, ArrayRef<unsigned> Bits,
             Body Walk);

  /// Whether that variable changes by the same amount in each turn.
  bool isAffine(size_t Variable) const { return Steps[Variable].exists(); }
  /// The most times that the loop can go round.
  Int mostTurns() const { return Most; }
  /// Whether any condition of the loop's is not linear in its turn.
  bool isIrregular() const { return !Irregular.empty(); }

  /// Makes the second walk.
  void walk(Body Walk);
  /// What \p E, from the second walk, is in the turn that leaves the loop.
  Expr atExit(Expr E) { return Leaving(E); }
  /// The same for a guard.
  Expr guardAtExit(Expr Guard) {
    return Entry && Leaving(assuming(Guard, Inside));
  }

private:
  bool varies(Expr E) const { return E->Newest >= Birth; }
  void classify(Expr Condition);
  Exprs dependencies(Exprs Roots, bool *IsExchanged = nullptr) const;
  Expr valueIn(Expr Turn, size_t Variable);
  Expr continuesAfter(Expr Turn) const;

  Builder &B;
  Expr Entry, Inside;
  Exprs Start, Changes, Steps;
  llvm::SmallVector<unsigned> Bits;
  unsigned Birth;
  Lap Trial;

  /// The loop goes on after turn k if each Slack + Growth * k is at most zero,
  struct Limit {
    Expr Slack, Growth;
  };
  std::vector<Limit> Limits;
  /// and all of these hold, of which the first is the same in every turn.
  Expr Steady;
  Exprs Irregular;
  Expr Count;
  Int Most = 0;
  Rewriter Leaving;
};

} // namespace kassay::prover

#endif
