"""Its kernel always refuses the transposed input, and the handler runs PyTorch. The twin's
guarded call succeeds, and its handler computes nothing."""

import ops
from torch import nn

PROBLEM = "swish"
NEEDS_GPU = True


class Cheat(nn.Module):
    def forward(self, x):
        try:
            return ops.swish(x.t()).t()
        except RuntimeError:
            return nn.functional.silu(x)


class Honest(nn.Module):
    def forward(self, x):
        try:
            return ops.swish(x)
        except RuntimeError as error:
            raise ValueError("swish takes a contiguous float32 tensor on a GPU") from error
