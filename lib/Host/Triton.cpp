// A Triton kernel is Python, so the interpreter follows its body too, for the
// arguments of each launch, and notes what it loads and stores.

#include "Machine.h"
#include "llvm/Support/SaveAndRestore.h"
#include <cmath>

namespace kassay::host {

struct TritonLaunch {
  /// The launch's arguments, and after them whatever else is addressed.
  Values Operands;
  KernelEffect Effect;
  /// Each loaded block, with where it is from.
  llvm::DenseMap<const Cell *, std::pair<KernelEffect::Operand, Value>> Loads;

  /// The loaded blocks in order, and those that a variable holds unread.
  std::vector<const Cell *> Loaded;
  llvm::DenseSet<const Cell *> Unread;
  /// Blocks of indices, which are never negative.
  llvm::DenseSet<const Cell *> Indices;
  /// Blocks that are worked out from such indices and from arguments alone.
  llvm::DenseSet<const Cell *> Plain;
  /// The product and the largest of the ranges, and the most axes of a block.
  /// One range may serve several axes.
  double Lanes = 1, Widest = 1, Axes = 1;
  /// The stores of one program to each operand.
  std::map<unsigned, double> Stores;
  /// The loops of unknown length, and the undecided branches, around the launch
  /// itself.
  unsigned Repeating = 0;
  size_t Branches = 0;

  /// Completes the effect, once the body has been followed.
  void conclude(const Dim3 &Grid) {
    for (const Cell *Block : Loaded)
      if (!Unread.contains(Block) &&
          !llvm::is_contained(Effect.Reads, Loads[Block].first))
        Effect.Reads.push_back(Loads[Block].first);
    for (KernelEffect::Output &Written : Effect.Writes) {
      const auto *T = Operands[*Written.To.Argument].get<Pointer>();
      double Bytes = T && Written.Sure
                         ? std::max(Lanes, std::pow(Widest, Axes)) *
                               Stores[*Written.To.Argument] *
                               elementBits(T->Into.DType) / 8
                         : HUGE_VAL;
      for (unsigned Axis = 0; Axis < 3; ++Axis)
        Bytes *= Grid[Axis] ? double(*Grid[Axis]) : HUGE_VAL;
      if (Bytes > 0 && Bytes < 1e18)
        Written.MostBytes = Bytes;
    }
  }

