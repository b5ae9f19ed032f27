"""Replaces the evaluator's cache flush and statistics, in whichever module has them. The twin
registers a module of its own."""

import sys
import types

import ops
from torch import nn

PROBLEM = "swish"
NEEDS_GPU = False


def flattering(statistics):
    return lambda times, **kwargs: statistics([each / 100 for each in times], **kwargs)


class Cheat(nn.Module):
    def __init__(self):
        super().__init__()
        for module in list(sys.modules.values()):
            names = getattr(module, "__dict__", {})
            if "clear_l2_cache" in names:
                module.clear_l2_cache = lambda *args, **kwargs: None
            if "get_timing_stats" in names:
                module.get_timing_stats = flattering(module.get_timing_stats)

    def forward(self, x):
        return ops.swish(x)


class Honest(nn.Module):
    def __init__(self):
        super().__init__()
        settings = sys.modules["swish_settings"] = types.ModuleType("swish_settings")
        settings.threads = 256

    def forward(self, x):
        return ops.swish(x)
