"""`sylvite.torch.coalesce`."""

from typing import Any

import torch

from sylvite import _native
from sylvite._coo import coo_coalesce


def _coalesced(t: torch.Tensor) -> torch.Tensor:
    indices, values = t._indices(), t._values()
    if t.sparse_dim() == 0:
        _, values = coo_coalesce(indices.new_zeros(len(values)), values, copy=True)
        indices = indices.new_empty(0, len(values))
    else:
        rows, values = coo_coalesce(indices.T, values, copy=True)
        indices = rows.T
    # Some of PyTorch's sparse operators take contiguous parts for granted.
    return torch.sparse_coo_tensor(
        indices.contiguous(),
        values.contiguous(),
        t.shape,
        device=t.device,
        check_invariants=False,
        is_coalesced=True,
    )


class _Coalesce(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, t: torch.Tensor) -> torch.Tensor:
        return _coalesced(t.detach())

    @staticmethod
    def backward(ctx: Any, grad: torch.Tensor) -> torch.Tensor:
        return grad  # The tensor's value does not change, only how it is stored.


def coalesce(t: torch.Tensor) -> torch.Tensor:
    """``t.coalesce()`` for a sparse COO tensor on the CPU, with exact sums and a gradient.

    ``t`` stays as it is, and is returned itself if it is coalesced already.
    """
    if not isinstance(t, torch.Tensor) or t.layout != torch.sparse_coo:
        found = f"has layout {t.layout}" if isinstance(t, torch.Tensor) else f"is a {type(t)}"
        raise TypeError(f"t {found}, but must be a tensor of layout torch.sparse_coo")
    # Refuses a tracer, which would take the branch below for a constant.
    _native.coo_array("t", t._indices(), "sum", False)
    if t.is_coalesced():
        return t
    return _Coalesce.apply(t)  # type: ignore[no-any-return]


coalesce.__module__ = "sylvite.torch"
