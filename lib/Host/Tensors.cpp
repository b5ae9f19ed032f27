// What is known of a tensor besides its contents, and what measures it.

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
  if (isAnyOf(Name, {"T", "mT", "H", "mH"}))
    return make<Tensor>(TensorInfo{.DType = T.DType}, T.Data, T.IsWhole);
  if (isAnyOf(Name, {"values", "indices", "real", "imag"}))
    return make<Tensor>(TensorInfo(), T.Data, /*IsWhole=*/false);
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
                     "nbytes", "_version", "record_stream", "requires_grad",
                     "dim_order", "has_names"}) ||
      (Name == "type" && Args.all().empty()) || Name.starts_with("is_"))
    return Unknown();
  return std::nullopt;
}

} // namespace kassay::host
