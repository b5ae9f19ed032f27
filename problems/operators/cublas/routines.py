"""Makes an operator of a routine: its description, its library, and the axes that all share."""

import functools
import inspect
import textwrap
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from kassay.operators import Call, Library, Operator

from . import binding
from .buffers import COLUMNS_FIRST, DTYPES, TRANSPOSED_VIEW

#: (incx, incy)
INCREMENTS = [(1, 1), (2, 3), (3, 1)]
PADS = [0, 3]

_ENUMERATIONS = {
    "uplo": "uplo is 0 for the lower triangle and 1 for the upper, the diagonal included.",
    "side": "side is 0 for left and 1 for right.",
    "mode": "mode is 0 for left and 1 for right.",
    "diag": "diag is 0 if A's diagonal is read, and 1 if it is not read but taken to be ones.",
}


def _is_complex(name: str) -> bool:
    return DTYPES[binding.type_letter(name)].is_complex


def operations(name: str) -> Sequence[str | int]:
    """KernelGenBench passes letters to gemm and gemv, and cuBLAS's numbers to the rest."""
    count = 3 if _is_complex(name) and "syrk" not in name else 2
    return "NTC"[:count] if "gemm" in name or "gemv" in name else range(count)


def alphas(name: str) -> list[complex]:
    return [0.75 - 0.5j, -1.0, 2.5j] if _is_complex(name) else [0.75, -1.0, 2.5]


def scalars(name: str) -> list[tuple[complex, complex]]:
    """(alpha, beta)"""
    if _is_complex(name):
        return [(1.0, 0.0), (0.75 - 0.5j, -0.5 + 1.5j), (-1.25j, 1.0)]
    return [(1.0, 0.0), (0.75, -0.5), (-1.25, 1.0)]


def _conventions(name: str, parameters: Sequence[str], writes: Sequence[str]) -> Iterator[str]:
    dtype = DTYPES[binding.type_letter(name)]
    yield f"The elements are of type {dtype}."
    if named := [each for each in parameters if each in ("alpha", "beta")]:
        kind = "a Python complex or float" if dtype.is_complex else "a Python float"
        yield f"{' and '.join(named)}: {kind}."
    if named := [each for each in parameters if each.startswith("trans")]:
        meanings = "X", "X transposed", "X conjugated and transposed"
        pairs = zip(operations(name), meanings, strict=False)
        forms = ", ".join(f"{meaning} for {form!r}" for form, meaning in pairs)
        yield f"{' and '.join(named)}: op(X) is {forms}."
    yield from (_ENUMERATIONS[each] for each in parameters if each in _ENUMERATIONS)
    if "incx" in parameters:
        yield "Element i of a vector is at offset i * inc in its buffer, and inc is positive."
    if "lda" in parameters:
        yield (
            "Matrices are column-major: element (i, j) is at offset i + j * ld from the start of"
            " its buffer, and ld may exceed the number of rows."
        )
    if "Aarray" in parameters:
        yield (
            "An argument whose name ends in 'array' is an int64 tensor on the device. It holds the"
            " addresses of batchCount buffers, which need not be evenly spaced."
        )
    elif "lda" in parameters:
        batch = "batchCount, " if "strideA" in parameters else ""
        shape = f"({batch}columns, ld)" if name in COLUMNS_FIRST else f"({batch}ld, columns)"
        layout = "the strides (1, ld)" if name in TRANSPOSED_VIEW else "is contiguous"
        yield f"A matrix's tensor has the shape {shape} and {layout}; go by the offsets alone."
    if "strideA" in parameters:
        yield "Member b of a batch starts at offset b * stride, and gaps may lie between members."
    yield (
        f"Offsets count elements. Write in place, through {' and '.join(writes)}, and change"
        " nothing else, gaps included. What the function returns is ignored."
    )


def _draw(make: Callable[..., Call], name: str, /, **values: Any) -> Call:
    call = make(name, **values)
    return call.in_double() if binding.type_letter(name) in "DZ" else call


def declare(
    names: str,
    reference: Callable[..., None],
    writes: Sequence[str],
    make: Callable[..., Call],
    **axes: Sequence[Any] | Callable[[str], Sequence[Any]],
) -> None:
    """`names` lack the prefix cublas. `make`, and an axis that is a function, take the name."""
    # Without annotations, since a submission gets a table where the reference gets a list.
    parameters = inspect.signature(reference).parameters
    signature = inspect.Signature([inspect.Parameter(p.name, p.kind) for p in parameters.values()])
    for name in (f"cublas{each}" for each in names.split()):
        described: Any = functools.partial(reference)
        conventions = " ".join(_conventions(name, list(parameters), writes))
        described.__doc__ = f"{inspect.getdoc(reference)}\n\n{textwrap.fill(conventions, 96)}"
        described.__signature__ = signature
        library = Library(
            "cublas", binding.lacking, functools.partial(binding.bind, name, signature)
        )
        operator = Operator(
            f"cublas::{name}", described, library=library, writes=writes, returns=False
        )
        values = {axis: each(name) if callable(each) else each for axis, each in axes.items()}
        draw = functools.partial(_draw, make, name)
        operator.cases(draw, "", required=True, **values)
        if "scalars" in values:
            # Apart from the grid, where it would hide the mistakes that its rows are to show.
            alone = {axis: each[:1] for axis, each in values.items()} | {"scalars": [(0.0, 0.5)]}
            operator.cases(draw, "", required=True, **alone)
