// Where the elements of a view lie in its storage.

#ifndef KASSAY_LIB_HOST_LAYOUTS_H
#define KASSAY_LIB_HOST_LAYOUTS_H

#include "Shapes.h"

namespace kassay::host {

/// \p T with only some of \p Axis, by Python's rules for a slice.
TensorInfo sliceAxis(TensorInfo T, size_t Axis, Value Begin, Value End,
                     Value Step = None());

/// `T[Keys]`, for integers, slices, None and one ellipsis.
TensorInfo subscript(TensorInfo T, ArrayRef<Value> Keys);

/// The view \p Name of \p T, which is also the first of the query's arguments.
/// The result's sizes are \p Sizes.
TensorInfo layOutView(StringRef Name, const TensorInfo &T, const ShapeQuery &Q,
                      const MaybeShape &Sizes);

/// The parts that `chunk`, `split` or `unbind` gives, if they are known.
std::optional<std::vector<TensorInfo>>
cutUp(StringRef Name, const TensorInfo &T, const ShapeQuery &Q);

/// How many elements there are from its first to its last.
MaybeInt spanOf(const TensorInfo &T);

} // namespace kassay::host

#endif
