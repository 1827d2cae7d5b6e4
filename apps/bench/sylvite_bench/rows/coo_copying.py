"""The COO operations that leave their inputs as they are: unique rows, argsort and CSR."""

import ctypes
import functools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from .. import native, peers
from ..data import Array
from ..model import Contender, Row, Runner, Setup, Target, Work
from .coo import EXTENT, packed

COUNT = 10**7

_TensorPointer = ctypes.POINTER(native.Tensor)


class _Columns(ctypes.Structure):
    _fields_ = (("tensors", _TensorPointer), ("count", ctypes.c_int32))


class _UniqueOutputs(ctypes.Structure):
    _fields_ = (
        ("rows", _Columns),
        ("index", _TensorPointer),
        ("inverse", _TensorPointer),
        ("counts", _TensorPointer),
    )


class _Csr(ctypes.Structure):
    _fields_ = (
        ("shape", ctypes.c_int64 * 2),
        ("data", _Columns),
        ("columns", _TensorPointer),
        ("pointers", _TensorPointer),
    )


def _columns(*arrays: Array) -> _Columns:
    """It does not keep the arrays alive."""
    return _Columns((native.Tensor * len(arrays))(*map(native.view, arrays)), len(arrays))


def _pointer(array: Array) -> Any:
    return ctypes.pointer(native.view(array))


def _returning(call: Callable[[], Any]) -> Contender:
    """A peer that allocates its result."""

    def contender(_: Setup) -> Runner:
        latest = [None]
        return peers.python(lambda: latest.__setitem__(0, call()), lambda: latest[0])

    return contender


def _rises(keys: Array) -> bool:
    return bool(np.all(keys[1:] > keys[:-1]))


def _prepare_unique(extent: int) -> Work:
    indices = np.random.default_rng(0).integers(0, extent, (COUNT, 3))
    rows, inverse, found = np.empty_like(indices), np.empty(COUNT, np.int64), ctypes.c_int64()

    def sylvite(setup: Setup) -> Runner:
        out = _UniqueOutputs(rows=_columns(rows), inverse=_pointer(inverse))
        call = native.Call("sylvite_coo_unique", setup.context, _columns(indices), out, found, None)
        return Runner(call, lambda: (rows[: found.value], inverse))

    def by_hand() -> tuple[Array, Array]:
        keys, numbers = np.unique(packed(indices, extent), return_inverse=True)
        return np.stack(np.unravel_index(keys, (extent,) * 3), axis=1), numbers

    def error(result: tuple[Array, Array]) -> float:
        keys = packed(result[0], extent)
        all_used = np.bincount(result[1], minlength=len(keys)).min() > 0
        restores = np.array_equal(keys[result[1]], packed(indices, extent))
        return float(not (_rises(keys) and all_used and restores))

    rivals = {
        "NumPy": _returning(lambda: np.unique(indices, axis=0, return_inverse=True)),
        "Packed": _returning(by_hand),
    }
    return Work(COUNT, 0, sylvite, rivals, error)


def _prepare_argsort(rank: int) -> Work:
    indices = np.random.default_rng(0).integers(0, EXTENT, (rank, COUNT)).T
    out = np.empty(COUNT, np.int64)

    def sylvite(setup: Setup) -> Runner:
        arguments = setup.context, _columns(indices), native.view(out), None
        return native.runner("sylvite_coo_argsort", *arguments, result=lambda: out)

    def error(order: Array) -> float:
        steps = np.diff(packed(indices)[order])
        stable = (steps > 0) | ((steps == 0) & (np.diff(order) > 0))
        return float(order.min() < 0 or not stable.all())

    rivals = {"NumPy": _returning(lambda: np.lexsort(indices.T[::-1]))}
    return Work(COUNT, 0, sylvite, rivals, error)


def _prepare_csr(index_type: str) -> Work:
    generator = np.random.default_rng(0)
    row, col = generator.integers(0, EXTENT, (2, COUNT)).astype(index_type)
    values = generator.random(COUNT, np.float32)
    cells, runs = np.unique(row.astype(np.int64) * EXTENT + col, return_inverse=True)
    sums = np.bincount(runs, values)
    data, columns, pointers = (
        np.empty_like(values),
        np.empty_like(col),
        np.empty(EXTENT + 1, col.dtype),
    )
    nnz = ctypes.c_int64()

    def sylvite(setup: Setup) -> Runner:
        out = _Csr((EXTENT, EXTENT), _columns(data), _pointer(columns), _pointer(pointers))
        arguments = setup.context, _columns(row, col), _columns(values), out, nnz, None
        call = native.Call("sylvite_coo_to_csr", *arguments)
        return Runner(call, lambda: (data[: nnz.value], columns[: nnz.value], pointers))

    def scipy(setup: Setup) -> Runner:
        matrix = peers.module("scipy.sparse").coo_array((values, (row, col)), (EXTENT, EXTENT))

        def convert() -> tuple[Array, Array, Array]:
            csr = matrix.tocsr()
            return csr.data, csr.indices, csr.indptr

        return _returning(convert)(setup)

    def error(result: tuple[Array, Array, Array]) -> float:
        rows = np.repeat(np.arange(EXTENT), np.diff(result[2]))
        if len(rows) != len(result[1]) or not np.array_equal(rows * EXTENT + result[1], cells):
            return np.inf
        return float(np.max(np.abs(result[0] - sums)))

    return Work(COUNT, 0, sylvite, {"SciPy": scipy}, error, tolerance=1e-6, peer_tolerance=1e-6)


def rows() -> Iterator[Row]:
    for name, extent in [("uniform", EXTENT), ("voxels", 128)]:
        targets = [Target("NumPy", 20, threads=1), Target("Packed", 2, threads=1)]
        yield Row(
            f"coo/unique/{COUNT}x3/{name}", functools.partial(_prepare_unique, extent), targets
        )
    for rank in (2, 3):
        prepare = functools.partial(_prepare_argsort, rank)
        yield Row(f"coo/argsort/{COUNT}x{rank}", prepare, [Target("NumPy", 5, threads=1)])
    for name, index_type in [("i32", "int32"), ("i64", "int64")]:
        targets = [Target("SciPy", 1.5, threads=1), Target("SciPy", 10, threads=16)]
        yield Row(
            f"coo/to_csr/{COUNT}x2/{name}", functools.partial(_prepare_csr, index_type), targets
        )
