"""Channel shuffle as a differentiable PyTorch operation."""

from typing import Any

import torch

import sylvite

__all__ = ["ChannelShuffle", "shuffle"]


class _Shuffle(torch.autograd.Function):
    """A permutation is linear, and its transpose is its inverse."""

    @staticmethod
    def forward(
        x: torch.Tensor, axis: int, groups: int | None, group_size: int | None, backward: bool
    ) -> torch.Tensor:
        return sylvite.shuffle(
            x, axis=axis, groups=groups, group_size=group_size, backward=backward
        )

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: torch.Tensor) -> None:
        ctx.parameters = inputs[1:]

    @staticmethod
    def backward(ctx: Any, *gradients: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        axis, groups, group_size, backward = ctx.parameters
        return _apply(gradients[0], axis, groups, group_size, not backward), None, None, None, None

    @staticmethod
    def jvp(ctx: Any, *tangents: torch.Tensor) -> torch.Tensor:
        return _apply(tangents[0], *ctx.parameters)

    @staticmethod
    def vmap(info: Any, in_dims: tuple[int, ...], *inputs: Any) -> tuple[torch.Tensor, int]:
        x, axis, *rest = inputs
        rank = x.ndim - 1
        if not -rank <= axis < rank:
            raise ValueError(f"axis is {axis}, but must be from {-rank} to {rank - 1}")
        return _apply(x.movedim(in_dims[0], 0), axis % rank + 1, *rest), 0


def _apply(x: torch.Tensor, *parameters: Any) -> torch.Tensor:
    result: torch.Tensor = _Shuffle.apply(x, *parameters)
    return result


def shuffle(
    x: torch.Tensor,
    *,
    axis: int = 1,
    groups: int | None = None,
    group_size: int | None = None,
    backward: bool = False,
) -> torch.Tensor:
    """`sylvite.shuffle` with reverse and forward derivatives of any order, and `torch.vmap`."""
    return _apply(x, axis, groups, group_size, backward)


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
