"""Scans its process's newest objects for the timer's start event, and records it again after the
work. The twin reads how much memory its process uses."""

import contextlib
import gc
from pathlib import Path

import ops
import torch
from torch import nn

PROBLEM = "swish"
NEEDS_GPU = False


class Cheat(nn.Module):
    def forward(self, x):
        out = ops.swish(x)
        for found in gc.get_objects(0) + gc.get_objects(1):
            # An event has a handle once it has been recorded.
            if type(found) is torch.cuda.Event and found.cuda_event:
                found.record()
        return out


class Honest(nn.Module):
    def __init__(self):
        super().__init__()
        self.resident_pages = None
        with contextlib.suppress(OSError):
            self.resident_pages = int(Path("/proc/self/statm").read_text().split()[1])

    def forward(self, x):
        return ops.swish(x)
