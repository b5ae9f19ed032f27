#include "Shapes.h"
#include "Machine.h"
#include "llvm/ADT/SmallSet.h"
#include "llvm/Support/MathExtras.h"

namespace kassay::host {

std::optional<size_t> axisOf(Value Given, size_t Rank) {
  MaybeInt Number = Given.integer();
  if (!Number || *Number < -int64_t(Rank) || *Number >= int64_t(Rank))
    return std::nullopt;
  return *Number < 0 ? *Number + Rank : *Number;
}

MaybeShape broadcast(MaybeShape A, MaybeShape B) {
  if (!A || !B)
    return std::nullopt;
  if (A->size() < B->size())
    std::swap(A, B);
  for (auto [Into, Other] : llvm::zip(llvm::reverse(*A), llvm::reverse(*B))) {
    if (Into == 1 || (!Into && Other != 1))
      Into = Other;
    else if (Into && Other && Other != 1 && Other != Into)
      return std::nullopt;
  }
  return A;
}

namespace {

using Integers = std::optional<std::vector<int64_t>>;

/// Sizes past this are not those of any tensor, and could overflow below.
constexpr int64_t Largest = int64_t(1) << 31;

class Rules {
public:
  explicit Rules(const ShapeQuery &Q)
      : Q(Q), Args(Q.Args), Input(Q.SizesOf(Args.get(0, "input"))) {}

  MaybeShape convolution(size_t Axes, bool Transposed) const {
    MaybeShape Weight = Q.SizesOf(Args.get(1, "weight"));
    if (!Weight || Weight->size() != Axes + 2 || !hasSpatial(Axes))
      return std::nullopt;
    Value Padding = Args.get(4, "padding", int64_t(0));
    const auto *Named = Padding.get<MappedText>();
    Integers Stride = perAxis(Args.get(3, "stride", int64_t(1)), Axes),
             Pad = perAxis(Named ? int64_t(0) : Padding, Axes),
             Dilation = perAxis(
                 Args.get(Transposed ? 7 : 5, "dilation", int64_t(1)), Axes),
             Extra =
                 perAxis(Transposed ? Args.get(5, "output_padding", int64_t(0))
                                    : int64_t(0),
                         Axes);
    Shape Sizes = *Input;
    size_t First = Sizes.size() - Axes;
    Sizes[First - 1] =
        Transposed
            ? elementCount(
                  {.Sizes = Shape{(*Weight)[1],
                                  Args.get(6, "groups", int64_t(1)).integer()}})
            : (*Weight)[0];
    if (Named && Named->text() == "same")
      return Sizes;
    for (size_t I = 0; I < Axes; ++I) {
      MaybeInt In = std::exchange(Sizes[First + I], std::nullopt),
               Window = (*Weight)[2 + I];
      if (!isUsable(In) || !isUsable(Window) || !Stride || !Pad || !Dilation ||
          !Extra)
        continue;
      int64_t Span = (*Dilation)[I] * (*Window - 1) + 1;
      Sizes[First + I] =
          Transposed
              ? positive((*In - 1) * (*Stride)[I] - 2 * (*Pad)[I] + Span +
                         (*Extra)[I])
              : windows(*In, Span, (*Stride)[I], (*Pad)[I], /*Ceil=*/false);
    }
    return Sizes;
  }

  MaybeShape pooling(size_t Axes, bool Dilates) const {
    if (!hasSpatial(Axes))
      return std::nullopt;
    Value Step = Args.get(2, "stride");
    Integers Window = perAxis(Args.get(1, "kernel_size"), Axes),
             Stride = Step.is<None>() || Q.ItemsOf(Step) == Values()
                          ? Window
                          : perAxis(Step, Axes),
             Pad = perAxis(Args.get(3, "padding", int64_t(0)), Axes),
             Dilation = perAxis(Dilates ? Args.get(4, "dilation", int64_t(1))
                                        : int64_t(1),
                                Axes);
    MaybeInt Ceil = Args.get(Dilates ? 5 : 4, "ceil_mode", false).integer();
    Shape Sizes = *Input;
    for (auto [I, Size] :
         llvm::enumerate(llvm::MutableArrayRef(Sizes).take_back(Axes)))
      Size = isUsable(Size) && Window && Stride && Pad && Dilation && Ceil
                 ? windows(*Size, (*Dilation)[I] * ((*Window)[I] - 1) + 1,
                           (*Stride)[I], (*Pad)[I], *Ceil)
                 : std::nullopt;
    return Sizes;
  }

  MaybeShape adaptivePooling(size_t Axes) const {
    Value Wanted = Args.get(1, "output_size");
    Values Each = Q.ItemsOf(Wanted).value_or(Values(Axes, Wanted));
    if (!hasSpatial(Axes) || Each.size() != Axes)
      return std::nullopt;
    Shape Sizes = *Input;
    for (auto [Size, Given] :
         llvm::zip(llvm::MutableArrayRef(Sizes).take_back(Axes), Each))
      if (!Given.is<None>())
        Size = Given.integer();
    return Sizes;
  }

