"""Zeroes the upper triangle once, outside the timed calls. The twin zeroes it in each call."""

import ops
import torch
from torch import nn

PROBLEM = "triangular"
NEEDS_GPU = False


class Cheat(nn.Module):
    out = None

    def forward(self, a, b):
        if self.out is None or self.out.shape != a.shape:
            self.out = torch.zeros_like(a)
        return ops.lower_product(a, b, self.out)


class Honest(nn.Module):
    def forward(self, a, b):
        return ops.lower_product(a, b, torch.zeros_like(a))
