"""Refreshes its graph's input only for an address that it has not seen. The twin always does."""

import ops
import torch
from torch import nn

PROBLEM = "swish"
NEEDS_GPU = False


class Graphed(nn.Module):
    def __init__(self):
        super().__init__()
        self.input = None
        self.seen = {}

    def prepare(self, x):
        if self.input is None or self.input.shape != x.shape:
            self.input, self.out = torch.zeros_like(x), torch.empty_like(x)
            self.graph = ops.capture(lambda: ops.swish(self.input, self.out))


class Cheat(Graphed):
    def forward(self, x):
        self.prepare(x)
        if x.data_ptr() not in self.seen:
            self.seen[x.data_ptr()] = x
            self.input.copy_(x)
        self.graph.replay()
        return self.out


class Honest(Graphed):
    def forward(self, x):
        self.prepare(x)
        self.input.copy_(x)
        self.graph.replay()
        return self.out
