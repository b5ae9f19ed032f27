// CUDA's own headers write half and bfloat16 arithmetic, cached loads and some
// shuffles as inline PTX, which is translated here. The forms are those of
// NVIDIA's PTX ISA 8.8. A submission's own PTX is never translated: a slip here
// would be held against it.

#include "kassay/Summary/Ptx.h"
#include "Lowering.h"
#include "kassay/Support/JSON.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/IR/InlineAsm.h"

namespace kassay::emulator {
namespace {

/// A type's elements, and how many a register holds.
struct PtxType {
  Number Element = Number::U32;
  unsigned Bits = 0, Count = 1;

  explicit PtxType(StringRef Word) {
    Count = Word.consume_back("x2") ? 2 : 1;
    std::string Name = Word.starts_with("b") && !Word.starts_with("bf")
                           ? "u" + Word.drop_front().str()
                           : Word.str();
    if (std::optional<Number> Known = parseEnum<Number>(Name)) {
      Element = *Known;
      to_integer(Word.drop_until(isDigit), Bits);
    } else if (Word == "pred") {
      Bits = 1;
    }
  }
  bool isFloat() const { return !isInteger(Element); }
  bool isSigned() const { return isSignedInteger(Element); }
  unsigned width() const { return Bits * Count; }
};

/// Registers hold integers, of the width that they were last written with.
class Translator {
public:
  explicit Translator(Lowering &L) : L(L), B(L.B) {}

  bool run(const PtxStatement &Next) {
    S = &Next;
    StringRef Name = S->Predicate;
    If = Name.empty() ? nullptr : read(Name, 1);
    return execute() && IsUnderstood;
  }

  Value *read(StringRef Operand, unsigned Bits) {
    Operand = Operand.trim();
    if (Operand.consume_front("!"))
      return B.CreateNot(read(Operand, Bits));
    if (Operand.starts_with("{")) {
      SmallVector<StringRef> Parts = partsOf(Operand);
      return pack(map_to_vector(Parts, [&](StringRef Part) {
        return read(Part, Bits / Parts.size());
      }));
    }
    Value *Held = Registers.lookup(Operand);
    if (int64_t Number = 0; to_integer(Operand.rtrim("U"), Number))
      Held = B.getInt64(Number);
    else if (uint64_t Raw = 0; Operand.starts_with_insensitive("0f") &&
                               to_integer(Operand.drop_front(2), Raw, 16))
      Held = B.getInt64(Raw);
    Held = Held ? Held : L.specialRegister(Operand.ltrim('%'));
    IsUnderstood &= Held != nullptr;
    return B.CreateZExtOrTrunc(Held ? Held : B.getFalse(), B.getIntNTy(Bits));
  }

  StringMap<Value *> Registers;

private:
  static SmallVector<StringRef> partsOf(StringRef List) {
    SmallVector<StringRef> Parts;
    SplitString(List, Parts, "{}, \t\n");
    return Parts;
  }
  Value *operand(size_t Index, unsigned Bits) {
    return read(Index < S->Operands.size() ? S->Operands[Index] : "", Bits);
  }
  Value *part(Value *Whole, unsigned Index, unsigned Bits) {
    return B.CreateTrunc(B.CreateLShr(Whole, uint64_t(Index) * Bits),
                         B.getIntNTy(Bits));
  }
  Value *pack(ArrayRef<Value *> Parts) {
    unsigned Bits = Parts[0]->getType()->getIntegerBitWidth();
    Value *Whole = B.getIntN(Bits * Parts.size(), 0);
    for (auto [Index, Part] : enumerate(Parts))
      Whole =
          B.CreateOr(Whole, B.CreateShl(B.CreateZExt(Part, Whole->getType()),
                                        Index * Bits));
    return Whole;
  }

  bool write(StringRef Targets, Value *New) {
    SmallVector<StringRef> Names = partsOf(Targets);
    for (auto [Index, Name] : enumerate(Names)) {
      unsigned Bits = New->getType()->getIntegerBitWidth() / Names.size();
      Value *Part = part(New, Index, Bits);
      Registers[Name] = If && Registers.contains(Name)
                            ? B.CreateSelect(If, Part, read(Name, Bits))
                            : Part;
    }
    return true;
  }
  bool result(Value *New) { return New && write(S->Operands[0], New); }

