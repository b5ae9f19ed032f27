// Turns a unit's device code into host code that the emulator runs, and points
// its host code at the emulator. docs/cpu.md describes what is supported.

#ifndef KASSAY_EMULATE_EMULATE_H
#define KASSAY_EMULATE_EMULATE_H

#include "kassay/Core/Source.h"
#include "kassay/Summary/KernelSummary.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/IR/GlobalObject.h"

namespace kassay {

/// Of the functions that hand kernels to the emulator. "UNIT.NUMBER" follows.
inline constexpr llvm::StringLiteral RegistrarPrefix = "kassay.register.";

struct EmulationTarget {
  unsigned WarpWidth = 32;
  /// What the libraries that a build is linked against define.
  llvm::StringSet<> Provided;

  /// Adds the symbols of the shared library at \p Path.
  Error addLibrary(StringRef Path);
};

/// A kernel or a variable that the host code registers.
struct EmulatedEntity {
  std::string Name, Symbol;
  Loc Where;
  /// In the device code; null if it is not there.
  llvm::GlobalObject *Code = nullptr;
};

/// Tells the user's inline PTX from a header's, which inlining would mix up.
void markOwnAssembly(llvm::Module &Device, LocateFn Locate);

/// \p Device has been through prepareForSummaries. It becomes a module for the
/// machine of \p Host, with a function for each entity that \p Host then calls.
Error lowerForCpu(llvm::Module &Device, llvm::Module &Host, unsigned Unit,
                  ArrayRef<EmulatedEntity> Entities,
                  const EmulationTarget &Target, const SourceTable &Sources,
                  LocateFn Locate);

/// Gives each function of CUDA's that \p Host calls the emulator's definition,
/// or one that says that it has none.
void redirectCudaCalls(llvm::Module &Host, const EmulationTarget &Target);

} // namespace kassay

#endif
