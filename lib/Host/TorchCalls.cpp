// torch's functions and methods, in both languages, by what they do to
// contents.

#include "Layouts.h"
#include "Machine.h"

namespace kassay::host {

/// Whether a cast to a narrow type loses anything. A mask's 0 and 1 are exact.
static bool rounds(StringRef From, StringRef To) {
  return isNarrow(To) && From != "bool" &&
         (!isNarrow(From) || elementBits(To) < elementBits(From));
}

static constexpr size_t MaxOperators = 4096;

void Machine::recordOperator(const llvm::Twine &Name, const Arguments &Args,
                             const TensorInfo &Result) {
  if (Out.Events.Operators.size() >= MaxOperators || Exit != Flow::Next)
    return;
  Operator Applied = {Name.str(), here(), {}, Result, isCertain()};
  for (Value Arg : Args.Positional)
    if (const auto *T = Arg.get<Tensor>())
      Applied.Inputs.push_back(*T);
  Out.Events.Operators.push_back(std::move(Applied));
}

/// Whether the operator leaves nothing of its tensor operand.
static bool erases(StringRef Name, const Arguments &Args) {
  constexpr double Negligible = 1e-20;
  if (isAnyOf(Name, {"-", "sub"}))
    return Args.get(0).get<Tensor>() && Args.get(0) == Args.get(1);
  return isAnyOf(Name, {"*", "mul", "multiply"}) &&
         llvm::any_of(Args.Positional, [](Value V) {
           return V.number() && std::abs(*V.number()) < Negligible;
         });
}

Transfer Machine::transferOf(StringRef Name, const Arguments &Args) {
  Name.consume_back("_");
  Transfer T = {{.Kind = Step::Library,
                 .Name = Name.str(),
                 .Where = Where,
                 .Provider = "aten"},
                cellsOf(tuple(Args.all()))};
  if (isAnyOf(Name, {"zero", "fill"}) || erases(Name, Args)) {
    T.Does.Kind = Step::Constant;
    T.Reads = Name == "fill" ? cellsOf(Args.get(1)) : std::vector<Cell *>();
  } else if (isAnyOf(Name, {"copy", "clone", "contiguous", "to", "cpu",
                            "index_put", "set", "tensor", "as_tensor",
                            "from_numpy", "scalar_tensor", "complex"})) {
    T.Does.Kind = Step::Move;
  } else if (llvm::any_of(Args.all(), [&](Value V) { return holdsCode(V); })) {
    T.Does.Kind = Step::Opaque;
  } else if (Name == "_int_mm") {
    T.Does.Narrows = Where;
    T.Does.Bits = 8;
  } else if (Name.contains("linear") || Name.contains("Linear") ||
             Name.contains("onv") || Name.contains("mm") ||
             isAnyOf(Name, {"@", "matmul", "einsum",
                            "scaled_dot_product_attention"})) {
    T.Does.Narrows = Around.Narrows;
  }
  // An address that is kept as data can be written through unseen.
  forEachPart(tuple(Args.Positional),
              [&](Value Part) { Lost |= Part.get<Pointer>() != nullptr; });
  // What a search has found is no cell's.
  for (Value Arg : Args.Positional)
    if (Arg.get<External>())
      T.Does.From.push_back(dataOf(Arg));
  return T;
}

/// The strides that a copy of \p T, or a tensor like it, is known to keep:
/// those of one that is only permuted.
static std::optional<Shape> keptStrides(const Tensor *T,
                                        const Arguments &Args) {
  if (!T || Args.Positional.size() != 1 ||
      !Args.get(Arguments::ByName, "memory_format").is<None>() || !spanOf(*T) ||
      spanOf(*T) != elementCount(*T))
    return std::nullopt;
  return T->Strides;
}

const Tensor *Machine::applyOperator(const llvm::Twine &Name,
                                     const Arguments &Args, TensorInfo Result) {
  escape(tuple(Args.all()));
  recordOperator(Name, Args, Result);
  Transfer T = transferOf(Name.str(), Args);
  T.Into = newCell(nullptr, /*MayBeTensor=*/true);
  T.Replaces = true;
  apply(T);
  noteUse(tuple(Args.all()));
  // A result takes its layout and its device from its operands.
  bool IsPacked = !ChangesFormats &&
                  Args.get(Arguments::ByName, "memory_format").is<None>();
  forEachPart(tuple(Args.all()), [&](Value Part) {
    IsPacked &= Part.get<Tensor>()
                    ? isContiguous(*Part.get<Tensor>())
                    : !cellOf(Part) || !cellOf(Part)->MayBeTensor ||
                          cellOf(Part)->Parameter;
  });
  if ((IsPacked && !T.Does.Name.ends_with("attention")) ||
      isAnyOf(T.Does.Name,
              {"@", "matmul", "mm", "bmm", "addmm", "linear", "nn.Linear"}))
    Result.Strides = contiguousStrides(Result.Sizes);
  else if (T.Does.Name == "clone" && Result.Sizes)
    Result.Strides = keptStrides(Args.get(0).get<Tensor>(), Args);
  Residence In = residenceOf(Args.get(0));
  if (Result.Sizes)
    allocate(Result, *T.Into, Provenance::Operator,
             T.Does.Name == "cpu"      ? Residence::Host
             : T.Does.Name == "tensor" ? residenceAsked(Args, Residence::Host)
             : In == Residence::Device ? In
                                       : Residence::Unknown);
  return make<Tensor>(std::move(Result), T.Into);
}

Value Machine::applyInPlace(StringRef Name, const Tensor &Target,
                            const Arguments &Args) {
  recordOperator(Name, Args, Target);
  Transfer T = transferOf(Name, Args);
  T.Into = Target.Data;
  T.Does.InPlace = true;
  // A parameter stays one, whatever the constructor fills it with.
  if (!CallNumber && llvm::any_of(reachable(Target.Data, {&Cell::Into}),
                                  [](Cell *C) { return C->Parameter; }))
    T.Reads.push_back(Target.Data);
  if (const Step *Old = Target.Data->content(); Old && !Old->HasInput)
    Out.Flow.ForeignWrites.emplace_back(Where, Old);
  T.Replaces = Target.IsWhole && Name != "index_put_";
  if (const auto *From = Args.get(0).get<Tensor>();
      Name == "copy_" && rounds(From ? From->DType : "", Target.DType))
    T.Does.Narrows = Where;
  apply(T);
  return &Target;
}

static bool isRounded(const Step &S) {
  return S.Name == "round" || (S.Name == "clamp" && !S.From.empty() &&
                               S.From.front()->Name == "round");
}

/// These return the tensor itself if it already is what they ask for.
Value Machine::convertTensor(const Tensor &T, StringRef Name,
                             const Arguments &Args) {
  TensorInfo Result = {std::nullopt, sizesOf(T), std::nullopt, T.DType};
  if (Name == "contiguous" && Args.get(0, "memory_format").is<None>()) {
    if (isContiguous(T))
      return &T;
    Result.Strides = contiguousStrides(Result.Sizes);
  } else if (const auto *Other = Args.get(0, "other").get<Tensor>()) {
    Result.DType = Other->DType;
  } else if (Name != "contiguous") {
    // type() also takes such as torch.HalfTensor.
    Result.DType = isAnyOf(Name, {"to", "type", "toType", "type_as"})
                       ? chosenDType(Args, Name == "to" ? T.DType : "")
                       : dtypeNamed("torch." + Name.str()).str();
  }
  bool KeepsFormat =
      Args.get(Name == "contiguous" ? 0 : Arguments::ByName, "memory_format")
          .is<None>() &&
      (Name == "contiguous" || !hasNativeFormats());
  if (KeepsFormat && isContiguous(T))
    Result.Strides = contiguousStrides(Result.Sizes);
  // Moved to the device that it is on, it stays what it is.
  bool Stays = Name != "to" || llvm::all_of(Args.all(), [&](Value V) {
                 return V.get<External>() || V.is<bool>() || V.is<None>() ||
                        (V.get<Tensor>() && residenceOf(V) != Residence::Host);
               });
  if (Stays && KeepsFormat && Name != "contiguous" && !T.DType.empty() &&
      Result.DType == T.DType && residenceOf(&T) == Residence::Device)
    Result = layoutOf(T);
  recordOperator(Name, {{&T}}, Result);
  bool Narrows = rounds(T.DType, Result.DType);
  // Rounded values in a byte are quantised; a mask or an index is not.
  Narrows |= StringRef(Result.DType).ends_with("int8") && T.Data->content() &&
             isRounded(*T.Data->content());
  Cell *Made = newCell(nullptr, /*MayBeTensor=*/true);
  apply({{.Name = Name.str(),
          .Where = Where,
          .Narrows = Narrows ? Where : Loc(),
          .Bits = elementBits(Result.DType)},
         {T.Data},
         Made,
         /*Replaces=*/true});
  if (!Narrows &&
      (T.DType.empty() || Result.DType.empty() || T.DType == Result.DType))
    alias(*Made, *T.Data);
  if (!Result.Storage && Result.Sizes) {
    Residence In = residenceOf(&T);
    allocate(Result, *Made, Provenance::Operator,
             Stays && (In == Residence::Device || Name == "contiguous")
                 ? In
                 : Residence::Unknown);
    if (Storage *From = storageOf(T), *To = storageOf(Result);
        From && To &&
        (Result.DType == T.DType || elementBits(Result.DType) >= 32) &&
        From->Most <= INT32_MAX)
      std::tie(To->Least, To->Most) = std::tie(From->Least, From->Most);
  }
  return make<Tensor>(Result, Made, T.IsWhole);
}

/// torch takes NumPy's names too. Nothing if there is none among \p Args.
static std::optional<Arguments> withTorchKeywords(const Arguments &Args) {
  std::optional<Arguments> Renamed;
  for (auto [Place, Keyword] : llvm::enumerate(Args.Keywords))
    if (isAnyOf(Keyword.first, {"axis", "keepdims"})) {
      if (!Renamed)
        Renamed = Args;
      Renamed->Keywords[Place].first =
          Keyword.first == "axis" ? "dim" : "keepdim";
    }
  return Renamed;
}

Value Machine::callTensorMethod(const Tensor &T, StringRef Name,
                                const Arguments &Args) {
  if (std::optional<Arguments> Renamed = withTorchKeywords(Args))
    return callTensorMethod(T, Name, *Renamed);
  // The function of that name copies an image's patches.
  if (Name == "unfold")
    Name = "%unfold";
  for (auto Model : {&Machine::queryTensor, &Machine::viewTensor})
    if (Modelled Result = (this->*Model)(T, Name, Args))
      return *Result;
  if (Name.consume_front("new_")) {
    Arguments Made = Args;
    // C++'s options follow the sizes, and may leave the device to the tensor.
    llvm::erase_if(Made.Keywords, [](const auto &Keyword) {
      return Keyword.second.template is<None>();
    });
    if (!inNativeCode() || Args.Positional.size() <= (Name == "full" ? 2U : 1U))
      Made.Keywords.emplace_back("dtype",
                                 callTensorMethod(T, "scalar_type", {}));
    Made.Keywords.emplace_back("device", &T);
    return callTorch(Name, Made);
  }
  if (Name == "expect_contiguous")
    return convertTensor(T, "contiguous", Args);
  if (Name == "as_subclass") {
    const auto *Class = Args.get(0, "cls").get<External>();
    if (!Class || Class->Name != "torch.Tensor")
      return attach(&T, "a subclass of Tensor");
    cellOf(&T)->Attached.reset();
    return &T;
  }
  if (isAnyOf(Name, {"contiguous", "to", "type", "toType", "type_as"}) ||
      !dtypeNamed("torch." + Name.str()).empty())
    return convertTensor(T, Name, Args);
  if (isAnyOf(Name, {"item", "tolist", "numpy", "cpu"}) && Around.Stream)
    await(Unknown{Around.Stream});
  if (isAnyOf(Name, {"item", "tolist"}))
    return computed(Value(&T), "item");
  Arguments All = withFirst(&T, Args);
  // It may be no tensor, but a module that could not be followed.
  if (const Step *Content = T.Data->content();
      Content && Content->Kind == Step::Opaque && !Content->HasInput &&
      isAddress(tuple(Args.all())))
    return callUnknown(tuple(All.all()));
  if (!Name.ends_with("_") || Name.starts_with("__"))
    return callTorch(Name == "numpy" ? "cpu" : Name, All);
  bool Reshapes = Name.contains("squeeze") || Name.starts_with("resize") ||
                  isAnyOf(Name, {"t_", "transpose_", "swapaxes_", "swapdims_",
                                 "as_strided_"});
  if (T.Storage && (Reshapes || Name == "set_"))
    Reshaped.insert(*T.Storage);
  if (Reshapes)
    return &T;
  return applyInPlace(Name, T, Name == "copy_" ? Args : All);
}

/// Where a new tensor is. Only in a call is the default known, since the
/// harness moves a model after it is made.
Residence Machine::residenceAsked(const Arguments &Args, Residence Default) {
  Value Device = Args.get(Arguments::ByName, "device");
  if (InProblem)
    return Residence::Device;
  if (Device.get<Tensor>())
    return residenceOf(Device) == Residence::Device ? Residence::Device
                                                    : Residence::Unknown;
  bool IsSure = CallNumber && !ChangesDevice && !Args.Open &&
                Args.get(Arguments::ByName, "pin_memory").is<None>();
  return Device.is<None>() && (IsSure || Default != Residence::Host)
             ? Default
             : Residence::Unknown;
}

Machine::Modelled Machine::makeTensor(StringRef Name, const Arguments &Args) {
  const auto *First = Args.get(0, "input").get<Tensor>();
  StringRef Maker = Name;
  bool Like = Maker.consume_back("_like");
  bool Sized =
      isAnyOf(Maker, {"empty", "zeros", "ones", "full", "rand", "randn"});
  if (!Sized && !isAnyOf(Maker, {"empty_strided", "arange", "linspace", "eye",
                                 "randint", "randperm"}))
    return std::nullopt;
  // In C++ the sizes are one argument and the options the next.
  Value Given = Args.get(0, "size");
  bool Spread = !inNativeCode() && Maker != "full" &&
                !Args.Positional.empty() && !items(Given) &&
                !Args.Positional.back().get<External>();
  std::optional<Shape> Sizes =
      Like                  ? (First ? sizesOf(*First) : std::nullopt)
      : Args.Open || !Sized ? std::nullopt
                            : toShape(Spread ? tuple(Args.Positional) : Given);
  // Its sizes follow one bound or two.
  if (Maker == "randint" && !Like && !Args.Open)
    for (Value Last : {Args.get(2, "size"), Args.get(1)})
      if (!Sizes && items(Last))
        Sizes = toShape(Last);
  bool Empty = Maker.starts_with("empty");
  StringRef Default = Like && First ? StringRef(First->DType)
                      : InProblem && Maker.starts_with("rand") && Sized
                          ? "float32"
                          : "";
  Tensor Made = *newTensor(
      Empty ? Provenance::Uninitialized : Provenance::Operator, Sizes,
      chosenDType(Args, Default),
      {.Kind = Empty && !hasNoElements(Sizes) ? Step::Uninitialized
                                              : Step::Constant,
       .Name = Name.str(),
       .From = {Maker == "full" ? dataOf(Args.get(1, "fill_value")) : nullptr}},
      residenceAsked(Args, Like ? residenceOf(Args.get(0, "input"))
                                : Residence::Host));
  if (!Args.get(Arguments::ByName, "memory_format").is<None>() ||
      hasNativeFormats() || (Like && !(First && isContiguous(*First))))
    Made.Strides.reset();
  if (std::optional<Shape> Kept = keptStrides(First, Args);
      Kept && Like && Sizes)
    Made.Strides = Kept;
  if (Storage *Drawn = storageOf(Made); Drawn && Name == "randint") {
    bool HasLow = Args.get(1, "high").integer() && !items(Args.get(1));
    HasLow &= Args.get(0, "low").integer().has_value();
    Drawn->Least = HasLow ? Args.get(0, "low").integer() : 0;
    Drawn->Most =
        arithmetic("-", Args.get(HasLow, "high"), int64_t(1)).integer();
    if (!items(Args.get(HasLow + 1, "size")) || !(Drawn->Most >= Drawn->Least))
      Drawn->Most.reset();
    if (Args.get(Arguments::ByName, "dtype").is<None>() && !inNativeCode())
      Made.DType = "int64";
  }
  recordOperator(Name, Args, Made);
  return make<Tensor>(Made);
}

/// The operator \p Name for each tensor of the lists in \p Args.
Value Machine::callForEach(StringRef Name, const Arguments &Args) {
  std::optional<Values> Firsts = items(Args.get(0));
  if (!Firsts)
    return callUnknown(tuple(Args.all()));
  Values Results;
  for (size_t I = 0; I < Firsts->size(); ++I) {
    Arguments Own = Args;
    for (Value &Operand : Own.Positional)
      if (std::optional<Values> All = items(Operand); All && I < All->size())
        Operand = (*All)[I];
    Value First = Own.get(0);
    Results.push_back(asTensor(First)
                          ? callTensorMethod(*asTensor(First), Name, Own.rest())
                          : callUnknown(tuple(Own.all())));
  }
  return tuple(std::move(Results));
}

Value Machine::callTorch(StringRef Name, const Arguments &Args) {
  const Tensor *First = asTensor(Args.get(0, "input"));
  ChangesDevice |= Name.starts_with("set_default_");
  if (Name == "cuda.is_available")
    return true;
  if (Name == "nn.Parameter" || Name == "nn.parameter.Parameter") {
    Tensor Made = *newParameter(First ? sizesOf(*First) : std::nullopt,
                                dataOf(Args.get(0, "data")));
    if (First)
      alias(*Made.Data, *First->Data);
    if (First && !isContiguous(*First))
      Made.Strides = First->Strides;
    return make<Tensor>(Made);
  }
  if (StringRef Type = Name;
      Type.consume_front("nn.") && !Type.empty() && isupper(Type[0])) {
    // A container whose contents are not known.
    if (Type == "Sequential" || Type.ends_with("List") ||
        Type.ends_with("Dict") || Type == "Module" || Type.contains('.'))
      return escape(Args);
    return makeLayer(Type, Args);
  }
  if (Name.ends_with("autocast")) {
    bool Narrows =
        truth(Args.get(Arguments::ByName, "enabled", true)) != false &&
        isNarrow(chosenDType(Args, "float16"));
    return Narrows ? handle(Cell::Autocast) : external("%identity");
  }
  if (Name == "Tensor" &&
      llvm::all_of(Args.Positional, [](Value V) { return V.integer(); }))
    return callTorch("empty",
                     {{tuple(Args.Positional.empty() ? Values{int64_t(0)}
                                                     : Args.Positional)},
                      Args.Keywords,
                      Args.Open});
  for (auto [Axes, Spreads] :
       llvm::enumerate(std::array{"._single", "._pair", "._triple"}))
    if (Value Given = Args.get(0);
        Name.ends_with(Spreads) && (Given.integer() || items(Given)))
      return tuple(items(Given).value_or(Values(Axes + 1, Given)));
  if (Name.starts_with("Tensor._make_"))
    return attach(cellOf(Args.get(1)) ? Args.get(1) : opaque(),
                  "a subclass of Tensor");
  if (Name.ends_with("checkpoint.checkpoint")) {
    Arguments Passed = Args.rest();
    llvm::erase_if(Passed.Keywords, [](const auto &Keyword) {
      return isAnyOf(Keyword.first,
                     {"use_reentrant", "preserve_rng_state", "context_fn",
                      "determinism_check", "debug", "early_stop"});
    });
    return call(Args.get(0), Passed);
  }
  if (StringRef Each = Name; Each.consume_front("_foreach_"))
    return callForEach(Each, Args);
  if (Name.consume_front("ops."))
    return callRegistered(Name, Args);
  if (Modelled Made = makeTensor(Name, Args))
    return *Made;
  if (First && !First->Data->Parameter && Name.starts_with("nn.init.") &&
      (Name.contains("uniform") || Name.contains("normal")))
    apply({{Step::Constant, "random"}, {}, First->Data});
  if (Name.starts_with("nn.init.") || Name.starts_with("cuda.") ||
      Name.starts_with("backends.") || Name == "is_tensor")
    return Args.get(0).get<Closure>() ? escape(Args) : Unknown();
  if (Name == "device") {
    const auto *Type = Args.get(0, "type").get<MappedText>();
    return Type && Type->text() == "cpu" ? Args.get(0, "type")
                                         : external("%device");
  }
  for (StringRef Prefix : {"nn.functional.", "Tensor.", "_C._nn.", "native."})
    Name.consume_front(Prefix);
  if (std::optional<Arguments> Renamed = withTorchKeywords(Args))
    return callTorch(Name, *Renamed);
  if (Name.starts_with("return_types."))
    return Args.get(0);
  if (Name == "asarray")
    return callTorch("as_tensor", Args);
  if (Modelled Result = viewSeveral(Name, Args))
    return *Result;
  if (Name == "from_blob")
    return make<Tensor>(
        TensorInfo(),
        cellOf(Args.get(0)) ? cellOf(Args.get(0)) : cellOf(opaque()), false);
  if (First)
    for (auto Model : {&Machine::queryTensor, &Machine::viewTensor})
      if (Modelled Result = (this->*Model)(*First, Name, Args.rest()))
        return *Result;

  bool OutFirst = Name.consume_back("_out");
  if (const Tensor *Target =
          OutFirst ? First : asTensor(Args.get(Arguments::ByName, "out"))) {
    Arguments Operands = OutFirst ? Args.rest() : Args;
    llvm::erase_if(Operands.Keywords,
                   [](const auto &Keyword) { return Keyword.first == "out"; });
    return applyInPlace(Name, *Target, Operands);
  }
  if (First && (Name.ends_with("_") ||
                truth(Args.get(Arguments::ByName, "inplace", false)) == true))
    return applyInPlace(Name, *First, Args);
  // With no tensor in sight, it may as well be a setting or a query.
  if (!dataOf(tuple(Args.all())) &&
      !isAnyOf(Name, {"tensor", "as_tensor", "scalar_tensor"}))
    return escape(Args);
  if (isAnyOf(Name, {"equal", "allclose"})) {
    recordOperator(Name, Args, {});
    return computed(Args.Positional, "==");
  }
  std::optional<ResultShape> Inferred = inferShape(Name, Args);
  if (Inferred && !Inferred->IsPair)
    return applyOperator(Name, Args, describeResult(*Inferred, Args));
  // It may be several tensors.
  Cell *Made = applyOperator(Name, Args)->Data;
  if (Inferred)
    Made->Paired = describeResult(*Inferred, Args);
  return Unknown{Made};
}

Value Machine::attach(Value Target, const llvm::Twine &What) {
  if (Cell *Own = cellOf(Target))
    Own->Attached = {Where, What.str()};
  return Target;
}

} // namespace kassay::host
