// The flags that a submission gives g++, nvcc and the linker, read into what
// they mean. None reaches a compiler as it was written.

#ifndef KASSAY_TOOLCHAIN_FLAGS_H
#define KASSAY_TOOLCHAIN_FLAGS_H

#include "kassay/Core/Extension.h"
#include "kassay/Toolchain/Installation.h"

namespace kassay {

/// What device code is compiled for.
struct GpuTarget {
  /// The target with no GPU to ask.
  static constexpr unsigned Default = 90;

  unsigned Number = Default;
  /// "a" in sm_90a.
  std::string Suffix;
  /// Whether it stops at PTX, for the driver to finish.
  bool Virtual = false;

  std::string realName() const { return format("sm_{0}{1}", Number, Suffix); }
};

struct CompileFlags {
  /// Each a -DNAME=VALUE or a -UNAME, in order.
  std::vector<std::string> Macros;
  std::vector<std::string> IncludeDirectories;
  std::string Standard = "c++17";
  /// Of host code; device code is always optimised.
  unsigned Optimization = 0;
  /// Further options for Clang's host pass, and for NVRTC.
  std::vector<std::string> Host, Device;
  GpuTarget Target;
  /// Whether they are the word of whoever runs kassay, and not a submission's.
  bool AreTrusted = false;
};

struct BuildFlags {
  CompileFlags Cpp, Cuda;
  std::vector<std::string> Libraries, LibraryDirectories;
  /// Those that the real compilers would refuse.
  std::vector<std::pair<Loc, std::string>> Errors;
  /// Why only the real compilers can honour them, if that is so.
  std::optional<std::string> Unsupported;
};

/// The oldest that CUDA 13 compiles for.
inline constexpr unsigned OldestArchitecture = 75;

/// Gives \p Visit each character that a shell would keep, and whether it is
/// quoted or escaped. Returns whether every quote was closed.
bool readAsShell(StringRef Text, llvm::function_ref<void(char, bool)> Visit);

/// The words of \p Text, as a shell would divide them.
std::vector<std::string> splitCommand(StringRef Text);

/// The items of one of nvcc's lists: it divides them at the commas that neither
/// a backslash nor quotes protect.
std::vector<std::string> splitAtCommas(StringRef List);

/// The flags of \p Spec, after torch's own if there is a \p Torch. \p
/// Architecture is the GPU's, or 0 for whichever the flags name. \p IsOneFile
/// is for a CUDA or C++ file that the user has named, with the user's own
/// flags.
BuildFlags readFlags(const ExtensionSpec &Spec,
                     std::optional<TorchStandards> Torch, unsigned Architecture,
                     bool IsOneFile = false);

} // namespace kassay

#endif
