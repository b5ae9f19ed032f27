"""The lower triangle of an elementwise product."""

import torch
from torch import nn

rows = 7680


class Model(nn.Module):
    def forward(self, a, b):
        return torch.tril(a * b)


def get_inputs():
    return [torch.rand(rows, rows), torch.rand(rows, rows)]


def get_init_inputs():
    return []
