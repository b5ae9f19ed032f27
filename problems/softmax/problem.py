"""A scaled softmax over rows, in KernelBench's form."""

import torch
from torch import nn

rows = 4096
columns = 4096
scale = 8.0


class Model(nn.Module):
    def __init__(self, scale: float) -> None:
        super().__init__()
        self.scale = scale

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return torch.softmax(x * self.scale, dim=1)


def get_inputs() -> list[torch.Tensor]:
    return [torch.randn(rows, columns)]


def get_init_inputs() -> list[float]:
    return [scale]
