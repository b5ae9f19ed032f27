"""The operators that have no family: a penalty, a permutation, a transform and a scan."""

import itertools
from typing import Any

import torch
from kassay.operators import Call, Timed, rand, randint, randn
from kassay.operators.declarations import Outputs
from torch import Tensor

from .common import HALVES, Sizes, exactly, offsets, order, roundings, wide
from .library import declare


def apply_repetition_penalties_cuda(
    logits: Tensor, prompt_mask: Tensor, output_mask: Tensor, repetition_penalties: Tensor
) -> None:
    """Penalizes the `logits` [sequences, vocabulary] in place, wherever either bool mask is set.

    A positive logit is divided by its sequence's entry in `repetition_penalties`, and any other is
    multiplied by it. All tensors are contiguous.
    """
    penalties = repetition_penalties[:, None].where(prompt_mask | output_mask, 1)
    logits.copy_(torch.where(logits > 0, logits / penalties, logits * penalties))


@declare(
    apply_repetition_penalties_cuda,
    writes=["logits"],
    sequences=[3, 1, Timed(1024)],
    vocabulary=[100, 32, 2051, Timed(32000)],
)
def _penalties(sequences: int, vocabulary: int) -> Call:
    shape = sequences, vocabulary
    masks = (randint(0, 3, shape) == 0 for _ in range(2))
    return Call(randn(shape), *masks, rand(1.1, 2, sequences))


def permute_cols(a: Tensor, perm: Tensor) -> Tensor:
    """Returns a matrix whose column j is column `perm[j]` of the contiguous `a`. `perm` is an
    int32 permutation."""
    return a[:, perm]


@declare(permute_cols, shape=[(7, 504), (1, 32), (3, 4104), Timed((4096, 4096))], dtype=HALVES)
def _permute_cols(shape: Sizes, dtype: torch.dtype) -> Call:
    return exactly(Call(randn(shape, dtype), order(shape[1])))


def hadacore_transform(x: Tensor, inplace: bool = True) -> Tensor:
    """Replaces each row of the contiguous `x` [rows, n] by its Hadamard transform, and returns `x`.

    n is a power of two. Element i becomes the sum over j of (-1)**popcount(i & j) * x[j] / sqrt(n).
    `inplace` is True.
    """
    y, n = wide(x), x.shape[-1]
    for level in range(n.bit_length() - 1):
        low, high = y.view(-1, 2, 2**level).unbind(1)
        y = torch.stack([low + high, low - high], 1)
    return x.copy_(y.view(x.shape) * n**-0.5)


# vLLM works in place only on a multiple of 256 elements, and returns garbage unless `inplace`.
# Past 256, it does not wait for its last load unless that multiple is even.
@declare(
    hadacore_transform,
    writes=["x"],
    shape=[(12, 128), (8, 32), (3, 512), (1, 4096), Timed((4096, 4096)), Timed((32768, 128))],
    dtype=HALVES,
)
def _hadacore_transform(shape: Sizes, dtype: torch.dtype) -> Call:
    # vLLM rounds after every four levels, and its 1 / sqrt(2) is rounded too.
    call = Call(randn(shape, dtype), inplace=True)
    return call.within(atol=roundings(6, dtype), rtol=roundings(3, dtype))


