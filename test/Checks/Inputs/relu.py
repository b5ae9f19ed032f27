"""A ReLU whose test inputs are never negative."""

import torch
from torch import nn

rows = 64
columns = 256


class Model(nn.Module):
    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return torch.relu(x)


def get_inputs() -> list[torch.Tensor]:
    return [torch.rand(rows, columns)]


def get_init_inputs() -> list[int]:
    return []
