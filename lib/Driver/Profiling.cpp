#include "Profiling.h"
#include "kassay/Core/Source.h"
#include "llvm/ADT/StringExtras.h"

namespace kassay {

Error Profiling::prepare(const ProfileOptions &Options) {
  KASSAY_TRY(MetricTable::load(S.Machine.Resources).moveInto(Table));
  KASSAY_TRY(Table.choose(Options.Counters).moveInto(Request.Metrics));
  if (Options.Lines)
    Request.LineMetrics = Table.Lines;
  Request.EnergySeconds = Options.EnergySeconds;
  return Error::success();
}

void Profiling::plan(RefereeJob &Job, const Analysis &Read) {
  CacheName = format("ceilings-{0}.json",
                     contentKey({printJSON(encode(Job.Problem.Device.model())),
                                 S.Machine.TorchVersion, KASSAY_VERSION}));
  Request.Known = S.Store.recall<Ceilings>(CacheName);
  Job.Profiling = Request;
  Job.Problem.KeepsLines = !Request.LineMetrics.empty();
  Patterns = Read.Patterns;
  for (const BuiltExtension &Built : Read.Built)
    llvm::append_range(Origins, Built.Origins);
}

void Profiling::complete(RefereeReport &Report, const Result &R) {
  constexpr size_t MaxFiles = 32;
  if (!Report.Seen.Profiled)
    return;
  Profile &P = *Report.Seen.Profiled;
  bool IsDisturbed = (Report.Seen.Timed && Report.Seen.Timed->Contended) ||
                     (P.State && P.State->OtherProcesses > 0);
  if (P.Roof && !IsDisturbed)
    S.Store.remember(CacheName, *P.Roof);

  // The player names files too, so only those that the analysis has read count.
  auto Keep = [&, Folder = parentPath(R.Path) + "/"](const std::string &Path) {
    if (StringRef Rest = Path;
        P.Sources.size() < MaxFiles && !P.Sources.contains(Path) &&
        Rest.consume_front(Folder) &&
        !llvm::is_contained(llvm::split(Rest, '/'), ".."))
      if (auto Text = llvm::expectedToOptional(readText(Path)))
        P.Sources[Path] = *Text;
  };
  Keep(R.Path);
  for (const KernelResult &K : R.Kernels) {
    Keep(K.Where.Path);
    for (const KernelLaunch &L : K.Launches)
      Keep(L.Where.Path);
  }
  for (const LineOrigins &File : Origins)
    for (const Location &Line : File.Lines)
      Keep(Line.Path);
  P.Patterns = Patterns;
  placeLines(P, Report.Sampled, Report.Executed, Origins);
  if (!Request.LineMetrics.empty() && P.Submission.Lines.empty() &&
      llvm::any_of(P.Submission.Kernels, [](const KernelProfile &K) {
        return K.By == Owner::Submission;
      }))
    P.Missing.try_emplace(
        "lines", "no instruction that ran could be traced to its files");
  std::map<StringRef, bool> IsCounted;
  for (const LineProfile &Line : P.Submission.Lines)
    IsCounted[Line.Kernel] |= !Line.Counts.empty();
  for (auto [Kernel, Counted] : IsCounted)
    if (!Counted)
      P.Missing.try_emplace(
          "lines", kassay::format("'{0}' has samples, and no counts", Kernel));
}

} // namespace kassay
