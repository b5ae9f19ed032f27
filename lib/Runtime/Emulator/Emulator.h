// The CUDA device that a player has on a CPU. A process has one, since compiled
// code reaches it through plain functions. Every launch has ended when it
// returns, so streams and events have nothing to do.

#ifndef KASSAY_LIB_RUNTIME_EMULATOR_EMULATOR_H
#define KASSAY_LIB_RUNTIME_EMULATOR_EMULATOR_H

#include "kassay/Core/Emulation.h"
#include "kassay/Core/EmulatorContract.h"
#include "kassay/Device/Device.h"
#include "kassay/Runtime/Framework.h"
#include "llvm/ADT/DenseMap.h"
#include <cuda_runtime_api.h>
#include <map>
#include <mutex>

namespace kassay::emulator {

struct Kernel : KernelInfo {
  /// Runs a thread until it first stops, and returns what resumes it.
  void *(*Start)(Thread *) = nullptr;
  void (*Resume)(void *) = nullptr;
  /// One for each operand; null unless its home is Global.
  char *const *Addresses = nullptr;
  /// What cudaFuncSetAttribute has allowed.
  std::optional<uint64_t> MaxDynamicBytes;

  uint64_t staticSharedBytes() const;
};

/// It is something that the emulator cannot do, and no fault of a submission's.
class UnsupportedError
    : public llvm::ErrorInfo<UnsupportedError, llvm::StringError> {
public:
  static char ID;
  explicit UnsupportedError(const llvm::Twine &What)
      : ErrorInfo(What, llvm::inconvertibleErrorCode()) {}
};

class Emulator : public Tracer {
public:
  static Emulator &get();

  /// Returns why a GPU would refuse that grid and block, if it would.
  std::optional<std::string> admit(Launch &L);
  cudaError_t launch(const void *Stub, dim3 Grid, dim3 Block, void **Arguments,
                     size_t SharedBytes);
  /// Counts a kernel that has run, or would have. Returns whether it is to.
  bool note(StringRef Name, Owner By);
  bool suppresses() const { return Suppresses && Learns; }
  void report(Finding Fault);
  /// All that a kernel may use, in order of address.
  std::vector<Extent> memory();

  /// As cudart does, it keeps \p Code for cudaGetLastError.
  cudaError_t fail(cudaError_t Code);
  cudaError_t takeLastError(bool Clear);
  /// Fails if anything has gone wrong since the last time, or for good.
  Error status();
  /// Forgets what went wrong, which no GPU can.
  void reset();

  Error start(bool LearnOwners) override;
  Expected<Recording> stop(unsigned Calls) override;
  uint64_t launches() const override { return Launches; }
  Error suppressOwnKernels() override;
  Error detach() override { return Error::success(); }

  /// Guards all that follows.
  std::recursive_mutex Lock;
  Emulation Options;
  std::function<std::vector<Extent>()> Tensors;
  /// By the address that the host knows each by.
  std::map<const void *, Kernel> Kernels;
  llvm::DenseMap<const void *, Extent> Variables;
  /// From cudaMalloc.
  std::map<char *, uint64_t> Allocations;

  /// A rehearsal runs a few blocks of each launch, on data that means nothing.
  bool Rehearses = false;
  /// Of all launches, or what it would have been.
  double Work = 0;
  std::vector<Finding> Faults;
  std::optional<std::string> Unsupported;
  /// What would have ended a CUDA context.
  cudaError_t Fatal = cudaSuccess;
  std::string FatalMessage;

private:
  std::optional<std::string> refuse(const Kernel &K, Launch &L);

  cudaError_t Last = cudaSuccess;
  uint64_t Launches = 0;
  bool Learns = false, Suppresses = false;
  std::map<std::pair<std::string, Owner>, unsigned> Ran;
};

/// The CPU, with the emulator's faults and its list of kernels.
std::unique_ptr<Device> openEmulatedDevice(Framework &Torch,
                                           const Emulation &Options);

} // namespace kassay::emulator

#endif
