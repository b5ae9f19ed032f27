#include "Parcel.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/Support/MathExtras.h"

namespace kassay {

static constexpr uint64_t SeatBytes = 4096;
/// A read just outside a tensor lands in torch's pool and goes unnoticed. With
/// room at both ends it does here too, whatever the tensor's size.
static constexpr uint64_t Margin = 2 << 20;

Error Parcel::arrange(ArrayRef<Tensor> Tensors,
                      llvm::function_ref<unsigned(size_t)> SeatOf) {
  Contents.clear();
  llvm::DenseMap<char *, uint64_t> Positions;
  uint64_t End = Margin;
  for (const Tensor &T : Tensors) {
    auto [Entry, IsNew] = Positions.try_emplace(T.Storage, End);
    if (IsNew && SeatOf) {
      Entry->second += SeatOf(Positions.size() - 1) % Seats * SeatBytes;
      End += Seats * SeatBytes;
    }
    if (IsNew)
      End = llvm::alignTo(End + T.StorageBytes, TensorAlignment);
    Contents.push_back({T, 0, Entry->second});
  }
  if (Memory && Memory->size() >= End + Margin)
    return Error::success();
  Memory.reset();
  return Dev.allocate(End + Margin).moveInto(Memory);
}

std::vector<Placed> Parcel::storages() const {
  llvm::DenseSet<uint64_t> Seen;
  std::vector<Placed> Firsts;
  for (const Placed &T : Contents)
    if (T.StorageBytes > 0 && Seen.insert(T.Position).second)
      Firsts.push_back(T);
  return Firsts;
}

Error Parcel::write() const {
  for (const Placed &T : storages())
    KASSAY_TRY(
        Dev.copy(Memory->data() + T.Position, T.Storage, T.StorageBytes));
  return Error::success();
}

bool Parcel::isIntact(TensorMath &Math, const Placed &Packed) const {
  uint64_t Bytes = Packed.StorageBytes;
  auto Bits = [&](char *Storage) {
    return Bytes % 8 ? flatTensor(Storage, Bytes, "uint8", 1)
                     : flatTensor(Storage, Bytes, "int64", 8);
  };
  return Math.equal(Bits(Packed.Storage),
                    Bits(Memory->data() + Packed.Position));
}

} // namespace kassay
