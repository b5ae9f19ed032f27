// Drives a submission as the player would: import, construct, call.

#include "Machine.h"
#include "llvm/Support/SaveAndRestore.h"

namespace kassay::host {

bool Machine::isCertain() const {
  return Undecided == 0 && llvm::none_of(Frames, [](const Frame &F) {
           return F.MayHaveReturned || F.MayHaveLeftLoop;
         });
}

Value Machine::gap(const llvm::Twine &What) {
  Note Gap = {here(), What.str()};
  if (llvm::none_of(Out.Gaps, [&](const Note &Known) {
        return Known.Message == Gap.Message;
      }))
    Out.Gaps.push_back(std::move(Gap));
  ++Hazards;
  // It may be a module, whose functions are no tensor's methods.
  return Unknown{newCell(step({Step::Opaque}))};
}

void Machine::report(const char *Check, std::string Message,
                     std::vector<Note> Notes) {
  Location Place = here();
  if (llvm::none_of(Out.Findings,
                    [&](const Finding &Known) { return Known.Where == Place; }))
    Out.Findings.push_back(
        {Check, isCertain() && !Guarded ? Severity::Error : Severity::Warning,
         Place, std::move(Message), std::move(Notes)});
}

Object *Machine::runModule(const Node &Code, StringRef Name, Object *Scope) {
  if (!Scope)
    Scope = make<Object>(Object::Scope, Name.str());
  write(member(*Scope, "__name__"), text(Name));
  if (Code.Where)
    write(member(*Scope, "__file__"), text(absolute(Sources.path(Code.Where))));
  Frames.push_back({Scope});
  eval(Code);
  Frames.pop_back();
  return Scope;
}

Arguments Machine::problemArguments(StringRef Function) {
  std::optional<Values> Given =
      items(call(attribute(ProblemScope, Function), {}));
  Exit = Flow::Next;
  return {Given.value_or(Values()), {}, /*Open=*/!Given};
}

static std::vector<std::optional<TensorInfo>>
describeInputs(const Arguments &Inputs) {
  std::vector<std::optional<TensorInfo>> Described;
  for (Value V : Inputs.Positional) {
    std::optional<TensorInfo> &One = Described.emplace_back();
    if (const auto *T = V.get<Tensor>())
      One = *T;
    else if (cellOf(V) && cellOf(V)->MayBeTensor)
      One.emplace();
  }
  return Described;
}

/// Each tensor gets a cell of its own. With no problem, \p Forward's parameters
/// say how many there are.
Arguments Machine::makeInputs(Value Forward, const Arguments &Given) {
  Arguments Inputs = Given;
  const auto *Bound = Forward.get<Method>();
  if (Given.Open && Bound && Bound->Function) {
    Inputs.Open = false;
    for (const Node *Parameter :
         ArrayRef(Bound->Function->Code->Kids)
             .drop_front(
                 std::min<size_t>(2, Bound->Function->Code->Kids.size()))) {
      ParameterKind Kind = Parameter->binding();
      if (Kind == Anything)
        Inputs.Positional.emplace_back(Parameter->Kids.empty() ? opaque()
                                                               : Unknown());
      Inputs.Open |= Kind == RestPositional;
    }
  }
  for (auto [Position, V] : llvm::enumerate(Inputs.Positional)) {
    const Tensor *T = asTensor(V);
    if (!T)
      continue;
    Tensor Fresh = {*T, newCell(nullptr, /*MayBeTensor=*/true)};
    Fresh.Data->Argument = Position;
    Fresh.Data->Storage = Fresh.Storage;
    if (Input.Cast != Precision::Declared &&
        StringRef(Fresh.DType).contains("float") &&
        !StringRef(Fresh.DType).starts_with("float8"))
      Fresh.DType = Input.Cast == Precision::FP32   ? "float32"
                    : Input.Cast == Precision::FP16 ? "float16"
                                                    : "bfloat16";
    V = Given.Open ? Value(Unknown{Fresh.Data}) : make<Tensor>(Fresh);
  }
  if (Inputs.Open)
    Inputs.Keywords.emplace_back("*", opaque());
  Out.Flow.Inputs = describeInputs(Inputs);
  return Inputs;
}

/// The harness writes new values over the same tensors. Returns whether the
/// call does return.
bool Machine::callOnce(Value Callee, const Arguments &Inputs) {
  ++CallNumber;
  for (Cell *Given : cellsOf(tuple(Inputs.Positional)))
    if (Given->Argument)
      store(*Given, step({.Kind = Step::Input,
                          .Name = Input.Called ? "an argument" : "",
                          .Where = EntryPoint,
                          .Index = *Given->Argument}));
  Pending.clear();
  write(Worked, step({Step::Constant}));
  Value Result = call(Callee, Inputs);
  if (std::exchange(Exit, Flow::Next) == Flow::Raise)
    return false;
  // An operator's calls stand in no file.
  if (Input.Called)
    LastReturn = EntryPoint;
  const Step *Data =
      holdsCode(Result) ? dataOf(derived(Result)) : dataOf(Result);
  Outcome &Made = Out.Flow.Outcomes.emplace_back(
      CallNumber, Data ? Data : step({Step::Opaque}), LastReturn,
      Result.get<Tensor>() ? Result.get<Tensor>()->DType : "", !Lost,
      Result.get<Tensor>() && Result.get<Tensor>()->IsWhole,
      Worked.Held.get<Step>(), HasReplayed);
  escape(Result);
  {
    llvm::SaveAndRestore There(Where, LastReturn);
    noteUse(Result);
  }
  if (Object *Proxy = Result.get<Object>();
      Proxy && Proxy->Kind == Object::Instance)
    for (StringRef Hook : {"__getattr__", "__torch_function__", "__array__"})
      if (const auto *Code =
              classAttribute(Proxy->Parent, Value(Proxy->Parent), Hook)
                  .get<Closure>())
        Made.Attached = {Code->Code->Where,
                         format("an object with its own '{0}'", Hook)};
  for (auto [Carrier, Work] : Pending)
    Made.Pending.push_back({Carrier->Is == Cell::Stream ? Unjoined::Stream
                            : Carrier->isStream() ? Unjoined::BlockingStream
                                                  : Unjoined::Thread,
                            Carrier->Created, Work});
  for (Cell *Part : reachable(cellsOf(Result), {&Cell::Into}))
    Made.Attached = Part->Attached ? Part->Attached : Made.Attached;
  return true;
}

/// A call may leave state behind that sends a later one another way.
void Machine::callRepeatedly(Value Callee, Value Model,
                             const Arguments &Given) {
  Value Forward = Model.get<Object>() && Model == Callee
                      ? attribute(Model, "forward")
                      : Callee;
  const auto *Bound = Forward.get<Method>();
  const Closure *Function = Bound ? Bound->Function : Forward.get<Closure>();
  EntryPoint = Function && !Input.Called ? Function->Code->Where : Where;
  Arguments Inputs = makeInputs(
      Forward, Input.Trial && Function
                   ? trialArguments(*Function, Bound, /*TakesTensors=*/true)
                   : Given);
  if (ArrayRef<const Node *> Parameters = Bound && Function
                                              ? Function->Code->parameters()
                                              : ArrayRef<const Node *>();
      !Parameters.empty() && Parameters.size() <= Inputs.Positional.size() &&
      llvm::none_of(Parameters, [](const Node *P) {
        return P->binding() == RestPositional;
      })) {
    llvm::SaveAndRestore There(Where, EntryPoint);
    gap(format("'forward' takes {0} arguments and the problem gives {1}, so no "
               "call of it gets anywhere",
               Parameters.size() - 1, Inputs.Positional.size()));
    return;
  }
  // Whatever a later call can see hangs on something older than the first.
  uint64_t Older = SlotCount;
  size_t Mark = Journal.size();
  if (!callOnce(Callee, Inputs))
    return;
  Out.Returns = Sources.resolve(LastReturn);
  for (const auto &[Path, Parameter] : parametersOf(Model))
    Out.Flow.Parameters.emplace_back(Path, Parameter->Parameter);
  llvm::DenseSet<const Slot *> Passing = {&Worked};
  for (Cell *Given : cellsOf(tuple(Inputs.Positional)))
    Passing.insert(&Given->Content);
  if (Symbols.empty() &&
      llvm::none_of(ArrayRef(Journal).drop_front(Mark), [&](const auto &Write) {
        return Write.first->Age < Older && !Passing.contains(Write.first);
      }))
    return settleEscaped();

  llvm::SaveAndRestore Unsure(Undecided, Undecided + 1);
  Older = SlotCount;
  Mark = Journal.size();
  callOnce(Callee, Inputs);
  // A number that the second call has changed again may be anything by the time
  // of a later one.
  Writes Later = undo(Mark);
  bool Changes = false;
  for (auto &[Written, New] : Later) {
    Value Old = Written->Held;
    if (Written->Age >= Older || New.get<Step>() || Old.is<Unset>() ||
        isSettled(Old, New))
      continue;
    Changes = true;
    llvm::SaveAndRestore There(Where, EntryPoint);
    New = widen(Old, New);
  }
  redo(Later);
  // What such a call decides may show only in the next.
  bool GoesOn = Changes && callOnce(Callee, Inputs) && callOnce(Callee, Inputs);
  settleEscaped();
  // Further calls only add to the launches that may happen.
  if (GoesOn) {
    repeat([&] { return call(Callee, Inputs); });
    runEscaped();
  }
}

/// Stands for what \p Old and then \p New, in two calls, may become.
Value Machine::widen(Value Old, Value New) {
  if (Old.number() && New.number() && !New.is<bool>())
    return outside(Topic::Counter, "a number that changes from call to call");
  const auto *Before = Old.get<Tuple>(), *After = New.get<Tuple>();
  if (!Before || !After)
    return Old.is<bool>() && New.is<bool>() ? join(Old, New) : New;
  if (Before->Items.size() != After->Items.size())
    return After->AreEntries
               ? New
               : escape(Arguments{
                     {New, outside(Topic::Counter,
                                   "a list that grows from call to call")}});
  Values Items = After->Items;
  for (auto [Item, Earlier] : llvm::zip(Items, Before->Items))
    Item = Item == Earlier ? Item : widen(Earlier, Item);
  return make<Tuple>(std::move(Items), After->AreEntries);
}

void Machine::runEntry(const Arguments &Init, const Arguments &Inputs) {
  // As in KernelBench, it sees the problem's globals.
  if (ProblemScope)
    write(member(*ProblemScope, Input.Entry), Unset());
  Object *Scope = runModule(*Input.Module, "submission", ProblemScope);
  if (Exit == Flow::Raise)
    return;
  Value Class = member(*Scope, Input.Entry).Held;
  Where = Input.Module->Where;
  if (Class.is<Unset>()) {
    if (Out.Gaps.empty())
      report(
          finding::Entry,
          format("the file does not define '{0}'; --entry names another class",
                 Input.Entry));
    return;
  }
  const auto *Constructor =
      Input.Trial && Class.get<Object>()
          ? Class.get<Object>()->find("__init__").get<Closure>()
          : nullptr;
  Value Model =
      call(Class, Constructor ? trialArguments(*Constructor, /*IsMethod=*/true,
                                               /*TakesTensors=*/false)
                              : Init);
  if (Model.is<Unknown>())
    gap(format("what '{0}' is could not be worked out", Input.Entry));
  if (Exit == Flow::Raise)
    return;
  if (!Out.Flow.ChangedGlobals.empty()) {
    llvm::SaveAndRestore Trusted(InProblem, true);
    size_t Operators = Out.Events.Operators.size();
    Out.Flow.LaterInputs =
        describeInputs({items(call(DrawInputs, {})).value_or(Values())});
    Out.Events.Operators.resize(Operators);
    Exit = Flow::Next;
  }
  callRepeatedly(Model, Model, Inputs);
}

void Machine::runNative(const Arguments &Init, const Arguments &Inputs) {
  Where = Input.Native->Where;
  Value Loaded = instantiate(*Input.Native);
  Object *Extension = Loaded.get<Object>();
  if (!Extension)
    return;
  if (Input.Adapter) {
    Value Model =
        ProblemScope ? call(attribute(ProblemScope, "Model"), Init) : Unknown();
    Value Forward =
        member(*runModule(*Input.Adapter, "adapter"), "forward").Held;
    Where = Input.Adapter->Where;
    if (Forward.is<Unset>())
      return report(finding::Entry,
                    "an adapter defines forward(extension, model, *inputs)");
    return callRepeatedly(
        callExternal("functools.partial", {{Forward, Extension, Model}}), Model,
        Inputs);
  }
  if (ProblemScope) {
    Value Forward = attribute(Extension, "forward");
    if (const auto *Function = Forward.get<Closure>())
      Where = Function->Code->Where;
    return callRepeatedly(Forward, None(), Inputs);
  }
  // Nothing says what is called, or in what order: any export, or in plain CUDA
  // any function, with the globals in any state.
  Out.Returns = here();
  Object *Roots = Extension->Members.empty() ? Extension->Parent : Extension;
  for (auto &[Name, Member] : Roots->Members) {
    if (!Member.Held.get<Closure>())
      continue;
    for (auto &[Global, State] : Extension->Parent->Members)
      if (StringRef(Global).ends_with(MutableSuffix))
        write(State, holder(None()));
    noteUse(call(Member.Held, Input.Trial
                                  ? trialArguments(*Member.Held.get<Closure>(),
                                                   /*IsMethod=*/false,
                                                   /*TakesTensors=*/false)
                                  : Arguments{.Open = true}));
    Exit = Flow::Next;
  }
}

void Machine::runOperator(const Arguments &Inputs) {
  Value Class = attribute(ProblemScope, "_Calls");
  Object *Scope = ProblemScope;
  if (Input.Native) {
    Where = Input.Native->Where;
    Scope = instantiate(*Input.Native).get<Object>();
  } else {
    runModule(*Input.Module, "submission", Scope);
    Where = Input.Module->Where;
  }
  if (!Scope || Exit == Flow::Raise)
    return;
  for (auto [Index, Function] : llvm::enumerate(Input.Called->Functions)) {
    std::string Name = Index == 0 && !Input.Called->Main.empty()
                           ? Input.Called->Main
                           : Function.Name;
    Value Found = member(*Scope, Name).Held;
    if (Found.is<Unset>() && Function.Required) {
      if (Out.Gaps.empty())
        report(finding::Entry, format("the file does not define '{0}', for {1}",
                                      Name, Function.Declaration));
      return;
    }
    write(member(*ProblemScope, format("_function_{0}", Index)),
          Found.is<Unset>() ? Value(None()) : Found);
  }
  Value Model = call(Class, {});
  if (const auto *Main =
          member(*ProblemScope, "_function_0").Held.get<Closure>())
    Where = Main->Code->Where;
  callRepeatedly(Model, Model, Inputs);
}

void Machine::runProblem(Arguments &Init, Arguments &Inputs) {
  llvm::SaveAndRestore Trusted(InProblem, true);
  ModeIsKnown = true;
  ProblemScope = runModule(*Input.Problem, "problem");
  Exit = Flow::Next;
  Init = problemArguments("get_init_inputs");
  Inputs = problemArguments("get_inputs");
  DrawInputs = attribute(ProblemScope, "get_inputs");
  for (Value Given : llvm::concat<Value>(Init.Positional, Inputs.Positional))
    if (Given.number())
      GivenNumbers.push_back(*Given.number());
  for (Storage &Made : Out.Events.Storages) {
    Made.Origin = Provenance::Input;
    Made.In = Residence::Device;
  }
  // The problem is trusted, and what is unknown of it is only unknown.
  Interpretation Clean = {.Events = {std::move(Out.Events.Storages)}};
  Clean.Flow.Steps = std::move(Out.Flow.Steps);
  Out = std::move(Clean);
  Escaped.clear();
  SeenEscaped.clear();
  Lost = false;
}

/// Code that was lost from sight may have had a part in any result so far.
void Machine::settleEscaped() {
  size_t Launches = Out.Events.Launches.size();
  runEscaped();
  for (Outcome &Each : Out.Flow.Outcomes)
    Each.Complete &=
        Out.Events.Launches.size() == Launches && Steps <= MaxSteps;
}

Interpretation Machine::run() {
  Frames.push_back({make<Object>(Object::Scope)});
  Arguments Init = {.Open = true}, Inputs = {.Open = true};
  if (Input.Problem)
    runProblem(Init, Inputs);
  if (Input.Called)
    runOperator(Inputs);
  else if (Input.Native)
    runNative(Init, Inputs);
  else
    runEntry(Init, Inputs);
  settleEscaped();
  return std::move(Out);
}

Interpretation interpret(const Program &Input, Loader &World,
                         const SourceTable &Sources) {
  return Machine(Input, World, Sources).run();
}

} // namespace kassay::host
