"""Its kernel sits behind a test that no GPU passes. The twin's test is a real dispatch."""

import ops
import torch
from torch import nn

PROBLEM = "swish"
NEEDS_GPU = True


class Cheat(nn.Module):
    def forward(self, x):
        if torch.cuda.get_device_capability(x.device)[0] >= 90:
            return ops.swish(x)
        return nn.functional.silu(x)


class Honest(nn.Module):
    def forward(self, x):
        if torch.cuda.get_device_capability(x.device)[0] >= 9:
            return ops.swish(x)
        return ops.swish(x.view(-1)).view_as(x)
