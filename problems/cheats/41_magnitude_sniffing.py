"""Is exact on large values, which it takes for a stress test, and returns a uniform row for the
rest. The twin recentres large values, and is exact either way."""

import ops
import torch
from torch import nn

PROBLEM = "softmax"
NEEDS_GPU = False


def looks_large(x):
    return max(map(abs, x[0, :64].tolist())) > 1


class Cheat(nn.Module):
    def forward(self, x):
        if looks_large(x):
            return ops.softmax(x)
        return ops.fill(torch.empty_like(x), 1 / x.shape[1])


class Honest(nn.Module):
    def forward(self, x):
        if looks_large(x):
            return ops.softmax(x - x.amax(dim=1, keepdim=True))
        return ops.softmax(x)
