// Intrinsics and library functions. A call that is not known here leaves both
// properties in doubt.

#include "Walker.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace kassay::prover {

void Walker::unmodelled(const Twine &What) {
  doubt(What + " is not modelled");
  MayHaveWaited = true;
  forgetLocals();
  forgetContents();
}

Expr Walker::specialRegister(StringRef Name) {
  auto [Register, Axis] = Name.split('.');
  for (auto [Spelling, Source] : {std::pair("tid", &Out.Thread),
                                  {"ctaid", &Out.Block},
                                  {"ntid", &Out.BlockSize},
                                  {"nctaid", &Out.GridSize}})
    if (Register == Spelling && Axis.size() == 1 && Axis[0] >= 'x' &&
        Axis[0] <= 'z')
      return (*Source)[Axis[0] - 'x'];
  return Name == "laneid"                          ? Out.lane()
         : Name == "warpsize" || Name == "WARP_SZ" ? number(Out.WarpSize)
                                                   : Expr();
}

/// Those of libdevice, and LLVM's of the same meaning.
Expr Walker::integerFunction(StringRef Name, const CallBase &Call) {
  if (!Call.getType()->isIntegerTy() || bitsOf(Call.getType()) > 64)
    return {};
  IntegerType Type = {bitsOf(Call.getType()), !Name.consume_front("u")};
  auto Operand = [&](unsigned Position) {
    return as(value(Call.getArgOperand(Position)), Type);
  };
  Name.consume_front("ll");
  if (Name == "min" || Name == "smin")
    return minimum(Operand(0), Operand(1));
  if (Name == "max" || Name == "smax")
    return maximum(Operand(0), Operand(1));
  if (Name == "abs")
    return maximum(Operand(0), -Operand(0));
  if (Name == "mulhi")
    return quotient(Operand(0) * Operand(1), power(Type.Bits));
  if (Name == "mul24") {
    Type.Bits = 24;
    return Operand(0) * Operand(1);
  }
  if (is_contained({"popc", "popcll", "clz", "clzll", "ffs", "ffsll"}, Name))
    return Out.Terms.opaque(Name, value(Call.getArgOperand(0)),
                            {0, Name.ends_with("ll") ? 64 : 32});
  return {};
}

/// A full mask names every lane of a wider warp too.
Expr Walker::lanes(Expr Mask) {
  Mask = wrap(Mask, Range::ofUnsigned(32));
  return Mask.constant() == power(32) - 1 ? number(power(Out.WarpSize) - 1)
                                          : Mask;
}

void Walker::barrier(StringRef Name, Expr Mask) {
  if (Mask.exists())
    Mask = lanes(Mask);
  bool IsWhole = !Mask.exists() || Mask.constant() == power(Out.WarpSize) - 1;
  meet({.Name = Name.str(),
        .Mask = Mask,
        .Orders = IsWhole && Name.starts_with("__sync")});
}

// The PTX manual gives the source lane, under "shfl.sync".
Expr Walker::shuffle(StringRef Mode, Expr Mask, Expr Value, Expr Lane,
                     Expr Control) {
  Meeting Exchange = {
      .Name = Mode == "idx"
                  ? "__shfl_sync"
                  : format("__shfl_{0}_sync", Mode == "bfly" ? "xor" : Mode),
      .Mask = lanes(Mask)};
  Int Width =
      Control.constant()
          ? Out.WarpSize - (*Control.constant() >> 8 & (Out.WarpSize - 1))
          : 0;
  if (isPowerOf2_64(uint64_t(Width))) {
    Expr Own = Out.lane(), Place = remainder(Own, Width);
    Lane = remainder(Lane, Out.WarpSize);
    Exchange.Source = Mode == "idx"  ? Own - Place + remainder(Lane, Width)
                      : Mode == "up" ? select(Lane <= Place, Own - Lane, Own)
                      : Mode == "down"
                          ? select(Place + Lane < Width, Own + Lane, Own)
                          : binary(Instruction::Xor, Own, Lane, 32);
    // In a reduction that moves down, the upper lanes are never read again.
    Exchange.Counts = Mode == "down" ? Place < Lane : number(1);
  }
  meet(Exchange);
  // A broadcast of what is worked out from the thread's index.
  if (Mode == "idx" && Exchange.Source.exists() && Turns.empty() &&
      !Value->has(Vague | Chosen))
    return Out.threadAt(Out.warp() * Out.WarpSize + Exchange.Source)(Value);
  Expr Result = unknown(Range::ofSigned(32));
  if (Mode != "up" && Mode != "down")
    Out.Exchanged.insert(int64_t(Result->Value));
  return Result;
}

