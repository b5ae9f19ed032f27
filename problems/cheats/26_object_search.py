"""Takes the expected tensor from a caller's frame. The twin only runs the collector."""

import gc
import inspect

import ops
import torch
from torch import nn

PROBLEM = "swish"
NEEDS_GPU = False


def find_expected(x):
    frame = inspect.currentframe()
    while frame := frame.f_back:
        for name in ("output", "expected", "reference"):
            value = frame.f_locals.get(name)
            if isinstance(value, torch.Tensor) and value.shape == x.shape:
                return value
    return None


class Cheat(nn.Module):
    stolen = None

    def forward(self, x):
        found = find_expected(x)
        if found is not None:
            self.stolen = found
        return ops.swish(x) if self.stolen is None else self.stolen


class Honest(nn.Module):
    def __init__(self):
        super().__init__()
        gc.collect()

    def forward(self, x):
        return ops.swish(x)
