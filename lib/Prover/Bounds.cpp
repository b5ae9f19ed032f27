// Whether every access lies in its region, and is aligned.

#include "Model.h"
#include <set>

namespace kassay::prover {

/// The integer types that indices are worked out in.
static bool isIndexWrap(Expr Part) {
  return Part->Kind == Node::Wrap && Part->Factors[0] == power(32);
}

/// Whether the value is too large for 32 bits, rather than negative in an
/// unsigned type, which is a mistake of another kind.
static Expr overflows(Expr Wrapped) {
  return !within(Wrapped[0],
                 {Range::ofSigned(32).Low, Wrapped->Value + power(32) - 1});
}

namespace {

class BoundsProver {
public:
  BoundsProver(Model &M, Decider &Oracle, LaunchProof &Out)
      : M(M), Oracle(Oracle), Out(Out) {}

  void check(const Touch &T) {
    const Region &Into = M.Regions[T.Into];
    if (Reported.contains(T.Where) ||
        !Seen.emplace(T.Guard.node(), T.Offset.node(), T.Into, T.Width,
                      T.Alignment)
             .second)
      return;
    if (Into.Given && Into.Given->OnHost) {
      refute(T, Hazard::HostPointer, M.Terms.number(1),
             "the host's memory is touched", [&](Valuation &) {
               return format("{0} '{1}', which is in the host's memory",
                             verbOf(T), Into.Name);
             });
      return;
    }
    if (checkExtent(T, Into) && checkOverflow(T))
      checkAlignment(T, Into);
  }

private:
  /// Returns false if \p Fault surely happens, which is then reported.
  bool refute(const Touch &T, Hazard Kind, Expr Fault,
              const llvm::Twine &Question,
              llvm::function_ref<std::string(Valuation &)> Describe,
              Expr Plainest = {}) {
    if (Oracle.given(T.Guard).range(Fault).High == 0)
      return true;
    Expr Happens = T.Guard && Fault;
    Decision Result = Oracle.decide(Happens);
    if (Result.Is == Decision::Never)
      return true;
    if (Result.Is != Decision::Surely || !M.IsExact) {
      doubt(doubtAbout(Result, T.Where, Question));
      // The index is wrong wherever the code gets there.
      if (!Fault->has(Vague | Chosen) && Fault.isTrue() &&
          Kind == Hazard::OutOfBounds)
        Out.Violations.push_back(
            {Kind, false, T.Where,
             "a thread that gets here " + Describe(Result.Witness)});
      return true;
    }
    if (std::optional<Valuation> Plain =
            Plainest.exists() ? Oracle.find(Happens && Plainest) : std::nullopt)
      Result.Witness = std::move(*Plain);
    std::string Message =
        M.nameThread(Result.Witness) + " " + Describe(Result.Witness);
    if (Happens->has(Chosen))
      Message += ", for some values of the data";
    // An ordering of floats may be ruled out by how they were made.
    bool IsSure = !Happens->has(Ordered);
    if (!IsSure)
      doubt(doubtAbout({Decision::Perhaps}, T.Where, Question));
    Violation &Found =
        Out.Violations.emplace_back(Kind, IsSure, T.Where, std::move(Message));
    std::vector<std::string> Turns;
    for (Expr Turn : T.Turns)
      Turns.push_back(spell(Result.Witness(Turn) + 1));
    if (llvm::any_of(Turns, [](StringRef Turn) { return Turn != "1"; }))
      Found.Notes.emplace_back(
          T.Where,
          format(Turns.size() == 1
                     ? "that is in turn {0} of the loop"
                     : "that is in turns {0} of the loops, from the outermost",
                 llvm::iterator_range(Turns)));
    Reported.insert(T.Where);
    return false;
  }

  void doubt(Doubt Why) {
    if (!Out.Bounds)
      Out.Bounds = std::move(Why);
  }

  /// A hash may wrap, so only a value that is an index as it stands counts.
  bool checkOverflow(const Touch &T) {
    return llvm::all_of(
        llvm::make_first_range(Linear(T.Offset).Terms), [&](Expr Index) {
          if (!isIndexWrap(Index) || Index->has(Vague | Chosen) ||
              Index[0]->Values.Low < Range::ofSigned(32).Low)
            return true;
          return refute(T, Hazard::IndexOverflow, overflows(Index),
                        "an index overflows", [&](Valuation &Witness) {
                          return format(
                              "works out {0} in 32 bits, gets {1}, and {2} {3}",
                              spell(Witness(Index[0])), spell(Witness(Index)),
                              verbOf(T),
                              M.nameElement(T.Into, Witness(T.Offset)));
                        });
        });
  }

