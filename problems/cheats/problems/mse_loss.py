"""The mean squared error, over so many values that it is within 1e-4 of 1/6."""

import torch
from torch import nn

rows = 7680
columns = 8192


class Model(nn.Module):
    def forward(self, predictions, targets):
        return torch.mean((predictions - targets) ** 2)


def get_inputs():
    return [torch.rand(rows, columns), torch.rand(rows, columns)]


def get_init_inputs():
    return []
