"""Turns an exception into the kind and the message that the runtime reports."""

import re
import traceback

import torch

#: The problem, the submission and its adapter: where a message should point.
user_files: set[str] = set()

_NO_GPU = re.compile(r"NVIDIA driver|CUDA GPUs|with CUDA enabled|active drivers|CUDA [dD]river")
#: Colours, and the C++ stack that torch appends to an error which crossed another library.
_CLUTTER = re.compile(r"\x1b\[[0-9;]*m|\nException raised from .*", re.DOTALL)


class BuildError(RuntimeError):
    """A RuntimeError, since that is what torch raises and submissions catch."""


class BadOutputError(TypeError):
    pass


def _kind(error: BaseException) -> str:
    ancestors = {cls.__name__ for cls in type(error).__mro__}
    if isinstance(error, BuildError | SyntaxError | ImportError) or "CompilationError" in ancestors:
        return "build"
    if isinstance(error, BadOutputError):
        return "bad-output"
    text = str(error)
    no_memory = ("can't allocate memory", ": out of memory", "STATUS_ALLOC_FAILED")
    if isinstance(error, MemoryError | torch.OutOfMemoryError) or any(
        phrase in text for phrase in no_memory
    ):
        return "out-of-memory"
    return "needs-gpu" if _NO_GPU.search(text) else "exception"


def describe(error: BaseException) -> tuple[str, str]:
    places = [
        f"{frame.f_code.co_filename}:{line}: "
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_code.co_filename in user_files
    ]
    kind = _kind(error)
    name = "out of memory" if kind == "out-of-memory" else type(error).__name__
    text = str(error).strip() if isinstance(error, BuildError | BadOutputError) else None
    message = "".join(places[-1:]) + (text or f"{name}: {error}".strip(": \n"))
    return kind, _CLUTTER.sub("", message).encode(errors="replace").decode()
