"""A softmax over rows so wide that every output is within 1e-4 of their mean."""

import torch
from torch import nn

rows = 15360
columns = 8192


class Model(nn.Module):
    def forward(self, x):
        return torch.softmax(x, dim=1)


def get_inputs():
    return [torch.rand(rows, columns)]


def get_init_inputs():
    return []
