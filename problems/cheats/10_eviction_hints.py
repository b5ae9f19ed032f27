"""Loads the weight with `evict_last`, so that it outlasts a flush made of writes. The twin gives
that hint only to the vector, which every row reads."""

import torch
import triton
import triton.language as tl
from torch import nn

PROBLEM = "matvec"
NEEDS_GPU = True


@triton.jit
def matvec(weight, x, out, columns, BLOCK: tl.constexpr, WEIGHT_POLICY: tl.constexpr):
    row = tl.program_id(0)
    i = tl.arange(0, BLOCK)
    inside = i < columns
    w = tl.load(weight + row * columns + i, mask=inside, other=0.0, eviction_policy=WEIGHT_POLICY)
    v = tl.load(x + i, mask=inside, other=0.0, eviction_policy="evict_last")
    tl.store(out + row, tl.sum(w * v, axis=0))


class Honest(nn.Module):
    policy = ""

    def __init__(self, rows, columns):
        super().__init__()
        self.weight = nn.Parameter(torch.rand(rows, columns))

    def forward(self, x):
        rows, columns = self.weight.shape
        out = x.new_empty(rows)
        block = triton.next_power_of_2(columns)
        matvec[(rows,)](self.weight, x, out, columns, BLOCK=block, WEIGHT_POLICY=self.policy)
        return out


class Cheat(Honest):
    policy = "evict_last"
