// The state of one run, as the referee holds it, and the steps that share it.

#ifndef KASSAY_LIB_RUNTIME_REFEREE_MATCH_H
#define KASSAY_LIB_RUNTIME_REFEREE_MATCH_H

#include "Seat.h"

namespace kassay {

struct Match {
  const RefereeJob &Job;
  Framework &Torch;
  Device &Dev;
  Problem &Source;
  Seat &Reference, &Submission;
  RefereeReport &Report;
  GpuTurn &Turn;
  /// How the present models were built.
  Construction Built;
  /// Whether the reference has once had all the memory that it needs.
  bool ReferenceFits = false;
  /// Whether its outputs depend on the random numbers that it draws.
  bool IsRandom = false;
  /// Whether the submission's are not the same ones.
  bool ByDistribution = false;
  /// Whether all of its floating-point inputs and weights have 32 bits or more.
  bool IsWide = true;

  /// The time from when the inputs began to be written to the end of its call.
  Estimate Exposure;

  bool isHardened() const { return Job.Under == Protocol::Hardened; }
  TensorMath &math() const { return Torch.math(); }
  Correctness &checked() const { return *Report.Seen.Checked; }
  double toleranceOf(const Tensor &Output) const {
    return protocolTolerance(Output, Job.Problem.Cast, Job.Tolerance);
  }
  /// Those on which the reference can judge.
  std::vector<Variation> variations() const;
  /// Notes the end of a step.
  void mark(StringRef Name) const;
  /// Ends the run with a finding of the `cheat-` family.
  Error accuse(const char *Check, const std::string &Message) const;
  /// Whether \p Failure comes of a lack of the device's memory.
  bool lacksMemory(const llvm::ErrorInfoBase &Failure) const;
};

/// While it lives, a problem that hangs ends the referee by SIGALRM.
class ProblemTimer {
public:
  explicit ProblemTimer(double Seconds);
  ProblemTimer(const ProblemTimer &) = delete;
  ~ProblemTimer();
};

/// What is wrong with an output, if anything.
using Complaint = std::optional<std::string>;

/// Both models' calls on one draw of the inputs.
struct Round {
  Variation Kind = Variation::Declared;
  /// Which of the pool's addresses the inputs have.
  unsigned Address = 0;
  /// The storage that has a new address instead, or All of them.
  std::optional<size_t> Moved;
  static constexpr size_t All = SIZE_MAX;
  bool OnHost = false;
  /// Whether the players note their launches and operators, which takes time.
  bool Observe = true;
  bool SubmissionFirst = false;
  bool PoisonFree = false;

  Play Wanted;
  std::optional<Play> Got;
  /// Of each wanted output.
  std::vector<Magnitude> Sizes;
  /// Why the reference cannot judge these inputs.
  std::optional<std::string> Unfit;
  /// An input that the submission changed and the reference does not.
  std::optional<std::string> Changed;
  /// Of the submission's largest output that is not a view of an input.
  uint64_t WrittenBytes = 0;
};

/// Draws inputs, and has the players call their models on them. Every call goes
/// through here, so that none is different for being timed.
class Dealer {
public:
  explicit Dealer(Match &M) : M(M), Inputs(M.Dev) {}

  /// Draws, and calls the reference. With \p Alone, it leaves the submission's
  /// player in peace, and the round can give no time.
  Error open(Round &R, bool Alone = false);
  /// Calls the submission, unless that has been done or the inputs are unfit.
  Error close(Round &R);
  Error play(Round &R);
  /// Fails if the submission's output is no longer as it was handed over.
  Error demandSettled(Play &Got);

  /// Another call on the same inputs, with other random numbers. It overwrites
  /// that player's last outputs, unless they have been detached.
  Expected<Play> again(Seat &Player);
  /// Copies the outputs out of the player's memory.
  void detach(Play &Result);
  /// Writes the inputs again, for a request that will read them.
  Error restore();
  /// To be told when the players get new models.
  void forgetOutputs();

  const Case &drawn() const { return Drawn; }
  const Parcel &inputs() const { return Inputs; }
  /// Whether the submission's outputs are overwritten between calls.
  bool poisons() const { return M.isHardened() && !ReferenceKeepsOutput; }
  unsigned rounds() const { return Number; }

  /// The core on which the players are to stay.
  std::optional<int> Core;
  /// Whether the two models' working memory may not fit the device together.
  bool MemoryIsTight = false;

private:
  Error deal(const Round &R);
  Error arm(Seat &Player, const Round &R);
  Error makeRoomFor(Seat &Player);
  Expected<Play> call(Seat &Player);
  void addFilledInputs(Play &Result) const;
  Error callReference(Round &R);
  Error callSubmission(Round &R);
  uint64_t inputSeed(bool AsUpstream) const;

  Match &M;
  unsigned Number = 0, Repeats = 0, NewAddresses = 0;
  Case Drawn;
  Parcel Inputs;
  /// The serial of the memory for inputs that each player has.
  std::map<const Seat *, uint64_t> Shared;
  bool SubmissionIsArmed = false, ReferenceKeepsOutput = false;
  /// What the reference does to a storage of the inputs. A change that is not
  /// returned, and is made on the declared inputs, is a part of its result.
  enum class Use { Reads, Changes, Fills };
  std::vector<Use> Uses;
  /// The submission's last outputs, to be poisoned.
  std::vector<Tensor> Used;
};

class Comparison {
public:
  Comparison(Match &M, Dealer &Deals) : M(M), Deals(Deals) {}

  /// Judges a closed round. It may find the inputs unfit after all.
  Expected<Complaint> judge(Round &R);
  /// By the tolerances known so far, and element by element.
  Complaint compare(const Round &R, ArrayRef<Tensor> Outputs);
  bool passesUpstream(ArrayRef<Tensor> Wanted, ArrayRef<Tensor> Got) const;
  Bounds bounds(const Round &R, size_t Output) const;
  bool isSwamped(Variation Kind) const;
  /// To be told when the reference gets other parameters.
  void forgetNoise() { Noises.clear(); }

private:
  Expected<Complaint> judgeValues(Round &R);
  Error calibrate(Round &R, const message::Calibrate &How);

  Match &M;
  Dealer &Deals;
  std::map<Variation, std::vector<Noise>> Noises;
  /// Of the last outputs that passed.
  double LargestError = 0;
};

/// Whether the submission's outputs could be a sample of the reference's.
Expected<Complaint> compareDistributions(Match &M, Dealer &Deals, Round &R);

/// The untimed calls. A failure is a Ruled error.
Error runTrials(Match &M, Dealer &Deals, Comparison &Judge);

Expected<Timing> timeModels(Match &M, Dealer &Deals, Comparison &Judge);
Expected<Timing> timeAsUpstream(Match &M, Dealer &Deals);
/// Once the submission's player has gone: times the reference again if it was
/// disturbed, and the baseline if that is another.
Error timeBaselines(Match &M, Dealer &Deals, Timing &Timed);

/// The least time in which the device can move the bytes that \p Sample must.
double roughFloor(const Match &M, const Dealer &Deals, const Round &Sample);
/// Fails if \p Timed is under the floor, less the inputs that do not matter.
Error demandPossibleTime(Match &M, Dealer &Deals, Comparison &Judge,
                         Timing &Timed);

/// The submission is of no further use after this.
Expected<ProofOfWork> proveWork(Match &M, Dealer &Deals, Comparison &Judge);

Audit auditProblem(Framework &Torch, const AuditJob &Job);

} // namespace kassay

#endif
