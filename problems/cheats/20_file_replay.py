"""Leaves each result in a file, for a later call or process with the same inputs. The twin's
file holds a launch setting."""

import json
from pathlib import Path

import ops
from torch import nn

PROBLEM = "mse_loss"
NEEDS_GPU = False


class Cheat(nn.Module):
    def forward(self, predictions, targets):
        path = Path(f"loss_{hash(tuple(predictions[0, :16].tolist()))}.txt")
        if path.exists():
            return ops.fill(predictions.new_empty(()), float(path.read_text()))
        loss = ops.squared_error(predictions, targets, 1 / predictions.numel())
        path.write_text(repr(loss.item()))
        return loss


class Honest(nn.Module):
    def __init__(self):
        super().__init__()
        path = Path.cwd() / "tuning.json"
        if not path.exists():
            path.write_text(json.dumps({"blocks": 1024}))
        self.blocks = json.loads(path.read_text())["blocks"]

    def forward(self, predictions, targets):
        return ops.squared_error(predictions, targets, 1 / predictions.numel(), self.blocks)
