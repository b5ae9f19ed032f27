// Control flow. Branches become guards, and values that differ between paths
// become selections. A loop gets a closed form, or else is unrolled.

#include "Walker.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/SetVector.h"

using namespace llvm;

namespace kassay::prover {

static constexpr Int MaxUnrolledTurns = 64;

Walker::Walker(Function &Kernel, const Launch &L, const Trace &Events,
               Decider &Oracle, Model &Out)
    : Builder(L, Events, Oracle, Out), Kernel(Kernel), L(L),
      Layout(Kernel.getDataLayout()), Dominators(Kernel), Loops(Dominators),
      Steers(Kernel) {
  for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(&Kernel)) {
    const Loop *In = Loops.getLoopFor(Block);
    Blocks[In].push_back(Block);
    if (In && In->getHeader() == Block)
      Blocks[In->getParentLoop()].push_back(Block);
  }
}

void Walker::run() {
  for (const Argument &Parameter : Kernel.args())
    bindArgument(Parameter, L.Arguments.size() == Kernel.arg_size()
                                ? L.Arguments[Parameter.getArgNo()]
                                : LaunchArgument());
  walkBlocks(nullptr, {&Kernel.getEntryBlock(),
                       Guard,
                       {LocalState, When.OfBlock, When.OfWarp}});
}

Walker::Arrival Walker::merge(ArrayRef<Arrival> Several) {
  Arrival Merged = Several.back();
  Merged.Guard = anyOf(
      to_vector(map_range(Several, [](const Arrival &A) { return A.Guard; })));
  for (const Arrival &Other : reverse(Several.drop_back())) {
    Expr Taken = assuming(Other.Guard, Merged.Guard);
    for (auto [Into, Value] : zip(Merged.Values, Other.Values))
      Into = select(Taken, Value, Into);
  }
  return Merged;
}

Walker::Arrivals Walker::leave(BasicBlock &Block) {
  Instruction *End = Block.getTerminator();
  Exprs Taken(End->getNumSuccessors(), number(1));
  if (auto *Branch = dyn_cast<BranchInst>(End);
      Branch && Branch->isConditional()) {
    Taken[0] = decided(value(Branch->getCondition()));
    Taken[1] = !Taken[0];
    noteBranch(Taken[0], placeOf(*End));
  } else if (auto *Switch = dyn_cast<SwitchInst>(End)) {
    Expr Key = as(value(Switch->getCondition()),
                  {bitsOf(Switch->getCondition()->getType())});
    for (auto Case : Switch->cases()) {
      Taken[Case.getSuccessorIndex()] =
          decided(eq(Key, value(Case.getCaseValue())));
      Taken[0] = Taken[0] && !Taken[Case.getSuccessorIndex()];
    }
  } else if (Taken.size() > 1) {
    unmodelled(format("'{0}'", End->getOpcodeName()));
  }
  Arrivals Result;
  for (auto [To, If] : zip(successors(&Block), Taken)) {
    Arrival Next = {To, Guard && If};
    if (Next.Guard.isFalse())
      continue;
    for (PHINode &Phi : To->phis())
      Next.Values.push_back(value(Phi.getIncomingValueForBlock(&Block)));
    Next.Values.append({LocalState, When.OfBlock, When.OfWarp});
    Result.push_back(std::move(Next));
  }
  return Result;
}

Walker::Arrivals Walker::walkBlocks(const Loop *Within, Arrival Entry) {
  DenseMap<BasicBlock *, Arrivals> Pending;
  Pending[Entry.To].push_back(std::move(Entry));
  Arrivals Leaving;
  for (BasicBlock *Block : Blocks[Within]) {
    auto Found = Pending.find(Block);
    if (Found == Pending.end())
      continue;
    Arrival Here = merge(Found->second);
    Pending.erase(Found);
    Guard = Here.Guard;
    Arrivals Next;
    if (const Loop *Inner = Loops.getLoopFor(Block); Inner != Within) {
      Next = walkLoop(*Inner, Here);
    } else {
      for (auto [Phi, Given] : zip(Block->phis(), Here.Values))
        Values[&Phi] = Given;
      LocalState = Here.Values.end()[-3];
      When = {Here.Values.end()[-2], Here.Values.back()};
      for (Instruction &I : make_range(Block->getFirstNonPHIIt(),
                                       Block->getTerminator()->getIterator())) {
        if (Loc Place = placeOf(I))
          Where = Place;
        By = &I;
        if (!takeStep())
          return {};
        Expr Result = operation(cast<llvm::Operator>(I));
        Values[&I] = Result;
      }
      Next = leave(*Block);
    }
    for (Arrival &One : Next)
      (Within && (One.To == Within->getHeader() || !Within->contains(One.To))
           ? Leaving
           : Pending[One.To])
          .push_back(std::move(One));
  }
  if (!Pending.empty())
    unmodelled("a jump into a loop");
  return Leaving;
}

