// What is known of a tensor besides its contents, and what views and measures
// it.

#include "Layouts.h"
#include "Machine.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/CheckedArithmetic.h"

namespace kassay::host {

StringRef dtypeNamed(StringRef Name) {
  if (!Name.consume_front("torch."))
    return "";
  if (Name.starts_with("float8") ||
      isAnyOf(Name,
              {"bool", "uint8", "uint16", "uint32", "uint64", "int8", "int16",
               "int32", "int64", "float16", "bfloat16", "float32", "float64",
               "complex32", "complex64", "complex128"}))
    return Name;
  return llvm::StringSwitch<StringRef>(Name)
      .Case("byte", "uint8")
      .Case("char", "int8")
      .Case("short", "int16")
      .Case("int", "int32")
      .Case("long", "int64")
      .Case("half", "float16")
      .Case("float", "float32")
      .Case("double", "float64")
      .Case("chalf", "complex32")
      .Case("cfloat", "complex64")
      .Case("cdouble", "complex128")
      .Default("");
}

static MaybeInt product(ArrayRef<MaybeInt> Sizes) {
  MaybeInt Total = 1;
  for (MaybeInt Size : Sizes)
    Total = Total && Size ? llvm::checkedMul(*Total, *Size) : std::nullopt;
  return Total;
}

MaybeInt elementCount(const TensorInfo &T) {
  return T.Sizes ? product(*T.Sizes) : std::nullopt;
}

std::optional<Shape> contiguousStrides(const std::optional<Shape> &Sizes) {
  if (!Sizes)
    return std::nullopt;
  Shape Strides;
  for (size_t Axis = 0; Axis < Sizes->size(); ++Axis)
    Strides.push_back(product(ArrayRef(*Sizes).drop_front(Axis + 1)));
  return Strides;
}

bool isContiguous(const TensorInfo &T) {
  if (!T.Sizes || !T.Strides)
    return false;
  // The stride of an axis with one element is never used.
  Shape Packed = *contiguousStrides(T.Sizes);
  return llvm::all_of(llvm::zip(*T.Sizes, *T.Strides, Packed),
                      [](const auto &Axis) {
                        auto [Size, Stride, Wanted] = Axis;
                        return Size == 1 || (Stride && Stride == Wanted);
                      });
}

std::string chosenDType(const Arguments &Args, StringRef Default) {
  Value ByName = Args.get(Arguments::ByName, "dtype");
  if (const auto *Named = ByName.get<External>())
    return dtypeNamed(Named->Name).str();
  Values Candidates = Args.Positional;
  Candidates.push_back(ByName);
  for (Value V : llvm::reverse(Candidates)) {
    if (const auto *Named = V.get<External>();
        Named && !dtypeNamed(Named->Name).empty())
      return dtypeNamed(Named->Name).str();
    if (V.is<Unknown>() || V.get<Method>() || V.get<Choice>())
      return "";
  }
  return Default.str();
}

const Tensor *Machine::newTensor(Provenance Origin, std::optional<Shape> Sizes,
                                 std::string DType, Step Content,
                                 Residence In) {
  Cell *Data = newCell(nullptr, /*MayBeTensor=*/true);
  apply({std::move(Content), {}, Data, /*Replaces=*/true});
  TensorInfo Made = {.Sizes = Sizes,
                     .Strides = contiguousStrides(Sizes),
                     .DType = std::move(DType)};
  allocate(Made, *Data, Origin, In);
  return make<Tensor>(std::move(Made), Data);
}

const Tensor *Machine::asTensor(Value V) {
  Cell *Data = V.is<Unknown>() ? cellOf(V) : nullptr;
  if (!Data || !Data->MayBeTensor)
    return V.get<Tensor>();
  // One of a tuple's tensors, or one of several, does not cover them all.
  return make<Tensor>(TensorInfo(), Data, /*IsWhole=*/Data->Into.empty());
}

std::optional<Shape> Machine::sizesOf(const TensorInfo &T) const {
  return T.Storage && Reshaped.contains(*T.Storage) ? std::nullopt : T.Sizes;
}

TensorInfo Machine::layoutOf(const Tensor &T) const {
  return sizesOf(T) ? TensorInfo(T)
                    : TensorInfo{.Storage = T.Storage, .DType = T.DType};
}

std::optional<Shape> Machine::toShape(Value Sizes) {
  std::optional<Values> Items = Sizes.integer() ? Values{Sizes} : items(Sizes);
  if (!Items)
    return std::nullopt;
  // One unknown item may be a whole shape.
  if (Items->size() == 1 && !Items->front().integer())
    return toShape(Items->front().get<Tuple>() || Items->front().get<List>()
                       ? Items->front()
                       : Unknown());
  Shape Result;
  for (Value Item : *Items)
    Result.push_back(Item.integer());
  return Result;
}

MaybeShape Machine::operandSizes(Value Operand) {
  if (const auto *T = Operand.get<Tensor>())
    return sizesOf(*T);
  return Operand.number() ? MaybeShape(Shape()) : std::nullopt;
}

std::optional<ResultShape> Machine::inferShape(StringRef Name,
                                               const Arguments &Args) {
  return shapeOfOperator(Name, {Args, [&](Value V) { return operandSizes(V); },
                                [&](Value V) { return items(V); }});
}

MaybeShape Machine::inferView(StringRef Name, const Arguments &Args) {
  return shapeOfView(Name, {Args, [&](Value V) { return operandSizes(V); },
                            [&](Value V) { return items(V); }});
}

TensorInfo Machine::describeResult(const ResultShape &Inferred,
                                   const Arguments &Args) {
  const auto *First = Args.get(0, "input").get<Tensor>();
  // C++ gives a type by position.
  bool Keeps =
      Inferred.KeepsType && First &&
      StringRef(First->DType).contains("float") && !Around.Narrows &&
      Args.get(Arguments::ByName, "dtype").is<None>() &&
      llvm::none_of(Args.Positional, [](Value V) { return V.get<External>(); });
  return {.Sizes = Inferred.Sizes, .DType = Keeps ? First->DType : ""};
}

Value Machine::fromShape(const std::optional<Shape> &Sizes) {
  return Sizes ? tuple(Values(Sizes->begin(), Sizes->end())) : Unknown();
}

Value Machine::tensorAttribute(const Tensor &T, StringRef Name) {
  if (isAnyOf(Name, {"shape", "ndim"}))
    return callTensorMethod(T, Name == "shape" ? "size" : "dim", {});
  if (Name == "dtype")
    return callTensorMethod(T, "scalar_type", {});
  if (Name == "is_cuda")
    return residenceOf(&T) != Residence::Host;
  if (Name == "device")
    return residenceOf(&T) == Residence::Host ? text("cpu")
                                              : external("%device");
  if (Name == "data")
    return &T;
  if (T.Data->Paired && isAnyOf(Name, {"values", "indices"}))
    return indexTensor(T, int64_t(Name == "indices"));
  if (Name == "T" && sizesOf(T) && sizesOf(T)->size() == 2)
    return callTensorMethod(T, "t", {});
  if (isAnyOf(Name, {"T", "mT", "values", "indices", "real", "imag"}))
    return make<Tensor>(TensorInfo{.DType = Name.ends_with("T") ? T.DType : ""},
                        T.Data, T.IsWhole && Name.ends_with("T"));
  if (isAnyOf(Name, {"_version", "requires_grad", "layout", "grad_fn", "nbytes",
                     "itemsize", "is_leaf", "is_cpu", "is_meta", "is_sparse"}))
    return Unknown();
  return make<Method>(&T, nullptr, Name.str());
}

Machine::Modelled Machine::queryTensor(const Tensor &T, StringRef Name,
                                       const Arguments &Args) {
  std::optional<Shape> Sizes = sizesOf(T);
  Value Axis = Args.get(0, "dim");
  Out.Flow.ReadsSizes |=
      CallNumber && isAnyOf(Name, {"size", "sizes", "numel", "nelement",
                                   "stride", "strides"});
  if (Name == "defined")
    return llvm::all_of(reachable(T.Data, {&Cell::Into}),
                        [](Cell *C) {
                          return !C->IsHolder && C->content() &&
                                 C->content()->Kind != Step::Opaque;
                        })
               ? Value(true)
               : Unknown();
  if (Name.starts_with("stride") || Name.contains("accessor"))
    for (unsigned Index : storagesBehind(T.Data))
      Out.Events.Storages[Index].StridesAreRead = true;
  if (Name == "element_size" && !T.DType.empty())
    return int64_t(elementBits(T.DType) / 8);
  if (isAnyOf(Name, {"size", "sizes", "stride", "strides"})) {
    Value All =
        fromShape(Name.starts_with("size") || !Sizes ? Sizes : T.Strides);
    return Axis.is<None>() ? All : index(All, Axis);
  }
  if (isAnyOf(Name, {"dim", "ndimension"}))
    return Sizes ? Value(static_cast<int64_t>(Sizes->size())) : Unknown();
  if (Name == "numel" || Name == "nelement")
    return Sizes ? product(*Sizes) : std::nullopt;
  // Of TensorOptions, only the dtype is followed.
  if (isAnyOf(Name, {"scalar_type", "options"}))
    return T.DType.empty() ? Unknown() : external("torch." + T.DType);
  if (Name == "is_contiguous")
    return Args.get(0, "memory_format").is<None>() &&
                   (isContiguous(T) || spanOf(layoutOf(T)))
               ? Value(isContiguous(T))
               : Unknown();
  if (Name.ends_with("data_ptr") || (Name == "data" && inNativeCode()) ||
      Name.contains("accessor")) {
    // A tensor with no elements has no memory.
    if (Name.ends_with("data_ptr") && inNativeCode() && Sizes &&
        product(*Sizes) == 0)
      return None();
    return make<Pointer>(T);
  }
  if (isAnyOf(Name, {"device", "get_device", "element_size", "storage_offset",
                     "nbytes", "_version", "record_stream", "requires_grad"}) ||
      (Name == "type" && Args.all().empty()) || Name.starts_with("is_"))
    return Unknown();
  return std::nullopt;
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
  if (isAnyOf(Name, {"cuda", "detach", "requires_grad_", "pin_memory"}))
    return &T;
  if (Name == "ravel")
    return viewTensor(T, "flatten", {});
  // C++'s subscript, which gives a view unless a tensor is among its indices.
  if (Name == "index" && inNativeCode() &&
      llvm::none_of(reachable(cellsOf(Args.get(0)), {&Cell::Into}),
                    [](Cell *C) { return C->MayBeTensor; }))
    return indexTensor(T, Unknown());
  bool Covers = isAnyOf(Name, {"permute", "flatten", "unflatten", "squeeze",
                               "unsqueeze", "view_as", "reshape_as", "movedim",
                               "swapaxes", "untyped_storage", "storage",
                               "view_as_real", "view_as_complex"});
  Tensor Unshaped = {
      {.Storage = T.Storage, .DType = T.DType}, T.Data, T.IsWhole && Covers};
  if (Name == "narrow" && Args.get(0, "dim").integer() == 0 &&
      Args.get(1, "start").integer().value_or(0) >= 0)
    return sliceTensor(
        T, Args.get(1, "start"),
        binary("+", Args.get(1, "start"), Args.get(2, "length")));
  Out.Flow.TakesParts |=
      isAnyOf(Name, {"chunk", "split", "unbind", "tensor_split", "narrow",
                     "select", "slice", "as_strided", "diagonal"});
  if (isAnyOf(Name, {"chunk", "split", "unbind", "tensor_split"}))
    return cutTensor(T, Name, Args);
  if (Covers ||
      isAnyOf(Name, {"narrow", "select", "slice", "expand", "expand_as",
                     "broadcast_to", "as_strided", "diagonal"})) {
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
    MaybeInt Total = View.Sizes ? product(*View.Sizes) : std::nullopt;
    View.Sizes =
        toShape(Args.Positional.empty()
                    ? Args.get(0, Name == "view" ? "size" : "shape", Unknown())
                    : tuple(Args.Positional));
    if (View.Sizes)
      if (auto Free = llvm::find(*View.Sizes, -1); Free != View.Sizes->end())
        *Free = binary("//", Total, unary("-", product(*View.Sizes))).integer();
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