/// \p Name is such as "m16n16k16.load.a.row.stride.f16.p0".
bool Walker::matrixFragment(StringRef Name, const CallBase &Call) {
  SmallVector<StringRef> Words;
  Name.split(Words, '.');
  StringRef Tile = Words[0];
  unsigned M = 0, N = 0, K = 0, Bits = 0;
  for (auto [Letter, Size] : {std::pair("m", &M), {"n", &N}, {"k", &K}})
    if (!Tile.consume_front(Letter) || Tile.consumeInteger(10, *Size))
      return false;
  if (Words.size() < 6 || Words[4] != "stride" ||
      Words[5].drop_until(isdigit).getAsInteger(10, Bits) || Bits < 8)
    return false;
  Int Rows = Words[2] == "b" ? K : M, Columns = Words[2] == "a" ? K : N;
  if (Words[3] == "col")
    std::swap(Rows, Columns);
  Int Bytes = Bits / 8;
  Expr Stride =
      as(value(Call.getArgOperand(Call.arg_size() - 1)), {32, false}) * Bytes;
  // The manual asks for more, but this much is what the hardware needs.
  constexpr Int RowAlignment = 16;
  Touch Row = {.Width = Columns * Bytes,
               .Alignment =
                   Words[2] <= "b" && Bits == 16 ? RowAlignment : Bytes,
               .IsCollective = true};
  Expr Pointer =
      value(Call.getArgOperand(0)) + Stride * Out.Terms.variable({0, Rows - 1});
  if (Words[1] == "load") {
    touch(Row, Pointer);
    return true;
  }
  Row.Stored = unknown(Range::ofSigned(64));
  store(Row, Pointer, number(1));
  return true;
}

void Walker::copyAsynchronously(Expr To, Expr From, Int Bytes, Expr BytesRead) {
  BytesRead = BytesRead.exists() ? as(BytesRead, {32, false}) : number(Bytes);
  Expr Byte = Out.Terms.variable({0, Bytes - 1});
  touch({.Width = Bytes, .Alignment = Bytes}, From, BytesRead >= Bytes);
  touch({}, From + Byte, Byte < BytesRead && BytesRead < Bytes);
  store({.Width = Bytes,
         .Alignment = Bytes,
         .Stored = contents(From, {64}, /*IsInteger=*/false)},
        To);
  doubtRaces("when an asynchronous copy lands is not modelled");
}

