// Arithmetic, comparison and truth.

#include "Machine.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/CheckedArithmetic.h"
#include "llvm/Support/SaveAndRestore.h"
#include <cmath>

namespace kassay::host {

static Value fromBool(std::optional<bool> Known) {
  return Known ? Value(*Known) : Unknown();
}

/// Whether \p V may be anything at all, such as a library's attribute.
static bool isOpaque(Value V) {
  const auto *Bound = V.get<Method>();
  return V.is<Unknown>() || V.get<External>() || V.get<Choice>() ||
         V.get<Pointer>() || (Bound && !Bound->Function);
}

std::optional<bool> Machine::truth(Value V) {
  if (std::optional<double> Number = V.number())
    return *Number != 0;
  if (V.is<None>())
    return false;
  if (const auto *Text = V.get<MappedText>())
    return Text->size() != 0;
  if (V.get<Pointer>() || V.get<Closure>() ||
      (V.get<Object>() && V.get<Object>()->Kind != Object::Instance))
    return true;
  if (std::optional<Values> Items = items(V))
    return !Items->empty();
  return std::nullopt;
}

bool Machine::mayAlias(Value A, Value B) {
  std::vector<Cell *> Left = reachable(cellsOf(A), {&Cell::Into}),
                      Right = reachable(cellsOf(B), {&Cell::Into});
  auto IsArgument = [](Cell *C) { return C->Argument.has_value(); };
  return llvm::any_of(Left, IsArgument) == llvm::any_of(Right, IsArgument);
}

std::optional<bool> Machine::equal(Value A, Value B) {
  if (A.number() && B.number())
    return A.integer() && B.integer() ? A.integer() == B.integer()
                                      : A.number() == B.number();
  if (A.get<MappedText>() && B.get<MappedText>())
    return A.get<MappedText>()->text() == B.get<MappedText>()->text();
  if (A.get<External>() && B.get<External>()) {
    StringRef Left = A.get<External>()->Name, Right = B.get<External>()->Name;
    if (!dtypeNamed(Left).empty() && !dtypeNamed(Right).empty())
      return dtypeNamed(Left) == dtypeNamed(Right);
    return Left == Right ? std::optional(true) : std::nullopt;
  }
  // An argument is never at the address of a tensor that the submission made.
  if (A.get<Pointer>() && B.get<Pointer>() && !mayAlias(A, B))
    return false;
  // Nor is it at a placeholder's.
  for (auto [Address, Other] : {std::pair(A, B), std::pair(B, A)})
    if (Address.get<Pointer>() && (Other.is<None>() || Other.integer()) &&
        cellOf(Address)->Argument)
      return false;
  if (Cell *Own = cellOf(A.is<None>() ? B : A);
      Own && (Own->Is != Cell::Data || Own->Argument) &&
      (A.is<None>() || B.is<None>()) && !A.get<Method>() && !B.get<Method>())
    return false;
  if (isOpaque(A) || isOpaque(B))
    return std::nullopt;
  if ((A.number() && B.get<MappedText>()) ||
      (B.number() && A.get<MappedText>()))
    return false;
  if (A.is<None>() || B.is<None>())
    return A == B;
  if (!A.get<Tuple>() || !B.get<Tuple>())
    return std::nullopt;
  const Values &Left = A.get<Tuple>()->Items, &Right = B.get<Tuple>()->Items;
  std::optional<bool> All = Left.size() == Right.size();
  for (auto [L, R] : llvm::zip(Left, Right))
    if (std::optional<bool> Same = equal(L, R); All != false && Same != true)
      All = Same;
  return All;
}

Value Machine::usual(Value V) {
  if (V.number() || V.is<None>() || V.get<MappedText>() || V.get<Tuple>())
    return V;
  return V.is<Unknown>() && cellOf(V) ? cellOf(V)->Usual : Unset();
}

Value Machine::trace(Value Result, Values Operands, StringRef Name,
                     llvm::function_ref<Value(const Values &)> Again) {
  if (Result != Value(Unknown()))
    return Result;
  // A test of a choice is decided by whatever decided the choice.
  for (Value &V : Operands)
    if (const auto *Several = V.get<Choice>(); Several && Several->Guard)
      V = tuple({Name == "is" ? Value() : V, Unknown{newCell(Several->Guard)}});
    else if (Name == "is" && !V.is<None>() && (Several || isAddress(V)))
      V = Unknown();
  Result = computed(Operands, Name);
  if (!cellOf(Result))
    Result = Unknown{newCell(nullptr)};
  for (Value &V : Operands)
    V = usual(V);
  if (!llvm::is_contained(Operands, Value(Unset())) &&
      llvm::none_of(
          Operands,
          [&](Value V) { return V.get<Tuple>() && !cellsOf(V).empty(); }) &&
      !InUsual) {
    llvm::SaveAndRestore Once(InUsual, true);
    cellOf(Result)->Usual = usual(Again(Operands));
  }
  return Result;
}

Value Machine::unary(StringRef Name, Value V) {
  if (Name == "not") {
    Value Result =
        trace(truth(V) ? Value(!*truth(V)) : Unknown(), {V}, Name,
              [&](const Values &Usual) { return unary(Name, Usual[0]); });
    if (Cell *Opposite = cellOf(Result); Opposite && V.is<Unknown>() &&
                                         cellOf(V) && !cellOf(V)->Negates &&
                                         !cellOf(V)->IsHolder)
      Opposite->Negates = cellOf(V);
    return Result;
  }
  if (Name == "~" && V.integer())
    return ~*V.integer();
  return binary(Name == "~" ? "^" : Name, int64_t(Name == "~" ? -1 : 0), V);
}

static Value integerArithmetic(StringRef Name, int64_t A, int64_t B) {
  if (Name == "+")
    return llvm::checkedAdd(A, B);
  if (Name == "-")
    return llvm::checkedSub(A, B);
  if (Name == "*")
    return llvm::checkedMul(A, B);
  if (isAnyOf(Name, {"&", "|", "^"}))
    return Name == "&" ? A & B : Name == "|" ? A | B : A ^ B;
  if (isAnyOf(Name, {"<<", ">>", "**"})) {
    if (B < 0 || B > 62)
      return Unknown();
    if (Name == ">>")
      return A >> B;
    MaybeInt Product = Name == "<<" ? A : 1;
    for (; Product && B > 0; --B)
      Product = llvm::checkedMul(*Product, Name == "<<" ? 2 : A);
    return Product;
  }
  if (B == 0 || A == INT64_MIN)
    return Unknown();
  // C rounds a quotient toward zero, and Python down.
  bool Differ = A % B != 0 && (A < 0) != (B < 0);
  return llvm::StringSwitch<Value>(Name)
      .Case("div", A / B)
      .Case("rem", A % B)
      .Case("//", A / B - Differ)
      .Case("%", A % B + (Differ ? B : 0))
      .Default(Unknown());
}

static Value realArithmetic(StringRef Name, double A, double B) {
  double Result = llvm::StringSwitch<double>(Name)
                      .Case("+", A + B)
                      .Case("-", A - B)
                      .Case("*", A * B)
                      .Case("/", A / B)
                      .Case("//", std::floor(A / B))
                      .Case("**", std::pow(A, B))
                      .Default(NAN);
  return std::isfinite(Result) ? Value(Result) : Unknown();
}

Value Machine::compare(StringRef Name, Value A, Value B) {
  B = Name == "in" ? containerOf(B) : B;
  if (Name == "is" && cellOf(A) && cellOf(B) && !mayAlias(A, B))
    return false;
  if (const auto *Whole = B.get<MappedText>();
      Whole && Name == "in" && A.get<MappedText>())
    return StringRef(Whole->text()).contains(A.get<MappedText>()->text());
  if (B.get<Object>() && Name == "in" && A.get<MappedText>())
    return probeAttribute(B, A.get<MappedText>()->text(), Unset(),
                          /*Required=*/false);
  if (Name == "is")
    return A.is<None>() || B.is<None>() || (A.is<bool>() && B.is<bool>())
               ? fromBool(equal(A, B))
               : Unknown();
  if (Name == "==")
    return fromBool(equal(A, B));
  if (Name == "in") {
    std::optional<Values> Items = items(B);
    std::optional<bool> Any = Items ? std::optional(false) : std::nullopt;
    for (Value Item : Items.value_or(Values()))
      if (std::optional<bool> Same = equal(A, Item);
          Any != true && Same != false)
        Any = Same;
    return fromBool(Any);
  }
  if (!A.number() || !B.number())
    return Unknown();
  std::partial_ordering Order = A.integer() && B.integer()
                                    ? *A.integer() <=> *B.integer()
                                    : *A.number() <=> *B.number();
  return Order == 0              ? Name.ends_with("=")
         : Name.starts_with("<") ? Order < 0
                                 : Order > 0;
}

/// The operators of strings, paths and sequences.
Value Machine::combine(StringRef Name, Value A, Value B) {
  const auto *Text = A.get<MappedText>();
  if (Text && Name == "%")
    return formatPercent(*Text, B);
  if (Text && B.get<MappedText>())
    return Name == "+"   ? joinText({A, B})
           : Name == "/" ? callExternal("os.path.join", {{A, B}})
                         : Unknown();

  constexpr int64_t MaxItems = 4096;
  std::optional<Values> Left = Text ? Values{A} : items(A), Right = items(B);
  Values Result;
  if (Left && Right && !Text && Name == "+" &&
      Left->size() + Right->size() <= MaxItems) {
    Result = *Left;
    llvm::append_range(Result, *Right);
  } else if (MaybeInt Times = B.integer();
             Left && Times && Name == "*" && *Times <= MaxItems &&
             *Times * static_cast<int64_t>(Left->size()) <= MaxItems) {
    for (int64_t I = 0; I < *Times; ++I)
      llvm::append_range(Result, *Left);
  } else {
    // A pointer that has moved still points into its memory.
    if (isAnyOf(Name, {"+", "-"}) &&
        (mayLeadToCode(tuple({A, B})) ||
         llvm::any_of(cellsOf(tuple({A, B})),
                      [](Cell *C) { return C->IsHolder || !C->Into.empty(); })))
      return escape(Arguments{{A, B}});
    if (Name == "/" && (Text || B.get<MappedText>()))
      return callExternal("os.path.join", {{A, B}});
    return Name == "+" && (Text || B.get<MappedText>()) ? joinText({A, B})
                                                        : Unknown();
  }
  if (Text)
    return joinText(Result);
  Value Items = tuple(std::move(Result));
  return A.get<List>() ? list(Items, A.get<List>()->Kind) : Items;
}

Value Machine::arithmetic(StringRef Name, Value A, Value B) {
  if (isAnyOf(Name, {"is", "in", "==", "<", "<=", ">", ">="}))
    return compare(Name, A, B);
  if (A.integer() && B.integer() && Name != "/")
    return integerArithmetic(Name, *A.integer(), *B.integer());
  if (A.number() && B.number())
    return realArithmetic(Name, *A.number(), *B.number());
  if (Modelled Result = addressArithmetic(Name, A, B))
    return *Result;
  return combine(Name, A, B);
}

/// Of a tensor's operator, where that is plain. \p Other may be a number.
static StringRef resultType(StringRef Name, const Tensor &T, Value Other) {
  if (isAnyOf(Name, {"==", "!=", "<", "<=", ">", ">="}))
    return "bool";
  const auto *Second = Other.get<Tensor>();
  bool Matches = Second && Second->DType == T.DType;
  bool Keeps = T.DType == "bool" ? isAnyOf(Name, {"&", "|", "^"}) &&
                                       (Matches || Other.integer() == -1)
                                 : isAnyOf(Name, {"+", "-", "*", "/"}) &&
                                       StringRef(T.DType).contains("float") &&
                                       (Matches || Other.number());
  return Keeps ? StringRef(T.DType) : "";
}

Value Machine::binary(StringRef Name, Value A, Value B) {
  // In C++ the types say which operands are tensors; an unknown one is a
  // pointer.
  auto AsTensor = [&](Value V) {
    return Triton ? nullptr : inNativeCode() ? V.get<Tensor>() : asTensor(V);
  };
  const Tensor *Left = AsTensor(A), *Right = AsTensor(B);
  if ((Left || Right) && Name != "is" && Name != "in" && !A.is<None>() &&
      !B.is<None>())
    return applyOperator(
        Name, {{A, B}},
        {.Sizes = inferShape(Name, {{A, B}}).value_or(ResultShape()).Sizes,
         .DType = resultType(Name, Left ? *Left : *Right,
                             !Left   ? A
                             : Right ? Right
                                     : B)
                      .str()});
  if (Name == "!=")
    return unary("not", binary("==", A, B));
  if (Triton && Name != "is" && (cellOf(A) || cellOf(B)))
    return tritonArithmetic(Name, A, B);
  return trace(arithmetic(Name, A, B), {A, B}, Name, [&](const Values &Usual) {
    return arithmetic(Name, Usual[0], Usual[1]);
  });
}

Value Machine::convert(Value V, StringRef Type, int64_t Bits) {
  if (Type == "bool" && truth(V))
    return *truth(V);
  if (const auto *Text = V.get<MappedText>(); Text && Type == "signed")
    if (int64_t Parsed = 0; llvm::to_integer(Text->text(), Parsed))
      return Parsed;
  std::optional<double> Real = V.number();
  // An address or a handle may travel as an integer.
  if (V.get<Pointer>() || (!Real && Type != "bool" && !asTensor(V) &&
                           !(cellOf(V) && !cellOf(V)->Usual.is<Unset>())))
    return V.get<Pointer>() || V.is<Unknown>() ? V : derived(V);
  if (!Real)
    return trace(Unknown(), {V}, "", [&](const Values &Usual) {
      return convert(Usual[0], Type, Bits);
    });
  if (Type == "float" || Type == "double")
    return Type == "float" ? double(float(*Real)) : *Real;
  if (!V.integer() && !(std::abs(*Real) < 0x1p62))
    return Unknown();
  int64_t Whole = V.integer() ? *V.integer() : static_cast<int64_t>(*Real);
  if (Bits >= 64)
    return Type == "signed" || Whole >= 0 ? Value(Whole) : Unknown();
  if (Type == "signed")
    return llvm::SignExtend64(Whole, Bits);
  return static_cast<int64_t>(Whole & llvm::maskTrailingOnes<uint64_t>(Bits));
}

} // namespace kassay::host
