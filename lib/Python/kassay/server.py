"""Imports torch, once, and hands over to the C++ runtime, which forks the players."""

import ctypes
import gc
import importlib
import os
import sys
from typing import Any


def load_runtime(library: str) -> Any:
    """`library` is what lib/Torch was built into."""
    # Ahead of torch, so that torch's calls of cudaMalloc reach the runtime's.
    resources = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))
    ctypes.CDLL(os.path.join(resources, "libkassay_runtime.so"), os.RTLD_GLOBAL)
    from kassay import extensions, models  # noqa: F401

    return sys.modules.setdefault(
        "kassay_torch", extensions.import_library("kassay_torch", library)
    )


def main() -> None:
    """The argument is that library."""
    # Importing makes a great many objects and frees few, so collecting is wasted time.
    gc.disable()
    runtime = load_runtime(sys.argv[1])
    if "numpy" in sys.modules:
        # Each fork seeds it, and would otherwise import it anew.
        importlib.import_module("numpy.random")
    gc.freeze()
    gc.enable()
    runtime.serve()