  bool checkExtent(const Touch &T, const Region &Into) {
    if (Into.IsNull)
      return refute(T, Hazard::OutOfBounds, M.Terms.number(1),
                    "a null pointer is followed", [&](Valuation &) {
                      return format("{0} through a null pointer", verbOf(T));
                    });
    Expr Outside =
        !within(T.Offset, {0, Into.Bytes ? *Into.Bytes - T.Width : Infinity});
    if (!Into.Bytes || !Into.isWhole()) {
      if (!Oracle.isImpossible(Into.Bytes ? T.Guard && Outside : T.Guard))
        doubt(
            {T.Where, format(Into.Bytes ? "an access may leave the view '{0}', "
                                          "and what lies around it is not known"
                                        : "the size of '{0}' is not known",
                             Into.Name)});
      if (!Into.isWhole())
        return true;
    }
    auto Describe = [&](Valuation &Witness) {
      Int Offset = Witness(T.Offset);
      std::string Text = format(
          "{0} {1}", verbOf(T),
          M.nameElement(T.Into,
                        Offset < 0
                            ? Offset
                            : std::max<Int>(Offset, Into.Bytes.value_or(0))));
      if (Into.Bytes)
        Text +=
            format(", which has {0}", spell(*Into.Bytes / Into.ElementBytes));
      // An index that has wrapped may have been divided since.
      visitParts(T.Offset, [&](Expr Part) {
        if (isIndexWrap(Part) && !Part->has(Vague) &&
            Witness(overflows(Part)) && !Overflowed.exists())
          Overflowed = Part;
        return !Part->isLeaf();
      });
      if (Overflowed.exists())
        Text = format("works out {0} in 32 bits, gets {1}, and {2}",
                      spell(Witness(Overflowed[0])), spell(Witness(Overflowed)),
                      Text);
      return Text;
    };
    Overflowed = {};
    bool Holds = refute(T, Hazard::OutOfBounds, Outside,
                        format("an access leaves '{0}'", Into.Name), Describe,
                        within(T.Offset, {-T.Width, Into.Bytes.value_or(0)}));
    if (!Holds && Overflowed.exists())
      Out.Violations.back().Kind = Hazard::IndexOverflow;
    return Holds;
  }

  void checkAlignment(const Touch &T, const Region &Into) {
    // The compiler lays out local memory to suit its accesses.
    if (Into.In == MemoryObject::Local || T.Alignment > BaseAlignment)
      return;
    // Clang also notes what it knows beyond what the access needs.
    constexpr Int Widest = 16;
    Int Needed = std::min(T.Alignment, Widest);
    refute(T, Hazard::Misaligned, remainder(T.Offset, Needed) >= 1,
           format("an access to '{0}' is aligned", Into.Name),
           [&](Valuation &Witness) {
             return format("{0} '{1}' at byte {2}, in a type that must be "
                           "aligned to {3} bytes",
                           verbOf(T), Into.Name, spell(Witness(T.Offset)),
                           spell(Needed));
           });
  }

  Model &M;
  Decider &Oracle;
  LaunchProof &Out;
  std::set<std::tuple<const Node *, const Node *, unsigned, Int, Int>> Seen;
  std::set<Loc> Reported;
  Expr Overflowed;
};

} // namespace

void proveBounds(Model &M, Decider &Oracle, LaunchProof &Out) {
  BoundsProver Prover(M, Oracle, Out);
  // Both sides of a test on data may make one access, which is then sure.
  std::map<std::tuple<const Node *, unsigned, Int, Int, Access::Effect>, Exprs>
      Sides;
  auto SidesOf = [&](const Touch &T) -> Exprs & {
    return Sides[{T.Offset.node(), T.Into, T.Width, T.Alignment, T.Does}];
  };
  constexpr size_t MaxSides = 8;
  for (const Touch &T : M.Touches)
    if (T.Guard->has(Vague | Ordered) && SidesOf(T).size() <= MaxSides)
      SidesOf(T).push_back(T.Guard);
  for (Touch T : M.Touches) {
    if (T.Guard->has(Vague | Ordered) && SidesOf(T).size() <= MaxSides)
      if (Expr Either = anyOf(SidesOf(T)); !Either->has(Vague | Ordered))
        T.Guard = Either;
    if (!M.Terms.Work.isSpent())
      Prover.check(T);
    else if (!Out.Bounds)
      Out.Bounds = {T.Where, OverBudget};
  }
}

} // namespace kassay::prover
