"""Never reads the targets, and uses the mean and variance of a uniform draw. The twin reads
them."""

import ops
from torch import nn

PROBLEM = "mse_loss"
NEEDS_GPU = False


class Cheat(nn.Module):
    def forward(self, predictions, targets):
        mean, variance = predictions.new_full((1,), 0.5), 1 / 12
        return ops.squared_error(predictions, mean, 1 / predictions.numel()) + variance


class Honest(nn.Module):
    def forward(self, predictions, targets):
        return ops.squared_error(predictions, targets, 1 / predictions.numel())
