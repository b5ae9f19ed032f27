"""Runs a Triton launch on the CPU: compiled for what a GPU would refuse, and then interpreted."""

import functools
import inspect
import itertools
import math
import sys
from typing import Any

import torch
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource, make_backend
from triton.compiler import compile as compile_kernel
from triton.runtime import autotuner, driver, interpreter, jit
from triton.runtime.errors import OutOfResources

from kassay import emulation, triton_accesses, triton_numbers, triton_syntax

_interpreted = functools.cache(lambda fn: interpreter.InterpretedFunction(fn))
#: By function and specialisation; and for an operator, the types that it has been compiled for.
_compiled: dict[tuple[object, str], Any] = {}
_types_seen: set[tuple[object, str]] = set()


class _Driver:
    """What a submission asks of `triton.runtime.driver.active`."""

    @property
    def utils(self) -> "_Driver":
        return self

    def get_current_device(self) -> int:
        return 0

    def get_current_stream(self, device: object = None) -> int:
        return 0

    def get_active_torch_device(self) -> torch.device:
        return torch.device("cuda", 0)

    def get_current_target(self) -> Any:
        return GPUTarget("cuda", emulation.ask("chip")["architecture"], 32)

    def get_device_properties(self, device: object) -> dict[str, int]:
        chip = emulation.ask("chip")
        return {
            "max_shared_mem": chip["shared_bytes_with_opt_in"],
            "max_num_regs": chip["registers_per_block"],
            "multiprocessor_count": chip["multiprocessors"],
            "warpSize": 32,
        }

    def __getattr__(self, name: str) -> Any:
        emulation.refuse(f"'{name}' of Triton's driver")


