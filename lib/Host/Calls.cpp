// Functions, classes, attributes and imports.

#include "Machine.h"
#include "llvm/ADT/StringExtras.h"

namespace kassay::host {

static ArrayRef<const Node *> parameters(const Closure &Function) {
  return ArrayRef(Function.Code->Kids).drop_front();
}

static bool isNative(const Closure &Function) {
  return std::holds_alternative<bool>(Function.Code->Payload);
}

static Arguments withFirst(Value First, Arguments Rest) {
  Rest.Positional.insert(Rest.Positional.begin(), First);
  return Rest;
}

Arguments Machine::evalArguments(ArrayRef<const Node *> Nodes) {
  Arguments Args;
  // After a list of unknown length, nothing has a known position.
  bool Adrift = false;
  for (const Node *N : Nodes) {
    bool Wrapped = N->Kind == Op::Keyword || N->Kind == Op::Star;
    Value V = eval(Wrapped ? *N->Kids[0] : *N);
    if (N->Kind == Op::Keyword && !N->Name.empty()) {
      Args.Keywords.emplace_back(N->Name, V);
      continue;
    }
    std::optional<Values> Items = Wrapped ? items(V) : Values{V};
    if (Items && N->Kind == Op::Keyword &&
        llvm::all_of(*Items, [](Value Key) { return Key.get<MappedText>(); })) {
      for (Value Key : *Items)
        Args.Keywords.emplace_back(Key.get<MappedText>()->text(),
                                   index(V, Key));
    } else if (Items && N->Kind != Op::Keyword && !Adrift) {
      llvm::append_range(Args.Positional, *Items);
    } else {
      escape(V);
      Args.Open = Adrift = true;
    }
  }
  return Args;
}

Value Machine::call(Value Callee, const Arguments &Args) {
  if (Exit != Flow::Next)
    return Unknown();
  if (const auto *Function = Callee.get<Closure>())
    return invoke(*Function, Args);
  if (const auto *Bound = Callee.get<Method>())
    return Bound->Function
               ? invoke(*Bound->Function, withFirst(Bound->Self, Args))
               : callMethod(*Bound, Args);
  if (const auto *Library = Callee.get<External>())
    return callExternal(Library->Name, Args);
  if (Object *Target = Callee.get<Object>())
    return callObject(*Target, Args);
  if (const auto *Several = Callee.get<Choice>())
    return split(*Several, [&](Value One) { return call(One, Args); });
  if (const auto *Launched = Callee.get<Kernel>()) {
    launchTriton(*Launched, Args);
    return None();
  }
  if (Callee.is<None>())
    Exit = Flow::Raise;

  List *Layers = Callee.get<List>();
  if (std::optional<Values> Items = Layers ? items(Callee) : std::nullopt) {
    Value Result = Args.get(0);
    for (Value Layer : *Items)
      Result = call(Layer, {{Result}});
    return Result;
  }
  escape(Callee);
  return escape(Args);
}

/// The Python type of \p V, if it is sure to be one that \p Kind refuses.
static StringRef refusedType(Value V, int64_t Kind) {
  if (Kind != TakesTensor && Kind != TakesInteger && Kind != TakesFloat)
    return "";
  if (V.is<None>())
    return "None";
  if (V.get<Tuple>() || V.get<List>())
    return "a sequence";
  if (V.get<MappedText>())
    return "a string";
  if (V.is<double>() && Kind != TakesFloat)
    return "a float";
  return V.integer() && Kind == TakesTensor ? "an int" : "";
}

bool Machine::checkBinding(const Closure &Function, const Arguments &Args) {
  ArrayRef<const Node *> Parameters = parameters(Function);
  auto Complain = [&](const std::string &Why) {
    std::vector<Note> Notes = {
        {Sources.resolve(Function.Code->Where), "it is declared here"}};
    if (Input.Native && !Input.Adapter)
      Notes.push_back({here(),
                       "--adapter names a Python file whose "
                       "forward(extension, model, *inputs) makes the call"});
    report(finding::Binding, format("'{0}' {1}", Function.Code->Name, Why),
           std::move(Notes));
    return false;
  };
  if (!Args.Keywords.empty())
    return Complain(format("is given the keyword '{0}', but was bound without "
                           "py::arg names",
                           Args.Keywords.front().first));
  if (!Args.Open && Args.Positional.size() != Parameters.size())
    return Complain(format("takes {0} arguments and is given {1}",
                           Parameters.size(), Args.Positional.size()));
  for (auto [Parameter, Given] : llvm::zip(Parameters, Args.Positional))
    if (StringRef Type =
            refusedType(Given, std::get<int64_t>(Parameter->Payload));
        !Type.empty())
      return Complain(format("is given {0} for '{1}'", Type,
                             StringRef(Parameter->Name).split('#').first));
  return true;
}

void Machine::bindParameters(const Closure &Function, const Arguments &Args) {
  size_t Next = 0;
  for (auto [Parameter, Default] :
       llvm::zip(parameters(Function), Function.Defaults)) {
    int64_t Kind = std::get<int64_t>(Parameter->Payload);
    Value Bound;
    if (Kind == RestPositional) {
      Arguments Rest = {
          ArrayRef(Args.Positional)
              .drop_front(std::min(Next, Args.Positional.size()))};
      Bound = Args.Open ? escape(Rest) : tuple(Rest.Positional);
    } else if (Kind == RestKeywords) {
      Arguments Rest;
      for (const auto &Keyword : Args.Keywords)
        if (llvm::none_of(parameters(Function), [&](const Node *P) {
              return P->Name == Keyword.first;
            }))
          Rest.Positional.push_back(
              tuple({text(Keyword.first), Keyword.second}));
      Bound = list(Args.Open ? escape(Rest) : tuple(Rest.Positional),
                   List::Dictionary);
    } else {
      Bound = Args.get(Kind == KeywordOnly ? Arguments::ByName : Next++,
                       StringRef(Parameter->Name).split('#').first, Default);
      if (Args.Open)
        escape(Default);
    }
    write(member(*Frames.back().Scope, Parameter->Name), Bound);
  }
}

Value Machine::invoke(const Closure &Function, const Arguments &Args) {
  // Recursion that the values do not end has shown its calls by then.
  auto Active = llvm::count_if(Frames, [&](const Frame &F) {
    return F.Function && F.Function->Code == Function.Code;
  });
  if (Active >= (isCertain() ? 32 : 2)) {
    escape(&Function);
    return escape(Args);
  }
  if (Function.Binds == Closure::Checked && !checkBinding(Function, Args)) {
    Exit = Flow::Raise;
    return Unknown();
  }

  size_t Mark = Journal.size();
  Frames.push_back({make<Object>(Object::Scope, "", Function.Scope), &Function,
                    Args.get(0)});
  // The scope's age is that of its first variable.
  member(*Frames.back().Scope, "%");
  bindParameters(Function, Args);
  eval(*Function.Code->Kids[0]);
  Frame Ended = Frames.back();
  Frames.pop_back();

  if (Exit == Flow::Next)
    Ended.Result =
        join(Ended.Result, isNative(Function) ? Value(Unknown()) : None());
  if (Exit != Flow::Raise || Ended.MayHaveReturned)
    Exit = Flow::Next;
  if (Ended.MayHaveReturned)
    weaken(Mark);
  LastReturn = Ended.ReturnedAt ? Ended.ReturnedAt : Function.Code->Where;
  return Ended.Result.is<Unset>() ? Unknown() : Ended.Result;
}

Value Machine::callObject(Object &Callee, const Arguments &Args) {
  if (Callee.Kind == Object::Layer)
    return applyOperator(Callee.Name, Args);
  if (Callee.Kind == Object::Instance)
    return call(attribute(&Callee, "__call__"), Args);
  if (Callee.Kind != Object::Class)
    return escape(Args);
  auto *Made = make<Object>(Object::Instance, Callee.Name, &Callee);
  write(member(*Made, "__class__"), &Callee);
  call(attribute(Made, "__init__"), Args);
  return Made;
}

/// A method that comes from a library's class, which is taken to be nn.Module
/// or autograd.Function.
Value Machine::callInherited(Object &Self, StringRef Name,
                             const Arguments &Args) {
  auto Own = [&](StringRef Wanted) {
    const auto *Found = attribute(&Self, Wanted).get<Method>();
    return !Found || Found->Function || Self.Kind == Object::Class;
  };
  const auto *Key = Args.get(0, "name").get<MappedText>();
  if (Name == "__call__" && Own("forward"))
    return call(attribute(&Self, "forward"), Args);
  if (Name == "apply" && Self.Kind == Object::Class)
    return call(attribute(&Self, "forward"),
                Self.Members.contains("setup_context")
                    ? Args
                    : withFirst(Unknown(), Args));
  if (Key && isAnyOf(Name, {"register_buffer", "register_parameter",
                            "add_module", "register_module", "__setattr__"})) {
    setAttribute(&Self, Key->text(), Args.get(1, "tensor"));
    return None();
  }
  if (isAnyOf(Name, {"to", "cuda", "eval", "train", "requires_grad_"}))
    return &Self;
  if (!isAnyOf(Name,
               {"__init__", "parameters", "named_parameters", "state_dict"}))
    escape(&Self);
  return escape(Args);
}

Value Machine::defineFunction(const Node &N) {
  Values Defaults;
  for (const Node *Parameter : ArrayRef(N.Kids).drop_front())
    Defaults.push_back(Parameter->Kids.empty() ? Unknown()
                                               : eval(*Parameter->Kids[0]));
  // A method does not see the names of its class's body.
  const Frame &Current = Frames.back();
  return make<Closure>(&N,
                       Current.Defining ? Current.Scope->Parent : Current.Scope,
                       Current.Defining, std::move(Defaults));
}

Value Machine::defineClass(const Node &N) {
  Values Bases = evalArguments(ArrayRef(N.Kids).drop_front()).Positional;
  auto *Class = make<Object>(Object::Class, N.Name, Frames.back().Scope,
                             std::move(Bases));
  Frames.push_back({.Scope = Class, .Defining = Class});
  eval(*N.Kids[0]);
  Frames.pop_back();
  return Class;
}

/// Unset if none of \p Classes, or of their bases, defines \p Name.
Value Machine::classAttribute(Value Self, ArrayRef<Value> Classes,
                              StringRef Name) {
  for (Value Base : Classes) {
    Object *Class = Base.get<Object>();
    if (!Class) {
      escape(Base);
      continue;
    }
    auto Found = Class->Members.find(Name);
    Value V = Found == Class->Members.end() ? Unset() : Found->second.Held;
    if (V.is<Unset>())
      V = classAttribute(Self, Class->Bases, Name);
    else if (const auto *Function = V.get<Closure>()) {
      Object *Of = Self.get<Object>();
      bool OnClass = !Of || Of->Kind == Object::Class;
      if (Function->Binds == Closure::OfClass)
        return make<Method>(OnClass ? Self : Of->Parent, Function);
      if (Function->Binds == Closure::Property && !OnClass)
        return invoke(*Function, {{Self}});
      if (Function->Binds == Closure::Plain && !OnClass)
        return make<Method>(Self, Function);
    }
    if (!V.is<Unset>())
      return V;
  }
  return Unset();
}

Value Machine::objectAttribute(Object &Base, StringRef Name) {
  if (Base.Kind == Object::Class || Base.Kind == Object::Instance) {
    auto Own = Base.Members.find(Name);
    if (Base.Kind == Object::Instance && Own != Base.Members.end() &&
        !Own->second.Held.is<Unset>())
      return Own->second.Held;
    Value Class = Base.Kind == Object::Class ? &Base : Base.Parent;
    if (Value Found = classAttribute(&Base, Class, Name); !Found.is<Unset>())
      return Found;
    escape(classAttribute(&Base, Class, "__getattr__"));
    return make<Method>(&Base, nullptr, Name.str());
  }
  if (auto Found = Base.Members.find(Name);
      Found != Base.Members.end() && !Found->second.Held.is<Unset>())
    return Found->second.Held;
  if (Base.Kind == Object::Extension && !Base.Members.contains("%open") &&
      !Name.starts_with("__")) {
    std::vector<StringRef> Exports;
    for (const auto &[Export, Member] : Base.Members)
      Exports.push_back(Export);
    report(finding::Binding,
           format("the extension{0} does not export '{1}'; it exports {2}",
                  Input.Native ? "" : " '" + Base.Name + "'", Name,
                  Exports.empty() ? "nothing" : llvm::join(Exports, ", ")));
    Exit = Flow::Raise;
  }
  return make<Method>(&Base, nullptr, Name.str());
}

Value Machine::attribute(Value Base, StringRef Name) {
  if (Exit != Flow::Next)
    return Unknown();
  if (Object *Owner = Base.get<Object>())
    return objectAttribute(*Owner, Name);
  if (const auto *T = Base.get<TensorInfo>())
    return tensorAttribute(*T, Name);
  if (const auto *Library = Base.get<External>())
    return external(Library->Name + "." + Name);
  if (const auto *Several = Base.get<Choice>())
    return split(*Several, [&](Value One) { return attribute(One, Name); });
  if (const auto *Text = Base.get<MappedText>(); Text && Name == "parent")
    return callExternal("os.path.dirname", {{Base}});

  const auto *Bound = Base.get<Method>();
  if (Bound && Bound->Name == "%super") {
    const Values &Pair = Bound->Self.get<Tuple>()->Items;
    Value Found = classAttribute(Pair[1], Pair[0].get<Object>()->Bases, Name);
    return Found.is<Unset>() ? make<Method>(Pair[1], nullptr, Name.str())
                             : Found;
  }
  if (Bound || Base.get<Closure>() || Base.get<Kernel>())
    return escape(Arguments{{Base}});
  return Base.is<Unknown>() ? Base : make<Method>(Base, nullptr, Name.str());
}

void Machine::setAttribute(Value Base, StringRef Name, Value New) {
  if (Object *Owner = Base.get<Object>())
    return write(member(*Owner, Name), New);
  if (const auto *Several = Base.get<Choice>()) {
    split(*Several,
          [&](Value One) { return setAttribute(One, Name, New), None(); });
    return;
  }
  if (const auto *T = Base.get<TensorInfo>(); T && T->Storage && Name == "data")
    Reshaped.insert(*T->Storage);
  escape(New);
}

Value Machine::import(StringRef Name) {
  StringRef Top = Name.split('.').first;
  if (isAnyOf(Top, {"cupy", "numba", "tilelang", "cutlass", "cuda", "pycuda",
                    "ctypes", "cffi", "warp", "helion", "taichi", "tvm"}))
    gap(format("code that is reached through '{0}' is not analysed", Top));
  if (auto Known = Modules.find(Name); Known != Modules.end())
    return Known->second;
  const Node *Code = World.importModule(Name);
  if (!Code)
    return external(Name);
  auto *Scope = make<Object>(Object::Scope, Name.str());
  Modules[Name.str()] = Scope;
  return runModule(*Code, Name, Scope);
}

} // namespace kassay::host
