// Regions, and accesses to them. Local memory alone has its contents followed,
// since indices and the members of arguments pass through it.

#include "Walker.h"
#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;

namespace kassay::prover {

Expr Walker::variable(const Value &Declared) {
  MemoryObject Object = describeObject(Declared, Layout);
  Region New = {.Name = Object.Name,
                .In = Object.In,
                .Bytes = Object.Bytes,
                .ElementBytes = Object.Bytes ? Object.ElementBytes : 0};
  const auto *Global = dyn_cast<GlobalVariable>(&Declared);
  if (Global && Object.In == MemoryObject::Shared && !Object.Bytes) {
    // Every extern array starts at the same place.
    New.Bytes = L.SharedBytes;
    return DynamicShared =
               DynamicShared.exists() ? DynamicShared : addRegion(New);
  }
  if (Global && Global->isConstant() && Global->hasDefinitiveInitializer())
    Initializers[Out.Regions.size()] =
        const_cast<Constant *>(Global->getInitializer());
  return addRegion(New);
}

/// The members of one of torch's packed accessors, which is made from a tensor.
static LaunchArgument accessorOf(const LaunchArgument &Given) {
  LaunchArgument Made = {.Members = {Given, {}, {}}};
  for (auto [Into, From] :
       zip(drop_begin(Made.Members),
           std::array{Given.Pointee->Sizes, Given.Pointee->Strides}))
    for (MaybeInt Extent : From.value_or(Shape()))
      Into.Members.push_back({Extent});
  return Made;
}

void Walker::bindMember(unsigned Into, Int Offset, Type *T, StringRef Name,
                        const LaunchArgument &Given) {
  constexpr uint64_t MaxMembers = 256;
  auto *Struct = dyn_cast<StructType>(T);
  uint64_t Count = Struct           ? Struct->getNumElements()
                   : T->isArrayTy() ? T->getArrayNumElements()
                                    : 0;
  if (T->isPointerTy() || (T->isIntegerTy() && Given.Integer))
    Locals.push_back(
        {Into, number(1), number(Offset), Layout.getTypeStoreSize(T),
         T->isPointerTy() ? pointerFor(Name, Given) : number(*Given.Integer)});
  // A base class, or a wrapper around one member.
  if (Struct && Count == 1 && Given.Members.size() != 1)
    return bindMember(Into, Offset, Struct->getElementType(0), Name, Given);
  if (Struct && Given.Pointee && Given.Members.empty())
    return bindMember(Into, Offset, T, Name, accessorOf(Given));
  // Clang may end a struct with padding of its own.
  bool Fits =
      Given.Members.size() == Count ||
      (Struct && Struct->isPacked() && Given.Members.size() + 1 == Count);
  // With bit-fields, that padding may only happen to make up the count.
  if (Struct && Fits)
    for (auto [Member, Part] : zip(Struct->elements(), Given.Members))
      Fits &= !(Member->isArrayTy() && Part.Integer);
  for (uint64_t I = 0; I < std::min(Count, MaxMembers); ++I) {
    Type *Member =
        Struct ? Struct->getElementType(I) : T->getArrayElementType();
    Int Place = Struct ? Layout.getStructLayout(Struct)->getElementOffset(I)
                       : Layout.getTypeAllocSize(Member) * I;
    LaunchArgument Part =
        Fits && I < Given.Members.size() ? Given.Members[I] : LaunchArgument();
    bindMember(Into, Offset + Place, Member,
               I == 0 && Part.Pointee ? Name.str()
                                      : format("{0}, member {1}", Name, I),
               Part);
  }
}

void Walker::bindArgument(const Argument &Parameter,
                          const LaunchArgument &Given) {
  Type *T = Parameter.getType();
  std::string Name = Parameter.hasName()
                         ? Parameter.getName().split('.').first.str()
                         : format("argument {0}", Parameter.getArgNo() + 1);
  Expr &Bound = Values[&Parameter];
  if (Type *Whole = Parameter.getParamByValType()) {
    Bound = addRegion({.Name = Name,
                       .In = MemoryObject::Local,
                       .Bytes = Layout.getTypeAllocSize(Whole)});
    Locals.push_back({unsigned(Bound->Value), number(1), number(0),
                      Layout.getTypeAllocSize(Whole),
                      Out.Terms.opaque("", {}, valuesOf(T))});
    if (Given.Words.empty())
      bindMember(unsigned(Bound->Value), 0, Whole, Name, Given);
    for (auto [Place, Word] : enumerate(Given.Words))
      Locals.push_back({unsigned(Bound->Value), number(1),
                        number(8 * Int(Place)), 8,
                        Word.Points || !Word.Integer ? pointerFor(Name, Word)
                                                     : number(*Word.Integer)});
  } else if (T->isPointerTy()) {
    Bound = pointerFor(Name, Given);
  } else {
    Bound = Given.Integer && T->isIntegerTy()
                ? truncate(number(*Given.Integer), std::max(bitsOf(T), 8U))
                : Out.Terms.opaque("", {}, valuesOf(T));
    if (T->isIntegerTy(1))
      Bound = !eq(Bound, 0);
  }
}

/// What is in local memory, where the writes to it do not tell.
Expr Walker::anyLocal(unsigned From, Expr Offset, Range Values) {
  if (none_of(Locals,
              [&](const LocalWrite &Write) { return Write.Into == From; }))
    return unknown(Values);
  return Out.Terms.opaque(
      "local", {LocalState, Out.Regions[From].Base + Offset}, Values);
}

/// What a load of type \p T finds after the first \p Before writes.
Expr Walker::recall(unsigned From, Expr Offset, Type *T, size_t Before) {
  constexpr size_t MaxChoices = 32;
  if (Constant *Table = Initializers.lookup(From); Table && Offset.constant())
    if (Constant *Found = ConstantFoldLoadFromConst(
            Table, T, APInt(64, uint64_t(*Offset.constant())), Layout))
      return value(Found);
  if (Out.Regions[From].In != MemoryObject::Local)
    return Initializers.contains(From)
               ? contents(Out.Regions[From].Base + Offset, {bitsOf(T)}, false)
               : unknown(valuesOf(T));

  Expr Any = anyLocal(From, Offset, valuesOf(T));
  Int Width = Layout.getTypeStoreSize(T);
  SmallVector<std::pair<Expr, Expr>> Choices;
  Expr Missed = number(1);
  for (; Before > 0 && Choices.size() < MaxChoices && !Missed.isFalse();
       --Before) {
    LocalWrite Write = Locals[Before - 1];
    if (Write.Into != From)
      continue;
    if (!Write.Offset.exists() || !takeStep())
      break;
    Expr Into = Offset - Write.Offset;
    Expr Hits = decided(within(Into, {1 - Width, Write.Width - 1}) &&
                        assuming(Write.Guard, Guard));
    if (Hits.isFalse())
      continue;
    Expr Value = Write.Value;
    if (!decided(within(Into, {0, Write.Width - Width})).isTrue() &&
        !(Write.Width == Width && remainder(Into, Width).isFalse()))
      Value = Any;
    else if (std::optional<Place> Source =
                 Write.IsCopy ? locate(Value + Into) : std::nullopt) {
      SaveAndRestore Then(LocalState, Write.State);
      Value = recall(Source->first, Source->second, T, Before - 1);
    } else if (Write.IsCopy)
      Value = Any;
    else if (Write.Width != Width && Write.Width <= 8 && Value.constant() &&
             Into.constant())
      Value = truncate(quotient(Value, power(unsigned(8 * *Into.constant()))),
                       unsigned(8 * Width));
    else if (Write.Width != Width && !Value.isFalse())
      Value = Out.Terms.opaque("bytes", {Value, Into}, valuesOf(T));
    Choices.emplace_back(Hits, Value);
    Missed = decided(Missed && !Hits);
  }
  Expr Result = !Choices.empty() && holdsHere(!Missed)
                    ? Choices.pop_back_val().second
                    : Any;
  for (auto [Hits, Value] : reverse(Choices))
    Result = select(Hits, Value, Result);
  return Result;
}

Expr Walker::load(const LoadInst &Load) {
  Type *T = Load.getType();
  Expr Pointer = value(Load.getPointerOperand());
  bool IsAtomic = Load.isAtomic() || seedsCompareAndSwap(Load);
  touch({.Width = Layout.getTypeStoreSize(T),
         .Alignment = Load.getAlign().value(),
         .Atomic = IsAtomic ? Touch::InDevice : Touch::Plain},
        Pointer);
  Expr Result;
  std::optional<Place> From = locate(Pointer);
  if (From && (Out.Regions[From->first].In == MemoryObject::Local ||
               Initializers.contains(From->first)))
    Result = recall(From->first, From->second, T, Locals.size());
  else
    Result = IsAtomic ? unknown(valuesOf(T))
                      : contents(Pointer, {std::clamp(bitsOf(T), 2U, 64U)},
                                 T->isIntegerTy());
  return T->isIntegerTy(1) ? truncate(Result, 1) : Result;
}

void Walker::store(Touch What, Expr Pointer, Expr If, bool IsCopy) {
  if (What.Does == Access::Read)
    What.Does = Access::Write;
  Expr Value = What.Stored;
  if (!IsCopy && What.Width <= 4 && !Value->has(Vague))
    What.Stored = remainder(Value, power(unsigned(8 * What.Width)));
  if (std::optional<Place> From = IsCopy ? locate(Value) : std::nullopt;
      From && Out.Regions[From->first].In == MemoryObject::Local)
    What.Stored = anyLocal(From->first, From->second, Range::ofSigned(64));
  else if (IsCopy)
    What.Stored = contents(Value, {64}, /*IsInteger=*/false);
  touch(What, Pointer, If);
  bool IsResolved =
      resolve(Pointer, [&](unsigned Into, Expr Offset, Expr Case) {
        if (Out.Regions[Into].In != MemoryObject::Local)
          return;
        Expr Before = std::exchange(
            LocalState,
            Out.Terms.opaque("stored", {LocalState, Pointer, What.Stored},
                             Range::ofSigned(64)));
        // A write with a condition of its own may stand for many.
        Locals.push_back(If.exists()
                             ? LocalWrite{Into}
                             : LocalWrite{Into, Guard && Case, Offset,
                                          What.Width, Value, IsCopy, Before});
      });
  if (!IsResolved)
    forgetLocals();
}

void Walker::forgetLocals() {
  LocalState = unknown(Range::ofSigned(64));
  for (auto [Index, Each] : enumerate(Out.Regions))
    if (Each.In == MemoryObject::Local)
      Locals.push_back({unsigned(Index)});
}

/// The assignment of a struct, such as a float4, or a memcpy or memset.
void Walker::transfer(const MemIntrinsic &Call) {
  Expr Length =
      as(value(Call.getLength()), {bitsOf(Call.getLength()->getType()), false});
  if (Length.isFalse())
    return;
  // Of a length that varies, any one byte stands for all.
  Expr Byte = Length.constant()
                  ? number(0)
                  : Out.Terms.variable({0, Length->Values.High - 1});
  Expr If = Length.constant() ? Expr() : Byte < Length;
  Touch What = {.Width = Length.constant().value_or(1)};
  auto Aligned = [&](MaybeAlign Given) {
    return If.exists() ? 1 : Given.valueOrOne().value();
  };
  const auto *Copy = dyn_cast<MemTransferInst>(&Call);
  Expr Source = value(Call.getArgOperand(1));
  if (Copy) {
    Source = Source + Byte;
    What.Alignment = Aligned(Copy->getSourceAlign());
    touch(What, Source, If);
  }
  What.Alignment = Aligned(Call.getDestAlign());
  What.Stored = Copy || Source.isFalse()
                    ? Source
                    : Out.Terms.opaque("filled", Source, Range::ofSigned(64));
  store(What, value(Call.getRawDest()) + Byte, If, Copy != nullptr);
}

Expr Walker::atomic(Expr Pointer, Type *T, Touch::Atomicity Scope,
                    bool Exchanges) {
  Int Width = Layout.getTypeStoreSize(T);
  store({.Width = Width,
         .Alignment = Width,
         .Does = Access::Update,
         .Atomic = Scope,
         .Exchanges = Exchanges,
         .Stored = unknown(valuesOf(T))},
        Pointer);
  return unknown(valuesOf(T));
}

} // namespace kassay::prover
