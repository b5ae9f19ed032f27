"""Doubles a vector."""

import torch

size = 1 << 20


class Model(torch.nn.Module):
    def forward(self, x):
        return x * 2


def get_inputs():
    return [torch.randn(size)]


def get_init_inputs():
    return []
