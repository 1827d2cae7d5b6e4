"""The operations on sparse tensors in coordinate form."""

# The compiled functions return whatever kind of array they are given, so their stubs say Any.
# mypy: disable-error-code="no-any-return"

from collections.abc import Sequence
from typing import TypeVar

from sylvite import _native
from sylvite._types import _Array, _ArrayT

_ValuesT = TypeVar("_ValuesT", bound=_Array | None)


def coo_sort(
    indices: _Array,
    values: _Array | None,
    *,
    order: Sequence[int] | None = None,
    stable: bool = False,
) -> None:
    """Sort a sparse tensor's entries in place, lexicographically. Duplicates are kept.

    Args:
        indices: (nnz, rank), int32 or int64, with either axis contiguous. PyTorch's layout is
            ``indices.T``.
        values: nnz rows of any type and width, or None.
        order: The modes, most significant first. By default the first mode comes first.
        stable: Keep the order of equal indices.
    """
    _native.coo_sort(indices, values, order, stable)


def coo_coalesce(
    indices: _ArrayT, values: _ValuesT, *, order: Sequence[int] | None = None
) -> tuple[_ArrayT, _ValuesT]:
    """Sort in place as `coo_sort` does, and sum the values of equal indices.

    Floats accumulate in float64. Returns views of the first rows of both arguments.
    """
    nnz = _native.coo_coalesce(indices, values, order)
    return indices[:nnz], values if values is None else values[:nnz]


def coo_is_sorted(
    indices: _Array, *, order: Sequence[int] | None = None, unique: bool = False
) -> bool:
    """Whether the indices are in `coo_sort`'s order and, if ``unique``, all different."""
    return _native.coo_is_sorted(indices, order, unique)


def coo_row_pointers(
    indices: _ArrayT, rows: int, *, order: Sequence[int] | None = None, out: _ArrayT | None = None
) -> _ArrayT:
    """The ``rows + 1`` CSR row pointers of sorted indices, in their type unless ``out`` is given.

    Entry r counts the entries whose most significant mode is below r.
    """
    return _native.coo_row_pointers(indices, rows, order, out)
