// Runs blocks on fibers and watches their accesses.
//
// A kernel is compiled with ThreadSanitizer's instrumentation, whose calls
// Hooks.cpp sends here. Each tensor and shared array lies in the middle of
// a huge region of its own, so an address says which one an access meant. One
// process replays one launch, and exits.

#include "Runtime.h"

#include <algorithm>
#include <csetjmp>
#include <cstdint>
#include <cstring>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

using namespace replay;

namespace {

/// oracle.py and player.py mirror these three.
enum Fault { Bounds = 1, Race = 2, Divergence = 4, Unsupported = 8 };

struct Job {
  long Grid[3], Block[3], SharedBytes;
  /// The work after which a block is abandoned, which ends the run.
  long BlockWork;
  /// The work after which no block is started, but for the first `Required`.
  long TotalWork, Required;
  /// The faults to go on looking for. With none, any fault ends the run.
  long Wanted;
};

struct Report {
  long Faults, FinishedBlocks;
  /// Of the first fault.
  long Region, Element, Block;
};

/// Phases count from 1, and end at each barrier and at the end of each block.
struct Access {
  uint32_t Phase, Thread;
};

/// For each kind, the earliest access that nothing has ordered.
struct Cell {
  Access Earlier[3];
};

struct Region {
  char *Data;
  /// Null for a tensor that is only read.
  Cell *Cells;
  long Bytes;
  int ElementBytes, CellShift;
  bool Floating;
};

enum class State { Ready, AtBarrier, AtShuffle, Done };

struct Fiber {
  jmp_buf Context;
  bool Started;
  State Now;
  void *Barrier;
  long Offered, Received;
  int SourceLane;
};

constexpr int RegionShift = 38, FirstShared = 64, RegionCount = 96;
constexpr int MaxThreads = 1024, WarpSize = 32, StackBytes = 1 << 18;
constexpr uintptr_t NullBytes = 1 << 22;
/// Work is counted in accesses. These cost about as much as so many.
constexpr int PageWork = 150, SwitchWork = 3;

const Job *Launch;
const long *Arguments;
Report *Result;
void (*Kernel)();
Place Here;
long BlockNumber, Work, WorkLimit;

char *Arena;
Region Regions[RegionCount];
uintptr_t RecentPages[1 << 16];
uint32_t Phase, FirstPhaseOfBlock;

Fiber Fibers[MaxThreads];
jmp_buf Scheduler;
uint32_t Running;

/// A hook runs before its store, so whether a store that meets another's
/// changed the value is known only at the next hook.
struct {
  char *Address;
  long Bytes, Region, Element;
  char Before[16];
} Overwrite;

void report(Fault What, long Region, long Element) {
  if (!Result->Faults)
    *Result = {0, Result->FinishedBlocks, Region, Element, BlockNumber};
  Result->Faults |= What;
  if (What == Unsupported || !(Launch->Wanted & ~Result->Faults))
    _exit(0);
}

char *reserve(size_t Bytes) {
  void *Memory = mmap(nullptr, Bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (Memory == MAP_FAILED)
    report(Unsupported, -1, 0);
  madvise(Memory, Bytes, MADV_NOHUGEPAGE);
  return static_cast<char *>(Memory);
}

void *define(int Number, long Bytes, int ElementBytes, bool Floating,
             bool Const) {
  Region &R = Regions[Number];
  if (!R.Data) {
    int Shift = ElementBytes < 4 ? 0 : 2;
    char *Cells =
        Const ? nullptr : reserve(((Bytes >> Shift) + 1) * sizeof(Cell));
    R = {Arena + ((2L * Number + 1) << (RegionShift - 1)),
         reinterpret_cast<Cell *>(Cells),
         Bytes,
         ElementBytes,
         Shift,
         Floating};
  }
  return R.Data;
}

/// Gives a cell its first value: about -1 to 1, or else 0 or 1, which is a
/// valid index into almost anything.
void fill(const Region &R, long Offset) {
  char *Address = R.Data + Offset;
  uint64_t Hash = reinterpret_cast<uintptr_t>(Address) - uintptr_t(Arena);
  Hash *= 0x9e3779b97f4a7c15;
  Hash = ((Hash ^ Hash >> 32) * 0xd6e8feb86659fd93) >> 32;
  if (R.CellShift == 0) {
    *Address = Hash & 1;
  } else if (R.Floating) {
    float Value = int32_t(Hash) * 0x1p-31f;
    memcpy(Address, &Value, 4);
  } else {
    int32_t Value = Offset % R.ElementBytes ? 0 : Hash & 1;
    memcpy(Address, &Value, 4);
  }
}

void settleOverwrite() {
  if (Overwrite.Address &&
      memcmp(Overwrite.Address, Overwrite.Before, Overwrite.Bytes) != 0)
    report(Race, Overwrite.Region, Overwrite.Element);
  Overwrite.Address = nullptr;
}

void suspend(State Why) {
  settleOverwrite();
  Work += SwitchWork;
  Fibers[Running].Now = Why;
  if (!_setjmp(Fibers[Running].Context))
    _longjmp(Scheduler, 1);
}

bool isUnordered(Access Other) {
  return Other.Phase && (Other.Phase < FirstPhaseOfBlock ||
                         (Other.Phase == Phase && Other.Thread != Running));
}

void watch(const void *Address, long Bytes, Kind How) {
  if (Overwrite.Address)
    settleOverwrite();
  uintptr_t Position = reinterpret_cast<uintptr_t>(Address) - uintptr_t(Arena);
  long Number = Position >> RegionShift;
  if (reinterpret_cast<uintptr_t>(Address) < NullBytes)
    replayStrayAccess();
  if (Number >= RegionCount)
    return;
  uintptr_t Page = Position >> 12;
  uintptr_t &Recent = RecentPages[(Page * 0x9e3779b97f4a7c15) >> 48];
  Work += Recent == Page ? 1 : PageWork;
  Recent = Page;
  if (Work > WorkLimit)
    suspend(State::Ready);

  const Region &R = Regions[Number];
  long Start = static_cast<const char *>(Address) - R.Data;
  if (!R.Data || Start < 0 || Start + Bytes > R.Bytes)
    return report(Bounds, Number, R.Data ? Start / R.ElementBytes : 0);
  if (!R.Cells && How != Read)
    return report(Unsupported, Number, Start / R.ElementBytes);

  bool MeetsWrite = false;
  for (long I = Start >> R.CellShift; I << R.CellShift < Start + Bytes; ++I) {
    if (!R.Cells) {
      fill(R, I << R.CellShift);
      continue;
    }
    Access *Earlier = R.Cells[I].Earlier;
    if (!(Earlier[Read].Phase | Earlier[Write].Phase | Earlier[Atomic].Phase))
      fill(R, I << R.CellShift);
    for (Kind Other : {Read, Write, Atomic})
      if (Other != How && isUnordered(Earlier[Other]))
        report(Race, Number, Start / R.ElementBytes);
    if (!isUnordered(Earlier[How]))
      Earlier[How] = {Phase, Running};
    else if (How == Write)
      MeetsWrite = true;
  }
  if (MeetsWrite) {
    long Compared = std::min<long>(Bytes, sizeof(Overwrite.Before));
    Overwrite = {R.Data + Start, Compared, Number, Start / R.ElementBytes, {}};
    memcpy(Overwrite.Before, Address, Compared);
  }
}

Index unflatten(long Number, const long *Size) {
  return {unsigned(Number % Size[0]), unsigned(Number / Size[0] % Size[1]),
          unsigned(Number / Size[0] / Size[1])};
}

/// Only a start uses ucontext, which makes a system call at each switch.
void resume(uint32_t Thread) {
  static char *Stacks = reserve(size_t(MaxThreads) * StackBytes);
  Running = Thread;
  Here.Thread = unflatten(Thread, Launch->Block);
  if (_setjmp(Scheduler))
    return;
  if (Fibers[Thread].Started)
    _longjmp(Fibers[Thread].Context, 1);
  Fibers[Thread].Started = true;
  static ucontext_t Start;
  getcontext(&Start);
  Start.uc_stack = {Stacks + size_t(Thread) * StackBytes, 0, StackBytes};
  auto Body = [] {
    for (;;) {
      Kernel();
      suspend(State::Done);
    }
  };
  makecontext(&Start, Body, 0);
  setcontext(&Start);
}

/// Wakes the threads at shuffles, or else those at a barrier, which like the
/// GPU's does not wait for threads that have ended. Says whether any woke.
bool release(int Threads) {
  bool Shuffled = false;
  for (int T = 0; T < Threads; ++T) {
    Fiber &F = Fibers[T];
    if (F.Now != State::AtShuffle)
      continue;
    F.Received = Fibers[T - T % WarpSize + F.SourceLane].Offered;
    F.Now = State::Ready;
    Shuffled = true;
  }
  if (Shuffled)
    return true;
  void *Barrier = nullptr;
  for (int T = 0; T < Threads; ++T) {
    Fiber &F = Fibers[T];
    if (F.Now != State::AtBarrier)
      continue;
    if (Barrier && Barrier != F.Barrier)
      report(Divergence, -1, T);
    Barrier = F.Barrier;
    F.Now = State::Ready;
  }
  ++Phase;
  return Barrier;
}

/// Says whether the block ran to its end.
bool runBlock() {
  int Threads = Launch->Block[0] * Launch->Block[1] * Launch->Block[2];
  Here.Block = unflatten(BlockNumber, Launch->Grid);
  FirstPhaseOfBlock = ++Phase;
  WorkLimit = Work + Launch->BlockWork;
  for (int Number = FirstShared; Number < RegionCount; ++Number)
    if (const Region &R = Regions[Number]; R.Data)
      memset(R.Cells, 0, (R.Bytes >> R.CellShift) * sizeof(Cell));
  for (Fiber &F : Fibers)
    F.Now = State::Ready;
  do {
    // From both ends, so that an abandoned block has run its outermost threads.
    for (int Turn = 0; Turn < Threads; ++Turn) {
      int T = Turn % 2 ? Threads - 1 - Turn / 2 : Turn / 2;
      if (Fibers[T].Now == State::Ready)
        resume(T);
      if (Work > WorkLimit)
        return false;
    }
  } while (release(Threads));
  return true;
}

} // namespace

extern "C" {

/// An argument is an integer's value or a tensor's count of elements.
void replayRun(void (*Thread)(), const Job *What, const long *Values,
               const long *Blocks, long BlockCount, Report *Out) {
  Kernel = Thread, Launch = What, Arguments = Values, Result = Out;
  Arena = reserve(size_t(RegionCount) << RegionShift);
  auto Size = [](const long *S) {
    return Index{unsigned(S[0]), unsigned(S[1]), unsigned(S[2])};
  };
  Here.BlockSize = Size(What->Block), Here.GridSize = Size(What->Grid);
  if (What->Block[0] * What->Block[1] * What->Block[2] > MaxThreads)
    report(Unsupported, -1, 0);
  for (long I = 0;
       I < BlockCount && (I < What->Required || Work < What->TotalWork); ++I) {
    BlockNumber = Blocks[I];
    if (!runBlock())
      return;
    ++Out->FinishedBlocks;
  }
}

const Place *replayPlace() { return &Here; }
int replayLane() { return Running % WarpSize; }

void replayAccess(const void *Address, long Bytes, Kind How) {
  watch(Address, Bytes, How);
}

void replayStrayAccess() {
  report(Bounds, -1, 0);
  _exit(0);
}

long replayInteger(int Argument) {
  if (Arguments[Argument] == INT64_MIN)
    report(Unsupported, Argument, 0);
  return Arguments[Argument];
}

void *replayTensor(int Argument, int ElementBytes, bool Floating, bool Const) {
  if (Argument >= FirstShared)
    report(Unsupported, Argument, 0);
  if (replayInteger(Argument) == 0)
    return nullptr;
  return define(Argument, replayInteger(Argument) * ElementBytes, ElementBytes,
                Floating, Const);
}

void *replayShared(int Array, long Bytes, int ElementBytes, bool Floating) {
  if (FirstShared + Array >= RegionCount)
    report(Unsupported, -1, 0);
  return define(FirstShared + Array, Array ? Bytes : Launch->SharedBytes,
                ElementBytes, Floating, false);
}

void replayBarrier() {
  Fibers[Running].Barrier = __builtin_return_address(0);
  suspend(State::AtBarrier);
}

long replayShuffle(long Value, int Lane) {
  Fibers[Running].Offered = Value;
  Fibers[Running].SourceLane = Lane & (WarpSize - 1);
  suspend(State::AtShuffle);
  return Fibers[Running].Received;
}
}
