"""The arguments of one call of an operator, and how its outcome is judged."""

from typing import Any

import torch


class OnHost:
    """A small argument that stays on the CPU. It is read, and not written."""

    def __init__(self, tensor: torch.Tensor) -> None:
        self.tensor = tensor.cpu()

    def __reduce__(self) -> tuple[object, tuple[object, ...]]:
        return _on_host, (self.tensor.tolist(), self.tensor.dtype)


def _on_host(values: Any, dtype: torch.dtype) -> OnHost:
    return OnHost(torch.tensor(values, dtype=dtype, device="cpu"))


class Call:
    """Takes what the operator's function is to be given."""

    def __init__(self, /, *args: Any, **kwargs: Any) -> None:
        self.args, self.kwargs = list(args), kwargs
        #: A CaseRules, as far as this call departs from the defaults.
        self.rules: dict[str, object] = {}
        #: If its results have names: the sizes and the type of each.
        self.results: dict[str, tuple[tuple[int, ...], torch.dtype]] = {}

    def within(
        self,
        *,
        reduces: int = 1,
        atol: float = 1e-4,
        rtol: float | None = None,
        outliers: float = 0,
        cap: float | None = None,
    ) -> "Call":
        """An element may be off by `atol * reduces + rtol * |expected|`.

        `reduces` counts the terms of a sum, and `rtol` goes by the output's type if it is not
        given. The share `outliers` of the elements may be further off, but none by over `cap`.
        Integers must be equal, but for those outliers.
        """
        self.rules.update(atol=atol * max(reduces, 1), rtol=rtol, outliers=outliers, cap=cap)
        return self

    def in_double(self) -> "Call":
        """Errors like fp32's break the policy. Triton rounds a float argument to fp32, so the
        call's must be exact in it."""
        self.rules["double"] = True
        return self

    def with_strides(self) -> "Call":
        """A new result must have the reference's strides too."""
        self.rules["strides"] = True
        return self
