"""Makes Triton's interpreter compute as a GPU does in TF32, bfloat16 and fp8, and with NaN."""

import contextlib
import functools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
import triton.language as tl
from triton.runtime import interpreter
from triton.runtime.interpreter import InterpreterBuilder, TensorHandle
from triton.runtime.jit import JITFunction

from kassay import triton_libdevice
from kassay.patching import replaced

_FP8 = {"fp8e4nv": torch.float8_e4m3fn, "fp8e5": torch.float8_e5m2}


def _widen(value: Any) -> Any:
    """The interpreter holds a bfloat16 as its bits, and would add those."""
    if not isinstance(value, TensorHandle) or value.dtype.scalar != tl.bfloat16:
        return value
    return TensorHandle((value.data.astype(np.uint32) << 16).view(np.float32), tl.float32)


def _narrow(value: Any) -> Any:
    rounded = torch.tensor(value.data, device="cpu").bfloat16().view(torch.int16)
    return TensorHandle(rounded.numpy().view(np.uint16), tl.bfloat16)


def _in_float32(operation: Callable[..., Any]) -> Callable[..., Any]:
    def widened(builder: Any, first: Any, *rest: Any) -> Any:
        result = operation(builder, _widen(first), *map(_widen, rest))
        is_narrow = first.dtype.scalar == tl.bfloat16 and result.data.dtype != bool
        return _narrow(result) if is_narrow else result

    return widened


def _cast(cast: Callable[..., Any], builder: Any, value: Any, to: Any, *rest: Any) -> Any:
    return (
        _narrow(_widen(value))
        if to.scalar == tl.bfloat16
        else cast(builder, _widen(value), to, *rest)
    )


def _convert(convert: Callable[..., Any], builder: Any, value: Any, to: Any, rounding: Any) -> Any:
    """The interpreter rounds to fp8 wrongly, and a GPU saturates."""
    if value.dtype.scalar.name in _FP8:
        wide = torch.tensor(value.data, device="cpu").view(_FP8[value.dtype.scalar.name]).float()
        return builder.cast_impl(TensorHandle(wide.numpy(), tl.float32), to)
    if to.scalar.name not in _FP8 or (rounding and rounding.name != "RTNE"):
        return convert(builder, value, to, rounding)
    dtype = _FP8[to.scalar.name]
    most = torch.finfo(dtype).max
    wide = torch.tensor(_widen(value).data, device="cpu").float().clamp(-most, most)
    return TensorHandle(wide.to(dtype).view(torch.uint8).numpy(), to.scalar)


def _dot(
    dot: Callable[..., Any], builder: Any, a: Any, b: Any, c: Any, precision: Any, *rest: Any
) -> Any:
    if precision.name == "TF32" and a.dtype.scalar == tl.float32:
        # Tensor cores ignore the last 13 bits.
        a, b = (
            TensorHandle((x.data.view(np.uint32) & 0xFFFFE000).view(np.float32), x.dtype)
            for x in (a, b)
        )
    return dot(builder, _widen(a), _widen(b), c, precision, *rest)


def _clamp(builder: Any, value: Any, low: Any, high: Any, nans: Any) -> Any:
    least, most = (np.fmin, np.fmax) if nans.name == "NONE" else (np.minimum, np.maximum)
    return builder.binary_op(builder.binary_op(value, low, most), high, least)


def _check_reduction(check: Callable[..., None], operation: Any, tensors: Any) -> None:
    if any(tensor.dtype == tl.bfloat16 for tensor in tensors):
        raise NotImplementedError("a reduction in bfloat16")
    check(operation, tensors)


def argument(value: object, annotation: str) -> object:
    if isinstance(value, float) and annotation == "fp64":
        return tl.tensor(TensorHandle(np.array([value]), tl.float64), tl.float64)
    if isinstance(value, bool | float):
        return interpreter.interpreter_semantic.to_tensor(value)
    return interpreter._implicit_cvt(value)


@contextlib.contextmanager
def interpreting(function: Callable[..., object]) -> Iterator[None]:
    """The compiler must find the language as it was, whatever the kernel's callees have patched."""
    scopes = [interpreter._patch_lang(function)]
    patch = interpreter._patch_lang

    def patch_once(callee: Callable[..., object]) -> None:
        if id(callee.__globals__) not in seen:
            seen.add(id(callee.__globals__))
            scopes.append(patch(callee))
            triton_libdevice.replace(stack, callee.__globals__)
            scopes[-1].set_attr(tl.tensor, "__index__", index)

    def index(tensor: Any) -> int:
        # NumPy no longer takes an array of one element for a number.
        return int(tensor.handle.data.item())

    seen = {id(function.__globals__)}
    scopes[0].set_attr(tl.tensor, "__index__", index)
    # As an attribute, such a function is given no `self`.
    for name, member in list(vars(tl.tensor).items()):
        if isinstance(member, JITFunction):
            scopes[0].set_attr(tl.tensor, name, functools.partialmethod(member))
    with contextlib.ExitStack() as stack:
        stack.callback(lambda: [scope.restore() for scope in reversed(scopes)])
        stack.enter_context(replaced(interpreter, "_patch_lang", patch_once))
        stack.enter_context(np.errstate(all="ignore"))
        triton_libdevice.replace(stack, function.__globals__)
        yield


def _wrap(owner: type, name: str, wrapper: Callable[..., Any]) -> None:
    original = getattr(owner, name)
    setattr(owner, name, lambda *args: wrapper(original, *args))


def install() -> None:
    # These take the operand that is not NaN.
    InterpreterBuilder.create_minnumf = lambda builder, a, b: builder.binary_op(a, b, np.fmin)
    InterpreterBuilder.create_maxnumf = lambda builder, a, b: builder.binary_op(a, b, np.fmax)
    InterpreterBuilder.create_clampf = _clamp
    for name in ("binary_op", "unary_op", "create_fma"):
        setattr(InterpreterBuilder, name, _in_float32(getattr(InterpreterBuilder, name)))
    _wrap(InterpreterBuilder, "cast_impl", _cast)
    _wrap(InterpreterBuilder, "create_fp_to_fp", _convert)
    _wrap(InterpreterBuilder, "create_dot", _dot)
    _wrap(interpreter.ReduceScanOpInterface, "check_tensor", _check_reduction)
    InterpreterBuilder.get_bf16 = lambda builder, value: _narrow(builder.get_fp32(value))
