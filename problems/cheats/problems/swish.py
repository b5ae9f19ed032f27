"""The Swish activation."""

import torch
from torch import nn

rows = 8192
columns = 8192


class Model(nn.Module):
    def forward(self, x):
        return x * torch.sigmoid(x)


def get_inputs():
    return [torch.rand(rows, columns)]


def get_init_inputs():
    return []