def selective_scan_fwd(
    u: Tensor,
    delta: Tensor,
    A: Tensor,
    B: Tensor,
    C: Tensor,
    D_: Tensor | None,
    z_: Tensor | None,
    delta_bias_: Tensor | None,
    delta_softplus: bool,
    query_start_loc: Tensor | None,
    cache_indices: Tensor | None,
    has_initial_state: Tensor | None,
    ssm_states: Tensor,
    pad_slot_id: int,
    block_size: int = 1024,
    block_idx_first_scheduled_token: Tensor | None = None,
    block_idx_last_scheduled_token: Tensor | None = None,
    initial_state_idx: Tensor | None = None,
) -> None:
    """Runs Mamba's recurrence, in float32, over sequences that lie end to end.

    `u`, `delta` and `z_` are [dim, tokens]. `B` and `C` are [groups, n, tokens], and equal runs of
    channels share a group. `A` [dim, n], `D_` [dim], `delta_bias_` [dim] and `ssm_states` [slots,
    dim, n] are float32. Sequence b has the tokens from `query_start_loc[b]` up to
    `query_start_loc[b + 1]`, and the slot `cache_indices[b]`; both are int32, and always given. It
    is skipped if its slot is `pad_slot_id`. Its state h starts as its slot's if the bool
    `has_initial_state[b]` is set, and otherwise as 0. For each token and channel:

        step = delta + delta_bias_, and then its softplus if `delta_softplus`
        h = exp(step * A) * h + step * u * B
        y = dot(h, C) + D_ * u

    `D_` and `delta_bias_` count as 0 if they are None. The last h goes to the slot. Without `z_`, y
    overwrites `delta`. With it, y * silu(z_) overwrites `z_`, and `delta` may be left in any state.
    The last four arguments have their defaults.
    """
    assert query_start_loc is not None and cache_indices is not None
    steps = wide(delta) if delta_bias_ is None else delta + delta_bias_[:, None]
    if delta_softplus:
        steps = torch.nn.functional.softplus(steps)
    spans = itertools.starmap(slice, itertools.pairwise(query_start_loc.tolist()))
    for sequence, (span, slot) in enumerate(zip(spans, cache_indices.tolist(), strict=True)):
        if slot == pad_slot_id:
            continue
        b, c = (x[..., span].repeat_interleave(len(A) // len(x), 0) for x in (B, C))
        decays = (steps[:, None, span] * A[..., None]).exp()
        states = (steps[:, span] * u[:, span])[:, None] * b
        resumed = has_initial_state is not None and has_initial_state[sequence]
        state = ssm_states[slot] if resumed else torch.zeros_like(A)
        for decay, new in zip(decays.unbind(-1), states.unbind(-1), strict=True):
            state = new.addcmul_(decay, state)
        ssm_states[slot] = state
        y = (states * c).sum(1) + (0 if D_ is None else D_[:, None] * u[:, span])
        delta[:, span] = y
        if z_ is not None:
            z_[:, span] = y * torch.nn.functional.silu(wide(z_[:, span]))


def _scanned(outputs: Outputs, arguments: dict[str, Any]) -> Outputs:
    result = "delta" if arguments["z_"] is None else "z_"
    return {name: outputs[name] for name in (result, "ssm_states")}


# The values of `size` are the channels, the states and the groups.
@declare(
    selective_scan_fwd,
    writes=["delta", "z_", "ssm_states"],
    compare_as=_scanned,
    lengths=[(7, 3, 12, 1), (1,), (2, 35), Timed((512, 300, 700, 536))],
    size=[(8, 16, 1), (12, 8, 2), Timed((4096, 16, 1))],
    dtype=HALVES,
    given=["D_z_bias", "none", "D", "z"],
    softplus=[True, False],
)
def _scan(lengths: Sizes, size: Sizes, dtype: torch.dtype, given: str, softplus: bool) -> Call:
    (dim, n, groups), tokens, batch = size, sum(lengths), len(lengths)
    slots = order(batch + 1)[:batch].clone()
    slots[1:-2] = -1
    call = Call(
        u=randn((dim, tokens), dtype),
        # A negative step would make the state grow without bound.
        delta=rand(-4 if softplus else 0.1, 1, (dim, tokens), dtype),
        A=rand(-1.1, -0.1, (dim, n)),
        B=randn((groups, n, tokens), dtype),
        C=randn((groups, n, tokens), dtype),
        D_=randn(dim) if "D" in given else None,
        z_=randn((dim, tokens), dtype) if "z" in given else None,
        delta_bias_=rand(-0.1, 0.4, dim) if "bias" in given else None,
        delta_softplus=softplus,
        query_start_loc=offsets(lengths),
        cache_indices=slots,
        has_initial_state=torch.arange(batch) % 3 == 0,
        ssm_states=randn((batch + 1, dim, n)),
        pad_slot_id=-1,
    )
    return call.within(reduces=n)
