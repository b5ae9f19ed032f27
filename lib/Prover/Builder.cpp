#include "Builder.h"
#include "llvm/Support/SaveAndRestore.h"

namespace kassay::prover {

Builder::Builder(const Launch &L, const Trace &Events, Decider &Oracle,
                 Model &Out)
    : Oracle(Oracle), Out(Out), When{number(0), number(0)}, Events(Events) {

  Exprs Within;
  auto Describe = [&](MaybeInt Given, Int Most, Expr &Size, Expr &Index) {
    Size = Given ? number(*Given) : Out.Terms.opaque("", {}, {1, Most});
    Index = Out.Terms.variable({0, Size->Values.High - 1});
    Within.push_back(Index < Size);
  };
  for (unsigned Axis = 0; Axis < 3; ++Axis) {
    Describe(L.Grid[Axis], MaxGrid[Axis], Out.GridSize[Axis], Out.Block[Axis]);
    Describe(Out.HasThreads ? L.Block[Axis] : 1, MaxBlock[Axis],
             Out.BlockSize[Axis], Out.Thread[Axis]);
  }
  Guard = Out.Domain = allOf(Within);
}

Expr Builder::unknown(Range Values) {
  Exprs Identity = Turns;
  llvm::append_range(Identity, llvm::concat<Expr>(Out.Thread, Out.Block));
  return Out.Terms.opaque("", Identity, Values);
}

void Builder::doubt(const llvm::Twine &Reason) {
  if (!Out.Bounds)
    Out.Bounds = {Where, Reason.str()};
  doubtRaces(Reason);
}

void Builder::doubtRaces(const llvm::Twine &Reason) {
  if (!Out.Races)
    Out.Races = {Where, Reason.str()};
}

bool Builder::takeStep() {
  if (Out.Terms.Work.spend(20))
    return true;
  doubt(OverBudget);
  return false;
}

Expr Builder::addRegion(Region New) {
  // Shared memory has addresses that fit 32 bits. Only a pointer of which
  // nothing is known may be null.
  Range Addresses = New.In == MemoryObject::Shared
                        ? Range{1024, power(24)}
                        : Range{power(40), power(48)};
  if (!New.isWhole() && !New.Bytes)
    Addresses.Low = 0;
  New.Base = Out.Terms.base(Out.Regions.size(), Addresses);
  return Out.Regions.emplace_back(std::move(New)).Base;
}

Expr Builder::pointerFor(StringRef Name, const LaunchArgument &Given) {
  if (Given.Integer == 0)
    return number(0);
  Address Target = Given.Points.value_or(Address());
  for (const Region &Known : Out.Regions)
    if (Target.Storage && Known.Given && Known.Given->Storage == Target.Storage)
      return Known.Base + Target.Offset;
  Region New = {.Name = Name.str(),
                .Bytes = Target.Bytes,
                .ElementBytes = Target.ElementBytes,
                .Given = Target};
  if (const Storage *Of =
          Target.Storage && *Target.Storage < Events.Storages.size()
              ? &Events.Storages[*Target.Storage]
              : nullptr;
      Of && Of->Least && Of->Most)
    New.Contents = {*Of->Least, *Of->Most};
  return addRegion(std::move(New)) + Target.Offset;
}

bool Builder::resolve(Expr Pointer,
                      llvm::function_ref<void(unsigned, Expr, Expr)> Visit) {
  constexpr size_t MaxCases = 32;
  std::vector<std::pair<Expr, Expr>> Cases = {{Pointer, number(1)}};
  for (size_t I = 0; I < Cases.size() && I < MaxCases; ++I) {
    auto [Address, If] = Cases[I];
    if (decided(If).isFalse())
      continue;
    Linear Bases = Linear(Address).only(
        [](Expr Atom, Int) { return Atom->Kind == Node::Base; });
    if (Bases.Terms.size() == 1 && Bases.Terms[0].second == 1) {
      Visit(unsigned(Bases.Terms[0].first->Value),
            Address - Bases.Terms[0].first, If);
      continue;
    }
    // An address in shared memory may have been kept in 32 bits. Were it to
    // wrap, it would be out of bounds unwrapped too.
    if (Linear Wrapped = Linear(Address).only([](Expr Atom, Int) {
          return Atom->Kind == Node::Wrap && Atom->has(Addressed);
        });
        !Wrapped.Terms.empty() &&
        Wrapped.Terms[0].first->Factors[0] >= power(32) &&
        Wrapped.Terms[0].first[0]->Values.Low < power(32)) {
      auto [Atom, Factor] = Wrapped.Terms[0];
      Cases.emplace_back(Address + (Atom[0] - Atom) * Factor, If);
      continue;
    }
    Linear Choices = Linear(Address).only([](Expr Atom, Int) {
      return Atom->Kind == Node::Select && Atom->has(Addressed);
    });
    if (Choices.Terms.empty()) {
      // A null pointer is harmless where it is tested for.
      if (!holdsHere(!If))
        return false;
      continue;
    }
    auto [Choice, Factor] = Choices.Terms[0];
    for (unsigned Arm : {1, 2})
      Cases.emplace_back(Address + (Choice[Arm] - Choice) * Factor,
                         If && (Arm == 1 ? Choice[0] : !Choice[0]));
  }
  return Cases.size() <= MaxCases;
}

std::optional<Builder::Place> Builder::locate(Expr Pointer) {
  llvm::SmallVector<Place> Places;
  bool AreAll = resolve(Pointer, [&](unsigned Into, Expr Offset, Expr) {
    Places.emplace_back(Into, Offset);
  });
  return AreAll && Places.size() == 1 ? std::optional(Places[0]) : std::nullopt;
}

Event Builder::here(Expr If) {
  return {If.exists() ? Guard && If : Guard, Turns, Where, ++Order, By};
}

void Builder::touch(Touch What, Expr Pointer, Expr If) {
  static_cast<Event &>(What) = here(If);
  if (What.Guard.isFalse())
    return;
  What.When = When;
  What.MayHaveWaited = MayHaveWaited;
  auto Record = [&](unsigned Into, Expr Offset, Expr Case) {
    // Untyped memory is taken to hold what it is first used for.
    if (Int &Unit = Out.Regions[Into].ElementBytes; Unit == 0)
      Unit = What.Width > 8 ? 4 : What.Width;
    Touch &Made = Out.Touches.emplace_back(What);
    std::tie(Made.Into, Made.Offset, Made.Guard) =
        std::tuple(Into, Offset, What.Guard && Case);
    if (What.writes() && Out.Regions[Into].In != MemoryObject::Local) {
      Written.insert(Out.Regions[Into].Name);
      forgetContents();
    }
  };
  llvm::SaveAndRestore Narrower(Guard, What.Guard);
  if (resolve(Pointer, Record))
    return;
  // A constant that is far from null is an address which was recorded.
  if (Pointer->has(Vague) || Pointer->Values.Low > power(32)) {
    doubt("what a pointer points into is not known");
    return;
  }
  addRegion({.Bytes = 0, .ElementBytes = What.Width, .IsNull = true});
  Record(Out.Regions.size() - 1, Pointer, number(1));
}

void Builder::meet(Meeting What) {
  static_cast<Event &>(What) = here({});
  if (What.Orders) {
    Expr &Count = What.Mask.exists() ? When.OfWarp : When.OfBlock;
    Count = Count + 1;
    forgetContents();
  }
  Out.Meetings.push_back(std::move(What));
}

// Threads that read one address between the same barriers get one value, or
// else they have a race, which is reported.
Expr Builder::contents(Expr Pointer, IntegerType Type, bool IsInteger) {
  std::optional<Place> Found = locate(Pointer);
  if (!Found || Out.Regions[Found->first].In == MemoryObject::Local)
    return unknown(Type.values());
  auto [Into, Offset] = *Found;
  const Region &From = Out.Regions[Into];
  if (From.In == MemoryObject::Shared || Written.contains(From.Name)) {
    Exprs Identity = {Pointer};
    llvm::append_range(Identity, llvm::concat<Expr>(Turns, Out.Block));
    return Out.Terms.opaque(format("epoch {0}", Epoch), Identity,
                            Type.values());
  }
  TakenForConstant.insert(From.Name);
  if (!From.Contents || !IsInteger ||
      (Out.HasThreads && Type.Bits != 8 * From.ElementBytes))
    return Out.Terms.opaque("contents", Pointer, Type.values());
  return Out.Terms.opaque("datum", Pointer, *From.Contents,
                          Offset->has(Vague) ? Node::Opaque : Node::Datum);
}

bool Builder::wasMisled() const {
  return llvm::any_of(Written.keys(), [&](StringRef Name) {
    return TakenForConstant.contains(Name);
  });
}

void Builder::rewind(const Mark &To) {
  Out.Touches.resize(To.Touches);
  Out.Meetings.resize(To.Meetings);
  Out.Branches.resize(To.Branches);
  std::tie(Out.Bounds, Out.Races, Out.IsExact) =
      std::tie(To.Bounds, To.Races, To.IsExact);
}

} // namespace kassay::prover