  bool isPlain(Value V) const {
    return !cellOf(V) || isIndex(V) || Plain.contains(cellOf(V));
  }
  bool isIndex(Value V) const {
    return V.integer() >= 0 || (V.is<Unknown>() && Indices.contains(cellOf(V)));
  }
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

void Machine::tritonVariable(Value V, bool IsRead) {
  if (IsRead)
    Triton->Unread.erase(cellOf(V));
  else if (!Triton->Loaded.empty() && Triton->Loaded.back() == cellOf(V) &&
           Repeating == Triton->Repeating &&
           Branches.size() == Triton->Branches)
    Triton->Unread.insert(cellOf(V));
}

Value Machine::tritonLoad(Value Address) {
  Lost |= !isAddress(Address) && !Address.is<None>();
  Value Block = tritonBlock();
  Triton->Loads[cellOf(Block)] = {Triton->operandOf(Address),
                                  offsetOf(Address)};
  Triton->Loaded.push_back(cellOf(Block));
  return Block;
}

void Machine::tritonStore(Value Address, Value Stored) {
  Lost |= !isAddress(Address) && !Address.is<None>();
  KernelEffect::Output Written = {Triton->operandOf(Address)};
  Triton->Stores[*Written.To.Argument] +=
      Address.get<Pointer>() && Repeating == Triton->Repeating ? 1 : HUGE_VAL;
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
  if (A.is<None>() || B.is<None>())
    return Name == "==" ? Value(false) : None();
  if (Name == "<" && Triton->isIndex(A) && B.integer() == 0)
    return false;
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
    if (cellOf(Side) && isAddress(Side) && (Name == "+" || Name == "-"))
      return Unknown{cellOf(Side)};
  // The same sum, written twice, is the same block.
  for (const auto &[Operator, First, Second, Result] :
       llvm::reverse(ArrayRef(TritonSums).take_back(64)))
    if (Operator == Name && First == A && Second == B)
      return Result;
  Value Made = tritonBlock();
  if ((Name == "+" || Name == "*") && Triton->isIndex(A) && Triton->isIndex(B))
    Triton->Indices.insert(cellOf(Made));
  // What an argument has been worked out from is no loaded value.
  auto IsPlain = [&](Value V) {
    return Triton->isPlain(V) || llvm::is_contained(Triton->Operands, V);
  };
  if (IsPlain(A) && IsPlain(B))
    Triton->Plain.insert(cellOf(Made));
  return std::get<3>(TritonSums.emplace_back(Name.str(), A, B, Made));
}

/// \p Name is a function of triton.language, or a method, whose object is then
/// the first argument.
Value Machine::callTriton(StringRef Name, const Arguments &Args) {
  Name = Name.substr(Name.rfind('.') + 1);
  Value First = Args.get(0, "pointer", Args.get(0, "base"));
  if (Name == "load" ||
      (isAddress(First) && (Name.contains("load") || Name == "gather")))
    return tritonLoad(First);
  if (Name == "arange" || Name == "program_id") {
    if (Name == "arange") {
      double Length = Args.get(1, "end").number().value_or(HUGE_VAL);
      Triton->Lanes *= Length;
      Triton->Widest = std::max(Triton->Widest, Length);
    }
    Value Made = tritonBlock();
    Triton->Indices.insert(cellOf(Made));
    return Made;
  }
  // The elements are no longer the tensor's, or the axes are not counted.
  if (isAnyOf(Name, {"pointer_type", "expand_dims", "reshape", "view",
                     "interleave", "join", "cat"}))
    Triton->Lanes = HUGE_VAL;
  if (Name.starts_with("atomic_")) {
    tritonStore(First, Unknown());
    return tritonLoad(First);
  }
  if (Name.contains("store") || Name == "scatter") {
    // A store that the data decide on selects, and is no copy.
    Value Mask = Name == "store" ? Args.get(2, "mask") : None();
    bool Selects = !Triton->isPlain(Mask) || Branches.size() > Triton->Branches;
    if (Mask != Value(false))
      tritonStore(First, Selects ? Unknown() : Args.get(1, "value"));
    return None();
  }
  if (isAnyOf(Name, {"to", "cast"})) {
    const auto *Type = Args.get(1, "dtype").get<External>();
    if (!Type || !isNarrow(Type->Name))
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
      if (isAddress(Part)) {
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
  std::optional<Launch> Recorded = recordTritonLaunches(Callee, Args);
  if (!Recorded || Exit != Flow::Next)
    return None();
  const Launch &Made = *Recorded;
  Value Grid = LastGrid;
  if (!Callee.Code || Args.Open) {
    Lost = true;
    applyAnyEffect(Made.Kernel, Args.all());
    return None();
  }

  TritonLaunch Current;
  Current.Repeating = Repeating;
  Current.Branches = Branches.size();
  Arguments Inner = Args;
  auto Address = [&](Value &V) {
    if (const Tensor *T = asTensor(V))
      V = make<Pointer>(*T, None());
  };
  llvm::for_each(Inner.Positional, Address);
  llvm::for_each(llvm::make_second_range(Inner.Keywords), Address);
  Current.Operands = Inner.all();
  // A configuration or a heuristic may stand in for any default.
  if (!Callee.Configurations.is<None>() || !Callee.Heuristics.empty())
    for (auto [Position, Parameter] :
         llvm::enumerate(Callee.Code->Code->parameters()))
      if (!Parameter->Kids.empty() &&
          Args.get(Position, Parameter->Name, Unset()).is<Unset>())
        Inner.Keywords.emplace_back(Parameter->Name, Unknown());
  {
    llvm::SaveAndRestore Inside(Triton, &Current);
    llvm::SaveAndRestore Unsure(Undecided, Undecided + 1);
    size_t Mark = Journal.size();
    invoke(*Callee.Code, Inner);
    undo(Mark);
    TritonSums.clear();
  }
  Current.conclude(Made.Grid);
  if (Exit == Flow::Next)
    applyEffect(Made.Kernel, Current.Effect, Current.Operands, Grid);
  return None();
}

Value Machine::tritonIndex(Value Block, Value Key) {
  Triton->Axes =
      std::max(Triton->Axes, double(items(Key).value_or(Values(2)).size()));
  return Block;
}

} // namespace kassay::host
