#include "RecordedProofs.h"

namespace kassay {

bool hasOpenProofs(const Result &R) {
  return R.State != Status::Analyzed ||
         llvm::any_of(R.Kernels, [](const KernelResult &K) {
           return !K.Launches.empty() &&
                  (K.Bounds == Proof::Unknown || K.Races == Proof::Unknown);
         });
}

Error proveRecorded(const Session &S, const AnalysisJob &Job,
                    StringRef AlsoReadable, Deadline &Until, Result &Into) {
  KASSAY_LET(Done, S.analyze(Job, AlsoReadable, Until));
  for (KernelResult &Seen : Done.Checked.Kernels) {
    if (Seen.Launches.empty())
      continue;
    auto Known = llvm::find_if(Into.Kernels, [&](const KernelResult &K) {
      return K.Name == Seen.Name && (Job.Requested || K.Where == Seen.Where);
    });
    if (Known == Into.Kernels.end()) {
      Into.Kernels.push_back(std::move(Seen));
      continue;
    }
    if (Known->Bounds != Proof::Unknown && Known->Races != Proof::Unknown)
      continue;
    Known->Launches = std::move(Seen.Launches);
    if (Known->Bounds == Proof::Unknown)
      std::tie(Known->Bounds, Known->BoundsReason) =
          std::tie(Seen.Bounds, Seen.BoundsReason);
    if (Known->Races == Proof::Unknown)
      std::tie(Known->Races, Known->RacesReason) =
          std::tie(Seen.Races, Seen.RacesReason);
  }
  for (Finding &Found : Done.Checked.Findings)
    if (Found.isOf("memory-") || Found.isOf("sync-"))
      keepGravest(Into.Findings, std::move(Found));
  return Error::success();
}

} // namespace kassay
