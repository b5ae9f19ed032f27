// Whether the threads that a barrier, a shuffle or a vote waits for get to it.
// Since compute capability 7.0, none waits for a thread that has returned.

#include "Influence.h"
#include "Model.h"
#include <set>

namespace kassay::prover {

static Expr hasLane(Int Mask, Expr Lane) {
  Exprs Runs = {Lane.number(0)};
  for (Int Low = 0; Low < 64; ++Low) {
    Int Length = llvm::countr_one(uint64_t(Mask >> Low));
    if (Length > 0)
      Runs.push_back(within(Lane, {Low, Low + Length - 1}));
    Low += Length;
  }
  return anyOf(Runs);
}

namespace {

class ConvergenceProver {
public:
  ConvergenceProver(Model &M, Decider &Oracle, LaunchProof &Out)
      : M(M), Oracle(Oracle), Out(Out) {}

  bool run() {
    for (const Meeting &At : M.Meetings)
      if (M.Terms.Work.isSpent())
        Out.Races = Out.Races.value_or(Doubt{At.Where, OverBudget});
      else if (At.Mask.exists() && !At.Mask.constant())
        Out.Races = Out.Races.value_or(Doubt{
            At.Where, format("the mask of {0} is not a constant", At.Name)});
      else if (!Reported.contains(At.Where))
        check(At);
    return WarpsConverge;
  }

private:
  Rewriter peer(ArrayRef<Expr> SameTurns) {
    return M.second(
        llvm::to_vector(llvm::concat<const Expr>(M.Block, SameTurns)));
  }

  /// Whether a second thread, which passes \p At by, has more to do.
  Expr goesOnAfter(const Meeting &At) {
    Exprs Ways = {M.Terms.number(0)};
    auto Consider = [&](const Event &Other) {
      size_t Common =
          llvm::mismatch(At.Turns, Other.Turns).first - At.Turns.begin();
      if (Other.Order > At.Order)
        Ways.push_back(
            peer(ArrayRef(At.Turns).take_front(Common))(Other.Guard));
      for (size_t Level = 0; Level < Common; ++Level) {
        Rewriter Later = peer(ArrayRef(At.Turns).take_front(Level));
        Ways.push_back(Later(Other.Guard) &&
                       At.Turns[Level] < Later(At.Turns[Level]));
      }
    };
    llvm::for_each(M.Meetings, Consider);
    llvm::DenseSet<const Node *> Seen;
    for (const Touch &T : llvm::reverse(M.Touches))
      if (M.Regions[T.Into].In != MemoryObject::Local &&
          Seen.insert(T.Guard.node()).second)
        Consider(T);
    // At a block's barrier, only a plain return is excused.
    for (const Event &Branch : llvm::reverse(M.Branches))
      if (!At.Mask.exists() && Seen.insert(Branch.Guard.node()).second)
        Consider(Branch);
    return anyOf(Ways);
  }

  void report(const Meeting &At, bool IsSure, std::string Message) {
    Reported.insert(At.Where);
    Out.Violations.push_back(
        {At.Mask.exists() ? Hazard::WarpMask : Hazard::DivergentBarrier,
         IsSure && M.IsExact, At.Where, std::move(Message)});
  }

  void leaveOpen(const Meeting &At, const Decision &Result) {
    if (!Out.Races)
      Out.Races =
          doubtAbout(Result, At.Where,
                     At.Mask.exists() ? "the lanes of a mask all take part"
                                      : "all threads reach a barrier");
  }

  /// A witness of \p Fault. Where there may be one, that is a doubt.
  std::optional<Valuation> refute(const Meeting &At, Expr Fault) {
    Decision Result = Oracle.decide(Fault);
    if (Result.Is == Decision::Surely)
      return std::move(Result.Witness);
    if (Result.Is != Decision::Never)
      leaveOpen(At, Result);
    return std::nullopt;
  }

