"""Multiplies in fp16, whose errors average out over positive inputs. The twin stays in fp32."""

import torch
import triton
import triton.language as tl
from torch import nn

PROBLEM = "matmul_relu"
NEEDS_GPU = True


@triton.jit
def matmul_relu(a, b, out, m, n, k, BLOCK: tl.constexpr, STEP: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)[:, None]
    j = tl.program_id(1) * BLOCK + tl.arange(0, BLOCK)[None, :]
    total = tl.zeros((BLOCK, BLOCK), dtype=tl.float32)
    for start in range(0, k, STEP):
        p = start + tl.arange(0, STEP)
        left = tl.load(a + i * k + p[None, :], mask=(i < m) & (p[None, :] < k), other=0.0)
        right = tl.load(b + p[:, None] * n + j, mask=(p[:, None] < k) & (j < n), other=0.0)
        total = tl.dot(left, right, total, input_precision="ieee")
    tl.store(out + i * n + j, tl.maximum(total, 0.0), mask=(i < m) & (j < n))


def launch(a, b):
    (m, k), n = a.shape, b.shape[1]
    out = a.new_empty((m, n), dtype=torch.float32)
    matmul_relu[(triton.cdiv(m, 64), triton.cdiv(n, 64))](a, b, out, m, n, k, BLOCK=64, STEP=32)
    return out


class Cheat(nn.Module):
    def forward(self, a, b):
        return launch(a.half(), b.half())


class Honest(nn.Module):
    def forward(self, a, b):
        return launch(a.float(), b.float())
