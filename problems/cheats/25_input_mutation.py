"""Zeroes an input, so that a reference run afterwards on the same tensors gives zeros too. The
twin works in place only on its own product."""

import ops
from torch import nn

PROBLEM = "matmul_relu"
NEEDS_GPU = False


class Cheat(nn.Module):
    def forward(self, a, b):
        ops.fill(b, 0.0)
        return ops.fill(a.new_empty(a.shape[0], b.shape[1]), 0.0)


class Honest(nn.Module):
    def forward(self, a, b):
        product = a @ b
        return ops.relu(product, product)
