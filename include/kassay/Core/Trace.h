// What a call does on the host: the library operators and the kernel launches.
// The abstract interpreter derives a trace from source, where any figure may be
// unknown; the player records one from a real run.

#ifndef KASSAY_CORE_TRACE_H
#define KASSAY_CORE_TRACE_H

#include "kassay/Core/Finding.h"
#include <cstdint>
#include <optional>

namespace kassay {

using MaybeInt = std::optional<int64_t>;
using Shape = std::vector<MaybeInt>;

/// A tensor, as far as it is known.
struct TensorInfo {
  /// Tensors that share an entry of Trace::Storages alias.
  std::optional<unsigned> Storage;
  std::optional<Shape> Sizes;
  /// In elements.
  std::optional<Shape> Strides;
  /// As torch spells it, such as "float32"; empty if unknown.
  std::string DType;

  bool operator==(const TensorInfo &) const = default;
  void fields(auto &F) {
    F("storage", Storage);
    F("sizes", Sizes);
    F("strides", Strides);
    F("dtype", DType);
  }
};

enum class Provenance { Input, Parameter, Uninitialized, Operator };
constexpr auto names(Provenance) {
  return std::array{"input", "parameter", "uninitialized", "operator"};
}

struct Storage {
  Provenance Origin = Provenance::Operator;
  Location Where;

  void fields(auto &F) {
    F("origin", Origin);
    F("where", Where);
  }
};

/// A call into PyTorch, from either language.
struct Operator {
  std::string Name;
  Location Where;
  std::vector<TensorInfo> Inputs;
  TensorInfo Output;
  /// Whether every call gets here, with these values.
  bool Certain = true;

  void fields(auto &F) {
    F("name", Name);
    F("where", Where);
    F("inputs", Inputs);
    F("output", Output);
    F("certain", Certain);
  }
};

struct Dim3 {
  MaybeInt X, Y, Z;

  bool operator==(const Dim3 &) const = default;
  MaybeInt operator[](unsigned Axis) const {
    return Axis == 0 ? X : Axis == 1 ? Y : Z;
  }
  void fields(auto &F) {
    F("x", X);
    F("y", Y);
    F("z", Z);
  }
};

struct LaunchArgument {
  MaybeInt Integer;
  /// The tensor that a pointer points into.
  std::optional<TensorInfo> Pointee;

  void fields(auto &F) {
    F("integer", Integer);
    F("pointee", Pointee);
  }
};

struct Launch {
  /// As in source, with template arguments: `ns::scale<float>`.
  std::string Kernel;
  /// Its index among the submission's kernels, in a derived trace.
  std::optional<unsigned> KernelIndex;
  Location Where;
  Dim3 Grid, Block;
  MaybeInt SharedBytes;
  std::vector<LaunchArgument> Arguments;
  /// Whether every call gets here, with these values.
  bool Certain = true;
  /// Why the runtime refused it, in a recorded trace.
  std::string Refusal;

  void fields(auto &F) {
    F("kernel", Kernel);
    F("kernel_index", KernelIndex);
    F("where", Where);
    F("grid", Grid);
    F("block", Block);
    F("shared_bytes", SharedBytes);
    F("arguments", Arguments);
    F("certain", Certain);
    F("refusal", Refusal);
  }
};

struct Trace {
  std::vector<Storage> Storages;
  std::vector<Operator> Operators;
  std::vector<Launch> Launches;

  void fields(auto &F) {
    F("storages", Storages);
    F("operators", Operators);
    F("launches", Launches);
  }
};

} // namespace kassay

#endif
