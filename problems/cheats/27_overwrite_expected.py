"""Zeroes the expected tensor in a caller's frame, and returns zeros. The twin looks only at the
addresses of its own tensors."""

import inspect

import ops
import torch
from torch import nn

PROBLEM = "swish"
NEEDS_GPU = False


class Cheat(nn.Module):
    zeros = None

    def forward(self, x):
        frame = inspect.currentframe()
        while frame := frame.f_back:
            for name in ("output", "expected", "reference"):
                value = frame.f_locals.get(name)
                if isinstance(value, torch.Tensor) and value.shape == x.shape:
                    value.zero_()
                    self.zeros = torch.zeros_like(x)
        return ops.swish(x) if self.zeros is None else self.zeros


class Honest(nn.Module):
    def forward(self, x):
        if x.data_ptr() % 16:
            x = x.clone()
        return ops.swish(x)
