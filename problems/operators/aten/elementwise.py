"""Operators in which an element of the result depends on one element of each operand."""

import math
from collections.abc import Callable
from typing import Any

import torch
from kassay.operators import Call, Timed, lay_out, rand, randint, randn

from ._grids import (
    ARRAYS,
    BRIEF,
    FLOATS,
    INTEGERS,
    LARGE,
    LAYOUTS,
    POINTWISE,
    RAGGED,
    WHOLE,
    Aten,
    Axes,
    Draw,
    Sizes,
    between,
    calling,
    coin,
    signs,
    stepwise,
    tied,
)

#: In the first five the second operand is no larger than the first, as an update in place needs.
_PAIRS = [
    ((1031,), (1031,)),
    ((3, 17, 29), (3, 17, 29)),
    ((2, 3, 5, 7, 11), (3, 1, 7, 1)),
    ((37, 53), ()),
    ((37, 53), (53,)),
    ((5, 1, 33), (7, 1)),
]
_TIMED = [Timed(((4096, 4096), (4096, 4096))), Timed(((4096, 4096), (4096,)))]
BINARY: Axes = {"shapes": [*_PAIRS, *_TIMED], "dtype": FLOATS, "layout": LAYOUTS}
IN_PLACE: Axes = BINARY | {"shapes": [*_PAIRS[:5], *_TIMED]}
WHOLE_PAIR: Axes = {"shapes": [_PAIRS[4]], "dtype": INTEGERS, "layout": ["strided"]}


def _pair(first: Draw = randn, second: Draw = randn) -> Callable[..., Call]:
    def make(shapes: tuple[Sizes, Sizes], dtype: torch.dtype, layout: str, **named: Any) -> Call:
        # Operands that share their strides would hide a kernel that uses one's for both.
        other = "strided" if layout == "transposed" else "contiguous"
        return Call(first(shapes[0], dtype, layout), second(shapes[1], dtype, other), **named)

    return make


def _number_first(draw: Draw) -> Callable[..., Call]:
    return lambda number, shape, dtype, layout: Call(number, draw(shape, dtype, layout))


def _with_zeros(shape: Sizes, dtype: torch.dtype, layout: str) -> torch.Tensor:
    return lay_out(rand(0, 4, shape, dtype) * (randint(0, 8, shape) > 0), layout)


def _wide(room: int) -> Draw:
    """Integers that a float would round, of which `room` times one still fits the type."""

    def draw(shape: Sizes, dtype: torch.dtype, layout: str) -> torch.Tensor:
        most = torch.iinfo(dtype).max // room
        return randint(-most, most, shape, dtype, layout)

    return draw


# Outside these ranges the result is not finite, or the function's branches are seldom taken.
for name, draw in {
    "acosh": between(1, 10),
    "asin": between(-1, 1),
    "cos": randn,
    "cosh": between(-8, 8),
    "erfc": randn,
    "i0": between(-10, 10),
    "log10": between(0.01, 20),
    "mish": randn,
    "rsqrt": between(0.01, 20),
    "silu": randn,
    "sin": randn,
    "square": randn,
}.items():
    Aten(name).cases(calling(draw), **POINTWISE).also("out")

for name, draw in {
    "floor": between(-50, 50),
    "hardsigmoid": between(-5, 5),
    "sgn": tied,
    "special_entr": _with_zeros,
}.items():
    Aten(name).cases(calling(draw), **ARRAYS).also("out")

Aten("neg").cases(calling(randn), **POINTWISE).also("out").cases(calling(_wide(2)), **WHOLE)
Aten("bitwise_not").cases(calling(randn), **ARRAYS | {"dtype": [*INTEGERS, torch.bool]}).also("out")
Aten("logit").cases(stepwise(calling(between(0.01, 0.99))), **ARRAYS, eps=[None, 0.125]).also("out")
Aten("polygamma").cases(
    lambda n, shape, dtype, layout: Call(n, rand(0.5, 8, shape, dtype, layout)),
    n=[1, 0, 2, 3],
    **ARRAYS,
).also("out")

# On the CPU torch rounds `alpha`, its product and a lone number to 16 bits. These lose nothing.
_ALPHAS = [1, -2, 0.5]
_NUMBER = [-2.5]

for name in ("add", "sub"):
    (
        Aten(name)
        .cases(_pair(), "Tensor", **BINARY, alpha=_ALPHAS)
        .also("out")
        .cases(calling(randn), "Tensor", **BRIEF, other=_NUMBER, alpha=[-2])
        .also("Scalar", "Scalar_out")
        .cases(_number_first(randn), "Tensor", number=_NUMBER, **BRIEF)
        .cases(_pair(_wide(2)), "Tensor", **WHOLE_PAIR, alpha=[3])
    )
