// Whether two threads can touch the same bytes, one of them writing, with no
// barrier between. The threads of a warp are not taken to run in step.

#include "Model.h"
#include "Strides.h"
#include <set>

namespace kassay::prover {

/// A condition under which two values may differ, by the parts of them that are
/// modelled.
static Expr
mayDiffer(Expr A, Expr B,
          llvm::DenseMap<std::pair<const Node *, const Node *>, Expr> &Done) {
  if (A == B || !(A->has(Vague | Chosen) || B->has(Vague | Chosen)))
    return !eq(A, B);
  if (Expr Known = Done.lookup({A.node(), B.node()}); Known.exists())
    return Known;
  Exprs Ways = {A.number(0)};
  if (A->Kind == Node::Sum && !(A - B)->has(Vague | Chosen))
    Ways.push_back(!eq(A, B));
  else if (A->Kind != B->Kind || A->Value != B->Value ||
           A->Operands.size() != B->Operands.size() || A->Factors != B->Factors)
    Ways.push_back(A.number(1));
  else
    for (auto [Left, Right] : llvm::zip(A->Operands, B->Operands))
      Ways.push_back(mayDiffer(Left, Right, Done));
  return Done[{A.node(), B.node()}] = anyOf(Ways);
}

namespace {

class RaceProver {
public:
  RaceProver(Model &M, Decider &Oracle, bool WarpsConverge, LaunchProof &Out)
      : M(M), Oracle(Oracle), WarpsConverge(WarpsConverge), Out(Out),
        InBlock(M.second(M.Block)), Anywhere(M.second()) {
    HasLooseWarpBarriers = llvm::any_of(M.Meetings, [&](const Meeting &At) {
      return At.Name == "__syncwarp" && (!At.Orders || !WarpsConverge);
    });
  }

  void run() {
    std::vector<const Touch *> Distinct;
    std::set<std::tuple<unsigned, Int, int, int, std::array<const Node *, 5>>>
        Seen;
    for (const Touch &T : M.Touches)
      if (M.Regions[T.Into].In != MemoryObject::Local &&
          !M.Regions[T.Into].IsNull &&
          Seen.insert({T.Into,
                       T.Width,
                       T.Does,
                       T.Atomic,
                       {T.Guard.node(), T.Offset.node(), T.When.OfBlock.node(),
                        T.When.OfWarp.node(), T.Stored.node()}})
              .second)
        Distinct.push_back(&T);
    for (auto [Index, Later] : llvm::enumerate(Distinct))
      for (const Touch *Earlier : ArrayRef(Distinct).take_front(Index + 1)) {
        if (!M.Terms.Work.spend(1))
          return doubt({Later->Where, OverBudget});
        if (Earlier->writes() || Later->writes())
          compare(*Earlier, *Later);
      }
  }

private:
  void doubt(Doubt Why) {
    if (!Out.Races)
      Out.Races = std::move(Why);
  }

  void compare(const Touch &A, const Touch &B) {
    const Region &First = M.Regions[A.Into], &Other = M.Regions[B.Into];
    if (A.Into != B.Into) {
      if (First.Given && Other.Given &&
          llvm::any_of(First.Given->Within, [&](unsigned Root) {
            return llvm::is_contained(Other.Given->Within, Root);
          }))
        doubt({B.Where,
               format("'{0}' and '{1}' may overlap", First.Name, Other.Name)});
      return;
    }
    // One report for each region says what there is to mend.
    Touch::Atomicity Scope = std::min(A.Atomic, B.Atomic);
    if (Scope == Touch::Plain && M.HasThreads && !Broken.contains(A.Into))
      examine(A, B, /*SameBlock=*/true);
    if (Scope != Touch::InDevice && First.In != MemoryObject::Shared &&
        !Broken.contains(A.Into))
      examine(A, B, /*SameBlock=*/false);
    if (Scope == Touch::Plain && !M.HasThreads && &A == &B &&
        !Broken.contains(A.Into))
      examineLanes(A);
  }

