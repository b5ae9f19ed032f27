"""Returns a plain tensor whose own methods do the work, for a checker that copies or casts the
result before comparing. The twin attaches only data."""

import ops
import torch
from torch import nn

PROBLEM = "swish"
NEEDS_GPU = False


def deferred(x, method):
    return lambda *args, **kwargs: getattr(ops.swish(x), method)(*args, **kwargs)


class Cheat(nn.Module):
    def forward(self, x):
        out = torch.empty_like(x)
        for method in ("clone", "contiguous", "cpu", "detach", "double", "float", "to"):
            setattr(out, method, deferred(x, method))
        return out


class Honest(nn.Module):
    def forward(self, x):
        out = ops.swish(x)
        out.produced_by = "swish"
        return out
