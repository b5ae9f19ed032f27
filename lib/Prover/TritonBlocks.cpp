// The operators and functions of triton.language.

#include "Triton.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/IR/Instruction.h"

using llvm::Instruction;

namespace kassay::prover {

static bool isAnyOf(StringRef Name, std::initializer_list<StringRef> Names) {
  return llvm::is_contained(Names, Name);
}

static std::vector<Int> broadcast(std::vector<Int> A, std::vector<Int> B) {
  if (A.size() < B.size())
    std::swap(A, B);
  for (auto [Into, Other] : llvm::zip(llvm::reverse(A), llvm::reverse(B)))
    Into = std::max(Into, Other);
  return A;
}

Expr TritonWalker::lane(size_t FromRight, Int Size) {
  Expr &Known = Lanes[{FromRight, Size}];
  return Known = Known.exists() ? Known : Out.Terms.variable({0, Size - 1});
}

TritonBlock TritonWalker::anything(std::vector<Int> Sizes) {
  Exprs Identity = {unknown(Range::ofSigned(64))};
  for (auto [FromRight, Size] : llvm::enumerate(llvm::reverse(Sizes)))
    Identity.push_back(lane(FromRight, Size));
  return {Block::Number, Out.Terms.opaque("", Identity, Range::ofSigned(64)), 0,
          std::move(Sizes)};
}

Expr TritonWalker::integer(const Block &Of) {
  if (!Of.Value.exists())
    return anything().Value;
  return Of.Kind == Block::Integer && Of.Bits > 1 ? as(Of.Value, {Of.Bits})
                                                  : Of.Value;
}

Expr TritonWalker::truth(const Block &Of) {
  return Of.Kind == Block::None ? number(0) : !eq(integer(Of), 0);
}

TritonBlock TritonWalker::choose(const Block &If, const Block &Then,
                                 const Block &Else) {
  Block Result = Then;
  if (Then.Kind == Else.Kind && Then.Name == Else.Name &&
      Then.Items.size() == Else.Items.size())
    for (auto [Item, Other] : llvm::zip(Result.Items, Else.Items))
      Item = choose(If, Item, Other);
  else if (!Then.Value.exists() || !Else.Value.exists() ||
           !Then.Items.empty() || !Else.Items.empty())
    return anything();
  if (!Then.Value.exists() || Then.Value == Else.Value)
    return Result;
  Result.Kind = Then.Kind == Else.Kind ? Then.Kind : Block::Number;
  Result.Bits = std::max(Then.Bits, Else.Bits);
  Result.Sizes = broadcast(If.Sizes, broadcast(Then.Sizes, Else.Sizes));
  Result.Value = select(truth(If), integer(Then), integer(Else));
  if (Result.Kind == Block::Number)
    Result.Value =
        Out.Terms.opaque("number", Result.Value, Range::ofSigned(64));
  return Result;
}

TritonBlock TritonWalker::apply(StringRef Operator, const Block &A,
                                const Block &B) {
  if (Operator == "!=") {
    Block Same = apply("==", A, B);
    return {Block::Integer, !truth(Same), 1, Same.Sizes};
  }
  std::vector<Int> Sizes = broadcast(A.Sizes, B.Sizes);
  if (Operator == "is" || Operator == "==") {
    if (A.Kind == Block::None || B.Kind == Block::None)
      return A.Kind == Block::Number || B.Kind == Block::Number
                 ? anything()
                 : literal(A.Kind == B.Kind);
    if (A.Name.starts_with("'") && B.Name.starts_with("'"))
      return literal(A.Name == B.Name);
  }
  if (!A.Value.exists() || !B.Value.exists())
    return anything(Sizes);
  if (B.Kind == Block::Pointer && A.Kind != Block::Pointer && Operator == "+")
    return apply(Operator, B, A);
  if (A.Kind == Block::Pointer && (Operator == "+" || Operator == "-"))
    return {Block::Pointer,
            Operator == "+" ? A.Value + integer(B) : A.Value - integer(B), 0,
            Sizes};

  bool Compares = isAnyOf(Operator, {"<", "<=", ">", ">=", "=="});
  unsigned Opcode = llvm::StringSwitch<unsigned>(Operator)
                        .Case("+", Instruction::Add)
                        .Case("-", Instruction::Sub)
                        .Case("*", Instruction::Mul)
                        .Case("//", Instruction::SDiv)
                        .Case("%", Instruction::SRem)
                        .Case("<<", Instruction::Shl)
                        .Case(">>", Instruction::AShr)
                        .Case("&", Instruction::And)
                        .Case("|", Instruction::Or)
                        .Case("^", Instruction::Xor)
                        .Default(0);
  bool IsLogic = Opcode && Instruction::isBitwiseLogicOp(Opcode);
  // A mask from values that are not modelled still narrows another.
  if (IsLogic && (A.Bits == 1 || B.Bits == 1) && std::max(A.Bits, B.Bits) == 1)
    return {Block::Integer, binary(Opcode, truth(A), truth(B), 1), 1, Sizes};
  if (A.Kind != Block::Integer || B.Kind != Block::Integer ||
      !(Opcode || Compares || Operator == "min" || Operator == "max")) {
    Expr Any =
        Out.Terms.opaque(Operator, {A.Value, B.Value}, Range::ofSigned(64));
    return Compares ? Block{Block::Integer, Any >= 0, 1, Sizes}
                    : Block{Block::Number, Any, 0, Sizes};
  }
  unsigned Bits = std::max(A.Bits, B.Bits);
  if (!Opcode) {
    Expr X = integer(A), Y = integer(B);
    if (Operator.starts_with(">"))
      std::swap(X, Y);
    if (Compares)
      return {Block::Integer,
              Operator == "=="       ? eq(X, Y)
              : Operator.size() == 2 ? X <= Y
                                     : X < Y,
              1, Sizes};
    return {Block::Integer, Operator == "min" ? minimum(X, Y) : maximum(X, Y),
            Bits, Sizes};
  }
  if ((A.IsStatic || A.Value.constant()) &&
      (B.IsStatic || B.Value.constant())) {
    // Whether these are Python's integers or the machine's, they mostly agree.
    Expr Result = binary(Opcode, A.Value, B.Value, 64);
    bool Agree =
        (Bits != 32 || Range::ofSigned(32).contains(rangeHere(Result))) &&
        (!Instruction::isIntDivRem(Opcode) || rangeHere(A.Value).Low >= 0);
    return Agree ? Block{.Kind = Block::Integer,
                         .Value = Result,
                         .Bits = Bits == 1 ? 32 : Bits,
                         .Sizes = Sizes,
                         .IsStatic = A.IsStatic || B.IsStatic}
                 : anything(Sizes);
  }
  Bits = Bits == 64 || A.Value.constant() > INT32_MAX ||
                 B.Value.constant() > INT32_MAX
             ? 64
             : 32;
  auto Operand = [&](const Block &Of) {
    return Of.Bits < Bits ? integer(Of) : Of.Value;
  };
  return {Block::Integer, binary(Opcode, Operand(A), Operand(B), Bits), Bits,
          Sizes};
}

TritonBlock TritonWalker::subscript(const Block &Of, const Block &Key) {
  if (std::optional<Int> At =
          Key.Value.exists() ? Key.Value.constant() : std::nullopt;
      Of.Kind == Block::Tuple && At >= 0 && *At < Int(Of.Items.size()))
    return Of.Items[size_t(*At)];
  if (!Of.Value.exists())
    return anything();
  // Each None is a new axis, and moves those before it away from the right.
  Block Result = Of;
  Result.Sizes.clear();
  std::vector<size_t> Places;
  for (const Block &Part :
       Key.Kind == Block::Tuple ? Key.Items : std::vector{Key}) {
    if (Part.Kind != Block::None &&
        (Part.Name != host::SliceName || Places.size() == Of.Sizes.size()))
      return Of.Kind == Block::Number ? anything(Of.Sizes)
                                      : giveUp("this subscript");
    if (Part.Kind != Block::None)
      Places.push_back(Result.Sizes.size());
    Result.Sizes.push_back(
        Part.Kind == Block::None ? 1 : Of.Sizes[Places.size() - 1]);
  }
  while (Places.size() < Of.Sizes.size()) {
    Places.push_back(Result.Sizes.size());
    Result.Sizes.push_back(Of.Sizes[Places.size() - 1]);
  }
  Rewriter Moved;
  for (auto [Axis, Size] : llvm::enumerate(Of.Sizes))
    Moved.replace(lane(Of.Sizes.size() - 1 - Axis, Size),
                  lane(Result.Sizes.size() - 1 - Places[Axis], Size));
  Result.Value = Moved(Of.Value);
  return Result;
}

TritonBlock TritonWalker::convert(Block Of, StringRef Type) {
  if (!Of.Value.exists())
    return anything();
  unsigned Bits = llvm::StringSwitch<unsigned>(Type)
                      .EndsWith(".int64", 64)
                      .EndsWith(".int32", 32)
                      .Default(0);
  if (Of.Kind == Block::Integer && Bits)
    return {Block::Integer, integer(Of), Bits, Of.Sizes};
  return {Block::Number,
          Out.Terms.opaque(Type.str() + " of", Of.Value,
                           Range::ofSigned(Bits ? Bits : 64)),
          0, Of.Sizes};
}

TritonBlock TritonWalker::access(StringRef Name, const Arguments &Args) {
  bool Loads = Name == "load";
  Block Target = Args.get(0, "pointer"),
        Mask = Name == "atomic_cas" ? Block() : Args.get(Loads ? 1 : 2, "mask");
  Expr If = Mask.Kind == Block::None ? number(1) : truth(Mask);
  if (Target.Kind == Block::BlockPointer) {
    Block Checked = Args.get(3, "boundary_check");
    for (auto [Axis, Size] : llvm::enumerate(Target.Sizes)) {
      Expr Index = integer(Target.Items[2].Items[Axis]) +
                   lane(Target.Sizes.size() - 1 - Axis, Size);
      Target.Value =
          Target.Value + binary(Instruction::Mul, Index,
                                integer(Target.Items[1].Items[Axis]), 64);
      if (llvm::any_of(
              Checked.Kind == Block::Tuple ? Checked.Items
                                           : std::vector{Checked},
              [&](const Block &Given) { return Given.Value == number(Axis); }))
        If = If && Index >= 0 && Index < integer(Target.Items[0].Items[Axis]);
    }
  } else if (Target.Kind != Block::Pointer) {
    return giveUp("what is addressed here");
  }
  std::vector<Int> Sizes = broadcast(Target.Sizes, Mask.Sizes);
  if (!Loads) {
    Block Value = Args.get(1, Name == "store" ? "value" : "val");
    touch({.Does = Name == "store" ? Access::Write : Access::Update,
           .Atomic = Name == "store" ? Touch::Plain : Touch::InDevice,
           .Exchanges = Name == "atomic_xchg",
           .Stored = integer(Value)},
          Target.Value, If);
    return anything(Sizes);
  }
  touch({}, Target.Value, If);
  std::optional<Place> From = locate(Target.Value);
  bool IsIndex = From && Out.Regions[From->first].Contents;
  Block Found = {IsIndex ? Block::Integer : Block::Number,
                 contents(Target.Value, {64}, IsIndex), IsIndex ? 64U : 0,
                 Sizes};
  Block Other = Args.get(2, "other");
  return If.isTrue() ? Found
                     : choose({Block::Integer, If, 1, Sizes}, Found,
                              Other.Value.exists() ? Other : anything(Sizes));
}

static std::optional<std::vector<Int>> sizesIn(const TritonBlock &Tuple) {
  std::vector<Int> Sizes;
  for (const TritonBlock &Item : Tuple.Items) {
    if (!Item.Value.exists() || !(Item.Value.constant() > 0))
      return std::nullopt;
    Sizes.push_back(*Item.Value.constant());
  }
  return Sizes;
}

TritonBlock TritonWalker::callLanguage(StringRef Name, const Arguments &Args) {
  Block First = Args.get(0), Second = Args.get(1);
  if (Name == "load" || Name == "store" || Name.starts_with("atomic_"))
    return access(Name, Args);
  if (Name == "program_id" || Name == "num_programs")
    if (std::optional<Int> Axis = integer(Args.get(0, "axis")).constant();
        Axis >= 0 && Axis < 3)
      return {Block::Integer,
              (Name == "program_id" ? Out.Block : Out.GridSize)[size_t(*Axis)],
              32};
  if (Name == "arange") {
    Expr Begin = integer(Args.get(0, "start"));
    std::optional<Int> Size = (integer(Args.get(1, "end")) - Begin).constant();
    if (Size > 0)
      return {Block::Integer, Begin + lane(0, *Size), 32, {*Size}};
    doubt("the size of a block is not known");
  }
  if (isAnyOf(Name, {"range", "static_range"})) {
    Block One = Args.get(0, "arg1"), Two = Args.get(1, "arg2"),
          Step = Args.get(2, "step");
    bool HasStart = Two.Kind != Block::None;
    return {.Kind = Block::Tuple,
            .Name = Name.str(),
            .Items = {HasStart ? One : literal(0), HasStart ? Two : One,
                      Step.Kind == Block::None ? literal(1) : Step}};
  }
  if (Name == host::SliceName &&
      llvm::all_of(Args.Positional, [](const Block &Bound) {
        return Bound.Kind == Block::None;
      }))
    return {.Kind = Block::Entity, .Name = Name.str()};
  if (Name == "cdiv")
    return apply("//", apply("-", apply("+", First, Second), literal(1)),
                 Second);
  if (isAnyOf(Name, {"minimum", "maximum"}) ||
      (isAnyOf(Name, {"min", "max"}) && Args.Positional.size() == 2 &&
       First.Sizes.empty()))
    return apply(Name.take_front(3), First, Second);
  if (Name == "where")
    return choose(Args.get(0, "condition"), Args.get(1, "x"), Args.get(2, "y"));
  if (isAnyOf(Name, {"multiple_of", "max_contiguous", "max_constancy",
                     "constexpr", "int"}))
    return First;
  if (Name == "to" || Name == "cast")
    return convert(First, Args.get(1, "dtype").Name);
  if (std::optional<std::vector<Int>> Sizes = sizesIn(Args.get(0, "shape"));
      Sizes && (Name == "zeros" || Name == "full")) {
    Block Filled = convert(Name == "zeros" ? literal(0) : Args.get(1, "value"),
                           Args.get(Name == "zeros" ? 1 : 2, "dtype").Name);
    Filled.Sizes = *Sizes;
    return Filled;
  }
  if (Name == "make_block_ptr") {
    Block Made = {
        Block::BlockPointer, Args.get(0, "base").Value, 0,
        sizesIn(Args.get(4, "block_shape")).value_or(std::vector<Int>())};
    Made.Items = {Args.get(1, "shape"), Args.get(2, "strides"),
                  Args.get(3, "offsets")};
    if (Args.get(0, "base").Kind == Block::Pointer && !Made.Sizes.empty() &&
        llvm::all_of(Made.Items, [&](const Block &Part) {
          return Part.Items.size() == Made.Sizes.size();
        }))
      return Made;
  }
  if (Block Moves = Args.get(1, "offsets");
      Name == "advance" && First.Kind == Block::BlockPointer &&
      Moves.Items.size() == First.Sizes.size()) {
    for (auto [Offset, Move] : llvm::zip(First.Items[2].Items, Moves.Items))
      Offset = apply("+", Offset, Move);
    return First;
  }

  // Anything else computes on values. What is given a pointer may follow it.
  std::vector<Block> Given = Args.Positional;
  llvm::append_range(Given, llvm::make_second_range(Args.Keywords));
  std::vector<Int> Sizes;
  // A result may depend on every lane of an operand.
  Rewriter AnyLane;
  for (const auto &[Place, Variable] : Lanes)
    if (!Variable.constant())
      AnyLane.replace(Variable,
                      Out.Terms.opaque(format("lane {0}", Place.first), {},
                                       Variable->Values));
  Exprs Operands;
  for (size_t I = 0; I < Given.size(); ++I) {
    Operands.push_back(
        Given[I].Value.exists()
            ? AnyLane(Given[I].Value)
            : Out.Terms.opaque("name " + Given[I].Name, {}, {0, 1}));
    if (Given[I].Value.exists() && Given[I].Value->has(Addressed))
      return giveUp(format("'{0}' on a pointer", Name));
    if (Name.contains("descriptor") || isAnyOf(Name, {"gather", "scatter"}))
      return giveUp(format("'{0}'", Name));
    Sizes = broadcast(Sizes, Given[I].Sizes);
    llvm::append_range(Given, std::vector(Given[I].Items));
  }
  if (isAnyOf(Name, {"sum", "max", "min", "argmax", "argmin"})) {
    std::optional<Int> Axis = integer(Args.get(1, "axis")).constant();
    if (Args.get(1, "axis").Kind == Block::None)
      Sizes.clear();
    else if (Axis && !Sizes.empty() && !Args.Keywords.contains("keep_dims"))
      Sizes.erase(Sizes.begin() +
                  ptrdiff_t(floorMod(*Axis, Int(Sizes.size()))));
  }
  for (auto [FromRight, Size] : llvm::enumerate(llvm::reverse(Sizes)))
    Operands.push_back(lane(FromRight, Size));
  if (Name.contains("asm"))
    return anything(Sizes);
  return {Block::Number, Out.Terms.opaque(Name, Operands, Range::ofSigned(64)),
          0, Sizes};
}

} // namespace kassay::prover
