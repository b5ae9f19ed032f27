// Where models run. A device owns allocation, sharing, synchronisation and
// timing; tracing and counters are optional.

#ifndef KASSAY_DEVICE_DEVICE_H
#define KASSAY_DEVICE_DEVICE_H

#include "kassay/Core/Measurement.h"
#include "kassay/Support/Files.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include <memory>

namespace kassay {

/// A dedicated allocation that another process can map through a descriptor.
class SharedMemory {
public:
  virtual ~SharedMemory() = default;

  char *data() const { return Data; }
  uint64_t size() const { return Size; }
  int descriptor() const { return Handle.get(); }

protected:
  char *Data = nullptr;
  uint64_t Size = 0;
  Descriptor Handle;
};

/// The device stopped a kernel for the address that it used.
class BadAccessError
    : public llvm::ErrorInfo<BadAccessError, llvm::StringError> {
public:
  static char ID;
  explicit BadAccessError(const llvm::Twine &What)
      : ErrorInfo(What, llvm::inconvertibleErrorCode()) {}
};

/// The driver or the tracer has refused a call, for any other reason.
class DriverError : public llvm::ErrorInfo<DriverError, llvm::StringError> {
public:
  static char ID;
  explicit DriverError(const llvm::Twine &What)
      : ErrorInfo(What, llvm::inconvertibleErrorCode()) {}
};

class Tracer {
public:
  virtual ~Tracer() = default;

  /// Starts a recording. Learning the owners of kernels slows launches down, so
  /// timed calls go by what earlier calls have taught.
  virtual Error start(bool LearnOwners) = 0;
  /// Ends it, on an idle device. The figures are averages over \p Calls.
  virtual Expected<std::vector<Activity>> stop(unsigned Calls) = 0;
  /// Even between recordings a tracer slows launches a little. This takes it
  /// out of the driver, on an idle device, until the next start().
  virtual Error detach() = 0;
};

class Device {
public:
  using Work = llvm::function_ref<Error()>;
  virtual ~Device() = default;

  /// At least \p Bytes.
  virtual Expected<std::unique_ptr<SharedMemory>> allocate(uint64_t Bytes) = 0;
  /// Maps another process's allocation, of exactly \p Bytes.
  virtual Expected<std::unique_ptr<SharedMemory>> map(Descriptor Handle,
                                                      uint64_t Bytes) = 0;
  /// Ordered with the default stream, and done by the next synchronize().
  virtual Error copy(char *Into, const char *From, uint64_t Bytes) = 0;

  /// Waits for every stream, and fails if any work did, or failed to start.
  virtual Error synchronize() = 0;

  /// Queues the overwriting of the last-level cache; returns the memory used.
  virtual Expected<llvm::MutableArrayRef<char>> evictCache() = 0;

  /// Milliseconds from the start of \p Call to the end of all work.
  Expected<double> timeToCompletion(Work Call);
  /// Milliseconds that \p Call takes on the default stream alone.
  virtual Expected<double> timeOnDefaultStream(Work Call) {
    return timeToCompletion(Call);
  }

  virtual Expected<Tracer &> tracer();
  /// Counts \p Call, which runs once a pass, each time after \p Prepare.
  virtual Expected<Counters> count(Work Prepare, Work Call);
};

/// Describes the first visible GPU. It loads the driver and makes no context.
Expected<DeviceInfo> describeCudaDevice();

Expected<std::unique_ptr<Device>> openCudaDevice(const DeviceInfo &Info);
std::unique_ptr<Device> openCpuDevice();
Expected<std::unique_ptr<Device>> openDevice(const DeviceInfo &Info);

/// The name of a CUDA toolkit library, such as "libcudart.so.13" for "cudart".
/// Loading by it finds the copy that torch has loaded.
std::string cudaLibraryName(StringRef Stem);

} // namespace kassay

#endif