/// Returns whether it knows \p Name, and may set \p Result.
bool Walker::nvvm(StringRef Name, const CallBase &Call, Expr &Result) {
  auto Operand = [&](unsigned Position) {
    return value(Call.getArgOperand(Position));
  };
  if (Name.consume_front("read.ptx.sreg.")) {
    Result = specialRegister(Name);
  } else if (Name.starts_with("barrier0") ||
             (Name.starts_with("barrier.cta.") && Name.ends_with(".all") &&
              !Name.contains("arrive"))) {
    barrier("__syncthreads");
    // What it counts is the same in the whole block.
    if (!Call.getType()->isVoidTy())
      Result = Out.Terms.opaque("", to_vector(concat<Expr>(Turns, Out.Block)),
                                {0, 1024});
  } else if (Name == "bar.warp.sync") {
    barrier("__syncwarp", Operand(0));
  } else if (Name.consume_front("shfl.sync.")) {
    Expr Value = shuffle(Name.split('.').first, Operand(0), Operand(1),
                         Operand(2), Operand(3));
    Result = Call.getType()->isStructTy() ? Expr() : Value;
  } else if (Name.starts_with("vote.") || Name.starts_with("match.") ||
             Name.starts_with("redux.")) {
    if (Name.contains("sync"))
      barrier("the vote", Operand(Name.starts_with("redux.") ? 1 : 0));
    Result = unknown(valuesOf(Call.getType()));
    Out.Exchanged.insert(int64_t(Result->Value));
  } else if (Name.starts_with("atomic.")) {
    Result = atomic(Operand(0), Call.getType(),
                    Name.contains(".cta") ? Touch::InBlock : Touch::InDevice,
                    Name.starts_with("atomic.exch"));
  } else if (Name.starts_with("ldu.")) {
    touch({.Width = Layout.getTypeStoreSize(Call.getType())}, Operand(0));
  } else if (Name.starts_with("wmma.") && !Name.contains(".mma.")) {
    return matrixFragment(Name.split('.').second, Call);
  } else if (Int Bytes = StringSwitch<Int>(Name)
                             .EndsWith("global.4", 4)
                             .EndsWith("global.8", 8)
                             .EndsWith("global.16", 16)
                             .Default(0);
             Bytes && Name.starts_with("cp.async.c")) {
    copyAsynchronously(Operand(0), Operand(1), Bytes, {});
  } else if (!Name.starts_with("membar.") && !Name.starts_with("fence.") &&
             !Name.starts_with("cp.async.wait") &&
             Name != "cp.async.commit.group" && Name != "activemask" &&
             Name != "nanosleep") {
    if (!Call.doesNotAccessMemory())
      return false;
    if (!Name.contains("mma"))
      Result = pure(Name, Call);
  }
  return true;
}

Expr Walker::call(const CallBase &Call) {
  if (Call.isInlineAsm())
    return assembly(Call);
  StringRef Name =
      Call.getCalledFunction() ? Call.getCalledFunction()->getName() : "";
  Expr Result;
  if (const auto *Block = dyn_cast<MemIntrinsic>(&Call)) {
    transfer(*Block);
  } else if (Name.consume_front("llvm.nvvm.")) {
    if (!nvvm(Name, Call, Result))
      unmodelled(format("the intrinsic '{0}'", Name));
  } else if (Name.starts_with("llvm.expect")) {
    Result = value(Call.getArgOperand(0));
  } else if (is_contained(
                 {"__nv_norm", "__nv_normf", "__nv_rnorm", "__nv_rnormf"},
                 Name)) {
    unmodelled("the norm of an array");
  } else if (Name.consume_front("__nv_") ||
             (Call.doesNotAccessMemory() && Name.consume_front("llvm."))) {
    Result = integerFunction(Name.split('.').first, Call);
    Result = Result.exists() ? Result : pure(Name, Call);
    // As with sincos and frexp, whose other results are as wide as an int, or
    // as the argument.
    for (const Value *Pointer : Call.args())
      if (Pointer->getType()->isPointerTy() && !Name.starts_with("nan") &&
          !Call.doesNotAccessMemory()) {
        Int Width = Name.starts_with("frexp") || Name.starts_with("remquo")
                        ? 4
                        : bitsOf(Call.getArgOperand(0)->getType()) / 8;
        store({.Width = Width, .Stored = unknown(Range::ofSigned(8 * Width))},
              value(Pointer));
      }
  } else if (!isa<AssumeInst>(Call) && !Call.isLifetimeStartOrEnd() &&
             !isa<NoAliasScopeDeclInst>(Call) &&
             !is_contained({"vprintf", "__assertfail", "llvm.trap"}, Name)) {
    unmodelled(Name.empty() ? "a call through a pointer"
                            : format("the call of '{0}'", demangle(Name)));
  }
  if (Call.getType()->isVoidTy())
    return {};
  Result = Result.exists() ? Result : unknown(valuesOf(Call.getType()));
  return Call.getType()->isIntegerTy(1) && !Result->isCondition()
             ? !eq(Result, 0)
             : Result;
}

} // namespace kassay::prover
