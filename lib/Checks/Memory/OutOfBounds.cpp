// docs/checks/memory-out-of-bounds.md

#include "kassay/Checks/Check.h"

namespace kassay {
namespace {

/// Whether some thread gets to an access.
struct Search {
  std::optional<Thread> Witness;
  /// Whether the guard was undecided for any thread that was tried.
  bool InDoubt = false;
};

} // namespace

/// Tries the threads of the first block. An argument that \p L leaves unknown
/// is taken to be \p Assumed.
static Search findThread(const Access &A, const KernelSummary &Summary,
                         const Launch &L, int64_t Assumed) {
  Thread T = {.Block = {0, 0, 0},
              .BlockSize = L.Block,
              .GridSize = L.Grid,
              .FirstTurn = true};
  for (size_t I = 0; I < Summary.ArgumentCount; ++I)
    T.Arguments.emplace_back(I < L.Arguments.size()
                                 ? L.Arguments[I].Integer.value_or(Assumed)
                                 : Assumed);
  auto Extent = [](MaybeInt Size) {
    return std::clamp<int64_t>(Size.value_or(1), 1, 1024);
  };
  int64_t X = Extent(L.Block.X), Y = Extent(L.Block.Y), Z = Extent(L.Block.Z);

  Search Result = {.InDoubt = !L.Block.X || !L.Block.Y || !L.Block.Z};
  for (int64_t Flat = 0; Flat < Extent(X * Y * Z); ++Flat) {
    T.Index = {Flat % X, Flat / X % Y, Flat / X / Y};
    MaybeInt Reached = evaluate(*A.Guard, T);
    if (Reached && *Reached)
      return {T};
    Result.InDoubt |= !Reached;
  }
  return Result;
}

static void checkAccess(const Subject &Input, unsigned KernelIndex,
                        const Access &A, Reporter &Out) {
  const Kernel &Defined = Input.Kernels[KernelIndex];
  const MemoryObject &Object = Defined.Summary->Objects[*A.Object];
  MaybeInt Offset = evaluate(*A.Offset), Width = evaluate(*A.Width);
  if (Object.In != MemoryObject::Shared || !Object.Bytes || !Offset || !Width ||
      (*Offset >= 0 && *Offset <= static_cast<int64_t>(*Object.Bytes) - *Width))
    return;

  auto ElementBytes = static_cast<int64_t>(Object.ElementBytes);
  int64_t Elements = static_cast<int64_t>(*Object.Bytes) / ElementBytes;
  int64_t Element = *Offset < 0 ? *Offset / ElementBytes
                                : std::max(*Offset / ElementBytes, Elements);
  std::string What =
      format("{0} element {1} of the shared array '{2}', which has {3}",
             A.Does == Access::Read ? "reads" : "writes", Element, Object.Name,
             Elements);
  Location Where = Input.Sources.resolve(A.Where ? A.Where : Defined.Where);

  const Launch Unlaunched;
  std::vector<const Launch *> Launches = Input.launchesOf(KernelIndex);
  for (const Launch *L :
       Launches.empty() ? std::vector{&Unlaunched} : Launches) {
    // Sizes that are unknown must not matter: the smallest and a large one
    // agree.
    Search Small = findThread(A, *Defined.Summary, *L, 1);
    Search Large = findThread(A, *Defined.Summary, *L, 1 << 20);
    // A kernel that is known not to run can do no harm.
    bool Runs = !Launches.empty() || Input.Host.Events.Launches.empty() ||
                !Input.Host.Gaps.empty();
    if (Small.Witness && Large.Witness && Runs) {
      const Dim3 &Index = Small.Witness->Index;
      std::vector<Note> Notes;
      if (L != &Unlaunched)
        Notes.push_back(
            {L->Where, format("'{0}' is launched here", Defined.Name)});
      Out.kernel(KernelIndex).Bounds = Proof::Violated;
      return Out.report(Severity::Error, Where,
                        format("thread ({0}, {1}, {2}) of block 0 {3}",
                               *Index.X, *Index.Y, *Index.Z, What),
                        std::move(Notes));
    }
    if (Small.Witness || Large.Witness || Small.InDoubt || Large.InDoubt)
      Out.report(Severity::Warning, Where, "a thread that gets here " + What);
  }
}

static void checkBounds(const Subject &Input, Reporter &Out) {
  for (auto [Index, Defined] : llvm::enumerate(Input.Kernels))
    if (Defined.Summary)
      for (const Access &A : Defined.Summary->Accesses)
        if (A.Object)
          checkAccess(Input, Index, A, Out);
}

static const CheckRegistration X("memory-out-of-bounds", checkBounds);

} // namespace kassay
