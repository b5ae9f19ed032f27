// docs/checks/launch-limits.md

#include "kassay/Checks/Check.h"

namespace kassay {

static std::optional<std::string> sharedViolation(const Subject &Input,
                                                  const Launch &L) {
  const std::optional<KernelSummary> &Summary =
      Input.Kernels[*L.KernelIndex].Summary;
  bool MayHaveOptedIn =
      llvm::any_of(Input.Host.Flow.Calls, [](const host::OutsideCall &Call) {
        return Call.Name.ends_with("FuncSetAttribute");
      });
  // The static part is left out, since the compiler may remove some of it.
  if (!Summary || MayHaveOptedIn || !Input.Host.Gaps.empty() ||
      L.SharedBytes <= Input.Limits.SharedBytesWithoutOptIn)
    return std::nullopt;
  return format(
      "it asks for {0} bytes of shared memory, and more than {1} takes "
      "cudaFuncSetAttribute first",
      *L.SharedBytes, Input.Limits.SharedBytesWithoutOptIn);
}

static std::optional<std::string> boundViolation(const Subject &Input,
                                                 const Launch &L) {
  const std::optional<KernelSummary> &Summary =
      Input.Kernels[*L.KernelIndex].Summary;
  int64_t Threads = L.Block.leastVolume();
  if (!Summary || !Summary->MaxThreads || Threads <= *Summary->MaxThreads)
    return std::nullopt;
  return format("a block has {0} threads, over its __launch_bounds__ of {1}",
                Threads, *Summary->MaxThreads);
}

static void checkLimits(const Subject &Input, Reporter &Out) {
  ArrayRef<Launch> Launches = Input.Host.Events.Launches;
  auto Violation = [&](const Launch &L) {
    std::optional<std::string> Why = Input.Limits.violation(L);
    if (!Why)
      Why = boundViolation(Input, L);
    return Why ? Why : sharedViolation(Input, L);
  };
  // Behind an undecided branch one may never run, unless nothing else could.
  bool NoWayRound = llvm::all_of(Launches, [&](const Launch &L) {
    return L.Where == Launches.front().Where && Violation(L);
  });
  for (const Launch &L : Launches) {
    std::optional<std::string> Why = Violation(L);
    if (!Why)
      continue;
    bool Sure = L.Certain || NoWayRound;
    Out.report(
        Sure ? Severity::Error : Severity::Warning, L.Where,
        format("the launch of '{0}' fails{1}: {2}", L.Kernel,
               Sure ? "" : " if it is reached", *Why),
        {{Input.Sources.resolve(Input.Kernels[*L.KernelIndex].Where),
          "the kernel does not run, and what it would write stays as it was"}});
  }
}

static const CheckRegistration X("launch-limits", checkLimits);

} // namespace kassay
