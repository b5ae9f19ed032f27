// Arithmetic, comparison and truth.

#include "Machine.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/CheckedArithmetic.h"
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
  if (V.get<Closure>() ||
      (V.get<Object>() && V.get<Object>()->Kind != Object::Instance))
    return true;
  if (std::optional<Values> Items = items(V))
    return !Items->empty();
  return std::nullopt;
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
  if (isOpaque(A) || isOpaque(B))
    return std::nullopt;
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

Value Machine::unary(StringRef Name, Value V) {
  if (Name == "not")
    return truth(V) ? Value(!*truth(V)) : Unknown();
  if (V.get<TensorInfo>())
    return applyOperator(Name, {{V}});
  if (Name == "~")
    return V.integer() ? Value(~*V.integer()) : Unknown();
  return binary(Name, int64_t(0), V);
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
    return escape(Arguments{{A, B}});
  }
  if (Text)
    return joinText(Result);
  Value Items = tuple(std::move(Result));
  return A.get<List>() ? list(Items, A.get<List>()->Kind) : Items;
}

Value Machine::binary(StringRef Name, Value A, Value B) {
  const auto *Left = A.get<TensorInfo>(), *Right = B.get<TensorInfo>();
  if ((Left || Right) && Name != "is" && Name != "in" && !A.is<None>() &&
      !B.is<None>()) {
    // With a number, or with a tensor of its shape, a tensor keeps its shape.
    const TensorInfo &T = Left ? *Left : *Right;
    bool Kept =
        Name != "@" &&
        (A.number() || B.number() ||
         (Left && Right && sizesOf(*Left) == sizesOf(*Right) && sizesOf(T) &&
          !llvm::is_contained(*sizesOf(T), std::nullopt)));
    return applyOperator(Name, {{A, B}},
                         Kept ? newTensor(Provenance::Operator, sizesOf(T), "")
                              : nullptr);
  }
  if (isAnyOf(Name, {"is", "in", "==", "<", "<=", ">", ">="}))
    return compare(Name, A, B);
  if (A.integer() && B.integer() && Name != "/")
    return integerArithmetic(Name, *A.integer(), *B.integer());
  if (A.number() && B.number())
    return realArithmetic(Name, *A.number(), *B.number());
  if (A.get<Pointer>() && !B.get<Pointer>())
    return A;
  return combine(Name, A, B);
}

Value Machine::convert(Value V, StringRef Type, int64_t Bits) {
  if (Type == "bool")
    return fromBool(truth(V));
  std::optional<double> Real = V.number();
  if (!Real)
    return Unknown();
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