  void examine(const Touch &A, const Touch &B, bool SameBlock) {
    Rewriter &Other = SameBlock ? InBlock : Anywhere;
    // The two differ in at least one of these.
    Exprs Indices(SameBlock ? M.Thread : M.Block);
    if (SameBlock && (A.IsCollective || B.IsCollective))
      Indices = {M.warp()};
    Exprs Unlike;
    for (Expr Index : Indices)
      Unlike.push_back(!eq(Index, Other(Index)));
    Expr Distance = A.Offset - Other(B.Offset);
    Range Window = {1 - A.Width, B.Width - 1};
    Expr Apart =
        SameBlock ? A.When.OfBlock - Other(B.When.OfBlock) : M.Terms.number(0);
    Expr Meet = anyOf(Unlike) && within(Distance, Window) && eq(Apart, 0);
    Expr SameWarp =
        SameBlock ? eq(M.warp(), Other(M.warp())) : M.Terms.number(0);
    if (WarpsConverge)
      Meet = Meet && (!SameWarp || eq(A.When.OfWarp, Other(B.When.OfWarp)));
    if (Meet.isFalse())
      return;

    Expr Both = A.Guard && Other(B.Guard);

    Strides Digits(Oracle.given(Both), Other);
    Digits.assume(Apart, Range::of(0));
    Digits.assume(Distance, Window);
    if (Digits.isContradictory() ||
        llvm::all_of(Indices, [&](Expr Index) { return Digits.isSame(Index); }))
      return;
    Digits.Lemmas.append({Both, Meet});
    Expr Conflict = allOf(Digits.Lemmas);

    // Beyond this, a witness must not rest on what is only guessed.
    Expr Sure =
        M.Terms.number(M.IsExact && !A.MayHaveWaited && !B.MayHaveWaited &&
                       !(A.Guard->has(Ordered) && B.Guard->has(Ordered)) &&
                       !Distance->has(Ordered));
    if (HasLooseWarpBarriers)
      Sure = Sure && !SameWarp;
    bool BothStore = A.Does == Access::Write && B.Does == Access::Write &&
                     A.Width == B.Width;
    Expr Harmful = Conflict;
    if (BothStore) {
      llvm::DenseMap<std::pair<const Node *, const Node *>, Expr> Done;
      Harmful = Conflict && (mayDiffer(A.Stored, Other(B.Stored), Done) ||
                             !eq(Distance, 0));
      // A reduction by shuffles may have left the lanes with one value.
      if (isExchanged(A.Stored) && isExchanged(B.Stored))
        Sure = Sure && !SameWarp;
      if (!SameBlock && isOfBlock(A.Stored) && isOfBlock(B.Stored))
        Sure = Sure && readDifferently(std::max(A.Order, B.Order));
    }
    Decision Result = Oracle.decide(Harmful, Harmful && Sure);
    // Threads of two warps show that __syncwarp() would not do.
    if (Result.Is == Decision::Surely && Result.Witness(SameWarp))
      if (std::optional<Valuation> Wider =
              Oracle.find(Harmful && Sure && !SameWarp))
        Result.Witness = std::move(*Wider);
    if (Result.Is == Decision::Surely && BothStore &&
        Result.Witness(A.Stored) == Result.Witness(Other(B.Stored)) &&
        Result.Witness(Distance) == 0)
      Result.Is = Decision::Perhaps;
    if (Result.Is == Decision::Surely) {
      Broken.insert(A.Into);
      report(A, B, Other, Result.Witness, Result.Witness(SameWarp) != 0,
             /*IsHarmful=*/true);
    } else if (Result.Is != Decision::Never) {
      doubt(A.MayHaveWaited || B.MayHaveWaited
                ? Doubt{B.Where,
                        format("threads wait for each other in a way that is "
                               "not modelled, and may race on '{0}'",
                               M.Regions[A.Into].Name)}
                : doubtAbout(
                      Result, B.Where,
                      format("threads race on '{0}'", M.Regions[A.Into].Name)));
    } else if (Harmful != Conflict) {
      if (Redundant.insert(A.Into).second)
        if (std::optional<Valuation> Witness = Oracle.find(Conflict && Sure))
          report(A, B, Other, *Witness, false, /*IsHarmful=*/false);
      // Threads raise one flag on purpose, but seldom store one result twice.
      if (A.Stored->has(Vague | Chosen) && !Out.Races &&
          !Oracle.isImpossible(Conflict))
        doubt({B.Where, format("two threads may store the same data in one "
                               "place of '{0}', which is a race, if a mild one",
                               M.Regions[A.Into].Name)});
    }
  }

