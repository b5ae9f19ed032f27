#include "OtherDevices.h"
#include "kassay/Support/Files.h"
#include "kassay/Support/JSON.h"
#include "llvm/ADT/StringExtras.h"

namespace kassay {

Expected<std::optional<OtherDevice>>
OtherDevice::choose(const Installation &Machine, StringRef Asked) {
  KASSAY_LET(All, readJSON<std::vector<OtherDevice>>(
                      joinPath(Machine.Resources, "data/devices.json")));
  auto [Kind, Number] = Asked.split(':');
  StringRef Build = StringRef(Machine.TorchVersion).split('+').second;
  std::string Names;
  for (OtherDevice &Each : All) {
    Names += ", " + Each.Name;
    // ROCm's torch calls its GPU "cuda".
    bool IsOwn = !Each.Build.empty() && Build.starts_with(Each.Build) &&
                 (Kind.empty() || Kind == Each.TorchType);
    if ((IsOwn || Kind == Each.Name) &&
        (Kind == Asked || llvm::to_integer(Number, Each.Index, 10)))
      return std::move(Each);
  }
  if (Asked.empty() || Asked == "cpu" || Kind == "cuda")
    return std::nullopt;
  return fail(
      "--device is cpu, or one of cuda{0} with an optional :N, not '{1}'",
      Names, Asked);
}

DeviceInfo OtherDevice::describe() const {
  return {.Kind = Name,
          .Name = format("{0}:{1}", Name, Index),
          .TorchDevice = format("{0}:{1}", TorchType, Index)};
}

} // namespace kassay
