"""What the modes that watch torch's operators share."""

import torch
from torch.utils import _pytree
from torch.utils._python_dispatch import TorchDispatchMode


class Mode(TorchDispatchMode):
    def __init__(self) -> None:
        super().__init__()  # type: ignore[no-untyped-call]

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        """Skipping it begins with importing it, which takes a second or more."""
        return False


def tensors(tree: object) -> list[torch.Tensor]:
    return [leaf for leaf in _pytree.tree_leaves(tree) if isinstance(leaf, torch.Tensor)]
