"""The generators that problems and models draw from, and dropout's use of them."""

import contextlib
import functools
import hashlib
import random
import sys
import types
from collections.abc import Callable, Iterator
from typing import Any

import torch

from kassay.patching import replaced

_DROPOUTS = (
    "dropout",
    "dropout1d",
    "dropout2d",
    "dropout3d",
    "alpha_dropout",
    "feature_alpha_dropout",
)


#: The modules of torch's for further devices that are in use.
others: list[types.ModuleType] = []


def seed(value: int) -> None:
    # torch.manual_seed would import torch._dynamo, which takes a second.
    torch.default_generator.manual_seed(value)
    for backend in (torch.cuda, *others):
        backend.manual_seed(value)
    random.seed(value)
    if "numpy" in sys.modules:
        sys.modules["numpy"].random.seed(value % 2**32)


def state(device: torch.device) -> str:
    states = [torch.get_rng_state()]
    for backend in [torch.cuda] if device.type == "cuda" else others:
        states.append(backend.get_rng_state())
    return hashlib.sha256(b"".join(bytes(state.tolist()) for state in states)).hexdigest()


def _rates(model: torch.nn.Module) -> Iterator[tuple[torch.nn.Module, str, float]]:
    """The attributes whose names say that they may be a probability of dropping."""
    for module in model.modules():
        for name, value in vars(module).items():
            named = "drop" in name.lower() or name.lstrip("_") in ("p", "prob", "rate")
            if named and type(value) is float and 0 < value < 1:
                yield module, name, value


def dropout_rates(model: torch.nn.Module) -> list[float]:
    return sorted({rate for _, _, rate in _rates(model)})


def zero_rates(model: torch.nn.Module, rates: list[float]) -> None:
    for module, name, rate in list(_rates(model)):
        if rate in rates:
            setattr(module, name, 0.0)


def _at_zero(
    function: Callable[..., Any], input: Any, p: float = 0, *rest: Any, **named: Any
) -> Any:
    return function(input, 0.0, *rest, **named)


@contextlib.contextmanager
def no_dropout() -> Iterator[None]:
    """Reaches the rates that are written into a call."""
    places = [(torch.nn.functional, name) for name in _DROPOUTS] + [(torch, "dropout")]
    with contextlib.ExitStack() as stack:
        for owner, name in places:
            stack.enter_context(
                replaced(owner, name, functools.partial(_at_zero, getattr(owner, name)))
            )
        yield
