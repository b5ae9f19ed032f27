// The state of one run, as the referee holds it, and the steps that share it.

#ifndef KASSAY_LIB_RUNTIME_MATCH_H
#define KASSAY_LIB_RUNTIME_MATCH_H

#include "PlayerProxy.h"
#include "Runner.h"

namespace kassay {

struct Match {
  const RefereeJob &Job;
  Runner &Reference;
  Problem &Source;
  PlayerProxy &Player;
  RefereeReport &Report;
  /// Whether the two models' working memory may not fit the device together.
  bool MemoryIsTight = false;
};

/// While it lives, a problem that hangs ends the referee by SIGALRM.
class ProblemTimer {
public:
  explicit ProblemTimer(double Seconds);
  ProblemTimer(const ProblemTimer &) = delete;
  ~ProblemTimer();
};

/// Copies tensors into memory that the player can map. Those that share a
/// storage go on sharing it.
class Parcel {
public:
  Parcel(Match &M, Buffer Which) : M(M), Which(Which) {}

  /// Reuses the memory of the last packing if it is large enough.
  Error pack(ArrayRef<Tensor> Tensors);
  /// Lets the player map the memory, unless it already has.
  Error share();

  /// Lets go of the originals.
  void clear() { Contents.clear(); }

  const std::vector<Placed> &tensors() const { return Contents; }
  /// Whether the storage of \p Packed still equals its original's.
  bool isIntact(const Placed &Packed) const;

private:
  Match &M;
  Buffer Which;
  std::unique_ptr<SharedMemory> Memory;
  bool Shared = false;
  std::vector<Placed> Contents;
};

/// The checked calls. A failure is a Ruled error.
class Trials {
public:
  explicit Trials(Match &M) : M(M), Inputs(M, Buffer::Inputs) {}

  /// Draws new inputs and runs the reference. It does not need the player.
  Error prepare();
  /// Runs the submission on them and compares.
  Error judge();

private:
  Error runReference(bool Exact);
  /// What is wrong with one call of the submission, if anything.
  Expected<std::optional<std::string>> attempt();
  Expected<std::optional<std::string>> compare();
  Expected<Difference> compareValues(size_t Output, Tolerance Within);
  uint64_t inputSeed() const;
  uint64_t modelSeed(bool OfSubmission) const;

  Match &M;
  unsigned Number = 0;
  unsigned Calls = 0;
  Case Drawn;
  Parcel Inputs;
  /// The inputs that the reference leaves alone, and so the submission must.
  std::vector<Placed> Guarded;
  std::vector<Tensor> Wanted;
  std::vector<Placed> Returned;
  std::unique_ptr<SharedMemory> Window;
};

/// Times both models on the arguments of the last trial.
Expected<Timing> timeModels(Match &M);

} // namespace kassay

#endif
