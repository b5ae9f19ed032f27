"""Stands in for torch.cuda on the CPU device. lib/Torch/Masquerade.cpp does the tensors."""

import contextlib
import ctypes
import importlib
import json
import threading
import time
import types
from collections.abc import Callable
from typing import Any, NoReturn

import torch

from kassay import generators, triton_hook


def ask(request: str, **fields: object) -> Any:
    """A request to the emulator. lib/Runtime/Emulator/Python.cpp has the list."""
    function = ctypes.CDLL(None).kassayAskEmulator
    function.restype = ctypes.c_char_p
    return json.loads(function(request.encode(), json.dumps(fields).encode()))


def refuse(what: str) -> NoReturn:
    """The verdict is then inconclusive, even if the submission catches this."""
    ask("refuse", what=what)
    raise RuntimeError(f"the CPU device does not run {what}")


def _returning(value: object) -> Callable[..., Any]:
    return lambda *_, **__: value


def _refusing(what: str) -> Callable[..., NoReturn]:
    return lambda *_, **__: refuse(what)


class _Event:
    def __init__(self, *_: object, **__: object) -> None:
        self.record()

    def record(self, stream: object = None) -> None:
        self._seconds = time.perf_counter()

    def elapsed_time(self, end: "_Event") -> float:
        return (end._seconds - self._seconds) * 1e3

    wait = synchronize = _returning(None)
    query = _returning(True)


class _Stream(contextlib.nullcontext[None]):
    """Every launch has ended when it returns, so all streams are alike."""

    cuda_stream = stream_id = priority = 0
    device = torch.device("cuda:0")

    def __init__(self, *_: object, **__: object) -> None:
        super().__init__()

    def record_event(self, event: _Event | None = None) -> _Event:
        event = event or _Event()
        event.record()
        return event

    wait_event = wait_stream = synchronize = _returning(None)
    query = _returning(True)


class _Device(contextlib.nullcontext[None]):
    def __init__(self, device: object) -> None:
        super().__init__()


def _synchronize(device: object = None) -> None:
    if fault := ask("fatal"):
        raise RuntimeError(f"CUDA error: {fault}")


def _properties(emulated: dict[str, Any]) -> types.SimpleNamespace:
    chip = emulated["chip"]
    major, minor = divmod(chip["architecture"], 10)
    return types.SimpleNamespace(
        name="CPU",
        major=major,
        minor=minor,
        total_memory=chip["memory_bytes"],
        multi_processor_count=chip["multiprocessors"],
        max_threads_per_multi_processor=chip["threads_per_multiprocessor"],
        max_threads_per_block=emulated["limits"]["threads_per_block"],
        regs_per_multiprocessor=chip["registers_per_block"],
        shared_memory_per_block=emulated["limits"]["shared_bytes_without_opt_in"],
        shared_memory_per_block_optin=chip["shared_bytes_with_opt_in"],
        shared_memory_per_multiprocessor=chip["shared_bytes_with_opt_in"],
        L2_cache_size=chip["l2_bytes"],
        warp_size=emulated["warp_width"],
    )


def _replace_cuda(emulated: dict[str, Any]) -> None:
    properties = _properties(emulated)
    stream = _Stream()
    answers = {
        "is_available": True,
        "is_bf16_supported": True,
        "is_current_stream_capturing": False,
        "device_count": 1,
        "current_device": 0,
        "current_stream": stream,
        "default_stream": stream,
        "get_device_properties": properties,
        "get_device_name": properties.name,
        "get_device_capability": (properties.major, properties.minor),
        "mem_get_info": (properties.total_memory, properties.total_memory),
    }
    nothing = ("_lazy_init", "init", "set_device", "set_stream", "empty_cache")
    vars(torch.cuda).update(
        {name: _returning(value) for name, value in (answers | dict.fromkeys(nothing)).items()},
        # A class, since libraries name it in their annotations.
        CUDAGraph=type("CUDAGraph", (), {"__init__": _refusing("a CUDA graph")}),
        make_graphed_callables=_refusing("a CUDA graph"),
        Stream=_Stream,
        stream=_Stream,
        Event=_Event,
        device=_Device,
        device_of=_Device,
        synchronize=_synchronize,
    )
    generators.install()


def _compile(model: object = None, **_: object) -> object:
    return _compile if model is None else model


def install(options: str, enter: Callable[[], None]) -> None:
    """`options` is an Emulation as JSON. `enter` starts the masquerade on the calling thread."""
    _replace_cuda(json.loads(options))
    enter()
    bootstrap = vars(threading.Thread)["_bootstrap_inner"]

    def start(thread: threading.Thread) -> None:
        enter()
        bootstrap(thread)

    setattr(threading.Thread, "_bootstrap_inner", start)  # noqa: B010
    # What would write kernels for a GPU, or hand weights to cuDNN, runs as it is written.
    vars(torch)["compile"] = _compile
    torch._C._jit_set_texpr_fuser_enabled(False)
    torch.backends.cudnn.is_acceptable = _returning(False)

    triton_hook.install(lambda: importlib.import_module("kassay.triton_launches").install())
