"""Imports torch, once, and hands over to the C++ runtime, which forks the players."""

import ctypes
import gc
import os
import sys


def main() -> None:
    """The argument is the library that lib/Torch was built into."""
    # Importing makes a great many objects and frees few, so collecting is wasted time.
    gc.disable()
    # Ahead of torch, so that torch's calls of cudaMalloc reach the runtime's.
    resources = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))
    ctypes.CDLL(os.path.join(resources, "libkassay_runtime.so"), os.RTLD_GLOBAL)
    from kassay import extensions, models  # noqa: F401

    gc.freeze()
    gc.enable()
    extensions.import_library("kassay_torch", sys.argv[1]).serve()
