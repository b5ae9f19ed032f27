// The value of each instruction. A pointer is an integer: its region's base and
// an offset.

#include "Walker.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/GetElementPtrTypeIterator.h"

using namespace llvm;

namespace kassay::prover {

unsigned Walker::bitsOf(Type *T) const {
  return T->isIntegerTy()   ? T->getIntegerBitWidth()
         : T->is16bitFPTy() ? 16
         : T->isFloatTy()   ? 32
                            : 64;
}

Range Walker::valuesOf(Type *T) const {
  return Range::ofSigned(std::clamp(bitsOf(T), 2U, 64U));
}

static bool isTooWide(const Value *V) {
  return V->getType()->isVectorTy() ||
         (V->getType()->isIntegerTy() &&
          V->getType()->getIntegerBitWidth() > 64);
}

Expr Walker::value(const Value *V) {
  if (Expr Known = Values.lookup(V); Known.exists())
    return Known;
  const auto *Fixed = dyn_cast<Constant>(V);
  Expr Made = Fixed && !isa<UndefValue>(V) ? constant(*Fixed)
                                           : unknown(valuesOf(V->getType()));
  if (isa<GlobalVariable, ConstantInt>(V))
    Values[V] = Made;
  return V->getType()->isIntegerTy(1) && !Made->isCondition()
             ? truncate(Made, 1)
             : Made;
}

Expr Walker::constant(const Constant &C) {
  if (const auto *Whole = dyn_cast<ConstantInt>(&C); Whole && !isTooWide(&C))
    return number(Whole->getBitWidth() == 1 ? Whole->isOne()
                                            : Whole->getSExtValue());
  if (const auto *Real = dyn_cast<ConstantFP>(&C); Real && !isTooWide(&C))
    return number(
        Real->getValue().bitcastToAPInt().sextOrTrunc(64).getSExtValue());
  if (C.isNullValue())
    return number(0);
  if (isa<GlobalVariable>(C))
    return variable(C);
  if (isa<ConstantExpr>(C))
    return operation(cast<llvm::Operator>(C));
  return Out.Terms.opaque(format("constant {0}", static_cast<const void *>(&C)),
                          {}, valuesOf(C.getType()));
}

Expr Walker::pure(StringRef Function, const User &Op) {
  Exprs Operands;
  for (const Value *Operand :
       isa<CallBase>(Op) ? cast<CallBase>(Op).args() : Op.operands())
    Operands.push_back(value(Operand));
  Expr Result = Out.Terms.opaque(Function, Operands, valuesOf(Op.getType()));
  return Op.getType()->isIntegerTy(1) ? Result >= 0 : Result;
}

Expr Walker::compare(const CmpInst &Test) {
  Expr A = value(Test.getOperand(0)), B = value(Test.getOperand(1));
  StringRef Name = CmpInst::getPredicateName(Test.getPredicate());
  if (Test.isFPPredicate()) {
    // Which of two loaded numbers is the greater is up to the data.
    bool IsFree = Test.isRelational() && A != B &&
                  any_of(Test.operands(), IsaPred<LoadInst>);
    return Out.Terms.opaque(Name, {A, B}, {0, 1},
                            IsFree ? Node::Datum : Node::Opaque) >= 1;
  }
  unsigned Bits = bitsOf(Test.getOperand(0)->getType());
  if (Test.isEquality()) {
    // Any two values that are not far apart are equal only if they are.
    bool AreClose = rangeHere(A - B).reach() < power(Bits);
    Expr Same = AreClose ? eq(A, B) : eq(as(A, {Bits}), as(B, {Bits}));
    return Test.getPredicate() == CmpInst::ICMP_EQ ? Same : !Same;
  }
  if (!Test.getOperand(0)->getType()->isPointerTy()) {
    A = as(A, {Bits, Test.isSigned()});
    B = as(B, {Bits, Test.isSigned()});
  }
  if (Name.drop_front().starts_with("g"))
    std::swap(A, B);
  return Name.ends_with("e") ? A <= B : A < B;
}

Expr Walker::operation(const llvm::Operator &Op) {
  auto Operand = [&](unsigned Position) {
    return value(Op.getOperand(Position));
  };
  Type *T = Op.getType();
  switch (Op.getOpcode()) {
  case Instruction::Alloca:
    return variable(Op);
  case Instruction::Load:
    return load(cast<LoadInst>(Op));
  case Instruction::Store: {
    const auto &Store = cast<StoreInst>(Op);
    store({.Width = Layout.getTypeStoreSize(Store.getValueOperand()->getType()),
           .Alignment = Store.getAlign().value(),
           .Atomic = Store.isAtomic() ? Touch::InDevice : Touch::Plain,
           .Stored = Operand(0)},
          Operand(1));
    return {};
  }
  case Instruction::AtomicRMW:
  case Instruction::AtomicCmpXchg: {
    const auto *Update = dyn_cast<AtomicRMWInst>(&Op);
    return atomic(Operand(0), Op.getOperand(1)->getType(), Touch::InDevice,
                  Update && Update->getOperation() == AtomicRMWInst::Xchg);
  }
  case Instruction::Fence:
    return {};
  case Instruction::Call:
    return call(cast<CallBase>(Op));
  case Instruction::ExtractValue: {
    const auto &Part = cast<ExtractValueInst>(Op);
    if (auto Found = Results.find(Op.getOperand(0)); Found != Results.end())
      return Found->second[Part.getIndices()[0]];
    if (const Value *Put =
            FindInsertedValue(Op.getOperand(0), Part.getIndices()))
      return value(Put);
    return pure(format("part {0}", iterator_range(Part.getIndices())), Op);
  }
  default:
    break;
  }
  StringRef Name = Instruction::getOpcodeName(Op.getOpcode());
  if (const auto *Compare = dyn_cast<CmpInst>(&Op);
      Compare && any_of(Op.operands(), isTooWide))
    Name = CmpInst::getPredicateName(Compare->getPredicate());
  if (isTooWide(&Op) || any_of(Op.operands(), isTooWide))
    return Op.getOpcode() == Instruction::ShuffleVector ? unknown(valuesOf(T))
                                                        : pure(Name, Op);
  if (Instruction::isBinaryOp(Op.getOpcode()) && T->isIntegerTy())
    return binary(Op.getOpcode(), Operand(0), Operand(1), bitsOf(T));

  switch (Op.getOpcode()) {
  case Instruction::ICmp:
  case Instruction::FCmp:
    return compare(cast<CmpInst>(Op));
  case Instruction::Select:
    return select(decided(Operand(0)), Operand(1), Operand(2));
  case Instruction::SExt:
  case Instruction::ZExt:
  case Instruction::IntToPtr: {
    unsigned From = bitsOf(Op.getOperand(0)->getType());
    return From == 64
               ? Operand(0)
               : as(Operand(0), {From, Op.getOpcode() == Instruction::SExt});
  }
  case Instruction::Trunc:
  case Instruction::PtrToInt:
    return truncate(Operand(0), bitsOf(T));
  case Instruction::BitCast:
  case Instruction::AddrSpaceCast:
  case Instruction::Freeze:
    return Operand(0);
  case Instruction::GetElementPtr: {
    Expr Address = Operand(0);
    for (auto Step = gep_type_begin(Op); Step != gep_type_end(Op); ++Step) {
      const Value *Index = Step.getOperand();
      if (StructType *Struct = Step.getStructTypeOrNull())
        Address =
            Address + Int(Layout.getStructLayout(Struct)->getElementOffset(
                          cast<ConstantInt>(Index)->getZExtValue()));
      else
        Address = Address +
                  as(value(Index), {std::min(bitsOf(Index->getType()), 64U)}) *
                      Int(Step.getSequentialElementStride(Layout));
    }
    return Address;
  }
  default:
    return pure(Name, Op);
  }
}

} // namespace kassay::prover
