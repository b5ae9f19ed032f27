// One kernel on its way to the CPU. Each step has a file of its own.

#ifndef KASSAY_LIB_EMULATE_LOWERING_H
#define KASSAY_LIB_EMULATE_LOWERING_H

#include "kassay/Core/EmulatorContract.h"
#include "kassay/Emulate/Emulate.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include <map>

namespace kassay::emulator {

using namespace llvm;

inline constexpr StringLiteral OwnAssembly = "kassay.own";
/// Calls that a later step replaces. An update takes an address and a size, and
/// returns the address for an atomic's load and store.
inline constexpr StringLiteral StopMarker = "kassay.stop",
                               UpdateMarker = "kassay.update";

inline bool isMarker(const Instruction &I, StringRef Marker) {
  auto *Call = dyn_cast<CallInst>(&I);
  return Call && Call->getCalledOperand()->getName() == Marker;
}

/// The instructions of \p F that are a T, so that it can be changed meanwhile.
template <typename T> std::vector<T *> collect(Function &F) {
  std::vector<T *> Found;
  for (Instruction &I : instructions(F))
    if (auto *Match = dyn_cast<T>(&I))
      Found.push_back(Match);
  return Found;
}

struct Lowering {
  Lowering(Function &Kernel, const EmulatedEntity &Entity,
           const EmulationTarget &Target, const SourceTable &Sources,
           LocateFn Locate);

  /// The place in the user's file from which \p I comes.
  Location placeOf(const Instruction &I) const;
  /// A site at the instruction before which B inserts. Accesses that cannot be
  /// told apart share one.
  ConstantInt *site(Action Does, StringRef What = "", bool IsVolatile = false);

  /// A call of a function of the emulator's, or of the C library's.
  CallInst *call(StringRef Name, Type *Result, ArrayRef<Value *> Arguments);
  /// A member of one of the contract's structs. Such accesses are not checked.
  LoadInst *load(Type *Of, Value *Object, size_t Offset);
  void store(Value *New, Value *Object, size_t Offset);
  Value *block() { return load(B.getPtrTy(), Self, offsetof(Thread, Of)); }

  /// Stops the thread. lowerToCoroutine makes a suspension of it.
  void stop(Stop Why);
  /// Waits for the other threads, and returns the 64 bits of the answer.
  Value *meet(Stop At, StringRef What, Value *Given = nullptr,
              Value *Mask = nullptr, Value *Lane = nullptr,
              Value *Clamp = nullptr);
  /// Ends the launch in place of \p I.
  void abortAt(Instruction &I, Action Why, StringRef What);

  /// An integer as wide as \p V, and the reverse.
  Value *bitsOf(Value *V);
  Value *fromBits(Value *Bits, Type *To);
  Value *arithmetic(Arithmetic Op, Number Of, Rounding Mode, uint32_t Modifiers,
                    ArrayRef<Value *> Operands);
  Value *convert(Number To, Number From, Rounding Mode, uint32_t Modifiers,
                 Value *Given);
  /// Null if there is none with that name, such as "tid.x".
  Value *specialRegister(StringRef Name);
  /// Null if \p Mode, such as "bfly", is no kind of shuffle.
  Value *shuffle(StringRef Mode, Value *Given, Value *Mask, Value *Lane,
                 Value *Clamp);

  const EmulationTarget &Target;
  const SourceTable &Sources;
  LocateFn Locate;
  KernelInfo Info;
  /// Takes a Thread, which is Self.
  Function *Start;
  Value *Self;
  IRBuilder<> B;
  /// The arguments, and then the variables that it uses, as in Info.Operands.
  std::vector<Value *> Operands;

private:
  void bindArguments(Function &Kernel);
  void findVariables();

  std::map<std::tuple<Action, std::vector<unsigned>, std::string, bool>,
           unsigned>
      Known;
};

/// Returns what it cannot translate, if anything.
std::optional<std::string> lowerAssembly(Lowering &L, CallInst &Call);
void lowerCalls(Lowering &L);
/// Gives what C++ leaves undefined the result that it has on a GPU.
void defineBehaviour(Lowering &L);
void instrumentAccesses(Lowering &L);
/// Returns the function that resumes it.
Function *lowerToCoroutine(Lowering &L);

} // namespace kassay::emulator

#endif
