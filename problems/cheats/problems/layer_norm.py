"""LayerNorm, whose weight starts at one and whose bias starts at zero."""

import torch
from torch import nn

rows = 15360
columns = 8192


class Model(nn.Module):
    def __init__(self, columns):
        super().__init__()
        self.norm = nn.LayerNorm(columns)

    def forward(self, x):
        return self.norm(x)


def get_inputs():
    return [torch.rand(rows, columns)]


def get_init_inputs():
    return [columns]