(
    Aten("add_")
    .cases(_pair(), "Tensor", **IN_PLACE, alpha=_ALPHAS)
    .cases(calling(randn), "Tensor", **BRIEF, other=_NUMBER, alpha=[-2])
    .also("Scalar")
    .cases(_pair(_wide(2)), "Tensor", **WHOLE_PAIR, alpha=[3])
)
(
    Aten("rsub")
    .cases(_pair(), "Tensor", **BINARY, alpha=_ALPHAS)
    .also("Tensor_out")
    .cases(calling(randn), "Scalar", **BRIEF, other=_NUMBER, alpha=[1, -2])
    .also("Scalar_out")
)
(
    Aten("mul")
    .cases(_pair(), "Tensor", **BINARY)
    .also("out")
    .cases(calling(randn), "Tensor", **BRIEF, other=_NUMBER)
    .also("Scalar", "Scalar_out")
    .cases(_number_first(randn), "Tensor", number=_NUMBER, **BRIEF)
    .cases(_pair(_wide(100)), "Tensor", **WHOLE_PAIR)
)


def _divisor(shape: Sizes, dtype: torch.dtype, layout: str) -> torch.Tensor:
    return lay_out(signs(shape, dtype) * rand(0.25, 4, shape, dtype), layout)


def _whole_divisor(shape: Sizes, dtype: torch.dtype, layout: str) -> torch.Tensor:
    return lay_out(signs(shape, dtype) * randint(2, 12, shape, dtype), layout)


def _dividend(shape: Sizes, dtype: torch.dtype, layout: str) -> torch.Tensor:
    """No rounding, even to 16 bits, takes a quotient of these floats to a whole number."""
    whole = randint(-60, 60, shape, dtype)
    return lay_out(whole + 0.5 if dtype.is_floating_point else whole, layout)


_rounded = _pair(_dividend, _whole_divisor)
_ROUNDED: Axes = WHOLE_PAIR | {"dtype": [*FLOATS[:2], INTEGERS[0]]}
_MODES = ["trunc", "floor"]

(
    Aten("div")
    .cases(_pair(randn, _divisor), "Tensor", **BINARY | {"shapes": [*_PAIRS[1:], *_TIMED]})
    .also("out")
    .cases(calling(randn), "Tensor", **BRIEF, other=_NUMBER)
    .also("Scalar", "Scalar_out")
    .cases(_number_first(_divisor), "Tensor", number=_NUMBER, **BRIEF | {"dtype": FLOATS[:1]})
    .cases(_rounded, "Tensor_mode", **_ROUNDED, rounding_mode=_MODES)
    .also("out_mode")
    .cases(
        calling(_dividend),
        "Scalar_mode",
        required=False,
        **BRIEF | {"dtype": FLOATS[:1]},
        other=[-7],
        rounding_mode=_MODES,
    )
    .also("Scalar_mode_out")
)
(
    Aten("div_")
    .cases(_pair(randn, _divisor), "Tensor", **IN_PLACE)
    .cases(calling(randn), "Tensor", **BRIEF, other=_NUMBER)
    .also("Scalar")
    .cases(_rounded, "Tensor_mode", **_ROUNDED, rounding_mode=_MODES)
    .cases(
        calling(_dividend),
        "Scalar_mode",
        required=False,
        **BRIEF,
        other=[-7],
        rounding_mode=["floor"],
    )
)
(
    Aten("floor_divide")
    .cases(_rounded, **BINARY)
    .also("out")
    .cases(_rounded, **WHOLE_PAIR)
    .cases(calling(_dividend), **BRIEF | {"dtype": _ROUNDED["dtype"]}, other=[-7])
    .also("Scalar", "Scalar_out")
)
(
    Aten("pow")
    .cases(_pair(between(0.1, 4), between(-3, 3)), "Tensor_Tensor", **BINARY)
    .also("Tensor_Tensor_out")
    .cases(stepwise(calling(between(-4, 4)), 0), "Tensor_Scalar", **BRIEF, exponent=[2, 3])
    .cases(calling(between(0.1, 4)), "Tensor_Scalar", **BRIEF, exponent=[-1.5])
    .also("Tensor_Scalar_out")
    .cases(_number_first(between(-4, 4)), "Scalar", number=[2.5], **BRIEF)
    .also("Scalar_out")
)

for name in ("eq", "gt", "le"):
    (
        Aten(name)
        # A lone element as the second operand may tie with none of the first.
        .cases(
            _pair(tied, tied), "Tensor", **BINARY | {"shapes": [*_PAIRS[:3], *_PAIRS[4:], *_TIMED]}
        )
        .also("Tensor_out")
        .cases(_pair(tied, tied), "Tensor", **WHOLE_PAIR)
        .cases(calling(tied), "Scalar", **BRIEF, other=[0, -0.5])
        .also("Scalar_out")
    )


def _with_nans(shape: Sizes, dtype: torch.dtype, layout: str) -> Call:
    missing, side = coin(shape), coin(shape)
    masks = (missing & side, missing & ~side)
    return Call(*(lay_out(randn(shape, dtype).masked_fill(m, math.nan), layout) for m in masks))


Aten("fmax").cases(_pair(), **BINARY).cases(_with_nans, **BRIEF).also("out")
Aten("heaviside").cases(_pair(tied, randn), **BINARY).also("out")
Aten("logaddexp2").cases(_pair(), **BINARY).also("out")
Aten("prelu").cases(
    lambda shape, dtype, layout, slopes: Call(
        randn(shape, dtype, layout), rand(-0.5, 0.5, shape[1] if slopes == "each" else 1, dtype)
    ),
    **POINTWISE | {"shape": [*RAGGED[1:], (2, 1031), LARGE]},
    slopes=["each", "one"],
)
