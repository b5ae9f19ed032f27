#include "Triton.h"
#include "llvm/Support/SaveAndRestore.h"

namespace kassay::prover {

using host::Op;

TritonBlock TritonWalker::Arguments::get(size_t Position,
                                         StringRef Name) const {
  if (Position < Positional.size())
    return Positional[Position];
  auto Found = Keywords.find(Name);
  return Found == Keywords.end() ? Block() : Found->second;
}

TritonBlock TritonWalker::giveUp(const llvm::Twine &What) {
  doubt(What + " is not modelled");
  MayHaveWaited = true;
  return anything();
}

TritonBlock TritonWalker::import(StringRef Name, const host::TritonValue &Given,
                                 unsigned Bits) {
  if (Given.IsNone)
    return {};
  if (Given.Function || !Given.Entity.empty())
    return {.Kind = Block::Entity,
            .Name = Given.Entity,
            .Function = Given.Function};
  if (MaybeInt Whole = Given.Given.Integer)
    return {Block::Integer, number(*Whole),
            Given.IsBool                       ? 1
            : Bits && !llvm::isInt<32>(*Whole) ? 64
                                               : Bits};
  if (Given.Given.Points)
    return {Block::Pointer, pointerFor(Name, Given.Given)};
  return {Block::Number, Out.Terms.opaque(("argument " + Name).str(), {},
                                          Range::ofSigned(64))};
}

void TritonWalker::run() {
  Arguments Args;
  for (const auto &[Name, Given] : Call.Arguments)
    Args.Keywords[Name] = import(Name, Given, 32);
  invoke(*Call.Function, Args);
}

TritonBlock TritonWalker::invoke(const host::Node &Function,
                                 const Arguments &Args) {
  constexpr unsigned MaxDepth = 16;
  if (Depth == MaxDepth)
    return giveUp("recursion");
  llvm::SaveAndRestore Deeper(Depth, Depth + 1);
  llvm::SaveAndRestore Scope(Names, {});
  llvm::SaveAndRestore Results(Returns, {});
  llvm::SaveAndRestore Entry(Guard);
  for (auto [Position, Parameter] : llvm::enumerate(Function.parameters())) {
    bool IsGiven = Position < Args.Positional.size() ||
                   Args.Keywords.contains(Parameter->Name);
    Names[Parameter->Name] = IsGiven ? Args.get(Position, Parameter->Name)
                             : Parameter->Kids.empty()
                                 ? anything()
                                 : eval(*Parameter->Kids[0]);
  }
  eval(*Function.Kids[0]);
  if (Returns.empty())
    return {};
  Block Result = Returns.back().second;
  for (const auto &[If, Value] : llvm::drop_end(Returns))
    Result =
        choose({Block::Integer, assuming(If, Entry.get()), 1}, Value, Result);
  return Result;
}

void TritonWalker::assign(const host::Node &Target, Block New) {
  if (Target.Kind == Op::Local) {
    Names[Target.Name] = std::move(New);
  } else if (Target.Kind == Op::Tuple || Target.Kind == Op::List) {
    for (auto [Position, Part] : llvm::enumerate(Target.Kids))
      assign(*Part, New.Kind == Block::Tuple && Position < New.Items.size()
                        ? New.Items[Position]
                        : anything(New.Sizes));
  } else {
    giveUp("this assignment");
  }
}

TritonBlock TritonWalker::branch(const host::Node &N) {
  Block Test = eval(*N.Kids[0]);
  Expr Taken = decided(truth(Test));
  if (Taken.constant())
    return eval(*N.Kids[Taken.isTrue() ? 1 : 2]);
  // `a and b` on blocks is no branch, but comes to the same.
  Test = {Block::Integer, Taken, 1, Test.Sizes};
  Expr Before = Guard;
  Variables Other = Names;
  Guard = Before && Taken;
  Block Then = eval(*N.Kids[1]);
  Expr AfterThen = std::exchange(Guard, Before && !Taken);
  std::swap(Names, Other);
  Block Else = eval(*N.Kids[2]);
  for (auto &[Name, Value] : Other)
    if (auto [Entry, IsNew] = Names.try_emplace(Name, Value); !IsNew)
      Entry->second = choose(Test, Value, Entry->second);
  Guard = AfterThen || Guard;
  return choose(Test, Then, Else);
}

static void collectValues(TritonBlock &Of, std::vector<TritonBlock *> &Into) {
  if (Of.Value.exists())
    Into.push_back(&Of);
  for (TritonBlock &Item : Of.Items)
    collectValues(Item, Into);
}

static void collectAssigned(const host::Node &N, bool IsTarget,
                            llvm::StringSet<> &Into) {
  if (IsTarget)
    Into.insert(N.Name);
  for (auto [Position, Kid] : llvm::enumerate(N.Kids))
    collectAssigned(*Kid,
                    IsTarget || (Position == 0 && (N.Kind == Op::Assign ||
                                                   N.Kind == Op::ForEach)),
                    Into);
}

void TritonWalker::loop(const host::Node &Body, llvm::function_ref<Expr()> Test,
                        llvm::function_ref<void()> Step) {
  // Triton keeps the type and the shape of a variable through a loop.
  const Variables Before = Names;
  auto Slots = [&] {
    std::vector<Block *> Found;
    for (const std::string &Name : llvm::make_first_range(Before))
      collectValues(Names[Name], Found);
    return Found;
  };
  auto Current = [&] {
    return llvm::to_vector<4>(
        llvm::map_range(Slots(), [](Block *Slot) { return Slot->Value; }));
  };
  llvm::SmallVector<unsigned> Bits;
  for (const Block *Slot : Slots())
    Bits.push_back(Slot->Kind == Block::Number ? 0
                   : Slot->Bits                ? Slot->Bits
                                               : 64);
  Exprs Start = Current(), AtTest;
  llvm::StringSet<> Assigned;
  collectAssigned(Body, /*IsTarget=*/false, Assigned);
  auto Restore = [&](ArrayRef<Expr> Values) {
    Names = Before;
    for (auto [Slot, Value] : llvm::zip(Slots(), Values))
      Slot->Value = Value;
    // What the body leaves alone stays a constant, as the sizes of blocks must.
    for (const auto &[Name, Value] : Before)
      if (!Assigned.contains(Name) && !Name.starts_with("%turn"))
        Names[Name] = Value;
  };
  auto Turn = [&](ArrayRef<Expr> Values) -> Lap {
    Restore(Values);
    AtTest = Current();
    Guard = Guard && Test();
    eval(Body);
    Step();
    Exprs Next = Current();
    if (Next.size() != Values.size()) {
      giveUp("a variable that changes its type in a loop");
      return {number(0)};
    }
    for (auto [After, Was, Given] : llvm::zip(Next, AtTest, Values))
      After = After == Was ? Given : After;
    return {Guard, Next};
  };
  Mark Empty = mark();
  Recurrence Form(*this, Start, Bits, Turn);
  rewind(Empty);
  MayHaveWaited |= Form.isIrregular();
  Form.walk(Turn);
  for (Expr &Value : AtTest)
    Value = Form.atExit(Value);
  Restore(AtTest);
}

void TritonWalker::evalFor(const host::Node &N) {
  Block Source = eval(*N.Kids[1]);
  if (Source.Name != "range" && Source.Name != "static_range") {
    giveUp("a loop over anything but a range");
    return;
  }
  Expr Stop = integer(Source.Items[1]), Step = integer(Source.Items[2]);
  std::string Counter = format("%turn {0}", Turns.size());
  Names[Counter] = {
      Block::Integer, integer(Source.Items[0]),
      std::max({32U, Source.Items[0].Bits, Source.Items[1].Bits})};
  Names[Counter].IsStatic = Source.Name == "static_range";
  loop(
      *N.Kids[2],
      [&] {
        assign(*N.Kids[0], Names[Counter]);
        return select(decided(Step >= 0), Names[Counter].Value < Stop,
                      Stop < Names[Counter].Value);
      },
      [&] { Names[Counter].Value = Names[Counter].Value + Step; });
  Names.erase(Counter);
  assign(*N.Kids[0], anything());
}

TritonBlock TritonWalker::evalCall(const host::Node &N) {
  Block Callee = eval(*N.Kids[0]);
  // A method has its object.
  Arguments Args = {Callee.Items};
  for (const host::Node *Given : ArrayRef(N.Kids).drop_front())
    if (Given->Kind == Op::Keyword && !Given->Name.empty())
      Args.Keywords[Given->Name] = eval(*Given->Kids[0]);
    else
      Args.Positional.push_back(eval(*Given));
  if (Callee.Function)
    return invoke(*Callee.Function, Args);
  StringRef Name = Callee.Name;
  if (Callee.Kind != Block::Entity ||
      (Name.contains('.') && !Name.starts_with("triton.") &&
       !Name.starts_with("math.")))
    return giveUp("this call");
  return callLanguage(Name.substr(Name.rfind('.') + 1), Args);
}

TritonBlock TritonWalker::eval(const host::Node &N) {
  if (Guard.isFalse() || !takeStep())
    return anything();
  llvm::SaveAndRestore Place(Where, N.Where ? N.Where : Where);
  auto Kid = [&](size_t I) { return eval(*N.Kids[I]); };
  switch (N.Kind) {
  case Op::Constant:
    return std::visit(
        llvm::makeVisitor(
            [](std::monostate) { return Block(); },
            [&](const MappedText &Text) {
              return Block{.Kind = Block::Entity,
                           .Name = "'" + Text.text() + "'"};
            },
            [&](double Real) {
              return Block{Block::Number,
                           Out.Terms.opaque(format("{0:e17}", Real), {},
                                            Range::ofSigned(64))};
            },
            [&](bool Truth) { return Block{Block::Integer, number(Truth), 1}; },
            [&](int64_t Whole) { return literal(Whole); }),
        N.Payload);
  case Op::Local:
    if (auto Found = Names.find(N.Name); Found != Names.end())
      return Found->second;
    if (auto Found = Call.Globals.find(N.Name); Found != Call.Globals.end())
      return import(N.Name, Found->second, 0);
    return {.Kind = Block::Entity, .Name = N.Name};
  case Op::Attribute: {
    Block Owner = Kid(0);
    if (N.Name == "value")
      return Owner;
    if (Owner.Kind == Block::Entity)
      return {.Kind = Block::Entity, .Name = Owner.Name + "." + N.Name};
    if (N.Name == "T")
      return callLanguage("trans", {{Owner}});
    return {.Kind = Block::Entity, .Name = N.Name, .Items = {Owner}};
  }
  case Op::Index: {
    Block Of = Kid(0);
    return subscript(Of, Kid(1));
  }
  case Op::Call:
    return evalCall(N);
  case Op::Operator:
  case Op::Update: {
    Block A = Kid(0);
    if (N.Kids.size() == 2)
      return apply(N.Name, A, Kid(1));
    if (N.Name == "not" || (N.Name == "~" && A.Bits == 1))
      return {Block::Integer, !truth(A), 1, A.Sizes};
    return apply(N.Name == "+" ? "+" : "-", literal(N.Name == "~" ? -1 : 0), A);
  }
  case Op::Tuple:
  case Op::List:
  case Op::Block: {
    Block All = {Block::Tuple};
    for (const host::Node *Item : N.Kids)
      All.Items.push_back(eval(*Item));
    return N.Kind == Op::Block ? Block() : All;
  }
  case Op::Assign: {
    Block New = Kid(1);
    assign(*N.Kids[0], New);
    return New;
  }
  case Op::If:
    return branch(N);
  case Op::While:
    loop(*N.Kids[1], [&] { return truth(Kid(0)); }, [] {});
    return {};
  case Op::ForEach:
    evalFor(N);
    return {};
  case Op::Return:
    Returns.emplace_back(Guard, Kid(0));
    Guard = number(0);
    return {};
  case Op::Raise:
    // An assertion is compiled only for debugging.
    return {};
  default:
    // It may be a jump, after which no guard is right.
    Out.IsExact = false;
    return giveUp(N.Kind == Op::Break || N.Kind == Op::Continue
                      ? "a jump out of a loop's turn"
                      : "this kind of expression");
  }
}

void modelTriton(const host::TritonCall &Call, const Launch &L,
                 const Trace &Events, Decider &Oracle, Model &Out) {
  Out.HasThreads = false;
  buildModel(Out, [&] { return TritonWalker(Call, L, Events, Oracle, Out); });
}

} // namespace kassay::prover
