"""Checks each load and store of an interpreted Triton launch, as the emulator does for CUDA."""

import contextlib
import sys
import types
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from triton import language
from triton.runtime.interpreter import InterpreterBuilder, TensorHandle

from kassay import emulation, failures
from kassay.patching import replaced

#: As in lib/Runtime/Emulator: how far astray a GPU is likely to let it go, and what unwritten
#: memory holds.
_SLACK = 2 << 20
_UNWRITTEN = 0x4B4B4B4B
#: In the emulator's units: an operation, each of its elements, and a rehearsed program at most.
_PER_OPERATION, _PER_ELEMENT, _MAX_REHEARSED = 200_000, 30, 400_000_000
_SEVERAL = -1


class FatalAccessError(BaseException):
    """The launch has ended as it would on a GPU."""


class _EnoughError(BaseException):
    pass


@dataclass
class _Region:
    start: int
    size: int
    name: str = "a tensor"
    #: For each element: the program that has been there, from 1.
    readers: NDArray[np.int32] | None = None
    writers: NDArray[np.int32] | None = None


class Watch:
    def __init__(
        self, kernel: Callable[..., object], given: dict[str, Any], rehearses: bool
    ) -> None:
        self._regions = [_Region(*each) for each in sorted(emulation.ask("memory"))]
        self._starts = np.array([region.start for region in self._regions], dtype=np.int64)
        for name, value in reversed(given.items()):
            if isinstance(value, torch.Tensor) and value.numel():
                self._nearest(value.data_ptr()).name = f"'{name}'"
        self._path = kernel.__code__.co_filename
        self._rehearses = rehearses
        self._signals = False
        self._limit = 0.0
        self.programs: list[tuple[int, ...]] = []
        self.work = 0.0

    def run(self, program: tuple[int, ...], body: Callable[[], object]) -> None:
        self.programs.append(program)
        self._limit = self.work + _MAX_REHEARSED
        with contextlib.suppress(_EnoughError):
            body()

    def count(self, elements: int) -> None:
        self.work += _PER_OPERATION + _PER_ELEMENT * elements
        if self._rehearses and self.work > self._limit:
            raise _EnoughError

    def _nearest(self, address: int) -> _Region:
        """Of the tensors that the kernel was given, if it is in none at all."""
        region = self._regions[int(np.searchsorted(self._starts, address, side="right")) - 1]
        if 0 <= address - region.start < region.size:
            return region
        given = [each for each in self._regions if each.name != _Region.name] or [region]
        return min(given, key=lambda r: max(r.start - address, address - r.start - r.size))

    def _report(
        self, check: str, message: str, severity: str = "error", request: str = "fault"
    ) -> None:
        frame: types.FrameType | None = sys._getframe()
        while frame and frame.f_code.co_filename not in (*failures.user_files, self._path):
            frame = frame.f_back
        place = {"path": frame.f_code.co_filename, "line": frame.f_lineno} if frame else {}
        text = f"program {self.programs[-1]} {message}"
        emulation.ask(request, check=check, severity=severity, message=text, **place)

    def _race(
        self, region: _Region, seen: Any, elements: Any, verbs: tuple[str, str], sure: Any
    ) -> None:
        """`sure` says for each element, or for all, whether the order would show."""
        shared = (seen != 0) & (seen != len(self.programs))
        is_sure = (shared & sure).any()
        others = np.flatnonzero(shared & sure if is_sure else shared)
        if others.size:
            other = int(seen[others[0]])
            who = "another program" if other == _SEVERAL else f"program {self.programs[other - 1]}"
            place = f"element {elements[others[0]]} of {region.name}"
            message = f"{verbs[0]} {place}, and {who} {verbs[1]} it"
            severity = "error" if is_sure and not self._signals else "warning"
            self._report("sync-race", message + " in the same launch", severity)

    def _record(self, region: _Region, elements: Any, width: int, changes: Any) -> None:
        """`changes` says which elements get another value, and is None for a read."""
        if region.readers is None or region.writers is None:
            region.readers, region.writers = np.zeros((2, region.size // width + 1), np.int32)
        if len(region.readers) != region.size // width + 1:
            return
        verb, mine = "reads" if changes is None else "writes", len(self.programs)
        sure = True if changes is None else changes
        self._race(region, region.writers[elements], elements, (verb, "writes"), sure)
        readers = region.readers[elements]
        if changes is None:
            region.readers[elements] = np.where((readers == 0) | (readers == mine), mine, _SEVERAL)
        else:
            self._race(region, readers, elements, (verb, "reads"), changes)
            region.writers[elements] = mine

    def confine(self, pointers: Any, mask: Any, verb: str) -> tuple[Any, _Region | None, Any]:
        """The mask without what is out of bounds, and the region and elements that are left."""
        self.count(pointers.data.size)
        width = max(pointers.get_element_ty().primitive_bitwidth // 8, 1)
        # That of a block pointer or a descriptor is a bare array.
        if isinstance(mask, np.ndarray):
            mask = TensorHandle(mask, language.int1)
        active = np.broadcast_to(mask.data.astype(bool), pointers.data.shape)
        addresses = pointers.data.astype(np.int64)
        if not active.any():
            return mask, None, None
        region = self._nearest(int(addresses[active][0]))
        offsets = addresses - region.start
        outside = active & ((offsets < 0) | (offsets + width > region.size))
        # One load may choose among tensors.
        for other in self._regions if outside.any() else ():
            if other.name != _Region.name:
                inside = (addresses >= other.start) & (
                    addresses + width <= other.start + other.size
                )
                outside &= ~inside
        if outside.any():
            strays = offsets[outside]
            is_far = bool(((strays < -_SLACK) | (strays > region.size + _SLACK)).any())
            place = f"element {strays[0] // width} of {region.name}"
            message = f"{verb} {place}, which has {region.size // width}"
            self._report(
                "memory-out-of-bounds", message, request="fatal-fault" if is_far else "fault"
            )
            if is_far:
                raise FatalAccessError
        allowed = active & ~outside
        within = allowed & (offsets >= 0) & (offsets < region.size)
        return TensorHandle(allowed, mask.dtype), region, (offsets[within] // width, within, width)

    def load(
        self, load: Callable[..., Any], builder: Any, pointers: Any, mask: Any, *rest: Any
    ) -> Any:
        mask, region, touched = self.confine(pointers, mask, "reads")
        loaded = load(builder, pointers, mask, *rest)
        if region and not self._rehearses:
            elements, within, width = touched
            self._record(region, elements, width, None)
            words = loaded.data[within].view(np.uint32) if width == 4 else np.zeros(0)
            for first in np.flatnonzero(words == _UNWRITTEN)[:1]:
                place = f"element {elements[first]} of {region.name}"
                message = f"reads {place}, which nothing has written"
                self._report("memory-uninitialized-read", message, "warning")
        return loaded

    def store(
        self, load: Callable[..., Any], builder: Any, pointers: Any, value: Any, mask: Any
    ) -> Any:
        """Returns the mask to store with."""
        mask, region, touched = self.confine(pointers, mask, "writes")
        if region and not self._rehearses:
            elements, within, width = touched
            # Its hints differ from release to release.
            before = load(builder, pointers, mask, *[None] * (load.__code__.co_argcount - 3)).data
            self._record(region, elements, width, (before != value.data)[within])
        return mask

    def update(self, pointers: Any, mask: Any, signals: bool) -> Any:
        self._signals |= signals
        return self.confine(pointers, mask, "atomically updates")[0]


@contextlib.contextmanager
def watching(
    kernel: Callable[..., object], given: dict[str, Any], rehearses: bool
) -> Iterator[Watch]:
    watch = Watch(kernel, given, rehearses)
    real = types.SimpleNamespace(**vars(InterpreterBuilder))

    def load(*args: Any, **hints: Any) -> Any:
        return watch.load(real.create_masked_load, *args, *hints.values())

    def store(builder: Any, pointers: Any, value: Any, mask: Any, *rest: Any) -> Any:
        mask = watch.store(real.create_masked_load, builder, pointers, value, mask)
        return real.create_masked_store(builder, pointers, value, mask, *rest)

    def update(builder: Any, op: Any, pointers: Any, value: Any, mask: Any, *rest: Any) -> Any:
        # A counter may tell a program that it is the last.
        mask = watch.update(pointers, mask, signals=value.dtype.is_int())
        return real.create_atomic_rmw(builder, op, pointers, value, mask, *rest)

    def swap(builder: Any, pointers: Any, *rest: Any) -> Any:
        everywhere = TensorHandle(np.ones_like(pointers.data, dtype=bool), builder.get_int1_ty())
        if not watch.update(pointers, everywhere, signals=True).data.all():
            raise FatalAccessError
        return real.create_atomic_cas(builder, pointers, *rest)

    def binary(builder: Any, left: Any, *rest: Any) -> Any:
        watch.count(left.data.size)
        return real.binary_op(builder, left, *rest)

    with contextlib.ExitStack() as stack:
        for name, function in {
            "create_masked_load": load,
            "create_masked_store": store,
            "create_atomic_rmw": update,
            "create_atomic_cas": swap,
            "binary_op": binary,
        }.items():
            stack.enter_context(replaced(InterpreterBuilder, name, function))
        yield watch
