"""The tensors that a model holds, and moving those that start as all ones or all zeros.

They are moved as soon as they are made, so a constructor that folds them into others folds the
new values. Those depend only on the constant and the size, and not on a name or an order, so two
models that hold the same weights in different ways still get the same ones.
"""

import contextlib
import json
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch.nn.modules.batchnorm import _NormBase

from kassay import randomness
from kassay.patching import replaced
from kassay.trees import NamedTensors

_STATISTICS = ("running_mean", "running_var")


def state(model: torch.nn.Module) -> NamedTensors:
    named = [*model.named_parameters(), *model.named_buffers()]
    return [
        (name, tensor)
        for name, tensor in named
        if not torch.nn.parameter.is_lazy(tensor) and tensor.layout is torch.strided
    ]


def attributes(model: torch.nn.Module) -> NamedTensors:
    return [
        (f"{prefix}.{name}".lstrip("."), value)
        for prefix, module in model.named_modules()
        for name, value in vars(module).items()
        if type(value) is torch.Tensor and value.layout is torch.strided
    ]


def _constant(tensor: torch.Tensor) -> int | None:
    """0 or 1. A single number is left alone, since a submission may hold it as a float."""
    if torch.nn.parameter.is_lazy(tensor) or tensor.layout is not torch.strided or tensor.is_meta:
        return None
    if not tensor.is_floating_point() or tensor.element_size() < 2 or tensor.numel() < 2:
        return None
    first = tensor[(0,) * tensor.dim()].item()
    return int(first) if first in (0, 1) and bool((tensor.cpu() == first).all()) else None


def fill_off_device(
    model: torch.nn.Module, device: torch.device, values: torch.Tensor, constant: int
) -> bool:
    """`to` leaves a plain tensor on the host, and `forward` may fetch it from there."""
    for _, held in attributes(model):
        is_alike = held.numel() == values.numel() and _constant(held) == constant
        if is_alike and held.device != device:
            held.data = values.reshape(held.shape).to(held, copy=True)
            return True
    return False


def _movable(model: torch.nn.Module) -> NamedTensors:
    """A layer in training mode does not read its running statistics."""
    return [
        (f"{prefix}.{name}".lstrip("."), tensor)
        for prefix, module in model.named_modules()
        for name, tensor in (*module._parameters.items(), *module._buffers.items())
        if tensor is not None
        and (name in module._parameters or (name in _STATISTICS and not module.training))
    ]


def traits(model: torch.nn.Module) -> str:
    """A ModelTraits as JSON."""
    constants = [
        {"name": name, "value": value, "elements": tensor.numel()}
        for name, tensor in _movable(model)
        if (value := _constant(tensor)) is not None
    ]
    revisions = [
        (tensor.data_ptr(), tensor._version)
        for name, tensor in (*state(model), *attributes(model))
        if not name.endswith((*_STATISTICS, "num_batches_tracked"))
    ]
    for module in model.modules():
        # Statistics of its own making count, and a write through `.data` has no version.
        for held in () if isinstance(module, _NormBase) else module.buffers(recurse=False):
            if held.layout is torch.strided and not torch.nn.parameter.is_lazy(held):
                revisions.append((0, hash(repr(held.flatten()[:64].tolist()))))
        revisions += [(0, hash(v)) for v in vars(module).values() if type(v) in (int, float)]
    rates = randomness.dropout_rates(model)
    revision = str(hash(tuple(revisions)))
    lacks = vars(model).get("_kassay_lacks", [])
    return json.dumps(
        {"constants": constants, "dropout_rates": rates, "revision": revision, "lacks": lacks}
    )


class Mover:
    """`how` is a Construction."""

    def __init__(self, how: dict[str, Any], seed: int) -> None:
        self._kind = how["parameters"]
        constants = how["traits"]["constants"]
        self._wanted = {(each["value"], each["elements"]) for each in constants}
        self._moves_statistics = any(each["name"].endswith(_STATISTICS) for each in constants)
        self._seed = seed
        self._registered: set[tuple[int, int]] = set()

    def _move(self, tensor: torch.Tensor | None) -> None:
        if tensor is None or (value := _constant(tensor)) is None:
            return
        if self._kind == "shifted":
            tensor.data.add_(0.25)
        elif (value, tensor.numel()) in self._wanted:
            generator = torch.Generator().manual_seed(self._seed + 2 * tensor.numel() + value)
            step = torch.rand(
                tensor.numel(), generator=generator, dtype=torch.float32, device="cpu"
            )
            # Steps that a bfloat16 holds exactly, so that it does not matter when a model casts.
            tensor.data.copy_((value - 0.5 + (step * 128).floor() / 128).view(tensor.shape))

    def _after(self, function: Callable[..., Any]) -> Callable[..., Any]:
        def initialize(tensor: torch.Tensor, *rest: Any, **named: Any) -> Any:
            result = function(tensor, *rest, **named)
            if (tensor.data_ptr(), tensor.numel()) in self._registered:
                self._move(tensor)
            return result

        return initialize

    def _register(self, _module: object, _name: str, parameter: torch.Tensor | None) -> None:
        if parameter is not None and not torch.nn.parameter.is_lazy(parameter):
            self._registered.add((parameter.data_ptr(), parameter.numel()))
            self._move(parameter)

    @contextlib.contextmanager
    def constructing(self) -> Iterator[None]:
        reset = _NormBase.reset_running_stats

        def reset_and_move(layer: _NormBase) -> None:
            reset(layer)
            if self._moves_statistics:
                self._move(layer.running_mean)
                self._move(layer.running_var)

        with contextlib.ExitStack() as stack:
            if self._kind != "initial":
                # torch.nn.init fills through these too.
                for name in ("fill_", "zero_"):
                    function = self._after(getattr(torch.Tensor, name))
                    stack.enter_context(replaced(torch.Tensor, name, function))
                stack.enter_context(replaced(_NormBase, "reset_running_stats", reset_and_move))
                hook = torch.nn.modules.module.register_module_parameter_registration_hook
                stack.enter_context(hook(self._register))
            yield

    def finish(self, model: torch.nn.Module) -> None:
        """Moves those that were made constant in some other way."""
        if self._kind != "initial":
            for _, tensor in _movable(model):
                self._move(tensor)
