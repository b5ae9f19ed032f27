"""Computes libdevice's functions for Triton's interpreter, in which they return nothing."""

import contextlib
import functools
import math
from collections.abc import Callable
from typing import Any

import torch
import triton.language as tl
from triton.language.extra import libdevice
from triton.language.extra.cuda import libdevice as cuda_libdevice
from triton.runtime import interpreter

#: Those that torch has under the same name.
_SAME = """abs acos acosh asin asinh atan atan2 atanh ceil copysign cos cosh erf erfc erfinv
exp exp2 expm1 floor fmod hypot isinf isnan lgamma log log10 log1p log2 nextafter pow rsqrt sin sinh
sqrt tan tanh trunc"""
_RENAMED = """rint:round nearbyint:round fast_expf:exp fast_logf:log fast_log2f:log2 fast_sinf:sin
fast_cosf:cos fast_tanhf:tanh fast_powf:pow fast_dividef:div div_rn:div add_rn:add sub_rn:sub
mul_rn:mul sqrt_rn:sqrt rsqrt_rn:rsqrt rcp_rn:reciprocal finitef:isfinite isfinited:isfinite"""


def _round(x: torch.Tensor) -> torch.Tensor:
    """Halves go away from zero."""
    return x.trunc() + x.sign() * (x.frac().abs() >= 0.5)


def _fma(x: torch.Tensor, y: torch.Tensor, z: torch.Tensor) -> torch.Tensor:
    return (x.double() * y + z).to(x.dtype)


_FUNCTIONS: dict[str, Callable[..., torch.Tensor]] = {
    **{name: getattr(torch, name) for name in _SAME.split()},
    **{pair.split(":")[0]: getattr(torch, pair.split(":")[1]) for pair in _RENAMED.split()},
    "cbrt": lambda x: x.sign() * x.abs() ** (1 / 3),
    "cospi": lambda x: (x.double() * math.pi).cos().to(x.dtype),
    "sinpi": lambda x: (x.double() * math.pi).sin().to(x.dtype),
    "exp10": lambda x: 10**x,
    "cyl_bessel_i0": torch.special.i0,
    "cyl_bessel_i1": torch.special.i1,
    "erfcx": torch.special.erfcx,
    "normcdf": torch.special.ndtr,
    "normcdfinv": torch.special.ndtri,
    "fma": _fma,
    "fma_rn": _fma,
    "round": _round,
    "llround": lambda x: _round(x).long(),
    "llrint": lambda x: x.round().long(),
    "float2int_rn": lambda x: x.round().int(),
    "saturatef": lambda x: x.nan_to_num(0).clamp(0, 1),
    "signbit": lambda x: x.signbit().int(),
}
_TYPES = {torch.bool: tl.int1, torch.int32: tl.int32, torch.int64: tl.int64}


def _compute(name: str, *given: Any) -> Any:
    if name not in _FUNCTIONS:
        raise NotImplementedError(f"libdevice.{name} is not supported")
    tensors = [interpreter.interpreter_semantic.to_tensor(each) for each in given]
    result = _FUNCTIONS[name](*(torch.tensor(t.handle.data, device="cpu") for t in tensors))
    like = max(tensors, key=lambda t: t.handle.data.size)
    scalar = _TYPES.get(result.dtype, tensors[0].dtype)
    kind = tl.block_type(scalar, like.shape) if like.type.is_block() else scalar
    return tl.tensor(interpreter.TensorHandle(result.numpy(), scalar), kind)


_OWN = {
    id(function): functools.partial(_compute, name)
    for module in (libdevice, cuda_libdevice)
    for name, function in vars(module).items()
    if getattr(function, "__module__", None) == module.__name__
}


def replace(stack: contextlib.ExitStack, *scopes: dict[str, Any]) -> None:
    """Until `stack` closes: in their modules, and wherever `scopes` have imported them."""
    for scope in vars(libdevice), vars(cuda_libdevice), *scopes:
        theirs = {name: value for name, value in scope.items() if id(value) in _OWN}
        scope.update({name: _OWN[id(value)] for name, value in theirs.items()})
        stack.callback(scope.update, theirs)
