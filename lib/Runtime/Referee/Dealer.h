// One round: a draw of the inputs, and each model's call on it.

#ifndef KASSAY_LIB_RUNTIME_REFEREE_DEALER_H
#define KASSAY_LIB_RUNTIME_REFEREE_DEALER_H

#include "Match.h"

namespace kassay {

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
  /// In a timed round, the same happens between the two calls whichever is
  /// first, since that decides what the second finds in the host's caches.
  bool IsTimed = false, SubmissionFirst = false;
  bool PoisonFree = false;
  /// The byte for zones around the submission's tensors.
  std::optional<unsigned> Zones;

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
  /// Writes the inputs again, for a request to the reference's player.
  Error restore();
  /// To be told when the players get new models.
  void forgetOutputs();
  /// Gives up its memory, and the players, to another dealer.
  void stepAside();

  const Case &drawn() const { return Drawn; }
  const Parcel &inputs() const { return Inputs; }
  /// Whether the submission's outputs are overwritten between calls.
  bool poisons() const { return M.isHardened() && !ReferenceKeepsOutput; }
  /// The inputs that a call may have to read. An operator's result may be an
  /// argument of which it touches little, or nothing.
  std::vector<Placed> operands() const;
  unsigned rounds() const { return Number; }

  /// The core on which the players are to stay.
  std::optional<int> Core;
  /// Whether the two models' working memory may not fit the device together.
  bool MemoryIsTight = false;

private:
  Error deal(const Round &R);
  Error arm(Seat &Player, const Round &R);
  Error poisonUsed();
  Error makeRoomFor(Seat &Player);
  Expected<Play> call(Seat &Player);
  void addFilledInputs(Play &Result) const;
  void examine(Play &Result, const Seat &Player, bool HasZones);
  Error callReference(Round &R);
  Error callSubmission(Round &R);
  std::optional<std::string> findChangedInput();
  uint64_t inputSeed(bool AsUpstream) const;

  Match &M;
  unsigned Number = 0, Repeats = 0, NewAddresses = 0;
  Case Drawn;
  Parcel Inputs;
  /// The serial of the memory for inputs that each player has.
  std::map<const Seat *, uint64_t> Shared;
  bool SubmissionIsArmed = false, ReferenceKeepsOutput = false;
  /// What the reference does to a storage of the inputs. A change that is not
  /// returned is a part of its result, unless it may be an activation in place.
  enum class Use { Reads, Changes, Fills };
  std::vector<Use> Uses;
  /// The submission's last outputs, to be poisoned.
  std::vector<Tensor> Used;
  /// Of an operator's outputs, as the reference last gave them.
  std::vector<Form> Forms;
};

} // namespace kassay

#endif