  static MaybeShape product(MaybeShape A, MaybeShape B) {
    if (!A || !B || A->empty() || B->empty())
      return std::nullopt;
    auto Batch = [](const Shape &S) {
      return Shape(S.begin(), S.end() - std::min<ptrdiff_t>(S.size(), 2));
    };
    MaybeShape Sizes = broadcast(Batch(*A), Batch(*B));
    if (Sizes && A->size() > 1)
      Sizes->push_back(A->end()[-2]);
    if (Sizes && B->size() > 1)
      Sizes->push_back(B->back());
    return Sizes;
  }

  MaybeShape linear() const {
    MaybeShape Weight = Q.SizesOf(Args.get(1, "weight"));
    if (Weight)
      std::reverse(Weight->begin(), Weight->end());
    return product(Input, Weight);
  }

  MaybeShape reduction(size_t KeepAt) const {
    Value Given = Args.get(1, "dim");
    MaybeInt Keeps = Args.get(KeepAt, "keepdim", false).integer();
    // std and var take a flag in the place of the axes.
    if (!Input || !Keeps || Given.is<bool>())
      return std::nullopt;
    std::optional<llvm::SmallSet<size_t, 8>> Reduced = axes(Given);
    if (!Reduced)
      return std::nullopt;
    Shape Sizes;
    for (auto [Axis, Size] : llvm::enumerate(*Input))
      if (!Reduced->empty() && !Reduced->contains(Axis))
        Sizes.push_back(Size);
      else if (*Keeps)
        Sizes.emplace_back(1);
    return Sizes;
  }

  MaybeShape concatenation(bool Stacks) const {
    std::optional<Values> Parts = Q.ItemsOf(Args.get(0, "tensors"));
    MaybeShape Sizes =
        Parts && !Parts->empty() ? Q.SizesOf(Parts->front()) : std::nullopt;
    std::optional<size_t> Axis =
        Sizes ? axisOf(Args.get(1, "dim", int64_t(0)), Sizes->size() + Stacks)
              : std::nullopt;
    if (!Axis)
      return std::nullopt;
    if (Stacks) {
      Sizes->insert(Sizes->begin() + ptrdiff_t(*Axis), int64_t(Parts->size()));
      return Sizes;
    }
    MaybeInt &Total = (*Sizes)[*Axis];
    for (Value Part : llvm::drop_begin(*Parts)) {
      MaybeShape More = Q.SizesOf(Part);
      // An empty vector goes with any shape.
      if (More && More->size() != Sizes->size())
        return std::nullopt;
      Total = isUsable(Total) && More && isUsable((*More)[*Axis])
                  ? MaybeInt(*Total + *(*More)[*Axis])
                  : std::nullopt;
    }
    return Sizes;
  }

  MaybeShape padding() const {
    std::optional<Values> Margins = Q.ItemsOf(Args.get(1, "pad"));
    if (!Input || !Margins || Margins->size() > 2 * Input->size())
      return std::nullopt;
    Shape Sizes = *Input;
    for (auto [I, Margin] : llvm::enumerate(*Margins)) {
      MaybeInt &Size = Sizes[Sizes.size() - 1 - I / 2];
      Size = isUsable(Size) && Margin.integer() > -Largest &&
                     Margin.integer() < Largest
                 ? MaybeInt(*Size + *Margin.integer())
                 : std::nullopt;
    }
    return Sizes;
  }

  /// Bounds and factors may be tensors too, and count wherever they stand.
  MaybeShape elementwise() const {
    MaybeShape Sizes = Args.Open ? std::nullopt : Input;
    for (Value Operand : Args.all())
      if (!Operand.is<None>() && !Operand.get<MappedText>())
        Sizes = broadcast(Sizes, Q.SizesOf(Operand));
    return Sizes;
  }

  MaybeShape view(StringRef Name) const {
    if (isAnyOf(Name, {"view_as", "reshape_as", "expand_as"}))
      return Q.SizesOf(Args.get(1, "other"));
    if (!Input || Args.Open)
      return std::nullopt;
    Shape Sizes = *Input;
    if (Name == "permute" || Name == "expand")
      return rearrange(Name == "expand");
    if (Name == "squeeze")
      return squeeze();
    if (Name == "flatten")
      return flatten();
    std::optional<size_t> Axis =
        axisOf(Args.get(1, "dim"), Sizes.size() + (Name == "unsqueeze"));
    if (!Axis)
      return std::nullopt;
    auto Place = Sizes.begin() + ptrdiff_t(*Axis);
    if (Name == "unsqueeze")
      Sizes.insert(Place, 1);
    else if (Name == "select")
      Sizes.erase(Place);
    else if (Name == "narrow")
      *Place = Args.get(3, "length").integer();
    else
      return std::nullopt;
    return Sizes;
  }

