// One model on one device. The referee and the player each have one, so that
// both models are called, traced and timed by the same code.

#ifndef KASSAY_LIB_RUNTIME_RUNNER_H
#define KASSAY_LIB_RUNTIME_RUNNER_H

#include "kassay/Device/Device.h"
#include "kassay/Runtime/Framework.h"
#include "kassay/Runtime/Jobs.h"

namespace kassay {

class Runner {
public:
  static Expected<Runner> open(Framework &Torch, const DeviceInfo &Info);

  /// Makes the subject. A graph that its constructor captures shows its
  /// launches only then, so this is traced too.
  Error adopt(llvm::function_ref<std::unique_ptr<Model>()> Construct);

  /// A call run to completion. With \p Activities, it is traced.
  Expected<std::vector<Tensor>>
  call(uint64_t Seed, std::vector<Activity> *Activities = nullptr);

  Error startTiming();
  /// Leaves the cache cold and nothing for the next time() to free.
  Error arm(Protocol Under);
  Expected<double> time();
  Expected<std::vector<Activity>> stopTiming(unsigned Calls);

  Expected<Counters> count();

  Framework &Torch;
  std::unique_ptr<Device> Dev;
  std::unique_ptr<Model> Subject;
  /// Why a GPU's work cannot be listed.
  std::optional<std::string> Untraced;

private:
  Runner(Framework &Torch, std::unique_ptr<Device> Dev)
      : Torch(Torch), Dev(std::move(Dev)) {}
  Error callToCompletion();

  Tracer *Activities = nullptr;
  bool TracesTimedCalls = false;
  Protocol Armed = Protocol::Hardened;
};

/// \p Bytes of memory as a flat tensor.
Tensor flatTensor(char *Data, uint64_t Bytes, StringRef DType,
                  int64_t ElementBytes);

} // namespace kassay

#endif
