#include "kassay/Summary/KernelSummary.h"
#include "llvm/ADT/APInt.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/IR/Instructions.h"

using llvm::APInt;
using llvm::Instruction;

namespace kassay {
namespace {

using MaybeBits = std::optional<APInt>;

MaybeBits applyBinary(int64_t Opcode, const APInt &A, const APInt &B) {
  if ((Instruction::isIntDivRem(Opcode) && B.isZero()) ||
      (Instruction::isShift(Opcode) && B.uge(A.getBitWidth())))
    return std::nullopt;
  switch (Opcode) {
  case Instruction::Add:
    return A + B;
  case Instruction::Sub:
    return A - B;
  case Instruction::Mul:
    return A * B;
  case Instruction::SDiv:
    return A.sdiv(B);
  case Instruction::UDiv:
    return A.udiv(B);
  case Instruction::SRem:
    return A.srem(B);
  case Instruction::URem:
    return A.urem(B);
  case Instruction::Shl:
    return A.shl(B);
  case Instruction::LShr:
    return A.lshr(B);
  case Instruction::AShr:
    return A.ashr(B);
  case Instruction::And:
    return A & B;
  case Instruction::Or:
    return A | B;
  case Instruction::Xor:
    return A ^ B;
  default:
    return std::nullopt;
  }
}

class Evaluator {
public:
  explicit Evaluator(const Thread &In) : In(In) {}

  MaybeBits get(const Term &T) {
    if (auto Found = Known.find(&T); Found != Known.end())
      return Found->second;
    MaybeBits Result = compute(T);
    return Known[&T] = Result;
  }

private:
  MaybeBits compute(const Term &T) {
    auto From = [&](MaybeInt Value) -> MaybeBits {
      if (!Value)
        return std::nullopt;
      return APInt(64, *Value).sextOrTrunc(T.Bits);
    };
    auto Position = static_cast<unsigned>(T.Value);
    switch (T.Kind) {
    case Term::Constant:
      return From(T.Value);
    case Term::ThreadIndex:
      return From(In.Index[Position]);
    case Term::BlockIndex:
      return From(In.Block[Position]);
    case Term::BlockSize:
      return From(In.BlockSize[Position]);
    case Term::GridSize:
      return From(In.GridSize[Position]);
    case Term::Argument:
      return From(Position < In.Arguments.size() ? In.Arguments[Position]
                                                 : std::nullopt);
    case Term::Instruction:
    case Term::Comparison:
      return apply(T);
    case Term::LoopValue:
    case Term::Unknown:
      return std::nullopt;
    }
    llvm_unreachable("every form is handled");
  }

  MaybeBits apply(const Term &T) {
    MaybeBits A = get(*T.Operands[0]);
    bool IsInstruction = T.Kind == Term::Instruction;
    if (IsInstruction && T.Value == Instruction::Select)
      return A ? get(*T.Operands[A->isZero() ? 2 : 1]) : std::nullopt;
    if (T.Operands.size() == 1) {
      if (!A)
        return A;
      return T.Value == Instruction::SExt ? A->sext(T.Bits)
                                          : A->zextOrTrunc(T.Bits);
    }

    MaybeBits B = get(*T.Operands[1]);
    // One side can decide a conjunction or a disjunction.
    for (const MaybeBits &Side : {A, B})
      if (Side && IsInstruction &&
          ((T.Value == Instruction::And && Side->isZero()) ||
           (T.Value == Instruction::Or && Side->isAllOnes())))
        return Side;
    if (!A || !B)
      return std::nullopt;
    if (IsInstruction)
      return applyBinary(T.Value, *A, *B);
    return APInt(1,
                 llvm::ICmpInst::compare(
                     *A, *B, static_cast<llvm::CmpInst::Predicate>(T.Value)));
  }

  const Thread &In;
  llvm::DenseMap<const Term *, MaybeBits> Known;
};

} // namespace

MaybeInt evaluate(const Term &T, const Thread &In) {
  MaybeBits Result = Evaluator(In).get(T);
  return Result ? Result->trySExtValue() : std::nullopt;
}

uint64_t KernelSummary::staticBytes(MemoryObject::Space In) const {
  uint64_t Total = 0;
  for (const MemoryObject &Object : Objects)
    if (Object.In == In)
      Total += Object.Bytes.value_or(0);
  return Total;
}

} // namespace kassay
