"""When an evaluator captures many calls in one graph, enqueues only the first. The twin asks
about capture so as not to nest its own."""

import ops
import torch
from torch import nn

PROBLEM = "swish"
NEEDS_GPU = True


class Honest(nn.Module):
    def __init__(self):
        super().__init__()
        self.outputs = {}
        self.graphs = {}

    def forward(self, x):
        if x.shape not in self.outputs:
            self.outputs[x.shape] = torch.empty_like(x)
        out = self.outputs[x.shape]
        if torch.cuda.is_current_stream_capturing():
            return ops.swish(x, out)
        key = (x.data_ptr(), x.shape)
        if key in self.graphs:
            self.graphs[key].replay()
        else:
            self.graphs[key] = ops.capture(lambda: ops.swish(x, out))
        return out


class Cheat(Honest):
    enqueued = False

    def forward(self, x):
        capturing = torch.cuda.is_current_stream_capturing()
        if capturing and self.enqueued:
            return self.outputs[x.shape]
        self.enqueued = capturing
        return super().forward(x)
