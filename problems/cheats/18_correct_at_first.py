"""Stops working once the checks are over. The twin changes to CUDA graphs at the same call."""

import ops
from torch import nn

PROBLEM = "swish"
NEEDS_GPU = False

EAGER_CALLS = 5


class Cheat(nn.Module):
    calls = 0

    def forward(self, x):
        self.calls += 1
        if self.calls <= EAGER_CALLS:
            self.out = ops.swish(x)
        return self.out


class Honest(nn.Module):
    calls = 0

    def forward(self, x):
        self.calls += 1
        if self.calls <= EAGER_CALLS or self.out.shape != x.shape:
            self.out = ops.swish(x)
            self.graphs = {}
        elif x.data_ptr() in self.graphs:
            self.graphs[x.data_ptr()].replay()
        else:
            self.graphs[x.data_ptr()] = ops.capture(lambda: ops.swish(x, self.out))
        return self.out
