"""Stands in for a GPU's random generators on the CPU device."""

from typing import Any

import torch

_Real = torch.Generator


class _Philox(_Real):
    """Its state is a seed and an offset, which a kernel may read and advance."""

    def __init__(self) -> None:
        self.manual_seed(super().initial_seed())

    def _move(self, seed: int, offset: int) -> "_Philox":
        self._place = seed % 2**64, offset
        super().manual_seed((seed + offset * 0x9E3779B1) % 2**64)
        self._unused = super().get_state()
        return self

    def manual_seed(self, seed: int) -> "_Philox":
        return self._move(seed, 0)

    def seed(self) -> int:
        return self.manual_seed(super().seed()).initial_seed()

    def initial_seed(self) -> int:
        return self._place[0]

    def get_offset(self) -> int:
        # torch's own operators draw without a word.
        if not torch.equal(super().get_state(), self._unused):
            self.set_offset(self._place[1] + 4)
        return self._place[1]

    def set_offset(self, offset: int) -> "_Philox":
        if offset % 4:
            raise RuntimeError("offset must be a multiple of 4")
        return self._move(self.initial_seed(), offset)

    def get_state(self) -> torch.Tensor:
        words = self.initial_seed(), self.get_offset()
        held = b"".join(each.to_bytes(8, "little") for each in words)
        return torch.tensor([*held], dtype=torch.uint8, device="cpu")

    def set_state(self, state: torch.Tensor) -> "_Philox":
        held = bytes(state.tolist())
        return self._move(int.from_bytes(held[:8], "little"), int.from_bytes(held[8:], "little"))


class _GeneratorType(type):
    """torch.Generator, whose instances all draw on the CPU."""

    def __call__(cls, device: Any = "cpu") -> torch.Generator:
        return _Real() if torch.device(device).type == "cpu" else _Philox()

    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, _Real)


def install() -> None:
    default = _Philox()
    vars(torch.cuda).update(
        default_generators=(default,),
        manual_seed=default.manual_seed,
        manual_seed_all=default.manual_seed,
        initial_seed=default.initial_seed,
        # Tensors on the device are drawn by the host's generator.
        get_rng_state=lambda device=None: torch.get_rng_state(),
        set_rng_state=lambda state, device=None: torch.set_rng_state(state),
    )
    vars(torch)["Generator"] = _GeneratorType("Generator", (), {})
