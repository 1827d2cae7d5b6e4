"""The block formats, whose types and shapes follow from ``format``."""

import operator
from collections.abc import Sequence
from typing import Any, Literal

import ml_dtypes
import numpy as np

from sylvite._functions import built_in
from sylvite._types import _Array, _ArrayT, _Device, _DType

_Format = Literal["fp8", "mxfp8", "mxfp4"]
_Block = int | Sequence[int] | None

_quantize = built_in.make("quantize")
_dequantize = built_in.make("dequantize")


def _sides(block: _Block, format: str) -> dict[str, Any]:
    if block is None:
        return {}
    if isinstance(block, Sequence):
        sides = tuple(map(operator.index, block))
    else:
        sides = (operator.index(block) if format == "fp8" else 1, operator.index(block))
    if len(sides) != 2 or 0 in sides:
        raise ValueError(f"block is {block!r}, but must be two sides, each positive or -1")
    return {"block_rows": sides[0], "block_columns": sides[1]}


def quantize(
    x: _ArrayT,
    format: _Format,
    *,
    block: _Block = None,
    rounding: Literal["nearest", "truncate", "stochastic"] = "nearest",
    seed: int | None = None,
    out: tuple[_ArrayT | None, _ArrayT | None] | None = None,
    device: _Device = "cpu",
) -> tuple[_ArrayT, _ArrayT]:
    """Each element over its block's scale, rounded and saturated. Returns (data, scales).

    A block that holds a NaN or an infinity gets a NaN scale, which is 255 as a uint8.

    Args:
        format: 'fp8' gives float8_e4m3fn, and a float32 scale for each block of the last two axes.
            'mxfp8' and 'mxfp4' give a uint8 exponent for each 32 elements of the last axis, and
            float8_e4m3fn, or uint8 that hold two e2m1 each.
        block: For 'fp8', the rows and columns of a block: (128, 128) by default, and -1 for a
            whole axis.
        seed: Stochastic rounding needs it.
        out: For each result, an array to write into and return, or None.
    """
    results: tuple[_ArrayT, _ArrayT] = _quantize(
        x,
        format=format,
        **_sides(block, format),
        rounding=rounding,
        seed=seed,
        dtype=np.uint8 if format == "mxfp4" else ml_dtypes.float8_e4m3fn,
        scales_dtype=np.float32 if format == "fp8" else np.uint8,
        out=out,
        device=device,
    )
    return results


def dequantize(
    data: _ArrayT,
    scales: _Array,
    format: _Format,
    *,
    block: _Block = None,
    dtype: _DType = np.float32,
    out: _ArrayT | None = None,
    device: _Device = "cpu",
) -> _ArrayT:
    """Each element times its block's scale, in float32, and then as ``dtype``.

    ``format`` and ``block`` are those given to `quantize`.
    """
    result: _ArrayT = _dequantize(
        data, scales, format=format, **_sides(block, format), dtype=dtype, out=out, device=device
    )
    return result
