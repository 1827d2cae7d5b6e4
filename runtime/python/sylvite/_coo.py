"""The operations on sparse tensors in coordinate form."""

# The compiled functions return whatever kind of array they are given, so their stubs say Any.
# mypy: disable-error-code="no-any-return"

import operator
import sys
from collections.abc import Sequence
from typing import Any, Literal, TypeVar

import numpy as np

from sylvite import _native
from sylvite._types import _Array


class Columns(tuple[Any, ...]):
    """Separate arrays of the same length, in place of ``indices`` or of ``values``.

    None is copied, and their types may differ. A result for them is a `Columns` too, which unpacks
    like a tuple::

        (row, col), data = coo_coalesce(Columns(matrix.row, matrix.col), matrix.data)
    """

    __slots__: tuple[str, ...] = ()

    def __new__(cls, *columns: _Array) -> "Columns":
        """Group one array or more."""
        if not columns:
            raise ValueError("Columns has no arrays, but must have at least one")
        return super().__new__(cls, columns)

    def __getnewargs__(self) -> tuple[Any, ...]:
        return tuple(self)

    def __repr__(self) -> str:
        return f"Columns({', '.join(map(repr, self))})"


Columns.__module__ = "sylvite"

_Indices = _Array | Columns
_IndicesT = TypeVar("_IndicesT", bound=_Indices)
_ValuesT = TypeVar("_ValuesT", bound=_Indices | None)
_Reduce = Literal["sum", "mean", "min", "max", "first", "last"]
_Arrays = tuple[Any, ...]


def _listed(argument: Any) -> _Arrays:
    return argument if isinstance(argument, Columns) else (argument,)


def _listed_values(values: Any) -> _Arrays:
    return () if values is None else _listed(values)


def _plain(name: str, given: _Arrays, reduce: str = "sum", written: bool = False) -> _Arrays:
    """Each as an ndarray or a PyTorch tensor."""
    return tuple(
        _native.coo_array(name if len(given) == 1 else f"{name}[{i}]", array, reduce, written)
        for i, array in enumerate(given)
    )


def _library(array: Any) -> Any:
    return np if isinstance(array, np.ndarray) else sys.modules["torch"]


def _empty_like(arrays: _Arrays) -> _Arrays:
    # NumPy would make a broadcast axis the innermost, and so scatter each row.
    return tuple(
        np.empty_like(array, order="C" if 0 in array.strides else "K", subok=False)
        if isinstance(array, np.ndarray)
        else _library(array).empty_like(array)
        for array in arrays
    )


def _vector(like: Any, length: int, wide: bool = True) -> Any:
    library = _library(like)
    dtype = library.int64 if wide else library.int32
    return np.empty(length, dtype) if library is np else like.new_empty(length, dtype=dtype)


def _count(indices: _Arrays) -> int:
    return len(indices[0]) if indices[0].ndim else 0


def _needs_int64(indices: _Arrays) -> bool:
    return any(array.itemsize >= 4 and array.dtype != _library(array).int32 for array in indices)


def _trimmed(result: Any, count: int) -> Any:
    """The first rows of a new array, without holding on to most of it for nothing."""
    rows = result[:count]
    if 2 * count >= len(result):
        return rows
    return rows.copy("K") if isinstance(rows, np.ndarray) else rows.clone()


def _grouped_like(argument: Any, arrays: Sequence[Any]) -> Any:
    return Columns(*arrays) if isinstance(argument, Columns) else arrays[0] if arrays else None


def _results(argument: Any, arrays: _Arrays, count: int) -> Any:
    return _grouped_like(argument, [_trimmed(array, count) for array in arrays])


def _extent(name: str, value: Any) -> int:
    try:
        extent = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} is {value!r}, but must be an integer") from None
    if not 0 <= extent < 2**63 - 1:
        raise ValueError(f"{name} is {value!r}, but must be from 0 to 2**63 - 2")
    return extent


def coo_sort(
    indices: _Indices,
    values: _Indices | None,
    *,
    order: Sequence[int] | None = None,
    stable: bool = False,
) -> None:
    """Sort a sparse tensor's entries in place, lexicographically. Duplicates are kept.

    Args:
        indices: (nnz, rank) or (nnz,), of any integer type, or `Columns`. PyTorch's layout is
            ``indices.T``.
        values: nnz rows of any type and width, `Columns` of such arrays, or None.
        order: The modes, most significant first. By default the first mode comes first.
        stable: Keep the order of equal indices.
    """
    _native.coo_sort(_listed(indices), _listed_values(values), order, stable)


