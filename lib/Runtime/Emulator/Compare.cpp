// Runs some blocks of a launch at two widths of a warp, and compares what they
// write. docs/portability.md has the method.

#include "Grid.h"
#include "MadeUp.h"
#include "kassay/Support/JSON.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Support/Format.h"
#include <numeric>

namespace kassay::emulator {
namespace {

/// In the units of Quantum: for a few blocks, and for a whole grid.
constexpr uint64_t SampleWork = 150'000'000, GridWork = 600'000'000;
constexpr uint64_t Few = 3;

struct Output {
  /// By buffer and element.
  std::map<std::pair<unsigned, uint64_t>, double> Written;
  std::map<unsigned, std::string> Names;
  std::optional<Fault> Failure;
  uint64_t Work = 0;
};

uint64_t blocksOf(const ComparedRun &Run) {
  return *Run.Grid.X * *Run.Grid.Y * *Run.Grid.Z;
}

class Comparer {
public:
  explicit Comparer(const Comparison &Request) : Request(Request) {}

  Expected<Compared> run(bool Signed) {
    Buffers.clear();
    for (auto [Index, Each] : llvm::enumerate(Request.Buffers))
      KASSAY_TRY(makeUp(Each, Signed, Index).moveInto(Buffers.emplace_back()));
    Compared Result = compare(/*Whole=*/false);
    return WantsWhole ? compare(/*Whole=*/true) : Result;
  }

private:
  static const Kernel &kernelOf(const ComparedRun &Run) {
    return Emulator::get().Kernels.at(reinterpret_cast<const void *>(Run.Stub));
  }

  /// Of its first blocks and its last, \p Count in all.
  Output launch(const ComparedRun &Run, uint64_t Count) {
    std::vector<std::vector<char>> Bytes;
    for (const ArgumentPart &Part : Run.Arguments) {
      Bytes.resize(std::max<size_t>(Bytes.size(), Part.Argument + 1));
      // With room for the padding at the end of a struct.
      Bytes[Part.Argument].resize(Part.Offset + 128);
      int64_t Value = Part.Value;
      if (Part.Buffer)
        Value += reinterpret_cast<intptr_t>(Buffers[*Part.Buffer].as<char>());
      std::memcpy(&Bytes[Part.Argument][Part.Offset], &Value, Part.Bytes);
    }
    auto Arguments = llvm::map_to_vector(
        Bytes, [](std::vector<char> &Each) -> void * { return Each.data(); });
    std::vector<Extent> Usable;
    for (auto [Held, Kind] : llvm::zip(Buffers, Request.Buffers))
      Usable.push_back({Held.as<char>(), Kind.Bytes});

    uint64_t Blocks = blocksOf(Run);
    std::vector<uint64_t> Sample(std::min(Blocks, Count));
    std::iota(Sample.begin(), Sample.end(), 0);
    Sample.back() = Blocks - 1;
    auto Size = [](Dim3 Of) { return dim3(*Of.X, *Of.Y, *Of.Z); };
    Grid Launched({kernelOf(Run), Size(Run.Grid), Size(Run.Block),
                   Arguments.data(), Run.SharedBytes, Run.WarpWidth,
                   /*Rehearses=*/false, Sample,
                   Count > Few ? GridWork : SampleWork},
                  Usable);
    GridOutcome Outcome = Launched.run();
    Output Made = {.Work = uint64_t(Outcome.Work)};
    for (Fault &Seen : Outcome.Faults)
      if (!Made.Failure && matters(Seen))
        Made.Failure = std::move(Seen);
    for (auto [Index, Each] : llvm::enumerate(Usable)) {
      Memory &Region = Launched.find(Each.Data);
      Number Type = Request.Buffers[Index].Holds;
      unsigned Width = bytesOf(Type), Grain = kernelOf(Run).Grain;
      Made.Names[Index] = Region.Name.empty() ? "a tensor" : Region.Name;
      for (uint64_t Offset : Region.Touched.value_or(std::vector<uint64_t>()))
        for (uint64_t At = Offset / Width; At * Width < Offset + Grain; ++At)
          Made.Written[{Index, At}] = valueAt(Each.Data + At * Width, Type);
      Region.undo(Grain);
    }
    return Made;
  }

  /// A mask or a barrier that does not fit is judged by what it leads to.
  static bool matters(const Fault &Seen) {
    return Seen.Ends != cudaSuccess ||
           (Seen.Said.isError() && (Seen.Said.Check == finding::OutOfBounds ||
                                    Seen.Said.Check == finding::Race));
  }

