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
  /// For an operator: a CaseRules as JSON. It stays with the referee.
  std::string Rules;
};

/// One call's outputs twice over: as the model computes them, and in fp64.
struct Rerun {
  std::vector<Tensor> Plain, Precise;
};

class Model {
public:
  virtual ~Model() = default;

  /// Parameters and buffers.
  virtual std::vector<Tensor> state() = 0;
  /// The other tensors that its modules hold.
  virtual std::vector<Tensor> attributes() = 0;
  /// Gives \p Values to one that is not on the device, has as many elements,
  /// and is all \p Constant. Returns whether there is one.
  virtual bool fillOffDevice(const Tensor &Values, int Constant) = 0;
  /// A ModelTraits as JSON.
  virtual std::string traits() = 0;

  virtual void bind(const Case &Arguments) = 0;
  /// The arguments get their values after bind(). This fetches them, for a
  /// device that shares no memory.
  virtual void receive() {}
  /// Calls it on the bound arguments and holds on to what it returns.
  virtual void call() = 0;
  /// The same with each new tensor between zones of the byte \p Fill. Returns
  /// a list of GuardedTensor as JSON.
  virtual std::string callGuarded(unsigned Fill) = 0;
  /// Hands over the leaves of that tree, on the device.
  virtual std::vector<Tensor> takeOutput() = 0;
  virtual void dropOutput() = 0;
  /// Whether anything still holds the memory of the leaves last handed over.
  virtual bool outputLives() = 0;

  /// The milliseconds of calls between CUDA events of torch's, as KernelBench
  /// makes them: \p Most, or those that begin within \p Seconds.
  virtual std::vector<double> timeBetweenEvents(unsigned Most,
                                                double Seconds) = 0;
  /// Runs copies of it, without dropout, on about \p Share of the bound batch.
  /// Both lists are empty if it cannot be run more precisely.
  virtual Rerun rerun(uint64_t Seed, double Share, bool AllowTF32,
                      bool InFP64) = 0;
  /// Calls it, and names the steps that change nothing or go unused.
  virtual std::vector<std::string> idleSteps() = 0;
  /// Calls it, and counts the multiplications in its products and convolutions.
  virtual double products() = 0;
};

/// Sends an ExtensionSpec to kassay and returns its BuildReply, both as JSON.
using BuildService = std::function<std::string(const std::string &)>;

class Problem {
public:
  virtual ~Problem() = default;

  /// \p Options is a DrawOptions as JSON.
  virtual Case draw(const std::string &Options) = 0;
  /// \p How is a Construction as JSON, and \p Options a SubmissionOptions. The
  /// submission's file is run only the first time.
  virtual std::unique_ptr<Model> reference(const std::string &How) = 0;
  virtual std::unique_ptr<Model> submission(const std::string &How,
                                            const std::string &Options,
                                            BuildService Build) = 0;

  /// Only an operator has these two. The first is a BaselineChoice as JSON. The
  /// second gives what all right outcomes share, for the last case drawn.
  virtual std::string baseline() = 0;
  virtual std::vector<Tensor> canonical(const std::vector<Tensor> &Outputs) = 0;
};

struct Tolerance {
  double Absolute = 0;
  double Relative = 0;
  /// KernelBench's rule: relative to the submission's value, and NaN fails.
  bool Upstream = false;
};

struct Difference {
  int64_t Mismatches = 0;
  double MaxError = 0;
  /// Of the elements that match.
  double MaxMatchedError = 0, SquaredError = 0;
  /// The first mismatch.
  int64_t Index = 0;
  double Expected = 0, Actual = 0;
};

struct Magnitude {
  int64_t NaNs = 0, Infinities = 0;
  /// Of the finite elements.
  double RootMeanSquare = 0;
  /// Of the sizes of a sample of those that are not zero.
  double LowerQuartile = 0;
};

struct Extent {
  char *Data = nullptr;
  uint64_t Bytes = 0;
};

/// The arithmetic of judging. Whatever the size of its operands, it takes a few
/// hundred megabytes of working memory.
class TensorMath {
public:
  virtual ~TensorMath() = default;

  virtual bool isType(const std::string &DType, int64_t ElementBytes) = 0;
  virtual Tensor clone(const Tensor &From) = 0;
  virtual Tensor affine(const Tensor &From, double Scale, double Shift) = 0;
  virtual void copy(const Tensor &Into, const Tensor &From) = 0;
  virtual void fill(const Tensor &Into, double Value) = 0;
  virtual bool equal(const Tensor &A, const Tensor &B) = 0;
  virtual bool isAll(const Tensor &T, double Value) = 0;
  /// Reads every element and writes none.
  virtual void touch(const Tensor &Memory) = 0;
  /// Elements at even steps in memory order, at most \p Count of them.
  virtual std::vector<double> sample(const Tensor &From, int64_t Count) = 0;

