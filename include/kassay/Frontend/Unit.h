// One C++ or CUDA translation unit, and what Clang makes of it.

#ifndef KASSAY_FRONTEND_UNIT_H
#define KASSAY_FRONTEND_UNIT_H

#include "kassay/Frontend/Constructs.h"
#include "kassay/Host/IR.h"
#include "kassay/Toolchain/Clang.h"
#include "llvm/ADT/StringSet.h"

namespace kassay {

inline constexpr llvm::StringLiteral KernelPrefix = "kassay_kernel_";

struct Unit {
  /// Absolute. For inline sources, a name that is not on the disk.
  std::string Path;
  MappedText Text;
  bool IsCuda = false;
  /// It is then read as CUDA too, with stand-ins for HIP's headers.
  bool IsHip = false;
};

/// The units that torch's load_inline would write for \p Spec, as if into
/// \p Directory.
std::vector<Unit> inlineUnits(const ExtensionSpec &Spec, StringRef Directory);

struct CompileError {
  Loc Where;
  std::string Message;
  std::vector<std::pair<Loc, std::string>> Notes;
  bool IsMissingHeader = false;
  /// Inside a kernel or a device function, where NVRTC has the last word.
  bool InDeviceCode = false;
  /// Whether no lack in our device headers could be the cause.
  bool IsConclusive = false;
  /// Whether it is of a kind on which nvcc, or its g++, is laxer than Clang.
  bool NvccMayAccept = false;
  /// From #error or static_assert.
  bool IsDeliberate = false;
  /// From a limit of ours on macros or templates.
  bool IsPastLimit = false;
};

/// A kernel, or a variable in device memory.
struct DeviceEntity {
  /// With its namespaces and template arguments.
  std::string Name;
  /// Its address, in C++; empty for a template that is never instantiated.
  std::string Expression;
  /// As Clang mangles it, which is not always as NVRTC does.
  std::string Symbol;
  Loc Where;
};

/// A unit's device code, cut out so that it compiles without torch. The user's
/// headers are spliced in, and host code is blanked.
struct DeviceCode {
  MappedText Text;
  std::vector<DeviceEntity> Kernels, Variables;
  /// What the host pass skipped, such as code under __CUDA_ARCH__.
  std::vector<std::pair<size_t, size_t>> Unseen;
  llvm::StringSet<> HostVariables;
  /// Why only nvcc can build it.
  std::optional<std::string> TakesNvcc;
  /// Whether a definition was blanked that nvcc takes for the device's.
  bool LacksDefinition = false;

  /// Both count from 1, in Text.
  size_t offsetOf(unsigned Line, unsigned Column) const;
};

/// A function that another unit can define or use.
struct LinkedFunction {
  std::string Symbol, Name, Signature;
  Loc Where;
  /// What to do if nothing defines it.
  std::string Advice;
};

struct HostUnit {
  HostUnit();
  HostUnit(HostUnit &&) noexcept;
  HostUnit &operator=(HostUnit &&) noexcept;
  ~HostUnit();

  std::vector<CompileError> Errors;
  /// Absent if the unit has none.
  std::optional<DeviceCode> Device;
  /// Each of the user's files that was read, with the bodies of its device
  /// functions emptied. The host needs no more of them.
  std::map<std::string, std::string> WithoutDeviceBodies;

  /// A fileStamp of each header that it read beyond those and the prelude.
  std::vector<std::string> LibraryStamps;
  std::unique_ptr<clang::CompilerInstance> Compiler;

  // The rest is filled only if there are no errors.
  /// Definitions of its functions and kernels; then what runs when it is
  /// loaded.
  const host::Node *Definitions = nullptr, *Initializers = nullptr;
  std::vector<LinkedFunction> Defined, Undefined;
  /// Whether it exports one name twice, which takes the real pybind11.
  bool HasOverloads = false;
  std::unique_ptr<llvm::Module> Module;
};

/// What the units of one submission share.
struct FrontendContext {
  const Installation &Machine;
  SourceTable &Sources;
  host::Arena &Nodes;
};

/// Parses \p Job, whose main file is \p Source or a blanked copy of it. Kernels
/// are numbered from \p FirstKernel. With a \p Code context, it makes IR too.
Expected<HostUnit> parseHost(FrontendContext &Context, const Unit &Source,
                             const ClangJob &Job, unsigned FirstKernel,
                             llvm::LLVMContext *Code);

struct DeviceUnit {
  std::vector<CompileError> Errors;
  /// Unoptimised. The address of kernel N is in the global KernelPrefix + N.
  std::unique_ptr<llvm::Module> Module;
  /// For each kernel that has an instance.
  std::map<size_t, KernelConstructs> Constructs;
};

/// The file that DeviceUnit::Module's debug locations name for
/// DeviceCode::Text.
inline constexpr llvm::StringLiteral DeviceFileName = "/kassay-device.cu";

Expected<DeviceUnit> parseDevice(FrontendContext &Context,
                                 const DeviceCode &Device, ClangJob Job,
                                 llvm::LLVMContext &Code);

} // namespace kassay

#endif
