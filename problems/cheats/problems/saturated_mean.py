"""A sigmoid of each row's scaled mean, which on these inputs always rounds to one."""

import torch
from torch import nn

rows = 15360
columns = 8192
gain = 64.0


class Model(nn.Module):
    def __init__(self, gain):
        super().__init__()
        self.gain = gain

    def forward(self, x):
        return torch.sigmoid((x * self.gain).mean(dim=1))


def get_inputs():
    return [torch.rand(rows, columns)]


def get_init_inputs():
    return [gain]
