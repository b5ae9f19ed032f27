// From one thread's accesses to what a whole launch does to its tensors.

#include "kassay/Summary/KernelSummary.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Support/CheckedArithmetic.h"

namespace kassay {

/// Gives up, and says no, once \p Budget is spent.
static bool isSame(const Term &A, const Term &B, int &Budget) {
  if (&A == &B)
    return true;
  --Budget;
  return Budget > 0 && A.Kind == B.Kind && A.Kind != Term::Unknown &&
         A.Kind != Term::LoopValue && A.Value == B.Value &&
         llvm::equal(A.Operands, B.Operands,
                     [&](const Term *Left, const Term *Right) {
                       return isSame(*Left, *Right, Budget);
                     });
}

/// Whether \p T may depend on what is loaded.
static bool dependsOnData(const Term &T) {
  llvm::SetVector<const Term *> Parts;
  Parts.insert(&T);
  for (size_t I = 0; I < Parts.size(); ++I)
    Parts.insert_range(Parts[I]->Operands);
  return llvm::any_of(
      Parts, [](const Term *Part) { return Part->Kind == Term::Unknown; });
}

namespace {
class EffectFinder {
public:
  EffectFinder(const KernelSummary &Summary, const Launch &L)
      : Summary(Summary), L(L) {
    for (unsigned Axis = 0; Axis < 3; ++Axis)
      for (MaybeInt Extent : {L.Grid[Axis], L.Block[Axis]})
        Threads = Threads && Extent > 0 ? llvm::checkedMul(*Threads, *Extent)
                                        : std::nullopt;
  }

  KernelEffect run() {
    std::vector<bool> Written(Summary.Objects.size());
    for (const Access &A : Summary.Accesses) {
      bool IsOutside = A.Object && isOutside(*A.Object);
      if (!IsOutside && !A.Narrowed)
        continue;
      if (!mayHappen(A))
        continue;
      Out.Narrows = Out.Narrows ? Out.Narrows : A.Narrowed;
      if (IsOutside && A.Does != Access::Write && A.Matters)
        addRead(A, Written[*A.Object]);
      if (IsOutside && A.Does != Access::Read) {
        addWrite(A);
        Written[*A.Object] = true;
      }
    }
    for (auto [Index, Object] : llvm::enumerate(Summary.Objects))
      if (Object.Escapes && isOutside(Index)) {
        Out.Reads.push_back(operand(Index));
        bool Sure = llvm::any_of(
            Out.Writes, [&](const auto &W) { return W.To == operand(Index); });
        llvm::erase_if(Out.Writes,
                       [&](const auto &W) { return W.To == operand(Index); });
        Out.Writes.push_back({operand(Index), Sure});
      }
    return std::move(Out);
  }

private:
  bool isOutside(unsigned Object) const {
    return Summary.Objects[Object].In == MemoryObject::Global ||
           Summary.Objects[Object].In == MemoryObject::Constant;
  }

  KernelEffect::Operand operand(unsigned Index) const {
    const MemoryObject &Object = Summary.Objects[Index];
    return {Object.Argument, Object.Argument ? "" : Object.Name};
  }

  /// Tries every thread of a launch of one block, and otherwise what holds for
  /// all.
  bool mayHappen(const Access &A) {
    auto [Entry, IsNew] = Reached.try_emplace(A.Guard, true);
    if (!IsNew)
      return Entry->second;
    Thread T = {.BlockSize = L.Block, .GridSize = L.Grid};
    for (const LaunchArgument &Given : L.Arguments)
      T.Arguments.push_back(Given.Integer);
    if (!Threads || L.Grid != Dim3{1, 1, 1} || Threads > 1024)
      return Entry->second = evaluate(*A.Guard, T) != 0;
    T.Block = {0, 0, 0};
    for (int64_t Flat = 0; Flat < *Threads; ++Flat) {
      T.Index = {Flat % *L.Block.X, Flat / *L.Block.X % *L.Block.Y,
                 Flat / *L.Block.X / *L.Block.Y};
      if (evaluate(*A.Guard, T) != 0)
        return true;
    }
    return Entry->second = false;
  }

  void addRead(const Access &A, bool AfterWrite) {
    KernelEffect::Operand From = operand(*A.Object);
    if (!llvm::is_contained(Out.Reads, From))
      Out.Reads.push_back(From);
    const Access *Other =
        A.ComparedWith ? &Summary.Accesses[*A.ComparedWith] : nullptr;
    if (A.MeetsThreshold)
      Out.Thresholds.push_back(From);
    if (AfterWrite)
      return;
    if (A.TestedForNaN || (Other && Other->Object == A.Object))
      Out.NaNTests.push_back(From);
    else if (Other && Other->Object && isOutside(*Other->Object))
      Out.Comparisons.emplace_back(From, operand(*Other->Object));
  }

  /// The read outside the kernel whose value \p Write stores, through any local
  /// or shared memory that is written in one place only.
  const Access *source(const Access &Write, KernelEffect::Output &Into) const {
    const Access *Current = &Write;
    for (unsigned Hop = 0; Hop < 8 && Current && Current->Relays; ++Hop) {
      llvm::append_range(Into.CopyIf, Current->RelaysIf);
      const Access &Read = Summary.Accesses[*Current->Relays];
      if (!Read.Object || Summary.Objects[*Read.Object].Escapes)
        return nullptr;
      if (isOutside(*Read.Object))
        return &Read;
      Current = llvm::find_singleton<const Access>(
          Summary.Accesses, [&](const Access &A, bool) {
            return A.Object == Read.Object && A.Does != Access::Read ? &A
                                                                     : nullptr;
          });
      // Through shared memory a value may change threads.
      int Budget = 1000;
      if (Current && !isSame(*Current->Offset, *Read.Offset, Budget))
        return nullptr;
    }
    return nullptr;
  }

  void addWrite(const Access &A) {
    KernelEffect::Output New = {.To = operand(*A.Object), .Counts = A.Counts};
    int Budget = 1000;
    if (const Access *Read = source(A, New);
        Read && isSame(*Read->Offset, *A.Offset, Budget) &&
        !dependsOnData(*A.Guard))
      New.CopyOf = operand(*Read->Object);
    if (MaybeInt Width = evaluate(*A.Width); Width && Threads && !A.InLoop)
      New.MostBytes = llvm::checkedMul(*Width, *Threads);
    auto Earlier = llvm::find_if(Out.Writes,
                                 [&](const auto &W) { return W.To == New.To; });
    if (Earlier == Out.Writes.end())
      return Out.Writes.push_back(std::move(New));
    if (Earlier->CopyOf != New.CopyOf)
      Earlier->CopyOf.reset();
    Earlier->Counts &= New.Counts;
    llvm::append_range(Earlier->CopyIf, New.CopyIf);
    Earlier->MostBytes =
        Earlier->MostBytes && New.MostBytes
            ? llvm::checkedAddUnsigned(*Earlier->MostBytes, *New.MostBytes)
            : std::nullopt;
  }

  const KernelSummary &Summary;
  const Launch &L;
  MaybeInt Threads = 1;
  llvm::DenseMap<const Term *, bool> Reached;
  KernelEffect Out;
};
} // namespace

KernelEffect effectOf(const KernelSummary &Summary, const Launch &L) {
  return EffectFinder(Summary, L).run();
}

} // namespace kassay
