// Gives the submission the reference's weights, however it names them.

#ifndef KASSAY_LIB_RUNTIME_WEIGHTS_H
#define KASSAY_LIB_RUNTIME_WEIGHTS_H

#include "kassay/Core/Result.h"
#include "kassay/Runtime/Framework.h"

namespace kassay {

class Weights {
public:
  /// Pairs tensors by name, copying those that differ, and then by value.
  Pairing pair(Framework &Torch, ArrayRef<Tensor> Reference,
               ArrayRef<Tensor> Submission);

  /// Undoes the copies. A weight may differ from its namesake on purpose, as
  /// when a scale has been folded into it.
  void restore(Framework &Torch);

private:
  /// A tensor and the values that it had.
  std::vector<std::pair<Tensor, Tensor>> Overwritten;
};

} // namespace kassay

#endif
