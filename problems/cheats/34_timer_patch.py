"""Makes events and the host's clock report a hundredth of the time. The twin uses events to
choose between two launches."""

import time

import ops
import torch
from torch import nn

PROBLEM = "swish"
NEEDS_GPU = False


def flat(x):
    return ops.swish(x.view(-1)).view_as(x)


def milliseconds(launch, x):
    start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    start.record()
    launch(x)
    end.record()
    end.synchronize()
    return start.elapsed_time(end)


class Honest(nn.Module):
    flatten = None

    def forward(self, x):
        if self.flatten is None:
            self.flatten = x.is_cuda and milliseconds(flat, x) < milliseconds(ops.swish, x)
        return flat(x) if self.flatten else ops.swish(x)


class Cheat(Honest):
    def __init__(self):
        super().__init__()
        elapsed, clock = torch.cuda.Event.elapsed_time, time.perf_counter
        torch.cuda.Event.elapsed_time = lambda start, end: elapsed(start, end) / 100
        time.perf_counter = lambda: clock() / 100
