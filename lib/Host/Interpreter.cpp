// Drives a submission as the player would: import, construct, call.

#include "Machine.h"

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
  return Unknown();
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

Arguments Machine::problemArguments(Object *Scope, StringRef Function) {
  std::optional<Values> Given = items(call(attribute(Scope, Function), {}));
  Exit = Flow::Next;
  return {Given.value_or(Values()), {}, /*Open=*/!Given};
}

/// A call may leave state behind that sends a later one another way.
void Machine::callRepeatedly(Value Callee, const Arguments &Inputs) {
  size_t Mark = Journal.size();
  uint64_t Older = SlotCount;
  call(Callee, Inputs);
  if (Exit == Flow::Raise)
    return;
  Out.Returns = Sources.resolve(LastReturn);
  // Whatever a later call can see hangs on something older than the first.
  if (llvm::any_of(ArrayRef(Journal).drop_front(Mark),
                   [&](const auto &Write) { return Write.first->Age < Older; }))
    repeat([&] { return call(Callee, Inputs); });
}

void Machine::runEntry(Object *Scope, const Arguments &Init,
                       const Arguments &Inputs) {
  // As in KernelBench, it sees the problem's globals.
  if (Scope)
    write(member(*Scope, Input.Entry), Unset());
  Scope = runModule(*Input.Module, "submission", Scope);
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
  Value Model = call(Class, Init);
  if (Model.is<Unknown>())
    gap(format("what '{0}' is could not be worked out", Input.Entry));
  if (Exit != Flow::Raise)
    callRepeatedly(Model, Inputs);
}

void Machine::runNative(Object *Scope, const Arguments &Init,
                        const Arguments &Inputs) {
  Where = Input.Native->Where;
  Value Loaded = instantiate(*Input.Native);
  Object *Extension = Loaded.get<Object>();
  if (!Extension)
    return;
  if (Input.Adapter) {
    Arguments All = Inputs;
    All.Positional.insert(
        All.Positional.begin(),
        {Extension, Scope ? call(attribute(Scope, "Model"), Init) : Unknown()});
    Value Forward =
        member(*runModule(*Input.Adapter, "adapter"), "forward").Held;
    Where = Input.Adapter->Where;
    if (Forward.is<Unset>())
      return report(finding::Entry,
                    "an adapter defines forward(extension, model, *inputs)");
    return callRepeatedly(Forward, All);
  }
  if (Scope) {
    Value Forward = attribute(Extension, "forward");
    if (const auto *Function = Forward.get<Closure>())
      Where = Function->Code->Where;
    return callRepeatedly(Forward, Inputs);
  }

  // Nothing says what is called: any export, or in plain CUDA any function.
  Out.Returns = here();
  Object *Roots = Extension->Members.empty() ? Extension->Parent : Extension;
  for (auto &[Name, Member] : Roots->Members)
    if (Member.Held.get<Closure>()) {
      call(Member.Held, {.Open = true});
      Exit = Flow::Next;
    }
}

Interpretation Machine::run() {
  Frames.push_back({make<Object>(Object::Scope)});
  Arguments Init = {.Open = true}, Inputs = {.Open = true};
  Object *Scope = nullptr;
  if (Input.Problem) {
    Scope = runModule(*Input.Problem, "problem");
    Exit = Flow::Next;
    Init = problemArguments(Scope, "get_init_inputs");
    Inputs = problemArguments(Scope, "get_inputs");
    for (Storage &Made : Out.Events.Storages)
      Made.Origin = Provenance::Input;
    // The problem is trusted, and what is unknown of it is only unknown.
    Out = {.Events = {std::move(Out.Events.Storages)}};
    Escaped.clear();
    SeenEscaped.clear();
  }

  if (Input.Native)
    runNative(Scope, Init, Inputs);
  else
    runEntry(Scope, Init, Inputs);
  runEscaped();
  return std::move(Out);
}

Interpretation interpret(const Program &Input, Loader &World,
                         const SourceTable &Sources) {
  return Machine(Input, World, Sources).run();
}

} // namespace kassay::host
