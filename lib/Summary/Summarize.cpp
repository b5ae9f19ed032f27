// Walks a kernel once, for one symbolic thread.

#include "Uses.h"
#include "kassay/Summary/KernelSummary.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/PostDominators.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Operator.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;

namespace kassay {

MemoryObject describeObject(const Value &Base, const DataLayout &Layout) {
  MemoryObject Object;
  std::string Demangled = demangle(Base.getName());
  // Clang names a literal ".str", and tells twins apart as "tile.1".
  StringRef Last = StringRef(Demangled).substr(Demangled.rfind(':') + 1);
  Object.Name = Last.ltrim('.').split('.').first;
  Type *Held = nullptr;
  if (const auto *Parameter = dyn_cast<Argument>(&Base)) {
    Object.Argument = Parameter->getArgNo();
  } else if (const auto *Variable = dyn_cast<AllocaInst>(&Base)) {
    Object.In = MemoryObject::Local;
    Held = Variable->getAllocatedType();
  } else {
    const auto &Global = cast<GlobalVariable>(Base);
    unsigned Space = Global.getAddressSpace();
    Object.In = Space == NVPTXAS::ADDRESS_SPACE_SHARED  ? MemoryObject::Shared
                : Space == NVPTXAS::ADDRESS_SPACE_CONST ? MemoryObject::Constant
                                                        : MemoryObject::Global;
    Held = Global.isDeclaration() ? nullptr : Global.getValueType();
  }
  if (Held) {
    Object.Bytes = Layout.getTypeAllocSize(Held);
    while (Held->isArrayTy())
      Held = Held->getArrayElementType();
    Object.ElementBytes = std::max<uint64_t>(Layout.getTypeAllocSize(Held), 1);
  }
  // That of alloca() has a length of its own, which may vary.
  if (const auto *Variable = dyn_cast<AllocaInst>(&Base))
    Object.Bytes = Variable->getAllocationSize(Layout);
  return Object;
}

std::optional<unsigned> launchBound(const Function &Kernel) {
  unsigned Most = 0;
  if (Kernel.getFnAttribute("nvvm.maxntid")
          .getValueAsString()
          .getAsInteger(10, Most))
    return std::nullopt;
  return Most;
}

static constexpr StringLiteral PlaceTag = "kassay.place";

Loc placeOf(const Instruction &I) {
  const MDNode *Tag = I.getMetadata(PlaceTag);
  if (!Tag)
    return {};
  uint64_t Packed =
      mdconst::extract<ConstantInt>(Tag->getOperand(0))->getZExtValue();
  return {Hi_32(Packed), Lo_32(Packed)};
}

static void tagPlace(Instruction &I, Loc Where) {
  if (!Where)
    return;
  Constant *Packed = ConstantInt::get(Type::getInt64Ty(I.getContext()),
                                      Make_64(Where.File, Where.Offset));
  I.setMetadata(PlaceTag,
                MDNode::get(I.getContext(), ConstantAsMetadata::get(Packed)));
}

namespace {

class Summarizer {
public:
  Summarizer(Function &Kernel, LocateFn Locate)
      : Kernel(Kernel), Layout(Kernel.getDataLayout()), Locate(Locate),
        Dominators(Kernel), PostDominators(Kernel), Loops(Dominators) {}

  KernelSummary run() {
    Out.ArgumentCount = Kernel.arg_size();
    // In this order every operand has its term before its user, loops apart.
    for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(&Kernel)) {
      const Term *Guard = reach(*Block);
      Guards[Block] = Guard;
      for (Instruction &I : *Block) {
        term(I);
        record(I, Guard);
        if (I.mayReadOrWriteMemory() || isa<CallBase, BranchInst>(I))
          tagPlace(I, place(I));
      }
    }
    followValues();
    findEscapes();
    return std::move(Out);
  }

private:
  static constexpr unsigned OffsetBits = 64;

  const Term *make(Term::Form Kind, unsigned Bits, int64_t Value = 0,
                   std::vector<const Term *> Operands = {}) {
    return &Out.Terms.emplace_back(Kind, Bits, Value, std::move(Operands));
  }
  const Term *apply(unsigned Opcode, const Term *A, const Term *B) {
    return make(Term::Instruction, A->Bits, Opcode, {A, B});
  }
  const Term *offset(int64_t Bytes) {
    return make(Term::Constant, OffsetBits, Bytes);
  }
  const Term *truth(bool Value) { return make(Term::Constant, 1, Value); }
  const Term *negate(const Term *T) {
    return apply(Instruction::Xor, T, truth(true));
  }
  const Term *widen(const Term *T) {
    return T->Bits == OffsetBits
               ? T
               : make(Term::Instruction, OffsetBits,
                      T->Bits < OffsetBits ? Instruction::SExt
                                           : Instruction::Trunc,
                      {T});
  }

