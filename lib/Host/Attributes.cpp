// Reading and assigning attributes, on everything that has them.

#include "Machine.h"
#include "llvm/ADT/StringExtras.h"

namespace kassay::host {

/// Unset if none of \p Classes, or of their bases, defines \p Name.
Value Machine::classAttribute(Value Self, ArrayRef<Value> Classes,
                              StringRef Name) {
  for (Value Base : Classes) {
    Object *Class = Base.get<Object>();
    if (!Class) {
      escape(Base);
      continue;
    }
    Value V = Class->find(Name);
    if (V.is<Unset>()) {
      V = classAttribute(Self, Class->Bases, Name);
    } else if (const auto *Function = V.get<Closure>()) {
      Object *Of = Self.get<Object>();
      bool OnClass = !Of || Of->Kind == Object::Class;
      if (Function->Binds == Closure::OfClass)
        return make<Method>(OnClass ? Self : Of->Parent, Function);
      if (Function->Binds == Closure::Property && !OnClass)
        return invoke(*Function, {{Self}});
      if (Function->Binds == Closure::CachedProperty && !OnClass) {
        Value Result = invoke(*Function, {{Self}});
        write(member(*Of, Name), Result);
        return Result;
      }
      if (Function->Binds == Closure::Plain && !OnClass)
        return make<Method>(Self, Function);
    }
    if (!V.is<Unset>())
      return V;
  }
  return Unset();
}

Value Machine::specialMethod(Value Self, StringRef Name) {
  Object *Own = Self.get<Object>();
  return Own && Own->Kind == Object::Instance
             ? classAttribute(Self, Value(Own->Parent), Name)
             : Unset();
}

Value Machine::objectAttribute(Object &Base, StringRef Name) {
  if (Value Own = Base.find(Name);
      Base.Kind != Object::Class && !Own.is<Unset>())
    return Own;
  if (Base.Kind == Object::Struct && Name.starts_with("."))
    return derived(&Base);
  if (Name == "__dict__")
    return &Base;
  if (Name == "training" && ModeIsKnown)
    return Input.Layers == Mode::Train;
  if (Base.Kind == Object::Class || Base.Kind == Object::Instance) {
    Value Class = Base.Kind == Object::Class ? &Base : Base.Parent;
    if (Value Found = classAttribute(&Base, Class, Name); !Found.is<Unset>())
      return Found;
    escape(classAttribute(&Base, Class, "__getattr__"));
  }
  if (Value Any = Base.find("*");
      !Any.is<Unset>() && (Name.contains("weight") || Name.contains("bias") ||
                           Name.contains("proj")))
    return Unknown{cellOf(Any)};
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

/// What holds the attributes that code has added to a function or a tensor.
Object *Machine::extrasOf(Value Base) {
  const auto *Function = Base.get<Closure>();
  const void *Key = Function ? static_cast<const void *>(Function->Code)
                    : Base.get<Method>() ? nullptr
                                         : cellOf(Base);
  if (!Key || (!Function && !asTensor(Base)))
    return nullptr;
  Object *&Found = Extras[Key];
  if (!Found) {
    Found = make<Object>(Object::Scope);
    member(*Found, "%").Age = Function ? 0 : cellOf(Base)->Content.Age;
  }
  return Found;
}

Value Machine::attribute(Value Base, StringRef Name) {
  if (Exit != Flow::Next)
    return Unknown();
  if (Object *Owner = Base.get<Object>())
    return objectAttribute(*Owner, Name);
  if (Name.starts_with(".") && !Base.get<Choice>())
    return escape(Arguments{{Base}});
  if (Name == "__class__")
    return callExternal("type", {{Base}});
  if (Name == "__dict__" && extrasOf(Base))
    return extrasOf(Base);
  if (Object *Added = extrasOf(Base); Added && !Added->find(Name).is<Unset>())
    return Added->find(Name);
  if (const Tensor *T = Triton ? nullptr : asTensor(Base))
    return tensorAttribute(*T, Name);
  // torch.device("cpu") is followed as its name.
  if (const auto *Device = Base.get<MappedText>();
      Device && Device->text() == "cpu" && Name == "type")
    return Base;
  if (const auto *Library = Base.get<External>()) {
    if (Library->Name == "%device" && Name == "type")
      return text("cuda");
    ChangesFormats |= Name.starts_with("channels_last");
    if (Name.ends_with_insensitive("persisting"))
      record("%persisting", {});
    return external(Library->Name + "." + Name);
  }
  if (const auto *Several = Base.get<Choice>())
    return split(*Several, [&](Value One) { return attribute(One, Name); });
  if (const auto *Text = Base.get<MappedText>(); Text && Name == "parent")
    return callExternal("os.path.dirname", {{Base}});
  if (isAnyOf(Name, {"f_locals", "f_globals", "f_builtins"}))
    return outside(Topic::Search, Name);
  if (Name == "tb_frame")
    return outside(Topic::Caller, Name);
  const auto *Bound = Base.get<Method>();
  if (Bound && Bound->Name == "%super") {
    const Values &Pair = Bound->Self.get<Tuple>()->Items;
    Value Found = classAttribute(Pair[1], Pair[0].get<Object>()->Bases, Name);
    return Found.is<Unset>() ? make<Method>(Pair[1], nullptr, Name.str())
                             : Found;
  }
  if (Base.is<None>() && !inNativeCode())
    Exit = Flow::Raise;
  if (const auto *Getter = Base.get<Closure>();
      Getter && Getter->Binds == Closure::Property &&
      isAnyOf(Name, {"setter", "deleter"}))
    return make<Method>(Base, nullptr, "%" + Name.str());
  if (Base.get<Closure>() && Name.starts_with("__"))
    return Unknown();
  if ((Bound && (Bound->Function || Bound->Self.get<Object>())) ||
      Base.get<Closure>() || Base.get<Kernel>())
    return escape(Arguments{{Base}});
  return make<Method>(Bound ? derived(Base) : Base, nullptr, Name.str());
}

/// getattr, or with no \p Default, hasattr.
Value Machine::probeAttribute(Value Base, StringRef Name, Value Default,
                              bool Required) {
  if (const auto *Several = Base.get<Choice>())
    return split(*Several, [&](Value One) {
      return probeAttribute(One, Name, Default, Required);
    });
  if (Required)
    return attribute(Base, Name);
  bool Tests = Default.is<Unset>();
  if (const auto *Library = Base.get<External>(); Library && Tests)
    return Unknown{Probed[format("{0}.{1}", Library->Name, Name)] =
                       newCell(dataOf(Base))};
  Object *Owner = Base.get<Object>() ? Base.get<Object>() : extrasOf(Base);
  std::optional<bool> Has;
  if (Owner && !Owner->find(Name).is<Unset>()) {
    if (!MaybeUnset.contains(&member(*Owner, Name)))
      Has = true;
  } else if (Owner && Owner->Kind == Object::Extension &&
             !Owner->Members.contains("%open")) {
    Has = false;
  } else if (Owner && Owner->Kind != Object::Layer &&
             Owner->Kind != Object::Extension &&
             (Base.get<Object>() || Base.get<Closure>() ||
              Name.starts_with("_"))) {
    // A library's class may have it, unless the name is the submission's own.
    const auto *Found = attribute(Base, Name).get<Method>();
    bool Inherited =
        Owner->Parent && llvm::any_of(Owner->Parent->Bases, [](Value V) {
          return V.get<External>() &&
                 V.get<External>()->Name != "torch.nn.Module";
        });
    if (Base.get<Object>() && (!Found || Found->Function))
      Has = true;
    else if (!Inherited && !isAnyOf(Name, {"training", "_version"}))
      Has = false;
  }
  if (Tests)
    return Has ? Value(*Has) : Unknown();
  if (Has)
    return *Has ? attribute(Base, Name) : Default;
  return Base.get<External>() ? attribute(Base, Name)
                              : join(attribute(Base, Name), Default);
}

static const Closure *setterOf(const Object &Class, StringRef Name) {
  if (Value Own = Class.find(Name); !Own.is<Unset>())
    return Own.get<Closure>() ? Own.get<Closure>()->Setter : nullptr;
  for (Value Base : Class.Bases)
    if (const Closure *Found =
            Base.get<Object>() ? setterOf(*Base.get<Object>(), Name) : nullptr)
      return Found;
  return nullptr;
}

void Machine::setAttribute(Value Base, StringRef Name, Value New) {
  if (Object *Owner = Base.get<Object>()) {
    if (const Closure *Setter = Owner->Kind == Object::Instance
                                    ? setterOf(*Owner->Parent, Name)
                                    : nullptr)
      return void(invoke(*Setter, {{Base, New}}));
    return assignMember(*Owner, Name, New);
  }
  if (const auto *Several = Base.get<Choice>()) {
    size_t Before = Out.Flow.Rebindings.size();
    split(*Several,
          [&](Value One) { return setAttribute(One, Name, New), None(); });
    if (llvm::any_of(Several->Alternatives,
                     [](Value One) { return !One.get<External>(); }))
      for (Rebinding &Made : llvm::drop_begin(Out.Flow.Rebindings, Before))
        Made.Certain = Made.To.IsCode;
    return;
  }
  if (Name.starts_with("."))
    return absorb(Base, New);
  if (const Tensor *T = asTensor(Base)) {
    if (Name == "data") {
      if (T->Storage)
        Reshaped.insert(*T->Storage);
      apply({{Step::Move, "data"}, cellsOf(New), T->Data});
      for (Cell *Other : cellsOf(New))
        alias(*T->Data, *Other);
      return;
    }
    if (Name == "__class__")
      attach(T, "a subclass of Tensor");
    else if (holdsCode(New) &&
             (!Name.starts_with("_") || Name.starts_with("__")) &&
             !New.get<Object>())
      attach(T, format("a tensor with its own '{0}'", Name));
  }
  if (Object *Added = extrasOf(Base))
    return write(member(*Added, Name), New);
  rebind(Base, Name, New);
  absorb(Base, New);
}

} // namespace kassay::host
