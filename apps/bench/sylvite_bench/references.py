"""Any call of the common operations, beside a copy of the cache lines that it touches."""

from collections.abc import Callable
from typing import Any

import numpy as np

from . import data, operations
from .data import BF16, Array
from .model import Contender, Work

CACHE_LINE = 64


def _shuffle(x: Array, axis: int, groups: int) -> Array:
    return x.take(np.arange(x.shape[axis]).reshape(groups, -1).T.ravel(), axis)


def _normalize(x: Array, axis: int | tuple[int, ...]) -> Array:
    return np.asarray(x / np.sqrt(np.sum(x**2, axis, keepdims=True)))


def _rms_norm(x: Array, _: None, axis: int | tuple[int, ...], eps: float) -> Array:
    return np.asarray(x / np.sqrt(np.mean(x**2, axis, keepdims=True) + eps))


def _sqsum(x: Array, window: list[int], stride: list[int]) -> Array:
    sums = x**2
    for axis in range(-len(window), 0):
        sums = data.window_sums(sums, axis, window[axis], stride[axis], 0)
    return sums


# Each takes the inputs in f64, and the options.
REFERENCES: dict[str, Callable[..., Array]] = {
    "shuffle": _shuffle,
    "normalize": _normalize,
    "rms_norm": _rms_norm,
    "sqsum": _sqsum,
    "pow": np.power,
    "to_bf16": np.positive,
    "add_to_bf16": np.add,
    "from_bf16": np.positive,
}


def touched_bytes(array: Array) -> int:
    """Of the cache lines that hold its elements."""
    offsets = np.array(array.ctypes.data)
    for extent, stride in zip(array.shape, array.strides, strict=True):
        offsets = np.add.outer(offsets, np.arange(extent if stride else 1) * stride)
    lines = (offsets.ravel() // CACHE_LINE) - offsets.min() // CACHE_LINE
    return CACHE_LINE * int(np.count_nonzero(np.bincount(lines)))


def work(
    operation: str,
    inputs: list[Array | None],
    out: Array,
    peers: dict[str, Contender] | None = None,
    **options: Any,
) -> Work:
    """No result may be zero, as errors are relative."""
    wide = [None if array is None else array.astype(np.float64) for array in inputs]
    expected = REFERENCES[operation](*wide, **options)
    rounding = 2.0**-8 if out.dtype == BF16 else 2.0**-11 if out.dtype == np.float16 else 0
    # Below f16's normal numbers, its steps no longer shrink.
    scale = np.maximum(np.abs(expected), 2.0**-14 if out.dtype == np.float16 else 1e-30)
    tolerance = 0 if operation == "shuffle" else 4e-6 + 1.02 * rounding
    return Work(
        elements=max(array.size for array in [*inputs, out] if array is not None),
        bytes_moved=sum(touched_bytes(array) for array in [*inputs, out] if array is not None),
        sylvite=operations.contender(operation, *inputs, out, **options),
        peers=peers or {},
        error=lambda got: float(np.max(np.abs(got.astype(np.float64) - expected) / scale)),
        tolerance=tolerance,
        peer_tolerance=8 * tolerance,
        out=out,
    )
