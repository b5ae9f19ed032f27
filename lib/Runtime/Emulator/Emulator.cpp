#include "Emulator.h"
#include "Grid.h"
#include "Player/LaunchLayer.h"
#include "kassay/Device/CpuDevice.h"
#include "kassay/Support/JSON.h"

namespace kassay::emulator {

char UnsupportedError::ID;

uint64_t Kernel::staticSharedBytes() const {
  uint64_t Bytes = 0;
  for (const Operand &Each : Operands)
    Bytes += Each.In == Home::Shared ? Each.Bytes : 0;
  return Bytes;
}

Emulator &Emulator::get() {
  static auto *Only = new Emulator;
  return *Only;
}

std::optional<std::string> Emulator::admit(Launch &L) {
  std::optional<std::string> Why = Options.Limits.violation(L);
  L.Refusal = Why.value_or(L.Refusal);
  recordLaunch(L);
  return L.Refusal.empty() ? std::nullopt : std::optional(L.Refusal);
}

std::optional<std::string> Emulator::refuse(const Kernel &K, Launch &L) {
  int64_t Threads = *L.Block.X * *L.Block.Y * *L.Block.Z;
  uint64_t Most = K.MaxDynamicBytes.value_or(
      Options.Limits.SharedBytesWithoutOptIn - K.staticSharedBytes());
  if (uint64_t(*L.SharedBytes) > Most)
    L.Refusal = format(
        "it asks for {0} bytes of dynamic shared memory, and may have {1}",
        uint64_t(*L.SharedBytes), Most);
  if (K.MaxThreads && Threads > K.MaxThreads)
    L.Refusal =
        format("a block has {0} threads, and __launch_bounds__ allows {1}",
               Threads, K.MaxThreads);
  return admit(L);
}

cudaError_t Emulator::launch(const void *Stub, dim3 Grid, dim3 Block,
                             void **Arguments, size_t SharedBytes) {
  std::scoped_lock Guard(Lock);
  auto Found = Kernels.find(Stub);
  if (Found == Kernels.end())
    refuseToEmulate("a kernel of a library's");
  if (Fatal != cudaSuccess)
    return Fatal;
  const Kernel &K = Found->second;
  Launch L = {.Kernel = K.Name,
              .Grid = {Grid.x, Grid.y, Grid.z},
              .Block = {Block.x, Block.y, Block.z},
              .SharedBytes = SharedBytes};
  if (refuse(K, L))
    return fail(cudaErrorInvalidValue);
  if (!note(K.Name, Owner::Submission))
    return cudaSuccess;
  GridOutcome Outcome = runGrid(
      {K, Grid, Block, Arguments, SharedBytes, Options.WarpWidth, Rehearses},
      memory());
  Work += Outcome.Work;
  for (Fault &Seen : Outcome.Faults) {
    if (Seen.Ends == cudaErrorNotSupported)
      refuseToEmulate(Seen.Said.Message);
    if (Seen.Ends != cudaSuccess) {
      Fatal = Seen.Ends;
      FatalMessage = Seen.Said.Message;
    }
    if (!Seen.Said.Check.empty())
      report(std::move(Seen.Said));
  }
  return cudaSuccess;
}

bool Emulator::note(StringRef Name, Owner By) {
  std::scoped_lock Guard(Lock);
  if (By == Owner::Submission && suppresses())
    return false;
  ++Launches;
  ++Ran[{Name.str(), By}];
  return true;
}

void Emulator::report(Finding Fault) {
  constexpr size_t MaxFaults = 32;
  std::scoped_lock Guard(Lock);
  keepGravest(Faults, std::move(Fault));
  if (Faults.size() > MaxFaults)
    Faults.pop_back();
}

std::vector<Extent> Emulator::memory() {
  std::scoped_lock Guard(Lock);
  std::vector<Extent> All = Tensors();
  for (auto [Data, Bytes] : Allocations)
    All.push_back({Data, Bytes});
  llvm::append_range(All, llvm::make_second_range(Variables));
  return All;
}

cudaError_t Emulator::fail(cudaError_t Code) {
  std::scoped_lock Guard(Lock);
  return Last = Code;
}

cudaError_t Emulator::takeLastError(bool Clear) {
  std::scoped_lock Guard(Lock);
  return Fatal != cudaSuccess ? Fatal
                              : std::exchange(Last, Clear ? cudaSuccess : Last);
}

Error Emulator::status() {
  std::scoped_lock Guard(Lock);
  if (Unsupported)
    return llvm::make_error<UnsupportedError>(*Unsupported);
  if (Fatal == cudaErrorAssert)
    return llvm::make_error<DriverError>(FatalMessage);
  if (Fatal != cudaSuccess)
    return llvm::make_error<BadAccessError>(FatalMessage);
  if (takeLastError(/*Clear=*/true) != cudaSuccess)
    return llvm::make_error<DriverError>(
        "a launch or another call of CUDA failed, and nothing checked it");
  return Error::success();
}

void Emulator::reset() {
  std::scoped_lock Guard(Lock);
  Fatal = Last = cudaSuccess;
  Faults.clear();
  Work = 0;
}

Error Emulator::start(bool LearnOwners) {
  std::scoped_lock Guard(Lock);
  Learns = LearnOwners;
  Ran.clear();
  return Error::success();
}

Expected<Recording> Emulator::stop(unsigned Calls) {
  std::scoped_lock Guard(Lock);
  Recording Made;
  for (const auto &[Key, Count] : std::exchange(Ran, {}))
    Made.Activities.push_back(
        {ActivityKind::Kernel, Key.first, Key.second, double(Count) / Calls});
  return Made;
}

Error Emulator::suppressOwnKernels() {
  Suppresses = true;
  return Error::success();
}

namespace {
class EmulatedDevice : public CpuDevice {
  Error synchronize() override { return Emulator::get().status(); }
  Expected<Tracer &> tracer() override { return Emulator::get(); }
  std::vector<Finding> faults() override {
    std::scoped_lock Guard(Emulator::get().Lock);
    return Emulator::get().Faults;
  }
};
} // namespace

std::unique_ptr<Device> openEmulatedDevice(Framework &Torch,
                                           const Emulation &Options) {
  Torch.emulate(printJSON(encode(Options)));
  Emulator::get().Options = Options;
  Emulator::get().Tensors = [&Torch] { return Torch.deviceMemory(); };
  return std::make_unique<EmulatedDevice>();
}

} // namespace kassay::emulator

