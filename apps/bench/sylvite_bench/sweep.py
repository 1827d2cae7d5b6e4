"""Rows of random shapes, layouts and types, which look for cliffs beside a copy."""

import functools
import math
import random
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from . import data, references
from .data import Array
from .model import Row, Work, within_copy

LEAST_BYTES, MOST_BYTES = 64 << 10, 4 << 20
FLOATS = ["f16", "bf16", "f32", "f64"]
KINDS = {
    "shuffle": ["u8", *FLOATS],
    "normalize": FLOATS,
    "rms_norm": FLOATS,
    "sqsum": FLOATS,
    "to_bf16": ["f16", "f32", "f64"],
    "from_bf16": ["bf16"],
}
EXTENTS = [2, 3, 4, 5, 7, 8, 12, 16, 28, 30, 49, 64, 75, 96, 128, 250, 576, 1000, 4096]
LAYOUTS = ["dense", "dense", "permuted", "padded", "strided", "reversed", "broadcast"]


class Case(NamedTuple):
    operation: str
    shape: list[int]
    kind: str
    layout: str
    axis: int  # The one that the layout is about; a permutation makes it the innermost.
    options: dict[str, Any]


def _input(case: Case) -> Array:
    dtype, axis, extent = data.DTYPES[case.kind], case.axis, case.shape[case.axis]
    if case.layout == "permuted":
        others = [n for place, n in enumerate(case.shape) if place != axis]
        return np.moveaxis(data.random([*others, extent], dtype), -1, axis)
    stored, taken = {
        "padded": (extent + 1, slice(extent)),
        "strided": (2 * extent, slice(None, None, 2)),
        "reversed": (extent, slice(None, None, -1)),
        "broadcast": (1, slice(None)),
    }.get(case.layout, (extent, slice(None)))
    whole = data.random([*case.shape[:axis], stored, *case.shape[axis + 1 :]], dtype)
    return np.broadcast_to(whole[(slice(None),) * axis + (taken,)], case.shape)


def _prepare(case: Case) -> Work:
    x = _input(case)
    inputs: list[Array | None] = [x, None] if case.operation == "rms_norm" else [x]
    dtype, shape = x.dtype, list(case.shape)
    if case.operation == "sqsum":
        dtype = data.DTYPES["f64" if case.kind == "f64" else "f32"]
        for axis, stride in enumerate(case.options["stride"], -len(case.options["stride"])):
            shape[axis] = -(-shape[axis] // stride)
    dtype = {"to_bf16": data.BF16, "from_bf16": data.DTYPES["f32"]}.get(case.operation, dtype)
    out = data.ordered(shape, dtype, x.strides) if case.layout == "permuted" else None
    out = data.empty(shape, dtype) if out is None else out
    return references.work(case.operation, inputs, out, **case.options)


def _options(operation: str, shape: list[int], draw: random.Random) -> dict[str, Any]:
    axis = draw.randrange(len(shape))
    if operation == "shuffle":
        divisors = [n for n in range(2, min(shape[axis], 16) + 1) if shape[axis] % n == 0]
        return {"axis": axis, "groups": draw.choice(divisors)}
    if operation == "sqsum":
        window = [draw.choice([2, 3, 4, 5, 25]) for _ in range(draw.randint(1, 2))]
        return {"window": window, "stride": draw.choice([window, [1] * len(window)])}
    if operation in ("normalize", "rms_norm"):
        axes = tuple(sorted({axis, draw.choice([axis, axis, draw.randrange(len(shape))])}))
        return {"axis": axes} | ({"eps": 1e-6} if operation == "rms_norm" else {})
    return {}


def _case(draw: random.Random) -> Case:
    operation = draw.choice(list(KINDS))
    kind, shape = draw.choice(KINDS[operation]), [1]
    while not LEAST_BYTES <= math.prod(shape) * data.DTYPES[kind].itemsize <= MOST_BYTES:
        shape = draw.choices(EXTENTS, k=draw.randint(2, 4))
    layout, axis = draw.choice(LAYOUTS), draw.randrange(len(shape))
    return Case(operation, shape, kind, layout, axis, _options(operation, shape, draw))


def rows(count: int) -> Iterator[Row]:
    """A case depends only on its number, so a filter runs it again."""
    for number in range(count):
        case = _case(random.Random(number))
        layout = case.layout if case.layout == "dense" else f"{case.layout}{case.axis}"
        options = (
            name + data.shape_name(np.atleast_1d(value).tolist())
            for name, value in case.options.items()
            if name != "eps"
        )
        parts = [str(number), case.operation, data.shape_name(case.shape), layout, *options]
        name = "/".join(["sweep", *parts, case.kind])
        yield Row(name, functools.partial(_prepare, case), [within_copy(5, threads=1)])
