#include "Uses.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace kassay {

bool escapes(const Value &Base) {
  if (const auto *Parameter = dyn_cast<Argument>(&Base);
      Parameter && Parameter->hasByValAttr())
    return true;
  SmallVector<const Value *> Pending = {&Base};
  SmallPtrSet<const Value *, 32> Seen;
  while (!Pending.empty())
    for (const Use &U : Pending.pop_back_val()->uses()) {
      const User *By = U.getUser();
      // The list that keeps a variable from being dropped.
      if (isa<ConstantArray>(By) && all_of(By->users(), [](const User *List) {
            return List->getName().starts_with("llvm.");
          }))
        continue;
      SmallVector<const Value *, 2> Bases;
      if (isa<PHINode, SelectInst>(By))
        getUnderlyingObjects(By, Bases, nullptr, /*MaxLookup=*/0);
      if (isa<GEPOperator, AddrSpaceCastOperator>(By) || Bases.size() == 1) {
        if (Seen.insert(By).second)
          Pending.push_back(By);
      } else if (!isa<LoadInst, ICmpInst, MemIntrinsic>(By) &&
                 !(isa<StoreInst>(By) && U.getOperandNo() == 1) &&
                 !(isa<AtomicRMWInst, AtomicCmpXchgInst>(By) &&
                   U.getOperandNo() == 0)) {
        return true;
      }
    }
  return false;
}

const Value *stripIdentity(const Value *V,
                           std::vector<std::pair<unsigned, double>> &Provided,
                           unsigned Depth) {
  while (const auto *I = dyn_cast<Instruction>(V)) {
    if (isa<BitCastInst, FPExtInst>(I) ||
        (isa<FPTruncInst>(I) && I->getType()->isFloatTy()) ||
        (isa<PHINode>(I) && I->getNumOperands() == 1)) {
      V = I->getOperand(0);
      continue;
    }
    if (const auto *Part = dyn_cast<ExtractValueInst>(I))
      if (const Value *Put =
              FindInsertedValue(Part->getOperand(0), Part->getIndices())) {
        V = Put;
        continue;
      }
    // A choice between two forms of the same value.
    if (isa<SelectInst>(I) || (isa<PHINode>(I) && I->getNumOperands() == 2)) {
      unsigned Last = I->getNumOperands() - 1;
      const Value *First =
          Depth ? stripIdentity(I->getOperand(Last), Provided, Depth - 1)
                : nullptr;
      return First && First == stripIdentity(I->getOperand(Last - 1), Provided,
                                             Depth - 1)
                 ? First
                 : V;
    }
    auto IsNeutral = [&](const Value *Other, bool Scales) {
      if (const auto *Parameter = dyn_cast<Argument>(Other))
        Provided.emplace_back(Parameter->getArgNo(), Scales);
      return isa<Argument>(Other) ||
             (Scales ? match(Other, m_FPOne())
                     : match(Other, m_AnyZeroFP()) ||
                           match(Other, m_c_FMul(m_Value(), m_AnyZeroFP())));
    };
    if (const auto *Call = dyn_cast<CallBase>(I);
        Call && Call->arg_size() == 3 &&
        Call->getCalledOperand()->getName().contains("fma")) {
      unsigned Kept = isa<Constant, Argument>(I->getOperand(0));
      if (!IsNeutral(I->getOperand(1 - Kept), true) ||
          !IsNeutral(I->getOperand(2), false))
        break;
      V = I->getOperand(Kept);
      continue;
    }
    unsigned Opcode = I->getOpcode();
    bool Scales = Opcode == Instruction::FMul || Opcode == Instruction::FDiv;
    if (!Scales && Opcode != Instruction::FAdd && Opcode != Instruction::FSub)
      break;
    const Value *Kept = I->getOperand(0), *Other = I->getOperand(1);
    if (I->isCommutative() && isa<Constant, Argument>(Kept))
      std::swap(Kept, Other);
    if (!IsNeutral(Other, Scales))
      break;
    V = Kept;
  }
  return V;
}

bool counts(const Instruction &Write) {
  if (const auto *Atomic = dyn_cast<AtomicRMWInst>(&Write))
    return Atomic->getOperation() == AtomicRMWInst::Add &&
           isa<ConstantInt>(Atomic->getValOperand());
  const auto *Store = dyn_cast<StoreInst>(&Write);
  Value *Old = nullptr;
  return Store &&
         match(Store->getValueOperand(),
               m_c_Add(m_Load(m_Value(Old)), m_ConstantInt())) &&
         getUnderlyingObject(Old) ==
             getUnderlyingObject(Store->getPointerOperand());
}

static bool narrows(const Instruction &I) {
  if (isa<FPTruncInst>(I))
    return I.getType()->getScalarSizeInBits() < 32;
  const auto *Call = dyn_cast<CallBase>(&I);
  const auto *Assembly =
      Call ? dyn_cast<InlineAsm>(Call->getCalledOperand()) : nullptr;
  StringRef Text = Assembly ? Assembly->getAsmString() : "";
  return Text.contains("cvt.") &&
         (Text.contains("f16.f32") || Text.contains("f16x2.f32") ||
          Text.contains("m3x2.f32") || Text.contains("m2x2.f32"));
}

/// Marks everything that \p Root is computed from, and that has no mark yet.
static void markSources(const Instruction &Root,
                        DenseMap<const Value *, const Instruction *> &Marks) {
  for (SmallVector<const Instruction *> Pending = {&Root}; !Pending.empty();) {
    const Instruction *I = Pending.pop_back_val();
    if (!Marks.try_emplace(I, &Root).second ||
        match(I, m_c_FMul(m_Value(), m_AnyZeroFP())))
      continue;
    for (const Value *Operand : I->operand_values())
      if (const auto *Source = dyn_cast<Instruction>(Operand))
        Pending.push_back(Source);
  }
}

Fates::Fates(const Function &Kernel) {
  for (const Instruction &I : instructions(Kernel)) {
    if (I.isTerminator() || I.mayWriteToMemory() || isa<CallBase>(I))
      markSources(I, Needed);
    if (narrows(I))
      markSources(I, Narrowed);
  }
}

Fate Fates::of(const Instruction &Read) const {
  Fate Found = {Needed.contains(&Read)};
  for (const User *By : Read.users()) {
    const auto *Call = dyn_cast<CallBase>(By);
    Found.TestedForNaN |=
        Call && Call->getCalledOperand()->getName().contains("isnan");
    const auto *Compare = dyn_cast<CmpInst>(By);
    Found.MeetsThreshold |= isa<ICmpInst>(By) && !Compare->isEquality() &&
                            any_of(By->operand_values(), IsaPred<ConstantInt>);
    if (!Compare || !Compare->isEquality())
      continue;
    const Value *Other = Compare->getOperand(Compare->getOperand(0) == &Read);
    Found.TestedForNaN |= Other == &Read;
    Found.ComparedWith = isa<LoadInst>(Other) ? Other : Found.ComparedWith;
  }
  return Found;
}

} // namespace kassay
