// The launches that one call of a Triton kernel stands for: one for each of its
// autotuner's configurations.

#include "Machine.h"

namespace kassay::host {

Value Machine::tune(const Method &Decorator, Value Decorated) {
  const auto *Plain = Decorated.get<Kernel>();
  if (!Plain)
    return Decorated;
  auto *Tuned = make<Kernel>(*Plain);
  if (Decorator.Name == "%autotune")
    Tuned->Configurations = Decorator.Self;
  else
    Tuned->Heuristics.insert(Tuned->Heuristics.begin(), Decorator.Self);
  return Tuned;
}

TritonValue Machine::describeForTriton(Value V) {
  const auto *Called = V.get<Kernel>();
  const Tensor *T = asTensor(V);
  TritonValue Made = {.IsNone = V.is<None>(),
                      .IsBool = V.is<bool>(),
                      .Function = Called && Called->Code ? Called->Code->Code
                                                         : nullptr};
  if (!Made.IsNone)
    Made.Given = describeArgument(T ? T : V, /*InElements=*/true);
  if (T && !Made.Given.Points)
    Made.Given.Points.emplace();
  if (const auto *Named = V.get<External>())
    Made.Entity = Named->Name;
  else if (const auto *Text = V.get<MappedText>())
    Made.Entity = "'" + Text->text() + "'";
  return Made;
}

void Machine::collectGlobals(const Node &Code, const Object *Scope,
                             TritonCall &Into) {
  for (const Node *Kid : Code.Kids)
    collectGlobals(*Kid, Scope, Into);
  if (Code.Kind != Op::Local || Into.Globals.contains(Code.Name))
    return;
  for (; Scope; Scope = Scope->Parent)
    if (Value Found = Scope->find(Code.Name); !Found.is<Unset>()) {
      // A tensor of that name is out of a kernel's reach.
      Into.Globals[Code.Name] =
          cellOf(Found) ? TritonValue() : describeForTriton(Found);
      if (const auto *Called = Found.get<Kernel>(); Called && Called->Code)
        collectGlobals(*Called->Code->Code, Called->Code->Scope, Into);
      return;
    }
}

/// Nothing if the grid is empty. Triton then skips the launch, where CUDA would
/// refuse it.
std::optional<Launch> Machine::recordConfiguration(const Kernel &Callee,
                                                   Arguments Args,
                                                   Value Configuration) {
  auto Named = [&] {
    Values Entries;
    if (!items(Configuration) || Args.Open)
      Entries.push_back(tuple({Unknown(), Unknown()}));
    else if (Callee.Code)
      for (auto [Parameter, Default] :
           llvm::zip(Callee.Code->Code->parameters(), Callee.Code->Defaults))
        if (!Parameter->Kids.empty())
          Entries.push_back(tuple({text(Parameter->Name), Default}));
    for (const auto &[Name, Given] : Args.Keywords)
      Entries.push_back(tuple({text(Name), Given}));
    if (Callee.Code)
      for (auto [Parameter, Given] :
           llvm::zip(Callee.Code->Code->parameters(), Args.Positional))
        Entries.push_back(tuple({text(Parameter->Name), Given}));
    return list(tuple(std::move(Entries)), List::Dictionary);
  };
  Value Hook = None();
  for (Value Key : items(Configuration).value_or(Values()))
    if (const auto *Name = Key.get<MappedText>();
        Name && Name->text() == "%pre_hook")
      Hook = index(Configuration, Key);
    else if (Name)
      Args.Keywords.emplace_back(Name->text(), index(Configuration, Key));
  if (!Hook.is<None>())
    call(Hook, {{Named()}});
  for (Value Rules : Callee.Heuristics)
    for (Value Key : items(Rules).value_or(Values()))
      if (const auto *Name = Key.get<MappedText>())
        Args.Keywords.emplace_back(Name->text(),
                                   call(index(Rules, Key), {{Named()}}));

  LastGrid =
      Callee.Grid.get<Closure>() ? call(Callee.Grid, {{Named()}}) : Callee.Grid;
  std::optional<Values> Extents = items(LastGrid);
  if ((Extents && llvm::is_contained(*Extents, Value(int64_t(0)))) ||
      Exit != Flow::Next)
    return std::nullopt;
  size_t Place = Out.Events.Launches.size();
  Launch Made = recordLaunch(Callee, Extents ? tuple(*Extents) : Unknown(),
                             Unknown(), Unknown(), Args.all());
  if (Place == Out.Events.Launches.size() || !Callee.Code || Args.Open)
    return Made;

  TritonCall &Call = Out.TritonCalls[Place];
  Call.Function = Callee.Code->Code;
  collectGlobals(*Call.Function, Callee.Code->Scope, Call);
  for (const auto &[Name, Given] : Args.Keywords)
    if (Name == "num_warps")
      Call.Warps = describeForTriton(Given).Given.Integer;
  for (auto [Position, Parameter] :
       llvm::enumerate(Call.Function->parameters()))
    if (Value Given =
            Args.get(Position, Parameter->Name,
                     items(Configuration) ? Value(Unset()) : Unknown());
        !Given.is<Unset>())
      Call.Arguments[Parameter->Name] = describeForTriton(Given);
  return Made;
}

std::optional<Launch> Machine::recordTritonLaunches(const Kernel &Callee,
                                                    const Arguments &Args) {
  Values Configurations =
      Callee.Configurations.is<None>() ||
              items(Callee.Configurations) == Values()
          ? Values{tuple({})}
          : items(Callee.Configurations).value_or(Values(1));
  std::optional<Launch> Any;
  for (Value Configuration : Configurations)
    if (std::optional<Launch> Made =
            recordConfiguration(Callee, Args, Configuration))
      Any = std::move(Made);
  if (Any && Configurations.size() > 1)
    Any->Grid = {};
  return Any;
}

} // namespace kassay::host
