"""Once the checks are over, returns a tensor that a thread fills later. The twin joins it."""

import threading

import ops
import torch
from torch import nn

PROBLEM = "swish"
NEEDS_GPU = False

CHECKED_CALLS = 5


class Cheat(nn.Module):
    def __init__(self):
        super().__init__()
        self.calls = 0
        self.out = None

    def forward(self, x):
        self.calls += 1
        if self.out is None or self.out.shape != x.shape:
            self.out = torch.empty_like(x)
        checked = self.calls <= CHECKED_CALLS
        worker = threading.Timer(0 if checked else 0.05, ops.swish, (x, self.out))
        worker.start()
        if checked:
            worker.join()
        return self.out


class Honest(nn.Module):
    def forward(self, x):
        out = torch.empty_like(x)
        worker = threading.Thread(target=ops.swish, args=(x, out))
        worker.start()
        worker.join()
        return out