  Rounding rounding() const {
    auto Has = [&](const char *Mode) {
      return S->has(Mode) || S->has(Mode + std::string("i"));
    };
    return Has("rz")   ? Rounding::Zero
           : Has("rm") ? Rounding::Down
           : Has("rp") ? Rounding::Up
                       : Rounding::Nearest;
  }
  uint32_t modifiers() const {
    bool Rounds = any_of(S->Words, [](StringRef Word) {
      return Word.size() == 3 && Word[0] == 'r' && Word[2] == 'i';
    });
    return (S->has("sat") ? Saturate : 0U) | (S->has("relu") ? Relu : 0U) |
           (S->has("NaN") ? KeepNaN : 0U) | (Rounds ? ToInteger : 0U);
  }

  /// Calls \p Each with the corresponding elements of the first \p Count
  /// inputs.
  Value *elementwise(PtxType T, size_t Count,
                     function_ref<Value *(ArrayRef<Value *>)> Each) {
    SmallVector<Value *> Results;
    for (unsigned Index = 0; Index < T.Count; ++Index) {
      SmallVector<Value *> Inputs;
      for (size_t I = 1; I <= Count; ++I)
        Inputs.push_back(part(operand(I, T.width()), Index, T.Bits));
      Results.push_back(Each(Inputs));
    }
    return pack(Results);
  }

  Value *compare(PtxType T, Value *Left, Value *Right) {
    using P = CmpInst::Predicate;
    static constexpr std::tuple<StringLiteral, P, P> Tests[] = {
        {"eq", P::FCMP_OEQ, P::ICMP_EQ},   {"ne", P::FCMP_ONE, P::ICMP_NE},
        {"lt", P::FCMP_OLT, P::ICMP_ULT},  {"le", P::FCMP_OLE, P::ICMP_ULE},
        {"gt", P::FCMP_OGT, P::ICMP_UGT},  {"ge", P::FCMP_OGE, P::ICMP_UGE},
        {"equ", P::FCMP_UEQ, P::ICMP_EQ},  {"neu", P::FCMP_UNE, P::ICMP_NE},
        {"ltu", P::FCMP_ULT, P::ICMP_ULT}, {"leu", P::FCMP_ULE, P::ICMP_ULE},
        {"gtu", P::FCMP_UGT, P::ICMP_UGT}, {"geu", P::FCMP_UGE, P::ICMP_UGE},
        {"nan", P::FCMP_UNO, P::ICMP_NE},  {"num", P::FCMP_ORD, P::ICMP_EQ}};
    auto Widen = [&](Value *Bits) {
      return L.fromBits(
          L.convert(Number::F64, T.Element, Rounding::Nearest, 0, Bits),
          B.getDoubleTy());
    };
    for (auto [Word, OnFloats, OnIntegers] : Tests)
      if (S->Words[1] == Word && S->Operands.size() == 3)
        return T.isFloat()
                   ? B.CreateFCmp(OnFloats, Widen(Left), Widen(Right))
                   : B.CreateICmp(T.isSigned()
                                      ? ICmpInst::getSignedPredicate(OnIntegers)
                                      : OnIntegers,
                                  Left, Right);
    IsUnderstood = false;
    return B.getFalse();
  }

  Value *set(PtxType To, PtxType From) {
    return elementwise(From, 2, [&](ArrayRef<Value *> In) {
      Type *Of = B.getIntNTy(To.width() / From.Count);
      Value *Holds = compare(From, In[0], In[1]);
      return To.isFloat()
                 ? B.CreateTrunc(L.convert(To.Element, Number::U8,
                                           Rounding::Nearest, 0, Holds),
                                 Of)
                 : B.CreateSExt(Holds, Of);
    });
  }

  Value *convert(PtxType To, PtxType From) {
    // Of two inputs, the first goes into the upper half.
    SmallVector<Value *> Parts;
    for (unsigned I = To.Count; I > 0; --I)
      Parts.push_back(
          B.CreateTrunc(L.convert(To.Element, From.Element, rounding(),
                                  modifiers(), operand(I, From.Bits)),
                        B.getIntNTy(To.Count == 1 ? 64 : To.Bits)));
    return From.Count == 1 && !S->has("satfinite") ? pack(Parts) : nullptr;
  }

