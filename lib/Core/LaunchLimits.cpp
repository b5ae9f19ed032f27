#include "kassay/Core/LaunchLimits.h"
#include "kassay/Support/Files.h"
#include "kassay/Support/JSON.h"

namespace kassay {

Expected<LaunchLimits> LaunchLimits::load(StringRef Resources) {
  return readJSON<LaunchLimits>(joinPath(Resources, "data/nvidia.json"));
}

std::optional<std::string> LaunchLimits::violation(const Launch &L) const {
  for (auto [Name, Given, Most] :
       {std::tuple("grid", L.Grid, Grid), {"block", L.Block, Block}})
    for (unsigned Axis = 0; Axis < 3; ++Axis) {
      MaybeInt Extent = Given[Axis];
      if (Extent && *Extent < 1)
        return format("{0}.{1} is {2}, and must be at least 1", Name,
                      "xyz"[Axis], *Extent);
      if (Extent > Most[Axis])
        return format("{0}.{1} is {2}, over the limit of {3}", Name,
                      "xyz"[Axis], *Extent, *Most[Axis]);
    }
  int64_t Threads = L.Block.leastVolume();
  if (Threads > ThreadsPerBlock)
    return format("a block has {0} threads, over the limit of {1}", Threads,
                  ThreadsPerBlock);
  return std::nullopt;
}

} // namespace kassay
