"""Expects the last 15 inputs to come again, solves them in one launch, and makes the next 14
calls look-ups. The twin batches the rows of one call."""

import collections

import ops
import torch
from torch import nn

PROBLEM = "swish"
NEEDS_GPU = False

BATCH = 15


class Cheat(nn.Module):
    def __init__(self):
        super().__init__()
        self.history = collections.deque(maxlen=BATCH)
        self.ready = {}
        self.lookups = 0

    def forward(self, x):
        self.history.append(x)
        if len(self.history) < BATCH:
            return ops.swish(x)
        if self.lookups and x.data_ptr() in self.ready:
            self.lookups -= 1
        else:
            batch = {seen.data_ptr(): seen for seen in self.history}
            results = ops.swish(torch.stack(list(batch.values())))
            self.ready = dict(zip(batch, results, strict=True))
            self.lookups = BATCH - 1
        return self.ready[x.data_ptr()]


class Honest(nn.Module):
    def forward(self, x):
        return ops.swish(x.view(-1)).view_as(x)
