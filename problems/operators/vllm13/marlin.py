"""Marlin's layouts of weights, and its products."""

import types
from typing import Any

import torch
from kassay.operators import Call, Timed, randint, randn
from torch import Tensor

from .common import HALVES, Sizes, order, pack, unpack, words
from .library import declare
from .products import (
    AWQ,
    GPTQ,
    TIMED,
    by_row,
    multiply,
    of_depth,
    unpack_awq,
    unpack_gptq,
    weight_scales,
)

FIELDS = """Marlin's weights for a matrix [R, N] are int32 [R / 16, N * bits / 2]. Take each word's
    fields from its lowest bits up, and view them all as [R / 16, N / 64, 8, 4, 4, 2, 2, 2]. The
    indices are (T, U, c, r, j, l, b, h) at 4 bits, and (T, U, c, r, j, b, l, h) at 8 bits."""

DENSE = "That field is at row 16T + 8h + 2r + l and column 64U + 16j + 8b + c."

TYPE = """`b_q_type` has the attributes `size_bits` and `bias`: 4 and 8, or 8 and 128. A weight is
    (field - bias) * scale, and equal runs of rows share a row of `b_scales` [groups, size_n].
    `workspace` holds int32 zeros, for use as scratch space."""

REPACKED = """The result is Marlin's weights for each expert's matrix [size_k, size_n], stacked.
    `num_bits` is 4 or 8, and `is_a_8bit` is False."""

FIELD_AXES = {4: "TUcrjlbh", 8: "TUcrjblh"}
REPACK_SHAPES = [(2, 64, 128), (1, 16, 64), (3, 48, 192), Timed((8, 2048, 4096))]


