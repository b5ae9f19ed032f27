// Whether a kernel stays right when its warps get another width. The source
// says where to look, and a run at both widths decides.

#include "Parts.h"
#include "kassay/Support/JSON.h"

namespace kassay::portability {

using namespace emulator;

static const WarpClue *first(Version Of,
                             std::initializer_list<WarpClue::Form> Kinds) {
  for (WarpClue::Form Kind : Kinds)
    for (const WarpClue &Each : Of->Constructs->Clues)
      if (Each.Kind == Kind)
        return &Each;
  return nullptr;
}

static const WarpClue *writtenWidth(Version Of) {
  return first(Of, {WarpClue::ShuffleOffset, WarpClue::LaneArithmetic,
                    WarpClue::WarpCount});
}

/// Where it shuffles, votes or asks for the width. Without that, a 32 may be
/// only the size of a tile.
static const WarpClue *useOfWarps(Version Of) {
  return first(Of, {WarpClue::Broadcast, WarpClue::NarrowBallot, WarpClue::Vote,
                    WarpClue::ShuffleOffset, WarpClue::AsksForWidth,
                    WarpClue::OtherShuffle});
}

/// The likeliest place at which \p Of counts on warps of \p Width.
static const WarpClue *suspect(Version Of, unsigned Width) {
  const WarpClue *Written = writtenWidth(Of);
  if (Written && first(Of, {WarpClue::AsksForWidth}))
    return Written;
  // Shuffles that move down or across stay within each 32 lanes.
  if (const WarpClue *Spans = first(Of, {WarpClue::NarrowBallot});
      Spans && Width == 32)
    return Spans;
  bool HasRowsForWarps = llvm::any_of(Of.launches(), [&](const Launch *L) {
    return L->Block.X == Width && L->Block.Y > 1;
  });
  if (const WarpClue *Spans = first(Of, {WarpClue::Broadcast, WarpClue::Vote});
      Spans && (Written || HasRowsForWarps))
    return Spans;
  if (HasRowsForWarps)
    return first(Of, {WarpClue::AsksForWidth});
  return Width > 32 ? Written : nullptr;
}

static std::string explain(const WarpClue &At, unsigned Width) {
  switch (At.Kind) {
  case WarpClue::LaneArithmetic:
    return format("this takes a warp for {0} lanes; use warpSize", Width);
  case WarpClue::ShuffleOffset:
    return format("these shuffles span {0} lanes; let the offsets reach "
                  "warpSize / 2, and count lanes by warpSize",
                  Width);
  case WarpClue::WarpCount:
    return format("this counts warps of {0} lanes; divide by warpSize", Width);
  case WarpClue::Broadcast:
    return format("this reads one lane for the whole warp; give {0} as the "
                  "shuffle's width",
                  Width);
  case WarpClue::NarrowBallot:
    return "this keeps 32 lanes of a ballot; keep it in 64 bits, and count "
           "lanes by warpSize";
  case WarpClue::Vote:
    return "this spans the whole warp; count lanes by warpSize";
  case WarpClue::OtherShuffle:
    return format("this counts on {0} lanes; give that as the shuffle's width",
                  Width);
  case WarpClue::AsksForWidth:
    return format("this follows the chip, and the launch or the rest of the "
                  "kernel counts on {0}; derive those from the warp's size too",
                  Width);
  }
  llvm_unreachable("every form has a text");
}

/// Such a library follows the chip in a port, and not on the CPU.
static bool hasWarpLibrary(Version Of) {
  return llvm::any_of(Of->Constructs->Used, [](const Construct &C) {
    StringRef Name = StringRef(C.Key).split(':').second;
    return Name.starts_with("cub::") || Name.starts_with("cuda::") ||
           Name.starts_with("cooperative_groups::thread_block_tile") ||
           Name.starts_with("cooperative_groups::coalesced");
  });
}

/// A vote may turn on rare values, and integers may be the lengths of rows.
static bool dependsOnData(Version Of, const WarpClue &Suspect) {
  if (Suspect.Kind == WarpClue::Vote || Suspect.Kind == WarpClue::NarrowBallot)
    return true;
  return Suspect.Width && Of->Summary &&
         llvm::any_of(Of->Summary->Accesses, [&](const Access &A) {
           std::optional<unsigned> Argument =
               A.Object && A.Does == Access::Read
                   ? Of->Summary->Objects[*A.Object].Argument
                   : std::nullopt;
           return Argument &&
                  llvm::any_of(Of->Constructs->Parameters[*Argument],
                               [](const ParameterPart &Part) {
                                 return Part.Number == "s32" ||
                                        Part.Number == "s64";
                               });
         });
}

static std::string show(Dim3 Size) {
  return Size.Y == 1 && Size.Z == 1
             ? std::to_string(*Size.X)
             : format("({0}, {1}, {2})", *Size.X, *Size.Y, *Size.Z);
}

namespace {
struct Evidence {
  Compared Seen;
  bool IsGuessed = false;
  Note Launched;
};
} // namespace

static Evidence tryLaunch(WarpRuns &Runs, std::array<Version, 2> Of,
                          std::array<const Launch *, 2> Launches,
                          std::array<unsigned, 2> Widths) {
  static constexpr Guess Guesses[] = {{256, 512},
                                      {256, 512, true},
                                      {128, 128, true},
                                      {64, 64, true},
                                      {32, 64, true}};
  std::optional<Evidence> First;
  llvm::StringSet<> Tried;
  for (Guess With : Guesses) {
    Comparison Request;
    PlannedRun Native = planRun(Of[0], *Launches[0], With, Request.Buffers),
               Ported = planRun(Of[1], *Launches[1], With, Request.Buffers);
    Request.Native = Native.Run;
    Request.Ported = Ported.Run;
    Request.Native.WarpWidth = Widths[0];
    Request.Ported.WarpWidth = Widths[1];
    Request.MayShiftWork =
        Of[0] != Of[1] || first(Of[1], {WarpClue::AsksForWidth});
    Request.EndsWithGrid =
        !Native.GuessesSizes && !readsRegister(*Of[1], "nctaid");
    if (!Tried.insert(printJSON(encode(Request))).second)
      continue;
    Evidence Made = {
        Runs.compare(Of[0], Of[1], Request),
        Native.GuessesBlock || Native.GuessesSizes,
        {Launches[1]->Where.Path.empty() ? Of[1].resolve({})
                                         : Launches[1]->Where,
         format("it was run on the CPU with made-up data, a grid of {0} and "
                "blocks of {1}{2}",
                show(Ported.Run.Grid), show(Ported.Run.Block),
                Native.GuessesSizes ? format(", and sizes of {0}", With.Size)
                                    : "")}};
    if (Made.Seen.Is != Likeness::Undecided)
      return Made;
    if (!First)
      First = std::move(Made);
  }
  return *First;
}

static Evidence gather(WarpRuns &Runs, std::array<Version, 2> Of,
                       std::array<unsigned, 2> Widths) {
  constexpr size_t MaxLaunches = 3;
  static const Launch Unseen;
  std::vector<const Launch *> Native = Of[0].launches(),
                              Ported = Of[1].launches();
  if (Native.empty() || Native.size() != Ported.size())
    Native = Ported = {&Unseen};
  std::optional<Evidence> Worst;
  std::set<std::string> Blocks;
  for (auto [Before, After] : llvm::zip(Native, Ported)) {
    if (Blocks.size() == MaxLaunches ||
        !Blocks.insert(printJSON(encode(Before->Block))).second)
      continue;
    Evidence Made = tryLaunch(Runs, Of, {Before, After}, Widths);
    if (Made.Seen.Is == Likeness::Different)
      return Made;
    if (!Worst || Made.Seen.Is == Likeness::Undecided)
      Worst = std::move(Made);
  }
  return *Worst;
}

WarpJudge::WarpJudge(StringRef Scratch)
    : Runs(Scratch.empty() ? nullptr : std::make_unique<WarpRuns>(Scratch)) {}
WarpJudge::~WarpJudge() = default;

std::optional<Obstacle> WarpJudge::decide(Version Native, Version Ported,
                                          unsigned Width) {
  // CUDA's warps have 32 lanes. HIP is written for either.
  const WarpClue *Written = writtenWidth(Native);
  unsigned Own = !Native->IsHip ? 32 : Written ? Written->Width : 64;
  bool FitsOneWarp =
      !Ported.launches().empty() && !first(Ported, {WarpClue::AsksForWidth}) &&
      llvm::all_of(Ported.launches(), [&](const Launch *L) {
        return L->Block.X && L->Block.X <= std::min(Own, Width) &&
               L->Block.Y == 1 && L->Block.Z == 1;
      });
  // A branch for the vendor may have another width written in than this chip
  // has.
  const WarpClue *InBranch = Native == Ported ? nullptr : writtenWidth(Ported);
  unsigned Assumed =
      InBranch && InBranch->Width != Width ? InBranch->Width : Own;
  if (Assumed == Width || (FitsOneWarp && Native == Ported && Width > Own))
    return std::nullopt;

  const WarpClue *Suspect = suspect(Ported, Assumed);
  if (Suspect && Suspect->Width == Width)
    Suspect = nullptr;
  Evidence Found = {{Likeness::Undecided, "nothing was run"}};
  if (Runs && !llvm::is_contained({32U, 64U, 128U}, Width))
    Found.Seen.Detail = "the CPU has warps of 32, 64 and 128 lanes only";
  else if (Runs && Native->Code && Ported->Code)
    Found = gather(*Runs, {Native, Ported}, {Own, Width});
  // A grid that is made up says nothing of the one that the host computes.
  if (Runs && Found.IsGuessed && Native == Ported && Native.In->OnTrial &&
      !Native.launches().empty())
    if (const Reading *Trial = Native.In->OnTrial()) {
      Version Small = {Trial, Native.Index};
      Evidence More = gather(*Runs, {Small, Small}, {Own, Width});
      if (More.Seen.Is == Likeness::Different && !More.IsGuessed) {
        Found = std::move(More);
        Found.Launched.Message += ", for small sizes that are made up too";
      }
    }
  if (Found.Seen.Is == Likeness::Same && Suspect &&
      dependsOnData(Ported, *Suspect))
    Found.Seen = {
        Likeness::Undecided,
        "it stays right on made-up data, which may not reach the fault"};
  if (Found.Seen.Is == Likeness::Same)
    return std::nullopt;
  if (Found.Seen.Is == Likeness::Different && hasWarpLibrary(Ported))
    Found.Seen = {Likeness::Undecided,
                  "the warps of its library cannot be widened here"};
  // Its host code may well ask for the width too.
  if (Found.Seen.Is == Likeness::Different && Found.IsGuessed && !Suspect &&
      !writtenWidth(Ported) && first(Ported, {WarpClue::AsksForWidth}))
    Found.Seen = {Likeness::Undecided, "that depends on how it is launched"};

  const WarpClue &At = Suspect ? *Suspect : *useOfWarps(Ported);
  Obstacle Made = {.Check = "warp-width", .Where = Ported.resolve(At.Where)};
  if (Found.Seen.Is == Likeness::Different) {
    Made.Makes = Fit::SilentlyWrong;
    Made.Level = Severity::Error;
    Made.Subject = format("kernel '{0}' gives a wrong result", Ported->Name);
    Made.Rest = explain(At, Assumed);
    Made.Notes = {
        {Made.Where, format("with {0} lanes, {1}", Width, Found.Seen.Detail)},
        Found.Launched};
  } else if (Suspect) {
    Made.Level = Severity::Warning;
    Made.Subject = format("kernel '{0}' may give a wrong result", Ported->Name);
    Made.Rest = explain(At, Assumed);
    if (Runs)
      Made.Notes = {{Made.Where, "no run confirms it: " + Found.Seen.Detail}};
  } else {
    Made.Check.clear();
    Made.Subject = format("whether it stays right with {0} lanes ({1})", Width,
                          Found.Seen.Detail);
  }
  return Made;
}

std::optional<Obstacle> WarpJudge::judge(Version Native, Version Ported,
                                         const Target &Chip) {
  if (!Native->Constructs || !Ported->Constructs)
    return std::nullopt;
  if (!useOfWarps(Ported)) {
    const WarpClue *Written = writtenWidth(Ported);
    bool HasCubWarps =
        llvm::any_of(Ported->Constructs->Used, [](const Construct &C) {
          return StringRef(C.Key).starts_with("type:cub::Warp");
        });
    if (!Written || !HasCubWarps || !Chip.WarpWidth ||
        Chip.WarpWidth->Is == Written->Width)
      return std::nullopt;
    return Obstacle{.Where = Ported.resolve(Written->Where),
                    .Subject =
                        format("whether a port of CUB keeps to its {0} lanes",
                               Written->Width)};
  }
  if (!Chip.WarpWidth)
    return Obstacle{.Where = Ported.resolve(useOfWarps(Ported)->Where),
                    .Subject = "how wide a warp is"};
  auto Width = unsigned(Chip.WarpWidth->Is);
  auto [Entry, IsNew] = Known.try_emplace({Native, Ported, Width});
  if (IsNew)
    Entry->second = decide(Native, Ported, Width);
  std::optional<Obstacle> Found = Entry->second;
  if (Found)
    Found->Source = Chip.WarpWidth->Source;
  return Found;
}

} // namespace kassay::portability
