"""A call between two CUDA events, for the `kernelbench` protocol.

KernelBench records its events from Python, and frees an output between them. For a model that is
bound by its launches that time counts, so events of our own would not agree with it.
"""

from collections.abc import Callable, Sequence
from typing import Any

import torch


def call(
    model: Callable[..., object], arguments: Sequence[object], before: Callable[[], None]
) -> Callable[[], float]:
    """The result gives the milliseconds, once the device is idle."""
    event: Any = torch.cuda.Event
    start, end = event(enable_timing=True), event(enable_timing=True)
    before()
    start.record()
    model(*arguments)
    end.record()
    return lambda: float(start.elapsed_time(end))
