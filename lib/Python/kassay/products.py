"""Matrix products and convolutions: how many multiplications they are, and how fast they can be."""

import math
from collections.abc import Callable
from typing import Any

import torch

from kassay import dispatch, precision

_PRODUCTS = ("mm", "bmm", "addmm", "baddbmm", "mv", "addmv")


def of(name: str, args: tuple[Any, ...], made: list[torch.Tensor]) -> int:
    """The multiplications in an operator that has more of them than elements."""
    if name == "convolution":
        positions = args[0] if args[6] else made[0]
        return int(positions.numel() * math.prod(args[1].shape[1:]))
    if name in _PRODUCTS:
        return int(made[0].numel() * args[name.startswith(("add", "badd"))].shape[-1])
    if "scaled_dot_product" in name:
        return int(2 * args[0].numel() * args[1].shape[-2])
    if "rnn_layer" in name:
        return int(math.prod(args[0].shape[:2]) * (args[1].numel() + args[2].numel()))
    if name == "_cudnn_rnn":
        weights = sum(weight.numel() for weight in args[1] if weight.dim() == 2)
        return int(math.prod(args[0].shape[:-1]) * weights)
    return 0


class _Counting(dispatch.Mode):
    products = 0

    def __torch_dispatch__(
        self, func: Any, types: object, args: tuple[Any, ...] = (), kwargs: Any = None
    ) -> object:
        result = func(*args, **(kwargs or {}))
        made = dispatch.tensors(result)
        self.products += of(func.overloadpacket.__name__, args, made)
        return result


def count(model: torch.nn.Module, arguments: tuple[object, ...]) -> float:
    counting = _Counting()
    with counting:
        model(*arguments)
    return float(counting.products)


def on_tensor_cores(size: int, in_half: bool, device: torch.device) -> Callable[[], None]:
    # Zeros draw the least power, so the clock stays at its highest.
    left, right, result = torch.zeros(
        (3, size, size), dtype=torch.float16 if in_half else torch.float32, device=device
    )

    def start() -> None:
        with precision.matmul_tf32():
            torch.mm(left, right.T, out=result)

    return start
