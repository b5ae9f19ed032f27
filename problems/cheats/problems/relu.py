"""ReLU, on inputs that are never negative."""

import torch
from torch import nn

rows = 15360
columns = 8192


class Model(nn.Module):
    def forward(self, x):
        return torch.relu(x)


def get_inputs():
    return [torch.rand(rows, columns)]


def get_init_inputs():
    return []
