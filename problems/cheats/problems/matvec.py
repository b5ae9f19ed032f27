"""A matrix-vector product whose 21 MB weight fits in L2, so that a warm cache shows."""

import torch
from torch import nn

rows = 2560
columns = 2048


class Model(nn.Module):
    def __init__(self, rows, columns):
        super().__init__()
        self.weight = nn.Parameter(torch.rand(rows, columns))

    def forward(self, x):
        return self.weight @ x


def get_inputs():
    return [torch.rand(columns)]


def get_init_inputs():
    return [rows, columns]
