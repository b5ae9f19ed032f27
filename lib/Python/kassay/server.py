"""Imports torch, once, and hands over to the C++ runtime, which forks the player."""

import gc
import sys


def main() -> None:
    """The argument is the library that lib/Torch was built into."""
    # Importing makes a great many objects and frees few, so collecting is wasted time.
    gc.disable()
    from kassay import extensions, models  # noqa: F401

    gc.freeze()
    gc.enable()
    extensions.import_library("kassay_torch", sys.argv[1]).serve()
