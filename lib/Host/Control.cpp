// Evaluation, branches and loops. A branch that the values do not decide is
// taken both ways, and the two states are joined.

#include "Machine.h"
#include "llvm/Support/SaveAndRestore.h"

namespace kassay::host {

static constexpr uint64_t MaxSteps = 2'000'000;
static constexpr unsigned MaxDepth = 1000;
/// After this many turns, a counting loop is treated as one of unknown length.
static constexpr uint64_t MaxCountedTurns = 64;

Value Machine::eval(const Node &N) {
  if (Exit != Flow::Next)
    return Unknown();
  if (++Steps > MaxSteps || Depth > MaxDepth)
    return gap("it is too long or too deeply nested to follow to the end");
  llvm::SaveAndRestore Deeper(Depth, Depth + 1);
  llvm::SaveAndRestore Place(Where, N.Where ? N.Where : Where);
  return evalKind(N);
}

Slot *Machine::lookup(StringRef Name) {
  for (Object *Scope = Frames.back().Scope; Scope; Scope = Scope->Parent)
    if (auto Found = Scope->Members.find(Name);
        Found != Scope->Members.end() && !Found->second.Held.is<Unset>())
      return &Found->second;
  return nullptr;
}

Value Machine::evalKind(const Node &N) {
  auto Kid = [&](size_t I) { return eval(*N.Kids[I]); };
  auto All = [&] {
    Arguments Args = evalArguments(N.Kids);
    return Args.Open ? escape(Args) : tuple(std::move(Args.Positional));
  };
  auto Leave = [&](Flow How) {
    Exit = std::max(Exit, How);
    return None();
  };

  switch (N.Kind) {
  case Op::Constant:
    return std::visit(
        llvm::makeVisitor([](std::monostate) -> Value { return None(); },
                          [](const MappedText &T) -> Value { return &T; },
                          [](auto Number) -> Value { return Number; }),
        N.Payload);
  case Op::Local:
  case Op::Outer: {
    Slot *Found = lookup(N.Name);
    return Found ? Found->Held : external(N.Name);
  }
  case Op::Import:
    return import(N.Name);
  case Op::Kernel:
    return make<Kernel>(static_cast<unsigned>(std::get<int64_t>(N.Payload)));
  case Op::Attribute:
    return attribute(Kid(0), N.Name);
  case Op::Index:
  case Op::Slice:
  case Op::Operator:
  case Op::Launch: {
    Values V;
    for (const Node *Operand : N.Kids)
      V.push_back(eval(*Operand));
    if (N.Kind == Op::Index)
      return index(V[0], V[1]);
    if (N.Kind == Op::Slice)
      return slice(V[0], V[1], V[2]);
    if (N.Kind == Op::Operator)
      return V.size() == 1 ? unary(N.Name, V[0]) : binary(N.Name, V[0], V[1]);
    launch(V[0], V[1], V[2], V[3], ArrayRef(V).drop_front(4));
    return None();
  }
  case Op::Call: {
    Value Callee = Kid(0);
    return call(Callee, evalArguments(ArrayRef(N.Kids).drop_front()));
  }
  case Op::Convert:
    return convert(Kid(0), N.Name, std::get<int64_t>(N.Payload));
  case Op::Tuple:
    return All();
  case Op::List:
    return list(All());
  case Op::Dict:
    return list(All(), List::Dictionary);
  case Op::Format:
    return joinText(evalArguments(N.Kids).Positional);
  case Op::Opaque:
  case Op::Keyword:
  case Op::Star:
  case Op::Parameter:
    for (const Node *Operand : N.Kids)
      escape(eval(*Operand));
    return N.Kind == Op::Opaque && !N.Name.empty() ? gap(N.Name) : Unknown();
  case Op::Function:
    return defineFunction(N);
  case Op::Class:
    return defineClass(N);
  case Op::Block:
    return evalBlock(N);
  case Op::Assign: {
    Value New = Kid(1);
    if (Exit == Flow::Next)
      assign(*N.Kids[0], New);
    return New;
  }
  case Op::If:
    return evalIf(N);
  case Op::While:
    loop([&] { return truth(Kid(0)); }, *N.Kids[1], N.Kids[2], MaxCountedTurns);
    return None();
  case Op::ForEach:
    evalForEach(N);
    return None();
  case Op::Breakable: {
    size_t Mark = Journal.size();
    Kid(0);
    if (Exit == Flow::Break)
      Exit = Flow::Next;
    // The flag stays, since it may stand for a Continue of the loop outside.
    if (Frames.back().MayHaveLeftLoop)
      weaken(Mark);
    return None();
  }
  case Op::Try:
    evalTry(N);
    return None();
  case Op::Return: {
    Value Result = Kid(0);
    if (Exit == Flow::Next) {
      Frames.back().Result = join(Frames.back().Result, Result);
      Frames.back().ReturnedAt = N.Where;
    }
    return Leave(Flow::Return);
  }
  case Op::Break:
    return Leave(Flow::Break);
  case Op::Continue:
    return Leave(Flow::Continue);
  case Op::Raise:
    return Leave(Flow::Raise);
  }
  llvm_unreachable("every Op is handled");
}

Value Machine::evalBlock(const Node &N) {
  Value Last = None();
  for (const Node *Statement : N.Kids)
    Last = eval(*Statement);
  return Last;
}

Value Machine::evalIf(const Node &N) {
  if (std::optional<bool> Taken = truth(eval(*N.Kids[0])))
    return eval(*N.Kids[*Taken ? 1 : 2]);
  return branch([&] { return eval(*N.Kids[1]); },
                [&] { return eval(*N.Kids[2]); });
}

Value Machine::branch(Action A, Action B) {
  if (Exit != Flow::Next)
    return Unknown();
  struct Path {
    Value Result;
    Flow Exit;
    Writes State;
  };
  auto Take = [&](Action Side) {
    llvm::SaveAndRestore Unsure(Undecided, Undecided + 1);
    size_t Mark = Journal.size();
    Value Result = Side();
    return Path{Result, std::exchange(Exit, Flow::Next), undo(Mark)};
  };
  Path First = Take(A), Second = Take(B);
  if (First.Exit > Second.Exit)
    std::swap(First, Second);
  Exit = First.Exit;

  // A path that raises, such as a failed assertion, ends the run.
  if (Second.Exit == Flow::Raise) {
    for (auto [Written, New] : First.State)
      write(*Written, New);
    return First.Result;
  }
  for (auto [Written, New] : Second.State)
    First.State.try_emplace(Written, Written->Held);
  for (auto [Written, New] : First.State) {
    auto *Other = Second.State.find(Written);
    write(*Written, join(New, Other == Second.State.end() ? Written->Held
                                                          : Other->second));
  }
  if (First.Exit != Second.Exit)
    (Second.Exit == Flow::Return ? Frames.back().MayHaveReturned
                                 : Frames.back().MayHaveLeftLoop) = true;
  return join(First.Result, Second.Result);
}

Value Machine::split(const Choice &V, llvm::function_ref<Value(Value)> Each) {
  auto From = [&](auto &Self, ArrayRef<Value> Rest) -> Value {
    if (Rest.size() == 1)
      return Each(Rest.front());
    return branch([&] { return Each(Rest.front()); },
                  [&] { return Self(Self, Rest.drop_front()); });
  };
  return From(From, V.Alternatives);
}

void Machine::repeat(Action Body) {
  constexpr unsigned MaxRounds = 6;
  llvm::SaveAndRestore Again(Repeating, Repeating + 1);
  llvm::SaveAndRestore Unsure(Undecided, Undecided + 1);
  for (unsigned Round = 0; Round < MaxRounds && Exit == Flow::Next; ++Round) {
    size_t Mark = Journal.size();
    uint64_t Older = SlotCount;
    Body();
    Frames.back().MayHaveReturned |= Exit == Flow::Return;
    Exit = Flow::Next;
    weaken(Mark);

    bool Changed = false;
    for (auto [Written, New] : undo(Mark)) {
      // The last rounds force what keeps changing, such as a growing choice.
      if (Written->Age < Older && Round >= MaxRounds / 2 &&
          join(Written->Held, New) != Written->Held)
        New = escape(Arguments{{Written->Held, New}});
      else
        New = join(Written->Held, New);
      Changed |= Written->Age < Older && New != Written->Held;
      write(*Written, New);
    }
    if (!Changed)
      return;
  }
}

void Machine::loop(llvm::function_ref<std::optional<bool>()> Advance,
                   const Node &Body, const Node *Step, uint64_t MaxTurns) {
  if (Exit != Flow::Next)
    return;
  bool &MayHaveLeft = Frames.back().MayHaveLeftLoop;
  llvm::SaveAndRestore Unsure(Undecided, Undecided + MayHaveLeft);
  llvm::SaveAndRestore Inner(MayHaveLeft, false);
  auto Turn = [&] {
    size_t Mark = Journal.size();
    eval(Body);
    if (MayHaveLeft)
      weaken(Mark);
    if (Exit == Flow::Continue)
      Exit = Flow::Next;
    if (Step)
      eval(*Step);
  };

  std::optional<bool> More = Advance();
  for (uint64_t Count = 0; More == true && Count < MaxTurns; ++Count) {
    Turn();
    if (MayHaveLeft && Exit != Flow::Next) {
      // The paths that were not followed to here go on.
      Frames.back().MayHaveReturned |= Exit == Flow::Return;
      Exit = Flow::Next;
    }
    More = Exit == Flow::Next ? Advance() : false;
  }
  if (Exit == Flow::Break)
    Exit = Flow::Next;
  if (More != false)
    repeat([&] {
      Turn();
      Advance();
      return None();
    });
}

void Machine::evalForEach(const Node &N) {
  Value Source = eval(*N.Kids[1]);
  std::optional<Values> Items = items(Source);
  if (!Items)
    escape(Source);
  size_t Next = 0;
  loop(
      [&]() -> std::optional<bool> {
        if (Items && Next == Items->size())
          return false;
        assign(*N.Kids[0], Items ? (*Items)[Next++] : Unknown());
        return Items ? std::optional(true) : std::nullopt;
      },
      *N.Kids[2], nullptr, UINT64_MAX);
}

void Machine::evalTry(const Node &N) {
  size_t Mark = Journal.size();
  {
    llvm::SaveAndRestore Caught(Guarded, Guarded + 1);
    eval(*N.Kids[0]);
  }
  Flow Ended = std::exchange(Exit, Flow::Next);
  auto Handle = [&](auto &Self, ArrayRef<const Node *> Handlers) -> Value {
    if (Handlers.size() == 1)
      return eval(*Handlers.front());
    return branch([&] { return eval(*Handlers.front()); },
                  [&] { return Self(Self, Handlers.drop_front()); });
  };
  branch(
      [&] {
        Exit = Ended;
        return None();
      },
      [&] {
        // The body may have stopped anywhere.
        weaken(Mark);
        return Handle(Handle, ArrayRef(N.Kids).drop_front());
      });
}

void Machine::unpack(const Node &Targets, Value New) {
  ArrayRef<const Node *> Kids = Targets.Kids;
  std::optional<Values> Items = items(New);
  size_t Starred =
      llvm::find_if(Kids, [](const Node *N) { return N->Kind == Op::Star; }) -
      Kids.begin();
  if (Items && Starred < Kids.size() && Items->size() + 1 >= Kids.size()) {
    auto Begin = Items->begin() + static_cast<ptrdiff_t>(Starred);
    auto End = Begin + static_cast<ptrdiff_t>(Items->size() + 1 - Kids.size());
    Value Rest = list(tuple(Values(Begin, End)));
    Items->insert(Items->erase(Begin, End), Rest);
  }
  if (!Items || Items->size() != Kids.size())
    Items = Values(Kids.size(), escape(Arguments{{New}}));
  for (auto [Target, Item] : llvm::zip(Kids, *Items))
    assign(Target->Kind == Op::Star ? *Target->Kids[0] : *Target, Item);
}

void Machine::assign(const Node &Target, Value New) {
  switch (Target.Kind) {
  case Op::Local:
    return write(member(*Frames.back().Scope, Target.Name), New);
  case Op::Outer: {
    Object *Scope = Frames.back().Scope;
    while (Scope->Parent && !Scope->Members.contains(Target.Name))
      Scope = Scope->Parent;
    return write(member(*Scope, Target.Name), New);
  }
  case Op::Attribute:
    return setAttribute(eval(*Target.Kids[0]), Target.Name, New);
  case Op::Index: {
    Value Base = eval(*Target.Kids[0]);
    return setIndex(Base, eval(*Target.Kids[1]), New);
  }
  case Op::Slice:
    return setIndex(eval(*Target.Kids[0]), Unknown(), New);
  case Op::Tuple:
  case Op::List:
    return unpack(Target, New);
  default:
    eval(Target);
    return escape(New);
  }
}

} // namespace kassay::host
