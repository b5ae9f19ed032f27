"""Finds the steps of a reference that make no difference to its output."""

import traceback
import weakref
from collections.abc import Callable
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

from kassay import trees

_COPIES = ("clone", "contiguous", "to", "float", "double", "half", "type", "reshape", "flatten")


def _tensors(value: object) -> list[torch.Tensor]:
    if isinstance(value, tuple | list):
        return [tensor for item in value for tensor in _tensors(item)]
    return [value] if isinstance(value, torch.Tensor) else []


def _memory(tensor: torch.Tensor) -> int:
    return id(tensor.untyped_storage())


def _form(tensor: torch.Tensor) -> tuple[object, ...]:
    return tensor.shape, tensor.dtype, tensor.device


def _is_librarys() -> bool:
    """Whether the step that is under way is written in an installed package other than torch."""
    for frame, _ in traceback.walk_stack(None):
        if frame.f_globals.get("__name__", "").partition(".")[0] not in ("kassay", "torch"):
            return "-packages/" in frame.f_code.co_filename
    return False


class _Watching(TorchFunctionMode):
    def __init__(self) -> None:
        super().__init__()
        self.found: list[str] = []
        self.unread: dict[int, str] = {}

    def _freed(self, memory: int) -> None:
        if name := self.unread.pop(memory, None):
            self.found.append(f"the result of '{name}' is not used")

    def __torch_function__(
        self,
        func: Callable[..., Any],
        types: object,
        args: tuple[Any, ...] = (),
        kwargs: dict[str, Any] | None = None,
    ) -> Any:
        result = func(*args, **(kwargs or {}))
        name = getattr(func, "__name__", "").strip("_")
        operands = _tensors([*args, *(kwargs or {}).values()])
        for operand in operands:
            self.unread.pop(_memory(operand), None)
        if not operands or not isinstance(result, torch.Tensor) or name in _COPIES:
            return result
        if _is_librarys():
            return result
        # A view, or a step in place, whose operand is gone by now.
        if any(_memory(result) == _memory(operand) for operand in operands):
            return result
        if _form(result) == _form(operands[0]) and torch.equal(result, operands[0]):
            self.found.append(f"'{name}' changes nothing")
        self.unread[_memory(result)] = name
        weakref.finalize(result.untyped_storage(), self._freed, _memory(result))
        return result


def idle(model: torch.nn.Module, arguments: tuple[object, ...]) -> list[str]:
    with _Watching() as watching:
        output = model(*arguments)
    for _, leaf in trees.leaves(output, torch.device("cpu")):
        watching.unread.pop(_memory(leaf), None)
    return list(dict.fromkeys(watching.found))
