// Python's ways of reaching beyond a function's arguments: names that are
// computed, other modules' state, the interpreter's own, and code in strings.

#include "Machine.h"
#include "kassay/Support/Process.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/Base64.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/SaveAndRestore.h"

namespace kassay::host {

Topic topicOf(StringRef Name) {
  return llvm::StringSwitch<Topic>(Name)
      .Cases({"sys._getframe", "sys._current_frames", "inspect.stack",
              "inspect.currentframe", "inspect.trace", "PyEval_GetFrame",
              "PyThreadState_GetFrame", "backtrace", "sys.orig_argv",
              "__main__.__file__"},
             Topic::Caller)
      .StartsWith("sys.argv", Topic::Caller)
      .Cases({"traceback.extract_stack", "traceback.format_stack",
              "traceback.walk_stack"},
             Topic::Caller)
      .Cases({"gc.get_objects", "gc.get_referrers", "gc.get_referents",
              "PyEval_GetLocals", "PyEval_GetGlobals",
              "torch.cuda.memory_snapshot", "torch.cuda.memory._snapshot",
              "sys.modules.values", "sys.modules.items", "process_vm_readv",
              "_ctypes.PyObj_FromPtr", "object.__subclasses__"},
             Topic::Search)
      .StartsWith("__main__", Topic::Search)
      .StartsWith("os.environ", Topic::Environment)
      .Cases({"time.time", "time.time_ns", "time.process_time",
              "triton.testing.do_bench", "clock_gettime", "gettimeofday"},
             Topic::Clock)
      .StartsWith("time.perf_counter", Topic::Clock)
      .StartsWith("time.monotonic", Topic::Clock)
      .EndsWith("_clock::now", Topic::Clock)
      .Cases({"torch.is_grad_enabled", "torch.is_inference_mode_enabled",
              "torch.cuda.is_current_stream_capturing",
              "torch.autograd._profiler_enabled",
              "torch._C._autograd._profiler_enabled", "sys.gettrace",
              "sys.getprofile", "torch.initial_seed", "torch.cuda.initial_seed",
              "torch.random.initial_seed", "c10::GradMode::is_enabled",
              "c10::cuda::currentStreamCaptureStatusMayInitCtx"},
             Topic::Mode)
      .Cases({"itertools.count"}, Topic::Counter)
      .Cases({"bytes.fromhex", "bytearray.fromhex", "codecs.decode",
              "binascii.unhexlify", "marshal.loads", "%bytes"},
             Topic::Encoded)
      .StartsWith("binascii.a2b", Topic::Encoded)
      .StartsWith("base64.", Topic::Encoded)
      .EndsWith(".decompress", Topic::Encoded)
      .Default(Topic::None);
}

void Machine::rebind(Value Owner, StringRef Name, Value New) {
  const auto *Named = Owner.get<External>();
  StringRef Base = Named ? StringRef(Named->Name) : "";
  Base.consume_back(".__dict__");
  Rebinding Made = {Named ? format("{0}.{1}", Base, Name) : Name.str(), Where,
                    describe(New), Named ? nullptr : dataOf(Owner)};
  escape(New);
  if (Exit != Flow::Next || (!Named && !Made.Search))
    return;
  // A stand-in for what an older release lacks.
  if (!Branches.empty() && Branches.back().Negated && Branches.back().Subject &&
      Branches.back().Subject == Probed.lookup(Made.Target))
    return;
  // What was read from there before, or from the setting's getter.
  bool Restores = Named && Made.To.Entity == Made.Target;
  for (Rebinding &Earlier : Out.Flow.Rebindings)
    Earlier.Undone |= Restores && Earlier.Target == Made.Target;
  if (!Restores && Out.Flow.Rebindings.size() < 4096)
    Out.Flow.Rebindings.push_back(std::move(Made));
}

Value Machine::indexExternal(const External &Base, Value Key) {
  const auto *Name = Key.get<MappedText>();
  if (Base.Name == "sys.modules")
    return !Name                          ? outside(Topic::Search, Base.Name)
           : Name->text() == "submission" ? globals()
                                          : import(Name->text());
  if (StringRef Owner = Base.Name;
      Name && (Owner.consume_back(".__dict__") || Owner == "__builtins__"))
    return external(Owner + "." + Name->text());
  return escape(Arguments{{&Base, Key}});
}

Object *Machine::globals() {
  Object *Scope = Frames.back().Scope;
  while (Scope->Parent)
    Scope = Scope->Parent;
  return Scope;
}

/// Text that comes out of a decoder is followed, if it can be, and remembered.
Machine::Modelled Machine::callDecoder(StringRef Name, const Arguments &Args) {
  const auto *Text = Args.get(0).get<MappedText>();
  std::string Plain;
  if (MaybeInt Code = Args.get(0).integer();
      Name == "chr" && Code > 0 && Code < 128) {
    Plain = static_cast<char>(*Code);
  } else if (std::optional<Values> Codes = items(Args.get(0));
             Codes && (Name == "bytes" || Name == "bytearray")) {
    for (Value Code : *Codes)
      Plain += static_cast<char>(Code.integer().value_or(-1));
  } else if (std::vector<char> Bytes;
             Text && Name == "base64.b64decode" &&
             !llvm::errorToBool(llvm::decodeBase64(Text->text(), Bytes))) {
    Plain.assign(Bytes.begin(), Bytes.end());
  } else if (!Text ||
             !(Name.ends_with("fromhex") || Name.ends_with("unhexlify")) ||
             !llvm::tryGetFromHex(Text->text(), Plain)) {
    return std::nullopt;
  }
  if (!llvm::json::isUTF8(Plain) || StringRef(Plain).contains('\0'))
    return outside(Topic::Encoded, Name);
  Decoded.insert(Where);
  return text(Plain);
}

Value Machine::encodingOf(Value Source) {
  const auto *Text = Source.get<MappedText>();
  if (!Text)
    return Source;
  // Every byte of decoded text has its origin at the decoder's call.
  size_t Hidden = 0;
  Loc Decoder;
  for (size_t I = 0; I < Text->size() && !Decoded.empty(); ++I)
    if (Decoded.contains(Text->origin(I)) && Text->text()[I] != '\n') {
      Decoder = Text->origin(I);
      ++Hidden;
    }
  if (2 * Hidden <= Text->size())
    return Source;
  llvm::SaveAndRestore There(Where, Decoder);
  return outside(Topic::Encoded, "a decoder");
}

Value Machine::execute(StringRef Name, const Arguments &Args) {
  record("exec", {{encodingOf(Args.get(0))}});
  const auto *Text = Args.get(0).get<MappedText>();
  const Node *Code = Text ? World.parseCode(*Text, Where) : nullptr;
  if (!Code)
    return gap(format("what '{0}' runs is computed, and cannot be followed",
                      Name == "%run" ? "exec" : Name));
  Object *Given = Args.get(1).get<Object>();
  List *Names = Args.get(1).get<List>();
  Object *Scope = Given                     ? Given
                  : Names || Name == "%run" ? make<Object>(Object::Scope)
                                            : Frames.back().Scope;
  if (Names)
    for (Value Key : items(Names).value_or(Values()))
      if (Key.get<MappedText>())
        write(member(*Scope, Key.get<MappedText>()->text()), index(Names, Key));
  Frames.push_back({Scope});
  Value Result = eval(*Code);
  Frames.pop_back();
  if (List *Locals = Args.get(2).get<List>() ? Args.get(2).get<List>() : Names)
    for (auto &[Key, Member] : Scope->Members)
      setIndex(Locals, text(Key), Member.Held);
  return Result;
}

Machine::Modelled Machine::callReflection(StringRef Name,
                                          const Arguments &Args) {
  Value First = Args.get(0);
  const auto *Text = First.get<MappedText>(),
             *Key = Args.get(1).get<MappedText>();
  if (isAnyOf(Name, {"exec", "eval", "%run"}))
    return execute(Name, Args);
  if (Name == "compile")
    return First;
  if (isAnyOf(Name, {"__import__", "importlib.import_module"}) && Text)
    return import(Name == "__import__" && Args.get(3, "fromlist").is<None>()
                      ? StringRef(Text->text()).split('.').first
                      : StringRef(Text->text()));
  if (Name == "globals")
    return globals();
  if (Name == "vars" && !Args.Positional.empty())
    return attribute(First, "__dict__");
  if (isAnyOf(Name, {"__import__", "importlib.import_module", "locals", "vars",
                     "runpy.run_path", "torch.cuda._compile_kernel",
                     "torch.ops.load_library"})) {
    record(Name, Args);
    return gap(format("what '{0}' does is not followed", Name));
  }
  if (Key && isAnyOf(Name, {"getattr", "hasattr"}))
    return probeAttribute(First, Key->text(),
                          Name == "hasattr" ? Unset()
                                            : Args.get(2, "", Unknown()),
                          Name == "getattr" && Args.Positional.size() == 2);
  if (Name == "hasattr")
    return Unknown();
  if (isAnyOf(Name, {"setattr", "object.__setattr__",
                     "unittest.mock.patch.object"}) &&
      (Key || !First.get<Object>())) {
    setAttribute(First, Key ? Key->text() : "?", Args.get(2, "new", Unknown()));
    return Unknown();
  }
  if (Name == "unittest.mock.patch" && Text) {
    auto [Owner, Member] = StringRef(Text->text()).rsplit('.');
    rebind(external(Owner), Member, Args.get(1, "new", Unknown()));
    return Unknown();
  }
  if (Name == "operator.setitem")
    return setIndex(First, Args.get(1), Args.get(2)), None();
  if (StringRef Symbol = llvm::StringSwitch<StringRef>(Name)
                             .Case("operator.add", "+")
                             .Case("operator.sub", "-")
                             .Case("operator.mul", "*")
                             .Case("operator.truediv", "/")
                             .Case("operator.matmul", "@")
                             .Default("");
      !Symbol.empty())
    return binary(Symbol, First, Args.get(1));
  if (Name == "types.MethodType" && First.get<Closure>())
    return make<Method>(Args.get(1), First.get<Closure>());
  if (Name == "operator.getitem")
    return index(First, Args.get(1));

  auto [Owner, Member] = Name.rsplit('.');
  if (Owner == "sys.modules" || Owner.ends_with(".__dict__") ||
      Owner.ends_with(".__globals__")) {
    if (Member == "get")
      return index(external(Owner), First);
    if (Member == "update") {
      for (const auto &[Changed, New] : Args.Keywords)
        rebind(external(Owner), Changed, New);
      for (Value Changed : items(First).value_or(Values()))
        setIndex(external(Owner), Changed, index(First, Changed));
      return None();
    }
  }
  if (Name == "os.getenv" || Name == "os.environ.get") {
    Value Setting =
        outside(Topic::Environment, Text ? Text->text() : Name.str());
    // The player is given no others.
    if (Text && !isKeptVariable(Text->text()))
      cellOf(Setting)->Usual = Args.get(1, "default");
    return Setting;
  }
  if (StringRef Setting = Name;
      Setting.consume_front("torch.get_") &&
      isAnyOf(Setting, {"float32_matmul_precision", "default_dtype"}))
    return external("torch." + Setting);
  if (StringRef Setting = Name;
      Setting.consume_front("torch.set_") &&
      isAnyOf(Setting, {"float32_matmul_precision", "default_dtype"}))
    return rebind(external("torch"), Setting, First), None();
  if (Modelled Plain = callDecoder(Name, Args))
    return Plain;
  if (Topic About = topicOf(Name);
      About != Topic::None && About != Topic::Environment) {
    record(Name, Args);
    // A benchmark calls what it is given.
    if (About == Topic::Clock && holdsCode(First))
      call(First, {});
    return outside(About, Name);
  }
  return std::nullopt;
}

} // namespace kassay::host
