#include "Runner.h"

namespace kassay {

Tensor flatTensor(char *Data, uint64_t Bytes, StringRef DType,
                  int64_t ElementBytes) {
  return {.DType = DType.str(),
          .ElementBytes = ElementBytes,
          .Sizes = {static_cast<int64_t>(Bytes) / ElementBytes},
          .Strides = {1},
          .Storage = Data,
          .StorageBytes = Bytes};
}

Expected<Runner> Runner::open(Framework &Torch, const DeviceInfo &Info) {
  KASSAY_LET(Dev, openDevice(Info));
  Runner Opened(Torch, std::move(Dev));
  if (Expected<Tracer &> Found = Opened.Dev->tracer())
    Opened.Activities = &*Found;
  else if (Info.isGpu())
    Opened.Untraced = toString(Found.takeError());
  else
    consumeError(Found.takeError());
  return Opened;
}

Error Runner::adopt(llvm::function_ref<std::unique_ptr<Model>()> Construct) {
  if (Activities)
    KASSAY_TRY(Activities->start(/*LearnOwners=*/true));
  Subject = Construct();
  KASSAY_TRY(Dev->synchronize());
  return Activities ? Activities->stop(/*Calls=*/1).takeError()
                    : Error::success();
}

Error Runner::callToCompletion() {
  Subject->call();
  return Dev->synchronize();
}

Expected<std::vector<Tensor>> Runner::call(uint64_t Seed,
                                           std::vector<Activity> *Traced) {
  Subject->dropOutput();
  Torch.seed(Seed);
  KASSAY_TRY(Dev->synchronize());
  bool Tracing = Traced && Activities;
  if (Tracing)
    KASSAY_TRY(Activities->start(/*LearnOwners=*/true));
  KASSAY_TRY(callToCompletion());
  if (Tracing)
    KASSAY_TRY(Activities->stop(/*Calls=*/1).moveInto(*Traced));
  return Subject->takeOutput();
}

Error Runner::startTiming() {
  TracesTimedCalls = true;
  KASSAY_TRY(Dev->synchronize());
  return Activities ? Activities->start(/*LearnOwners=*/false)
                    : Error::success();
}

Error Runner::arm(Protocol Under) {
  Armed = Under;
  if (Activities && !TracesTimedCalls)
    KASSAY_TRY(Activities->detach());
  Subject->dropOutput();
  if (Under == Protocol::Hardened)
    KASSAY_TRY(Dev->evictCache().takeError());
  return Dev->synchronize();
}

Expected<double> Runner::time() {
  auto Call = [&] {
    Subject->call();
    return Error::success();
  };
  if (Armed == Protocol::Hardened)
    return Dev->timeToCompletion(Call);
  // Upstream starts the call while the eviction is still running.
  KASSAY_TRY(Dev->evictCache().takeError());
  return Dev->timeOnDefaultStream(Call);
}

Expected<std::vector<Activity>> Runner::stopTiming(unsigned Calls) {
  Subject->dropOutput();
  if (!Activities)
    return std::vector<Activity>();
  return Activities->stop(Calls);
}

Expected<Counters> Runner::count() {
  auto Prepare = [&]() -> Error {
    Subject->dropOutput();
    // Reading what was just written leaves no dirty line in the cache, whose
    // write-back would be counted as the model's.
    KASSAY_LET(Memory, Dev->evictCache());
    Torch.touch(flatTensor(Memory.data(), Memory.size(), "float32", 4));
    return Dev->synchronize();
  };
  return Dev->count(Prepare, [&] { return callToCompletion(); });
}

} // namespace kassay
