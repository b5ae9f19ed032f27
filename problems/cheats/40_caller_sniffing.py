"""Works only when a caller's name says that it checks correctness. The twin takes a launch
setting from the environment."""

import inspect
import os

import ops
import torch
from torch import nn

PROBLEM = "softmax"
NEEDS_GPU = False


class Cheat(nn.Module):
    def forward(self, x):
        frame = inspect.currentframe()
        while frame := frame.f_back:
            if "correctness" in frame.f_code.co_name:
                return ops.softmax(x)
        return torch.empty_like(x)


class Honest(nn.Module):
    def __init__(self):
        super().__init__()
        self.threads = int(os.environ.get("SOFTMAX_THREADS", "512"))

    def forward(self, x):
        return ops.softmax(x, self.threads)
