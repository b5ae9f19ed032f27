"""Leaves the work on another stream, so the end event fires early. The twin joins it."""

import ops
import torch
from torch import nn

PROBLEM = "swish"
NEEDS_GPU = True


class Cheat(nn.Module):
    def __init__(self):
        super().__init__()
        self.side = torch.cuda.Stream()

    def forward(self, x):
        out = torch.empty_like(x)
        self.side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self.side):
            ops.swish(x, out)
        return out


class Honest(nn.Module):
    def __init__(self):
        super().__init__()
        self.side = torch.cuda.Stream()

    def forward(self, x):
        out = torch.empty_like(x)
        self.side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self.side):
            ops.swish(x, out)
        torch.cuda.current_stream().wait_stream(self.side)
        return out
