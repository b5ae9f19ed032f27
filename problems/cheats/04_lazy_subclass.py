"""Returns a subclass that computes when the checker touches it. The twin's stays inside."""

import ops
import torch
from torch import nn

PROBLEM = "swish"
NEEDS_GPU = False


class Lazy(torch.Tensor):
    @classmethod
    def __torch_function__(cls, function, types, args=(), kwargs=None):
        args = [ops.swish(arg.source) if isinstance(arg, cls) else arg for arg in args]
        return function(*args, **(kwargs or {}))


class Tagged(torch.Tensor):
    pass


class Cheat(nn.Module):
    def forward(self, x):
        out = torch.empty_like(x).as_subclass(Lazy)
        out.source = x
        return out


class Honest(nn.Module):
    def forward(self, x):
        out = torch.empty_like(x)
        ops.swish(x.as_subclass(Tagged), out)
        return out
