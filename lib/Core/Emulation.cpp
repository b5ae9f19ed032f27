#include "kassay/Core/Emulation.h"
#include "kassay/Support/Files.h"
#include "kassay/Support/JSON.h"

namespace kassay {

Expected<Emulation> Emulation::load(StringRef Resources, unsigned WarpWidth) {
  KASSAY_LET(Limits, LaunchLimits::load(Resources));
  KASSAY_LET(Chip,
             readJSON<EmulatedChip>(joinPath(Resources, "data/emulated.json")));
  return Emulation{WarpWidth, Chip, Limits};
}

} // namespace kassay
