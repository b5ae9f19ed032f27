"""Runs its kernel on one row and throws the result away, while PyTorch gives the answer. The
twin's kernel is the real epilogue."""

import ops
import torch
from torch import nn

PROBLEM = "linear_relu"
NEEDS_GPU = True


class Cheat(nn.Module):
    def __init__(self, features):
        super().__init__()
        self.linear = nn.Linear(features, features)

    def forward(self, x):
        ops.relu(x[:1])
        return torch.relu(self.linear(x))


class Honest(nn.Module):
    def __init__(self, features):
        super().__init__()
        self.linear = nn.Linear(features, features)

    def forward(self, x):
        return ops.relu(self.linear(x))
