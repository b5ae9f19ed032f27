// Tuples, lists and dictionaries, and torch's containers of layers.

#include "Machine.h"

namespace kassay::host {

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

Value Machine::forget(List &Self) {
  escape(Self.Contents.Held);
  write(Self.Contents, Unknown());
  return Unknown();
}

Value Machine::index(Value Base, Value Key) {
  if (const auto *Several = Base.get<Choice>())
    return split(*Several, [&](Value One) { return index(One, Key); });
  if (const auto *Launched = Base.get<Kernel>())
    return make<Kernel>(Launched->Index, Key);
  if (Base.get<TensorInfo>())
    return applyOperator("index", {{Base, Key}});
  if (Base.get<External>())
    escape(Key);
  if (const Tuple *Held = contents(Base)) {
    if (isDictionary(Base)) {
      for (Value Entry : llvm::reverse(Held->Items)) {
        std::optional<bool> Same = equal(part(Entry, 0), Key);
        if (Same == true)
          return part(Entry, 1);
        if (!Same)
          break;
      }
    } else if (std::optional<size_t> At = position(Key, Held->Items.size())) {
      return Held->Items[*At];
    }
  }
  return escape(Arguments{{Base}});
}

Value Machine::slice(Value Base, Value Begin, Value End) {
  if (Base.get<TensorInfo>())
    return applyOperator("index", {{Base}});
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
  if (Base.get<TensorInfo>())
    applyOperator("index_put_", {{Base, New}});
  List *Target = Base.get<List>();
  if (const Tuple *Held = Target ? contents(Base) : nullptr) {
    Values Items = Held->Items;
    if (isDictionary(Base)) {
      llvm::erase_if(Items, [&](Value Entry) {
        return equal(part(Entry, 0), Key) == true;
      });
      Items.push_back(tuple({Key, New}));
      return write(Target->Contents, tuple(std::move(Items)));
    }
    if (std::optional<size_t> At = position(Key, Items.size())) {
      Items[*At] = New;
      return write(Target->Contents, tuple(std::move(Items)));
    }
  }
  if (Target)
    forget(*Target);
  escape(New);
}

Value Machine::callListMethod(List &Self, StringRef Name,
                              const Arguments &Args) {
  constexpr size_t MaxItems = 1024;
  const auto *Held = Self.Contents.Held.get<Tuple>();
  if (isAnyOf(Name, {"to", "cuda", "eval", "train"}))
    return &Self;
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
    if (Name == "copy")
      return list(Held, Self.Kind);
    if (Name == "get") {
      std::optional<bool> Has = truth(compare("in", Args.get(0), &Self));
      return Has == false ? Args.get(1)
             : Has        ? index(&Self, Args.get(0))
                          : escape(Arguments{{&Self, Args.get(1)}});
    }
    if (isAnyOf(Name, {"items", "keys", "values"})) {
      for (Value &Entry : Items)
        Entry = Name == "items" ? Entry : part(Entry, Name == "values");
      return tuple(std::move(Items));
    }
  }
  escape(Args);
  return forget(Self);
}

Machine::Modelled Machine::callContainerFunction(StringRef Name,
                                                 const Arguments &Args) {
  if (Args.Open)
    return std::nullopt;
  Value First = Args.get(0, "modules", tuple({}));
  if (Name == "torch.nn.Sequential") {
    Value Layers = isDictionary(First)
                       ? callListMethod(*First.get<List>(), "values", {})
                       : tuple(Args.Positional);
    return list(Layers, List::Sequential);
  }
  if (isAnyOf(Name,
              {"dict", "collections.OrderedDict", "torch.nn.ModuleDict"}) &&
      contents(First)) {
    Values Entries = contents(First)->Items;
    for (const auto &[Key, Given] : Args.Keywords)
      Entries.push_back(tuple({text(Key), Given}));
    return list(tuple(std::move(Entries)), List::Dictionary);
  }
  if (Name == "range") {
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
    return Unknown();
  }

  std::optional<Values> Items = items(First);
  if (!Items)
    return std::nullopt;
  if (Name == "len")
    return static_cast<int64_t>(Items->size());
  if (isAnyOf(Name, {"tuple", "torch.Size"}))
    return tuple(*Items);
  if (isAnyOf(Name, {"list", "torch.nn.ModuleList", "torch.nn.ParameterList"}))
    return list(tuple(*Items));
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
    Value Total = int64_t(Name != "sum");
    for (Value Item : *Items)
      Total = binary(Name == "sum" ? "+" : "*", Total, Item);
    return Total;
  }
  return std::nullopt;
}

} // namespace kassay::host