  // Control flow.

  /// Whether a thread goes from \p From to \p To. Back edges count as not
  /// taken.
  const Term *edge(BasicBlock &From, const BasicBlock &To) {
    const Term *Reached = Guards.lookup(&From);
    if (!Reached)
      return Dominators.dominates(&To, &From) ? truth(false)
                                              : make(Term::Unknown, 1);
    const Term *Taken = truth(true);
    if (auto *Branch = dyn_cast<BranchInst>(From.getTerminator());
        Branch && Branch->isConditional() &&
        Branch->getSuccessor(0) != Branch->getSuccessor(1)) {
      Taken = term(*Branch->getCondition());
      Taken = Branch->getSuccessor(0) == &To ? Taken : negate(Taken);
    } else if (auto *Switch = dyn_cast<SwitchInst>(From.getTerminator())) {
      Taken = truth(Switch->getDefaultDest() == &To);
      for (auto Case : Switch->cases())
        Taken = make(
            Term::Instruction, 1, Instruction::Select,
            {make(Term::Comparison, 1, CmpInst::ICMP_EQ,
                  {term(*Switch->getCondition()), term(*Case.getCaseValue())}),
             truth(Case.getCaseSuccessor() == &To), Taken});
    }
    return apply(Instruction::And, Reached, Taken);
  }

  const Term *reach(BasicBlock &Block) {
    if (Block.isEntryBlock())
      return truth(true);
    // Where paths meet again, after a branch or a loop, their conditions go.
    BasicBlock *Before = Dominators[&Block]->getIDom()->getBlock();
    if (PostDominators.dominates(&Block, Before))
      return Guards.lookup(Before);
    const Term *Any = truth(false);
    for (BasicBlock *From : predecessors(&Block))
      Any = apply(Instruction::Or, Any, edge(*From, Block));
    return Any;
  }

  // Values. A pointer's term is its offset into its object.

  const Term *term(Value &V) {
    if (const Term *Known = Terms.lookup(&V))
      return Known;
    unsigned Bits = V.getType()->isIntegerTy()
                        ? V.getType()->getIntegerBitWidth()
                        : OffsetBits;
    const Term *Made =
        V.getType()->isIntOrPtrTy() ? translate(V, Bits) : nullptr;
    return Terms[&V] = Made ? Made : make(Term::Unknown, Bits);
  }

  const Term *merge(PHINode &Phi, unsigned Bits) {
    BasicBlock &Block = *Phi.getParent();
    if (Loops.isLoopHeader(&Block)) {
      BasicBlock *Before = Loops.getLoopFor(&Block)->getLoopPreheader();
      return Before ? make(Term::LoopValue, Bits, 0,
                           {term(*Phi.getIncomingValueForBlock(Before))})
                    : nullptr;
    }
    const Term *Merged = nullptr;
    for (auto [From, Incoming] : zip(Phi.blocks(), Phi.incoming_values())) {
      // What a loop leaves behind is not its first turn's value.
      const Loop *Left = Loops.getLoopFor(From);
      if (!Guards.contains(From) || (Left && !Left->contains(&Block)))
        return nullptr;
      const Term *One = term(*Incoming);
      Merged = Merged ? make(Term::Instruction, Bits, Instruction::Select,
                             {edge(*From, Block), One, Merged})
                      : One;
    }
    return Merged;
  }

  const Term *address(GEPOperator &Element) {
    SmallMapVector<Value *, APInt, 4> Scaled;
    APInt Fixed(Layout.getIndexTypeSizeInBits(Element.getType()), 0);
    if (!Element.collectOffset(Layout, Fixed.getBitWidth(), Scaled, Fixed))
      return nullptr;
    const Term *Sum =
        apply(Instruction::Add, term(*Element.getPointerOperand()),
              offset(Fixed.getSExtValue()));
    for (auto &[Index, Scale] : Scaled)
      Sum = apply(Instruction::Add, Sum,
                  apply(Instruction::Mul, widen(term(*Index)),
                        offset(Scale.getSExtValue())));
    return Sum;
  }