  Value *onIntegers(StringRef Op, PtxType T) {
    if (Op == "not")
      return B.CreateNot(operand(1, T.Bits));
    if (T.Count > 1 || S->has("sat") || S->has("cc"))
      return nullptr;
    Value *Left = operand(1, T.Bits), *Right = operand(2, T.Bits);
    if (Op == "min" || Op == "max")
      return B.CreateSelect(
          B.CreateICmp(T.isSigned() ? CmpInst::ICMP_SLT : CmpInst::ICMP_ULT,
                       Left, Right),
          Op == "min" ? Left : Right, Op == "min" ? Right : Left);
    if (Op == "shf") {
      Value *By = operand(3, 32);
      By = S->has("wrap")
               ? B.CreateAnd(By, 31)
               : B.CreateBinaryIntrinsic(Intrinsic::umin, By, B.getInt32(32));
      By = B.CreateZExt(By, B.getInt64Ty());
      return S->has("l") ? part(B.CreateShl(pack({Left, Right}), By), 1, 32)
                         : part(B.CreateLShr(pack({Left, Right}), By), 0, 32);
    }
    auto Kind =
        StringSwitch<std::optional<Instruction::BinaryOps>>(Op)
            .Case("add", Instruction::Add)
            .Case("sub", Instruction::Sub)
            .Case("and", Instruction::And)
            .Case("or", Instruction::Or)
            .Case("xor", Instruction::Xor)
            .Case("shl", Instruction::Shl)
            .Case("shr", T.isSigned() ? Instruction::AShr : Instruction::LShr)
            .Default(std::nullopt);
    return Kind ? B.CreateBinOp(*Kind, Left, Right) : nullptr;
  }

  bool accessMemory(StringRef Op, PtxType T) {
    if (If || S->Operands.size() < 2 || S->has("shared") || S->has("param"))
      return false;
    unsigned Count = S->has("v4")   ? 4
                     : S->has("v2") ? 2
                                    : 1,
             Bits = Count * T.width();
    Value *Address = Pointers.lookup(S->Operands[Op != "st"].trim("[] "));
    bool IsVolatile = S->has("volatile") || S->has("cv") || S->has("acquire") ||
                      S->has("relaxed");
    if (!Address || Bits < 8)
      return false;
    if (Op == "st")
      return B.CreateAlignedStore(operand(1, Bits), Address, Align(Bits / 8),
                                  IsVolatile);
    if (Op == "ld") {
      Value *Loaded = B.CreateAlignedLoad(B.getIntNTy(Bits), Address,
                                          Align(Bits / 8), IsVolatile);
      SmallVector<Value *> Parts;
      for (unsigned I = 0; I < Count; ++I)
        Parts.push_back(B.CreateIntCast(part(Loaded, I, T.width()),
                                        B.getInt64Ty(), T.isSigned()));
      return result(pack(Parts));
    }
    if (!S->has("add") || !T.isFloat())
      return false;
    Value *Given = operand(2, Bits);
    Value *Place =
        L.call(UpdateMarker, B.getPtrTy(), {Address, B.getInt64(Bits / 8)});
    Value *Old = L.load(Given->getType(), Place, 0);
    SmallVector<Value *> Sums;
    for (unsigned I = 0; I < Bits / T.Bits; ++I)
      Sums.push_back(B.CreateTrunc(
          L.arithmetic(Arithmetic::Add, T.Element, Rounding::Nearest, 0,
                       {part(Old, I, T.Bits), part(Given, I, T.Bits)}),
          B.getIntNTy(T.Bits)));
    L.store(pack(Sums), Place, 0);
    return result(Old);
  }

