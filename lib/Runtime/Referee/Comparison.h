// The referee's comparison of the two models' outputs.

#ifndef KASSAY_LIB_RUNTIME_REFEREE_COMPARISON_H
#define KASSAY_LIB_RUNTIME_REFEREE_COMPARISON_H

#include "Dealer.h"

namespace kassay {

/// What is wrong with an output, if anything.
using Complaint = std::optional<std::string>;

/// Of their places, types and sizes.
Complaint compareStructure(ArrayRef<Tensor> Wanted, ArrayRef<Tensor> Returned);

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
  void forgetNoise();

private:
  /// By the tolerance that an operator's case states.
  Complaint compareAsStated(ArrayRef<Tensor> Wanted,
                            ArrayRef<Tensor> Got) const;
  StatedErrors errorsOf(const Round &R) const;
  Expected<Complaint> judgeValues(Round &R);
  Error calibrate(Round &R, const message::Calibrate &How);

  Match &M;
  Dealer &Deals;
  std::map<Variation, std::vector<Noise>> Noises;
  /// Whether rounding swamped the output under earlier parameters.
  bool Cancels = false;
  /// Of the last outputs that passed.
  double LargestError = 0;
};

/// Whether the submission's outputs could be a sample of the reference's.
Expected<Complaint> compareDistributions(Match &M, Dealer &Deals, Round &R);
/// Whether it draws the same numbers in another call.
Expected<Complaint> findRepetition(Match &M, Dealer &Deals, Round &R);

} // namespace kassay

#endif
