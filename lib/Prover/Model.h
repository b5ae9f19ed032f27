// What any one thread of one launch does, with the launch's values filled in.
// CUDA and Triton both lower to it, and every proof reads it.

#ifndef KASSAY_LIB_PROVER_MODEL_H
#define KASSAY_LIB_PROVER_MODEL_H

#include "Decider.h"
#include "kassay/Prover/Prover.h"
#include "llvm/ADT/DenseSet.h"

namespace llvm {
class Instruction;
} // namespace llvm

namespace kassay::prover {

/// No GPU runs a larger launch.
inline constexpr Int MaxBlock[] = {1024, 1024, 64},
                     MaxGrid[] = {INT32_MAX, 65535, 65535};
inline constexpr const char *OverBudget = "the budget of work is spent";

struct Region {
  std::string Name;
  MemoryObject::Space In = MemoryObject::Global;
  Expr Base;
  MaybeInt Bytes;
  Int ElementBytes = 1;
  /// For what an argument points to.
  std::optional<Address> Given;
  /// What its integers can be, if the data are free to choose them.
  std::optional<Range> Contents;
  /// Stands for what a null pointer points to.
  bool IsNull = false;

  /// If not, Bytes may be fewer than there are, and more may come before it.
  bool isWhole() const { return !Given || Given->Storage; }
};

struct Event {
  /// Whether the thread gets here.
  Expr Guard;
  /// The counters of the loops around it, from the outermost.
  Exprs Turns;
  Loc Where;
  /// Its place in the code, among all events.
  unsigned Order = 0;
  const llvm::Instruction *By = nullptr;
};

/// How many barriers a thread has passed: those of its block, and of its warp.
struct Phase {
  Expr OfBlock, OfWarp;
};

struct Touch : Event {
  enum Atomicity { Plain, InBlock, InDevice };

  unsigned Into = 0;
  Expr Offset;
  Int Width = 1, Alignment = 1;
  Access::Effect Does = Access::Read;
  Atomicity Atomic = Plain;
  /// An update whose new value owes nothing to the old one.
  bool Exchanges = false;
  Expr Stored;
  Phase When;
  /// Whether the warp makes it as one, as with a matrix fragment.
  bool IsCollective = false;
  /// Whether something that is not modelled may have ordered it after others.
  bool MayHaveWaited = false;

  bool writes() const { return Does != Access::Read; }
};

/// A barrier, a shuffle or a vote.
struct Meeting : Event {
  std::string Name;
  /// The lanes that it names; absent if it is the whole block's.
  Expr Mask;
  /// For a shuffle: the lane that is read, and whether what is read is likely
  /// to reach the result.
  Expr Source, Counts;
  /// Whether it orders memory, and is counted in Phase.
  bool Orders = false;
};

/// A branch with two sides.
struct Fork : Event {
  Expr Taken;
};

struct Model {
  Model() = default;
  Model(const Model &) = delete;

  Algebra Terms;
  /// By axis.
  Exprs Thread = Exprs(3), Block = Thread, BlockSize = Thread,
        GridSize = Thread;
  /// That the indices are within the sizes.
  Expr Domain;
  /// Triton has programs, whose threads are the compiler's affair.
  bool HasThreads = true;
  Int WarpSize = 32;

  std::vector<Region> Regions;
  std::vector<Touch> Touches;
  std::vector<Meeting> Meetings;
  std::vector<Fork> Branches;
  /// The opaque functions by which the lanes of a warp may come to one value.
  llvm::DenseSet<int64_t> Exchanged;

  /// The first thing that was left out, if it may bear on that property.
  std::optional<Doubt> Bounds, Races;
  /// False if guards may hold where the code does not get, though nothing in
  /// them is vague.
  bool IsExact = true;

  /// The thread's place in its block.
  Expr rank() const {
    return Thread[0] + BlockSize[0] * (Thread[1] + BlockSize[1] * Thread[2]);
  }
  Expr lane() const { return remainder(rank(), WarpSize); }
  Expr warp() const { return quotient(rank(), WarpSize); }
  /// Turns the expressions of a thread into those of its block's thread \p
  /// Rank.
  Rewriter threadAt(Expr Rank) const;

  /// Turns them into those of any second thread, which has the same values of
  /// the variables in \p Shared. Each call gives the same second thread.
  Rewriter second(ArrayRef<Expr> Shared = {});

  /// Such as "block 3, thread (1, 2)". \p As turns the indices into those that
  /// \p Witness knows.
  std::string nameThread(Valuation &Witness, Rewriter As = Rewriter()) const;
  std::string nameBlock(Valuation &Witness, Rewriter As = Rewriter()) const;
  /// Such as "element 7 of 'y'".
  std::string nameElement(unsigned RegionIndex, Int Offset) const;

private:
  llvm::DenseMap<const Node *, Expr> Twins;
};

/// "reads", "writes" or "updates".
StringRef verbOf(const Touch &T);

/// The reason that goes with a condition that is neither Never nor Surely.
Doubt doubtAbout(const Decision &Result, Loc Where, const llvm::Twine &What);

// Walker.cpp and Triton.cpp
void modelCuda(llvm::Function &Kernel, const Launch &L, const Trace &Events,
               Decider &Oracle, Model &Out);
void modelTriton(const host::TritonCall &Call, const Launch &L,
                 const Trace &Events, Decider &Oracle, Model &Out);

// One file each.
void proveBounds(Model &M, Decider &Oracle, LaunchProof &Out);
/// Returns whether every barrier of a warp is met by all of it.
bool proveConvergence(Model &M, Decider &Oracle, LaunchProof &Out);
void proveRaceFreedom(Model &M, Decider &Oracle, bool WarpsConverge,
                      LaunchProof &Out);

void surveyWarps(const Model &M, LaunchProof &Out);
void findIgnoredStrides(Model &M, Decider &Oracle, const Launch &L,
                        const Trace &Events, LaunchProof &Out);

} // namespace kassay::prover

#endif
