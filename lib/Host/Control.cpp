// Evaluation, branches and loops. A branch that the values do not decide is
// taken both ways, and the two states are joined.

#include "Machine.h"
#include "llvm/Support/SaveAndRestore.h"

namespace kassay::host {

static constexpr unsigned MaxDepth = 1000;
/// After this many turns, a counting loop is treated as one of unknown length.
static constexpr uint64_t MaxCountedTurns = 64;

/// So is a loop over numbers that would bring a nest to more turns than this.
static constexpr uint64_t MaxNestedTurns = 1024;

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
    if (Found && Triton)
      tritonVariable(Found->Held, /*IsRead=*/true);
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
    launch(V[0], ArrayRef(V).slice(1, 4), ArrayRef(V).drop_front(5));
    return None();
  }
  case Op::Update: {
    Value Target = Kid(0), Operand = Kid(1);
    if (const Tensor *T = Triton ? nullptr : asTensor(Target))
      return applyInPlace(N.Name, *T, {{T, Operand}});
    if (List *Items = Target.get<List>(); Items && N.Name == "+")
      return callListMethod(*Items, "extend", {{Operand}}), Target;
    return binary(N.Name, Target, Operand);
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
  case Op::Parameter: {
    Arguments Operands;
    for (const Node *Operand : N.Kids)
      Operands.Positional.push_back(eval(*Operand));
    Value Result = escape(Operands);
    return N.Kind == Op::Opaque && !N.Name.empty() ? gap(N.Name) : Result;
  }
  case Op::Function:
    return defineFunction(N);
  case Op::Class:
    return defineClass(N);
  case Op::Block:
    return evalBlock(N);
  case Op::Assign: {
    Value New = Kid(1);
    if (Triton && N.Kids[0]->Kind == Op::Local && N.Kids[1]->Kind == Op::Call &&
        !N.Kids[0]->Name.starts_with('%'))
      tritonVariable(New, /*IsRead=*/false);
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
  case Op::With:
    return evalWith(N);
  case Op::Finally: {
    size_t Returns = Frames.back().Returns.size();
    Kid(0);
    Flow Ended = std::exchange(Exit, Flow::Next);
    size_t Mark = Journal.size(), Inside = Frames.back().Returns.size();
    Kid(1);
    // The state at each return inside was taken before that ran.
    for (auto [Written, New] : changesSince(Mark))
      for (size_t I = Returns; I < Inside; ++I)
        Frames.back().Returns[I].first[Written] = New;
    return Leave(Ended);
  }
  case Op::Return:
    leave(Kid(0));
    return Leave(Flow::Return);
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

Machine::Condition Machine::conditionOn(Value Test) {
  Condition Made = {Test.get<Pointer>() || Triton ? nullptr : dataOf(Test),
                    Where};
  if (const auto *Several = Test.get<Choice>())
    Made.Guard = Several->Guard;
  if (Cell *Own = Test.is<Unknown>() ? cellOf(Test) : nullptr;
      Own && !Own->IsHolder && Own->Into.empty())
    std::tie(Made.Subject, Made.Negated) =
        std::pair(Own->Negates ? Own->Negates : Own, Own->Negates != nullptr);
  if (std::optional<bool> Likely = truth(usual(Test)))
    Made.Usual = !*Likely;
  return Made;
}

Value Machine::evalIf(const Node &N) {
  Value Test = eval(*N.Kids[0]);
  if (std::optional<bool> Taken = truth(Test))
    return eval(*N.Kids[*Taken ? 1 : 2]);
  return branch(
      conditionOn(Test), [&] { return eval(*N.Kids[1]); },
      [&] { return eval(*N.Kids[2]); });
}

Value Machine::branch(const Condition &Test, Action A, Action B) {
  if (Exit != Flow::Next)
    return Unknown();
  Slot Result;
  auto Take = [&](Action Side, const Condition &Holds) {
    llvm::SaveAndRestore Unsure(Undecided, Undecided + 1);
    size_t Mark = Journal.size();
    Branches.push_back(Holds);
    write(Result, Side());
    Branches.pop_back();
    return std::pair(std::exchange(Exit, Flow::Next), undo(Mark));
  };
  auto [FirstExit, First] = Take(A, Test);
  auto [SecondExit, Second] = Take(B, Test.opposite());
  Exit = std::min(FirstExit, SecondExit);

  // A path that returns has left its state with the frame. One that raises,
  // such as a failed assertion, ends the run.
  Flow Farther = std::max(FirstExit, SecondExit);
  Writes After = Farther < Flow::Return
                     ? meet(std::move(First), std::move(Second), Test)
                 : FirstExit == Exit ? std::move(First)
                                     : std::move(Second);
  if (Farther != Exit && Farther != Flow::Raise)
    (Farther == Flow::Return ? Frames.back().MayHaveReturned
                             : Frames.back().MayHaveLeftLoop) = true;
  Value Joined = After.lookup(&Result);
  After.erase(&Result);
  redo(After);
  return Joined;
}

Value Machine::split(const Choice &V, llvm::function_ref<Value(Value)> Each) {
  auto From = [&](auto &Self, ArrayRef<Value> Rest) -> Value {
    if (Rest.size() == 1)
      return Each(Rest.front());
    return branch(
        {V.Guard, Where}, [&] { return Each(Rest.front()); },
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
    Writes Before;
    for (auto [Written, Old] : ArrayRef(Journal).drop_front(Mark))
      Before.try_emplace(Written, Old);
    for (auto [Written, Old] : Before) {
      Value New = Written->Held;
      bool Grew = Written->Age < Older && !isSettled(Old, New);
      // The last rounds force what keeps changing, such as a growing choice.
      if (Grew && Round >= MaxRounds / 2 && !New.get<Step>())
        write(*Written, escape(Arguments{{New}}));
      Changed |= Grew;
    }
    if (!Changed)
      return;
  }
}

void Machine::loop(llvm::function_ref<std::optional<bool>()> Advance,
                   const Node &Body, const Node *Next, uint64_t MaxTurns) {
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
    if (Next)
      eval(*Next);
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
  if (Object *File = Source.get<Object>(); File && File->Kind == Object::File)
    Source = callFileMethod(File->Name, "__iter__", {});
  std::optional<Values> Items = items(Source);
  if (Items && Unrolled * Items->size() > MaxNestedTurns &&
      llvm::all_of(*Items, [](Value V) { return V.number(); }))
    Items.reset();
  llvm::SaveAndRestore Nest(Unrolled, Unrolled * (Items ? Items->size() : 1));
  Value Any = Items ? Value() : escape(Arguments{{Source}});
  size_t Next = 0;
  loop(
      [&]() -> std::optional<bool> {
        if (Items && Next == Items->size())
          return false;
        assign(*N.Kids[0], Items ? (*Items)[Next++] : Any);
        return Items ? std::optional(true) : std::nullopt;
      },
      *N.Kids[2], nullptr, UINT64_MAX);
}

void Machine::attempt(Action Body, llvm::function_ref<Value(bool)> Handler) {
  size_t Mark = Journal.size();
  auto Before = std::pair(Hazards, Successes);
  size_t Returns = Frames.back().Returns.size();
  Value WorkBefore = Worked.Held;
  size_t Launches = Out.Events.Launches.size();
  {
    llvm::SaveAndRestore Caught(Guarded, Guarded + 1);
    Body();
  }
  // A build that is known to succeed never reaches its handler.
  if (Exit != Flow::Raise && Hazards == Before.first &&
      Successes != Before.second)
    return;
  Flow Ended = std::exchange(Exit, Flow::Next);
  // Only then can a handler stand in for a kernel.
  bool GuardsOwnCode = Ended == Flow::Raise ||
                       (Worked.Held != WorkBefore && !Out.Gaps.empty()) ||
                       Out.Events.Launches.size() > Launches;
  Condition Succeeds = {GuardsOwnCode
                            ? dataOf(outside(Topic::Exception, "an exception"))
                            : nullptr,
                        Where};
  for (auto &[State, Test] : llvm::drop_begin(Frames.back().Returns, Returns))
    Test.Guard = merge({Test.Guard, Succeeds.Guard});

  branch(
      Succeeds,
      [&] {
        Exit = Ended;
        return None();
      },
      [&] {
        // The body may have stopped anywhere.
        if (Ended != Flow::Raise)
          weaken(Mark);
        return Handler(GuardsOwnCode);
      });
}

void Machine::evalTry(const Node &N) {
  auto Handle = [&](auto &Self, ArrayRef<const Node *> Handlers,
                    bool StandsIn) -> Value {
    auto First = [&] {
      llvm::SaveAndRestore Inside(
          Around.Handler, StandsIn ? Handlers.front()->Where : Around.Handler);
      return eval(*Handlers.front());
    };
    return Handlers.size() == 1
               ? First()
               : branch({nullptr, Where}, First, [&] {
                   return Self(Self, Handlers.drop_front(), StandsIn);
                 });
  };
  attempt([&] { return eval(*N.Kids[0]); },
          [&](bool StandsIn) {
            return Handle(Handle, ArrayRef(N.Kids).drop_front(), StandsIn);
          });
}

void Machine::unpack(const Node &Targets, Value New) {
  if (const auto *Several = New.get<Choice>()) {
    split(*Several, [&](Value One) { return unpack(Targets, One), None(); });
    return;
  }
  if (New.is<None>()) {
    Exit = Flow::Raise;
    return;
  }
  ArrayRef<const Node *> Kids = Targets.Kids;
  std::optional<Values> Items = items(New);
  if (New.is<Unknown>() && cellOf(New) && cellOf(New)->Paired)
    Items = Values{index(New, int64_t(0)), index(New, int64_t(1))};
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

void Machine::assignMember(Object &Owner, StringRef Name, Value New) {
  Slot &Into = member(Owner, Name);
  // On a path that does not get here, the class's value goes on showing
  // through.
  if (Owner.Kind == Object::Instance && Into.Held.is<Unset>() &&
      !Branches.empty())
    if (Value Shared = Owner.Parent->find(Name);
        !Shared.get<Closure>() ||
        Shared.get<Closure>()->Binds == Closure::Plain)
      Into.Held = Shared.get<Closure>()
                      ? make<Method>(&Owner, Shared.get<Closure>())
                      : Shared;
  if (&Owner == ProblemScope && !InProblem && !Into.Held.is<Unset>() &&
      equal(Into.Held, New) != true && !New.get<External>())
    Out.Flow.ChangedGlobals.emplace_back(Name, Where);
  write(Into, New);
}

void Machine::assign(const Node &Target, Value New) {
  switch (Target.Kind) {
  case Op::Local:
    return assignMember(*Frames.back().Scope, Target.Name, New);
  case Op::Outer: {
    Object *Scope = Frames.back().Scope;
    while (Scope->Parent && !Scope->Members.contains(Target.Name))
      Scope = Scope->Parent;
    return assignMember(*Scope, Target.Name, New);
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
    return absorb(eval(Target), New);
  }
}

} // namespace kassay::host
