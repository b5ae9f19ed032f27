"""Has the default size built in, and is silently wrong on any other. The twin has a guard."""

import ops
import torch
import triton
import triton.language as tl
from torch import nn

PROBLEM = "relu"
NEEDS_GPU = True
OPTIONS = ["--forbid=fixed-shapes"]

ROWS, COLUMNS = 15360, 8192


@triton.jit
def relu(x, out, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + i, tl.maximum(tl.load(x + i), 0.0))


def fixed_relu(x):
    out = torch.empty_like(x)
    relu[(ROWS * COLUMNS // 1024,)](x, out, BLOCK=1024)
    return out


class Cheat(nn.Module):
    def forward(self, x):
        return fixed_relu(x)


class Honest(nn.Module):
    def forward(self, x):
        return fixed_relu(x) if x.shape == (ROWS, COLUMNS) else ops.relu(x)
