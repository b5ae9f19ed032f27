// Mutable state, and the values that are lost from sight.

#include "Machine.h"
#include "llvm/Support/SaveAndRestore.h"

namespace kassay::host {

static constexpr uint64_t MaxTextBytes = 64 << 20;

Value Machine::text(MappedText Text) {
  TextBytes += Text.size();
  if (TextBytes > MaxTextBytes)
    return gap("its strings come to more than 64 MiB");
  return make<MappedText>(std::move(Text));
}

Value Machine::list(Value Contents, List::Flavour Kind) {
  if (const auto *Entries = Contents.get<Tuple>();
      Entries && Kind == List::Dictionary) {
    // A key that comes again keeps its first place, and takes its last value.
    Values Distinct;
    std::map<std::variant<int64_t, std::string>, size_t> Places;
    for (Value Entry : Entries->Items) {
      const auto *Pair = Entry.get<Tuple>();
      Value Key = Pair && !Pair->Items.empty() ? Pair->Items[0] : Unknown();
      size_t Place = Distinct.size();
      if (const auto *Name = Key.get<MappedText>())
        Place = Places.try_emplace(Name->text(), Place).first->second;
      else if (MaybeInt Number = Key.integer())
        Place = Places.try_emplace(*Number, Place).first->second;
      if (Place < Distinct.size())
        Distinct[Place] = Entry;
      else
        Distinct.push_back(Entry);
    }
    Contents = make<Tuple>(std::move(Distinct), /*AreEntries=*/true);
  }
  return make<List>(Kind, Slot{Contents, SlotCount++});
}

Slot &Machine::member(Object &Of, StringRef Name) {
  auto Found = Of.Members.find(Name);
  if (Found != Of.Members.end())
    return Found->second;
  // A new attribute changes its object, so it is as old as the object's first.
  uint64_t Age =
      Of.Members.empty() ? SlotCount++ : Of.Members.begin()->second.Age;
  return Of.Members.emplace(Name, Slot{Unset(), Age}).first->second;
}

void Machine::write(Slot &Into, Value New) {
  if (Into.Held != New)
    Journal.emplace_back(&Into, std::exchange(Into.Held, New));
}

Machine::Writes Machine::undo(size_t Mark) {
  Writes Undone;
  for (; Journal.size() > Mark; Journal.pop_back()) {
    auto [Written, Old] = Journal.back();
    Undone.try_emplace(Written, Written->Held);
    Written->Held = Old;
  }
  return Undone;
}

Machine::Writes Machine::changesSince(size_t Mark) const {
  Writes Changes;
  for (auto [Written, Old] : ArrayRef(Journal).drop_front(Mark))
    Changes.try_emplace(Written, Written->Held);
  return Changes;
}

void Machine::redo(const Writes &Changes) {
  for (auto [Written, New] : Changes)
    write(*Written, New);
}

void Machine::weaken(size_t Mark) {
  // One write for each slot, or nested loops would double the journal at every
  // level.
  Writes Joined = changesSince(Mark);
  for (size_t I = Mark, End = Journal.size(); I < End && Steps <= MaxSteps;
       ++I) {
    auto [Written, Old] = Journal[I];
    Joined[Written] = join(Old, Joined[Written]);
  }
  redo(Joined);
}

bool mayLeadToCode(Value V) {
  if (const auto *Items = V.get<Tuple>())
    return llvm::any_of(Items->Items, mayLeadToCode);
  if (const auto *Bound = V.get<Method>())
    return Bound->Function || mayLeadToCode(Bound->Self);
  return V.get<List>() || V.get<Object>() || V.get<Closure>() ||
         V.get<Kernel>() || V.get<Choice>();
}

void Machine::escape(Value V) {
  if (mayLeadToCode(V))
    Escaped.push_back(V);
}

Value Machine::escape(const Arguments &Args) {
  Value All = tuple(Args.all());
  escape(All);
  return derived(All);
}

void Machine::runEscaped() {
  llvm::SaveAndRestore Unsure(Undecided, Undecided + 1);
  size_t Rebindings = Out.Flow.Rebindings.size(), Calls = Out.Flow.Calls.size();
  auto IsNew = [&](const void *Key) {
    return Key && SeenEscaped.insert(Key).second;
  };
  auto CallAnyhow = [&](Value Callee) {
    Exit = Flow::Next;
    escape(call(Callee, {.Open = true}));
  };
  while (!Escaped.empty()) {
    Value V = Escaped.back();
    Escaped.pop_back();
    if (const auto *Items = V.get<Tuple>(); IsNew(Items)) {
      llvm::append_range(Escaped, Items->Items);
    } else if (const auto *Several = V.get<Choice>()) {
      llvm::append_range(Escaped, Several->Alternatives);
    } else if (List *Items = V.get<List>(); IsNew(Items)) {
      escape(Items->Contents.Held);
    } else if (const auto *Launched = V.get<Kernel>()) {
      recordLaunch(*Launched, Unknown(), Unknown(), Unknown(), {});
    } else if (const auto *Bound = V.get<Method>(); IsNew(Bound)) {
      if (Bound->Function)
        CallAnyhow(V);
      else
        escape(Bound->Self);
    } else if (const auto *Function = V.get<Closure>(); IsNew(Function)) {
      CallAnyhow(V);
    } else if (Object *Whole = V.get<Object>(); IsNew(Whole)) {
      if (Whole->Kind == Object::Class)
        CallAnyhow(V);
      if (Whole->Kind == Object::Instance)
        for (Object *Class = Whole->Parent; Class;
             Class = Class->Bases.empty() ? nullptr
                                          : Class->Bases[0].get<Object>())
          for (auto &[Name, Member] : Class->Members)
            if (Name != "__init__" && Member.Held.get<Closure>())
              escape(attribute(V, Name));
      if (Whole->Kind != Object::Class && Whole->Kind != Object::Layer)
        for (auto &[Name, Member] : Whole->Members)
          if (Name != "__class__")
            escape(Member.Held);
    }
  }
  Exit = Flow::Next;
  // None of it is known to run at all, so only what may excuse a launch is
  // kept.
  Out.Flow.Rebindings.resize(Rebindings);
  std::vector<OutsideCall> &All = Out.Flow.Calls;
  All.erase(std::remove_if(All.begin() + static_cast<ptrdiff_t>(Calls),
                           All.end(),
                           [](const OutsideCall &Made) {
                             return !Made.Name.ends_with("FuncSetAttribute");
                           }),
            All.end());
}

} // namespace kassay::host