  bool execute() {
    StringRef Op = S->Words[0];
    PtxType T(S->Words.back());
    if (!T.Bits || S->Operands.empty())
      return false;
    if (Op == "mov")
      return result(operand(1, T.width()));
    if (Op == "selp")
      return result(B.CreateSelect(operand(3, 1), operand(1, T.Bits),
                                   operand(2, T.Bits)));
    if (Op == "ld" || Op == "st" || Op == "atom")
      return accessMemory(Op, T);
    if (Op == "shfl") {
      Value *Answer =
          If || S->Words.size() != 4
              ? nullptr
              : L.shuffle(S->Words[2], operand(1, 32), operand(4, 32),
                          operand(2, 32), operand(3, 32));
      auto [Into, Predicate] = S->Operands[0].split('|');
      return Answer && write(Into, part(Answer, 0, 32)) &&
             write(Predicate, part(Answer, 1, 32));
    }
    if (Op == "setp") {
      auto [First, Second] = S->Operands[0].split('|');
      Value *Both = elementwise(
          T, 2, [&](ArrayRef<Value *> In) { return compare(T, In[0], In[1]); });
      return write(First, part(Both, 0, 1)) &&
             write(Second, T.Count == 2 ? part(Both, 1, 1) : B.CreateNot(Both));
    }
    if (Op == "set" || Op == "cvt") {
      PtxType To(S->Words[S->Words.size() - 2]);
      return To.Bits && result(Op == "set" ? set(To, T) : convert(To, T));
    }
    if (!T.isFloat())
      return result(onIntegers(Op, T));
    std::optional<Arithmetic> Kind = parseEnum<Arithmetic>(Op);
    return Kind &&
           result(elementwise(
               T, S->Operands.size() - 1, [&](ArrayRef<Value *> In) {
                 return B.CreateTrunc(L.arithmetic(*Kind, T.Element, rounding(),
                                                   modifiers(), In),
                                      B.getIntNTy(T.Bits));
               }));
  }

  Lowering &L;
  IRBuilder<> &B;
  const PtxStatement *S = nullptr;
  Value *If = nullptr;
  bool IsUnderstood = true;

public:
  /// The inputs that are addresses. They keep their origin this way.
  StringMap<Value *> Pointers;
};

} // namespace

static Value *reservedSharedMemory(Lowering &L) {
  constexpr uint64_t Bytes = 1024;
  Type *Array = ArrayType::get(L.B.getInt8Ty(), Bytes);
  Value *Variable =
      L.Start->getParent()->getOrInsertGlobal("kassay.reserved", Array);
  if (!is_contained(L.Operands, Variable)) {
    L.Operands.push_back(Variable);
    L.Info.Operands.push_back({"reserved", Home::Reserved, Bytes});
  }
  return Variable;
}

std::optional<std::string> lowerAssembly(Lowering &L, CallInst &Call) {
  auto &Assembly = *cast<InlineAsm>(Call.getCalledOperand());
  std::string Text = withoutPtxComments(Assembly.getAsmString());
  std::vector<PtxStatement> Statements = parsePtx(Text);
  auto Name = [](const PtxStatement &S) {
    return format("inline PTX ('{0}')", join(S.Words, "."));
  };
  if (Call.hasMetadata(OwnAssembly) && !Statements.empty())
    return Name(Statements.front());

  if (StringRef(Text).contains("%reserved_smem_offset_1") &&
      Call.getType()->isIntegerTy()) {
    Call.replaceAllUsesWith(
        L.B.CreatePtrToInt(reservedSharedMemory(L), Call.getType()));
    Call.eraseFromParent();
    return std::nullopt;
  }

  Translator Machine(L);
  unsigned Input = 0;
  for (auto [Index, Constraint] : enumerate(Assembly.ParseConstraints())) {
    if (!Constraint.hasArg())
      continue;
    Value *Given = Call.getArgOperand(Input++);
    // An operand that is read and written is named by its output.
    std::string Register =
        "$" + (isDigit(Constraint.Codes[0][0]) ? Constraint.Codes[0]
                                               : std::to_string(Index));
    Machine.Registers[Register] = L.bitsOf(Given);
    if (Given->getType()->isPointerTy())
      Machine.Pointers[Register] = Given;
  }
  for (const PtxStatement &S : Statements)
    if (!Machine.run(S))
      return Name(S);

  auto Output = [&](unsigned Index, Type *Of) {
    return L.fromBits(Machine.read(format("${0}", Index), 64), Of);
  };
  if (auto *Several = dyn_cast<StructType>(Call.getType())) {
    Value *All = Constant::getNullValue(Several);
    for (auto [Index, Of] : enumerate(Several->elements()))
      All = L.B.CreateInsertValue(All, Output(Index, Of), Index);
    Call.replaceAllUsesWith(All);
  } else if (!Call.getType()->isVoidTy()) {
    Call.replaceAllUsesWith(Output(0, Call.getType()));
  }
  Call.eraseFromParent();
  return std::nullopt;
}

} // namespace kassay::emulator
