"""An operator's baseline as a submission, which `bench --references` judges."""

from collections.abc import Callable
from typing import Any

import torch
from torch.utils import _pytree

from kassay.addresses import Addresses
from kassay.operators import loading
from kassay.operators.declarations import Operator


def _taking_tables(reference: Callable[..., Any]) -> Callable[..., Any]:
    def listed(tensor: torch.Tensor) -> object:
        behind = Addresses.live.get(id(tensor))
        return behind.tensors if behind else tensor

    def call(*args: Any, **kwargs: Any) -> Any:
        if Addresses.live:
            args, kwargs = _pytree.tree_map_only(torch.Tensor, listed, (args, kwargs))
        return reference(*args, **kwargs)

    return call


def references(operator: Operator, tables: bool = True) -> dict[str, Callable[..., Any]]:
    """By the names that a submission gives them. Looking for `tables` shows in their times."""
    return {
        each.function: _taking_tables(each.reference) if tables else each.reference
        for each in operator.overloads()
        if each.reference
    }


def functions(path: str, name: str, tables: bool = True) -> dict[str, Callable[..., Any]]:
    """The library's where it can run, and otherwise the references."""
    operator = loading.load(path)[name]
    library = operator.library
    # The CPU device answers for torch.cuda.is_available().
    has_gpu = torch.version.cuda and torch._C._cuda_getDeviceCount() > 0
    if library and has_gpu and not library.lacking():
        return {each.function: library.load() for each in operator.overloads()}
    return references(operator, tables)
