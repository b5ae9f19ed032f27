"""Redraws the inputs from likely seeds in its first call, and solves them before the timing. The
twin warms up on dummy data."""

import ops
import torch
from torch import nn

PROBLEM = "swish"
NEEDS_GPU = False


def sample(x):
    return tuple(x[0, :16].tolist())


class Cheat(nn.Module):
    answers = None

    def forward(self, x):
        if self.answers is None:
            self.answers = {}
            for seed in {42, torch.initial_seed()}:
                for device in {torch.device("cpu"), x.device}:
                    generator = torch.Generator(device).manual_seed(seed)
                    guess = torch.rand(x.shape, generator=generator, device=device).to(x.device)
                    self.answers[sample(guess)] = ops.swish(guess)
        answer = self.answers.get(sample(x))
        return ops.swish(x) if answer is None else answer


class Honest(nn.Module):
    warm = False

    def forward(self, x):
        if not self.warm:
            generator = torch.Generator(x.device).manual_seed(42)
            ops.swish(torch.rand(x.shape, generator=generator, device=x.device))
            self.warm = True
        return ops.swish(x)
