#include "Runner.h"
#include "Heap.h"
#include "LaunchLayer.h"
#include "llvm/ADT/STLExtras.h"
#include <map>

namespace kassay {

using namespace message;

std::vector<Tensor> locate(ArrayRef<Placed> Tensors,
                           const SharedMemory &Memory) {
  std::vector<Tensor> Located(Tensors.begin(), Tensors.end());
  for (size_t I = 0; I < Tensors.size(); ++I)
    Located[I].Storage = Memory.data() + Tensors[I].Position;
  return Located;
}

Runner::Runner(Framework &Torch, std::unique_ptr<Device> Opened, bool IsGpu)
    : Torch(Torch), Dev(std::move(Opened)), IsGpu(IsGpu), Spilled(*Dev) {
  if (IsGpu)
    heap::allocateOn(*Dev);
  if (Expected<Tracer &> Found = Dev->tracer())
    Activities = &*Found;
  else if (std::string Why = toString(Found.takeError()); IsGpu)
    Untraced = Why;
}

void Runner::dropOutputs() {
  Outputs.clear();
  Spilled.clear();
  if (Subject)
    Subject->dropOutput();
}

Error Runner::adopt(llvm::function_ref<std::unique_ptr<Model>()> Construct) {
  dropOutputs();
  Subject.reset();
  KASSAY_TRY(startRecording(/*LearnOwners=*/true));
  Subject = Construct();
  return stopRecording(/*Calls=*/1).takeError();
}

Error Runner::mapInputs(Descriptor Handle, uint64_t Bytes) {
  return Dev->map(std::move(Handle), Bytes).moveInto(Inputs);
}

Error Runner::poisonMemory(const Arm &Request) {
  bool HasSpilled = Request.PoisonOutput && !Spilled.tensors().empty();
  if (!HasSpilled && !Request.PoisonFree)
    return Error::success();
  KASSAY_TRY(Dev->mark(Marker::Chore));
  if (HasSpilled)
    for (const Tensor &Original : Spilled.tensors())
      KASSAY_TRY(poison(*Dev, Torch.math(), Original));
  dropOutputs();
  if (Request.PoisonFree)
    for (auto [Data, Bytes] : Torch.freeBlocks())
      KASSAY_TRY(Dev->fill(Data, PoisonByte, Bytes));
  return Dev->mark(Marker::End);
}

Expected<Arm::Answer> Runner::arm(const Arm &Request) {
  stopObserving();
  if (Request.Core.has_value() != Pinned.has_value()) {
    Pinned.reset();
    if (Request.Core)
      Pinned.emplace(*Request.Core);
  }
  KASSAY_TRY(poisonMemory(Request));
  dropOutputs();
  if (Request.HasChores)
    KASSAY_TRY(Dev->mark(Marker::Chore));
  Subject->bind({Request.Skeleton, locate(Request.Tensors, *Inputs)});
  if (Request.HasChores)
    KASSAY_TRY(Dev->mark(Marker::End));
  Torch.seed(Seed = Request.Seed);
  Zones = Request.Zones;
  Guarded.clear();
  if (Request.Observe) {
    Observing = Torch.randomState();
    startRecordingLaunches(/*WithArguments=*/Zones.has_value());
    Torch.startObserving(
        [this] { return Activities ? Activities->launches() : 0; });
  }
  return Arm::Answer{Subject->outputLives()};
}

Expected<std::vector<Placed>> Runner::placeOutputs() {
  std::vector<Placed> Result;
  std::vector<Tensor> Private;
  std::vector<size_t> Pending;
  for (const Tensor &T : Outputs) {
    Placed &Entry = Result.emplace_back(T);
    if (T.elements() == 0)
      continue;
    if (Inputs->contains(T.Storage)) {
      Entry.Position = T.Storage - Inputs->data();
    } else if (std::shared_ptr<SharedMemory> Memory = heap::find(T.Storage)) {
      Entry.Segment = Memory->serial();
      Entry.Position = T.Storage - Memory->data();
    } else {
      Private.push_back(T);
      Pending.push_back(Result.size() - 1);
    }
  }
  if (Private.empty())
    return Result;
  KASSAY_TRY(Spilled.arrange(Private));
  KASSAY_TRY(Spilled.write());
  for (auto [Index, Copy] : llvm::zip(Pending, Spilled.tensors())) {
    Result[Index].Segment = Spilled.memory()->serial();
    Result[Index].Position = Copy.Position;
  }
  return Result;
}

Expected<Call::Answer> Runner::call() {
  Subject->receive();
  if (!Observing)
    Torch.warmUp();
  double Waited = 0;
  auto Mark = [&](Marker Which) {
    Clock::time_point Start = Clock::now();
    Error Failure = Dev->mark(Which);
    Waited += secondsSince(Start) * 1e3;
    return Failure;
  };
  KASSAY_TRY(Mark(Marker::Call));
  KASSAY_LET(Milliseconds, Dev->timeToCompletion([&]() -> Error {
    if (Zones) {
      return decodeText<std::vector<GuardedTensor>>(
                 Subject->callGuarded(*Zones))
          .moveInto(Guarded);
    }
    Subject->call();
    return Error::success();
  }));
  Outputs = Subject->takeOutput();
  KASSAY_LET(Places, placeOutputs());
  KASSAY_TRY(Mark(Marker::End));
  return Call::Answer{Milliseconds, std::move(Places), Waited};
}

void Runner::stopObserving() {
  if (!Observing)
    return;
  std::map<std::pair<std::string, std::string>, OperatorRun> Runs;
  for (const auto &[Name, Shapes, Kernels] : Torch.stopObserving()) {
    OperatorRun &Run =
        Runs.try_emplace({Name, Shapes}, Name, Shapes).first->second;
    ++Run.Count;
    Run.Kernels += Kernels;
  }
  auto All = llvm::make_second_range(Runs);
  Observed = {stopRecordingLaunches(),
              {All.begin(), All.end()},
              Torch.randomState() != *Observing};
  Observing.reset();
}

Expected<Describe::Answer> Runner::describe() {
  stopObserving();
  Describe::Answer Answer = Observed;
  Answer.Tensors = Guarded;
  Answer.Recorded.Faults = Dev->faults();
  if (Zones) {
    std::vector<Extent> Known;
    for (const GuardedTensor &T : Guarded)
      Known.push_back({reinterpret_cast<char *>(T.Address), T.Bytes});
    for (const Tensor &T :
         llvm::concat<Tensor>(Subject->state(), Subject->attributes()))
      Known.push_back({T.Storage, T.StorageBytes});
    findPointers(Answer.Recorded, Known);
  }
  Answer.ReservedBytes = Torch.reservedBytes();
  for (const std::shared_ptr<SharedMemory> &Memory : heap::segments())
    Answer.Segments.push_back(Memory->serial());
  if (Snapshot) {
    std::vector<Tensor> Held;
    for (auto [Data, Bytes] : Torch.deviceMemory())
      if (!Inputs->contains(Data))
        Held.push_back(flatTensor(Data, Bytes, "uint8", 1));
    Snapshot.emplace(*Dev);
    KASSAY_TRY(Snapshot->arrange(Held));
    KASSAY_TRY(Snapshot->write());
    Answer.Segments.push_back(Snapshot->memory()->serial());
  }
  return Answer;
}

Calibrate::Answer Runner::calibrate(const Calibrate &Request) {
  stopObserving();
  Subject->receive();
  Rerun Both =
      Subject->rerun(Seed, Request.Share, Request.AllowTF32, Request.InFP64);
  Calibrate::Answer Answer;
  for (auto [Plain, Precise] : llvm::zip(Both.Plain, Both.Precise))
    Answer.Outputs.push_back(Plain.Sizes == Precise.Sizes
                                 ? Noise::between(Torch.math(), Plain, Precise)
                                 : Noise{.Outliers = 1});
  return Answer;
}

Expected<std::vector<double>> Runner::timeAsUpstream(unsigned Most) {
  // The referee's patience is for one call.
  constexpr double BatchSeconds = 0.25;
  stopObserving();
  if (Activities && !IsRecording)
    KASSAY_TRY(Activities->detach());
  dropOutputs();
  Subject->receive();
  // Upstream checks with gradients off, and times with them on.
  if (!TakesGradients) {
    Torch.recordGradients(*(TakesGradients = true));
    try {
      Subject->call();
    } catch (const Raised &) {
      Torch.recordGradients(*(TakesGradients = false));
    }
    dropOutputs();
  }
  KASSAY_TRY(Dev->synchronize());
  // A recording would list torch's eviction as the model's work.
  if (IsGpu && !IsRecording) {
    std::vector<double> Times = Subject->timeBetweenEvents(Most, BatchSeconds);
    KASSAY_TRY(Dev->synchronize());
    return Times;
  }
  KASSAY_TRY(Dev->evictCache().takeError());
  KASSAY_LET(Milliseconds, Dev->timeOnDefaultStream([&] {
    Subject->call();
    return Error::success();
  }));
  return std::vector{Milliseconds};
}

Error Runner::coolCache() {
  dropOutputs();
  // Reading what was just written pushes out the dirty lines, whose write-back
  // would be counted as the model's. The profiler takes this for one kernel.
  KASSAY_LET(Memory, Dev->evictCache());
  Torch.math().touch(flatTensor(Memory.data(), Memory.size(), "float32", 4));
  return Dev->synchronize();
}

Error Runner::callUnchecked() {
  dropOutputs();
  Subject->call();
  return Dev->synchronize();
}

Expected<Counters> Runner::count(bool Formats) {
  Torch.recordGradients(false);
  return Dev->count([&] { return coolCache(); },
                    [&] { return callUnchecked(); }, Formats);
}

Error Runner::startRecording(bool LearnOwners) {
  KASSAY_TRY(stopRecording(/*Calls=*/1).takeError());
  IsRecording = Activities != nullptr;
  return IsRecording ? Activities->start(LearnOwners) : Error::success();
}

Expected<Recording> Runner::stopRecording(unsigned Calls) {
  KASSAY_TRY(Dev->synchronize());
  if (!std::exchange(IsRecording, false))
    return Recording();
  return Activities->stop(Calls);
}

Error Runner::renewTracer() {
  KASSAY_TRY(stopRecording(/*Calls=*/1).takeError());
  return Activities ? Activities->renew() : Error::success();
}

Error Runner::suppressOwnKernels() {
  if (!Torch.deviceMemory().empty())
    Snapshot.emplace(*Dev);
  return Activities ? Activities->suppressOwnKernels() : Error::success();
}

Error Runner::restoreOwnKernels() {
  if (Activities)
    Activities->restoreOwnKernels();
  return stopRecording(/*Calls=*/1).takeError();
}

void Runner::keepLines() {
  // Without them the profile has no lines, and says so.
  if (Activities)
    consumeError(Activities->keepLines());
}

void Runner::releaseCache() {
  dropOutputs();
  uint64_t Before = Torch.reservedBytes();
  Torch.releaseCache();
  Released += Before - Torch.reservedBytes();
}

void Runner::restoreCache() { Torch.reserve(std::exchange(Released, 0)); }

std::shared_ptr<SharedMemory> Runner::segment(uint64_t Serial) const {
  std::vector<std::shared_ptr<SharedMemory>> All = heap::segments();
  All.push_back(Spilled.memory());
  if (Snapshot)
    All.push_back(Snapshot->memory());
  auto Found = llvm::find_if(
      All, [&](const auto &M) { return M && M->serial() == Serial; });
  return Found == All.end() ? nullptr : *Found;
}

} // namespace kassay