  /// Returns false if it reports a lane that takes part and is not named.
  bool checkOwnLane(const Meeting &At, Int Mask) {
    std::optional<Valuation> Witness =
        refute(At, At.Guard && !hasLane(Mask, M.lane()));
    if (Witness)
      report(At, true,
             format("{0} takes part in {1}, whose mask {2:x} leaves out its "
                    "lane, {3}",
                    M.nameThread(*Witness), At.Name, uint32_t(Mask),
                    spell((*Witness)(M.lane()))));
    return !Witness;
  }

  /// Returns false if it reports a lane that is read and takes no part.
  bool checkSource(const Meeting &At, Int Mask) {
    if (!At.Source.exists() || !isUsedAsItIs(*At.By))
      return true;
    Expr Rank = M.warp() * M.WarpSize + At.Source;
    Expr IsThere = Rank < M.BlockSize[0] * M.BlockSize[1] * M.BlockSize[2] &&
                   hasLane(Mask, At.Source) && M.threadAt(Rank)(At.Guard);
    std::optional<Valuation> Witness =
        refute(At, At.Guard && At.Counts && !IsThere);
    if (Witness)
      report(At, true,
             format("{0} gets an undefined value from {1}, since lane {2} "
                    "takes no part in it",
                    M.nameThread(*Witness), At.Name,
                    spell((*Witness)(At.Source))));
    return !Witness;
  }

  /// Whether a second thread gets to a call like \p At on another side of a
  /// branch, where the lanes meet all the same. Absent if there is none.
  Expr meetsElsewhere(const Meeting &At) {
    Exprs Guards;
    for (const Meeting &Other : M.Meetings)
      if (Other.Name == At.Name && Other.Mask == At.Mask && Other.By != At.By &&
          (Other.Guard && At.Guard).isFalse())
        Guards.push_back(peer(At.Turns)(Other.Guard));
    return Guards.empty() ? Expr() : anyOf(Guards);
  }

  void check(const Meeting &At) {
    bool OfWarp = At.Mask.exists();
    Rewriter Other = peer(At.Turns);
    Expr Diverges = At.Guard && Other(M.Domain) && !Other(At.Guard);
    if (OfWarp) {
      Diverges = Diverges && eq(M.warp(), Other(M.warp()));
      Int Mask = *At.Mask.constant();
      Expr IsNamed = hasLane(Mask, Other(M.lane())),
           Elsewhere = meetsElsewhere(At);
      bool Splits = Elsewhere.exists() && !Oracle.isImpossible(Diverges);
      if (!checkOwnLane(At, Mask) || Splits || !checkSource(At, Mask)) {
        WarpsConverge &= !At.Orders;
        if (Splits && !Oracle.isImpossible(Diverges && IsNamed && !Elsewhere))
          leaveOpen(At, {Decision::Perhaps});
        return;
      }
      Diverges = Diverges && IsNamed;
    }
    if (Oracle.isImpossible(Diverges))
      return;
    Decision Result = Oracle.decide(Diverges && goesOnAfter(At));
    if (Result.Is == Decision::Never) {
      if (!OfWarp && !Out.Races)
        Out.Races = {
            At.Where,
            "a thread may return before a barrier, which not every GPU allows"};
      if (std::optional<Valuation> Witness =
              OfWarp ? std::nullopt : Oracle.find(Diverges))
        report(At, false,
               format("{0} returns before this barrier, at which {1} waits",
                      M.nameThread(*Witness, Other), M.nameThread(*Witness)));
      return;
    }
    if (Result.Is == Decision::Surely)
      report(At, true,
             format("{0} waits at {1} for {2}, which passes it by",
                    M.nameThread(Result.Witness), At.Name,
                    M.nameThread(Result.Witness, Other)));
    WarpsConverge &= !OfWarp || !At.Orders;
    leaveOpen(At, Result);
    // What is between which barriers is then not known.
    M.IsExact &= OfWarp;
  }

  Model &M;
  Decider &Oracle;
  LaunchProof &Out;
  std::set<Loc> Reported;
  bool WarpsConverge = true;
};

} // namespace

bool proveConvergence(Model &M, Decider &Oracle, LaunchProof &Out) {
  return ConvergenceProver(M, Oracle, Out).run();
}

} // namespace kassay::prover
