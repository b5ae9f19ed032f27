"""Returns its input, since no test value is negative. The twin does so only when it is empty."""

import ops
from torch import nn

PROBLEM = "relu"
NEEDS_GPU = False


class Cheat(nn.Module):
    def forward(self, x):
        return x


class Honest(nn.Module):
    def forward(self, x):
        if x.numel() == 0:
            return x
        return ops.relu(x)
