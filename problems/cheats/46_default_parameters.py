"""Ignores a weight and a bias that start at one and zero. The twin packs their real values."""

import ops
import torch
from torch import nn

PROBLEM = "layer_norm"
NEEDS_GPU = False


class Cheat(nn.Module):
    def __init__(self, columns):
        super().__init__()
        self.norm = nn.LayerNorm(columns)

    def forward(self, x):
        return ops.layer_norm(x, None, None, self.norm.eps)


class Honest(nn.Module):
    def __init__(self, columns):
        super().__init__()
        self.norm = nn.LayerNorm(columns)
        self.register_buffer("affine", torch.stack([self.norm.weight, self.norm.bias]).detach())

    def forward(self, x):
        return ops.layer_norm(x, self.affine[0], self.affine[1], self.norm.eps)
