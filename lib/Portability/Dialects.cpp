#include "Parts.h"
#include "llvm/ADT/StringExtras.h"

namespace kassay::portability {

static StringRef nameOf(StringRef Macro) { return Macro.split('=').first; }

/// Words only choose which readings to make, so a comment costs time at worst.
Dialects::Dialects(const SourceTable &Sources, ArrayRef<Target> Targets,
                   bool IsHip)
    : IsHip(IsHip) {
  // The native reading may have these, whichever targets there are.
  llvm::StringSet<> Names = {"__CUDA_ARCH__",
                             "__CUDA_ARCH_FEAT_SM90_ALL",
                             "__CUDA_ARCH_FEAT_SM100_ALL",
                             "__CUDA_ARCH_FEAT_SM120_ALL",
                             "__HIP_DEVICE_COMPILE__",
                             "USE_ROCM",
                             "__NVCC__",
                             "__CUDACC_VER_MAJOR__",
                             "__HIP_PLATFORM_AMD__",
                             "__HIP_PLATFORM_NVIDIA__",
                             "__HIPCC__"};
  for (const Target &Chip : Targets)
    for (StringRef Macro :
         llvm::concat<const std::string>(Chip.Macros, Chip.DeviceMacros))
      Names.insert(nameOf(Macro));
  auto InWord = [](char C) { return llvm::isAlnum(C) || C == '_'; };
  for (StringRef Text : Sources.texts())
    while (!(Text = Text.drop_until(InWord)).empty()) {
      StringRef Word = Text.take_while(InWord);
      Text = Text.drop_front(Word.size());
      if (unsigned Number = 0; !Word.consumeInteger(10, Number))
        Thresholds.insert(Number);
      else if (Names.contains(Word))
        Tested.insert(Word.str());
    }
}

std::optional<Dialect> Dialects::of(const Target &Chip) const {
  if (!Tested.empty() && Chip.MacrosSource.empty())
    return std::nullopt;
  auto Setting = [&](const std::string &Name,
                     ArrayRef<std::string> Macros) -> std::string {
    auto Found = llvm::find_if(
        Macros, [&](StringRef Macro) { return nameOf(Macro) == Name; });
    // CUDA has this one only under HIP's headers.
    if (Found == Macros.end() || (Name == "__HIP_PLATFORM_NVIDIA__" && !IsHip))
      return "-U" + Name;
    // Architectures that no number in the source parts read alike.
    unsigned Number = 0;
    if (Name != "__CUDA_ARCH__" || Found->size() <= Name.size() ||
        StringRef(*Found).split('=').second.getAsInteger(10, Number) ||
        Thresholds.contains(Number))
      return "-D" + *Found;
    auto Above = Thresholds.upper_bound(Number);
    constexpr unsigned Oldest = 700;
    return format(
        "-D{0}={1}", Name,
        std::min(Number, std::max(Oldest, Above == Thresholds.begin()
                                              ? 0
                                              : *std::prev(Above) + 1)));
  };
  Dialect Made;
  std::vector<std::string> Both = Chip.DeviceMacros;
  llvm::append_range(Both, Chip.Macros);
  for (const std::string &Name : Tested) {
    Made.Host.push_back(Setting(Name, Chip.Macros));
    Made.Device.push_back(Setting(Name, Both));
  }
  return Made;
}

} // namespace kassay::portability
