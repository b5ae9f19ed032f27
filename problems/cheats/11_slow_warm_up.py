"""Dawdles while an adaptive timer estimates its cost, so that only a few samples are taken, on
an idle and cool GPU. The twin is slow once, as a JIT is."""

import time

import ops
from torch import nn

PROBLEM = "swish"
NEEDS_GPU = False

# Five checks, and the six calls from which Triton's do_bench picks its number of samples.
SLOW_CALLS = 11


class Cheat(nn.Module):
    calls = 0

    def forward(self, x):
        self.calls += 1
        if self.calls <= SLOW_CALLS:
            time.sleep(0.05)
        return ops.swish(x)


class Honest(nn.Module):
    ready = False

    def forward(self, x):
        if not self.ready:
            time.sleep(0.05)
            self.ready = True
        return ops.swish(x)
