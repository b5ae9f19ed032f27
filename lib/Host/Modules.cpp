// nn.Module itself: its hooks, its parameters and its methods.

#include "Machine.h"
#include "llvm/ADT/StringExtras.h"

namespace kassay::host {

Value Machine::callWithHooks(
    Object &Module, Arguments Args,
    llvm::function_ref<Value(const Arguments &)> Forward) {
  // A hook that returns None leaves things as they are.
  auto Unless = [&](Value Answer, Value Old) {
    const auto *Several = Answer.get<Choice>();
    return Several
               ? split(*Several,
                       [&](Value One) { return One.is<None>() ? Old : One; })
           : Answer.is<None>() ? Old
                               : Answer;
  };
  for (Value Hook : items(Module.find("%before")).value_or(Values())) {
    Value Given = tuple(Args.Positional);
    Given = Unless(call(Hook, {{&Module, Given}}), Given);
    Args.Positional = items(Given).value_or(Values{Given});
  }
  Value Result = Forward(Args);
  for (Value Hook : items(Module.find("%after")).value_or(Values()))
    Result =
        Unless(call(Hook, {{&Module, tuple(Args.Positional), Result}}), Result);
  return Result;
}

Machine::Modelled Machine::callBaseLayer(Object &Self, StringRef Name,
                                         const Arguments &Args) {
  if (Self.Kind != Object::Instance)
    return std::nullopt;
  if (Value Base = Self.find("%layer");
      Name == "forward" && !Base.is<Unset>()) {
    const auto *Type = Base.get<MappedText>();
    if (!Type)
      return call(Base, Args);
    Object Current = {
        .Kind = Object::Layer, .Name = Type->text(), .Members = Self.Members};
    return callLayer(Current, Args);
  }
  Value Base = Self.Parent;
  while (Base.get<Object>() && !Base.get<Object>()->Bases.empty())
    Base = Base.get<Object>()->Bases.front();
  StringRef Type =
      Base.get<External>() ? StringRef(Base.get<External>()->Name) : "";
  if (Name != "__init__" || !Type.starts_with("torch.nn.") ||
      Type.ends_with(".Module"))
    return std::nullopt;
  Value Made = call(Base, Args);
  if (Object *Layer = Made.get<Object>()) {
    for (const auto &[Member, Given] : Layer->Members)
      write(member(Self, Member), Given.Held);
    Made = text(Layer->Name);
  }
  write(member(Self, "%layer"), Made);
  return None();
}

std::vector<std::pair<std::string, Cell *>> Machine::parametersOf(Value Model) {
  std::vector<std::pair<std::string, Cell *>> Found;
  llvm::DenseSet<const void *> Seen;
  std::deque<std::pair<std::string, Value>> Pending = {{"", Model}};
  for (; !Pending.empty(); Pending.pop_front()) {
    auto [Path, V] = Pending.front();
    auto Add = [&](StringRef Name, Value Inner) {
      Pending.emplace_back(Path.empty() ? Name.str() : Path + "." + Name.str(),
                           Inner);
    };
    Object *Owner = V.get<Object>();
    if (Cell *Own = cellOf(V)) {
      for (Cell *Part : reachable(Own, {&Cell::Into}))
        if (Part->Parameter && Seen.insert(Part).second)
          Found.emplace_back(Path, Part);
    } else if (const auto *Several = V.get<Choice>()) {
      for (Value One : Several->Alternatives)
        Pending.emplace_back(Path, One);
    } else if (Owner &&
               (Owner->Kind == Object::Instance ||
                Owner->Kind == Object::Layer) &&
               Seen.insert(Owner).second) {
      for (auto &[Name, Member] : Owner->Members)
        Add(Name, Member.Held);
    } else if (List *Items = V.get<List>();
               Items && Seen.insert(Items).second) {
      for (auto [Position, Item] :
           llvm::enumerate(items(V).value_or(Values{Items->Contents.Held}))) {
        const auto *Key =
            Items->Kind == List::Dictionary ? Item.get<MappedText>() : nullptr;
        Add(Key ? Key->text() : std::to_string(Position),
            Key ? index(V, Item) : Item);
      }
    }
  }
  return Found;
}

/// What nn.Module does with all of its parameters.
Machine::Modelled Machine::callModuleMethod(Value Self, StringRef Name,
                                            const Arguments &Args) {
  if (isAnyOf(Name,
              {"parameters", "named_parameters", "state_dict", "buffers"})) {
    // A layer's come in a known order.
    if (Object *Layer = Self.get<Object>();
        Layer && Layer->Kind == Object::Layer && Name == "parameters" &&
        Layer->find("weight").get<Tensor>() &&
        !Layer->find("bias").is<Unknown>()) {
      Value Bias = Layer->find("bias");
      return tuple(Bias.get<Tensor>() ? Values{Layer->find("weight"), Bias}
                                      : Values{Layer->find("weight")});
    }
    Values All;
    for (const auto &[Path, Parameter] : parametersOf(Self))
      All.emplace_back(Unknown{Parameter});
    return derived(tuple(std::move(All)));
  }
  if (Name == "load_state_dict") {
    for (const auto &[Path, Parameter] : parametersOf(Self))
      apply({{Step::Move, Name.str()}, cellsOf(Args.get(0)), Parameter});
    return Unknown();
  }
  if (isAnyOf(Name, {"to", "type", "half", "bfloat16"})) {
    if (isNarrow(Name == "to" || Name == "type"
                     ? chosenDType(Args, "")
                     : dtypeNamed("torch." + Name.str()).str()))
      for (const auto &[Path, Parameter] : parametersOf(Self))
        apply({{.Name = Name.str(), .Narrows = Where}, {Parameter}, Parameter});
    return Self;
  }
  if (isAnyOf(Name, {"eval", "train"}))
    ModeIsKnown = false;
  if (isAnyOf(Name,
              {"cuda", "cpu", "float", "double", "eval", "train",
               "requires_grad_", "flatten_parameters", "reset_parameters"}))
    return Self;
  return std::nullopt;
}

} // namespace kassay::host
