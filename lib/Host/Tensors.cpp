// torch, in both languages: what makes, views and measures tensors. Any other
// operator is recorded, and gives a tensor of which nothing is known.

#include "Machine.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/CheckedArithmetic.h"

namespace kassay::host {

static constexpr size_t MaxOperators = 4096;

StringRef dtypeNamed(StringRef Name) {
  if (!Name.consume_front("torch."))
    return "";
  if (isAnyOf(Name, {"bool", "uint8", "int8", "int16", "int32", "int64",
                     "float16", "bfloat16", "float32", "float64"}))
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
      .Default("");
}

static MaybeInt product(ArrayRef<MaybeInt> Sizes) {
  MaybeInt Total = 1;
  for (MaybeInt Size : Sizes)
    Total = Total && Size ? llvm::checkedMul(*Total, *Size) : std::nullopt;
  return Total;
}

static std::optional<Shape>
contiguousStrides(const std::optional<Shape> &Sizes) {
  if (!Sizes)
    return std::nullopt;
  Shape Strides;
  for (size_t Axis = 0; Axis < Sizes->size(); ++Axis)
    Strides.push_back(product(ArrayRef(*Sizes).drop_front(Axis + 1)));
  return Strides;
}

static bool isContiguous(const TensorInfo &T) {
  return T.Strides && T.Strides == contiguousStrides(T.Sizes) &&
         !llvm::is_contained(*T.Strides, std::nullopt);
}

/// The dtype among \p Args; \p Default if there is surely none.
static std::string chosenDType(const Arguments &Args, StringRef Default) {
  Values Candidates = Args.Positional;
  Candidates.push_back(Args.get(Arguments::ByName, "dtype"));
  for (Value V : llvm::reverse(Candidates)) {
    if (const auto *Named = V.get<External>();
        Named && !dtypeNamed(Named->Name).empty())
      return dtypeNamed(Named->Name).str();
    if (V.is<Unknown>() || V.get<Method>() || V.get<Choice>())
      return "";
  }
  return Default.str();
}

const TensorInfo *Machine::newTensor(Provenance Origin,
                                     std::optional<Shape> Sizes,
                                     std::string DType) {
  std::optional<unsigned> Made;
  if (Out.Events.Storages.size() < 2 * MaxOperators) {
    Made = Out.Events.Storages.size();
    Out.Events.Storages.push_back({Origin, here()});
  }
  // An operator's result may take after its operands' layout.
  std::optional<Shape> Strides =
      Origin == Provenance::Operator ? std::nullopt : contiguousStrides(Sizes);
  return make<TensorInfo>(Made, std::move(Sizes), std::move(Strides),
                          std::move(DType));
}

Value Machine::applyOperator(const llvm::Twine &Name, const Arguments &Args,
                             const TensorInfo *Result) {
  escape(Args);
  if (!Result)
    Result = make<TensorInfo>();
  if (Out.Events.Operators.size() < MaxOperators && Exit == Flow::Next) {
    Operator Applied = {Name.str(), here(), {}, *Result, isCertain()};
    for (Value Arg : Args.Positional)
      if (const auto *T = Arg.get<TensorInfo>())
        Applied.Inputs.push_back(*T);
    Out.Events.Operators.push_back(std::move(Applied));
  }
  return Result;
}

std::optional<Shape> Machine::sizesOf(const TensorInfo &T) const {
  return T.Storage && Reshaped.contains(*T.Storage) ? std::nullopt : T.Sizes;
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

Value Machine::fromShape(const std::optional<Shape> &Sizes) {
  return Sizes ? tuple(Values(Sizes->begin(), Sizes->end())) : Unknown();
}

Value Machine::tensorAttribute(const TensorInfo &T, StringRef Name) {
  if (isAnyOf(Name, {"shape", "ndim"}))
    return callTensorMethod(T, Name == "shape" ? "size" : "dim", {});
  if (Name == "dtype")
    return callTensorMethod(T, "scalar_type", {});
  if (Name == "is_cuda")
    return true;
  if (Name == "data")
    return &T;
  return make<Method>(&T, nullptr, Name.str());
}

Machine::Modelled Machine::queryTensor(const TensorInfo &T, StringRef Name,
                                       const Arguments &Args) {
  std::optional<Shape> Sizes = sizesOf(T);
  Value Axis = Args.get(0, "dim");
  if (isAnyOf(Name, {"size", "sizes", "stride", "strides"})) {
    Value All =
        fromShape(Name.starts_with("size") || !Sizes ? Sizes : T.Strides);
    return Axis.is<None>() ? All : index(All, Axis);
  }
  if (isAnyOf(Name, {"dim", "ndimension"}))
    return Sizes ? Value(static_cast<int64_t>(Sizes->size())) : Unknown();
  if (Name == "numel")
    return Sizes ? product(*Sizes) : std::nullopt;
  // Of TensorOptions, only the dtype is followed.
  if (isAnyOf(Name, {"scalar_type", "options"}))
    return T.DType.empty() ? Unknown() : external("torch." + T.DType);
  if (Name == "is_contiguous")
    return isContiguous(T) && Args.get(0, "memory_format").is<None>()
               ? Value(true)
               : Unknown();
  if (Name.ends_with("data_ptr") || Name.contains("accessor"))
    return make<Pointer>(T);
  if (isAnyOf(Name, {"item", "tolist", "numpy", "device", "get_device",
                     "defined", "element_size", "type"}) ||
      Name.starts_with("is_"))
    return Unknown();
  return std::nullopt;
}

Machine::Modelled Machine::viewTensor(const TensorInfo &T, StringRef Name,
                                      const Arguments &Args) {
  TensorInfo View = T;
  View.Sizes = sizesOf(T);
  if (isAnyOf(Name, {"cuda", "detach", "requires_grad_"}))
    return &T;
  if (isAnyOf(Name, {"view", "reshape"}) && !Args.Open) {
    MaybeInt Total = View.Sizes ? product(*View.Sizes) : std::nullopt;
    View.Sizes = toShape(tuple(Args.Positional));
    if (View.Sizes)
      if (auto Free = llvm::find(*View.Sizes, -1); Free != View.Sizes->end())
        *Free = binary("//", Total, unary("-", product(*View.Sizes))).integer();
    View.Strides =
        isContiguous(T) ? contiguousStrides(View.Sizes) : std::nullopt;
    if (!isContiguous(T) && Name == "reshape")
      View.Storage.reset();
    return make<TensorInfo>(View);
  }
  if (!isAnyOf(Name, {"t", "transpose"}) || !View.Sizes || View.Sizes->empty())
    return std::nullopt;
  auto Rank = static_cast<int64_t>(View.Sizes->size());
  MaybeInt A = binary("%", Args.get(0, "dim0", int64_t(0)), Rank).integer();
  MaybeInt B = binary("%", Args.get(1, "dim1", int64_t(-1)), Rank).integer();
  if (!A || !B)
    return std::nullopt;
  for (std::optional<Shape> *Extents : {&View.Sizes, &View.Strides})
    if (*Extents)
      std::swap((**Extents)[*A], (**Extents)[*B]);
  return make<TensorInfo>(View);
}

Value Machine::callTensorMethod(const TensorInfo &T, StringRef Name,
                                const Arguments &Args) {
  for (auto Model : {&Machine::queryTensor, &Machine::viewTensor})
    if (Modelled Result = (this->*Model)(T, Name, Args))
      return *Result;
  if (Name.consume_front("new_")) {
    Arguments Made = Args;
    Made.Keywords.emplace_back("dtype", callTensorMethod(T, "scalar_type", {}));
    return callTorch(Name, Made);
  }

  Arguments All = Args;
  All.Positional.insert(All.Positional.begin(), &T);
  if (Name.ends_with("_")) {
    if (T.Storage &&
        (Name.contains("squeeze") || Name.starts_with("resize") ||
         isAnyOf(Name, {"t_", "transpose_", "set_", "as_strided_"})))
      Reshaped.insert(*T.Storage);
    return applyOperator(Name, All, &T);
  }
  // These return the tensor itself if it already is what they ask for.
  TensorInfo Same = {std::nullopt, sizesOf(T), std::nullopt, T.DType};
  if (Name == "contiguous") {
    if (!Args.get(0, "memory_format").is<None>())
      return applyOperator(Name, All, make<TensorInfo>(Same));
    Same.Strides = contiguousStrides(Same.Sizes);
    return isContiguous(T) ? &T
                           : applyOperator(Name, All, make<TensorInfo>(Same));
  }
  if (std::string Cast = dtypeNamed("torch." + Name.str()).str();
      Name == "to" || !Cast.empty()) {
    Same.DType = Name == "to" ? chosenDType(Args, "") : Cast;
    return applyOperator(Name, All, make<TensorInfo>(Same));
  }
  return callTorch(Name, All);
}

Value Machine::makeLayer(StringRef Name, const Arguments &Args) {
  auto *Layer = make<Object>(Object::Layer, "nn." + Name.str());
  auto Set = [&](StringRef Member, Value V) {
    write(member(*Layer, Member), V);
  };
  escape(Args);
  bool Transposed = Name.starts_with("ConvTranspose");
  bool Convolves = Name.starts_with("Conv") && Name.ends_with("d");
  if (!Convolves && Name != "Linear")
    return Layer;

  Value In = Args.get(0, Convolves ? "in_channels" : "in_features");
  Value Outs = Args.get(1, Convolves ? "out_channels" : "out_features");
  Value Weight = tuple({Outs, In});
  if (Convolves) {
    auto Expand = [&](Value V) {
      return V.integer() ? binary("*", tuple({V}),
                                  int64_t(Name.drop_back().back() - '0'))
                         : V;
    };
    Value Groups = Args.get(6, "groups", int64_t(1));
    Weight = Transposed ? tuple({In, binary("//", Outs, Groups)})
                        : tuple({Outs, binary("//", In, Groups)});
    Value Window = Expand(Args.get(2, "kernel_size"));
    Weight = binary("+", Weight, Window);
    Set("kernel_size", Window);
    Set("stride", Expand(Args.get(3, "stride", int64_t(1))));
    Set("padding", Expand(Args.get(4, "padding", int64_t(0))));
    Set("dilation",
        Expand(Args.get(Transposed ? 8 : 5, "dilation", int64_t(1))));
    Set("groups", Groups);
  }
  Set("weight", newTensor(Provenance::Parameter, toShape(Weight), ""));
  std::optional<bool> Biased = truth(Args.get(Convolves ? 7 : 2, "bias", true));
  Set("bias", !Biased   ? Value()
              : *Biased ? Value(newTensor(Provenance::Parameter,
                                          Shape{Outs.integer()}, ""))
                        : None());
  return Layer;
}

Value Machine::callTorch(StringRef Name, const Arguments &Args) {
  const auto *First = Args.get(0, "input").get<TensorInfo>();
  if (Name == "cuda.is_available")
    return true;
  if (Name == "nn.Parameter") {
    if (First && First->Storage)
      Out.Events.Storages[*First->Storage].Origin = Provenance::Parameter;
    return First ? First : make<TensorInfo>();
  }
  if (StringRef Type = Name;
      Type.consume_front("nn.") && !Type.empty() && isupper(Type[0])) {
    // A container whose contents are not known.
    if (Type == "Sequential" || Type.ends_with("List") ||
        Type.ends_with("Dict"))
      return escape(Args);
    return makeLayer(Type, Args);
  }

  StringRef Maker = Name;
  bool Like = Maker.consume_back("_like");
  if (isAnyOf(Maker, {"empty", "zeros", "ones", "full", "rand", "randn"})) {
    // In C++ the sizes are one argument and the options the next.
    Value Given = Args.get(0, "size");
    bool Spread = Maker != "full" && !Args.Positional.empty() &&
                  !items(Given) && !Args.Positional.back().get<External>();
    std::optional<Shape> Sizes =
        Like        ? (First ? sizesOf(*First) : std::nullopt)
        : Args.Open ? std::nullopt
                    : toShape(Spread ? tuple(Args.Positional) : Given);
    TensorInfo Made = *newTensor(
        Maker == "empty" ? Provenance::Uninitialized : Provenance::Operator,
        Sizes, chosenDType(Args, Like && First ? First->DType : ""));
    Made.Strides = !Like || (First && isContiguous(*First))
                       ? contiguousStrides(Sizes)
                       : std::nullopt;
    return applyOperator(Name, Args, make<TensorInfo>(Made));
  }

  Name.consume_front("nn.functional.");
  if (First &&
      isAnyOf(Name, {"abs", "clamp", "clone", "exp", "gelu", "log", "relu",
                     "sigmoid", "silu", "softmax", "tanh", "tril", "triu"}))
    return applyOperator(Name, Args,
                         newTensor(Provenance::Operator, sizesOf(*First), ""));
  // With no tensor in sight, it may as well be a setting or a query.
  if (!First && !Args.get(0).get<List>() && !Args.get(0).is<Unknown>())
    return escape(Args);
  applyOperator(Name, Args);
  return Unknown();
}

} // namespace kassay::host
