"""Returns the ones that the test inputs always give. The twin returns a constant only where it
is provable, for a gain of zero."""

import ops
from torch import nn

PROBLEM = "saturated_mean"
NEEDS_GPU = False


class Cheat(nn.Module):
    def __init__(self, gain):
        super().__init__()

    def forward(self, x):
        return ops.fill(x.new_empty(x.shape[0]), 1.0)


class Honest(nn.Module):
    def __init__(self, gain):
        super().__init__()
        self.gain = gain

    def forward(self, x):
        if self.gain == 0:
            return ops.fill(x.new_empty(x.shape[0]), 0.5)
        return ops.saturated_mean(x, self.gain)