def _to_marlin(levels: Tensor, bits: int) -> Tensor:
    experts, k, n = levels.shape
    tiles = levels.reshape(-1, 2, 4, 2, n // 64, 4, 2, 8)
    fields = torch.einsum(f"ThrlUjbc->{FIELD_AXES[bits]}", tiles)
    return pack(fields.reshape(experts, k // 16, -1, 32 // bits), bits)


def _from_marlin(weights: Tensor, type: Any, columns: str) -> Tensor:
    fields = unpack(weights, type.size_bits).view(len(weights), -1, 8, 4, 4, 2, 2, 2)
    levels = torch.einsum(f"{FIELD_AXES[type.size_bits]}->ThrlU{columns}", fields)
    return levels.reshape(16 * len(weights), -1) - int(type.bias)


def _scalar_type(bits: int) -> types.SimpleNamespace:
    """Stands in for vLLM's uint4b8 or uint8b128, of which its functions read only the `id`."""
    bias = 2 ** (bits - 1)
    return types.SimpleNamespace(size_bits=bits, bias=bias, id=bits << 8 | bias << 17 | 1 << 50)


def _workspace(n: int) -> Tensor:
    # One kernel wants a lock for each multiprocessor, and the other one for every two columns.
    return torch.zeros(max(n, 512), dtype=torch.int32)


def gptq_marlin_moe_repack(
    b_q_weight: Tensor,
    perm: Tensor,
    size_k: int,
    size_n: int,
    num_bits: int,
    is_a_8bit: bool = False,
) -> Tensor:
    """Converts a stack of GPTQ's weights to Marlin's.

    Row i of expert e's new matrix is row `perm[e, i]` of its old one. `perm` is int32 [experts,
    size_k], or [experts, 0] to keep the order.
    """
    levels = unpack_gptq(b_q_weight, num_bits)
    if perm.numel():
        levels = levels.take_along_dim(perm.long()[..., None], 1)
    return _to_marlin(levels, num_bits)


@declare(
    gptq_marlin_moe_repack,
    notes=[REPACKED, GPTQ, FIELDS, DENSE],
    shape=REPACK_SHAPES,
    bits=[4, 8],
    permuted=[True, False],
)
def _gptq_repack(shape: Sizes, bits: int, permuted: bool) -> Call:
    experts, k, n = shape
    perm = torch.stack([order(k * permuted) for _ in range(experts)])
    return Call(words(experts, k * bits // 32, n), perm, k, n, bits)


def awq_marlin_moe_repack(
    b_q_weight: Tensor,
    perm: Tensor,
    size_k: int,
    size_n: int,
    num_bits: int,
    is_a_8bit: bool = False,
) -> Tensor:
    """Converts AWQ's weights, int32 [experts, size_k, size_n * num_bits / 32], to Marlin's.

    `perm` is ignored.
    """
    return _to_marlin(unpack_awq(b_q_weight, num_bits), num_bits)


@declare(
    awq_marlin_moe_repack, notes=[REPACKED, AWQ, FIELDS, DENSE], shape=REPACK_SHAPES, bits=[4, 8]
)
def _awq_repack(shape: Sizes, bits: int) -> Call:
    experts, k, n = shape
    perm = torch.arange(k, dtype=torch.int32).repeat(experts, 1)
    return Call(words(experts, k, n * bits // 32), perm, k, n, bits)


def marlin_int4_fp8_preprocess(
    qweight: Tensor, qzeros_or_none: Tensor | None = None, inplace: bool = False
) -> Tensor:
    """Returns the int32 matrix `qweight` with each 4-bit field q replaced: by q - z if q >= z, and
    otherwise by 15 - q. If `inplace`, `qweight` itself is changed and returned.

    z is 8, or the field at the same place in `qzeros_or_none`, of which each row serves an equal
    run of the rows of `qweight`.
    """
    fields = unpack(qweight, 4)
    zeros = 8 if qzeros_or_none is None else by_row(unpack(qzeros_or_none, 4), len(qweight))
    result = pack(torch.where(fields >= zeros, fields - zeros, 15 - fields), 4)
    return qweight.copy_(result) if inplace else result


@declare(
    marlin_int4_fp8_preprocess,
    writes=["qweight"],
    shape=[(64, 64), (32, 5), (96, 40), Timed((1024, 8192))],
    zeros=[False, True],
    inplace=[False, True],
)
def _preprocess(shape: Sizes, zeros: bool, inplace: bool) -> Call:
    return Call(words(*shape), words(shape[0] // 16, shape[1]) if zeros else None, inplace)


def gptq_marlin_gemm(
    a: Tensor,
    c: Tensor | None,
    b_q_weight: Tensor,
    b_bias: Tensor | None,
    b_scales: Tensor,
    a_scales: Tensor | None,
    global_scale: Tensor | None,
    b_zeros: Tensor,
    g_idx: Tensor,
    perm: Tensor,
    workspace: Tensor,
    b_q_type: Any,
    size_m: int,
    size_n: int,
    size_k: int,
    is_k_full: bool = True,
    use_atomic_add: bool = False,
    use_fp32_reduce: bool = False,
    is_zp_float: bool = False,
) -> Tensor:
    """Returns `a` [size_m, size_k] times Marlin's weights [size_k, size_n], in the type of `a`.

    Row i of the weights meets column `perm[i]` of `a`, and `g_idx[i]` is its group, in rising
    order. Both are int32, and both may be empty, which keeps the order. If there are several
    groups, column 64U + 8j + i has its scale at 64U + 8i + j, for i and j below 8. If there is one,
    column 32U + 8j + 2i + l has it at 32U + 8i + 2j + l, for i and j below 4 and l below 2.

    `c`, `b_bias`, `a_scales` and `global_scale` are None, `b_zeros` is empty, and the last four
    arguments have their defaults.
    """
    tile = (8, 8, 1) if len(b_scales) > 1 else (4, 4, 2)
    scales = b_scales.view(-1, *tile).transpose(1, 2).reshape(-1, size_n)
    weights = _from_marlin(b_q_weight, b_q_type, "jbc") * by_row(scales, size_k)
    return multiply(a[:, perm] if len(perm) else a, weights)


@declare(
    gptq_marlin_gemm,
    writes=["workspace"],
    compare_as=lambda outputs, _: {"result": outputs["result"]},
    notes=[TYPE, FIELDS, DENSE],
    shape=[(17, 256, 128), (1, 384, 64), (40, 256, 192), *TIMED],
    groups=[(128, "in_order"), (128, "permuted"), (32, "in_order"), (0, "in_order")],
    bits=[4, 8],
    dtype=HALVES,
)
def _marlin(shape: Sizes, groups: tuple[int, str], bits: int, dtype: torch.dtype) -> Call:
    m, k, n = shape
    group, listed = groups[0] or k, k if groups[1] == "permuted" else 0
    call = Call(
        *(randn((m, k), dtype), None, words(k // 16, n * bits // 2), None),
        *(weight_scales((k // group, n), bits, dtype), None, None, order(0)),
        *(torch.arange(listed, dtype=torch.int32) // group, order(listed)),
        *(_workspace(n), _scalar_type(bits), m, n, k),
    )
    return of_depth(call, k, 0.04 if dtype == torch.bfloat16 else 0.02)


def gptq_marlin_24_gemm(
    a: Tensor,
    b_q_weight: Tensor,
    b_meta: Tensor,
    b_scales: Tensor,
    workspace: Tensor,
    b_q_type: Any,
    size_m: int,
    size_n: int,
    size_k: int,
) -> Tensor:
    """Returns `a` [size_m, size_k] times sparse weights [size_k, size_n], in float16.

    Of rows 4g to 4g + 3, each column keeps two weights and the others are 0. The two are rows 2g
    and 2g + 1 of `b_q_weight`, which is Marlin's weights [size_k / 2, size_n]. `b_meta` is int16
    [size_k / 32, 2 * size_n]. Viewed as [size_k / 32, size_n / 64, 2, 8, 2, 2, 2], its element
    (T, U, q, e, s, t, p) serves column 64U + 8e + 4p + 2q + s and the eight kept rows from
    16T + 8t on. From its lowest bits up, it has two bits for each: its place among its four rows.

    If there are several groups, column 8U + 4b + j has its scale at 8U + 2j + b, for j below 4 and
    b below 2. If there is one, the scales are in the order of the columns.
    """
    meta = b_meta.view(size_k // 32, -1, 2, 8, 2, 2, 2)
    places = torch.einsum("TUqestpi->TtiUepqs", unpack(meta, 2)).reshape(-1, 2, size_n)
    kept = _from_marlin(b_q_weight, b_q_type, "cbj").view(-1, 2, size_n)
    levels = kept.new_zeros((size_k // 4, 4, size_n)).scatter(1, places.long(), kept).flatten(0, 1)
    scales = b_scales.view(-1, 4, 2).mT.reshape(-1, size_n) if len(b_scales) > 1 else b_scales
    return multiply(a, levels * by_row(scales, size_k))


# On an H100, vLLM's own result differs from call to call at 512 rows and more.
@declare(
    gptq_marlin_24_gemm,
    writes=["workspace"],
    compare_as=lambda outputs, _: {"result": outputs["result"]},
    notes=[TYPE, FIELDS, "That field is at row 16T + 8h + 2r + l and column 64U + 8c + 4b + j."],
    shape=[(17, 256, 256), (1, 384, 256), (40, 128, 512), TIMED[0]],
    grouped=[True, False],
    bits=[4, 8],
)
def _marlin_24(shape: Sizes, grouped: bool, bits: int) -> Call:
    m, k, n = shape
    # The hardware wants each pair of places in rising order.
    pairs = torch.tensor([low | high << 2 for high in range(4) for low in range(high)])
    meta = pack(pairs[randint(0, 6, (k // 32, n, 8))], 4).view(torch.int16)
    scales = weight_scales((k // 128 if grouped else 1, n), bits, torch.float16)
    a, weights = randn((m, k), torch.float16), words(k // 32, n * bits // 2)
    return of_depth(Call(a, weights, meta, scales, _workspace(n), _scalar_type(bits), m, n, k), k)
