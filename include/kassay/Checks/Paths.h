// Questions about the graph of steps that leads to a result.
//
// That something is on the way is claimed along sure edges only. That it is
// absent is claimed only if no edge at all leads to it, and nothing on the way
// was beyond following.

#ifndef KASSAY_CHECKS_PATHS_H
#define KASSAY_CHECKS_PATHS_H

#include "kassay/Checks/Check.h"
#include "llvm/ADT/DenseMap.h"

namespace kassay {

using host::Outcome;
using host::Step;
using host::Topic;
using StepTest = llvm::function_ref<bool(const Step &)>;

enum class Edges {
  /// What a value is made from, on the sides that an empty environment takes.
  Sure,
  /// Those, and what it merely may be.
  Usual,
  /// Those, on every side, and what decides between the sides.
  Any
};

/// Everything that leads to a step, the nearest first.
class Ancestry {
public:
  /// \p Follows, if given, can hold the search back from a step.
  Ancestry(const Step *Root, Edges Along, StepTest Follows = nullptr);

  ArrayRef<const Step *> steps() const { return Order; }
  bool contains(const Step *S) const { return Next.contains(S); }
  const Step *find(StepTest Wanted) const;
  /// The steps from \p Source to the root.
  std::vector<const Step *> pathFrom(const Step *Source) const;

private:
  std::vector<const Step *> Order;
  llvm::DenseMap<const Step *, const Step *> Next;
};

/// Which steps have something behind them however the branches go.
class Always {
public:
  /// Only the branches that \p Doubted accepts can go against it.
  Always(const host::Flows &Flow, StepTest Wanted, StepTest Doubted);

  bool holds(const Step *S) const { return Holds[S->Number]; }
  /// The branch behind \p Root that has it on one side only, if there is one.
  const Step *culprit(const Step *Root) const;

private:
  std::vector<bool> Holds;
};

inline auto isKind(Step::Form Kind) {
  return [Kind](const Step &S) { return S.Kind == Kind; };
}

/// The value of argument \p Index in that call, or what may be it.
inline auto isFreshInput(unsigned Index, unsigned Call) {
  return [=](const Step &S) {
    return S.Call == Call && (S.Kind == Step::Opaque ||
                              (S.Kind == Step::Input && S.Index == Index));
  };
}

/// Which steps have that value behind them, whichever way any branch goes.
Always alwaysFresh(const host::Flows &Flow, unsigned Index, unsigned Call);
/// Whether a graph is replayed, and some kernel reads argument \p Index on
/// every path. Which graph goes with which output is not followed, so the
/// result may then be fresh without seeming so.
bool mayBeReplayed(const host::Flows &Flow, const Outcome &Result,
                   unsigned Index);
bool comesFrom(const Step *Root, Step::Form Kind);
/// The first thing \p About which \p Root surely comes from.
const Step *sourceAbout(const Step *Root, Topic About);
/// Whether it is a library's operator that works on what the call was given.
bool isLibraryWork(const Step &S);
/// The ancestry of a result, if absence from it means anything.
std::optional<Ancestry> wholeAncestry(const Outcome &Result);

/// Notes for the steps of \p Path that do something, and then for the return.
std::vector<Note> explain(const Subject &Input, ArrayRef<const Step *> Path,
                          const Outcome *Result = nullptr);
/// The same for where \p Result comes from, by a shortest way from an argument.
std::vector<Note> explain(const Subject &Input, const Outcome &Result);

} // namespace kassay

#endif
