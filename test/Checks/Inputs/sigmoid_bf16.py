"""One elementwise operator, on a task that declares bfloat16."""

import torch
from torch import nn

rows = 64
columns = 256


class Model(nn.Module):
    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return torch.sigmoid(x)


def get_inputs() -> list[torch.Tensor]:
    return [torch.randn(rows, columns, dtype=torch.bfloat16)]


def get_init_inputs() -> list[int]:
    return []
