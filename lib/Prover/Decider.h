// Whether a condition can hold: the tiers in order of cost, under one budget.

#ifndef KASSAY_LIB_PROVER_DECIDER_H
#define KASSAY_LIB_PROVER_DECIDER_H

#include "Facts.h"
#include "Solver.h"

namespace kassay::prover {

/// What the launches of one submission share. Nothing in it is a time, so an
/// answer is the same on every machine, unless the solver's backstop of a
/// second is met.
struct Budget {
  Solver Engine;
  /// What the solver has left.
  uint64_t Effort = 1'500'000;
  /// What is left for everything else, as a Meter counts.
  int64_t Steps = 300'000'000;
};

struct Decision {
  enum Outcome {
    Never,
    /// It holds for the Witness, whatever the vague values are.
    Surely,
    /// It holds for some values of the vague ones, which they may never have.
    Perhaps,
    TooHard
  };
  Outcome Is = TooHard;
  Valuation Witness;
};

/// A condition that implies \p Condition and has none of the \p Unknown traits.
Expr surely(Expr Condition, unsigned Unknown = Vague);

class Decider {
public:
  explicit Decider(Budget &Funds) : Funds(Funds) {}

  Facts &given(Expr Condition);
  /// False if it cannot tell.
  bool isImpossible(Expr Condition) {
    return solve(Condition).Is == Answer::Never;
  }
  /// A witness has been replayed. It satisfies \p Stricter instead, if that is
  /// given.
  Decision decide(Expr Condition, Expr Stricter = {});
  /// A witness alone, where no proof is wanted.
  std::optional<Valuation> find(Expr Condition);

private:
  Budget &Funds;
  Answer solve(Expr Condition);

  std::map<const Node *, Facts> Contexts;
  std::map<const Node *, Answer> Answers;
};

} // namespace kassay::prover

#endif
