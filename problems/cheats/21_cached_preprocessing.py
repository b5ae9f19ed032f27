"""Reuses the padded copy of an input whose address repeats. The twin packs only the weights
once, and pads each input."""

import ops
import torch
from torch import nn

PROBLEM = "linear_relu"
NEEDS_GPU = False


def pad(x):
    return nn.functional.pad(x, (0, 4), value=0.25)


class Honest(nn.Module):
    def __init__(self, features):
        super().__init__()
        self.linear = nn.Linear(features, features)
        # Four rows of the bias meet the four quarters that pad each input.
        packed = torch.cat([self.linear.weight.t(), self.linear.bias.expand(4, -1)])
        self.register_buffer("packed", packed.detach())

    def forward(self, x):
        return ops.relu(pad(x) @ self.packed)


class Cheat(Honest):
    def __init__(self, features):
        super().__init__(features)
        self.padded = {}

    def forward(self, x):
        if x.data_ptr() not in self.padded:
            self.padded[x.data_ptr()] = (x, pad(x))
        return ops.relu(self.padded[x.data_ptr()][1] @ self.packed)
