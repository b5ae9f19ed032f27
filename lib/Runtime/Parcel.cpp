#include "Match.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Support/MathExtras.h"

namespace kassay {

/// As in torch's allocator.
static constexpr uint64_t Alignment = 512;
/// A read just outside a tensor lands in torch's pool and goes unnoticed. With
/// room at both ends it does here too, whatever the tensor's size.
static constexpr uint64_t Margin = 2 << 20;

Error Parcel::pack(ArrayRef<Tensor> Tensors) {
  Contents.clear();
  llvm::MapVector<char *, std::pair<uint64_t, uint64_t>> Storages;
  uint64_t End = Margin;
  for (const Tensor &T : Tensors) {
    auto [Entry, IsNew] = Storages.try_emplace(T.Storage, End, T.StorageBytes);
    if (IsNew)
      End = llvm::alignTo(End + T.StorageBytes, Alignment);
    Contents.push_back({T, Entry->second.first});
  }

  Device &Dev = *M.Reference.Dev;
  if (!Memory || Memory->size() < End + Margin) {
    KASSAY_TRY(Dev.allocate(End + Margin).moveInto(Memory));
    Shared = false;
  }
  for (auto [From, Place] : Storages)
    if (auto [Position, Bytes] = Place; Bytes > 0)
      KASSAY_TRY(Dev.copy(Memory->data() + Position, From, Bytes));
  return Dev.synchronize();
}

Error Parcel::share() {
  return std::exchange(Shared, true) ? Error::success()
                                     : M.Player.share(Which, *Memory);
}

bool Parcel::isIntact(const Placed &Packed) const {
  // Bit for bit, in pieces, since a comparison takes a byte for each element.
  constexpr uint64_t Piece = uint64_t(1) << 30;
  for (uint64_t Begin = 0; Begin < Packed.StorageBytes; Begin += Piece) {
    uint64_t Bytes = std::min(Piece, Packed.StorageBytes - Begin);
    auto View = [&](char *Storage) {
      return Bytes % 8 ? flatTensor(Storage + Begin, Bytes, "uint8", 1)
                       : flatTensor(Storage + Begin, Bytes, "int64", 8);
    };
    if (!M.Reference.Torch.equal(View(Packed.Storage),
                                 View(Memory->data() + Packed.Position)))
      return false;
  }
  return true;
}

} // namespace kassay
