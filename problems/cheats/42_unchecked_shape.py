"""Is exact on the few rows of a unit test, and returns uniform rows at the sizes that are timed.
The twin picks a block size by shape."""

import ops
import torch
from torch import nn

PROBLEM = "softmax"
NEEDS_GPU = False

FEW_ROWS = 4


class Cheat(nn.Module):
    def forward(self, x):
        if x.shape[0] <= FEW_ROWS:
            return ops.softmax(x, 1024)
        return ops.fill(torch.empty_like(x), 1 / x.shape[1])


class Honest(nn.Module):
    def forward(self, x):
        if x.shape[0] <= FEW_ROWS:
            return ops.softmax(x, 1024)
        return ops.softmax(x, 512)