  const Term *specialRegister(const CallBase &Call, unsigned Bits) {
    StringRef Name = Call.getCalledOperand()->getName();
    if (!Name.consume_front("llvm.nvvm.read.ptx.sreg."))
      return nullptr;
    auto [Register, Axis] = Name.split('.');
    for (auto [Spelling, Kind] : {std::pair("tid", Term::ThreadIndex),
                                  {"ctaid", Term::BlockIndex},
                                  {"ntid", Term::BlockSize},
                                  {"nctaid", Term::GridSize}})
      if (Register == Spelling)
        return make(Kind, Bits, Axis.front() - 'x');
    return nullptr;
  }

  const Term *translate(Value &V, unsigned Bits) {
    if (auto *Number = dyn_cast<ConstantInt>(&V))
      return Bits <= 64 ? make(Term::Constant, Bits, Number->getSExtValue())
                        : nullptr;
    if (V.getType()->isPointerTy() &&
        isa<Argument, GlobalVariable, AllocaInst>(V))
      return offset(0);
    if (auto *Parameter = dyn_cast<Argument>(&V))
      return make(Term::Argument, Bits, Parameter->getArgNo());
    if (auto *Element = dyn_cast<GEPOperator>(&V))
      return address(*Element);
    if (auto *Cast = dyn_cast<AddrSpaceCastOperator>(&V))
      return term(*Cast->getPointerOperand());
    if (auto *Phi = dyn_cast<PHINode>(&V))
      return merge(*Phi, Bits);
    if (auto *Call = dyn_cast<CallBase>(&V))
      return specialRegister(*Call, Bits);

    auto *Compare = dyn_cast<ICmpInst>(&V);
    if (Compare
            ? !Compare->getOperand(0)->getType()->isIntegerTy()
            : !isa<BinaryOperator, SelectInst, SExtInst, ZExtInst, TruncInst>(
                  V))
      return nullptr;
    auto &I = cast<Instruction>(V);
    std::vector<const Term *> Operands;
    for (Value *Operand : I.operands())
      Operands.push_back(term(*Operand));
    return Compare ? make(Term::Comparison, Bits, Compare->getPredicate(),
                          std::move(Operands))
                   : make(Term::Instruction, Bits, I.getOpcode(),
                          std::move(Operands));
  }

  // Memory.

  std::optional<unsigned> objectOf(const Value &Pointer) {
    SmallVector<const Value *, 2> Bases;
    getUnderlyingObjects(&Pointer, Bases, nullptr, /*MaxLookup=*/0);
    if (Bases.size() != 1 ||
        !isa<Argument, AllocaInst, GlobalVariable>(Bases[0]))
      return std::nullopt;
    return objectFor(*Bases[0]);
  }

  unsigned objectFor(const Value &Base) {
    auto [Entry, IsNew] = Objects.try_emplace(&Base, Out.Objects.size());
    if (IsNew)
      Out.Objects.push_back(describeObject(Base, Layout));
    return Entry->second;
  }

  /// With \p Innermost, the place must be in the user's own function, not in
  /// one that it calls.
  Loc place(const Instruction &I, bool Innermost = false) const {
    for (const DILocation *At = I.getDebugLoc(); At;
         At = Innermost ? nullptr : At->getInlinedAt())
      if (Loc Found = Locate(At->getFilename(), At->getLine(), At->getColumn()))
        return Found;
    return {};
  }