  /// Makes square matrices, and returns what starts their product on tensor
  /// cores: in fp16, or else in TF32.
  virtual std::function<void()> product(int64_t Size, bool InHalf) = 0;

  virtual Magnitude measure(const Tensor &T) = 0;
  virtual Difference compare(const Tensor &Expected, const Tensor &Actual,
                             Tolerance Within) = 0;
  /// The largest error over the size of its element, or over \p Least.
  virtual double relativeError(const Tensor &Expected, const Tensor &Actual,
                               double Least) = 0;
  /// Rows of \p Blocks means over successive parts: of A, its square, its being
  /// zero, |A - B| and the square of that.
  virtual std::vector<std::vector<double>>
  blockMeans(const Tensor &A, const Tensor &B, int64_t Blocks) = 0;
  /// How the sign of A - B repeats among the first elements: the distance at
  /// which it does so most, and by how many standard errors.
  virtual std::pair<int64_t, double> strongestEcho(const Tensor &A,
                                                   const Tensor &B) = 0;
  /// The multiples of \p Step bytes at which \p Memory holds what looks like
  /// the dense tensor \p Wanted, going by a few of its largest elements.
  virtual std::vector<uint64_t> search(Extent Memory, uint64_t Step,
                                       const Tensor &Wanted,
                                       Tolerance Within) = 0;
};

struct ObservedOperator {
  std::string Name, Shapes;
  uint64_t Kernels = 0;
};

class Framework {
public:
  virtual ~Framework() = default;

  /// fork(), with what Python needs around it.
  virtual int fork() = 0;
  /// \p Options is a ProblemOptions as JSON. It fixes the device too.
  virtual std::unique_ptr<Problem> load(const std::string &Options) = 0;
  virtual TensorMath &math() = 0;

  /// Before load(): makes the CPU pass for the GPU of an Emulation, as JSON.
  virtual void emulate(const std::string &Options) = 0;
  /// For a device of which only torch knows: "open", before load(), or a method
  /// of staging.py's Stage. \p Info is a DeviceInfo. Both it and the answer are
  /// JSON.
  virtual std::string askDevice(const char *Request,
                                const std::string &Info) = 0;
  /// The storages that pass for that GPU's.
  virtual std::vector<Extent> deviceMemory() = 0;
  /// Loads a problem, builds a model and calls it, all without computing
  /// anything large. It is the reference if \p Submission is empty. Returns a
  /// Rehearsal as JSON.
  virtual std::string rehearse(const std::string &Options,
                               const std::string &How,
                               const std::string &Submission,
                               BuildService Build) = 0;

  virtual void seed(uint64_t Seed) = 0;
  /// Changes whenever a random number is drawn.
  virtual std::string randomState() = 0;
  virtual void recordGradients(bool On) = 0;
  /// Brings the code that every call goes through back into the host's caches.
  virtual void warmUp() = 0;

  /// Watches the dispatcher for the outermost operators, on every thread.
  /// \p Launches counts the calling thread's kernels.
  virtual void startObserving(std::function<uint64_t()> Launches) = 0;
  virtual std::vector<ObservedOperator> stopObserving() = 0;

  /// The device memory that its allocator holds; giving back what is free; and
  /// taking that much again, so that the next call need not.
  virtual uint64_t reservedBytes() = 0;
  virtual void releaseCache() = 0;
  /// The most that its tensors have held since this was last called.
  virtual uint64_t takePeakBytes() = 0;
  virtual void reserve(uint64_t Bytes) = 0;
  virtual std::vector<Extent> freeBlocks() = 0;
};

/// What an emulating Framework tells the emulator. The first throws, and makes
/// the verdict inconclusive.
[[noreturn]] KASSAY_EXPORT void refuseToEmulate(const std::string &What);
/// Returns whether its results are to stay in deviceMemory(), as in a GPU's
/// pool, until freeBlocks() is next called.
KASSAY_EXPORT bool noteLibraryKernel(const std::string &Name);
KASSAY_EXPORT void markUnwritten(Extent Memory);

/// Forks the players and becomes the referee. Jobs come from kassay.
[[noreturn]] KASSAY_EXPORT void serve(Framework &Torch);

} // namespace kassay

#endif
