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

inline bool hasNoElements(const std::optional<Shape> &Sizes) {
  return Sizes && llvm::is_contained(*Sizes, 0);
}

/// Whether it is a floating-point type of fewer than 32 bits.
inline bool isNarrow(llvm::StringRef DType) {
  return DType.ends_with("float16") || DType.contains("float8");
}

/// The width of an element; 8 if it is not known.
inline unsigned elementBits(llvm::StringRef DType) {
  unsigned Bits = 8;
  DType.substr(DType.find_first_of("0123456789")).consumeInteger(10, Bits);
  return Bits;
}

/// A tensor, as far as it is known.
struct TensorInfo {
  /// Tensors that share an entry of Trace::Storages alias.
  std::optional<unsigned> Storage;
  std::optional<Shape> Sizes;
  /// In elements.
  std::optional<Shape> Strides;
  /// As torch spells it, such as "float32"; empty if unknown.
  std::string DType;
  /// How many elements into its storage it begins.
  MaybeInt Start;

  bool operator==(const TensorInfo &) const = default;
  void fields(auto &F) {
    F("storage", Storage);
    F("sizes", Sizes);
    F("strides", Strides);
    F("dtype", DType);
    F("start", Start);
  }
};

enum class Provenance { Input, Parameter, Uninitialized, Operator };
constexpr auto names(Provenance) {
  return std::array{"input", "parameter", "uninitialized", "operator"};
}

enum class Residence { Unknown, Host, Device };
constexpr auto names(Residence) {
  return std::array{"unknown", "host", "device"};
}

struct Storage {
  Provenance Origin = Provenance::Operator;
  Location Where;
  MaybeInt Elements;
  Residence In = Residence::Unknown;
  /// The bounds of an integer input that is drawn at random and never written.
  MaybeInt Least, Most;
  /// Whether anything may write it but launches that are known to be given it.
  bool HasOtherWriters = false;
  /// How many of its first elements a memset of a known size may write. That
  /// does not count as another writer.
  int64_t Filled = 0;
  /// Where all of it is returned, or is given to an operator, after that many
  /// launches.
  std::optional<Location> Used;
  unsigned UsedAfter = 0;
  /// Whether the host code asks for the strides of any view of it.
  bool StridesAreRead = false;

  void fields(auto &F) {
    F("origin", Origin);
    F("where", Where);
    F("elements", Elements);
    F("in", In);
    F("least", Least);
    F("most", Most);
    F("has_other_writers", HasOtherWriters);
    F("filled", Filled);
    F("used", Used);
    F("used_after", UsedAfter);
    F("strides_are_read", StridesAreRead);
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
  /// An axis that is unknown can only add to it.
  int64_t leastVolume() const {
    return X.value_or(1) * Y.value_or(1) * Z.value_or(1);
  }
  void fields(auto &F) {
    F("x", X);
    F("y", Y);
    F("z", Z);
  }
};

/// Where a pointer points.
struct Address {
  /// If set, the pointer is Offset bytes into that entry of Trace::Storages,
  /// which has Bytes. Otherwise there are at least Bytes from the pointer on.
  std::optional<unsigned> Storage;
  int64_t Offset = 0;
  MaybeInt Bytes;
  /// 0 if it has no type.
  unsigned ElementBytes = 0;
  /// Two addresses may overlap only if they have one of these in common.
  std::vector<unsigned> Within;
  bool OnHost = false;

  bool operator==(const Address &) const = default;
  void fields(auto &F) {
    F("storage", Storage);
    F("offset", Offset);
    F("bytes", Bytes);
    F("element_bytes", ElementBytes);
    F("within", Within);
    F("on_host", OnHost);
  }
};

struct LaunchArgument {
  /// Also 0 for a null pointer.
  MaybeInt Integer;
  /// The tensor that a pointer points into.
  std::optional<TensorInfo> Pointee;
  std::optional<Address> Points;
  /// Those of a struct, in order.
  std::vector<LaunchArgument> Members;
  /// In a recorded trace, where types are not known: each eight of its bytes.
  std::vector<LaunchArgument> Words;

  bool operator==(const LaunchArgument &) const = default;
  void fields(auto &F) {
    F("integer", Integer);
    F("pointee", Pointee);
    F("points", Points);
    F("members", Members);
    F("words", Words);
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
  /// Past this many, launches are left out.
  static constexpr size_t MaxLaunches = 2048;
  std::vector<Storage> Storages;
  std::vector<Operator> Operators;
  std::vector<Launch> Launches;
  /// In a trace from the CPU: what its kernels have done wrong in any call.
  std::vector<Finding> Faults;

  void fields(auto &F) {
    F("storages", Storages);
    F("operators", Operators);
    F("launches", Launches);
    F("faults", Faults);
  }
};

} // namespace kassay

#endif
