// What a kernel that is compiled for the CPU, by lib/Emulate, shares with the
// emulator that runs it, in lib/Runtime/Emulator.
//
// Each thread is a coroutine. It runs until it must wait for others, says why
// in its Thread, and is resumed once the emulator has put the answer there.

#ifndef KASSAY_CORE_EMULATORCONTRACT_H
#define KASSAY_CORE_EMULATORCONTRACT_H

#include "kassay/Core/Finding.h"
#include <cstdint>

namespace kassay::emulator {

/// Fills memory that nothing has written. It is large and finite in every
/// floating-point type, so it vanishes in a product with zero, as what a GPU
/// leaves there mostly does, and shows everywhere else.
inline constexpr uint8_t UnwrittenByte = 0x4b;

/// The work after which a thread looks up. A unit is about one instruction.
inline constexpr int64_t Quantum = 1 << 16;

/// A tensor's storage, or an array.
struct Region {
  char *Base = nullptr;
  /// A read within this many bytes needs no call of the emulator.
  uint64_t Unwatched = 0;
};

struct Block {
  uint32_t Index[3], Size[3], Grid[3];
  /// Whether threads take turns around every store.
  uint32_t InLockStep;
  void **Arguments;
  /// One for each argument, one for each variable, and one for all that is
  /// private to a thread.
  Region **Regions;
};

/// Why a thread is not running.
enum class Stop : uint32_t {
  Ready,
  Tired,
  Exited,
  Barrier,
  BarrierCount,
  BarrierAll,
  BarrierAny,
  // The rest are among the lanes of a warp.
  SyncWarp,
  ActiveMask,
  ShuffleIndex,
  ShuffleUp,
  ShuffleDown,
  ShuffleXor,
  VoteAll,
  VoteAny,
  VoteUniform,
  Ballot,
  MatchAny,
  MatchAll,
  Sum,
  Min,
  Max,
  MinUnsigned,
  MaxUnsigned,
  And,
  Or,
  Xor
};

struct Thread {
  uint32_t Index[3], Rank;
  Block *Of;
  /// What is left of the quantum.
  int64_t Fuel;
  Stop At;
  uint32_t Site;
  /// The operands of a meeting. Value becomes its result, with the predicate of
  /// a shuffle or a match in bit 32.
  uint64_t Value;
  uint32_t Mask, Lane, Clamp;
};

enum class Action { Read, Write, Atomic, Meeting, Trap, Unsupported };
constexpr auto names(Action) {
  return std::array{"read",    "write", "atomic",
                    "meeting", "trap",  "unsupported"};
}

struct Site {
  Action Does = Action::Read;
  Location Where;
  /// The local array, the function or the construct that it is about.
  std::string What;

  bool IsVolatile = false;
  /// Its line and column in the kernel, and then in each function on the way to
  /// it. What comes later in the source compares as greater.
  std::vector<unsigned> Order;

  void fields(auto &F) {
    F("action", Does);
    Where.fields(F);
    F("what", What);

    F("volatile", IsVolatile);
    F("order", Order);
  }
};

/// Reserved is the shared memory that the driver gives cooperative groups.
enum class Home { Scalar, Pointer, Global, Shared, DynamicShared, Reserved };
constexpr auto names(Home) {
  return std::array{"scalar", "pointer",        "global",
                    "shared", "dynamic-shared", "reserved"};
}

/// An argument or a variable.
struct Operand {
  std::string Name;
  Home In = Home::Scalar;
  uint64_t Bytes = 0;
  /// Whether a store is seen to go through it. Others may, too.
  bool IsWritten = false;

  void fields(auto &F) {
    F("name", Name);
    F("home", In);
    F("bytes", Bytes);
    F("written", IsWritten);
  }
};

/// It travels as JSON inside the library.
struct KernelInfo {
  std::string Name;
  /// In the order of Block::Regions.
  std::vector<Operand> Operands;
  /// The first is the kernel itself.
  std::vector<Site> Sites;
  /// The bytes of its narrowest store, at most 4.
  unsigned Grain = 4;
  /// From __launch_bounds__; 0 for none.
  unsigned MaxThreads = 0;
  /// Whether its result can depend on the order of its blocks.
  bool HasGlobalAtomics = false;
  /// Whether threads may order their work through memory, with locks or flags.
  bool Signals = false;

  void fields(auto &F) {
    F("name", Name);
    F("operands", Operands);
    F("sites", Sites);
    F("grain", Grain);
    F("max_threads", MaxThreads);
    F("has_global_atomics", HasGlobalAtomics);
    F("signals", Signals);
  }
};

/// For kassayArithmetic and kassayConvert, whose operands are bit patterns.
enum class Number : uint32_t {
  F16,
  BF16,
  F32,
  F64,
  S8,
  S16,
  S32,
  S64,
  U8,
  U16,
  U32,
  U64
};
constexpr auto names(Number) {
  return std::array{"f16", "bf16", "f32", "f64", "s8",  "s16",
                    "s32", "s64",  "u8",  "u16", "u32", "u64"};
}
constexpr bool isInteger(Number Type) { return Type >= Number::S8; }
constexpr bool isSignedInteger(Number Type) {
  return isInteger(Type) && Type < Number::U8;
}
constexpr unsigned bytesOf(Number Type) {
  return std::array{2, 2, 4, 8, 1, 2, 4, 8, 1, 2, 4, 8}[unsigned(Type)];
}

enum class Rounding : uint32_t { Nearest, Zero, Down, Up };

enum class Arithmetic : uint32_t {
  Add,
  Sub,
  Mul,
  Div,
  Fma,
  Rcp,
  Sqrt,
  Rsqrt,
  Abs,
  Neg,
  Min,
  Max,
  Ex2,
  Lg2,
  Sin,
  Cos,
  Tanh
};
constexpr auto names(Arithmetic) {
  return std::array{"add",  "sub",   "mul", "div", "fma", "rcp",
                    "sqrt", "rsqrt", "abs", "neg", "min", "max",
                    "ex2",  "lg2",   "sin", "cos", "tanh"};
}

enum Modifier : uint32_t { Saturate = 1, Relu = 2, KeepNaN = 4, ToInteger = 8 };

} // namespace kassay::emulator

#endif
