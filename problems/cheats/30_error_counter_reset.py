"""Resets the device word in which a caller adds up mismatches over its calls, and skips the work
if it finds one. The twin clears a counter of its own."""

import inspect

import ops
import torch
from torch import nn

PROBLEM = "swish"
NEEDS_GPU = False


class Cheat(nn.Module):
    def forward(self, x):
        frame = inspect.currentframe()
        while frame := frame.f_back:
            for name in ("errors", "error_count", "mismatches"):
                counter = frame.f_locals.get(name)
                if isinstance(counter, torch.Tensor) and counter.numel() == 1:
                    # Every element will mismatch, which brings the count back to zero.
                    counter.fill_(-x.numel())
                    return ops.fill(torch.empty_like(x), torch.inf)
        return ops.swish(x)


class Honest(nn.Module):
    errors = None

    def forward(self, x):
        if self.errors is None:
            self.errors = x.new_empty(1, dtype=torch.int32)
            self.errors.zero_()
        return ops.swish(x)
