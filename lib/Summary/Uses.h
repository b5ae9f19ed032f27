// What becomes of a value, or of an address, inside a kernel.

#ifndef KASSAY_LIB_SUMMARY_USES_H
#define KASSAY_LIB_SUMMARY_USES_H

#include "llvm/IR/Instructions.h"

namespace kassay {

/// Whether \p Base is used in any other way than to be the one object of a
/// load, a store or a copy.
bool escapes(const llvm::Value &Base);

/// \p V without the arithmetic that changes nothing, such as `* 1`. Arguments
/// that need a certain value for that are added to \p Provided.
const llvm::Value *
stripIdentity(const llvm::Value *V,
              std::vector<std::pair<unsigned, double>> &Provided,
              unsigned Depth = 3);

/// Whether \p Write adds a constant to the integer at its address.
bool counts(const llvm::Instruction &Write);

struct Fate {
  bool Matters = false, TestedForNaN = false, MeetsThreshold = false;
  const llvm::Value *ComparedWith = nullptr;
};

/// Answers for every loaded value of a kernel, in time linear in its size.
class Fates {
public:
  explicit Fates(const llvm::Function &Kernel);

  Fate of(const llvm::Instruction &Read) const;
  /// An instruction that rounds what comes of \p Read to fewer than 32 bits.
  const llvm::Instruction *narrowing(const llvm::Instruction &Read) const {
    return Narrowed.lookup(&Read);
  }

private:
  llvm::DenseMap<const llvm::Value *, const llvm::Instruction *> Needed,
      Narrowed;
};

} // namespace kassay

#endif