  void record(Instruction &I, const Term *Guard) {
    auto Add = [&](Access::Effect Does, Value *Pointer, const Term *Width,
                   Value *Stored) {
      if (Does != Access::Write)
        Reads[&I] = Out.Accesses.size();
      if (Stored)
        Writes.emplace_back(Out.Accesses.size(), Stored);
      Out.Accesses.push_back({Does,
                              objectOf(*Pointer),
                              term(*Pointer),
                              Width,
                              Guard,
                              {},
                              place(I),
                              Loops.getLoopFor(I.getParent()) != nullptr});
      Out.Accesses.back().Counts = counts(I);
    };
    auto Size = [&](const Value *V) {
      return offset(
          static_cast<int64_t>(Layout.getTypeStoreSize(V->getType())));
    };
    if (auto *Load = dyn_cast<LoadInst>(&I)) {
      Add(Access::Read, Load->getPointerOperand(), Size(Load), nullptr);
    } else if (auto *Store = dyn_cast<StoreInst>(&I)) {
      Add(Access::Write, Store->getPointerOperand(),
          Size(Store->getValueOperand()), Store->getValueOperand());
    } else if (isa<AtomicRMWInst, AtomicCmpXchgInst>(I)) {
      Value *Operand = I.getOperand(I.getNumOperands() - 1);
      Add(Access::Update, I.getOperand(0), Size(Operand), Operand);
    } else if (auto *Block = dyn_cast<MemIntrinsic>(&I)) {
      // The assignment of a struct, such as a float4.
      const Term *Length = widen(term(*Block->getLength()));
      if (auto *Copy = dyn_cast<MemTransferInst>(Block))
        Add(Access::Read, Copy->getRawSource(), Length, nullptr);
      Add(Access::Write, Block->getRawDest(), Length, Block);
    } else if (auto *Call = dyn_cast<CallBase>(&I)) {
      if (auto *Assembly = dyn_cast<InlineAsm>(Call->getCalledOperand())) {
        if (Loc Where = place(I, /*Innermost=*/true))
          Out.Assembly.push_back({Assembly->getAsmString().str(), Where});
      } else if (Call->getCalledOperand()->getName().starts_with(
                     "llvm.nvvm.barrier")) {
        Out.Barriers.push_back({Guard, place(I)});
      }
    }
  }

  std::optional<unsigned> readOf(const Value *V) const {
    auto Found = Reads.find(V);
    return Found == Reads.end() ? std::nullopt : std::optional(Found->second);
  }

  void followValues() {
    for (auto [Index, Stored] : Writes) {
      Access &Write = Out.Accesses[Index];
      Write.DependsOn = sources(Stored);
      if (Write.Does == Access::Write)
        Write.Relays = readOf(stripIdentity(Stored, Write.RelaysIf));
    }
    Fates All(Kernel);
    for (auto [Source, Index] : Reads) {
      Access &Read = Out.Accesses[Index];
      const auto &I = *cast<Instruction>(Source);
      Fate Found = All.of(I);
      Read.Matters = Found.Matters;
      Read.TestedForNaN = Found.TestedForNaN;
      Read.MeetsThreshold = Found.MeetsThreshold;
      Read.ComparedWith = readOf(Found.ComparedWith);
      if (const Instruction *Rounding = All.narrowing(I))
        Read.Narrowed = place(*Rounding);
    }
  }

  void findEscapes() {
    SmallSetVector<const Value *, 16> Bases;
    for (const Argument &Parameter : Kernel.args())
      Bases.insert(&Parameter);
    for (const Instruction &I : instructions(Kernel))
      for (const Value *Operand : I.operand_values())
        if (const Value *Base = Operand->getType()->isPointerTy()
                                    ? getUnderlyingObject(Operand)
                                    : Operand;
            isa<GlobalVariable, AllocaInst>(Base))
          Bases.insert(Base);
    for (const Value *Base : Bases) {
      // An address may come as an integer.
      bool IsAddress = any_of(Base->users(), IsaPred<IntToPtrInst>);
      if (Base->getType()->isPointerTy() ? escapes(*Base) : IsAddress)
        Out.Objects[objectFor(*Base)].Escapes = true;
    }
  }

  std::vector<unsigned> sources(const Value *Stored) const {
    std::vector<unsigned> Found;
    SmallVector<const Value *> Pending = {Stored};
    SmallPtrSet<const Value *, 32> Seen;
    while (!Pending.empty()) {
      const auto *I = dyn_cast<Instruction>(Pending.pop_back_val());
      if (!I || !Seen.insert(I).second)
        continue;
      if (auto Read = Reads.find(I); Read != Reads.end())
        Found.push_back(Read->second);
      else
        append_range(Pending, I->operand_values());
    }
    llvm::sort(Found);
    return Found;
  }

  Function &Kernel;
  const DataLayout &Layout;
  LocateFn Locate;
  DominatorTree Dominators;
  PostDominatorTree PostDominators;
  LoopInfo Loops;

  KernelSummary Out;
  DenseMap<const BasicBlock *, const Term *> Guards;
  DenseMap<const Value *, const Term *> Terms;
  DenseMap<const Value *, unsigned> Objects, Reads;
  std::vector<std::pair<unsigned, const Value *>> Writes;
};

} // namespace

KernelSummary summarize(Function &Kernel, LocateFn Locate) {
  KernelSummary Made = Summarizer(Kernel, Locate).run();
  Made.MaxThreads = launchBound(Kernel);
  return Made;
}

} // namespace kassay
