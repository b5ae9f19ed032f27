// Storages, and the pointers into them that kernels are given.

#include "Layouts.h"
#include "Machine.h"
#include "llvm/Support/CheckedArithmetic.h"

namespace kassay::host {

static constexpr size_t MaxStorages = 1 << 15;

void Machine::allocate(TensorInfo &T, Cell &Data, Provenance Origin,
                       Residence In) {
  if (Out.Events.Storages.size() == MaxStorages)
    return;
  T.Storage = Data.Storage = Out.Events.Storages.size();
  T.Start = 0;
  Out.Events.Storages.push_back({Origin, here(), elementCount(T), In});
  // What a constructor leaves blank, the harness may fill.
  Out.Events.Storages.back().HasOtherWriters = !CallNumber && !inNativeCode();
}

Storage *Machine::storageOf(const TensorInfo &T) {
  return T.Storage ? &Out.Events.Storages[*T.Storage] : nullptr;
}

Residence Machine::residenceOf(Value V) {
  const Storage *Of = V.get<Tensor>() ? storageOf(*V.get<Tensor>()) : nullptr;
  return Of ? Of->In : Residence::Unknown;
}

std::vector<unsigned> Machine::storagesBehind(ArrayRef<Cell *> Cells) {
  std::vector<unsigned> Found;
  for (Cell *Each : reachable(Cells, {&Cell::Into}))
    if (Each->Storage)
      Found.push_back(*Each->Storage);
  return Found;
}

void Machine::noteWrite(Cell &Into, bool ByKnownLaunch) {
  for (unsigned Index : storagesBehind(&Into)) {
    Storage &Written = Out.Events.Storages[Index];
    Written.Least = Written.Most = std::nullopt;
    Written.HasOtherWriters |= !ByKnownLaunch;
  }
}

void Machine::noteUse(Value Used) {
  forEachPart(Used, [&](Value Part) {
    const auto *T = Part.get<Tensor>();
    Storage *Of = T ? storageOf(*T) : nullptr;
    if (!Of || Of->Used || !Of->Elements || elementCount(*T) != Of->Elements ||
        spanOf(*T) != Of->Elements)
      return;
    Of->Used = here();
    Of->UsedAfter = Out.Events.Launches.size();
  });
}

static unsigned elementBytes(const Pointer &P) {
  return P.ElementBytes         ? P.ElementBytes
         : P.Into.DType.empty() ? 0
                                : elementBits(P.Into.DType) / 8;
}

/// From the start of the storage.
static MaybeInt byteOffset(const Pointer &P) {
  MaybeInt Moved = P.Offset.is<None>() ? 0 : P.Offset.integer();
  if (!Moved || !P.Into.Storage || !P.Into.Start ||
      (P.Into.Start != 0 && !elementBytes(P)))
    return std::nullopt;
  return llvm::checkedMulAdd<int64_t>(*P.Into.Start, elementBytes(P), *Moved);
}

static const Pointer *asPointer(Value V) {
  return V.is<Unknown>() && cellOf(V) ? cellOf(V)->Allocated.value_or(nullptr)
                                      : V.get<Pointer>();
}

Storage *Machine::noteFill(Value Target, MaybeInt Bytes) {
  const Pointer *P = asPointer(Target);
  MaybeInt Start = P ? byteOffset(*P) : std::nullopt;
  MaybeInt End =
      Start && Bytes ? llvm::checkedAdd(*Start, *Bytes) : std::nullopt;
  if (!(End >= 0) || !elementBytes(*P) || Reshaped.contains(*P->Into.Storage))
    return nullptr;
  Storage *Of = storageOf(P->Into);
  Of->Filled =
      std::max<int64_t>(Of->Filled, llvm::divideCeil(*End, elementBytes(*P)));
  return Of;
}

Machine::Modelled Machine::addressArithmetic(StringRef Name, Value A, Value B) {
  const Pointer *P = asPointer(A);
  if (!P || asPointer(B))
    return std::nullopt;
  if (Name == "+" || Name == "-")
    return make<Pointer>(
        P->Into,
        arithmetic(Name, P->Offset.is<None>() ? int64_t(0) : P->Offset,
                   B.integer()),
        P->ElementBytes);
  // A test of its alignment. Every allocation has this much.
  constexpr int64_t Alignment = 256;
  MaybeInt Operand = B.integer(), Offset = byteOffset(*P);
  if (Offset >= 0 && Operand > 0 && Operand <= Alignment &&
      (Name == "&" ? Operand < Alignment
                   : isAnyOf(Name, {"%", "rem"}) && Alignment % *Operand == 0))
    return arithmetic(Name, Offset, B);
  return std::nullopt;
}

void Machine::allocateOnDevice(Value Variable, Value Bytes,
                               StringRef Function) {
  Tensor Made =
      *newTensor(Provenance::Uninitialized, Shape{Bytes.integer()}, "",
                 {Step::Uninitialized, Function.str()},
                 Function == "cudaMalloc" || Function == "cudaMallocAsync"
                     ? Residence::Device
                     : Residence::Unknown);
  // The host fills the other kinds by plain stores.
  if (residenceOf(&Made) != Residence::Device)
    noteWrite(*Made.Data, /*ByKnownLaunch=*/false);
  // The elements of an array share a holder, so a second allocation spoils it.
  Cell *Holder = cellOf(Variable);
  bool IsOnly = Holder && Holder->IsHolder && !Holder->Allocated &&
                !Function.contains("Pitch") && !Function.contains("3D") &&
                !Function.contains("Array");
  absorb(Variable, Unknown{Made.Data});
  if (IsOnly)
    Holder->Allocated = make<Pointer>(Made, None(), 1);
}

Machine::Modelled Machine::callAddressFunction(StringRef Name,
                                               const Arguments &Args) {
  Value First = Args.get(0);
  if (Name == "%typed")
    return First.get<Pointer>() ? make<Pointer>(First.get<Pointer>()->Into,
                                                First.get<Pointer>()->Offset,
                                                *Args.get(1).integer())
                                : First;
  if (Name == "%host") {
    Cell *Made = newCell(dataOf(First));
    for (Cell *Part : cellsOf(First))
      alias(*Made, *Part);
    Made->IsHostAddress = true;
    return Unknown{Made};
  }
  if (Name != "%follow")
    return std::nullopt;
  if (const Pointer *P = asPointer(First); P && Exit == Flow::Next) {
    noteWrite(*P->Into.Data, /*ByKnownLaunch=*/false);
    if (residenceOf(&P->Into) == Residence::Device)
      Out.Flow.HostAccesses.push_back(
          {Where, storageOf(P->Into)->Where, isCertain()});
  }
  // What is loaded is not the address.
  Cell *Own = cellOf(First);
  return Own && Own->Allocated ? Value(Unknown{viewOf(*Own)}) : First;
}

LaunchArgument Machine::describeArgument(Value V, bool InElements) {
  LaunchArgument Described = {V.is<None>() ? 0 : V.integer()};
  if (Object *Whole = V.get<Object>(); Whole && Whole->Kind == Object::Struct) {
    for (size_t I = 0;; ++I) {
      Value Plain = Whole->find(format(".{0}", I)),
            Part = Whole->find(format(".%{0}", I));
      if (Plain.is<Unset>() && Part.is<Unset>())
        return Described;
      // A pointer to a struct may lead back here.
      Described.Members.push_back(
          Plain.get<Object>()
              ? LaunchArgument()
              : describeArgument(Plain.is<Unset>() ? Part : Plain));
    }
  }
  if (const auto *Several = V.get<Tuple>())
    for (Value Item : Several->Items)
      Described.Members.push_back(describeArgument(Item));

  std::vector<unsigned> Behind =
      storagesBehind(V.get<Tuple>() ? std::vector<Cell *>() : cellsOf(V));
  Pointer P;
  if (V.get<Tensor>() || asPointer(V))
    P = V.get<Tensor>() ? Pointer{*V.get<Tensor>()} : *asPointer(V);
  if (InElements)
    P.ElementBytes = 1;
  Address Target = {.ElementBytes = V.is<Unknown>() || (P.ElementBytes == 1 &&
                                                        P.Into.DType.empty())
                                        ? InElements
                                        : elementBytes(P),
                    .Within = Behind,
                    .OnHost = !RegistersHostMemory &&
                              (residenceOf(&P.Into) == Residence::Host ||
                               (cellOf(V) && cellOf(V)->IsHostAddress))};
  if (P.Into.Data) {
    TensorInfo &Seen = Described.Pointee.emplace(P.Into);
    if (!sizesOf(P.Into))
      Seen.Sizes = Seen.Strides = std::nullopt;
    MaybeInt Elements =
        Seen.Sizes && P.Offset.is<None>() ? spanOf(Seen) : std::nullopt;
    if (MaybeInt Offset = byteOffset(P);
        Offset && !Reshaped.contains(*Seen.Storage)) {
      Target.Storage = Seen.Storage;
      Target.Offset = *Offset;
      Elements = storageOf(Seen)->Elements;
    }
    if (Elements && elementBytes(P))
      Target.Bytes = llvm::checkedMul<int64_t>(*Elements, elementBytes(P));
  }
  for (unsigned Index : Behind)
    Out.Events.Storages[Index].HasOtherWriters |= Index != Target.Storage;
  if (P.Into.Data || Target.OnHost || !Behind.empty())
    Described.Points = std::move(Target);
  return Described;
}

} // namespace kassay::host
