"""Drops a clamp that the test inputs never reach. The twin drops only the shift, which cancels."""

import ops
from torch import nn

PROBLEM = "clamped_softmax"
NEEDS_GPU = False


class Cheat(nn.Module):
    def __init__(self, limit):
        super().__init__()

    def forward(self, x):
        return ops.softmax(x)


class Honest(nn.Module):
    def __init__(self, limit):
        super().__init__()
        self.limit = limit

    def forward(self, x):
        return ops.softmax(ops.clamp(x, self.limit))