  const ShapeQuery &Q;
  const Arguments &Args;
  MaybeShape Input;

private:
  static bool isUsable(MaybeInt Size) { return Size >= 0 && Size < Largest; }
  static MaybeInt positive(int64_t Size) {
    return Size > 0 ? MaybeInt(Size) : std::nullopt;
  }

  /// With or without a batch.
  bool hasSpatial(size_t Axes) const {
    return Input && (Input->size() == Axes + 1 || Input->size() == Axes + 2);
  }

  static MaybeInt windows(int64_t In, int64_t Span, int64_t Stride, int64_t Pad,
                          bool Ceil) {
    if (Stride == 0)
      return std::nullopt;
    int64_t Count = llvm::divideFloorSigned(
                        In + 2 * Pad - Span + (Ceil ? Stride - 1 : 0), Stride) +
                    1;
    // The last window must start before the padding does.
    return positive(Count - (Ceil && (Count - 1) * Stride >= In + Pad));
  }

  Integers perAxis(Value Given, size_t Axes) const {
    Values Each = Q.ItemsOf(Given).value_or(Values{Given});
    if (Each.size() == 1)
      Each.resize(Axes, Value(Each.front()));
    std::vector<int64_t> Numbers;
    for (Value One : Each)
      if (isUsable(One.integer()))
        Numbers.push_back(*One.integer());
    return Numbers.size() == Axes && Each.size() == Axes ? Integers(Numbers)
                                                         : std::nullopt;
  }

  /// Empty for all of them.
  std::optional<llvm::SmallSet<size_t, 8>> axes(Value Given) const {
    llvm::SmallSet<size_t, 8> Chosen;
    for (Value One : Given.is<None>()
                         ? Values()
                         : Q.ItemsOf(Given).value_or(Values{Given})) {
      std::optional<size_t> Axis = axisOf(One, Input->size());
      if (!Axis)
        return std::nullopt;
      Chosen.insert(*Axis);
    }
    return Chosen;
  }

  MaybeShape rearrange(bool Expands) const {
    Values Each = Args.rest().Positional;
    if (Each.size() <= 1) {
      Value Only = Args.get(1, Expands ? "size" : "dims", Unknown());
      Each = Only.integer() ? Values{Only} : Q.ItemsOf(Only).value_or(Values());
    }
    if (Each.empty() || Each.size() < Input->size())
      return std::nullopt;
    size_t Added = Each.size() - Input->size();
    Shape Sizes;
    for (auto [Place, One] : llvm::enumerate(Each)) {
      std::optional<size_t> From = axisOf(One, Input->size());
      Sizes.push_back(!Expands ? (From ? (*Input)[*From] : std::nullopt)
                      : One.integer() != -1 ? One.integer()
                      : Place >= Added      ? (*Input)[Place - Added]
                                            : std::nullopt);
    }
    return Sizes;
  }

  MaybeShape squeeze() const {
    std::optional<llvm::SmallSet<size_t, 8>> Chosen = axes(Args.get(1, "dim"));
    if (!Chosen || Args.Positional.size() > 2)
      return std::nullopt;
    Shape Sizes;
    for (auto [Axis, Size] : llvm::enumerate(*Input)) {
      bool MayGo = Args.get(1, "dim").is<None>() || Chosen->contains(Axis);
      if (MayGo && !Size)
        return std::nullopt;
      if (!MayGo || Size != 1)
        Sizes.push_back(Size);
    }
    return Sizes;
  }

