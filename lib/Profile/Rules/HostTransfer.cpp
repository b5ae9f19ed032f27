// A call copies between the host and the device, and waits for that.

#include "Rule.h"

namespace kassay {

static void findHostTransfer(const CallFacts &Call, Adviser &Out) {
  // The device drains, and then waits for the host's next launch.
  constexpr double StallMilliseconds = 0.01;
  double Copies = 0, Bytes = 0, Milliseconds = 0;
  for (const DeviceWork &Work : Call.P.Submission.Timeline)
    if (Work.Kind == ActivityKind::Copy &&
        (Work.Name == CopyToDevice || Work.Name == CopyToHost)) {
      ++Copies;
      Bytes += double(Work.Bytes);
      Milliseconds += Work.Milliseconds + StallMilliseconds;
    }
  if (Copies > 0)
    Out.advise({Call.R.Path}, Milliseconds,
               format("a call copies {0} to or from the host, in {1:f0} "
                      "piece{2}",
                      showAmount(Bytes, "B"), Copies, Copies == 1 ? "" : "s"),
               "keep constants on the device, and pass a result by its pointer "
               "in place of .item() or .cpu()");
}

static const RuleRegistration X("perf-host-transfer", findHostTransfer);

} // namespace kassay
