// The tensors that share another's memory.

#include "Layouts.h"
#include "Machine.h"

namespace kassay::host {

static MaybeShape shapeOfItems(const Values &Items) {
  Shape Sizes;
  for (Value Item : Items)
    Sizes.push_back(Item.integer());
  return Sizes;
}

/// \p View is \p T in another shape, for which torch copies what does not fit
/// it.
Value Machine::perhapsCopied(const Tensor &T, Tensor View) {
  if (isContiguous(T))
    return make<Tensor>(View);
  bool IsAll = T.Storage && T.Start == 0 && elementCount(View) &&
               storageOf(T)->Elements == elementCount(View);
  View.Storage.reset();
  View.Start.reset();
  // Copy or not, it is then as large as its storage.
  if (IsAll) {
    View.Data = viewOf(*T.Data);
    allocate(View, *View.Data, Provenance::Operator, residenceOf(&T));
  }
  return make<Tensor>(View);
}

Machine::Modelled Machine::viewTensor(const Tensor &T, StringRef Name,
                                      const Arguments &Args) {
  Tensor View = T;
  View.Sizes = sizesOf(T);
  if (isAnyOf(Name, {"cuda", "pin_memory"}) &&
      residenceOf(&T) == Residence::Host)
    return convertTensor(T, "to", {});
  if (isAnyOf(Name, {"cuda", "detach", "requires_grad_", "pin_memory", "alias",
                     "positive"}))
    return &T;
  if (isAnyOf(Name,
              {"conj", "_conj", "_neg_view", "resolve_conj", "resolve_neg"}))
    return T.DType.empty() || StringRef(T.DType).starts_with("complex")
               ? make<Tensor>(TensorInfo{.Sizes = View.Sizes, .DType = T.DType},
                              T.Data, T.IsWhole)
               : &T;
  if (isAnyOf(Name, {"real", "imag", "adjoint"}))
    return tensorAttribute(T, Name == "adjoint" ? "mH" : Name);
  if (Name == "ravel")
    return viewTensor(T, "flatten", {});
  if (Name == "broadcast_to")
    return viewTensor(T, "expand", Args);
  if (Name.starts_with("atleast_") && Args.all().empty() && View.Sizes &&
      int(View.Sizes->size()) >= Name[Name.size() - 2] - '0')
    return &T;
  // C++'s subscript, which gives a view unless a tensor is among its indices.
  if (Name == "index" && inNativeCode() &&
      llvm::none_of(reachable(cellsOf(Args.get(0)), {&Cell::Into}),
                    [](Cell *C) { return C->MayBeTensor; }))
    return indexTensor(T, Unknown());
  bool Covers =
      isAnyOf(Name, {"permute", "flatten", "unflatten", "squeeze", "unsqueeze",
                     "view_as", "reshape_as", "movedim", "moveaxis", "swapaxes",
                     "swapdims", "untyped_storage", "storage", "view_as_real",
                     "view_as_complex"}) ||
      (Name.starts_with("atleast_") && Args.all().empty());
  Tensor Unshaped = {
      {.Storage = T.Storage, .DType = T.DType}, T.Data, T.IsWhole && Covers};
  if (Name == "narrow" && Args.get(0, "dim").integer() == 0 &&
      Args.get(1, "start").integer().value_or(0) >= 0)
    return sliceTensor(
        T, Args.get(1, "start"),
        binary("+", Args.get(1, "start"), Args.get(2, "length")));
  bool Cuts = isAnyOf(Name, {"chunk", "split", "split_with_sizes", "unbind",
                             "tensor_split", "hsplit", "vsplit", "dsplit"});
  bool IsPart = isAnyOf(
      Name, {"narrow", "select", "slice", "as_strided", "diagonal", "%unfold"});
  Out.Flow.TakesParts |= Cuts || IsPart;
  if (Cuts)
    return cutTensor(T, Name, Args);
  if (Covers || IsPart || isAnyOf(Name, {"expand", "expand_as"})) {
    Arguments All = withFirst(&T, Args);
    static_cast<TensorInfo &>(Unshaped) = layOutView(
        Name, layoutOf(T), {All, nullptr, [&](Value V) { return items(V); }},
        inferView(Name, All));
    return isAnyOf(Name, {"flatten", "reshape_as"}) ? perhapsCopied(T, Unshaped)
                                                    : make<Tensor>(Unshaped);
  }
  if (Name == "view" && Args.get(0, "dtype").get<External>())
    return make<Tensor>(TensorInfo{.DType = chosenDType(Args, "")}, T.Data,
                        T.IsWhole);
  if (isAnyOf(Name, {"view", "reshape"}) && Args.Open)
    return make<Tensor>(Unshaped);
  if (isAnyOf(Name, {"view", "reshape"})) {
    MaybeInt Total = elementCount(View);
    View.Sizes =
        toShape(Args.Positional.empty()
                    ? Args.get(0, Name == "view" ? "size" : "shape", Unknown())
                    : tuple(Args.Positional));
    if (View.Sizes)
      if (auto Free = llvm::find(*View.Sizes, -1); Free != View.Sizes->end())
        *Free = binary("//", Total, unary("-", elementCount(View))).integer();
    View.Strides =
        isContiguous(T) ? contiguousStrides(View.Sizes) : std::nullopt;
    if (Name == "reshape")
      return perhapsCopied(T, View);
    return make<Tensor>(View);
  }
  if (!isAnyOf(Name, {"t", "transpose"}))
    return std::nullopt;
  if (!View.Sizes || View.Sizes->empty())
    return make<Tensor>(Unshaped);
  auto Rank = static_cast<int64_t>(View.Sizes->size());
  MaybeInt A = binary("%", Args.get(0, "dim0", int64_t(0)), Rank).integer();
  MaybeInt B = binary("%", Args.get(1, "dim1", int64_t(-1)), Rank).integer();
  if (!A || !B)
    return make<Tensor>(Unshaped);
  for (std::optional<Shape> *Extents : {&View.Sizes, &View.Strides})
    if (*Extents)
      std::swap((**Extents)[*A], (**Extents)[*B]);
  return make<Tensor>(View);
}

/// torch's functions of several tensors or shapes that give views or facts.
Machine::Modelled Machine::viewSeveral(StringRef Name, const Arguments &Args) {
  if (Name == "result_type") {
    const auto *A = Args.get(0).get<Tensor>(), *B = Args.get(1).get<Tensor>();
    return A && B && A->DType == B->DType
               ? callTensorMethod(*A, "scalar_type", {})
               : Unknown();
  }
  bool OfShapes = Name == "broadcast_shapes";
  bool Broadcasts = OfShapes || Name == "broadcast_tensors";
  // C++ gives a list, and so may Python.
  bool IsListed =
      !OfShapes && (Args.get(0).get<Tuple>() || Args.get(0).get<List>());
  if (!Broadcasts && !(Name.starts_with("atleast_") &&
                       (IsListed || Args.Positional.size() > 1)))
    return std::nullopt;
  Values Each =
      IsListed ? items(Args.get(0)).value_or(Args.Positional) : Args.Positional;
  MaybeShape Sizes = Args.Open ? std::nullopt : MaybeShape(Shape());
  for (Value One : Each)
    Sizes = broadcast(Sizes, !OfShapes    ? operandSizes(One)
                             : items(One) ? shapeOfItems(*items(One))
                                          : std::nullopt);
  if (OfShapes)
    return fromShape(Sizes);
  if (Args.Open || !llvm::all_of(Each, [&](Value V) { return asTensor(V); }))
    return callUnknown(tuple(Args.all()));
  for (Value &One : Each) {
    const Tensor &T = *asTensor(One);
    if (!Broadcasts)
      One = *viewTensor(T, Name, {});
    else if (!Sizes || llvm::is_contained(*Sizes, std::nullopt) ||
             sizesOf(T) != Sizes)
      One = *viewTensor(T, "expand", {{fromShape(Sizes)}, {}, !Sizes});
  }
  return tuple(std::move(Each));
}

Cell *Machine::viewOf(Cell &Whole) {
  Cell *Part = newCell(Whole.content());
  alias(*Part, Whole);
  return Part;
}

Value Machine::cutTensor(const Tensor &T, StringRef Name,
                         const Arguments &Args) {
  Cell *Data = viewOf(*T.Data);
  std::optional<std::vector<TensorInfo>> Parts =
      cutUp(Name, layoutOf(T),
            {withFirst(&T, Args), nullptr, [&](Value V) { return items(V); }});
  if (!Parts)
    return Unknown{Data};
  Values Made;
  for (const TensorInfo &Part : *Parts)
    Made.emplace_back(make<Tensor>(Part, Data, /*IsWhole=*/false));
  return tuple(std::move(Made));
}

Value Machine::sliceTensor(const Tensor &T, Value Begin, Value End) {
  Tensor Part = {sliceAxis(layoutOf(T), 0, Begin, End), T.Data, false, T.Share};
  if (!Part.Sizes)
    return indexTensor(T, Unknown());
  if (MaybeInt Rows = T.Sizes->front(), Kept = Part.Sizes->front();
      Rows > 0 && Kept)
    Part.Share *= double(*Kept) / double(*Rows);
  Out.Flow.TakesParts = true;
  if (T.Data->Argument && Part.Share < 1) {
    Part.Data = viewOf(*T.Data);
    write(Part.Data->Content, step({.Name = "slice",
                                    .From = {T.Data->content()},
                                    .Share = Part.Share}));
  }
  return make<Tensor>(Part);
}

Value Machine::indexTensor(const Tensor &T, Value Key) {
  Out.Flow.TakesParts = true;
  if (inNativeCode() && !Key.is<int64_t>() && !cellOf(Key))
    Key = Unknown();
  if (llvm::any_of(cellsOf(Key), [](Cell *C) { return C->MayBeTensor; }))
    return applyOperator("index", {{&T, Key}});
  if (std::optional<TensorInfo> Part = T.Data->Paired; Part && Key.integer()) {
    if (Key.integer() != 0)
      Part->DType.clear();
    Cell *Data = viewOf(*T.Data);
    Part->Strides = contiguousStrides(Part->Sizes);
    allocate(*Part, *Data, Provenance::Operator, Residence::Unknown);
    return make<Tensor>(*Part, Data, /*IsWhole=*/false);
  }
  return make<Tensor>(subscript(layoutOf(T), Key.get<Tuple>()
                                                 ? Key.get<Tuple>()->Items
                                                 : Values{Key}),
                      T.Data, /*IsWhole=*/false);
}

} // namespace kassay::host