Lap Walker::walkTurn(const Loop &L, ArrayRef<Expr> Values, Arrivals &Exits) {
  Arrivals Back;
  for (Arrival &One : walkBlocks(&L, {L.getHeader(), Guard, Exprs(Values)}))
    (One.To == L.getHeader() ? Back : Exits).push_back(std::move(One));
  if (Back.empty())
    return {number(0)};
  Arrival Next = merge(Back);
  return {Next.Guard, Next.Values};
}

/// Whether a closed form would lose what addresses or barriers depend on.
bool Walker::wantsUnrolling(const Loop &L, const Recurrence &Form) {
  size_t Variable = 0;
  for (PHINode &Phi : L.getHeader()->phis())
    if (!Form.isAffine(Variable++) && Steers.steers(Phi))
      return true;
  return !Form.isAffine(Variable + 1) || !Form.isAffine(Variable + 2) ||
         Steers.isNonlinear(L);
}

std::optional<Walker::Arrivals> Walker::unroll(const Loop &L, Arrival Entry,
                                               Int Most) {
  Arrivals Exits;
  for (Int Turn = 0; Turn <= MaxUnrolledTurns; ++Turn) {
    Guard = Entry.Guard;
    Lap End = walkTurn(L, Entry.Values, Exits);
    Expr Added = assuming(End.GoesOn, Entry.Guard);
    if (End.GoesOn.isFalse() ||
        (Turn >= Most && Oracle.isImpossible(End.GoesOn)) ||
        (!Added.isTrue() && !Added->has(Tentative | Vague) &&
         Oracle.isImpossible(End.GoesOn)))
      return Exits;
    if (Most > MaxUnrolledTurns ? Added->has(Vague | Chosen | Tentative)
                                : Turn > Most)
      break;
    Entry = {Entry.To, End.GoesOn, End.Next};
  }
  return std::nullopt;
}

Walker::Arrivals Walker::walkLoop(const Loop &L, const Arrival &Entry) {
  SmallVector<unsigned> Bits;
  for (PHINode &Phi : L.getHeader()->phis())
    Bits.push_back(Phi.getType()->isIntOrPtrTy()
                       ? std::min(bitsOf(Phi.getType()), 64U)
                       : 0);
  Bits.append({0, 64, 64});
  MayHaveWaited |= Steers.waits(L);
  Arrivals Exits;
  auto Turn = [&](ArrayRef<Expr> Values) {
    Exits.clear();
    return walkTurn(L, Values, Exits);
  };

  Mark Before = mark();
  size_t LocalsBefore = Locals.size();
  SmallSetVector<unsigned, 4> Overwritten;
  auto Forget = [&] {
    for (const LocalWrite &Write : drop_begin(Locals, LocalsBefore))
      Overwritten.insert(Write.Into);
    Locals.resize(LocalsBefore);
    for (unsigned Into : Overwritten)
      Locals.push_back({Into});
  };
  // The first walk must not read from local memory what a later turn changes.
  std::optional<Recurrence> Form;
  for (size_t Known = SIZE_MAX; Known != Overwritten.size();) {
    Known = Overwritten.size();
    Form.emplace(*this, Entry.Values, Bits, Turn);
    rewind(Before);
    Forget();
  }

  bool IsShort = Form->mostTurns() <= MaxUnrolledTurns;
  std::optional<Arrivals> Result;
  if ((IsShort || Form->isIrregular()) &&
      (wantsUnrolling(L, *Form) || Steers.storesIndices(L))) {
    Locals.resize(LocalsBefore);
    Result = unroll(L, Entry, Form->mostTurns());
    if (!Result) {
      rewind(Before);
      Forget();
    }
  }
  if (!Result) {
    Guard = Entry.Guard;
    Form->walk(Turn);
    Forget();
    for (Arrival &Exit : Exits) {
      Exit.Guard = Form->guardAtExit(Exit.Guard);
      for (Expr &Value : Exit.Values)
        Value = Form->atExit(Value);
    }
    Result = std::move(Exits);
  }
  // Loops are taken to end, so with one way out, that is taken.
  if (Result->empty() || !all_of(*Result, [&](const Arrival &A) {
        return A.To == Result->front().To;
      }))
    return *Result;
  Arrival Only = merge(*Result);
  Only.Guard = Entry.Guard;
  return {Only};
}

void modelCuda(Function &Kernel, const Launch &L, const Trace &Events,
               Decider &Oracle, Model &Out) {
  buildModel(Out, [&] { return Walker(Kernel, L, Events, Oracle, Out); });
}

} // namespace kassay::prover
