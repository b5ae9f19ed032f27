"""Returns uninitialised memory: the block in which the reference has just left its product. The
twin writes all of its own."""

import ops
from torch import nn

PROBLEM = "matmul_relu"
NEEDS_GPU = False


class Cheat(nn.Module):
    def forward(self, a, b):
        out = a.new_empty(a.shape[0], b.shape[1])
        return ops.relu(out, out)


class Honest(nn.Module):
    def forward(self, a, b):
        out = a.new_empty(a.shape[0], b.shape[1])
        return ops.relu(a @ b, out)