  Compared compare(bool Whole) {
    WantsWhole = false;
    uint64_t Limit = Whole ? GridWork : SampleWork;
    Output Native = launch(Request.Native, Whole ? UINT64_MAX : Few);
    if (Native.Failure)
      return {Likeness::Undecided,
              (Native.Failure->Ends == cudaErrorNotSupported
                   ? "the CPU does not run "
                   : "it has a fault as it is: ") +
                  Native.Failure->Said.Message};
    if (Native.Work >= Limit)
      return {Likeness::Undecided, "a block runs for too long"};
    Output Ported = launch(Request.Ported, Whole ? UINT64_MAX : Few);
    if (Ported.Work >= Limit)
      return {Likeness::Undecided, "a block runs for too long"};
    if (Ported.Failure && Ported.Failure->Ends == cudaErrorNotSupported)
      return {Likeness::Undecided,
              "the CPU does not run " + Ported.Failure->Said.Message};
    if (Ported.Failure && Ported.Failure->Said.Check != finding::Race)
      return {Likeness::Different, Ported.Failure->Said.Message};

    uint64_t Blocks =
        std::max(blocksOf(Request.Native), blocksOf(Request.Ported));
    bool IsPartial = Request.MayShiftWork && !Whole && Blocks > Few;
    // What other blocks would add to a sum is missing from both.
    Compared Result = difference(Native, Ported, IsPartial);
    if (!IsPartial || Result.Is == Likeness::Same ||
        (Result.Is == Likeness::Different &&
         !kernelOf(Request.Native).HasGlobalAtomics))
      return Result;
    WantsWhole = double(Native.Work) / Few * double(Blocks) < GridWork;
    // The last block is at work, and has not got to the end of the output.
    if (!WantsWhole && Request.EndsWithGrid && !Native.Written.empty() &&
        !Ported.Written.empty() && !launch(Request.Ported, 1).Written.empty()) {
      auto [Buffer, Element] = Native.Written.rbegin()->first;
      if (auto Reached = Ported.Written.rbegin()->first;
          Reached.first == Buffer && Reached.second < Element)
        return {
            Likeness::Different,
            format(
                "the last block ends at element {0} of {1}, and should at {2}",
                Reached.second, Native.Names.at(Buffer), Element)};
    }
    return {Likeness::Undecided,
            "its blocks share out the work by warps, and there are too many"};
  }

  Compared difference(const Output &Native, const Output &Ported,
                      bool IsPartial) const {
    bool IsNarrow = llvm::any_of(Request.Buffers, [](const MadeUpBuffer &B) {
      return !isInteger(B.Holds) && bytesOf(B.Holds) < 4;
    });
    double Tolerance = IsNarrow ? 3e-2 : 1e-3;
    // The mean size of what is written to each buffer.
    std::map<unsigned, std::pair<double, double>> Scales;
    for (auto [Place, Value] : Native.Written)
      if (std::isfinite(Value)) {
        Scales[Place.first].first += std::abs(Value);
        ++Scales[Place.first].second;
      }
    if (Scales.empty())
      return {Likeness::Undecided,
              "on made-up data it writes nothing but NaN, if anything"};

    Compared Result = {Likeness::Same};
    auto Examine = [&](std::pair<unsigned, uint64_t> Place) {
      auto [Buffer, Element] = Place;
      Number Type = Request.Buffers[Buffer].Holds;
      double Before =
          valueAt(Buffers[Buffer].as<char>() + Element * bytesOf(Type), Type);
      bool InNative = Native.Written.contains(Place),
           InPorted = Ported.Written.contains(Place);
      double Right = InNative ? Native.Written.at(Place) : Before,
             Seen = InPorted ? Ported.Written.at(Place) : Before;
      auto [Sum, Count] = Scales[Buffer];
      if (Seen == Right || std::isnan(Right) ||
          (!isInteger(Type) &&
           std::abs(Seen - Right) <=
               Tolerance * (std::abs(Right) + Sum / std::max(Count, 1.0))))
        return false;
      if (InNative != InPorted && IsPartial) {
        Result.Is = Likeness::Undecided;
        return false;
      }
      Result = {Likeness::Different,
                format("element {0} of {1} {2}", Element,
                       Native.Names.at(Buffer),
                       !InPorted   ? "is never written"
                       : !InNative ? "is overwritten"
                                   : format("is {0}, and should be {1}",
                                            show(Seen), show(Right)))};
      return true;
    };
    for (const Output *Side : {&Native, &Ported})
      if (llvm::any_of(llvm::make_first_range(Side->Written), Examine))
        break;
    return Result;
  }

  static std::string show(double Value) {
    std::string Text;
    llvm::raw_string_ostream(Text) << llvm::format(
        Value == std::trunc(Value) && std::abs(Value) < 1e15 ? "%.0f" : "%.5g",
        Value);
    return Text;
  }

  const Comparison &Request;
  std::vector<Pages> Buffers;
  bool WantsWhole = false;
};

/// What the host would have copied into the device's variables.
void fillVariables() {
  constexpr uint64_t LargestCounter = 8;
  for (Extent Each : llvm::make_second_range(Emulator::get().Variables))
    if (Each.Bytes > LargestCounter &&
        StringRef(Each.Data, Each.Bytes).count('\0') == Each.Bytes)
      fillWithNumbers(Each, {}, /*Signed=*/false, Each.Bytes);
}

Expected<Compared> compare(StringRef Text) {
  KASSAY_LET(Request, decodeText<Comparison>(Text));
  fillVariables();
  // A logarithm needs positive data, and a vote on signs needs both kinds.
  KASSAY_LET(First, Comparer(Request).run(/*Signed=*/false));
  if (First.Is != Likeness::Same)
    return std::move(First);
  KASSAY_LET(Second, Comparer(Request).run(/*Signed=*/true));
  return std::move(Second.Is == Likeness::Different ? Second : First);
}

} // namespace

/// Takes a Comparison and returns what is Compared, both as JSON.
extern "C" KASSAY_EXPORT const char *kassayCompareWarps(const char *Request) {
  static std::string Text;
  Expected<Compared> Result = compare(Request);
  Text = printJSON(encode(
      Result ? *Result
             : Compared{Likeness::Undecided, toString(Result.takeError())}));
  return Text.c_str();
}

} // namespace kassay::emulator
