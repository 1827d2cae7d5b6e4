"""Sylvite's functions as registered PyTorch operators, for autograd and the tracers."""

from typing import Any

import torch

import sylvite
from sylvite._operators import register
from sylvite._sparse_tensors import coalesce

__all__ = ["ChannelShuffle", "coalesce", "lrn", "normalize", "shuffle"]


def _unshuffle(grad: torch.Tensor, *, backward: bool, **options: Any) -> torch.Tensor:
    """A permutation's transpose is its inverse."""
    return shuffle(grad, backward=not backward, **options)


shuffle = register(sylvite.shuffle, gradient=_unshuffle, linear=True)
normalize = register(sylvite.normalize)
lrn = register(sylvite.lrn)


class ChannelShuffle(torch.nn.Module):
    """A replacement for `torch.nn.ChannelShuffle` on CPU tensors."""

    def __init__(self, groups: int) -> None:
        super().__init__()
        self.groups = groups

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        """Shuffle axis 1."""
        return shuffle(x, groups=self.groups)

    def extra_repr(self) -> str:
        """The parameters, for printing a model."""
        return f"groups={self.groups}"
