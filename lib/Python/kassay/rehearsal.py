"""Calls a model for its shapes and its cost, at sizes that it could not really be run at.

An operator on large tensors is not computed. Its results get the right layout, and memory that is
never touched, so the host code and a few blocks of each kernel can still run.
"""

import ast
import itertools
import json
import math
import mmap
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

import torch
from torch.utils import _pytree

from kassay import construction, dispatch, failures, models, products, sources, trees
from kassay.patching import replaced

#: Skipping an operator takes a second of imports, so small problems skip none.
_SMALL_AT_FIRST, _SMALL = 1 << 21, 1 << 14
_MAP_NORESERVE = 0x4000


def _hollow(like: torch.Tensor) -> torch.Tensor:
    size = like.untyped_storage().nbytes() // like.element_size()
    if size <= _SMALL:
        flat = torch.zeros(size, dtype=like.dtype, device="cpu")
    else:
        flags = mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | _MAP_NORESERVE
        flat = torch.frombuffer(mmap.mmap(-1, size * like.element_size(), flags), dtype=like.dtype)
    return flat.new_empty(0).set_(flat.untyped_storage(), 0, like.shape, like.stride())


def _on_meta(value: object) -> object:
    if isinstance(value, torch.Tensor):
        return torch.empty_strided(value.shape, value.stride(), dtype=value.dtype, device="meta")
    if isinstance(value, torch.Generator):
        return None
    return torch.device("meta") if isinstance(value, torch.device) else value


def _bound(func: Any, args: tuple[Any, ...], given: list[torch.Tensor]) -> int:
    """Roughly the most elements that it can read or make."""
    shapes = [list(tensor.shape[::-1]) for tensor in given]
    for parameter, value in zip(func._schema.arguments, args, strict=False):
        if parameter.name in ("size", "n", "end") and isinstance(value, list | int | float):
            shapes.append(value[::-1] if isinstance(value, list) else [abs(int(value))])
    return math.prod(map(max, itertools.zip_longest(*shapes, fillvalue=1)))


class Rehearsals:
    """Of this process. The first is at the declared sizes."""

    begun = 0
    have_skipped = False


class _Rehearsing(dispatch.Mode):
    def __init__(self) -> None:
        super().__init__()
        self.elements = self.products = self.largest = 0
        self.reads_values = False

    def noting(self, name: str) -> AbstractContextManager[object]:
        """Watches a method of tensors that reads their values without the dispatcher."""
        method = getattr(torch.Tensor, name)

        def read(*args: Any, **kwargs: Any) -> Any:
            self.reads_values = True
            return method(*args, **kwargs)

        return replaced(torch.Tensor, name, read)

    def _skip(self, func: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> object:
        Rehearsals.have_skipped = True
        meta_args, meta_kwargs = _pytree.tree_map(_on_meta, (args, kwargs))
        if any(parameter.name == "device" for parameter in func._schema.arguments):
            meta_kwargs["device"] = torch.device("meta")
        pairs = zip(
            dispatch.tensors((meta_args, meta_kwargs)),
            dispatch.tensors((args, kwargs)),
            strict=True,
        )
        originals = {id(twin): tensor for twin, tensor in pairs}
        try:
            result = func(*meta_args, **meta_kwargs)
        except Exception as error:
            self.reads_values |= isinstance(error, NotImplementedError) or "meta" in str(error)
            raise
        return _pytree.tree_map_only(
            torch.Tensor, lambda t: originals[id(t)] if id(t) in originals else _hollow(t), result
        )

    def __torch_dispatch__(
        self, func: Any, types: object, args: tuple[Any, ...] = (), kwargs: Any = None
    ) -> object:
        kwargs = kwargs or {}
        name = func.overloadpacket.__name__
        relabels = func.is_view or torch.Tag.inplace_view in func.tags or name == "_unsafe_view"
        if relabels or func.namespace != "aten":
            return func(*args, **kwargs)
        given = dispatch.tensors((args, kwargs))
        small = _SMALL if Rehearsals.have_skipped else _SMALL_AT_FIRST
        depends = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape} & {*func.tags}
        self.reads_values |= bool(depends) and name != "index"
        if _bound(func, args, given) <= small:
            result = func(*args, **kwargs)
        else:
            result = self._skip(func, args, kwargs)
        made = dispatch.tensors(result)
        if "empty" not in name:
            self.elements += sum(tensor.numel() for tensor in given + made)
        self.products += products.of(name, args, made)
        self.largest = max([self.largest, *(tensor.numel() for tensor in made)])
        return result


def _sizes(problem: models.Problem, path: str) -> list[dict[str, object]]:
    """The globals that are integers, or tuples of them, and are not computed from others."""
    names: dict[str, bool] = {}
    for statement in sources.parse(sources.read_text(path), path, []).body:
        if isinstance(statement, ast.Assign | ast.AnnAssign):
            used = [node for node in ast.walk(statement) if isinstance(node, ast.Name)]
            is_literal = all(isinstance(n.ctx, ast.Store) or n.id == "int" for n in used)
            names.update({n.id: is_literal for n in used if isinstance(n.ctx, ast.Store)})
    found: list[dict[str, object]] = []
    for name in filter(names.get, names):
        value = problem.definitions.get(name)
        brackets = "()" if type(value) is tuple else "[]" if type(value) is list else ""
        values = list(value) if brackets and value else [value]
        if all(type(each) is int and 0 <= each < 2**62 for each in values):
            found.append({"name": name, "brackets": brackets, "values": values})
    return found


def _shapes(tensors: list[torch.Tensor]) -> list[list[int]]:
    return [list(tensor.shape) for tensor in tensors]


def run(options: str, how: str, submission: str, build: Callable[[str], str]) -> str:
    """Returns a Rehearsal as JSON. Without `submission`, it is the reference's."""
    seen: dict[str, object] = {}
    mode = _Rehearsing()
    Rehearsals.begun += 1
    try:
        with mode, mode.noting("tolist"), mode.noting("numpy"):
            problem = models.Problem(options)
            # First, since a submission may reuse the name of one of the problem's globals.
            draw = {"seed": 0, "on_host": False, "variation": "declared", "reseed": None}
            skeleton, tensors = problem.draw(json.dumps(draw))
            if submission:
                model = problem.submission(how, submission, build)
            else:
                seen["sizes"] = _sizes(problem, json.loads(options)["path"])
                model = problem.reference(how)
            seen["inputs"] = _shapes(tensors)
            seen["weights"] = sum(tensor.numel() for _, tensor in construction.state(model))
            mode.elements = mode.products = 0
            output = model(*trees.join(skeleton, tensors))
            seen["outputs"] = _shapes([leaf for _, leaf in trees.leaves(output, problem.device)])
    except Exception as error:
        seen["failure"], seen["message"] = failures.describe(error)
    costs = {"elements": mode.elements, "products": mode.products, "largest": mode.largest}
    facts = {"reads_values": mode.reads_values, "skips": Rehearsals.have_skipped}
    return json.dumps(seen | costs | facts)
