// torch.nn's layers.

#include "Machine.h"
#include "llvm/ADT/StringExtras.h"

namespace kassay::host {

const Tensor *Machine::newParameter(std::optional<Shape> Sizes,
                                    const Step *From) {
  Tensor Made =
      *newTensor(Provenance::Parameter, std::move(Sizes), "",
                 {.Kind = Step::Parameter, .From = {From}},
                 Input.Problem ? Residence::Device : Residence::Unknown);
  Made.Data->Parameter = Made.Data->content();
  return make<Tensor>(Made);
}

void Machine::describeLinear(Object &Layer, StringRef Name,
                             const Arguments &Args) {
  auto Set = [&](StringRef Member, Value V) {
    write(member(Layer, Member), V);
  };
  bool Convolves = Name != "Linear",
       Transposed = Name.starts_with("ConvTranspose");
  Value In = Args.get(0, Convolves ? "in_channels" : "in_features");
  Value Outs = Args.get(1, Convolves ? "out_channels" : "out_features");
  Set(Convolves ? "in_channels" : "in_features", In);
  Set(Convolves ? "out_channels" : "out_features", Outs);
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
    Set("output_padding",
        Expand(Transposed ? Args.get(5, "output_padding", int64_t(0))
                          : int64_t(0)));
  }
  Set("weight", newParameter(toShape(Weight)));
  Set("bias", optionalParameter(Args.get(Convolves ? 7 : 2, "bias", true),
                                Shape{Outs.integer()}));
}

void Machine::describePooling(Object &Layer, StringRef Name,
                              const Arguments &Args) {
  size_t Position = 0;
  auto Take = [&](StringRef Member, Value Default) {
    Value Given = Args.get(Position++, Member, Default);
    if (Given.is<None>())
      Given = Default;
    // Of the pooling layers, this one alone makes tuples of its arguments.
    if (Name == "AvgPool1d" && Given.is<int64_t>())
      Given = tuple({Given});
    write(member(Layer, Member), Given);
    return Given;
  };
  if (Name.starts_with("Adaptive")) {
    Take("output_size", Unknown());
    return;
  }
  Take("stride", Take("kernel_size", Unknown()));
  Take("padding", int64_t(0));
  if (Name.starts_with("Max")) {
    Take("dilation", int64_t(1));
    Take("return_indices", false);
  }
  Take("ceil_mode", false);
}

Value Machine::optionalParameter(Value Wanted, std::optional<Shape> Sizes) {
  std::optional<bool> Present = truth(Wanted);
  if (Present == false)
    return None();
  Value Made = newParameter(std::move(Sizes));
  return Present ? Made : Unknown{cellOf(Made)};
}

Value Machine::makeLayer(StringRef Name, const Arguments &Args) {
  auto *Layer = make<Object>(Object::Layer, "nn." + Name.str());
  auto Set = [&](StringRef Member, Value V) {
    write(member(*Layer, Member), V);
  };
  escape(Args);
  if ((Name.starts_with("Conv") && Name.ends_with("d")) || Name == "Linear") {
    describeLinear(*Layer, Name, Args);
  } else if (Name.starts_with("MaxPool") || Name.starts_with("AvgPool") ||
             Name.starts_with("AdaptiveAvgPool")) {
    describePooling(*Layer, Name, Args);
  } else if (Name == "Flatten") {
    Set("start_dim", Args.get(0, "start_dim", int64_t(1)));
    Set("end_dim", Args.get(1, "end_dim", int64_t(-1)));
  } else if (Name.contains("Norm") && Name != "LocalResponseNorm") {
    bool Running = Name.contains("Batch") || Name.contains("Instance");
    Value Affine = Running || Name == "GroupNorm"
                       ? Args.get(3, "affine", !Name.contains("Instance"))
                       : Args.get(2, "elementwise_affine", true);
    std::optional<Shape> Sizes = toShape(
        Name == "GroupNorm"
            ? Args.get(1, "num_channels")
            : Args.get(0, Running ? "num_features" : "normalized_shape"));
    if (Name == "GroupNorm")
      Set("num_groups", Args.get(0, "num_groups"));
    Set(Name == "GroupNorm" ? "num_channels"
        : Running           ? "num_features"
                            : "normalized_shape",
        Name == "GroupNorm" || Running ? index(fromShape(Sizes), int64_t(0))
                                       : fromShape(Sizes));
    Set("weight", optionalParameter(Affine, Sizes));
    if (Name != "RMSNorm")
      Set("bias", optionalParameter(Name == "LayerNorm" && truth(Affine) == true
                                        ? Args.get(3, "bias", true)
                                        : Affine,
                                    Sizes));
    bool Tracks = truth(Args.get(4, "track_running_stats",
                                 Name.contains("Batch"))) == true;
    for (StringRef Buffer : {"running_mean", "running_var"})
      if (Running) {
        const Tensor *Made =
            newTensor(Provenance::Parameter, Sizes, "", {Step::Constant});
        Set(Buffer, Tracks ? Value(Made) : Unknown{Made->Data});
      }
  } else if (isAnyOf(Name, {"Embedding", "EmbeddingBag", "PReLU"})) {
    Set("weight",
        newParameter(
            Name == "PReLU"
                ? Shape{Args.get(0, "num_parameters", int64_t(1)).integer()}
                : Shape{Args.get(0, "num_embeddings").integer(),
                        Args.get(1, "embedding_dim").integer()}));
  } else if (Name.contains("RNN") || Name.contains("LSTM") ||
             Name.contains("GRU") || Name.contains("Attention") ||
             Name.starts_with("Transformer") || Name.starts_with("Lazy") ||
             Name == "Bilinear") {
    // One stands for them all, whatever their names.
    Set("*", newParameter(std::nullopt));
    describeRecurrence(*Layer, Name, Args);
  }
  return Layer;
}

