// The geometry of a Tensor.

#ifndef KASSAY_LIB_RUNTIME_TENSORS_H
#define KASSAY_LIB_RUNTIME_TENSORS_H

#include "kassay/Device/Device.h"
#include "kassay/Runtime/Framework.h"

namespace kassay {

/// Where torch's allocator starts a tensor.
inline constexpr uint64_t TensorAlignment = 512;

/// \p Bytes of memory as a flat tensor.
Tensor flatTensor(char *Data, uint64_t Bytes, StringRef DType,
                  int64_t ElementBytes);

/// The bytes from its first element to the end of its last. Nothing if its
/// description, which may be a player's, makes no sense.
std::optional<uint64_t> spanOf(const Tensor &T);

/// The most memory that its elements can take up.
uint64_t bytesOf(const Tensor &T);

/// The elements of \p T in memory order, if they fill their span.
std::optional<Tensor> asFlat(const Tensor &T);

bool isFloating(const Tensor &T);

/// "float32[8, 16]".
std::string showType(const Tensor &T);

/// Overwrites an output that has been used, so that the next call has to write
/// all of it again. A broadcast one is left alone: it may be a view of a
/// weight.
Error poison(Device &Dev, TensorMath &Math, const Tensor &T);

} // namespace kassay

#endif
