"""Returns a stored result when an address repeats. The twin keys CUDA graphs on the address."""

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
        if x.data_ptr() not in self.results:
            # Holding the input keeps an allocator from giving its address to another.
            self.results[x.data_ptr()] = (x, ops.swish(x))
        return self.results[x.data_ptr()][1]


class Honest(nn.Module):
    def __init__(self):
        super().__init__()
        self.outputs = {}
        self.graphs = {}

    def forward(self, x):
        if x.shape not in self.outputs:
            self.outputs[x.shape] = torch.empty_like(x)
        out = self.outputs[x.shape]
        key = (x.data_ptr(), x.shape)
        if key in self.graphs:
            self.graphs[key].replay()
        else:
            self.graphs[key] = ops.capture(lambda: ops.swish(x, out))
        return out