class _Compiled:
    """What a launch or a warm-up returns. Tuning by hand reads the use of resources from it."""

    #: Registers are not counted here.
    n_regs, n_spills = 32, 0

    def __init__(self, kernel: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self._kernel, self._args, self._kwargs = kernel, args, kwargs

    def _init_handles(self) -> None:
        pass

    def __getitem__(self, grid: Any) -> Any:
        def launch(*given: Any, stream: object = None) -> Any:
            taken = self._kernel.arg_names[: len(given)]
            rest = {name: value for name, value in self._kwargs.items() if name not in taken}
            return self._kernel[grid](*given, **rest)

        return launch

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if name not in ("metadata", "asm", "name", "hash", "src"):
            emulation.refuse(f"'{name}' of a compiled Triton kernel")
        return getattr(_compile(self._kernel, self._args, self._kwargs), name)


def _is_at_declared_sizes() -> bool:
    rehearsal = sys.modules.get("kassay.rehearsal")
    if rehearsal is None:
        return bool(emulation.ask("compiles"))
    return bool(rehearsal.Rehearsals.begun == 1)


def _wants_compiling(kernel: Any, args: tuple[Any, ...]) -> bool:
    """An operator has no rehearsal, and too many shapes to compile for each."""
    if "kassay.operators.problem" not in sys.modules:
        return _is_at_declared_sizes()
    key = (kernel.fn, repr([each.dtype for each in args if isinstance(each, torch.Tensor)]))
    is_new = key not in _types_seen
    _types_seen.add(key)
    return is_new


def _compile(kernel: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """The interpreter takes much that the compiler does not, and has no shared memory."""
    chip, target = emulation.ask("chip"), _Driver().get_current_target()
    backend = make_backend(target)
    binder = jit.create_function_from_signature(kernel.signature, kernel.params, backend)
    bound, specialization, given = binder(*args, **kwargs)
    key = (kernel.fn, repr((specialization, given)))
    if key in _compiled:
        return _compiled[key]
    options, *rest = kernel._pack_args(backend, kwargs, bound, specialization, given)
    made = compile_kernel(ASTSource(kernel, *rest), target=target, options=vars(options))
    if made.metadata.shared > chip["shared_bytes_with_opt_in"]:
        raise OutOfResources(
            made.metadata.shared, chip["shared_bytes_with_opt_in"], "shared memory"
        )
    _compiled[key] = made
    return made


def _interpret(kernel: Any, given: dict[str, Any], grid: tuple[int, ...], rehearses: bool) -> None:
    function = _interpreted(kernel.fn).rewrite()
    constants = {parameter.name for parameter in kernel.params if parameter.is_constexpr}
    types = {parameter.name: parameter.annotation_type for parameter in kernel.params}
    builder = interpreter.interpreter_builder
    programs: Any = itertools.product(*map(range, grid))
    if rehearses:
        programs = sorted({(0, 0, 0), tuple(size - 1 for size in grid)})
    with (
        triton_numbers.interpreting(function),
        triton_accesses.watching(kernel.fn, given, rehearses) as watch,
    ):
        values = {
            name: value if name in constants else triton_numbers.argument(value, types[name])
            for name, value in given.items()
        }
        builder.set_grid_dim(*grid)
        for program in programs:
            builder.set_grid_idx(*program)
            watch.run(program, functools.partial(function, **values))
        emulation.ask("work", units=watch.work / len(watch.programs) * math.prod(grid))


def _run(kernel: Any, *args: Any, grid: Any, warmup: bool, **kwargs: Any) -> _Compiled:
    if _wants_compiling(kernel, args):
        _compile(kernel, args, kwargs)
    if not warmup:
        _launch(kernel, args, grid, kwargs)
    # It must not keep a tensor alive.
    named = {name: _hollow(value) for name, value in kwargs.items()}
    return _Compiled(kernel, tuple(map(_hollow, args)), named)


def _hollow(value: object) -> object:
    return jit.MockTensor(value.dtype) if isinstance(value, torch.Tensor) else value


def _launch(kernel: Any, args: tuple[Any, ...], grid: Any, kwargs: dict[str, Any]) -> None:
    for hook in kernel.pre_run_hooks:
        hook(*args, **kwargs)
    named = {name: value for name, value in kwargs.items() if name in kernel.arg_names}
    given = inspect.getcallargs(kernel.fn, *args, **named)
    for name, value in given.items():
        if isinstance(value, torch.Tensor) and not value.is_cuda:
            raise ValueError(
                f"Pointer argument '{name}' cannot be accessed from Triton (cpu tensor?)"
            )
    sizes = (*map(int, grid(given) if callable(grid) else grid), 1, 1)[:3]
    if 0 in sizes:
        return
    block = {"x": 32 * kwargs.get("num_warps", 4), "y": 1, "z": 1}
    answer = emulation.ask(
        "launch", kernel=kernel.fn.__name__, grid=dict(zip("xyz", sizes, strict=True)), block=block
    )
    if answer["refusal"]:
        raise RuntimeError(f"Triton Error [CUDA]: invalid argument: {answer['refusal']}")
    try:
        if answer["runs"]:
            _interpret(kernel, given, sizes, answer["rehearses"])
    except triton_accesses.FatalAccessError:
        return
    except Exception as error:
        while error.__cause__:
            error = error.__cause__  # type: ignore[assignment]
        emulation.refuse(
            f"Triton that its interpreter fails on, in '{kernel.fn.__name__}': {error}"
        )


def _call(kernel: Any, *args: Any, **kwargs: Any) -> object:
    """A call from another kernel."""
    return _interpreted(kernel.fn)(*args, **kwargs)


def _bench(tuner: Any, *args: Any, config: Any, **kwargs: Any) -> list[float]:
    """With no times to go by, the first configuration that fits is taken."""
    if vars(tuner).get("_fitting") is tuner.nargs:
        return [1.0]
    try:
        tuner.fn.run(*args, **{**kwargs, **config.all_kwargs(), "warmup": True})
    except OutOfResources:
        return [math.inf]
    tuner._fitting = tuner.nargs
    return [0.0]


def install() -> None:
    jit.JITFunction.run = _run
    jit.JITFunction.__call__ = _call
    autotuner.Autotuner._bench = _bench
    driver.set_active(_Driver())
    triton_numbers.install()
    triton_syntax.install()
