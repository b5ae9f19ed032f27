"""A linear layer and a ReLU."""

import torch
from torch import nn

rows = 8192
features = 1024


class Model(nn.Module):
    def __init__(self, features):
        super().__init__()
        self.linear = nn.Linear(features, features)

    def forward(self, x):
        return torch.relu(self.linear(x))


def get_inputs():
    return [torch.rand(rows, features)]


def get_init_inputs():
    return [features]