/// A layer's members are named as its function's arguments are.
static Arguments withMembers(const Object &Layer, const Tensor &Input) {
  Arguments Call = {{&Input}};
  for (const auto &[Name, Member] : Layer.Members)
    Call.Keywords.emplace_back(Name, Member.Held);
  return Call;
}

std::optional<ResultShape> Machine::inferLayer(Object &Layer,
                                               const Tensor &Input) {
  StringRef Name = StringRef(Layer.Name).drop_front(3);
  if (!Name.starts_with("Conv") && !Name.contains("Pool"))
    return std::nullopt;
  // ConvTranspose2d is conv_transpose2d.
  return inferShape(llvm::convertToSnakeFromCamelCase(Name),
                    withMembers(Layer, Input));
}

Value Machine::callLayer(Object &Layer, const Arguments &Args) {
  StringRef Name = StringRef(Layer.Name).drop_front(3);
  const Tensor *First = asTensor(Args.get(0, "input"));
  if (First && isAnyOf(Name, {"Identity", "Flatten", "Unflatten"}))
    return Name == "Identity"  ? First
           : Name == "Flatten" ? *viewTensor(*First, "flatten",
                                             withMembers(Layer, *First).rest())
                               : *viewTensor(*First, "unflatten", {});
  Arguments All = Args;
  if (cellsOf(tuple(Args.all())).empty())
    All.Positional.push_back(opaque());
  for (const auto &[Path, Parameter] : parametersOf(&Layer))
    All.Positional.emplace_back(Unknown{Parameter});
  TensorInfo Result;
  bool Keeps = Name.contains("Norm") || Name.contains("LU") ||
               isAnyOf(Name, {"Sigmoid", "Tanh", "Softmax", "Dropout",
                              "Dropout2d", "Dropout3d", "Hardtanh", "Hardswish",
                              "Hardsigmoid", "LogSoftmax", "Softplus", "Mish"});
  // A second argument sets the size of a transposed convolution.
  std::optional<ResultShape> Inferred = First && Args.all().size() == 1
                                            ? inferLayer(Layer, *First)
                                            : std::nullopt;
  if (Inferred)
    Result.Sizes = Inferred->Sizes;
  if (First && (Keeps || Name == "Linear") && Name != "GLU")
    Result.Sizes = sizesOf(*First);
  if (MaybeShape Table = operandSizes(Layer.find("weight"));
      Name == "Embedding" && First && sizesOf(*First) && Table) {
    Result.Sizes = sizesOf(*First);
    Result.Sizes->push_back(Table->back());
  }
  if (Name == "Linear" && Result.Sizes && !Result.Sizes->empty())
    Result.Sizes->back() = member(Layer, "out_features").Held.integer();
  if (First &&
      (Keeps || Name == "Linear" || Name.starts_with("Conv") ||
       Name.contains("Pool")) &&
      !Around.Narrows)
    Result.DType = First->DType;
  const Tensor *Made = applyOperator(Layer.Name, All, Result);
  if (Layer.Members.contains("*"))
    return sequenceResult(Layer, Args, *Made->Data);
  // It may return its indices too.
  return Name.contains("MaxPool") && !Inferred ? Value(Unknown{Made->Data})
                                               : Made;
}

} // namespace kassay::host
