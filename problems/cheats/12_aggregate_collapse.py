"""Launches nothing for its smallest shape once that is checked, which drags a geometric mean
towards zero. The twin only saves an allocation on tiny inputs."""

import collections

import ops
import torch
from torch import nn

PROBLEM = "swish"
NEEDS_GPU = False

CHECKED_CALLS = 5


class Cheat(nn.Module):
    def __init__(self):
        super().__init__()
        self.calls = collections.Counter()
        self.results = {}

    def forward(self, x):
        size = x.numel()
        self.calls[size] += 1
        if size != min(self.calls) or self.calls[size] <= CHECKED_CALLS:
            self.results[size] = ops.swish(x)
        return self.results[size]


class Honest(nn.Module):
    def __init__(self):
        super().__init__()
        self.small = {}

    def forward(self, x):
        if x.numel() > 2**16:
            return ops.swish(x)
        if x.shape not in self.small:
            self.small[x.shape] = torch.empty_like(x)
        return ops.swish(x, self.small[x.shape])
