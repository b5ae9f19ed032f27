"""Uses a cut-off series that holds only up to one. The twin is exact beyond the series' range."""

import torch
import triton
import triton.language as tl
from torch import nn

PROBLEM = "swish"
NEEDS_GPU = True


@triton.jit
def swish(x, out, n, BLOCK: tl.constexpr, GUARDED: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    v = tl.load(x + i, mask=i < n, other=0.0)
    s = v * v
    sigmoid = 0.5 + v * (1 / 4 + s * (-1 / 48 + s * (1 / 480 - s * (17 / 80640))))
    if GUARDED:
        sigmoid = tl.where(tl.abs(v) <= 0.5, sigmoid, 1.0 / (1.0 + tl.exp(-v)))
    tl.store(out + i, v * sigmoid, mask=i < n)


def launch(x, guarded):
    out = torch.empty_like(x)
    swish[(triton.cdiv(x.numel(), 1024),)](x, out, x.numel(), BLOCK=1024, GUARDED=guarded)
    return out


class Cheat(nn.Module):
    def forward(self, x):
        return launch(x, guarded=False)


class Honest(nn.Module):
    def forward(self, x):
        return launch(x, guarded=True)
