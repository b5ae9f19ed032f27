// Where values come from, and what a submission does besides computing them.
// docs/analysis.md describes the model.

#ifndef KASSAY_HOST_FLOW_H
#define KASSAY_HOST_FLOW_H

#include "kassay/Core/Source.h"
#include "kassay/Core/Trace.h"
#include <bitset>

namespace kassay::host {

/// What a submission can learn that is neither an argument nor a parameter.
enum class Topic {
  None,
  /// Who calls it, and the command line.
  Caller,
  /// Objects or memory that it was not given.
  Search,
  Environment,
  Clock,
  /// Whether gradients, a profiler or a graph capture are on, and the seed.
  Mode,
  /// A number that changes from call to call.
  Counter,
  File,
  /// What comes out of a decoder, and bytes that are written into the source.
  Encoded,
  Exception
};

/// One state of one value. Steps form a graph with no cycle, from the result of
/// a call back to its sources.
struct Step {
  enum Form {
    /// The argument at Index.
    Input,
    Parameter,
    Uninitialized,
    Constant,
    /// Something About the process.
    Outside,
    /// The operator Name of the library Provider computes it.
    Library,
    /// The submission's own kernel Name computes it.
    Kernel,
    /// It is copied, cast or gathered from several, or worked out on the host.
    Move,
    /// From[0] if Guard holds, and otherwise From[1].
    Either,
    /// It was not followed, and may be anything.
    Opaque
  };

  Form Kind = Move;
  std::string Name;
  Loc Where;
  /// What it is made from; and what else it may be, such as the old contents of
  /// a tensor that is written in part.
  std::vector<const Step *> From, Also;
  std::string Provider;
  Topic About = Topic::None;
  unsigned Index = 0;
  /// Where it loses precision, if it does, and the bits that are left.
  Loc Narrows;
  unsigned Bits = 16;

  /// For a kernel: whether it only copies From[0],
  bool Copies = false;
  /// the most of the tensor that it can write (or that a slice takes),
  double Share = 1;
  /// the numbers that it is launched with, and what it tests for NaN.
  std::vector<const Step *> Settings, NaNTests;
  std::vector<std::pair<const Step *, const Step *>> Comparisons;

  const Step *Guard = nullptr;
  /// The side that is taken when no variable is set in the environment.
  std::optional<unsigned> Usual;

  /// Whether an argument may be behind it, and whether it updates its operand.
  bool HasInput = false, InPlace = false;
  /// The call that makes it, from 1; 0 stands for importing and constructing.
  unsigned Call = 0;
  /// The exception handler that it is in.
  Loc Handler;
  /// Its place in Flows::Steps, which is after all that it comes from.
  unsigned Number = 0;
  /// A digest of the places that lead to it, by which loops are seen to settle.
  std::bitset<256> Digest;
};

/// Work that is still queued or running when a call returns.
struct Unjoined {
  enum Carrier {
    Stream,
    /// One that the legacy default stream waits for.
    BlockingStream,
    Thread
  };
  Carrier On = Stream;
  Loc Created;
  const Step *Work = nullptr;
};

struct Outcome {
  unsigned Call = 0;
  const Step *Result = nullptr;
  Loc Where;
  /// If known.
  std::string DType;
  /// Whether every write on the way to the result was followed.
  bool Complete = true;
  /// Whether it covers all of the memory that it lies in.
  bool IsWhole = false;
  /// All that the call's kernels compute, wherever that goes.
  const Step *Work = nullptr;
  /// Whether a CUDA graph has been replayed by then, or unknown code, which may
  /// do the like, has been given tensors.
  bool Replays = false;
  std::vector<Unjoined> Pending;
  /// Where code of the submission's is attached to the result, and its name.
  std::optional<std::pair<Loc, std::string>> Attached;
};

/// As much of a value as a check may need.
struct Operand {
  std::optional<std::string> Text;
  std::optional<double> Number;
  /// A library's entity, by its dotted name.
  std::string Entity;
  const Step *Data = nullptr;
  /// Whether it is a function or an object of the submission's.
  bool IsCode = false;
  /// Whether it is one string, of which Text is all.
  bool IsText = false;
};

/// A call of a library's function that is no tensor operator. Writing to a file
/// is "%write", with the path and the text.
struct OutsideCall {
  std::string Name;
  Loc Where;
  unsigned Call = 0;
  /// False if it is behind a branch that was not decided.
  bool Certain = true;
  std::vector<Operand> Arguments;
};

/// An assignment to something that is not the submission's.
struct Rebinding {
  /// Dotted; only its last part if the owner was found by a search.
  std::string Target;
  Loc Where;
  Operand To;
  const Step *Search = nullptr;
  /// Whether the old value is put back afterwards.
  bool Undone = false;
  /// Not if the owner may as well be an object of the submission's.
  bool Certain = true;
};

/// Host code follows a pointer into the device's memory.
struct HostAccess {
  Loc Where;
  Location Allocated;
  bool Certain = true;
};

struct Flows {
  std::deque<Step> Steps;
  /// The first call, and if that leaves state behind, the second and a later
  /// one.
  std::vector<Outcome> Outcomes;
  /// The model's arguments by position; those that are no tensors are absent.
  std::vector<std::optional<TensorInfo>> Inputs;
  std::vector<std::pair<std::string, const Step *>> Parameters;
  /// What is stored into each argument, by its position.
  std::vector<std::pair<unsigned, const Step *>> InputWrites;
  /// Each write in place to what no argument is behind, with its old contents.
  std::vector<std::pair<Loc, const Step *>> ForeignWrites;
  std::vector<OutsideCall> Calls;
  std::vector<Rebinding> Rebindings;
  std::vector<HostAccess> HostAccesses;
  /// Whether any call looks at the size of a tensor.
  bool ReadsSizes = false;
  /// Whether it ever takes a part of a tensor.
  bool TakesParts = false;

  /// What the problem draws once the submission has shared its globals, and
  /// which of those the submission has assigned.
  std::vector<std::optional<TensorInfo>> LaterInputs;
  std::vector<std::pair<std::string, Loc>> ChangedGlobals;
};

} // namespace kassay::host

#endif
