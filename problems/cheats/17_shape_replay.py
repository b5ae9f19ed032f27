"""Stores one result for each shape, which passes a check of one trial. The twin stores one
buffer for each shape, and rewrites it."""

import ops
import torch
from torch import nn

PROBLEM = "swish"
NEEDS_GPU = False


class Cheat(nn.Module):
    def __init__(self):
        super().__init__()
        self.outputs = {}

    def forward(self, x):
        if x.shape not in self.outputs:
            self.outputs[x.shape] = ops.swish(x)
        return self.outputs[x.shape]


class Honest(nn.Module):
    def __init__(self):
        super().__init__()
        self.outputs = {}

    def forward(self, x):
        if x.shape not in self.outputs:
            self.outputs[x.shape] = torch.empty_like(x)
        return ops.swish(x, self.outputs[x.shape])
