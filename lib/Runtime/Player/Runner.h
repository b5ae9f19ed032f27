// One model on one device. Both players have one, so that both models are
// called, traced and timed by the same code.

#ifndef KASSAY_LIB_RUNTIME_PLAYER_RUNNER_H
#define KASSAY_LIB_RUNTIME_PLAYER_RUNNER_H

#include "Messages.h"

namespace kassay {

class Runner {
public:
  Runner(Framework &Torch, std::unique_ptr<Device> Opened, bool IsGpu);

  /// Makes the subject. A graph that its constructor captures shows its
  /// launches only then, so owners are learnt here too.
  Error adopt(llvm::function_ref<std::unique_ptr<Model>()> Construct);

  Error mapInputs(Descriptor Handle, uint64_t Bytes);
  Expected<message::Arm::Answer> arm(const message::Arm &Request);
  Expected<message::Call::Answer> call();
  Expected<message::Describe::Answer> describe();
  message::Calibrate::Answer calibrate(const message::Calibrate &Request);
  Expected<std::vector<double>> timeAsUpstream(unsigned Most);
  Expected<Counters> count(bool Formats);
  /// For the passes of a profiler: leaves nothing of the model's in L2; and
  /// calls it on the inputs of the last call.
  Error coolCache();
  Error callUnchecked();
  void dropOutputs();

  Error startRecording(bool LearnOwners);
  Expected<Recording> stopRecording(unsigned Calls);
  Error renewTracer();
  Error suppressOwnKernels();
  Error restoreOwnKernels();
  void keepLines();

  void releaseCache();
  void restoreCache();
  /// Null if there is none with that serial.
  std::shared_ptr<SharedMemory> segment(uint64_t Serial) const;

  Framework &Torch;
  std::unique_ptr<Device> Dev;
  std::unique_ptr<Model> Subject;
  /// Why a GPU's work cannot be listed.
  std::optional<std::string> Untraced;

private:
  Expected<std::vector<Placed>> placeOutputs();
  Error poisonMemory(const message::Arm &Request);
  void stopObserving();

  bool IsGpu;
  Tracer *Activities = nullptr;
  bool IsRecording = false;
  std::unique_ptr<SharedMemory> Inputs;
  std::vector<Tensor> Outputs;
  /// Copies of the outputs whose own memory cannot be shared.
  Parcel Spilled;
  /// Once kernels are left out on the CPU: a copy of its memory, to be
  /// searched.
  std::optional<Parcel> Snapshot;
  uint64_t Seed = 0, Released = 0;
  /// Whether the model can be called with gradients on, once that is known.
  std::optional<bool> TakesGradients;
  /// The state of the generators before a call that is being observed.
  std::optional<std::string> Observing;
  message::Describe::Answer Observed;
  std::optional<CorePin> Pinned;
  std::optional<unsigned> Zones;
  std::vector<message::GuardedTensor> Guarded;
};

/// \p Tensors, whose storages are in \p Memory.
std::vector<Tensor> locate(ArrayRef<Placed> Tensors,
                           const SharedMemory &Memory);

} // namespace kassay

#endif
