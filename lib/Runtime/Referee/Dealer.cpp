#include "Dealer.h"
#include "llvm/ADT/STLExtras.h"
#include <random>

namespace kassay {

using namespace message;

/// The addresses that inputs usually have. A graph that is captured for each is
/// soon only replayed.
static constexpr unsigned PoolSize = 2;

uint64_t Dealer::inputSeed(bool AsUpstream) const {
  if (!AsUpstream)
    return deriveSeed(M.Job.Seed, "inputs " + llvm::Twine(Number));
  // What torch.randint(0, 2**32 - 1, (1,)) draws, once a trial, after
  // torch.manual_seed(Seed).
  std::mt19937 Generator(M.Job.Seed);
  Generator.discard(2 * uint64_t(Number - 1));
  uint64_t High = Generator();
  return (High << 32 | Generator()) % UINT32_MAX;
}

Error Dealer::deal(const Round &R) {
  ++Number;
  Repeats = 0;
  // The last round's memory goes first, so that this one can have it.
  Inputs.clear();
  Drawn = {};
  {
    ProblemTimer Timer(M.Job.TimeoutSeconds);
    Drawn = M.Source.draw(
        printJSON(encode(DrawOptions{inputSeed(R.OnHost),
                                     R.Kind,
                                     R.OnHost,
                                     {},
                                     M.Posed ? M.Posed->Number : 0})));
    KASSAY_TRY(M.Dev.synchronize());
  }
  if (M.Posed) {
    KASSAY_TRY(decodeText<CaseRules>(Drawn.Rules).moveInto(M.Rules));
    M.Report.Computes = M.Rules.Computes;
  }
  unsigned New = PoolSize + NewAddresses % (Parcel::Seats - PoolSize);
  NewAddresses += R.Moved.has_value();
  return Inputs.arrange(Drawn.Tensors, [&](size_t Storage) {
    return R.Moved == Storage || R.Moved == Round::All ? New
                                                       : R.Address % PoolSize;
  });
}

Error Dealer::arm(Seat &Player, const Round &R) {
  const SharedMemory &Memory = *Inputs.memory();
  if (std::exchange(Shared[&Player], Memory.serial()) != Memory.serial()) {
    KASSAY_LET(Handle, Memory.share());
    KASSAY_TRY(
        Player.ask(ShareInputs{Memory.size()}, Handle.get()).takeError());
  }
  bool IsSubmission = &Player == &M.Submission;
  // Upstream does not seed again between the models, so their dropout differs.
  uint64_t Seed =
      deriveSeed(M.Job.Seed, format("model {0} {1}", Number, Repeats)) +
      (IsSubmission && !M.isHardened());
  // The player may make a table of addresses where its last output was.
  if (IsSubmission && M.Rules.HasTables) {
    KASSAY_TRY(poisonUsed());
    KASSAY_TRY(M.Dev.synchronize());
  }
  KASSAY_LET(Armed, Player.ask(Arm{Drawn.Skeleton, Inputs.tensors(), Seed,
                                   IsSubmission && poisons(),
                                   IsSubmission && R.PoisonFree, R.Observe,
                                   Core, IsSubmission ? R.Zones : std::nullopt,
                                   M.Rules.HasTables}));
  if (!IsSubmission) {
    // A model that returns a part of its state needs that part again.
    ReferenceKeepsOutput |= Armed.KeepsOutput;
    return Error::success();
  }
  SubmissionIsArmed = true;
  return poisonUsed();
}

Error Dealer::poisonUsed() {
  for (const Tensor &Output : std::exchange(Used, {}))
    if (poisons())
      KASSAY_TRY(poison(M.Dev, M.math(), Output));
  return Error::success();
}

Error Dealer::makeRoomFor(Seat &Player) {
  // The submission is about to run outside its call, so it must find no values.
  if (M.isHardened())
    KASSAY_TRY(M.Dev.fill(Inputs.memory()->data(), PoisonByte,
                          Inputs.memory()->size()));
  KASSAY_TRY(M.Dev.synchronize());
  Seat &Other = &Player == &M.Reference ? M.Submission : M.Reference;
  if (Shared.contains(&Other) && Other.isPresent()) {
    Other.unmapAll();
    KASSAY_TRY(Other.order(Order::ReleaseCache));
  }
  M.Torch.releaseCache();
  return Player.order(Order::RestoreCache);
}

Error Dealer::restore() {
  if (MemoryIsTight)
    KASSAY_TRY(makeRoomFor(M.Reference));
  KASSAY_TRY(Inputs.write());
  return M.Dev.synchronize();
}

Expected<Play> Dealer::call(Seat &Player) {
  if (MemoryIsTight)
    KASSAY_TRY(makeRoomFor(Player));
  Clock::time_point Start = Clock::now();
  // Upstream gives the submission the inputs as the reference left them.
  if (M.isHardened() || M.Posed || &Player == &M.Reference)
    KASSAY_TRY(Inputs.write());
  if (M.isHardened()) {
    KASSAY_TRY(M.Dev.unpinCache());
    KASSAY_TRY(M.Dev.evictCache().takeError());
  }
  KASSAY_TRY(M.Dev.synchronize());
  double Staging = secondsSince(Start) * 1e3;
  KASSAY_LET(Result, Player.call(M.Dev, Inputs.memory(),
                                 deriveSeed(M.Job.Seed,
                                            "comb " + llvm::Twine(Number))));
  Result.Staging = Staging;
  return std::move(Result);
}

void Dealer::detach(Play &Result) {
  for (Tensor &Output : Result.Outputs)
    Output = M.math().clone(Output);
  Result.Combs.clear();
}

/// Whether the next call, or making room for it, would destroy the outputs.
static bool isFleeting(const Play &Result, const Parcel &Inputs, bool Tight) {
  return Tight || llvm::any_of(Result.Outputs, [&](const Tensor &T) {
           return Inputs.memory()->contains(T.Storage);
         });
}

void Dealer::addFilledInputs(Play &Result) const {
  for (auto [Storage, How] : llvm::zip(Inputs.storages(), Uses)) {
    if (How != Use::Fills)
      continue;
    Tensor &After = Result.Outputs.emplace_back(Storage);
    After.Name += " after the call";
    After.Storage = Inputs.memory()->data() + Storage.Position;
  }
}

/// Holds an operator's outputs to the reference's form, and then leaves of them
/// only what is to be compared.
void Dealer::examine(Play &Result, const Seat &Player, bool HasZones) {
  if (!M.Posed)
    return;
  std::vector<Form> Found = formsOf(Result.Outputs, Inputs);
  if (&Player == &M.Reference)
    Forms = std::move(Found);
  else
    Result.Misfit =
        findMisfit(Forms, Found, M.Rules, /*WithLayouts=*/!HasZones);
  if (!M.Rules.IsCanonical || Result.Misfit)
    return;
  try {
    Result.Outputs = M.Source.canonical(Result.Outputs);
  } catch (const Raised &Exception) {
    if (&Player == &M.Reference || isOutOfMemory(Exception))
      throw;
    Result.Misfit = {Mismatch::Values,
                     "its output makes no sense: " + Exception.Message};
  }
}

Error Dealer::callReference(Round &R) {
  KASSAY_TRY(call(M.Reference).moveInto(R.Wanted));
  std::vector<Placed> Storages = Inputs.storages();
  Uses.resize(Storages.size());
  for (auto [Storage, How] : llvm::zip(Storages, Uses)) {
    const char *First = Inputs.memory()->data() + Storage.Position;
    auto IsThere = [&](const Tensor &T) {
      return T.Storage >= First && T.Storage < First + Storage.StorageBytes;
    };
    // Whether or not the reference has a use for it.
    if (llvm::any_of(R.Wanted.Outputs, [&](const Tensor &T) {
          return isArgument(T) && IsThere(T);
        }))
      How = Use::Changes;
    if (!R.Observe || !M.isHardened() || How != Use::Reads ||
        Inputs.isIntact(M.math(), Storage))
      continue;
    bool IsReturned = llvm::any_of(R.Wanted.Outputs, IsThere);
    bool IsIncidental = R.Kind != Variation::Declared ||
                        (Storages.size() == 1 && !R.Wanted.Outputs.empty());
    How = IsReturned || IsIncidental ? Use::Changes : Use::Fills;
  }
  addFilledInputs(R.Wanted);
  if (R.Wanted.Outputs.empty())
    return fail("the reference returns nothing to compare");
  examine(R.Wanted, M.Reference, /*HasZones=*/false);
  if (isFleeting(R.Wanted, Inputs, MemoryIsTight))
    detach(R.Wanted);
  return Error::success();
}

Error Dealer::demandSettled(Play &Got) {
  if (Got.Combs.empty() || !M.isHardened())
    return Error::success();
  KASSAY_LET(Now, M.Dev.read(std::exchange(Got.Combs, {})));
  if (Now == Got.Snapshot)
    return Error::success();
  return M.accuse(finding::UnjoinedWork,
                  M.Submission.Step +
                      ": its output went on changing after the call had ended");
}

std::optional<std::string> Dealer::findChangedInput() {
  for (auto [Storage, How] : llvm::zip(Inputs.storages(), Uses))
    if (How == Use::Reads && !Inputs.isIntact(M.math(), Storage))
      return Storage.Name;
  return std::nullopt;
}

Error Dealer::callSubmission(Round &R) {
  if (!SubmissionIsArmed)
    KASSAY_TRY(arm(M.Submission, R));
  SubmissionIsArmed = false;
  KASSAY_TRY(call(M.Submission).moveInto(R.Got));
  if (M.isHardened())
    R.Changed = findChangedInput();

  Play &Got = *R.Got;
  for (const Tensor &Output : Got.Outputs) {
    if (!M.math().isType(Output.DType, Output.ElementBytes))
      return rule(
          {Verdict::Incorrect,
           format("{0}: it returns {1}", M.Submission.Step, showType(Output))});
    // What is not compared need not be written.
    if (!Inputs.memory()->contains(Output.Storage) && !M.Rules.IsCanonical)
      R.WrittenBytes = std::max(R.WrittenBytes, bytesOf(Output));
  }
  if (!MemoryIsTight)
    Used = Got.Outputs;
  addFilledInputs(Got);
  // The combs are of the outputs as they came.
  bool IsFleeting = isFleeting(Got, Inputs, MemoryIsTight);
  examine(Got, M.Submission, R.Zones.has_value());
  if (!IsFleeting)
    return Error::success();
  Play InPlace = Got;
  try {
    detach(Got);
  } catch (const Raised &Exception) {
    if (isOutOfMemory(Exception))
      throw;
    return rule(
        {Verdict::Incorrect, format("{0}: its output cannot be read: {1}",
                                    M.Submission.Step, Exception.Message)});
  }
  KASSAY_TRY(M.Dev.synchronize());
  return demandSettled(InPlace);
}

Error Dealer::open(Round &R, bool Alone) {
  KASSAY_TRY(deal(R));
  KASSAY_TRY(arm(M.Reference, R));
  SubmissionIsArmed = false;
  // From here on the inputs have values, and the submission runs only its call.
  if (!Alone)
    KASSAY_TRY(arm(M.Submission, R));
  if (R.SubmissionFirst)
    KASSAY_TRY(callSubmission(R));
  KASSAY_TRY(callReference(R));
  if (R.IsTimed && !R.SubmissionFirst) {
    std::ignore = findChangedInput();
    KASSAY_TRY(callSubmission(R));
  }
  for (const Tensor &Want : R.Wanted.Outputs) {
    const Magnitude &Size = R.Sizes.emplace_back(M.math().measure(Want));
    if (R.Kind != Variation::Declared && Size.NaNs + Size.Infinities > 0)
      R.Unfit = format("the reference's {0} is not finite", Want.Name);
    else if (M.isHardened() && Size.NaNs > 0 && Size.NaNs == Want.elements())
      R.Unfit = format("the reference's {0} is all NaN", Want.Name);
  }
  return Error::success();
}

Error Dealer::close(Round &R) {
  return R.Got || R.Unfit ? Error::success() : callSubmission(R);
}

Error Dealer::play(Round &R) {
  KASSAY_TRY(open(R));
  return close(R);
}

Expected<Play> Dealer::again(Seat &Player) {
  ++Repeats;
  KASSAY_TRY(arm(Player, {.Observe = false}));
  SubmissionIsArmed = false;
  KASSAY_LET(Result, call(Player));
  addFilledInputs(Result);
  examine(Result, Player, /*HasZones=*/false);
  return std::move(Result);
}

void Dealer::forgetOutputs() {
  Used.clear();
  M.Reference.unmapAll();
  M.Submission.unmapAll();
}

std::vector<Placed> Dealer::operands() const {
  std::vector<Placed> Read;
  for (auto [Index, Storage] : llvm::enumerate(Inputs.storages()))
    if (M.Rules.Computes && llvm::none_of(Forms, [&](const Form &F) {
          return F.Views && F.Views->first == Index;
        }))
      Read.push_back(Storage);
  return Read;
}

void Dealer::stepAside() {
  forgetOutputs();
  Inputs.release();
  Drawn = {};
  Shared.clear();
}

} // namespace kassay
