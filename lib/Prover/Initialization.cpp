#include "Initialization.h"
#include "Influence.h"
#include "llvm/ADT/StableHashing.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"
#include <set>

namespace kassay::prover {

static constexpr unsigned MaxBisections = 400;

static Expr covers(const Touch &T, Int Byte) {
  return T.Guard && within(T.Offset, {Byte - T.Width + 1, Byte});
}

static bool mayHold(Expr Condition, Decider &Oracle) {
  return !Oracle.isImpossible(Condition);
}

static bool isGiven(ArrayRef<LaunchArgument> Arguments, unsigned Storage) {
  return llvm::any_of(Arguments, [&](const LaunchArgument &Given) {
    return (Given.Points && Given.Points->Storage == Storage) ||
           isGiven(Given.Members, Storage);
  });
}

static bool isOf(const Model &M, const Touch &T, unsigned Storage) {
  const std::optional<Address> &Given = M.Regions[T.Into].Given;
  return Given && Given->Storage == Storage;
}

/// What one of the storage's elements measures in the offsets of \p T; 0 if
/// that is not known.
static Int unitOf(const Model &M, const Touch &T, const Trace &Events) {
  const Region &Into = M.Regions[T.Into];
  MaybeInt Elements = Events.Storages[*Into.Given->Storage].Elements;
  return Into.Bytes && Elements > 0 ? *Into.Bytes / *Elements : 0;
}

/// Any other update leaves a blank value as unknown as it was.
static bool overwrites(const Touch &T) {
  return T.Does == Access::Write || T.Exchanges;
}

/// An update whose place is known is reported itself, and so counts here.
static bool fills(const Touch &T) {
  return overwrites(T) || (T.writes() && !T.Offset->has(Vague | Ordered));
}

static bool mayWrite(const Trace &Events, ArrayRef<Modelled *> Launches,
                     unsigned Storage, Int Element) {
  if (Element < Events.Storages[Storage].Filled)
    return true;
  for (auto [L, Each] : llvm::zip(Events.Launches, Launches)) {
    if (!isGiven(L.Arguments, Storage))
      continue;
    if (!Each || Each->Thread.Bounds)
      return true;
    for (const Touch &T : Each->Thread.Touches)
      if (fills(T) && isOf(Each->Thread, T, Storage))
        if (Int Unit = unitOf(Each->Thread, T, Events);
            !Unit || mayHold(covers(T, Element * Unit), Each->Oracle))
          return true;
  }
  return false;
}

static bool startsBlank(const Trace &Events, std::optional<unsigned> Storage) {
  return Storage && *Storage < Events.Storages.size() &&
         Events.Storages[*Storage].Origin == Provenance::Uninitialized &&
         !Events.Storages[*Storage].HasOtherWriters;
}

/// Whether one of \p Tests alone decides that \p I runs.
static bool isUnder(const llvm::Instruction *I,
                    const llvm::DenseSet<const llvm::Value *> &Tests) {
  // Inlining leaves a straight line of blocks.
  constexpr unsigned MaxHops = 64;
  const llvm::BasicBlock *Block = I ? I->getParent() : nullptr;
  for (unsigned Hops = 0; Block && Hops < MaxHops; ++Hops) {
    Block = Block->getUniquePredecessor();
    if (Block && !Block->getUniqueSuccessor())
      return Tests.contains(Block->getTerminator());
  }
  return false;
}

/// Whether the thread goes on to store what \p Read has given it. A tile's
/// padding, which only threads without an output read, does no harm.
static Expr reachesMemory(const Model &M, const Touch &Read) {
  if (Read.Does == Access::Update || !Read.By)
    return Read.Guard.number(Read.Does == Access::Update);
  Exprs Ways = {Read.Guard.number(0)};
  if (!isUsedAsItIs(*Read.By))
    return Ways[0];
  llvm::DenseSet<const llvm::Value *> Dependents = dependentsOf(*Read.By);
  bool IsTested = llvm::any_of(Dependents, llvm::IsaPred<llvm::BranchInst>);
  for (const Touch &T : M.Touches) {
    if (!T.writes() || T.Order < Read.Order ||
        M.Regions[T.Into].In == MemoryObject::Local ||
        !(Dependents.contains(T.By) || (IsTested && T.Guard->has(Chosen)) ||
          isUnder(T.By, Dependents)))
      continue;
    // A test of a blank value may go either way.
    Exprs Parts = conjuncts(T.Guard);
    llvm::erase_if(Parts,
                   [&](Expr Part) { return IsTested && Part->has(Vague); });
    Parts.push_back(Read.Guard);
    Ways.push_back(allOf(Parts));
  }
  for (const Meeting &At : M.Meetings)
    if (At.Source.exists() && At.Order > Read.Order &&
        Dependents.contains(At.By))
      Ways.push_back(At.Guard);
  return anyOf(Ways);
}

/// Whether this launch may have written the byte before \p Read, in \p Witness.
static bool mayPrecede(Modelled &Launch, const Touch &Read, Valuation &Witness,
                       Int Byte) {
  Model &M = Launch.Thread;
  Rewriter SameBlock;
  if (M.Regions[Read.Into].In == MemoryObject::Shared)
    for (Expr Axis : M.Block)
      SameBlock.replace(Axis, M.Terms.number(Witness(Axis)));
  return llvm::any_of(M.Touches, [&](const Touch &T) {
    if (T.Into != Read.Into || !overwrites(T))
      return false;
    // What comes later in the code comes first only in an earlier turn.
    Exprs Earlier = {M.Terms.number(T.Order < Read.Order)};
    for (auto [Turn, Same] : llvm::zip(Read.Turns, T.Turns))
      if (Turn == Same)
        Earlier.push_back(Turn < Witness(Turn));
    return mayHold(SameBlock(covers(T, Byte) && anyOf(Earlier)), Launch.Oracle);
  });
}

/// Whether it only keeps the other bits of a word, some of which are being set.
static bool setsBitField(const Touch &Read) {
  using namespace llvm::PatternMatch;
  const auto *Load = llvm::dyn_cast_or_null<llvm::LoadInst>(Read.By);
  const llvm::Value *Word =
      Load && Load->hasOneUse() ? Load->user_back() : nullptr;
  if (!Word || !match(Word, m_And(m_Value(), m_ConstantInt())) ||
      !Word->hasOneUse())
    return false;
  Word = Word->user_back();
  return match(Word, m_Or(m_Value(), m_Value())) &&
         Word->getName().starts_with("bf.set");
}

void findUninitializedReads(const Trace &Events, ArrayRef<Modelled *> Launches,
                            LaunchProof &Out) {
  Modelled &Launch = *Launches.back();
  Model &M = Launch.Thread;
  if (M.Bounds || !M.IsExact)
    return;
  llvm::DenseSet<unsigned> Reported;
  std::set<std::tuple<unsigned, Int, std::string>> Written;
  for (const Touch &Read : M.Touches) {
    const Region &From = M.Regions[Read.Into];
    std::optional<unsigned> Storage =
        From.Given ? From.Given->Storage : std::nullopt;
    if (M.Terms.Work.isSpent() || overwrites(Read) || Read.MayHaveWaited ||
        setsBitField(Read) || Read.Offset->has(Vague | Ordered) ||
        Reported.contains(Read.Into) ||
        (From.In != MemoryObject::Shared && !startsBlank(Events, Storage)))
      continue;
    Expr Happens = surely(
        Read.Guard && reachesMemory(M, Read) &&
        within(Read.Offset, {0, From.Bytes.value_or(INT64_MAX) - Read.Width}));
    Exprs Free(M.Block);
    Free.push_back(Read.Offset);
    // The corners of the space of threads and turns: the first, the last, and
    // some between.
    constexpr uint64_t Corners = 8;
    for (uint64_t Corner = 0;
         Corner < Corners && !Happens.isFalse() && !M.Terms.Work.isSpent();
         ++Corner) {
      Answer Found = bisect(
          Happens, MaxBisections,
          Corner < 2 ? -Corner : llvm::stable_hash_combine(Corner, 0), Free);
      if (Found.Is != Answer::Found || !Found.Witness(Happens))
        continue;
      Int Byte = Found.Witness(Read.Offset) + (Corner % 2 ? Read.Width - 1 : 0);
      auto MayBeWritten = [&](Int At) {
        return mayPrecede(Launch, Read, Found.Witness, At) ||
               (Storage &&
                mayWrite(Events, Launches.drop_back(), *Storage,
                         At / std::max<Int>(unitOf(M, Read, Events), 1)));
      };
      // The end of a struct that is copied may be padding, or a lane not used.
      if (!Written.emplace(Read.Into, Byte, M.nameBlock(Found.Witness))
               .second ||
          MayBeWritten(Byte) ||
          (llvm::isa_and_nonnull<llvm::MemTransferInst>(Read.By) &&
           From.In == MemoryObject::Shared &&
           MayBeWritten(Byte == Found.Witness(Read.Offset)
                            ? Byte + Read.Width - 1
                            : Found.Witness(Read.Offset))))
        continue;
      Out.Violations.push_back(
          {.Kind = Hazard::UninitializedRead,
           .Where = Read.Where,
           .Message = format("{0} {1} {2}, which nothing has written",
                             M.nameThread(Found.Witness), verbOf(Read),
                             M.nameElement(Read.Into, Byte)),
           .Storage = Storage});
      Reported.insert(Read.Into);
      break;
    }
  }
}

/// The ends, which guards and rounding get wrong, and a scatter between them.
static std::vector<Int> elementsToTry(Int Elements) {
  constexpr uint64_t Scattered = 12;
  std::vector<Int> Chosen = {0, Elements - 1, 1 % Elements, Elements / 2};
  for (uint64_t I = 0; I < Scattered; ++I)
    Chosen.push_back(llvm::stable_hash_combine(I, 1) % Elements);
  return Chosen;
}

void findUnwrittenOutputs(const Trace &Events, ArrayRef<Modelled *> Launches,
                          llvm::MutableArrayRef<LaunchProof> Out) {
  for (auto [Index, Output] : llvm::enumerate(Events.Storages)) {
    if (!Output.Used || Output.UsedAfter != Launches.size() ||
        !startsBlank(Events, Index) || !(Output.Elements > 0))
      continue;
    for (size_t Last = Launches.size(); Last-- > 0;) {
      if (!Launches[Last])
        continue;
      const Model &M = Launches[Last]->Thread;
      auto Writer = llvm::find_if(M.Touches, [&](const Touch &T) {
        return T.writes() && isOf(M, T, Index);
      });
      if (Writer == M.Touches.end())
        continue;
      const Region &Into = M.Regions[Writer->Into];
      Int Unit = unitOf(M, *Writer, Events);
      for (Int Element :
           Unit ? elementsToTry(*Output.Elements) : std::vector<Int>())
        if (!mayWrite(Events, Launches, Index, Element)) {
          Out[Last].Violations.push_back(
              {.Kind = Hazard::UnwrittenOutput,
               .Where = Writer->Where,
               .Message = format("no thread writes {0}, which has {1}",
                                 M.nameElement(Writer->Into, Element * Unit),
                                 spell(*Into.Bytes / Into.ElementBytes)),
               .Storage = Index});
          break;
        }
      break;
    }
  }
}

} // namespace kassay::prover
