// The sizes that torch's operators and views give. Where an argument is not
// known, or torch would refuse it, neither is the size.

#ifndef KASSAY_LIB_HOST_SHAPES_H
#define KASSAY_LIB_HOST_SHAPES_H

#include "Value.h"
#include "llvm/ADT/STLFunctionalExtras.h"

namespace kassay::host {

using MaybeShape = std::optional<Shape>;

/// The arguments of one call, as far as sizes go.
struct ShapeQuery {
  const Arguments &Args;
  /// Of a tensor; those of a number are empty.
  llvm::function_ref<MaybeShape(Value)> SizesOf;
  /// Of a list or a tuple.
  llvm::function_ref<std::optional<Values>(Value)> ItemsOf;
};

struct ResultShape {
  MaybeShape Sizes;
  /// Whether it has the type of its first operand, if that is floating-point.
  bool KeepsType = true;
  /// Whether it is two tensors of those sizes: values and their indices.
  bool IsPair = false;
};

/// Counted from the front; nothing if there is no such axis.
std::optional<size_t> axisOf(Value Given, size_t Rank);

MaybeShape broadcast(MaybeShape A, MaybeShape B);

/// Nothing for an operator that is not modelled.
std::optional<ResultShape> shapeOfOperator(StringRef Name, const ShapeQuery &Q);
/// The first argument is the tensor that is viewed.
MaybeShape shapeOfView(StringRef Name, const ShapeQuery &Q);

} // namespace kassay::host

#endif
