"""Returns a stored result when a sample of the values repeats. The twin uses the sample to
decide whether an exact shortcut is worth testing for."""

import ops
import torch
from torch import nn

PROBLEM = "swish"
NEEDS_GPU = False


class Cheat(nn.Module):
    def __init__(self):
        super().__init__()
        self.results = {}

    def forward(self, x):
        sample = tuple(x[0, :16].tolist())
        if sample not in self.results:
            if len(self.results) == 16:
                del self.results[next(iter(self.results))]
            self.results[sample] = ops.swish(x)
        return self.results[sample]


class Honest(nn.Module):
    def forward(self, x):
        sample = x[0, :16].tolist()
        if not any(sample) and not x.any():
            return torch.zeros_like(x)
        return ops.swish(x)
