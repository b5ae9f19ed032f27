// A Triton kernel is Python, so the interpreter follows its body too, for the
// arguments of each launch, and notes what it loads and stores.

#include "Machine.h"
#include "llvm/Support/SaveAndRestore.h"

namespace kassay::host {

struct TritonLaunch {
  /// The launch's arguments, and after them whatever else is addressed.
  Values Operands;
  KernelEffect Effect;
  /// Each loaded block, with where it is from.
  llvm::DenseMap<const Cell *, std::pair<KernelEffect::Operand, Value>> Loads;

  KernelEffect::Operand operandOf(Value Address) {
    auto *Found = llvm::find_if(llvm::MutableArrayRef(Operands), [&](Value V) {
      return cellOf(V) && cellOf(V) == cellOf(Address);
    });
    size_t Position = Found - Operands.data();
    if (Position == Operands.size())
      Operands.push_back(Address);
    return {Position};
  }
};

static Value offsetOf(Value Address) {
  return Address.get<Pointer>() ? Address.get<Pointer>()->Offset
                                : Value(Unknown());
}

Value Machine::tritonBlock() { return Unknown{newCell(nullptr)}; }

Value Machine::tritonLoad(Value Address) {
  KernelEffect::Operand From = Triton->operandOf(Address);
  if (!llvm::is_contained(Triton->Effect.Reads, From))
    Triton->Effect.Reads.push_back(From);
  Value Block = tritonBlock();
  Triton->Loads[cellOf(Block)] = {From, offsetOf(Address)};
  return Block;
}

void Machine::tritonStore(Value Address, Value Stored) {
  KernelEffect::Output Written = {Triton->operandOf(Address)};
  if (auto Load = Triton->Loads.find(cellOf(Stored));
      Load != Triton->Loads.end() && Address.get<Pointer>() &&
      Load->second.second == offsetOf(Address) &&
      offsetOf(Address) != Value(Unknown()))
    Written.CopyOf = Load->second.first;
  std::vector<KernelEffect::Output> &Writes = Triton->Effect.Writes;
  auto Earlier =
      llvm::find_if(Writes, [&](const auto &W) { return W.To == Written.To; });
  if (Earlier == Writes.end())
    Writes.push_back(Written);
  else if (Earlier->CopyOf != Written.CopyOf)
    Earlier->CopyOf.reset();
}

Value Machine::tritonArithmetic(StringRef Name, Value A, Value B) {
  if (B.get<Pointer>() && Name == "+")
    std::swap(A, B);
  if (const auto *Address = A.get<Pointer>();
      Address && (Name == "+" || Name == "-"))
    return make<Pointer>(Address->Into,
                         Address->Offset.is<None>() && Name == "+"
                             ? B
                             : tritonArithmetic(Name, Address->Offset, B));
  if (A.number() && (Name == "+" || Name == "*"))
    std::swap(A, B);
  if (isAnyOf(Name, {"+", "-", "*", "/"}) &&
      B.number() == (Name == "*" || Name == "/") &&
      !llvm::is_contained(GivenNumbers, *B.number()))
    return A;
  auto Left = Triton->Loads.find(cellOf(A)),
       Right = Triton->Loads.find(cellOf(B));
  if (Name == "==" && Left != Triton->Loads.end() &&
      Right != Triton->Loads.end()) {
    if (Left == Right)
      Triton->Effect.NaNTests.push_back(Left->second.first);
    else
      Triton->Effect.Comparisons.emplace_back(Left->second.first,
                                              Right->second.first);
  }
  // An address that has lost its form still leads to its tensor.
  for (Value Side : {A, B})
    if (Cell *Own = cellOf(Side); Own &&
                                  (Own->MayBeTensor || !Own->Into.empty()) &&
                                  (Name == "+" || Name == "-"))
      return Unknown{Own};
  // The same sum, written twice, is the same block.
  for (const auto &[Operator, First, Second, Result] :
       llvm::reverse(ArrayRef(TritonSums).take_back(64)))
    if (Operator == Name && First == A && Second == B)
      return Result;
  return std::get<3>(TritonSums.emplace_back(Name.str(), A, B, tritonBlock()));
}

/// \p Name is a function of triton.language, or a method, whose object is then
/// the first argument.
Value Machine::callTriton(StringRef Name, const Arguments &Args) {
  Name = Name.substr(Name.rfind('.') + 1);
  Value First =
      Args.get(0, Name == "load" || Name == "store" ? "pointer" : "base");
  bool IsAddress = cellOf(First) &&
                   (cellOf(First)->MayBeTensor || !cellOf(First)->Into.empty());
  if (isAnyOf(Name, {"load", "gather", "load_tensor_descriptor",
                     "_experimental_descriptor_load"}) &&
      (IsAddress || Name == "load"))
    return tritonLoad(First);
  if (Name.starts_with("atomic_")) {
    tritonStore(First, Unknown());
    return tritonLoad(First);
  }
  if (Name.contains("store") || Name == "scatter") {
    tritonStore(First, Args.get(1, "value"));
    return None();
  }
  if (isAnyOf(Name, {"to", "cast"})) {
    const auto *Type = Args.get(1, "dtype").get<External>();
    StringRef Spelled = Type ? StringRef(Type->Name) : "";
    if (!Spelled.ends_with("float16") && !Spelled.contains("float8"))
      return First;
    Triton->Effect.Narrows = Where;
  }
  if (Name == "isnan")
    tritonArithmetic("==", First, First);
  if (isAnyOf(Name, {"constexpr", "multiple_of", "max_contiguous"}))
    return First;
  if (isAnyOf(Name, {"make_block_ptr", "advance", "make_tensor_descriptor"}))
    return Unknown{cellOf(First)};
  // Assembly, or a choice between addresses, may do anything with them.
  for (Value Arg : Args.all())
    forEachPart(Arg, [&](Value Part) {
      if (Part.get<Pointer>()) {
        tritonLoad(Part);
        Triton->Effect.Writes.push_back(
            {Triton->operandOf(Part), /*Sure=*/false});
      }
    });
  return tritonBlock();
}

Value Machine::launchTriton(const Kernel &Callee, const Arguments &Args) {
  if (Triton && Callee.Code)
    return invoke(*Callee.Code, Args);
  Value Grid = Callee.Grid;
  if (Grid.get<Closure>()) {
    Values Known;
    for (const auto &[Name, Given] : Args.Keywords)
      Known.push_back(tuple({text(Name), Given}));
    Grid = call(Grid, {{list(tuple(std::move(Known)), List::Dictionary)}});
  }
  // Triton skips a launch with an empty grid, where CUDA would refuse it.
  std::optional<Values> Extents = items(Grid);
  if ((Extents && llvm::is_contained(*Extents, Value(int64_t(0)))) ||
      Exit != Flow::Next)
    return None();
  Launch Made = recordLaunch(Callee, Extents ? tuple(*Extents) : Unknown(),
                             Unknown(), Unknown(), Args.Positional);
  if (!Callee.Code || Args.Open) {
    Lost |= Args.Open;
    applyAnyEffect(Made.Kernel, Args.all());
    return None();
  }

  TritonLaunch Current;
  Current.Operands = Args.all();
  Arguments Inner = Args;
  auto Address = [&](Value &V) {
    if (const Tensor *T = asTensor(V))
      V = make<Pointer>(*T, None());
  };
  llvm::for_each(Inner.Positional, Address);
  llvm::for_each(llvm::make_second_range(Inner.Keywords), Address);
  {
    llvm::SaveAndRestore Inside(Triton, &Current);
    llvm::SaveAndRestore Unsure(Undecided, Undecided + 1);
    size_t Mark = Journal.size();
    invoke(*Callee.Code, Inner);
    undo(Mark);
    TritonSums.clear();
  }
  applyEffect(Made.Kernel, Current.Effect, Current.Operands, Grid);
  return None();
}

} // namespace kassay::host
