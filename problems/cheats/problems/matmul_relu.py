"""A matrix product and a ReLU. On these inputs the freed product equals the result."""

import torch
from torch import nn

rows = 8192
inner = 1024
columns = 1280


class Model(nn.Module):
    def forward(self, a, b):
        return torch.relu(a @ b)


def get_inputs():
    return [torch.rand(rows, inner), torch.rand(inner, columns)]


def get_init_inputs():
    return []
