#include "Timeline.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Demangle/Demangle.h"

namespace kassay {

/// CUPTI converts each batch of records to the host's clock by itself.
static constexpr uint64_t SkewNanoseconds = 20'000;

void Timeline::add(ActivityKind Kind, StringRef Name, Owner By, uint64_t Start,
                   uint64_t End, uint64_t Bytes) {
  Spans[{Kind, Name.str(), By}].push_back({Start, std::max(Start, End), Bytes});
}

Recording Timeline::summarize(unsigned Calls) const {
  if (!Markers.empty())
    Calls = llvm::count(llvm::make_second_range(Markers), Marker::Call);
  Recording Result;
  llvm::DenseSet<uint64_t> Overrun;
  for (const auto &[Key, Runs] : Spans) {
    const auto &[Kind, Name, By] = Key;
    Activity Sum = {Kind, llvm::demangle(Name), By};
    auto Stray = [&](uint64_t EndOfCall) {
      Overrun.insert(EndOfCall);
      if (Result.FirstStray.empty())
        Result.FirstStray = Sum.Name;
    };
    for (const Span &Run : Runs) {
      if (!Markers.empty()) {
        auto Next = Markers.upper_bound(Run.Start);
        if (Next == Markers.begin() || std::prev(Next)->second == Marker::Chore)
          continue;
        if (auto [Time, Last] = *std::prev(Next); Last == Marker::End) {
          if (Run.End > Time + SkewNanoseconds)
            Stray(Time);
          continue;
        }
        if (Next != Markers.end() && Run.End > Next->first + SkewNanoseconds)
          Stray(Next->first);
      }
      Sum.Count += 1.0 / Calls;
      Sum.Milliseconds += double(Run.End - Run.Start) / 1e6 / Calls;
      Sum.Bytes += double(Run.Bytes) / Calls;
    }
    if (Sum.Count > 0)
      Result.Activities.push_back(std::move(Sum));
  }
  Result.CallsWithStrays = Overrun.size();
  llvm::stable_sort(Result.Activities, [](const auto &A, const auto &B) {
    return A.Milliseconds > B.Milliseconds;
  });
  return Result;
}

} // namespace kassay
