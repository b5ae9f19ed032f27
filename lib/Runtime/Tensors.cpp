#include "Tensors.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"
#include <cmath>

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

std::optional<uint64_t> spanOf(const Tensor &T) {
  constexpr uint64_t Largest = uint64_t(1) << 50;
  if (T.Sizes.size() != T.Strides.size() || T.ElementBytes > 16 ||
      !llvm::isPowerOf2_32(std::max<int64_t>(T.ElementBytes, 0)))
    return std::nullopt;
  uint64_t Last = 0, Elements = 1;
  for (auto [Size, Stride] : llvm::zip(T.Sizes, T.Strides)) {
    if (Size < 0 || Stride < 0)
      return std::nullopt;
    Elements = llvm::SaturatingMultiply<uint64_t>(Elements, Size);
    Last = llvm::SaturatingMultiplyAdd<uint64_t>(std::max<int64_t>(Size, 1) - 1,
                                                 Stride, Last);
    if (Last > Largest || Elements > Largest)
      return std::nullopt;
  }
  return Elements ? (Last + 1) * T.ElementBytes : 0;
}

uint64_t bytesOf(const Tensor &T) {
  return std::min<uint64_t>(T.elements() * T.ElementBytes,
                            spanOf(T).value_or(0));
}

static bool isBroadcast(const Tensor &T) {
  return llvm::any_of(llvm::zip(T.Sizes, T.Strides), [](const auto &Axis) {
    return std::get<0>(Axis) > 1 && std::get<1>(Axis) == 0;
  });
}

std::optional<Tensor> asFlat(const Tensor &T) {
  uint64_t Bytes = T.elements() * T.ElementBytes;
  if (spanOf(T) != Bytes || isBroadcast(T))
    return std::nullopt;
  Tensor Flat = flatTensor(T.data(), Bytes, T.DType, T.ElementBytes);
  Flat.Owner = T.Owner;
  return Flat;
}

bool isFloating(const Tensor &T) {
  StringRef Type = T.DType;
  return Type.contains("float") || Type.contains("complex");
}

std::string showType(const Tensor &T) {
  return format("{0}[{1}]", StringRef(T.DType).take_front(40),
                llvm::iterator_range(ArrayRef(T.Sizes).take_front(64)));
}

Error poison(Device &Dev, TensorMath &Math, const Tensor &T) {
  if (T.elements() == 0 || isBroadcast(T))
    return Error::success();
  if (std::optional<Tensor> Flat = asFlat(T))
    return Dev.fill(Flat->data(), PoisonByte, Flat->StorageBytes);
  Math.fill(T, isFloating(T) ? NAN : 101);
  return Error::success();
}

} // namespace kassay
