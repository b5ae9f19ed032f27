// Launches: each goes into the trace, and its effect into the tensors'
// contents.

#include "Machine.h"
#include "llvm/Support/SaveAndRestore.h"

namespace kassay::host {

Launch Machine::recordLaunch(const Kernel &Callee, Value Grid, Value Block,
                             Value SharedBytes, ArrayRef<Value> Args) {
  auto Extents = [&](Value V) {
    std::optional<Shape> Known = V.get<Tuple>() ? toShape(V) : std::nullopt;
    if (!Known || Known->size() > 3)
      return Dim3();
    Known->resize(3, 1);
    return Dim3{(*Known)[0], (*Known)[1], (*Known)[2]};
  };
  Launch Made = {.Kernel = World.kernelName(Callee.Index),
                 .KernelIndex = Callee.Index,
                 .Where = here(),
                 .Grid = Extents(Grid),
                 .Block = Extents(Block),
                 .SharedBytes = SharedBytes.integer(),
                 .Certain = isCertain()};
  for (Value Arg : Args)
    Made.Arguments.push_back(describeArgument(Arg));
  std::vector<Launch> &Launches = Out.Events.Launches;
  // The first of each kernel is kept beyond the limit.
  if (Launches.size() < Trace::MaxLaunches ||
      Launched.insert(Callee.Index).second)
    Launches.push_back(Made);
  else
    Out.HasAllLaunches = false;
  Launched.insert(Callee.Index);
  return Made;
}

Value Machine::symbol(StringRef Name) {
  auto [Entry, IsNew] = Symbols.try_emplace(Name);
  if (IsNew) {
    Entry->second = cellOf(holder(None()));
    Entry->second->Content.Age = 0;
  }
  return Unknown{Entry->second};
}

/// What share of the tensor behind \p V some \p Bytes are; 1 if unknown.
static double shareOf(Value V, std::optional<uint64_t> Bytes) {
  const auto *Address = V.get<Pointer>();
  if (!Address)
    return 1;
  MaybeInt Elements = elementCount(Address->Into);
  if (!Bytes || !Address->Into.IsWhole || !Address->Offset.is<None>() ||
      !(Elements > 0))
    return Address->Into.Share;
  return std::min(1.0, 8.0 * double(*Bytes) / elementBits(Address->Into.DType) /
                           double(*Elements));
}

void Machine::applyEffect(StringRef Name, const KernelEffect &Effect,
                          ArrayRef<Value> Args, Value Extents) {
  auto Find = [&](const KernelEffect::Operand &Of) {
    return Of.Argument ? Args[*Of.Argument] : symbol(Of.Symbol);
  };
  Step Does = {.Kind = Step::Kernel,
               .Name = Name.str(),
               .Where = Where,
               .Narrows = Effect.Narrows};
  Values Numbers = {Extents};
  llvm::copy_if(Args, std::back_inserter(Numbers), [](Value V) {
    return V.is<Unknown>() && cellOf(V) && !cellOf(V)->MayBeTensor &&
           !cellOf(V)->IsHolder;
  });
  for (Value V : Numbers)
    if (const Step *Setting = dataOf(V))
      Does.Settings.push_back(Setting);
  for (const KernelEffect::Operand &Tested : Effect.NaNTests)
    if (const Step *Content = dataOf(Find(Tested)))
      Does.NaNTests.push_back(Content);
  for (const auto &[Left, Right] : Effect.Comparisons)
    if (const Step *A = dataOf(Find(Left)), *B = dataOf(Find(Right)); A && B)
      Does.Comparisons.emplace_back(A, B);
  for (const KernelEffect::Operand &Tested : Effect.Thresholds)
    if (const Step *Count = dataOf(Find(Tested));
        Count && Count->About == Topic::Counter && CallNumber > 1)
      Does.Settings.push_back(dataOf(computed(
          outside(Topic::Counter, "a count that is kept on the device"), ">")));
  std::vector<Cell *> Reads = cellsOf(tuple(Numbers));
  for (const KernelEffect::Operand &Read : Effect.Reads) {
    // Such as a lambda, with what it has captured.
    Lost |= holdsCode(Find(Read));
    llvm::append_range(Reads, cellsOf(Find(Read)));
  }

  // Copies go first, since they must see their sources as they were.
  std::vector<Transfer> Copies, Others;
  for (const KernelEffect::Output &Written : Effect.Writes) {
    Value Target = Find(Written.To);
    std::vector<Cell *> Cells = cellsOf(Target);
    Lost |=
        Cells.empty() && Written.Sure && !Target.is<None>() && !Target.number();
    // The problem's own scale may happen to be 1.
    bool Relays = Written.CopyOf &&
                  llvm::all_of(Written.CopyIf, [&](const auto &Neutral) {
                    return Args[Neutral.first].number() == Neutral.second &&
                           !llvm::is_contained(GivenNumbers, Neutral.second);
                  });
    for (Cell *Into : Cells) {
      Transfer &T =
          (Relays ? Copies : Others)
              .emplace_back(Does,
                            Relays ? cellsOf(Find(*Written.CopyOf)) : Reads,
                            Into, false, Written.Sure);
      T.Does.Copies = Relays;
      // Nothing has set it back since the model was made.
      if (const Step *Old = Into->content();
          Written.Counts &&
          (!Old || !Old->Call || Old->About == Topic::Counter))
        T.Does.About = Topic::Counter;
      T.Does.Share = shareOf(Target, Written.MostBytes);
    }
  }
  for (const Transfer &T : llvm::concat<Transfer>(Copies, Others))
    apply(T);
}

void Machine::applyAnyEffect(StringRef Name, ArrayRef<Value> Args) {
  for (Cell *Given : cellsOf(tuple(Args)))
    noteWrite(*Given, /*ByKnownLaunch=*/false);
  KernelEffect Anything;
  for (unsigned I = 0; I < Args.size(); ++I) {
    Anything.Reads.push_back({I});
    if (!Args[I].is<Unknown>() || !cellOf(Args[I]) ||
        cellOf(Args[I])->MayBeTensor || cellOf(Args[I])->IsHolder ||
        !cellOf(Args[I])->Into.empty())
      Anything.Writes.push_back({{I}, /*Sure=*/false});
  }
  for (const auto &Known : Symbols)
    Anything.Reads.push_back({std::nullopt, Known.first().str()});
  applyEffect(Name, Anything, Args, None());
}

void Machine::launch(Value Callee, ArrayRef<Value> Configuration,
                     ArrayRef<Value> Args) {
  if (const auto *Several = Callee.get<Choice>()) {
    split(*Several,
          [&](Value One) { return launch(One, Configuration, Args), None(); });
    return;
  }
  // An unknown kernel has escaped to get here, and is launched for that.
  const auto *Target = Callee.get<Kernel>();
  Lost |= !Target;
  if (!Target || Exit != Flow::Next)
    return;
  Launch Made = recordLaunch(*Target, Configuration[0], Configuration[1],
                             Configuration[2], Args);
  llvm::SaveAndRestore On(Around.Stream, sideStream(Configuration[3]));
  if (const KernelEffect *Effect = World.effectOf(Made))
    applyEffect(Made.Kernel, *Effect, Args, tuple(Configuration.take_front(2)));
  else
    applyAnyEffect(Made.Kernel, Args);
}

} // namespace kassay::host
