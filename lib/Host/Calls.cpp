// Functions, classes and imports.

#include "Machine.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SaveAndRestore.h"

namespace kassay::host {

static bool derivesFrom(const Object &Class,
                        std::initializer_list<StringRef> Names) {
  return llvm::any_of(Class.Bases, [&](Value Base) {
    return Base.get<External>() && isAnyOf(Base.get<External>()->Name, Names);
  });
}

static ArrayRef<const Node *> parameters(const Closure &Function) {
  return Function.Code->parameters();
}

static bool isNative(const Closure &Function) {
  return std::holds_alternative<bool>(Function.Code->Payload);
}

bool Machine::inNativeCode() const {
  return Frames.back().Function && isNative(*Frames.back().Function);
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
      Args.Open = Adrift = true;
      // It stays in sight, under no parameter's name.
      if (Value Lump = escape(Arguments{{V}}); cellOf(Lump))
        Args.Keywords.emplace_back("*", Lump);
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
  if (const auto *Target = Callee.get<Kernel>())
    return launchTriton(*Target, Args);
  if (Callee.is<None>())
    Exit = Flow::Raise;

  if (const auto *Function = Args.get(0).get<Closure>();
      Function && !handlesIn(Callee, {Cell::Autocast}).empty()) {
    auto *Copy = make<Closure>(*Function);
    Copy->Narrows = Where;
    return Copy;
  }
  List *Layers = Callee.get<List>();
  if (std::optional<Values> Items = Layers ? items(Callee) : std::nullopt) {
    Value Result = Args.get(0);
    for (Value Layer : *Items)
      Result = call(Layer, {{Result}});
    return Result;
  }
  ++Hazards;
  Value All = tuple(withFirst(Callee, Args).all());
  bool HasMemory = llvm::any_of(
      cellsOf(All), [](Cell *C) { return C->MayBeTensor || C->IsHolder; });
  return HasMemory || holdsCode(Callee) ? callUnknown(All)
                                        : escape(Arguments{{All}});
}

Value Machine::callUnknown(Value Operands) {
  escape(Operands);
  Lost |= holdsCode(Operands);
  std::vector<Cell *> Given = cellsOf(Operands);
  Cell *Made = newCell(nullptr, /*MayBeTensor=*/true);
  apply({{Step::Opaque}, Given, Made, /*Replaces=*/true});
  for (Cell *Into : Given)
    if (Into->MayBeTensor || Into->IsHolder || !Into->Into.empty())
      apply({{Step::Opaque}, Given, Into, /*Replaces=*/false, /*Sure=*/false});
  return Unknown{Made};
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
  if (!Args.Keywords.empty() && Args.Keywords.front().first != "*")
    return Complain(format("is given the keyword '{0}', but was bound without "
                           "py::arg names",
                           Args.Keywords.front().first));
  if (!Args.Open && Args.Positional.size() != Parameters.size())
    return Complain(format("takes {0} arguments and is given {1}",
                           Parameters.size(), Args.Positional.size()));
  for (auto [Parameter, Given] : llvm::zip(Parameters, Args.Positional))
    if (StringRef Type = refusedType(Given, Parameter->binding());
        !Type.empty())
      return Complain(format("is given {0} for '{1}'", Type,
                             StringRef(Parameter->Name).split('#').first));
  return true;
}

void Machine::bindParameters(const Closure &Function, const Arguments &Args) {
  size_t Next = 0;
  for (auto [Parameter, Default] :
       llvm::zip(parameters(Function), Function.Defaults)) {
    ParameterKind Kind = Parameter->binding();
    Value Bound;
    if (Kind == RestPositional) {
      Arguments Rest = {
          ArrayRef(Args.Positional)
              .drop_front(std::min(Next, Args.Positional.size()))};
      if (Args.Open)
        Rest.Positional.push_back(Args.get(Arguments::ByName));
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
      // A TypeError, which a handler is there to catch.
      else if (Guarded && !Triton && !isNative(Function) &&
               Parameter->Kids.empty() &&
               Args.get(Kind == KeywordOnly ? Arguments::ByName : Next - 1,
                        Parameter->Name, Unset())
                   .is<Unset>())
        Exit = Flow::Raise;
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

  if (Function.IsMemoized)
    return invokeMemoized(Function, Args);
  Hazards += Function.Binds == Closure::Checked;
  size_t Mark = Journal.size();
  auto *Scope = make<Object>(Object::Scope, "", Function.Scope);
  Frames.push_back(
      {Scope, &Function, Args.get(0), nullptr, Mark, Branches.size()});
  // The scope's age is that of its first variable.
  Slot &Result = member(*Scope, "%");
  // A guard's stream lasts no longer than its function.
  Cell *Stream = Around.Stream;
  llvm::SaveAndRestore Cast(Around.Narrows, Function.Narrows ? Function.Narrows
                                                             : Around.Narrows);
  bindParameters(Function, Args);
  eval(*Function.Code->Kids[0]);
  if (Exit < Flow::Return)
    leave(isNative(Function) ? Value(Unknown()) : None(),
          /*FromStatement=*/false);
  Frame Ended = std::move(Frames.back());
  Frames.pop_back();
  Around.Stream = isNative(Function) ? Stream : Around.Stream;
  if (Ended.Returns.empty())
    return Unknown();

  Exit = Flow::Next;
  undo(Mark);
  Writes After = std::move(Ended.Returns.back().first);
  for (auto &[State, Test] : llvm::reverse(llvm::drop_end(Ended.Returns)))
    After = meet(std::move(State), std::move(After), Test);
  redo(After);
  LastReturn = Ended.ReturnedAt ? Ended.ReturnedAt : Function.Code->Where;
  return Result.Held;
}

void Machine::leave(Value Result, bool FromStatement) {
  Frame &Current = Frames.back();
  if (Exit > Flow::Break || !Current.Function)
    return;
  ArrayRef<Condition> Inside = ArrayRef(Branches).drop_front(Current.Branch);
  Condition Test =
      Inside.size() == 1
          ? Inside.front()
          : Condition{.Where = Inside.empty() ? Where : Inside.back().Where};
  for (const Condition &One : Inside) {
    Test.Guard = merge({Test.Guard, One.Guard});
    Test.Usual = One.Usual == 1U ? 1 : Test.Usual;
  }
  Writes State = changesSince(Current.Mark);
  State[&member(*Current.Scope, "%")] = Result;
  Current.Returns.emplace_back(std::move(State), Test);
  if (FromStatement)
    Current.ReturnedAt = Where;
}

/// functools' caches, which know a tensor by its identity.
Value Machine::invokeMemoized(const Closure &Function, const Arguments &Args) {
  Closure Plain = Function;
  Plain.IsMemoized = false;
  Slot &Last = member(*extrasOf(&Function), "%memo");
  const auto *Entry = Last.Held.get<Tuple>();
  auto Miss = [&] {
    Value Result = invoke(*make<Closure>(Plain), Args);
    write(Last, tuple({tuple(Args.all()), Result}));
    return Result;
  };
  const auto *Keys = Entry ? Entry->Items[0].get<Tuple>() : nullptr;
  std::optional<bool> Hit =
      !Keys ? false
      : Keys->Items == Args.all() && cellsOf(Keys).size() == Keys->Items.size()
          ? true
          : equal(Keys, tuple(Args.all()));
  if (Hit)
    return *Hit ? Entry->Items[1] : Miss();
  return branch({nullptr, Where}, [&] { return Entry->Items[1]; }, Miss);
}

void Machine::initializeFields(Object &Made, const Arguments &Args) {
  Values Fields;
  for (Object *Class = Made.Parent;
       Class && Class->Members.contains("%dataclass");
       Class = Class->Bases.empty() ? nullptr : Class->Bases[0].get<Object>()) {
    Values Own = items(Class->find("%fields")).value_or(Values());
    Fields.insert(Fields.begin(), Own.begin(), Own.end());
  }
  for (auto [Position, Field] : llvm::enumerate(Fields)) {
    StringRef Name = Field.get<MappedText>()->text();
    Value Given = Args.get(Position, Name, attribute(&Made, Name));
    const auto *Factory = Given.get<Method>();
    write(member(Made, Name), Factory && Factory->Name == "%factory"
                                  ? call(Factory->Self, {})
                                  : Given);
  }
  if (Value After = specialMethod(&Made, "__post_init__"); !After.is<Unset>())
    call(After, {});
}

Value Machine::callObject(Object &Callee, const Arguments &Args) {
  if (Callee.Kind == Object::Layer)
    return callWithHooks(Callee, Args, [&](const Arguments &Given) {
      Value Own = Callee.find("forward");
      return Own.is<Unset>() ? callLayer(Callee, Given) : call(Own, Given);
    });
  if (Callee.Kind == Object::Instance)
    return call(attribute(&Callee, "__call__"), Args);
  if (Callee.Kind != Object::Class)
    return escape(Args);
  if (derivesFrom(Callee, {"torch.Tensor"})) {
    escape(&Callee);
    return attach(opaque(), "a subclass of Tensor");
  }
  auto *Made = make<Object>(Object::Instance, Callee.Name, &Callee);
  write(member(*Made, "__class__"), &Callee);
  if (derivesFrom(Callee, {"dict", "collections.OrderedDict"}))
    write(member(*Made, "%items"), list(tuple({}), List::Dictionary));
  if (Callee.Members.contains("%dataclass") &&
      !Callee.Members.contains("__init__"))
    initializeFields(*Made, Args);
  else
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
  if (List *Items = Self.find("%items").get<List>();
      Items && !Name.starts_with("__"))
    return callListMethod(*Items, Name, Args);
  if (Modelled Result = callBaseLayer(Self, Name, Args))
    return *Result;
  if (Name == "__call__" && (Own("forward") || Self.Members.contains("%layer")))
    return callWithHooks(Self, Args, [&](const Arguments &Given) {
      return call(attribute(&Self, "forward"), Given);
    });
  if (Name == "forward" && Self.Kind == Object::Layer)
    return callLayer(Self, Args);
  if (isAnyOf(Name, {"register_forward_hook", "register_forward_pre_hook"}) &&
      Args.all().size() == 1) {
    Slot &Hooks = member(Self, Name.contains("_pre_") ? "%before" : "%after");
    Values All = items(Hooks.Held).value_or(Values());
    All.push_back(Args.all().front());
    write(Hooks, tuple(std::move(All)));
    return Unknown();
  }
  // The methods of autograd's context.
  if (Self.Name == "%autograd")
    return None();
  if (Name == "apply" && Self.Kind == Object::Class)
    return call(
        attribute(&Self, "forward"),
        Self.Members.contains("setup_context")
            ? Args
            : withFirst(make<Object>(Object::Scope, "%autograd"), Args));
  if (Key && isAnyOf(Name, {"register_buffer", "register_parameter",
                            "add_module", "register_module", "__setattr__"})) {
    setAttribute(&Self, Key->text(),
                 Args.get(1, Name == "register_buffer"      ? "tensor"
                             : Name == "register_parameter" ? "param"
                                                            : "module"));
    return None();
  }
  // An object stands for its own __dict__.
  std::optional<Values> Keys;
  if (Name == "update" && !Args.Open && Self.Kind != Object::Layer)
    Keys = Args.Positional.empty() ? Values() : items(Args.get(0));
  if (Keys &&
      llvm::all_of(*Keys, [](Value V) { return V.get<MappedText>(); })) {
    for (Value Each : *Keys)
      assignMember(Self, Each.get<MappedText>()->text(),
                   index(Args.get(0), Each));
    for (const auto &[Member, New] : Args.Keywords)
      assignMember(Self, Member, New);
    return None();
  }
  if (Name == "get" && Key)
    return probeAttribute(&Self, Key->text(), Args.get(1), /*Required=*/false);
  if (Name == "_make_subclass" || Name == "_make_wrapper_subclass" ||
      Name == "__new__") {
    escape(&Self);
    return callTorch("Tensor._make_subclass", Args);
  }
  // A subclass of Thread.
  if (Name == "start" && Own("run"))
    return spawn(attribute(&Self, "run"), {});
  if (Name == "join")
    return awaitThreads(), None();
  if (Modelled Result = callModuleMethod(&Self, Name, Args))
    return *Result;
  return escape(Name == "__init__" ? Args : withFirst(&Self, Args));
}

Value Machine::defineFunction(const Node &N) {
  Values Defaults;
  for (const Node *Parameter : N.parameters())
    Defaults.push_back(Parameter->Kids.empty() ? Unknown()
                                               : eval(*Parameter->Kids[0]));
  // A method does not see the names of its class's body.
  const Frame &Current = Frames.back();
  return make<Closure>(&N,
                       Current.Defining ? Current.Scope->Parent : Current.Scope,
                       Current.Defining, std::move(Defaults));
}

Value Machine::defineClass(const Node &N) {
  Arguments Given = evalArguments(ArrayRef(N.Kids).drop_front());
  Values Bases = std::exchange(Given.Positional, {});
  auto *Class = make<Object>(Object::Class, N.Name, Frames.back().Scope,
                             std::move(Bases));
  if (derivesFrom(*Class, {"typing.NamedTuple"}))
    write(member(*Class, "%dataclass"), true);
  Frames.push_back({.Scope = Class, .Defining = Class});
  eval(*N.Kids[0]);
  Frames.pop_back();
  for (Value Base : Class->Bases)
    if (Value Hook = Base.get<Object>()
                         ? classAttribute(Class, Base, "__init_subclass__")
                         : Unset();
        Hook.get<Closure>() || Hook.get<Method>()) {
      call(Hook, Hook.get<Closure>() ? withFirst(Class, Given) : Given);
      break;
    }
  return Class;
}

Value Machine::import(StringRef Name) {
  StringRef Top = Name.split('.').first;
  Lost |= isAnyOf(Top, {"cupy", "numba", "pycuda", "ctypes", "cffi", "cuda"});
  if (isAnyOf(Top, {"cupy", "numba", "tilelang", "cutlass", "cuda", "pycuda",
                    "ctypes", "cffi", "warp", "helion", "taichi", "tvm"}))
    gap(format("code that is reached through '{0}' is not analysed", Top));
  record("import", {{text(Name)}});
  ++(isAnyOf(Top, {"torch", "triton"}) ? Successes : Hazards);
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
