"""The one dense operation that takes a list of arrays."""

from collections.abc import Sequence

from sylvite import _native
from sylvite._types import _ArrayT, _Device


def concat_shuffle(
    tensors: Sequence[_ArrayT],
    *,
    axis: int = 1,
    groups: int | None = None,
    out: _ArrayT | None = None,
    device: _Device = "cpu",
) -> _ArrayT:
    """Joins arrays along an axis and shuffles the result's channels, in one pass.

    Args:
        tensors: A list or a tuple of arrays of one type of 1, 2, 4 or 8 bytes, and of one shape
            apart from the axis. The result is of the first one's kind, in the largest one's memory
            order.
        axis: The channel axis.
        groups: The number of groups; by default, as many as there are arrays.
        out: An array to write into and return.
        device: Where to compute.
    """
    return _native.concat_shuffle(tensors, axis, groups, out, device)  # type: ignore[no-any-return]
