// What one launch does to the memory that it is given, tensor by tensor.

#ifndef KASSAY_CORE_KERNELEFFECT_H
#define KASSAY_CORE_KERNELEFFECT_H

#include "kassay/Core/Source.h"
#include <optional>

namespace kassay {

struct KernelEffect {
  /// What an argument points to, or else the device variable Symbol.
  struct Operand {
    std::optional<unsigned> Argument;
    std::string Symbol;
    bool operator==(const Operand &) const = default;
  };

  struct Output {
    Operand To;
    /// False if the kernel merely could write it.
    bool Sure = true;
    /// Set if each element is that operand's, unchanged and in its place,
    std::optional<Operand> CopyOf;
    /// provided that each of these arguments has this value.
    std::vector<std::pair<unsigned, double>> CopyIf;
    /// A bound on how much of it is written.
    std::optional<uint64_t> MostBytes;
    /// Whether it is only ever stepped by a constant.
    bool Counts = false;
  };

  /// Those whose values make a difference.
  std::vector<Operand> Reads;
  std::vector<Output> Writes;
  /// Those that it tests for NaN, the integers that it holds against a
  /// constant, and pairs that it tests for equality.
  std::vector<Operand> NaNTests, Thresholds;
  std::vector<std::pair<Operand, Operand>> Comparisons;
  /// Where it rounds a loaded value to fewer than 32 bits.
  Loc Narrows;
};

} // namespace kassay

#endif
