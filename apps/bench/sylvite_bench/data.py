"""Inputs, outputs and the references' shared arithmetic."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]
Shape = Sequence[int]

BF16: np.dtype[Any] = np.dtype(ml_dtypes.bfloat16)
DTYPES: dict[str, np.dtype[Any]] = {
    "u8": np.dtype(np.uint8),
    "e4m3fn": np.dtype(ml_dtypes.float8_e4m3fn),
    "e5m2": np.dtype(ml_dtypes.float8_e5m2),
    "f16": np.dtype(np.float16),
    "bf16": BF16,
    "f32": np.dtype(np.float32),
    "f64": np.dtype(np.float64),
}

# The relative error of rounding once.
ROUNDING = {"f16": 2.0**-11, "bf16": 2.0**-8, "f32": 0.0}


def shape_name(shape: Shape) -> str:
    return "x".join(map(str, shape))


def empty(shape: Shape, dtype: np.dtype[Any], layout: str = "nchw") -> Array:
    """An array that starts on a page. With "nhwc", axis 1 is innermost in memory."""
    if layout == "nhwc":
        return np.moveaxis(empty((shape[0], *shape[2:], shape[1]), dtype), -1, 1)
    page = 4096
    size = math.prod(shape) * dtype.itemsize
    raw = np.empty(size + page, np.uint8)
    start = -raw.ctypes.data % page
    return raw[start : start + size].view(dtype).reshape(shape)


def ordered(shape: Shape, dtype: DTypeLike, strides: Shape) -> Array:
    """A dense array whose axes lie in memory in the order of `strides`."""
    order = sorted(range(len(shape)), key=lambda axis: -abs(strides[axis]))
    return empty([shape[axis] for axis in order], np.dtype(dtype)).transpose(np.argsort(order))


def like(array: Array) -> Array:
    return ordered(array.shape, array.dtype, array.strides)


def aligned(values: Array) -> Array:
    """A copy that starts on a page."""
    array = empty(values.shape, values.dtype)
    array[...] = values
    return array


def random(shape: Shape, dtype: np.dtype[Any], layout: str = "nchw", seed: int = 0) -> Array:
    """Magnitudes from 0.5 to 4 of either sign, or any bytes. They repeat with a prime period."""
    array = empty(shape, dtype, layout)
    flat = array.ravel("K")
    period = min(flat.size, 1_000_003)
    generator = np.random.default_rng(seed)
    if dtype == np.uint8:
        block = generator.integers(0, 256, period).astype(dtype)
    else:
        signs = generator.choice([-1.0, 1.0], period)
        block = (generator.uniform(0.5, 4, period) * signs).astype(dtype)
    for start in range(0, flat.size, period):
        flat[start : start + period] = block[: flat.size - start]
    return array


def bits(array: Array) -> Array:
    return array.view(f"u{array.itemsize}")


def sampled_indices(x: Array) -> Array:
    """Along axis 0, from its first to its last: of a large x, for a million elements or so."""
    count = min(len(x), max(3, (1 << 20) // x[0].size))
    return np.linspace(0, len(x) - 1, count).astype(np.intp)


def relative_error(x: Array, reference: Callable[[Array], Array]) -> Callable[[Array], float]:
    """Compares an output with `reference` of x in f64, which treats axis 0 as independent."""
    chosen = sampled_indices(x)
    expected = reference(x[chosen].astype(np.float64))
    return lambda out: float(np.max(np.abs(out[chosen].astype(np.float64) / expected - 1)))


def window_sums(x: Array, axis: int, window: int, stride: int, lead: int) -> Array:
    """sqsum without the squaring, along one axis."""
    x = np.moveaxis(x, axis, -1)
    padded = np.pad(x, [(0, 0)] * (x.ndim - 1) + [(lead, window)])
    shifted = [padded[..., i : i + x.shape[-1] : stride] for i in range(window)]
    return np.moveaxis(np.asarray(np.sum(shifted, axis=0)), -1, axis)