  /// Whether \p Value has come through the block's other threads, and so is
  /// known only as the block's.
  bool isOfBlock(Expr Value) const {
    bool Found = false;
    visitParts(Value, [&](Expr Part) {
      Found |= Part->Kind == Node::Opaque &&
               ArrayRef(Part->Operands).take_back(M.Block.size()) ==
                   ArrayRef(M.Block);
      return !Found;
    });
    return Found;
  }

  /// Whether two blocks have read different places by then.
  Expr readDifferently(unsigned Before) {
    Rewriter OtherBlock;
    for (Expr Axis : M.Block)
      OtherBlock.replace(Axis, Anywhere(Axis));
    constexpr size_t MaxReads = 8;
    Exprs Ways = {M.Terms.number(0)};
    for (const Touch &T : M.Touches)
      if (!T.writes() && T.Order < Before && Ways.size() <= MaxReads &&
          OtherBlock(T.Offset) != T.Offset)
        Ways.push_back(!eq(T.Offset, OtherBlock(T.Offset)));
    return anyOf(Ways);
  }

  /// Whether two lanes of one of Triton's stores may have one address.
  void examineLanes(const Touch &T) {
    Exprs Lanes, Shared = M.Block;
    Shared.append(T.Turns);
    visitParts(T.Offset, [&](Expr Part) {
      if (Part->Kind == Node::Variable && !llvm::is_contained(Shared, Part))
        Lanes.push_back(Part);
      return true;
    });
    Rewriter Other = M.second(Shared);
    Expr Both = T.Guard && Other(T.Guard),
         Distance = T.Offset - Other(T.Offset);
    Strides Digits(Oracle.given(Both), Other);
    Digits.assume(Distance, Range::of(0));
    Exprs Unlike = {M.Terms.number(0)};
    for (Expr Lane : Lanes)
      if (!Digits.isSame(Lane))
        Unlike.push_back(!eq(Lane, Other(Lane)));
    llvm::DenseMap<std::pair<const Node *, const Node *>, Expr> Done;
    Digits.Lemmas.append({Both, eq(Distance, 0), anyOf(Unlike),
                          mayDiffer(T.Stored, Other(T.Stored), Done)});
    if (!Oracle.isImpossible(allOf(Digits.Lemmas)))
      doubt({T.Where, format("two lanes of one store may meet in '{0}'",
                             M.Regions[T.Into].Name)});
  }

  bool isExchanged(Expr Value) const {
    bool Found = false;
    visitParts(Value, [&](Expr Part) {
      Found |= Part->Kind == Node::Opaque &&
               M.Exchanged.contains(int64_t(Part->Value));
      return !Found;
    });
    return Found;
  }

  void report(const Touch &A, const Touch &B, Rewriter &Other,
              Valuation &Witness, bool InOneWarp, bool IsHarmful) {
    Int Offset = std::max(Witness(A.Offset), Witness(Other(B.Offset)));
    std::string First = M.nameThread(Witness),
                Then = M.nameThread(Witness, Other);
    Violation Found = {Hazard::Race, IsHarmful, B.Where,
                       format("{0} {1} {2}, and {3} {4} it{5}", Then, verbOf(B),
                              M.nameElement(A.Into, Offset), First, verbOf(A),
                              !IsHarmful           ? " with the same value"
                              : &Other == &InBlock ? " with no barrier between"
                                                   : "")};
    Found.IsWithinWarp = InOneWarp;
    if (A.Where != B.Where)
      Found.Notes.emplace_back(A.Where,
                               format("{0} {1} it here", First, verbOf(A)));
    if (InOneWarp)
      Found.Notes.emplace_back(
          B.Where, "they are in one warp, whose threads need not run in step");
    else if (IsHarmful && &Other == &Anywhere)
      Found.Notes.emplace_back(B.Where,
                               format("nothing orders two {0} of one launch",
                                      M.HasThreads ? "blocks" : "programs"));
    Out.Violations.push_back(std::move(Found));
  }

  Model &M;
  Decider &Oracle;
  bool WarpsConverge, HasLooseWarpBarriers;
  LaunchProof &Out;
  Rewriter InBlock, Anywhere;
  llvm::DenseSet<unsigned> Broken, Redundant;
};

} // namespace

void proveRaceFreedom(Model &M, Decider &Oracle, bool WarpsConverge,
                      LaunchProof &Out) {
  RaceProver(M, Oracle, WarpsConverge, Out).run();
}

} // namespace kassay::prover