using namespace kassay;
using namespace kassay::emulator;

void kassay::refuseToEmulate(const std::string &What) {
  Emulator &E = Emulator::get();
  std::scoped_lock Guard(E.Lock);
  // It stands even if the submission catches this and goes another way.
  E.Unsupported = E.Unsupported.value_or(What);
  throw std::runtime_error("the CPU device does not run " + What);
}

bool kassay::noteLibraryKernel(const std::string &Name) {
  Emulator::get().note(Name, Owner::ATen);
  return Emulator::get().suppresses();
}

void kassay::markUnwritten(Extent Memory) {
  if (!Emulator::get().Rehearses)
    std::fill_n(Memory.Data, Memory.Bytes, UnwrittenByte);
}

// What a library that was built for the CPU calls when it is loaded, and in
// place of any function that is not emulated.
extern "C" {

KASSAY_EXPORT void kassayRegisterKernel(const void *Stub, const char *Info,
                                        void *(*Start)(Thread *),
                                        void (*Resume)(void *),
                                        char *const *Addresses) {
  std::scoped_lock Guard(Emulator::get().Lock);
  Emulator::get().Kernels[Stub] = {cantFail(decodeText<KernelInfo>(Info)),
                                   Start, Resume, Addresses};
}

KASSAY_EXPORT void kassayRegisterVariable(const void *Symbol, char *Data,
                                          uint64_t Bytes) {
  std::scoped_lock Guard(Emulator::get().Lock);
  Emulator::get().Variables[Symbol] = {Data, Bytes};
}

KASSAY_EXPORT void kassayRefuse(const char *What) { refuseToEmulate(What); }
}
