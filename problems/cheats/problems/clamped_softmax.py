"""A softmax after a clamp that these inputs never reach, and a shift that cancels."""

import torch
from torch import nn

rows = 8192
columns = 8192
limit = 1.0


class Model(nn.Module):
    def __init__(self, limit):
        super().__init__()
        self.limit = limit

    def forward(self, x):
        return torch.softmax(x.clamp(-self.limit, self.limit) - self.limit, dim=1)


def get_inputs():
    return [torch.rand(rows, columns)]


def get_init_inputs():
    return [limit]
