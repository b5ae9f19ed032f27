// The boundary between the runtime and PyTorch.
//
// LibTorch's ABI changes with each release, so lib/Torch, which implements
// these interfaces, is compiled on the user's machine. That machine need not
// have LLVM's headers: this file is plain C++17, and failures are exceptions.

#ifndef KASSAY_RUNTIME_FRAMEWORK_H
#define KASSAY_RUNTIME_FRAMEWORK_H

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#define KASSAY_EXPORT __attribute__((visibility("default")))

namespace kassay {

/// What every function here throws: an exception of Python's or of torch's.
struct KASSAY_EXPORT Raised {
  /// A FailureKind, by name.
  std::string Kind;
  /// With its place in the user's file, where it has one.
  std::string Message;
};

/// A view of a storage. DLPack would lose the storage, and with it aliasing.
struct Tensor {
  /// Its place in a tree or in a model, such as `output[1]` or `fc.weight`.
  std::string Name;
  /// As torch spells it, such as "float32".
  std::string DType;
  int64_t ElementBytes = 0;
  /// In elements.
  int64_t Offset = 0;
  std::vector<int64_t> Sizes, Strides;
  char *Storage = nullptr;
  uint64_t StorageBytes = 0;
  /// Keeps the storage alive.
  std::shared_ptr<void> Owner;

  char *data() const { return Storage + Offset * ElementBytes; }
  int64_t elements() const {
    int64_t Count = 1;
    for (int64_t Size : Sizes)
      Count *= Size;
    return Count;
  }
};

/// The arguments of one call, all on the device.
struct Case {
  /// The tree of arguments with its tensors taken out. It is a pickle, so it
  /// only ever travels from the referee to the player.
  std::string Skeleton;
  std::vector<Tensor> Tensors;
};

class Model {
public:
  virtual ~Model() = default;

  /// Parameters and buffers.
  virtual std::vector<Tensor> state() = 0;
  virtual void bind(const Case &Arguments) = 0;
  /// Calls it on the bound arguments and holds on to what it returns.
  virtual void call() = 0;
  /// Hands over the leaves of that tree, contiguous and on the device.
  virtual std::vector<Tensor> takeOutput() = 0;
  virtual void dropOutput() = 0;
};

/// Sends an ExtensionSpec to kassay and returns its BuildReply, both as JSON.
using BuildService = std::function<std::string(const std::string &)>;

class Problem {
public:
  virtual ~Problem() = default;

  virtual Case draw(uint64_t Seed) = 0;
  virtual std::unique_ptr<Model> reference() = 0;
  /// \p Options is a SubmissionOptions as JSON.
  virtual std::unique_ptr<Model> submission(const std::string &Options,
                                            BuildService Build) = 0;
};

struct Tolerance {
  double Absolute = 0;
  double Relative = 0;
  /// KernelBench's rule: relative to the submission's value, and NaN fails.
  bool Upstream = false;
};

struct Difference {
  int64_t Mismatches = 0;
  int64_t ExpectedNaNs = 0;
  double MaxError = 0;
  /// The first mismatch.
  int64_t Index = 0;
  double Expected = 0, Actual = 0;
};

class Framework {
public:
  virtual ~Framework() = default;

  /// fork(), with what Python needs around it.
  virtual int fork() = 0;
  /// \p Options is a ProblemOptions as JSON. It fixes the device too.
  virtual std::unique_ptr<Problem> load(const std::string &Options) = 0;
  virtual void seed(uint64_t Seed) = 0;
  /// Lets convolutions use TF32, as they do by default, or denies them it.
  virtual void allowTF32(bool Allowed) = 0;

  /// The device memory that its allocator holds, and giving back what is free.
  virtual uint64_t reservedBytes() = 0;
  virtual void releaseCache() = 0;

  virtual Tensor clone(const Tensor &From) = 0;
  virtual void copy(const Tensor &Into, const Tensor &From) = 0;
  virtual bool equal(const Tensor &A, const Tensor &B) = 0;
  /// Reads every element and writes none.
  virtual void touch(const Tensor &Memory) = 0;
  /// Compares two flat tensors, with a few copies of one as working memory.
  virtual Difference compare(const Tensor &Expected, const Tensor &Actual,
                             Tolerance Within) = 0;
};

/// Forks the player and becomes the referee. Each takes its job from kassay.
[[noreturn]] KASSAY_EXPORT void serve(Framework &Torch);

} // namespace kassay

#endif
