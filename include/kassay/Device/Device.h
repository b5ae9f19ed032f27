// Where models run. A device owns allocation, sharing, synchronisation and
// timing; tracing and counters are optional.

#ifndef KASSAY_DEVICE_DEVICE_H
#define KASSAY_DEVICE_DEVICE_H

#include "kassay/Core/Finding.h"
#include "kassay/Core/Profile.h"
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
  /// Unlike its address, this is never used again. It is not 0.
  uint64_t serial() const { return Serial; }
  bool contains(const char *Address) const {
    return Address >= Data && Address < Data + Size;
  }
  virtual Expected<Descriptor> share() const = 0;

protected:
  SharedMemory();

  char *Data = nullptr;
  uint64_t Size = 0;
  uint64_t Serial;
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

/// Divides a recording: what follows belongs to a call, to a chore of ours, or
/// to nothing.
enum class Marker { Call, Chore, End };

struct Recording {
  /// Averages over the calls.
  std::vector<Activity> Activities;
  /// The calls after which, or past the end of which, the device worked on.
  unsigned CallsWithStrays = 0;
  std::string FirstStray;
  /// Of the call whose work took the median time. It stays in the player.
  std::vector<DeviceWork> Typical;

  void fields(auto &F) {
    F("activities", Activities);
    F("calls_with_strays", CallsWithStrays);
    F("first_stray", FirstStray);
  }
};

class Tracer {
public:
  virtual ~Tracer() = default;

  /// Starts a recording. Learning the owners of kernels slows launches down, so
  /// timed calls go by what earlier calls have taught.
  virtual Error start(bool LearnOwners) = 0;
  /// Ends it, on an idle device. Without markers, it counts as \p Calls calls.
  virtual Expected<Recording> stop(unsigned Calls) = 0;
  /// The kernels launched so far by the calling thread while owners were
  /// learnt.
  virtual uint64_t launches() const = 0;
  /// From now on, while owners are learnt, the submission's kernels do nothing.
  virtual Error suppressOwnKernels() = 0;
  /// Ends that, where a graph would otherwise stay without them.
  virtual void restoreOwnKernels() {}
  /// From now on, keeps the line tables of the code that is loaded.
  virtual Error keepLines() { return Error::success(); }
  /// Even between recordings a tracer slows launches a little. This takes it
  /// out of the driver, on an idle device, until the next start().
  virtual Error detach() = 0;
  /// Makes the driver's tools forget where the code lay while it was traced.
  virtual Error renew() { return Error::success(); }
};

/// Evenly spaced pieces of a buffer.
struct Comb {
  const char *First = nullptr;
  uint64_t Width = 0, Pitch = 0, Teeth = 0;
};

class Profiler;

class Device {
public:
  using Work = llvm::function_ref<Error()>;
  virtual ~Device() = default;

  /// At least \p Bytes.
  virtual Expected<std::unique_ptr<SharedMemory>> allocate(uint64_t Bytes) = 0;
  /// Maps \p Bytes of an allocation of another process, which may be lying.
  virtual Expected<std::unique_ptr<SharedMemory>> map(Descriptor Handle,
                                                      uint64_t Bytes) = 0;
  /// Ordered with the default stream, and done by the next synchronize().
  virtual Error copy(char *Into, const char *From, uint64_t Bytes) = 0;

  virtual Error fill(char *Into, uint8_t Byte, uint64_t Bytes) = 0;
  /// Reads at once, without waiting for the work of other processes.
  virtual Expected<std::string> read(ArrayRef<Comb> Combs) = 0;
  /// Nothing if the device has no memory of its own.
  virtual std::optional<uint64_t> freeBytes() { return std::nullopt; }

  /// Puts a marker into the recording and waits for it. The first work after
  /// another process's pays for a switch of context, and this takes that cost.
  virtual Error mark(Marker) { return Error::success(); }

  /// Waits for every stream, and fails if any work did, or failed to start.
  virtual Error synchronize() = 0;

  /// Makes the lines that were pinned in the last-level cache ordinary ones.
  virtual Error unpinCache() { return Error::success(); }
  /// Queues the overwriting of the last-level cache; returns the memory used.
  virtual Expected<llvm::MutableArrayRef<char>> evictCache() = 0;

  /// Milliseconds from the start of \p Call to the end of all work.
  Expected<double> timeToCompletion(Work Call);
  /// Milliseconds that \p Call takes on the default stream alone.
  virtual Expected<double> timeOnDefaultStream(Work Call) {
    return timeToCompletion(Call);
  }

  /// What it has seen kernels do wrong so far, if it can see that.
  virtual std::vector<Finding> faults() { return {}; }

  virtual Expected<Tracer &> tracer();
  /// Counts \p Call, which runs once a pass, each time after \p Prepare.
  /// \p Formats asks for the formats of any work on tensor cores.
  virtual Expected<Counters> count(Work Prepare, Work Call, bool Formats);
  /// Null if it has none.
  virtual Profiler *profiler() { return nullptr; }
};

/// Describes the first visible GPU. It loads the driver and makes no context.
Expected<DeviceInfo> describeCudaDevice();

/// \p WillCount has what counting needs loaded meanwhile, which saves time.
Expected<std::unique_ptr<Device>> openDevice(const DeviceInfo &Info,
                                             bool WillCount = false);
Expected<std::unique_ptr<Device>> openCudaDevice(const DeviceInfo &Info,
                                                 bool WillCount);

/// The byte with which memory is poisoned: a NaN in every floating-point type.
inline constexpr uint8_t PoisonByte = 0xff;

/// The name of a CUDA toolkit library, such as "libcudart.so.13" for "cudart".
/// Loading by it finds the copy that torch has loaded.
std::string cudaLibraryName(StringRef Stem);

} // namespace kassay

#endif
