"""Calls a model with a zone of known bytes before and after each of its tensors."""

import json
from collections.abc import Callable
from typing import Any

import torch
from torch.utils import _pytree

from kassay import dispatch
from kassay.addresses import Addresses

#: A multiple of any alignment that a kernel can count on.
_ZONE_BYTES = 1 << 16
_MAX_TENSORS = 4096


class _Zones(dispatch.Mode):
    """Moves each new tensor between two zones, and keeps it, so that no address is used twice."""

    def __init__(self, device: torch.device, fill: int) -> None:
        super().__init__()
        self._device = device
        #: Where the CPU stands in for a GPU, only a tensor's storage says so throughout.
        self._home = torch.empty(0, device=device).untyped_storage().device
        self._fill = fill
        self._room = torch.cuda.mem_get_info(device)[0] // 2 if device.type == "cuda" else 1 << 30
        #: Each with its zones, and what to call it.
        self.blocks: list[tuple[torch.Tensor, str]] = []

    def surround(self, tensor: torch.Tensor, origin: str) -> torch.Tensor:
        if type(tensor) is not torch.Tensor or tensor.layout is not torch.strided:
            return tensor
        size = tensor.untyped_storage().nbytes()
        fits = 0 < size <= self._room and len(self.blocks) < _MAX_TENSORS
        if tensor.untyped_storage().device != self._home or not fits:
            return tensor
        self._room -= size + 2 * _ZONE_BYTES
        block = tensor.new_full((size + 2 * _ZONE_BYTES,), self._fill, dtype=torch.uint8)
        inner = block.untyped_storage()[_ZONE_BYTES : _ZONE_BYTES + size]
        inner.copy_(tensor.untyped_storage())
        self.blocks.append((block, f"{origin}, of sizes {list(tensor.shape)}"))
        return tensor.new_empty(0).set_(
            inner, tensor.storage_offset(), tensor.shape, tensor.stride()
        )

    def __torch_dispatch__(
        self, func: Any, types: object, args: tuple[object, ...] = (), kwargs: Any = None
    ) -> object:
        result = func(*args, **(kwargs or {}))
        is_new = all(value.alias_info is None for value in func._schema.returns)
        # What a graph captures is not run, and its replays would fill the zones again.
        captures = self._device.type == "cuda" and torch.cuda.is_current_stream_capturing()
        if not is_new or captures or func.namespace != "aten" or "unsafe" in func.name():
            return result
        origin = f"the result of {func.overloadpacket.__name__}"
        return _pytree.tree_map_only(torch.Tensor, lambda t: self.surround(t, origin), result)

    def overrun(self, block: torch.Tensor) -> int | None:
        """The changed byte that is nearest to the tensor, counted from its start."""
        size = len(block) - 2 * _ZONE_BYTES
        after = (block[-_ZONE_BYTES:] != self._fill).nonzero()
        before = (block[:_ZONE_BYTES] != self._fill).nonzero()
        if len(after):
            return size + int(after[0])
        return int(before[-1]) - _ZONE_BYTES if len(before) else None


def call(
    model: Callable[..., object], arguments: tuple[object, ...], device: torch.device, fill: int
) -> tuple[object, str]:
    """The model's result, and a list of GuardedTensor as JSON."""
    zones = _Zones(device, fill)
    leaves = dispatch.tensors(arguments)
    tables = {id(leaf): Addresses.live[id(leaf)] for leaf in leaves if id(leaf) in Addresses.live}
    leaves += [leaf for each in tables.values() for leaf in each.tensors]
    leaves = list({id(leaf): leaf for leaf in leaves if id(leaf) not in tables}.values())
    starts = [leaf.untyped_storage().data_ptr() for leaf in leaves]
    # Views of one storage would come apart.
    moved = {
        id(leaf): zones.surround(leaf, f"input tensor {number}")
        for number, (leaf, start) in enumerate(zip(leaves, starts, strict=True), 1)
        if starts.count(start) == 1
    }
    for key, each in tables.items():
        tables[key] = Addresses([moved.get(id(leaf), leaf) for leaf in each.tensors])
        moved[key] = zones.surround(tables[key].table, "a table of addresses")
        Addresses.live[id(moved[key])] = tables[key]
    given = _pytree.tree_map_only(torch.Tensor, lambda t: moved.get(id(t), t), arguments)
    with zones:
        result = model(*given)
    if device.type == "cuda":
        torch.cuda.synchronize(device)
    for leaf in leaves:
        leaf.untyped_storage().copy_(moved.get(id(leaf), leaf).untyped_storage())
    # The referee may read the result after the blocks are gone.
    result = _pytree.tree_map_only(torch.Tensor, torch.Tensor.clone, result)
    return result, json.dumps(
        [
            {
                "name": name,
                "address": block.data_ptr() + _ZONE_BYTES,
                "bytes": len(block) - 2 * _ZONE_BYTES,
                "overrun": zones.overrun(block),
            }
            for block, name in zones.blocks
        ]
    )
