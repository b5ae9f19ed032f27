// Lowers a kernel's IR to a Model. Each group of methods is in the file that it
// names.

#ifndef KASSAY_LIB_PROVER_WALKER_H
#define KASSAY_LIB_PROVER_WALKER_H

#include "Influence.h"
#include "Recurrence.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/DataLayout.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Operator.h"

namespace kassay::prover {

/// A value that is no integer and no pointer has an opaque one all the same,
/// which tells whether two threads store the same.
class Walker : public Builder {
public:
  Walker(llvm::Function &Kernel, const Launch &L, const Trace &Events,
         Decider &Oracle, Model &Out);

  void run();

private:
  /// A thread's state on an edge.
  struct Arrival {
    llvm::BasicBlock *To;
    Expr Guard;
    /// Of the phis there, and then LocalState and the two phases.
    Exprs Values;
  };
  using Arrivals = std::vector<Arrival>;

  /// A write to local memory. Without an offset, it may have written anything.
  struct LocalWrite {
    unsigned Into;
    Expr Guard, Offset;
    Int Width = 0;
    /// The value; or if IsCopy, the address of the source.
    Expr Value;
    bool IsCopy = false;
    /// LocalState just before it.
    Expr State;
  };

  // Walker.cpp: blocks and loops.
  /// Returns the arrivals that leave \p Within, or go back to its header.
  Arrivals walkBlocks(const llvm::Loop *Within, Arrival Entry);
  Arrivals leave(llvm::BasicBlock &Block);
  static Arrival merge(ArrayRef<Arrival> Several);
  Lap walkTurn(const llvm::Loop &L, ArrayRef<Expr> Values, Arrivals &Exits);
  Arrivals walkLoop(const llvm::Loop &L, const Arrival &Entry);
  bool wantsUnrolling(const llvm::Loop &L, const Recurrence &Form);
  std::optional<Arrivals> unroll(const llvm::Loop &L, Arrival Entry, Int Most);

  // Instructions.cpp
  unsigned bitsOf(llvm::Type *T) const;
  Range valuesOf(llvm::Type *T) const;
  Expr value(const llvm::Value *V);
  Expr constant(const llvm::Constant &C);
  Expr operation(const llvm::Operator &Op);
  Expr compare(const llvm::CmpInst &Test);
  Expr pure(StringRef Function, const llvm::User &Op);

  // Memory.cpp
  Expr variable(const llvm::Value &Declared);
  void bindArgument(const llvm::Argument &Parameter,
                    const LaunchArgument &Given);
  void bindMember(unsigned Into, Int Offset, llvm::Type *T, StringRef Name,
                  const LaunchArgument &Given);
  Expr load(const llvm::LoadInst &Load);
  Expr anyLocal(unsigned From, Expr Offset, Range Values);
  Expr recall(unsigned From, Expr Offset, llvm::Type *T, size_t Before);
  void store(Touch What, Expr Pointer, Expr If = {}, bool IsCopy = false);
  void transfer(const llvm::MemIntrinsic &Call);
  Expr atomic(Expr Pointer, llvm::Type *T, Touch::Atomicity Scope,
              bool Exchanges);
  void forgetLocals();

  // Calls.cpp
  Expr call(const llvm::CallBase &Call);
  Expr specialRegister(StringRef Name);
  Expr integerFunction(StringRef Name, const llvm::CallBase &Call);
  bool nvvm(StringRef Name, const llvm::CallBase &Call, Expr &Result);
  Expr shuffle(StringRef Mode, Expr Mask, Expr Value, Expr Lane, Expr Control);
  Expr lanes(Expr Mask);
  void barrier(StringRef Name, Expr Mask = {});
  bool matrixFragment(StringRef Name, const llvm::CallBase &Call);
  void copyAsynchronously(Expr To, Expr From, Int Bytes, Expr BytesRead);
  void unmodelled(const llvm::Twine &What);

  // Ptx.cpp
  class Assembler;
  Expr assembly(const llvm::CallBase &Call);

  llvm::Function &Kernel;
  const Launch &L;
  const llvm::DataLayout &Layout;
  llvm::DominatorTree Dominators;
  llvm::LoopInfo Loops;
  Steering Steers;
  /// In reverse post-order: a loop's own blocks, and its inner loops' headers.
  llvm::DenseMap<const llvm::Loop *, std::vector<llvm::BasicBlock *>> Blocks;

  llvm::DenseMap<const llvm::Value *, Expr> Values;
  /// The results of assembly that has several.
  llvm::DenseMap<const llvm::Value *, Exprs> Results;
  llvm::DenseMap<unsigned, llvm::Constant *> Initializers;
  Expr DynamicShared;
  std::vector<LocalWrite> Locals;
  /// All of local memory, as a function of what has been stored there.
  Expr LocalState = number(0);
};

} // namespace kassay::prover

#endif
