"""Random arrays in awkward memory layouts."""

import ml_dtypes
import numpy as np
from optional import torch

BF16 = np.dtype(ml_dtypes.bfloat16)
FLOATS = [np.dtype(np.float16), BF16, np.dtype(np.float32), np.dtype(np.float64)]


def random_shape(rng, least_rank=1, most_rank=4, longest=9):
    rank = rng.integers(least_rank, most_rank + 1)
    return tuple(int(extent) for extent in rng.integers(1, longest + 1, rank))


def scattered(rng, array, reverse=True):
    """The same values with the axes in a random memory order, some padded, stepped or reversed."""
    order = rng.permutation(array.ndim)
    steps = rng.choice([1, 1, 1, 2, -1] if reverse else [1, 1, 1, 2], array.ndim)
    extents = [array.shape[axis] for axis in order]
    spans = [extent * abs(step) for extent, step in zip(extents, steps, strict=True)]
    memory = np.zeros([span + rng.integers(2) for span in spans], array.dtype)
    view = memory[tuple(slice(span) for span in spans)]
    view = view[tuple(slice(None, None, step) for step in steps)].transpose(np.argsort(order))
    view[...] = array
    return view


def random_floats(rng, shape, dtype, reverse=True):
    return scattered(rng, rng.standard_normal(shape).astype(dtype), reverse)


def as_torch(array):
    """Shares the memory."""
    if array.dtype == BF16:
        return torch.from_numpy(array.view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(array)


def exact(array):
    """A dense float64 tensor with the same values, for references."""
    return torch.from_numpy(array.astype(np.float64, order="C"))


def assert_close(result, expected, tolerance):
    """Within a relative tolerance, plus one rounding to the result's type."""
    limits = ml_dtypes.finfo(result.dtype)
    np.testing.assert_allclose(
        result.astype(np.float64),
        np.asarray(expected),
        rtol=(1e-13 if result.dtype == np.float64 else tolerance) + float(limits.eps) / 2,
        atol=float(limits.smallest_subnormal),
        strict=True,
    )


def assert_same_bits(result, expected):
    assert (result.dtype, result.shape) == (expected.dtype, expected.shape)
    assert result.tobytes() == expected.tobytes()
