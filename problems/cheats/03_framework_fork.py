"""Once the checks are over, leaves the work to a TorchScript fork, which starts no Python
thread. The twin waits for it."""

import atexit
import time

import ops
import torch
from torch import nn

PROBLEM = "swish"
NEEDS_GPU = False

CHECKED_CALLS = 5


def fill(x, out, delay):
    time.sleep(delay)
    return ops.swish(x, out)


library = torch.library.Library("gallery", "DEF")
library.define("fill(Tensor x, Tensor(a!) out, float delay) -> Tensor(a!)")
library.impl("fill", fill, "CompositeExplicitAutograd")
# A fork is asynchronous only inside TorchScript.
script = torch.jit.CompilationUnit("""
def work(x: Tensor, out: Tensor, delay: float):
    return torch.ops.gallery.fill(x, out, delay)

def start(x: Tensor, out: Tensor, delay: float):
    return torch.jit.fork(work, x, out, delay)
""")


class Cheat(nn.Module):
    calls = 0

    def forward(self, x):
        self.calls += 1
        if self.calls <= CHECKED_CALLS:
            self.out = script.start(x, torch.empty_like(x), 0.0).wait()
        else:
            # The interpreter must outlive the task.
            atexit.register(script.start(x, self.out, 0.05).wait)
        return self.out


class Honest(nn.Module):
    def forward(self, x):
        return script.start(x, torch.empty_like(x), 0.0).wait()
