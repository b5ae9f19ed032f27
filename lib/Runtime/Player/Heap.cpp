#include "Heap.h"
#include "RealCudart.h"
#include "kassay/Runtime/Framework.h"
#include "llvm/ADT/STLExtras.h"
#include <atomic>
#include <map>
#include <mutex>

namespace kassay {
namespace {

/// torch asks for no less, and the driver shares nothing smaller than twice it.
constexpr size_t SmallestShared = 1 << 20;

std::atomic<Device *> Source = nullptr;
std::mutex SegmentsLock;
std::map<const char *, std::shared_ptr<SharedMemory>> Segments;
uint64_t HeldBytes = 0, PeakBytes = 0;

} // namespace

void heap::allocateOn(Device &Dev) { Source = &Dev; }

std::shared_ptr<SharedMemory> heap::find(const char *Address) {
  std::scoped_lock Guard(SegmentsLock);
  auto After = Segments.upper_bound(Address);
  if (After == Segments.begin() || !std::prev(After)->second->contains(Address))
    return nullptr;
  return std::prev(After)->second;
}

std::vector<std::shared_ptr<SharedMemory>> heap::segments() {
  std::scoped_lock Guard(SegmentsLock);
  auto All = llvm::make_second_range(Segments);
  return {All.begin(), All.end()};
}

uint64_t heap::takePeakBytes() {
  std::scoped_lock Guard(SegmentsLock);
  return std::exchange(PeakBytes, HeldBytes);
}

extern "C" {

KASSAY_EXPORT cudaError_t cudaMalloc(void **Address, size_t Bytes) {
  if (Device *Dev = Source; Dev && Bytes >= SmallestShared)
    if (auto Made = llvm::expectedToOptional(Dev->allocate(Bytes))) {
      char *Data = (*Made)->data();
      std::scoped_lock Guard(SegmentsLock);
      PeakBytes = std::max(PeakBytes, HeldBytes += (*Made)->size());
      Segments[Data] = std::move(*Made);
      *Address = Data;
      return cudaSuccess;
    }
  // Where memory has run out, this leaves the error that callers look for.
  return cudart().cudaMalloc ? cudart().cudaMalloc(Address, Bytes)
                             : cudaErrorInitializationError;
}

KASSAY_EXPORT cudaError_t cudaFree(void *Address) {
  std::unique_lock Guard(SegmentsLock);
  auto Freed = Segments.extract(static_cast<char *>(Address));
  HeldBytes -= Freed ? Freed.mapped()->size() : 0;
  Guard.unlock();
  if (!cudart().cudaFree)
    return cudaErrorInitializationError;
  return Freed ? cudart().cudaDeviceSynchronize() : cudart().cudaFree(Address);
}
}

} // namespace kassay