def coo_coalesce(
    indices: _IndicesT,
    values: _ValuesT,
    *,
    order: Sequence[int] | None = None,
    reduce: _Reduce = "sum",
    copy: bool = False,
) -> tuple[_IndicesT, _ValuesT]:
    """Sort as `coo_sort` does, and combine the values of equal indices. Returns both, shortened.

    Args:
        indices: As in `coo_sort`.
        values: As in `coo_sort`.
        order: As in `coo_sort`.
        reduce: "sum" is exact for floats, wraps for integers and is a logical or for booleans.
            "mean" is for floats. In "min" and "max" a NaN wins. "first" and "last" follow the
            input's order, and take values of any type.
        copy: Leave the arguments as they are. Otherwise the results are views of their first rows,
            and their other rows are left over from the work.
    """
    keys = _plain("indices", _listed(indices), written=not copy)
    terms = _plain("values", _listed_values(values), reduce, written=not copy)
    if copy:
        rows, reduced = _empty_like(keys), _empty_like(terms)
        nnz = _native.coo_coalesce(keys, terms, rows, reduced, order, reduce)
        return _results(indices, rows, nnz), _results(values, reduced, nnz)
    nnz = _native.coo_coalesce(keys, terms, None, None, order, reduce)
    return (
        _grouped_like(indices, [array[:nnz] for array in keys]),
        _grouped_like(values, [array[:nnz] for array in terms]),
    )


def coo_is_sorted(
    indices: _Indices, *, order: Sequence[int] | None = None, unique: bool = False
) -> bool:
    """Whether the indices are in `coo_sort`'s order and, if ``unique``, all different."""
    return _native.coo_is_sorted(_listed(indices), order, unique)


def coo_argsort(indices: _Indices, *, order: Sequence[int] | None = None) -> Any:
    """The stable permutation that sorts the indices, as int64. They stay as they are."""
    keys = _plain("indices", _listed(indices))
    permutation = _vector(keys[0], _count(keys))
    _native.coo_argsort(keys, (permutation,), order)
    return permutation


def coo_unique(
    indices: _Indices,
    *,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
) -> Any:
    """The distinct rows in order, as ``np.unique(indices, axis=0)``. The indices stay as they are.

    With any of the keywords the result is a tuple: the rows, then these int64 vectors in order.

    Args:
        indices: As in `coo_sort`.
        return_index: For each distinct row, the first entry that has it.
        return_inverse: For each entry, the number of its distinct row.
        return_counts: For each distinct row, how many entries have it.
    """
    keys = _plain("indices", _listed(indices))
    rows = _empty_like(keys)
    index, inverse, counts = (
        (_vector(keys[0], _count(keys)),) if wanted else ()
        for wanted in (return_index, return_inverse, return_counts)
    )
    found = _native.coo_unique(keys, rows, index, inverse, counts)
    vectors = (
        [_trimmed(v, found) for v in index] + [*inverse] + [_trimmed(v, found) for v in counts]
    )
    unique = _results(indices, rows, found)
    return (unique, *vectors) if vectors else unique


def coo_to_csr(
    indices: _Indices, values: _ValuesT, shape: Sequence[int]
) -> tuple[_ValuesT, Any, Any]:
    """A matrix's ``(data, columns, pointers)``, with sorted columns and duplicates summed.

    The arguments stay as they are, and an index outside ``shape`` is refused. ``columns`` and
    ``pointers`` are int32 if that holds the indices' type, the shape and the count, or else int64.
    """
    if not hasattr(shape, "__len__") or len(shape) != 2:
        raise ValueError(f"shape is {shape!r}, but must be a pair: the rows and the columns")
    extents = [_extent(f"shape[{axis}]", extent) for axis, extent in enumerate(shape)]
    keys, terms = _plain("indices", _listed(indices)), _plain("values", _listed_values(values))
    count = _count(keys)
    wide = _needs_int64(keys) or max(count, *extents) >= 2**31
    data = _empty_like(terms)
    columns, pointers = _vector(keys[0], count, wide), _vector(keys[0], extents[0] + 1, wide)
    nnz = _native.coo_to_csr(keys, terms, extents, data, (columns, pointers))
    return _results(values, data, nnz), _trimmed(columns, nnz), pointers


def coo_row_pointers(
    indices: _Indices, rows: int, *, order: Sequence[int] | None = None, out: _Array | None = None
) -> Any:
    """The ``rows + 1`` CSR row pointers of sorted indices.

    Entry r counts the entries whose most significant mode is below r. Without ``out`` they are
    int32 if that holds the indices' type and the count, or else int64.
    """
    length = _extent("rows", rows) + 1
    keys = _plain("indices", _listed(indices))
    if out is None:
        out = _vector(keys[0], length, _needs_int64(keys) or _count(keys) >= 2**31)
    _native.coo_row_pointers(keys, length, order, (out,))
    return out