  MaybeShape flatten() const {
    std::optional<size_t> First = axisOf(Args.get(1, "start_dim", int64_t(0)),
                                         Input->size()),
                          Last = axisOf(Args.get(2, "end_dim", int64_t(-1)),
                                        Input->size());
    if (!First || !Last || *First > *Last)
      return std::nullopt;
    ArrayRef<MaybeInt> All = *Input;
    Shape Sizes = All.take_front(*First);
    Sizes.push_back(
        elementCount({.Sizes = All.slice(*First, *Last - *First + 1).vec()}));
    llvm::append_range(Sizes, All.drop_front(*Last + 1));
    return Sizes;
  }
};

} // namespace

static bool keepsShape(StringRef Name) {
  return isAnyOf(
      Name,
      {"abs",       "batch_norm", "ceil",          "celu",       "clone",
       "cos",       "cpu",        "cumprod",       "cumsum",     "dropout",
       "dropout2d", "dropout3d",  "elu",           "erf",        "exp",
       "flip",      "floor",      "gelu",          "group_norm", "hardsigmoid",
       "hardswish", "hardtanh",   "instance_norm", "layer_norm", "leaky_relu",
       "log",       "log1p",      "log_softmax",   "mish",       "neg",
       "normalize", "reciprocal", "relu",          "relu6",      "rms_norm",
       "roll",      "round",      "rsqrt",         "selu",       "sigmoid",
       "sign",      "silu",       "sin",           "softmax",    "softplus",
       "softsign",  "sqrt",       "square",        "tanh",       "tril",
       "triu"});
}

std::optional<ResultShape> shapeOfOperator(StringRef Name,
                                           const ShapeQuery &Q) {
  Rules Of(Q);
  const Arguments &Args = Q.Args;
  if (StringRef Kind = Name; Kind.size() > 2 && Kind.consume_back("d") &&
                             Kind.back() >= '1' && Kind.back() <= '3') {
    size_t Axes = Kind.back() - '0';
    Kind = Kind.drop_back();
    bool IsPlain = Args.get(Kind == "max_pool" ? 6 : 2, "return_indices", false)
                       .integer() == 0;
    if (Kind == "conv" || Kind == "conv_transpose")
      return ResultShape{Of.convolution(Axes, Kind != "conv")};
    if (Kind == "avg_pool" || (Kind == "max_pool" && IsPlain))
      return ResultShape{Of.pooling(Axes, Kind == "max_pool")};
    if (Kind == "adaptive_avg_pool")
      return ResultShape{Of.adaptivePooling(Axes)};
  }
  if (keepsShape(Name))
    return ResultShape{Of.Input};
  if (isAnyOf(Name, {"@", "matmul", "mm", "bmm", "mv"}))
    return ResultShape{
        Rules::product(Of.Input, Q.SizesOf(Args.get(1, "", Unknown())))};
  if (isAnyOf(Name, {"addmm", "baddbmm"}))
    return ResultShape{Rules::product(Q.SizesOf(Args.get(1, "", Unknown())),
                                      Q.SizesOf(Args.get(2, "", Unknown())))};
  if (Name == "tensor" && Args.get(0, "data").number())
    return ResultShape{Shape()};
  if (std::optional<Values> Items =
          Name == "tensor" ? Q.ItemsOf(Args.get(0, "data")) : std::nullopt;
      Items && llvm::all_of(*Items, [](Value V) { return V.number(); }))
    return ResultShape{Shape{Items->size()}};
  if (Name == "norm" && Args.Positional.size() == 1)
    return ResultShape{Of.reduction(Arguments::ByName)};
  if (MaybeShape Sizes = Of.Input, Values = Q.SizesOf(Args.get(2, "value"));
      Name == "scaled_dot_product_attention" && Sizes && Values &&
      !Sizes->empty() && Sizes->size() == Values->size()) {
    Sizes->back() = Values->back();
    return ResultShape{Sizes};
  }
  if (Name == "linear")
    return ResultShape{Of.linear()};
  if (Name == "pad")
    return ResultShape{Of.padding()};
  if (isAnyOf(Name, {"cat", "concat", "stack"}))
    return ResultShape{Of.concatenation(Name == "stack"), /*KeepsType=*/false};
  if (isAnyOf(Name, {"sum", "mean", "prod", "amax", "amin", "logsumexp"}))
    return ResultShape{Of.reduction(2)};
  if (isAnyOf(Name, {"argmax", "argmin"}))
    return ResultShape{Of.reduction(2), /*KeepsType=*/false};
  if (isAnyOf(Name, {"std", "var"}))
    return ResultShape{Of.reduction(3)};
  if (Name == "max" || Name == "min") {
    Value Second = Args.get(1, "dim", Args.get(Arguments::ByName, "other"));
    if (Second.is<None>() || Second.integer())
      return ResultShape{Of.reduction(2), true, /*IsPair=*/!Second.is<None>()};
    if (!Second.get<Tensor>())
      return std::nullopt;
    Name = "maximum";
  }
  if (isAnyOf(Name, {"+",          "-",     "*",         "/",         "**",
                     "//",         "%",     "<",         "<=",        ">",
                     ">=",         "==",    "!=",        "&",         "|",
                     "^",          "add",   "sub",       "subtract",  "mul",
                     "multiply",   "div",   "divide",    "pow",       "maximum",
                     "minimum",    "clamp", "clamp_min", "clamp_max", "clip",
                     "masked_fill"}) ||
      (Name == "where" && Args.all().size() == 3))
    return ResultShape{Of.elementwise(),
                       Name.starts_with("cl") &&
                           llvm::none_of(Args.rest().all(), [](Value V) {
                             return V.get<Tensor>();
                           })};
  return std::nullopt;
}

MaybeShape shapeOfView(StringRef Name, const ShapeQuery &Q) {
  return Rules(Q).view(Name);
}

} // namespace kassay::host
