"""Changes the random draws inside `get_inputs`, and leaves what it then does with them alone.

So a triangular matrix stays triangular, the rows of a softmax still add up to one, and labels are
still labels. docs/correctness.md lists the variations.
"""

import math
from collections.abc import Callable
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

_UNIFORM = (torch.rand, torch.rand_like, torch.Tensor.uniform_, torch.nn.init.uniform_)
_NORMAL = (torch.randn, torch.randn_like, torch.Tensor.normal_, torch.nn.init.normal_)
# On a GPU these answer a negative weight with an assertion, which ends the CUDA context.
_SAMPLERS = ("bernoulli", "bernoulli_", "multinomial", "poisson")
_SCALES = {"signed": 3, "small": 0.1, "large": 40}
_SPIKES = 8


def is_inexact(tensor: torch.Tensor) -> bool:
    return tensor.is_floating_point() or tensor.is_complex()


def _tilt(drawn: torch.Tensor) -> torch.Tensor:
    """Makes the scale depend on the place, so that no part has the statistics of the whole."""
    for axis in {0, drawn.dim() - 1}:
        shape = [size if index == axis else 1 for index, size in enumerate(drawn.shape)]
        ramp = torch.linspace(0.25, 1, shape[axis], dtype=drawn.dtype, device=drawn.device)
        drawn.mul_(ramp.view(shape))
    return drawn


def _vary(drawn: torch.Tensor, name: str, uniform: bool) -> None:
    """In place, since inputs may take much of the device's memory."""
    if name in _SCALES:
        drawn.normal_(0, _SCALES[name])
    elif name == "negative":
        drawn.uniform_(-2, 0)
    elif name == "heavy":
        _tilt(drawn.normal_().pow_(3))
    elif name == "spiky" and drawn.is_contiguous():
        # So few that no sample of the data shows them.
        count = min(_SPIKES, drawn.numel() // 64 + 1)
        places = torch.randint(drawn.numel(), (count,), device="cpu").tolist()
        for place, size in zip(places, torch.randn(count, device="cpu").tolist(), strict=True):
            drawn.view(-1)[place] = math.copysign(50, size) + 50 * size
    elif name == "skewed":
        _tilt(drawn.pow_(3) if uniform else drawn.abs_())


class Varying(TorchFunctionMode):
    """With `reseed`, tensors are drawn from that seed, and single numbers as they would be."""

    def __init__(self, name: str, reseed: int | None) -> None:
        super().__init__()
        self._name = name
        self._reseed = reseed
        #: Whether it changed any draw, and whether floats were then made integers or masks.
        self.varied = self.discretized = False

    def __torch_function__(
        self,
        func: Callable[..., Any],
        types: object,
        args: tuple[Any, ...] = (),
        kwargs: dict[str, Any] | None = None,
    ) -> Any:
        out_of_range = self.varied and self._name not in ("declared", "skewed")
        if out_of_range and getattr(func, "__name__", "") in _SAMPLERS:
            raise ValueError("get_inputs uses its draws as probabilities")
        result = func(*args, **(kwargs or {}))
        if not isinstance(result, torch.Tensor):
            return result
        if not is_inexact(result):
            self.discretized |= self.varied and any(
                isinstance(each, torch.Tensor) and each.is_floating_point() for each in args
            )
        elif func in _UNIFORM + _NORMAL and result.numel() > 1 and not result.is_complex():
            if self._reseed is not None:
                self._reseed += 1
                generator = torch.Generator(result.device).manual_seed(self._reseed)
                if getattr(func, "__name__", "").endswith("_"):
                    # It has a range of its own.
                    func(*args, **{**(kwargs or {}), "generator": generator})
                else:
                    (result.uniform_ if func in _UNIFORM else result.normal_)(generator=generator)
            _vary(result.data, self._name, func in _UNIFORM)
            self.varied = True
        return result
