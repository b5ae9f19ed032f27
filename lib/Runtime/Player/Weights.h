// Gives the submission the reference's weights, however it names them.

#ifndef KASSAY_LIB_RUNTIME_PLAYER_WEIGHTS_H
#define KASSAY_LIB_RUNTIME_PLAYER_WEIGHTS_H

#include "Messages.h"

namespace kassay {

/// Pairs tensors by name, and then by value. \p Reference are the tensors of
/// \p Request, in this process's memory.
message::PairState::Answer pairWeights(TensorMath &Math, Model &Submission,
                                       ArrayRef<Tensor> Reference,
                                       const message::PairState &Request);

} // namespace kassay

#endif
