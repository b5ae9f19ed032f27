// Tuples, lists and dictionaries, and torch's containers of layers.

#include "Machine.h"
#include <numeric>

namespace kassay::host {

Value containerOf(Value V) {
  Object *Derived = V.get<Object>();
  return Derived && Derived->Members.contains("%items")
             ? Derived->find("%items")
             : V;
}

static const Tuple *contents(Value V) {
  List *Mutable = V.get<List>();
  return (Mutable ? Mutable->Contents.Held : V).get<Tuple>();
}

static bool isDictionary(Value V) {
  return V.get<List>() && V.get<List>()->Kind == List::Dictionary;
}

/// The key (0) or the value (1) of a dictionary's entry.
static Value part(Value Entry, size_t Which) {
  const Tuple *Pair = contents(Entry);
  return Pair && Pair->Items.size() == 2 ? Pair->Items[Which] : Unknown();
}

static std::optional<size_t> position(Value Key, size_t Size) {
  MaybeInt At = Key.integer();
  if (!At)
    return std::nullopt;
  size_t Wrapped = *At < 0 ? Size + *At : *At;
  return Wrapped < Size ? std::optional(Wrapped) : std::nullopt;
}

std::optional<Values> Machine::items(Value V) {
  const Tuple *Held = contents(V);
  if (!Held)
    return std::nullopt;
  Values Items = Held->Items;
  if (isDictionary(V))
    for (Value &Entry : Items)
      Entry = part(Entry, 0);
  return Items;
}

Value Machine::forget(List &Self, Value Added) {
  write(Self.Contents, escape(Arguments{{Self.Contents.Held, Added}}));
  return Self.Contents.Held;
}

Value Machine::lookUp(const Tuple &Entries, Value Key) {
  Value Found = Unset();
  for (Value Entry : llvm::reverse(Entries.Items)) {
    std::optional<bool> Same = equal(part(Entry, 0), Key);
    if (Same != false)
      Found = join(Found, contents(Entry) ? part(Entry, 1) : Entry);
    if (Same == true)
      break;
  }
  return Found;
}

Value Machine::index(Value Base, Value Key) {
  if (const auto *Several = Base.get<Choice>())
    return split(*Several, [&](Value One) { return index(One, Key); });
  if (const auto *Target = Base.get<Kernel>()) {
    auto *Placed = make<Kernel>(*Target);
    Placed->Grid = Key;
    return Placed;
  }
  // An accessor.
  if (Base.get<Pointer>() && inNativeCode())
    callAddressFunction("%follow", {{Base}});
  if (Triton && !contents(Base))
    return tritonIndex(Base, Key);
  if (const Tensor *T = asTensor(Base))
    return indexTensor(*T, Key);
  if (const auto *Library = Base.get<External>())
    return indexExternal(*Library, Key);
  if (Value Getter = specialMethod(Base, "__getitem__"); !Getter.is<Unset>())
    return call(Getter, {{Key}});
  if (Value Items = containerOf(Base); Items != Base) {
    Value Has = binary("in", Key, Items),
          Missing = specialMethod(Base, "__missing__");
    auto Found = [&] { return index(Items, Key); };
    auto Made = [&] { return call(Missing, {{Key}}); };
    return Missing.is<Unset>() || truth(Has) == true ? Found()
           : truth(Has) == false ? Made()
                                 : branch(conditionOn(Has), Found, Made);
  }
  if (Object *Names = Base.get<Object>(); Names && Key.get<MappedText>())
    return attribute(Names, Key.get<MappedText>()->text());
  if (Base.is<None>() && !inNativeCode())
    Exit = Flow::Raise;
  if (const auto *Text = Base.get<MappedText>()) {
    if (Key.get<External>() && Key.get<External>()->Name == "%reversed")
      return text(std::string(Text->text().rbegin(), Text->text().rend()));
    if (Key.integer())
      return slice(Base, Key,
                   Key.integer() == -1 ? Value(None())
                                       : binary("+", Key, int64_t(1)));
  }
  if (const Tuple *Held = contents(Base)) {
    if (isDictionary(Base)) {
      if (Value Found = lookUp(*Held, Key); !Found.is<Unset>())
        return Found;
      // A KeyError.
      Exit = Flow::Raise;
    } else if (std::optional<size_t> At = position(Key, Held->Items.size())) {
      return Held->Items[*At];
    } else if (Key.is<Unknown>() && !Held->Items.empty() &&
               Held->Items.size() <= 8 && mayLeadToCode(Held)) {
      return std::accumulate(Held->Items.begin(), Held->Items.end(),
                             Value(Unset()),
                             [&](Value A, Value B) { return join(A, B); });
    }
  }
  return escape(Arguments{{Base}});
}

Value Machine::slice(Value Base, Value Begin, Value End) {
  if (const Tensor *T = Triton ? nullptr : asTensor(Base))
    return sliceTensor(*T, Begin, End);
  const auto *Text = Base.get<MappedText>();
  const Tuple *Held = contents(Base);
  auto Known = [](Value Bound) { return Bound.integer() || Bound.is<None>(); };
  // Python counts characters, and a MappedText bytes.
  if (!(Held || (Text && llvm::all_of(Text->text(), isascii))) ||
      !Known(Begin) || !Known(End))
    return escape(Arguments{{Base}});

  auto Size = static_cast<int64_t>(Text ? Text->size() : Held->Items.size());
  auto Clamp = [&](int64_t At) {
    return std::clamp<int64_t>(At < 0 ? At + Size : At, 0, Size);
  };
  int64_t From = Clamp(Begin.integer().value_or(0));
  int64_t To = std::max(From, Clamp(End.integer().value_or(Size)));
  if (Text)
    return text(Text->slice(From, To));
  Value Items = tuple(ArrayRef(Held->Items).slice(From, To - From));
  return Base.get<List>() ? list(Items, Base.get<List>()->Kind) : Items;
}

void Machine::setIndex(Value Base, Value Key, Value New) {
  if (const auto *Several = Base.get<Choice>()) {
    split(*Several, [&](Value One) { return setIndex(One, Key, New), None(); });
    return;
  }
  if (const Tensor *T = asTensor(Base)) {
    applyInPlace("index_put_", *T, {{New, Key}});
    return;
  }
  if (Value Setter = specialMethod(Base, "__setitem__"); !Setter.is<Unset>()) {
    call(Setter, {{Key, New}});
    return;
  }
  Base = containerOf(Base);
  const auto *Name = Key.get<MappedText>();
  if (Base.get<Object>() && Name)
    return setAttribute(Base, Name->text(), New);
  List *Target = Base.get<List>();
  if (!Target) {
    rebind(Base, Name ? Name->text() : "?", New);
    return absorb(Base, New);
  }
  if (const Tuple *Held = contents(Base)) {
    Values Items = Held->Items;
    if (isDictionary(Base)) {
      // Keys that cannot be told apart share an entry, in the first one's
      // place.
      size_t Seen = 0, Place = Items.size();
      llvm::erase_if(Items, [&](Value Entry) {
        std::optional<bool> Same = equal(part(Entry, 0), Key);
        bool Alike = !Same && isSettled(part(Entry, 0), Key);
        New = Alike ? join(New, part(Entry, 1)) : New;
        if (Same == true || Alike)
          Place = std::min(Place, Seen);
        ++Seen;
        return Same == true || Alike;
      });
      Items.insert(Items.begin() + ptrdiff_t(Place), tuple({Key, New}));
      return write(Target->Contents,
                   make<Tuple>(std::move(Items), /*AreEntries=*/true));
    }
    if (std::optional<size_t> At = position(Key, Items.size())) {
      Items[*At] = New;
      return write(Target->Contents, tuple(std::move(Items)));
    }
  }
  forget(*Target, New);
}

Value Machine::callListMethod(List &Self, StringRef Name,
                              const Arguments &Args) {
  constexpr size_t MaxItems = 1024;
  const auto *Held = Self.Contents.Held.get<Tuple>();
  if (Modelled Result = Self.Kind == List::Dictionary
                            ? std::nullopt
                            : callModuleMethod(&Self, Name, Args))
    return *Result;

  if (isAnyOf(Name, {"move_to_end", "index", "count"}))
    return Unknown();
  if (Name == "clear") {
    write(Self.Contents, make<Tuple>(Values(), Self.Kind == List::Dictionary));
    return None();
  }
  if (Held && Held->Items.size() < MaxItems) {
    Values Items = Held->Items;
    std::optional<Values> More = Name == "extend"   ? items(Args.get(0))
                                 : Name == "append" ? Values{Args.get(0)}
                                 : Name == "add_module"
                                     ? Values{Args.get(1)}
                                     : std::optional<Values>();
    if (More) {
      llvm::append_range(Items, *More);
      write(Self.Contents, tuple(std::move(Items)));
      return None();
    }
    if (std::optional<size_t> At =
            Name == "__delitem__" && Self.Kind == List::Plain
                ? position(Args.get(0), Items.size())
                : std::nullopt) {
      Items.erase(Items.begin() + ptrdiff_t(*At));
      write(Self.Contents, tuple(std::move(Items)));
      return None();
    }
    if (Name == "copy")
      return list(Held, Self.Kind);
    if (Self.Kind == List::Dictionary &&
        isAnyOf(Name, {"get", "setdefault", "pop"})) {
      Value Found = lookUp(*Held, Args.get(0)),
            Has = binary("in", Args.get(0), &Self);
      if (truth(Has) != true)
        Found = truth(Has) == false
                    ? Args.get(1)
                    : branch(
                          conditionOn(Has), [&] { return Found; },
                          [&] { return Args.get(1); });
      if (Name == "setdefault")
        setIndex(&Self, Args.get(0), Found);
      // What is taken out may still be there, as far as is known.
      if (Name == "pop" && !Held->Items.empty())
        write(Self.Contents, join(Held, make<Tuple>(Values(), true)));
      return Found;
    }
    if (isAnyOf(Name, {"items", "keys", "values"})) {
      for (Value &Entry : Items)
        Entry = Name == "items" ? Entry : part(Entry, Name == "values");
      return tuple(std::move(Items));
    }
  }
  return forget(Self, tuple(Args.all()));
}

Machine::Modelled Machine::callContainerFunction(StringRef Name,
                                                 const Arguments &Args) {
  if (Args.Open)
    return std::nullopt;
  Value First = Args.get(0, "modules", tuple({}));
  if (std::optional<Values> Mapped =
          Name == "map" && Args.Positional.size() == 2 ? items(Args.get(1))
                                                       : std::nullopt) {
    for (Value &Item : *Mapped)
      Item = call(First, {{Item}});
    return tuple(*Mapped);
  }
  if (Name == "torch.nn.Sequential") {
    Value Layers = isDictionary(First)
                       ? callListMethod(*First.get<List>(), "values", {})
                       : tuple(Args.Positional);
    return list(Layers, List::Sequential);
  }
  if (isAnyOf(Name, {"dict", "collections.OrderedDict", "torch.nn.ModuleDict",
                     "torch.nn.ParameterDict", "weakref.WeakKeyDictionary",
                     "weakref.WeakValueDictionary"}) &&
      contents(First)) {
    Values Entries = contents(First)->Items;
    for (const auto &[Key, Given] : Args.Keywords)
      Entries.push_back(tuple({text(Key), Given}));
    return list(tuple(std::move(Entries)), List::Dictionary);
  }
  if (Name == "range") {
    // One turn of a kernel's loop shows what it touches.
    if (Triton)
      return tritonBlock();
    constexpr size_t MaxItems = 256;
    bool HasStart = Args.Positional.size() > 1;
    MaybeInt At = HasStart ? First.integer() : 0;
    MaybeInt End = Args.get(HasStart).integer();
    MaybeInt Step = Args.get(2, "", int64_t(1)).integer();
    Values Items;
    for (; At && End && Step && Items.size() <= MaxItems;
         At = binary("+", At, Step).integer()) {
      if (*Step > 0 ? At >= End : At <= End)
        return tuple(std::move(Items));
      Items.emplace_back(At);
    }
    return computed(Args.Positional);
  }

  std::optional<Values> Items = items(First);
  if (!Items)
    return std::nullopt;
  if (isAnyOf(Name, {"all", "any"}) &&
      llvm::all_of(*Items, [&](Value V) { return truth(V).has_value(); }))
    return llvm::any_of(*Items, [&](Value V) {
             return truth(V) == (Name == "any");
           }) == (Name == "any");
  if (Name == "len")
    return static_cast<int64_t>(Items->size());
  if (isAnyOf(Name, {"tuple", "torch.Size"}))
    return tuple(*Items);
  if (isAnyOf(Name, {"list", "torch.nn.ModuleList", "torch.nn.ParameterList"}))
    return list(tuple(*Items));
  if (Name == SetName) {
    constexpr size_t MaxCompared = 256;
    Values Distinct;
    for (Value Item : *Items) {
      if (llvm::any_of(Distinct,
                       [&](Value V) { return equal(V, Item) == true; }))
        continue;
      // Two that may be equal leave its length open.
      if (Distinct.size() == MaxCompared ||
          llvm::any_of(Distinct,
                       [&](Value V) { return !equal(V, Item).has_value(); }))
        return escape(Args);
      Distinct.push_back(Item);
    }
    return list(tuple(std::move(Distinct)));
  }
  if (Name == "reversed")
    return tuple(Values(Items->rbegin(), Items->rend()));
  if (Name == "enumerate") {
    for (auto [At, Item] : llvm::enumerate(*Items))
      Item = tuple(
          {binary("+", Args.get(1, "start", int64_t(0)), int64_t(At)), Item});
    return tuple(*Items);
  }
  if (Name == "zip") {
    std::vector<Values> Rows(Items->size());
    for (Value Column : Args.Positional) {
      std::optional<Values> Cells = items(Column);
      if (!Cells)
        return std::nullopt;
      Rows.resize(std::min(Rows.size(), Cells->size()));
      for (auto [Row, Cell] : llvm::zip(Rows, *Cells))
        Row.push_back(Cell);
    }
    Items->clear();
    for (Values &Row : Rows)
      Items->push_back(tuple(std::move(Row)));
    return tuple(*Items);
  }
  if (isAnyOf(Name, {"sum", "math.prod"}) && Args.Positional.size() == 1) {
    Value Total = Args.get(1, "start", int64_t(Name != "sum"));
    for (Value Item : *Items)
      Total = binary(Name == "sum" ? "+" : "*", Total, Item);
    return Total;
  }
  return std::nullopt;
}

} // namespace kassay::host
