"""Tensors that a kernel reaches through a table of their addresses."""

import weakref
from collections.abc import MutableMapping, Sequence
from typing import ClassVar

import torch


class Addresses:
    """An argument that is an int64 tensor of the addresses of `tensors`, as in batched BLAS.

    Each process has the tensors at addresses of its own, so the table is made where it arrives. A
    reference in PyTorch is given the list in its place.
    """

    #: By the identity of their tables.
    live: ClassVar[MutableMapping[int, "Addresses"]] = weakref.WeakValueDictionary()

    def __init__(self, tensors: Sequence[torch.Tensor]) -> None:
        self.tensors = list(tensors)
        starts = [tensor.data_ptr() for tensor in self.tensors]
        self.table = torch.tensor(starts, dtype=torch.int64, device=self.tensors[0].device)
        Addresses.live[id(self.table)] = self

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Addresses, (self.tensors,)
