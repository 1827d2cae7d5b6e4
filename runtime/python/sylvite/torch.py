"""Sylvite's functions as registered PyTorch operators, for autograd and the tracers."""

from typing import Any

import torch

import sylvite
from sylvite._operators import like, register
from sylvite._sparse_tensors import coalesce

__all__ = [
    "ChannelShuffle",
    "RMSNorm",
    "add_rms_norm",
    "coalesce",
    "lrn",
    "normalize",
    "rms_norm",
    "shuffle",
]

_lrn_backward = register(sylvite.lrn_backward)
_normalize_backward = register(sylvite.normalize_backward)
_rms_norm_backward = register(sylvite.rms_norm_backward, like("x"), like("weight"))


def _unshuffle(grad: torch.Tensor, *, backward: bool, **options: Any) -> torch.Tensor:
    """A permutation's transpose is its inverse."""
    return shuffle(grad, backward=not backward, **options)


def _normalize_gradients(
    grad: torch.Tensor, x: torch.Tensor, scale: torch.Tensor | None, **options: Any
) -> tuple[torch.Tensor, torch.Tensor | None]:
    grad_x = _normalize_backward(grad, x, scale=scale, **options)
    if scale is None or not scale.requires_grad:
        return grad_x, None
    terms = grad * normalize(x.to(torch.promote_types(x.dtype, torch.float32)), **options)
    if scale.numel() != 1:
        terms = terms.movedim(options["scale_axis"], -1)
    return grad_x, terms.sum_to_size(scale.shape).to(scale.dtype)


def _add_rms_norm_gradients(
    grad: torch.Tensor, grad_sum: torch.Tensor, total: torch.Tensor, **arguments: Any
) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor | None]:
    through_norm, grad_weight = _rms_norm_backward(grad, total, **arguments)
    grad_x = through_norm + grad_sum
    return grad_x, grad_x, grad_weight


shuffle = register(sylvite.shuffle, gradient=_unshuffle, linear=True)
normalize = register(sylvite.normalize, gradient=_normalize_gradients)
lrn = register(sylvite.lrn, gradient=_lrn_backward)
rms_norm = register(sylvite.rms_norm, like("x", dtype="dtype"), gradient=_rms_norm_backward)
add_rms_norm = register(
    sylvite.add_rms_norm,
    like("x", dtype="dtype"),
    like("x"),
    gradient=_add_rms_norm_gradients,
    saved=lambda operands, results: {"total": results[1], "weight": operands["weight"]},
)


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


class RMSNorm(torch.nn.RMSNorm):
    """A replacement for `torch.nn.RMSNorm` on CPU tensors, with its constructor and its state."""

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        """Normalise the last axes. ``eps=None`` is the epsilon of the type of arithmetic."""
        rank = len(self.normalized_shape)
        if x.shape[-rank:] != self.normalized_shape:
            raise RuntimeError(
                f"x has shape {tuple(x.shape)}, but must end in {self.normalized_shape}"
            )
        eps = self.eps
        if eps is None:
            eps = torch.finfo(torch.promote_types(x.dtype, torch.float32)).eps
        return rms_norm(x, self.weight, axis=tuple(range(-rank, 0)), eps=eps)
