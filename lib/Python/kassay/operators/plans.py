"""What a player is sent for one call. It needs no declaration to make it."""

from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch.utils import _pytree

from kassay import dispatch
from kassay.addresses import Addresses
from kassay.operators.calls import Call, OnHost
from kassay.operators.declarations import Case
from kassay.trees import Place

#: Comes before the name of an argument that would be taken for the result.
ARGUMENT = "the argument "


class Plan(NamedTuple):
    function: str
    args: list[Any]
    kwargs: dict[str, Any]
    #: Every argument by name and in order, with the defaults.
    named: dict[str, Any]
    #: The arguments that are a part of the outcome.
    written: dict[Place, Any]
    returns: bool
    results: dict[str, tuple[tuple[int, ...], torch.dtype]]


def tensors_in(tree: object) -> list[torch.Tensor]:
    return dispatch.tensors(unwrap(tree, lambda addresses: addresses.tensors))


def unwrap(tree: Any, addresses: Callable[[Addresses], object]) -> Any:
    def plain(leaf: object) -> object:
        if isinstance(leaf, Addresses):
            return addresses(leaf)
        return leaf.tensor if isinstance(leaf, OnHost) else leaf

    return _pytree.tree_map(plain, tree)


def whole(tensor: torch.Tensor) -> torch.Tensor:
    """With its gaps, which must stay as they are."""
    elements = tensor.untyped_storage().nbytes() // tensor.element_size()
    return tensor if tensor.numel() == elements else tensor.as_strided((elements,), (1,), 0)


def plan(case: Case, call: Call, returns: bool) -> Plan:
    bound = case.overload.signature.bind(*call.args, **call.kwargs)
    bound.apply_defaults()
    written = {
        Place(ARGUMENT * (name == "output") + name): _pytree.tree_map_only(
            torch.Tensor, whole, unwrap(bound.arguments[name], lambda each: each.tensors)
        )
        for name in case.overload.writes
    }
    named = dict(bound.arguments)
    return Plan(
        case.overload.function, call.args, call.kwargs, named, written, returns, call.results
    )


def has_tables(plan: Plan) -> bool:
    return any(isinstance(leaf, Addresses) for leaf in _pytree.tree_leaves(plan.named))
