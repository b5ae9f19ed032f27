// Calls into the libraries of Python and of C++. What is not modelled returns
// an unknown value, and may call whatever it was given.

#include "Layouts.h"
#include "Machine.h"
#include <cmath>

namespace kassay::host {

static bool isCallable(Value V) {
  return V.get<Closure>() || V.get<Method>() || V.get<Object>() ||
         V.get<Kernel>();
}

Machine::Modelled Machine::callDecorator(StringRef Name,
                                         const Arguments &Args) {
  Value First = Args.get(0);
  const auto *Function = First.get<Closure>();
  if (Name == "triton.jit")
    return Function ? make<Kernel>(World.addKernel(Function->Code->Name,
                                                   Function->Code->Where),
                                   Function)
                    : external(Name);
  if (Function && isAnyOf(Name, {"staticmethod", "classmethod", "property",
                                 "functools.cached_property"})) {
    auto *Copy = make<Closure>(*Function);
    Copy->Binds = Name == "staticmethod"  ? Closure::Static
                  : Name == "classmethod" ? Closure::OfClass
                  : Name == "property"    ? Closure::Property
                                          : Closure::CachedProperty;
    return Copy;
  }
  if (Name == "functools.cache" || Name == "functools.lru_cache") {
    if (!Function)
      return isCallable(First) ? First : external(Name);
    auto *Copy = make<Closure>(*Function);
    Copy->IsMemoized = true;
    return Copy;
  }
  if (Name == "functools.partial")
    return make<Method>(tuple({First, tuple(Args.rest().Positional),
                               callExternal("dict", {{}, Args.Keywords})}),
                        nullptr, "%partial");
  if (Name == "dataclasses.dataclass") {
    if (Object *Class = First.get<Object>())
      write(member(*Class, "%dataclass"), true);
    return First.get<Object>() ? First : external(Name);
  }
  if (Name == "dataclasses.field")
    return Args.get(
        Arguments::ByName, "default",
        make<Method>(Args.get(Arguments::ByName, "default_factory", Unknown()),
                     nullptr, "%factory"));
  if (Name == "%context" || Name == "contextlib.suppress")
    return make<Method>(tuple(Args.Positional), nullptr,
                        Name == "%context" ? "%context" : "%suppress");
  if (Name == "triton.heuristics")
    return make<Method>(Args.get(0, "values", Unknown()), nullptr,
                        "%heuristics");
  // Which configurations a pruner leaves is not followed.
  if (Name == "triton.autotune")
    return make<Method>(Args.get(2, "prune_configs_by").is<None>() || Args.Open
                            ? Args.get(0, "configs", Unknown())
                            : Unknown(),
                        nullptr, "%autotune");
  if (Value Given = Args.get(0, "kwargs", Unknown());
      Name == "triton.Config" && items(Given)) {
    Values Entries;
    if (Value Warps = Args.get(1, "num_warps"); Warps.integer())
      Entries.push_back(tuple({text("num_warps"), Warps}));
    if (Value Hook = Args.get(Arguments::ByName, "pre_hook");
        Hook.get<Closure>())
      Entries.push_back(tuple({text("%pre_hook"), Hook}));
    for (Value Key : items(Given).value_or(Values()))
      Entries.push_back(tuple({Key, index(Given, Key)}));
    return list(tuple(std::move(Entries)), List::Dictionary);
  }
  if (Name == "triton.Config" || Name == "triton.language.constexpr")
    return Args.get(0, "kwargs", Unknown());
  if (Name == "functools.wraps")
    return external("%identity");
  if (isAnyOf(Name,
              {"%identity", "torch.library.wrap_triton", "torch.enable_grad",
               "torch.amp.custom_fwd", "torch.amp.custom_bwd",
               "torch.cuda.amp.custom_fwd", "torch.cuda.amp.custom_bwd",
               "contextlib.contextmanager", "torch.compile",
               "torch.compiler.disable", "torch._dynamo.disable",
               "torch.jit.script", "torch.jit.trace", "torch.jit.freeze",
               "torch.jit.optimize_for_inference", "torch.jit.ignore",
               "torch.no_grad", "torch.inference_mode"}))
    return isCallable(First) || First.get<List>() || First.get<Choice>() ||
                   First.get<External>() || cellOf(First)
               ? First
               : external("%identity");
  return std::nullopt;
}

Machine::Modelled Machine::callBuiltin(StringRef Name, const Arguments &Args) {
  Value First = Args.get(0);
  if (Name == "super") {
    const Frame &Current = Frames.back();
    Value Class =
        Args.get(0, "", Current.Function ? Current.Function->Owner : nullptr);
    if (Class.get<Object>())
      return make<Method>(tuple({Class, Args.get(1, "", Current.Self)}),
                          nullptr, "%super");
    return escape(Arguments{{Current.Self}});
  }
  if (Object *File = Args.get(Arguments::ByName, "file").get<Object>();
      Name == "print" && File && File->Kind == Object::File) {
    Value Line = joinText(Args.Positional, MappedText(" "));
    writeFile(File->Name,
              joinText({Line, Args.get(Arguments::ByName, "end", text("\n"))}),
              /*Appends=*/true);
  }
  if (Name == "id" && asTensor(First))
    return make<Pointer>(*asTensor(First));
  if (Name == "len" && asTensor(First))
    return callTensorMethod(*asTensor(First), "size", {{int64_t(0)}});
  if (Name == "type" && First.get<Object>() &&
      First.get<Object>()->Kind == Object::Instance)
    return First.get<Object>()->Parent;
  if (Name == "type" && Args.Positional.size() == 1 &&
      (First.get<Tensor>() || !handlesIn(First, {Cell::Event}).empty()))
    return external(First.get<Tensor>() ? "torch.Tensor" : "torch.cuda.Event");
  if (Name == "type" &&
      !handlesIn(First, {Cell::Stream, Cell::MainStream}).empty())
    return external("torch.cuda.Stream");
  if (Name.starts_with("ctypes.") &&
      (Name.ends_with("DLL") || Name.ends_with("LoadLibrary")))
    return record(Name, Args), external("ctypes.library");
  if (Name == "operator.methodcaller" && First.get<MappedText>() &&
      Args.Keywords.empty())
    return make<Method>(tuple(Args.Positional), nullptr, "%caller");
  if (Name == "hash" || Name.starts_with("hashlib.") || Name == "round")
    return computed(Args.Positional);
  if (isAnyOf(Name, {"copy.deepcopy", "copy.copy"}) && asTensor(First))
    return callTorch("clone", Args);
  if (isAnyOf(Name, {"collections.defaultdict", "collections.deque"}))
    return holder(tuple(Args.Positional));
  if (Name == "operator.attrgetter" && First.get<MappedText>())
    return make<Method>(First, nullptr, "%getter");
  if (Name == "iter" && !isAddress(First))
    return Unknown{
        newCell(step({.Name = "iter", .From = {dataOf(escape(Args))}}))};
  // An iterator that outlasts a call counts the calls.
  if (const Step *Source = Name == "next" ? dataOf(First) : nullptr;
      Source && Source->Name == "iter" && Source->Call < CallNumber)
    return escape(Arguments{
        {tuple(Args.all()),
         outside(Topic::Counter, "an iterator that moves on in each call")}});
  if (Name == "weakref.ref")
    return make<Method>(First, nullptr, "%referent");
  if (Name == "types.SimpleNamespace") {
    auto *Made = make<Object>(Object::Scope);
    for (const auto &[Member, Given] : Args.Keywords)
      write(member(*Made, Member), Given);
    return Made;
  }
  if (Name == "isinstance" && Args.get(1).get<External>()) {
    // Enough for the common `(k, k) if isinstance(k, int) else k`.
    StringRef Type = Args.get(1).get<External>()->Name;
    if (isAnyOf(Type, {"int", "tuple"}) &&
        (First.integer() || First.get<Tuple>()))
      return (Type == "int") == First.integer().has_value();
  }
  if (Name == "int" && !Args.get(1, "base").is<None>() && !Args.Open)
    return computed(Args.all());
  if (isAnyOf(Name, {"int", "float", "bool"}))
    return convert(First,
                   Name == "int"     ? "signed"
                   : Name == "float" ? "double"
                                     : Name,
                   64);
  if (Name == "str")
    return joinText(First);
  if (Name == "abs" && asTensor(First))
    return callTorch(Name, Args);
  if (const auto *Text = First.get<MappedText>();
      Text && Name == "textwrap.dedent")
    return dedent(*Text);
  if (isAnyOf(Name, {"min", "max"}) && Args.Keywords.empty() && !Args.Open) {
    Values Among = Args.Positional.size() == 1 ? items(First).value_or(Values())
                                               : Args.Positional;
    if (Among.empty() ||
        !llvm::all_of(Among, [](Value V) { return V.number(); }))
      return holdsCode(tuple(Args.Positional))
                 ? Modelled()
                 : computed(Args.Positional, Name);
    auto Less = [](Value A, Value B) { return A.number() < B.number(); };
    return Name == "min" ? *llvm::min_element(Among, Less)
                         : *llvm::max_element(Among, Less);
  }
  if (Name == SliceName)
    return make<Method>(tuple(Args.Positional), nullptr, Name.str());
  if (Name == "triton.next_power_of_2" && First.integer() >= 0)
    return int64_t(llvm::PowerOf2Ceil(*First.integer()));
  if (Name == "triton.cdiv")
    return unary("-", binary("//", unary("-", First), Args.get(1)));

  Name.consume_front("math.");
  if (std::optional<double> Real = First.number()) {
    if (isAnyOf(Name, {"sqrt", "sqrtf"}))
      return binary("**", *Real, 0.5);
    if (isAnyOf(Name, {"ceil", "ceilf", "floor", "floorf"}))
      return convert(Name.starts_with("ceil") ? std::ceil(*Real)
                                              : std::floor(*Real),
                     "signed", 64);
  }
  // These look at their arguments and call none.
  if (Name == "print")
    record(Name, Args);
  if (isAnyOf(Name, {"print", "isinstance", "callable", "id", "repr", "type"}))
    return Unknown();
  if (Name == "len" && !items(First)) {
    // What a list holds says nothing of its length, unless it grows.
    for (Cell *Part : reachable(cellsOf(First), {&Cell::Into}))
      if (Part->content() && Part->content()->About == Topic::Counter)
        return computed(Value(Unknown{Part}));
    return computed(First.get<List>() ? Value() : First);
  }
  return std::nullopt;
}

Value Machine::callExternal(StringRef Name, const Arguments &Args) {
  // The short names are what `import *` leaves.
  StringRef Short = Name;
  Short.consume_front("torch.utils.cpp_extension.");
  if (Short == "load_inline" || Short == "load")
    return loadExtension(Args, Short == "load_inline");
  // In C++ the type says what is a tensor, whatever else is known of it.
  if (Value Given = Args.get(0); Name == "%tensor")
    return Given.is<Unknown>() || Given.get<Method>()
               ? make<Tensor>(TensorInfo(),
                              cellOf(cellOf(Given) ? Given : opaque()),
                              cellOf(Given) && cellOf(Given)->Into.empty() &&
                                  !cellOf(Given)->IsHolder)
               : Given;
  if (Name == "%export")
    return exportFunction(Args);
  if (Triton &&
      (Name.starts_with("triton.language.") ||
       llvm::any_of(Args.all(), [&](Value V) { return isAddress(V); })))
    return callTriton(Name, Args);
  Name.consume_front("builtins.");
  for (auto Model :
       {&Machine::callStructFunction, &Machine::callConcurrent,
        &Machine::callFileFunction, &Machine::callNative,
        &Machine::callRegistrar, &Machine::callDecorator, &Machine::callBuiltin,
        &Machine::callContainerFunction, &Machine::callReflection})
    if (Modelled Result = (this->*Model)(Name, Args))
      return *Result;
  if (Name.contains(".register_module_"))
    record(Name, Args);
  if (Name.consume_front("torch."))
    return callTorch(Name, Args);
  record(Name, Args);
  ++Hazards;

  if (inNativeCode() && (isAnyOf(Name, {"swap", "exchange", "copy", "copy_n",
                                        "fill", "transform"}) ||
                         Name.ends_with("::swap")))
    mingle(Args.Positional);

  StringRef Top = Name.split('.').first;
  // What a DSL is given to compile is device code, and not to be followed as
  // Python.
  if (isAnyOf(Top, {"tilelang", "cutlass"}) && Args.get(0).get<Closure>())
    return opaque();

  // Any other package that is handed tensors computes with them.
  std::vector<Cell *> Tensors = cellsOf(tuple(Args.all()));
  llvm::erase_if(Tensors, [](Cell *C) { return !C->MayBeTensor; });
  if (Tensors.empty() || inNativeCode() || Top == Name ||
      Name.starts_with("%") ||
      isAnyOf(Top, {"collections", "itertools", "functools", "operator",
                    "triton", "math", "copy", "logging", "warnings",
                    "dataclasses", "contextlib", "os", "sys", "json"}))
    return escape(Args);
  Value Result = escape(Args);
  // The machine that checks need not have the well-known ones.
  if (!World.isInstalled(Top) &&
      !isAnyOf(Top,
               {"apex", "deep_gemm", "einops", "fla", "flash_attn",
                "flashinfer", "numpy", "scipy", "sgl_kernel", "torchvision",
                "transformer_engine", "transformers", "vllm", "xformers"}))
    gap(format("the module '{0}' is neither installed nor beside the file",
               Top));
  bool IsLibrary = !holdsCode(tuple(Args.all())) && Out.Gaps.empty();
  Step Does = {.Kind = IsLibrary ? Step::Library : Step::Opaque,
               .Name = Name.str(),
               .Provider = Top.str()};
  Cell *Made = newCell(nullptr, /*MayBeTensor=*/true);
  apply({Does, cellsOf(Result), Made, /*Replaces=*/true});
  for (Cell *Given : Tensors)
    if (!Given->Argument && !Given->Parameter)
      apply({Does, cellsOf(Result), Given, /*Replaces=*/false, /*Sure=*/false});
  return Unknown{Made};
}

Value Machine::callMethod(const Method &Callee, const Arguments &Args) {
  Value Self = Callee.Self;
  StringRef Name = Callee.Name;
  if (Name == "%getter")
    return attribute(Args.get(0), Self.get<MappedText>()->text());
  if (Name == "%caller") {
    Arguments Bound = {Self.get<Tuple>()->Items};
    return call(attribute(Args.get(0), Bound.get(0).get<MappedText>()->text()),
                Bound.rest());
  }
  if (Name == "%autotune" || Name == "%heuristics")
    return tune(Callee, Args.get(0));
  if (Name == "%setter" || Name == "%deleter") {
    auto *Property = make<Closure>(*Self.get<Closure>());
    if (Name == "%setter")
      Property->Setter = Args.get(0).get<Closure>();
    return Property;
  }
  if (Name == "%referent")
    return Self;
  // A generator's context may be a decorator too, which is not followed.
  if (Name == "%context")
    return call(opaque(), {{Self, tuple(Args.all())}});
  if (Name == "%partial") {
    const Values &Bound = Self.get<Tuple>()->Items;
    Arguments All = {*items(Bound[1]), Args.Keywords, Args.Open};
    llvm::append_range(All.Positional, Args.Positional);
    for (Value Key : items(Bound[2]).value_or(Values()))
      All.Keywords.emplace_back(Key.get<MappedText>()->text(),
                                index(Bound[2], Key));
    return call(Bound[0], All);
  }
  Arguments All = withFirst(Self, Args);
  if (Triton && cellOf(Self))
    return callTriton(Name, All);
  if (const auto *T = Self.get<Tensor>())
    return callTensorMethod(*T, Name, Args);
  if (const auto *Text = Self.get<MappedText>())
    return callStringMethod(*Text, Name, Args);
  if (List *Items = Self.get<List>())
    return callListMethod(*Items, Name, Args);
  if (Object *Owner = Self.get<Object>()) {
    if (Owner->Kind == Object::File)
      return callFileMethod(Owner->Name, Name, Args);
    return callInherited(*Owner, Name, Args);
  }
  // C++'s IntArrayRef and std::vector.
  if (Self.get<Tuple>() && isAnyOf(Name, {"size", "vec", "at"}))
    return Name == "vec"  ? Self
           : Name == "at" ? index(Self, Args.get(0))
                          : callExternal("len", {{Self}});
  if (Self.is<None>() && Name == "defined")
    return false;
  if (Modelled Result = Self.is<Unknown>() ? callHandleMethod(Self, Name, Args)
                                           : std::nullopt)
    return *Result;

  if (const auto *Text = usual(Self).get<MappedText>(); Text && cellOf(Self))
    return trace(Unknown(), {Self}, "", [&](const Values &) {
      return callStringMethod(*Text, Name, Args);
    });
  if (Name == "fetch_add" || Name == "fetch_sub")
    return outside(Topic::Counter, "a count that is kept in an atomic");
  if (Name.starts_with("register_") && holdsCode(tuple(Args.all())))
    rebind(Self, Name, Args.get(0));
  if (Name == "swap" || Name == "assign")
    mingle(All.Positional);
  // A container is searched by a key, and holds only what is put into it.
  if (isAnyOf(Name, {"find", "count", "contains", "at", "get", "end", "begin"}))
    return escape(Arguments{{Self, Name == "get" ? Args.get(1) : None()}});
  if (Name.starts_with("write") && cellOf(Self) && !cellOf(Self)->Words.empty())
    return callFileMethod(cellOf(Self)->Words, Name, Args);
  if (Cell *Own = cellOf(Self); Own && Own->IsHolder) {
    if (isAnyOf(Name, {"push_back", "emplace_back", "emplace", "insert",
                       "insert_or_assign", "try_emplace", "append", "reset",
                       "store"}) &&
        !Args.Positional.empty())
      return absorb(Self, Name == "try_emplace" ? Args.get(1)
                                                : Args.Positional.back()),
             Self;
  }
  // An object that is not known may write the memory that it is handed. A hash
  // does not.
  if (!inNativeCode() && Name != "update" &&
      !(cellOf(Self) && cellOf(Self)->IsHolder) && isAddress(tuple(Args.all())))
    return callUnknown(tuple(All.all()));
  Lost |= Name.contains("launch") || Name == "run";
  if (const Step *Old = dataOf(Self);
      Old && Name.ends_with("_") && !Name.starts_with("_"))
    Out.Flow.ForeignWrites.emplace_back(Where, Old);
  return escape(All);
}

} // namespace kassay::host
