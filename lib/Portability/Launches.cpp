// Completes a launch, so that it can run without its host code.

#include "Parts.h"
#include "kassay/Support/JSON.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"

namespace kassay::portability {

using namespace emulator;

bool readsRegister(const Kernel &K, StringRef Name) {
  return llvm::any_of(llvm::instructions(*K.Code), [&](llvm::Instruction &I) {
    auto *Call = dyn_cast<llvm::CallBase>(&I);
    return Call && Call->getCalledOperand()->getName().starts_with(
                       format("llvm.nvvm.read.ptx.sreg.{0}", Name));
  });
}

/// Its numbers and pointers, in the order of memory.
static void flatten(const LaunchArgument &Given, bool IsStruct,
                    std::vector<LaunchArgument> &Into) {
  for (const LaunchArgument &Member : Given.Members)
    flatten(Member, /*IsStruct=*/false, Into);
  if (Given.Members.empty())
    Into.push_back(Given);
  // One of torch's accessors.
  if (Given.Members.empty() && IsStruct && Given.Pointee)
    for (const std::optional<Shape> &Each :
         {Given.Pointee->Sizes, Given.Pointee->Strides})
      for (MaybeInt Extent : Each.value_or(Shape()))
        Into.push_back({Extent});
}

namespace {

class Planner {
public:
  Planner(Version Of, Guess With, std::vector<MadeUpBuffer> &Buffers)
      : Of(Of), With(With), Buffers(Buffers) {}

  PlannedRun run(const Launch &L) {
    constexpr int64_t AmpleSharedBytes = 1 << 17, Lanes = 32;
    bool IsFlat = !readsRegister(*Of, "tid.y");
    int64_t Threads = std::min<int64_t>(
        launchBound(*Of->Code).value_or(With.Threads), With.Threads);
    Out.GuessesBlock = !L.Block.X || !L.Block.Y || !L.Block.Z;
    Out.Run.Block = {
        L.Block.X.value_or(IsFlat ? Threads : Lanes),
        L.Block.Y.value_or(IsFlat ? 1 : std::max<int64_t>(Threads / Lanes, 1)),
        L.Block.Z.value_or(1)};
    Out.GuessesSizes = !L.Grid.X || !L.Grid.Y || !L.Grid.Z;
    Out.Run.Grid = {L.Grid.X.value_or(With.Size), L.Grid.Y.value_or(1),
                    L.Grid.Z.value_or(1)};
    Out.Run.SharedBytes = L.SharedBytes.value_or(AmpleSharedBytes);
    for (auto [Position, Parts] : llvm::enumerate(Of->Constructs->Parameters)) {
      std::vector<LaunchArgument> Given;
      if (Position < L.Arguments.size())
        flatten(L.Arguments[Position], Parts.size() > 1, Given);
      if (Given.size() != Parts.size())
        Given.assign(Parts.size(), {});
      // An empty struct has a place too.
      Out.Run.Arguments.push_back({unsigned(Position)});
      for (auto [Part, Value] : llvm::zip(Parts, Given))
        bind(Part, Value,
             Out.Run.Arguments.emplace_back(Position, Part.Offset, Part.Bytes));
    }
    return std::move(Out);
  }

private:
  void bind(const ParameterPart &Part, const LaunchArgument &Given,
            ArgumentPart &Into) {
    Number Type = parseEnum<Number>(Part.Number).value_or(Number::U8);
    if (Part.IsPointer && (Given.Points || Given.Integer != 0))
      return point(Type, Given.Points.value_or(Address()), Into);
    // The bits of 1, in each type of float.
    static constexpr int64_t Ones[] = {0x3c00, 0x3f80, 0x3f800000,
                                       0x3ff0000000000000};
    if (!Part.IsPointer && !isInteger(Type)) {
      Into.Value = Ones[unsigned(Type)];
    } else if (Given.Integer && !(With.Shrinks && *Given.Integer > With.Size)) {
      Into.Value = *Given.Integer;
    } else {
      Into.Value = Part.Bytes == 1 ? 1 : With.Size;
      Out.GuessesSizes = true;
    }
  }

  void point(Number Type, const Address &Given, ArgumentPart &Into) {
    constexpr int64_t AmpleBytes = 1 << 30, MaxBytes = int64_t(1) << 35;
    MadeUpBuffer Made = {Type, AmpleBytes, 0, Type == Number::S8 ? 1 : 3};
    unsigned Place = Count;
    if (Given.Storage) {
      const Storage &Whole = Of.In->Host->Events.Storages[*Given.Storage];
      Made.Bytes =
          std::clamp<int64_t>(Given.Bytes.value_or(AmpleBytes), 0, MaxBytes);
      Made.Least = Whole.Least.value_or(Made.Least);
      Made.Most = Whole.Most.value_or(Made.Most);
      Into.Value = Given.Offset;
      Place = Places.try_emplace(*Given.Storage, Count).first->second;
    }
    Count += Place == Count;
    if (Place == Buffers.size())
      Buffers.push_back(Made);
    Buffers[Place].Bytes = std::max(Buffers[Place].Bytes, Made.Bytes);
    Into.Buffer = Place;
  }

  Version Of;
  Guess With;
  std::vector<MadeUpBuffer> &Buffers;
  std::map<unsigned, unsigned> Places;
  unsigned Count = 0;
  PlannedRun Out;
};

} // namespace

PlannedRun planRun(Version Of, const Launch &L, Guess With,
                   std::vector<MadeUpBuffer> &Buffers) {
  return Planner(Of, With, Buffers).run(L);
}

} // namespace kassay::portability
