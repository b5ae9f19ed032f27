#include "Layouts.h"
#include "Machine.h"
#include "llvm/Support/CheckedArithmetic.h"

namespace kassay::host {

static MaybeInt times(MaybeInt A, MaybeInt B) {
  return A == 0 || B == 0 ? 0
         : A && B         ? llvm::checkedMul(*A, *B)
                          : std::nullopt;
}

static MaybeInt plus(MaybeInt A, MaybeInt B) {
  return A && B ? llvm::checkedAdd(*A, *B) : std::nullopt;
}

static TensorInfo unshaped(const TensorInfo &T) {
  return {.Storage = T.Storage, .DType = T.DType};
}

/// From here on it has a stride for each size, known or not.
static TensorInfo withStrides(TensorInfo T) {
  if (T.Sizes && (!T.Strides || T.Strides->size() != T.Sizes->size()))
    T.Strides = Shape(T.Sizes->size());
  return T;
}

static void removeAxis(TensorInfo &T, size_t Axis) {
  for (Shape *Extents : {&*T.Sizes, &*T.Strides})
    Extents->erase(Extents->begin() + ptrdiff_t(Axis));
}

static void insertAxis(TensorInfo &T, size_t Axis) {
  MaybeInt Stride =
      Axis < T.Sizes->size() ? times((*T.Sizes)[Axis], (*T.Strides)[Axis]) : 1;
  T.Sizes->insert(T.Sizes->begin() + ptrdiff_t(Axis), 1);
  T.Strides->insert(T.Strides->begin() + ptrdiff_t(Axis), Stride);
}

static TensorInfo selectAlong(TensorInfo T, size_t Axis, MaybeInt Index) {
  T.Start =
      plus(T.Start, times(Index < 0 ? plus(Index, (*T.Sizes)[Axis]) : Index,
                          (*T.Strides)[Axis]));
  removeAxis(T, Axis);
  return T;
}

TensorInfo sliceAxis(TensorInfo T, size_t Axis, Value Begin, Value End,
                     Value Step) {
  T = withStrides(std::move(T));
  if (!T.Sizes || Axis >= T.Sizes->size())
    return unshaped(T);
  MaybeInt &Size = (*T.Sizes)[Axis], &Stride = (*T.Strides)[Axis];
  auto Bound = [&](Value Given, MaybeInt Default) -> MaybeInt {
    MaybeInt At = Given.integer();
    if (!At || !(Size >= 0))
      return Given.is<None>() ? Default : std::nullopt;
    return std::clamp<int64_t>(*At < 0 ? *At + *Size : *At, 0, *Size);
  };
  MaybeInt From = Bound(Begin, 0), To = Bound(End, Size),
           By = Step.is<None>() ? 1 : Step.integer();
  T.Start = plus(T.Start, times(From, Stride));
  Size = From && To && By > 0 ? MaybeInt(llvm::divideCeilSigned(
                                    std::max<int64_t>(*To - *From, 0), *By))
                              : std::nullopt;
  Stride = times(Stride, By);
  return T;
}

TensorInfo subscript(TensorInfo T, ArrayRef<Value> Keys) {
  T = withStrides(std::move(T));
  auto IsEllipsis = [](Value Key) {
    return Key.get<External>() && Key.get<External>()->Name == "Ellipsis";
  };
  size_t Axis = 0;
  for (auto [Position, Key] : llvm::enumerate(Keys)) {
    const auto *Slice = Key.get<Method>();
    size_t Rank = T.Sizes ? T.Sizes->size() : 0;
    size_t Later = llvm::count_if(Keys.drop_front(Position + 1),
                                  [](Value V) { return !V.is<None>(); });
    if (T.Sizes && Key.is<None>()) {
      insertAxis(T, Axis++);
    } else if (T.Sizes && IsEllipsis(Key) && Axis + Later <= Rank) {
      Axis = Rank - Later;
    } else if (Axis < Rank && Key.is<int64_t>()) {
      T = selectAlong(T, Axis, Key.integer());
    } else if (Axis < Rank && Slice && Slice->Name == SliceName) {
      const Values &Bounds = Slice->Self.get<Tuple>()->Items;
      T = sliceAxis(T, Axis++, Bounds[0], Bounds[1], Bounds[2]);
    } else {
      return unshaped(T);
    }
  }
  return T;
}

static MaybeShape integersIn(Value List, const ShapeQuery &Q) {
  std::optional<Values> Items = Q.ItemsOf(List);
  if (!Items)
    return std::nullopt;
  Shape Made;
  for (Value Each : *Items)
    Made.push_back(Each.integer() >= 0 ? Each.integer() : std::nullopt);
  return Made;
}

TensorInfo layOutView(StringRef Name, const TensorInfo &T, const ShapeQuery &Q,
                      const MaybeShape &Sizes) {
  TensorInfo From = withStrides(T), Made = unshaped(T);
  const Arguments &Args = Q.Args;
  if (Name == "as_strided") {
    Value Start = Args.get(3, "storage_offset");
    Made.Sizes = integersIn(Args.get(1, "size"), Q);
    Made.Strides = integersIn(Args.get(2, "stride"), Q);
    Made.Start = Start.is<None>() ? T.Start : Start.integer();
    return Args.Open ? unshaped(T) : withStrides(Made);
  }
  Made.Sizes = Sizes;
  if (!From.Sizes || !Sizes)
    return Made;
  size_t Rank = From.Sizes->size();
  if (std::optional<size_t> Axis = axisOf(Args.get(1, "dim"), Rank);
      Axis && Name == "select")
    return selectAlong(From, *Axis, Args.get(2, "index").integer());
  else if (MaybeInt Begin = Args.get(2, "start").integer();
           Axis && Name == "narrow")
    return Begin >= 0
               ? sliceAxis(From, *Axis, Begin, plus(Begin, (*Sizes)[*Axis]))
               : Made;

  Made.Start = T.Start;
  Shape Strides(Sizes->size());
  if (Name == "permute") {
    Values Order =
        Q.ItemsOf(Args.get(1, "dims")).value_or(Args.rest().Positional);
    for (auto [Stride, Given] : llvm::zip(Strides, Order))
      if (std::optional<size_t> Axis = axisOf(Given, Rank))
        Stride = (*From.Strides)[*Axis];
  } else if (Name.starts_with("expand")) {
    for (size_t Back = 1; Back <= Strides.size(); ++Back) {
      MaybeInt Old = Back <= Rank ? From.Sizes->end()[-Back] : 1;
      Strides.end()[-Back] = Old == 1 ? 0
                             : Old    ? From.Strides->end()[-Back]
                                      : std::nullopt;
    }
  } else if (isContiguous(T)) {
    Strides = *contiguousStrides(Sizes);
  } else if (Name.ends_with("squeeze") &&
             !llvm::is_contained(*Sizes, std::nullopt)) {
    // Only axes of one element come and go.
    size_t Old = 0;
    for (auto [Stride, Size] : llvm::zip(Strides, *Sizes)) {
      while (Size != 1 && Old < Rank && (*From.Sizes)[Old] == 1)
        ++Old;
      Stride = Size == 1 || Old == Rank ? 1 : (*From.Strides)[Old++];
    }
  }
  Made.Strides = Strides;
  return Made;
}

std::optional<std::vector<TensorInfo>>
cutUp(StringRef Name, const TensorInfo &T, const ShapeQuery &Q) {
  constexpr size_t MaxParts = 64;
  std::optional<size_t> Axis =
      T.Sizes ? axisOf(Q.Args.get(Name == "unbind" ? 1 : 2, "dim", int64_t(0)),
                       T.Sizes->size())
              : std::nullopt;
  MaybeInt Size = Axis ? (*T.Sizes)[*Axis] : std::nullopt;
  if (!(Size > 0) ||
      !isAnyOf(Name, {"chunk", "split", "split_with_sizes", "unbind"}))
    return std::nullopt;
  Value Given = Name == "unbind"
                    ? int64_t(1)
                    : Q.Args.get(1, Name == "chunk" ? "chunks" : "split_size");
  if (Name == "chunk" && Given.integer() > 0)
    Given = llvm::divideCeilSigned(*Size, *Given.integer());
  std::optional<Values> Lengths = Q.ItemsOf(Given);
  std::vector<TensorInfo> Parts;
  for (int64_t At = 0; Lengths ? Parts.size() < Lengths->size() : At < *Size;) {
    MaybeInt Length = (Lengths ? (*Lengths)[Parts.size()] : Given).integer();
    if (!(Length > 0) || *Length > *Size || Parts.size() == MaxParts)
      return std::nullopt;
    Parts.push_back(Name == "unbind" ? selectAlong(withStrides(T), *Axis, At)
                                     : sliceAxis(T, *Axis, At, At + *Length));
    At += *Length;
  }
  return Parts;
}

MaybeInt spanOf(const TensorInfo &T) {
  if (elementCount(T) == 0)
    return 0;
  if (!T.Sizes || !T.Strides)
    return std::nullopt;
  MaybeInt Span = 1;
  for (auto [Size, Stride] : llvm::zip(*T.Sizes, *T.Strides))
    Span = plus(Span, times(plus(Size, -1), Stride));
  return Span;
}

} // namespace kassay::host
