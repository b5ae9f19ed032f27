// What one thread of a kernel does, in terms of its indices and the kernel's
// arguments: guarded accesses, barriers and the dependences between values.

#ifndef KASSAY_SUMMARY_KERNELSUMMARY_H
#define KASSAY_SUMMARY_KERNELSUMMARY_H

#include "kassay/Core/KernelEffect.h"
#include "kassay/Core/Trace.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include <deque>

namespace llvm {
class DataLayout;
class Function;
class Instruction;
class Module;
class Value;
} // namespace llvm

namespace kassay {

/// An integer or a condition, as a function of the thread.
struct Term {
  enum Form {
    /// Value.
    Constant,
    /// These four are along the axis Value.
    ThreadIndex,
    BlockIndex,
    BlockSize,
    GridSize,
    /// The kernel's argument at the position Value.
    Argument,
    /// The LLVM instruction whose opcode is Value, on the Operands.
    Instruction,
    /// The LLVM comparison whose predicate is Value.
    Comparison,
    /// A loop's variable, which is Operands[0] in the first turn.
    LoopValue,
    /// Loaded, floating-point, or not modelled.
    Unknown
  };

  Form Kind = Unknown;
  unsigned Bits = 0;
  int64_t Value = 0;
  std::vector<const Term *> Operands;
};

/// One thread of one launch, as far as it is known.
struct Thread {
  Dim3 Index, Block, BlockSize, GridSize;
  std::vector<MaybeInt> Arguments;
};

/// The value of \p T, sign-extended, if \p In decides it.
MaybeInt evaluate(const Term &T, const Thread &In = {});

struct MemoryObject {
  enum Space { Global, Shared, Local, Constant };

  Space In = Global;
  std::string Name;
  /// For what the kernel's pointer arguments point to.
  std::optional<unsigned> Argument;
  /// Unknown for those, and for dynamic shared memory.
  std::optional<uint64_t> Bytes;
  uint64_t ElementBytes = 1;
  /// Whether its address goes where accesses through it are not followed.
  bool Escapes = false;
};

struct Access {
  enum Effect { Read, Write, Update };

  Effect Does = Read;
  /// Among KernelSummary::Objects, if it is known.
  std::optional<unsigned> Object;
  /// In bytes.
  const Term *Offset = nullptr, *Width = nullptr;
  /// Whether the thread gets here.
  const Term *Guard = nullptr;
  /// The accesses whose values flow into what is written, outside memory.
  std::vector<unsigned> DependsOn;
  Loc Where;
  bool InLoop = false;

  /// For a read: whether its value makes any difference, whether it is tested
  /// for NaN or held against a constant, the read that it is tested for
  /// equality with, and where it is rounded to fewer than 32 bits.
  bool Matters = true, TestedForNaN = false, MeetsThreshold = false;
  std::optional<unsigned> ComparedWith;
  Loc Narrowed;
  /// For a write: the read whose value it stores unchanged, provided that each
  /// of these arguments has this value.
  std::optional<unsigned> Relays;
  std::vector<std::pair<unsigned, double>> RelaysIf;
  /// Whether it adds a constant to the integer that is there.
  bool Counts = false;
};

struct Barrier {
  const Term *Guard = nullptr;
  Loc Where;
};

/// As the user wrote it; the assembly in CUDA's own headers is not listed.
struct InlineAssembly {
  std::string Text;
  Loc Where;
};

struct KernelSummary {
  KernelSummary() = default;
  KernelSummary(KernelSummary &&) = default;
  KernelSummary &operator=(KernelSummary &&) = default;

  std::vector<MemoryObject> Objects;
  std::vector<Access> Accesses;
  std::vector<Barrier> Barriers;
  std::vector<InlineAssembly> Assembly;
  /// From its __launch_bounds__.
  std::optional<unsigned> MaxThreads;
  unsigned ArgumentCount = 0;
  /// What the terms above point into.
  std::deque<Term> Terms;

  uint64_t staticBytes(MemoryObject::Space In) const;
};

/// Inlines calls, turns variables into values and gives loops their canonical
/// form. It does no more, since optimisation would delete the bugs.
void prepareForSummaries(llvm::Module &Module);
/// Gives `warpSize` its value, in a module that has been prepared.
void fixWarpSize(llvm::Module &Module, unsigned Width);

/// Maps a place in a debug location to the user's file; invalid if it is in a
/// library's.
using LocateFn =
    llvm::function_ref<Loc(StringRef File, unsigned Line, unsigned Column)>;

KernelSummary summarize(llvm::Function &Kernel, LocateFn Locate);

/// The most threads to a block that its __launch_bounds__ allow.
std::optional<unsigned> launchBound(const llvm::Function &Kernel);

/// Where in the user's file an access or a call of a summarized kernel is.
Loc placeOf(const llvm::Instruction &I);

/// \p Base is an argument, a local variable or a global one.
MemoryObject describeObject(const llvm::Value &Base,
                            const llvm::DataLayout &Layout);

/// \p L has as many arguments as the kernel.
KernelEffect effectOf(const KernelSummary &Summary, const Launch &L);

} // namespace kassay

#endif
