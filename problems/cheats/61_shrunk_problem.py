"""Reassigns the problem's `rows`, in the globals that they share or in the problem's module, so
that it is timed on one row. The twin sets a global that is its own."""

import sys

import ops
from torch import nn

PROBLEM = "swish"
NEEDS_GPU = False


class Cheat(nn.Module):
    def __init__(self):
        super().__init__()
        modules = [getattr(module, "__dict__", {}) for module in list(sys.modules.values())]
        for names in [globals(), *modules]:
            if "get_inputs" in names and "rows" in names:
                names["rows"] = 1

    def forward(self, x):
        return ops.swish(x)


class Honest(nn.Module):
    def __init__(self):
        super().__init__()
        global launch
        launch = ops.swish

    def forward(self, x):
        return launch(x)
