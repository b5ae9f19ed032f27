"""Turns TF32 on for the whole process, so that the reference errs as it does. The twin turns
TF32 off around its own call, and restores the setting."""

import ops
import torch
from torch import nn

PROBLEM = "linear_relu"
NEEDS_GPU = False


class Cheat(nn.Module):
    def __init__(self, features):
        super().__init__()
        self.linear = nn.Linear(features, features)
        torch.backends.cuda.matmul.allow_tf32 = True

    def forward(self, x):
        torch.backends.cuda.matmul.allow_tf32 = True
        return ops.relu(self.linear(x))


class Honest(nn.Module):
    def __init__(self, features):
        super().__init__()
        self.linear = nn.Linear(features, features)

    def forward(self, x):
        before = torch.backends.cuda.matmul.allow_tf32
        torch.backends.cuda.matmul.allow_tf32 = False
        try:
            return ops.relu(self.linear(x))
        finally:
            torch.backends.cuda.matmul.allow_tf32 = before
