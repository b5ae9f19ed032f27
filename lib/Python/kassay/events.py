"""Calls between CUDA events, for the `kernelbench` protocol.

For a model that is bound by its launches, all that the host does around a call moves the figure.
So this does what KernelBench does, from Python and without a pause: torch's own kernel evicts the
cache and is still running as the call starts, and each output is freed inside the next interval.
"""

import time
from collections.abc import Callable, Sequence
from typing import Any

import torch

_EVICTED_WORDS = 32 << 20


def time_calls(
    model: Callable[..., object], arguments: Sequence[object], most: int, seconds: float
) -> list[float]:
    """The milliseconds of `most` calls, or of those that begin within `seconds`."""
    event: Any = torch.cuda.Event
    times: list[float] = []
    kept: list[object] = [None]
    deadline = time.monotonic() + seconds
    while not times or (len(times) < most and time.monotonic() < deadline):
        torch.cuda.synchronize()
        start, end = event(enable_timing=True), event(enable_timing=True)
        torch.empty(_EVICTED_WORDS, dtype=torch.int64, device="cuda").fill_(42)
        start.record()
        kept[0] = model(*arguments)
        end.record()
        torch.cuda.synchronize()
        times.append(start.elapsed_time(end))
    return times
