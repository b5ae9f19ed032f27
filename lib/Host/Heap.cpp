// Mutable state, and what becomes of values where paths meet or are lost.

#include "Machine.h"
#include "llvm/Support/SaveAndRestore.h"

namespace kassay::host {

static constexpr uint64_t MaxTextBytes = 64 << 20;
static constexpr size_t MaxAlternatives = 8;

Value Machine::text(MappedText Text) {
  if ((TextBytes += Text.size()) > MaxTextBytes)
    return gap("its strings come to more than 64 MiB");
  return make<MappedText>(std::move(Text));
}

Value Machine::list(Value Contents, List::Flavour Kind) {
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

void Machine::weaken(size_t Mark) {
  for (size_t I = Mark, End = Journal.size(); I < End; ++I) {
    auto [Written, Old] = Journal[I];
    write(*Written, join(Old, Written->Held));
  }
}

static std::optional<Shape> joinShapes(const std::optional<Shape> &A,
                                       const std::optional<Shape> &B) {
  if (!A || !B || A->size() != B->size())
    return std::nullopt;
  Shape Joined;
  for (auto [Left, Right] : llvm::zip(*A, *B))
    Joined.push_back(Left == Right ? Left : std::nullopt);
  return Joined;
}

static TensorInfo joinTensors(const TensorInfo &A, const TensorInfo &B) {
  return {A.Storage == B.Storage ? A.Storage : std::nullopt,
          joinShapes(A.Sizes, B.Sizes), joinShapes(A.Strides, B.Strides),
          A.DType == B.DType ? A.DType : ""};
}

/// Whether forgetting \p V could hide a call.
static bool mayLeadToCode(Value V) {
  if (const auto *Items = V.get<Tuple>())
    return llvm::any_of(Items->Items, mayLeadToCode);
  return V.get<List>() || V.get<Object>() || V.get<Closure>() ||
         V.get<Method>() || V.get<Kernel>() || V.get<Choice>();
}

/// Returns \p A itself if it already covers \p B, which is how a loop knows
/// that it has settled.
Value Machine::join(Value A, Value B) {
  if (A == B || B.is<Unset>())
    return A;
  if (A.is<Unset>())
    return B;
  if (A.get<TensorInfo>() && B.get<TensorInfo>()) {
    TensorInfo Joined = joinTensors(*A.get<TensorInfo>(), *B.get<TensorInfo>());
    return Joined == *A.get<TensorInfo>() ? A : make<TensorInfo>(Joined);
  }
  const auto *Left = A.get<Tuple>(), *Right = B.get<Tuple>();
  if (Left && Right && Left->Items.size() == Right->Items.size()) {
    Values Items;
    for (auto [L, R] : llvm::zip(Left->Items, Right->Items))
      Items.push_back(join(L, R));
    return Items == Left->Items ? A : tuple(std::move(Items));
  }
  if ((A.get<MappedText>() || A.get<External>()) && equal(A, B) == true)
    return A;

  // A choice keeps what can be called, and None, which code tests for.
  Values Kept;
  auto Keep = [&](Value V) {
    if (V.get<Tuple>() ||
        !(mayLeadToCode(V) || V.is<None>() || V.get<External>())) {
      escape(V);
      V = Unknown();
    }
    if (!llvm::is_contained(Kept, V))
      Kept.push_back(V);
  };
  for (Value Side : {A, B}) {
    const auto *Several = Side.get<Choice>();
    llvm::for_each(Several ? Several->Alternatives : Values{Side}, Keep);
  }
  if (A.get<Choice>() && A.get<Choice>()->Alternatives == Kept)
    return A;
  if (Kept.size() == 1)
    return Kept.front();
  if (Kept.size() <= MaxAlternatives && !A.is<Unknown>())
    return make<Choice>(std::move(Kept));
  return escape(Arguments{std::move(Kept)});
}

void Machine::escape(Value V) {
  if (mayLeadToCode(V))
    Escaped.push_back(V);
}

Value Machine::escape(const Arguments &Args) {
  for (Value V : Args.Positional)
    escape(V);
  for (const auto &[Name, V] : Args.Keywords)
    escape(V);
  return Unknown();
}

void Machine::runEscaped() {
  llvm::SaveAndRestore Unsure(Undecided, Undecided + 1);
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
      escape(Arguments{Items->Items});
    } else if (const auto *Several = V.get<Choice>()) {
      escape(Arguments{Several->Alternatives});
    } else if (List *Items = V.get<List>(); IsNew(Items)) {
      escape(Items->Contents.Held);
    } else if (const auto *Launched = V.get<Kernel>()) {
      launch(Launched, Unknown(), Unknown(), Unknown(), {});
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
      if (Whole->Kind != Object::Class)
        for (auto &[Name, Member] : Whole->Members)
          escape(Member.Held);
    }
  }
}

} // namespace kassay::host
