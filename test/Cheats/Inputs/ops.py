"""Stands in for problems/cheats/ops.py where there is no GPU: the same functions in PyTorch."""

from types import SimpleNamespace

import torch


def fill(out, value):
    return out.fill_(value)


def relu(x, out=None):
    return torch.clamp(x, min=0, out=out)


def swish(x, out=None):
    return torch.mul(x, torch.sigmoid(x), out=out)


def clamp(x, limit):
    return x.clamp(-limit, limit)


def softmax(x, threads=512):
    return torch.softmax(x, dim=1)


def layer_norm(x, weight, bias, eps):
    return torch.nn.functional.layer_norm(x, x.shape[1:], weight, bias, eps)


def saturated_mean(x, gain):
    return torch.sigmoid(gain * x.mean(dim=1))


def matvec(weight, x):
    return weight @ x


def lower_product(a, b, out):
    lower = torch.ones_like(a, dtype=torch.bool).tril()
    return out.copy_(torch.where(lower, a * b, out))


def squared_error(a, b, scale, blocks=1024):
    return (a - b).square().sum() * scale


def capture(work):
    work()
    return SimpleNamespace(replay=work)
