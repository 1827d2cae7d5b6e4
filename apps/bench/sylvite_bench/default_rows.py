"""A row beside a copy for each operation that has none of its own, from its signature."""

import functools
from collections.abc import Collection, Iterator

import numpy as np

from . import data, native, operations
from .data import Array
from .model import Row, Setup, Work
from .operations import Kind, Operand, Shape

SHAPE = (4, 64, 16, 256)
F32 = 11  # As a sylvite_dtype.
BASELINE_ISA = 1


def _input(operand: Operand, seed: int) -> Array | None:
    if operand.field:
        return None
    lowest = (operand.types & -operand.types).bit_length() - 1
    dtype = native.DTYPES[(F32 if operand.types >> F32 & 1 else lowest) - 1]
    shapes = {
        Shape.OVER_AXES: SHAPE[-1:],
        Shape.ALONG_AXIS: SHAPE[1:2],
        Shape.PER_ROW: (*SHAPE[:-1], 1),
    }
    values = np.abs(
        data.random(shapes.get(Shape(operand.shape), SHAPE), data.DTYPES["f32"], seed=seed)
    )
    return data.aligned((values + 1).astype(dtype))


def _prepare(name: str) -> Work:
    """Nothing here knows the operation, so results are held against the lowest CPU variant's."""
    signature = operations.signatures()[name]
    counts = (Kind.INTEGER, Kind.LIST)
    options = {o.name: 2 for o in signature.options.values() if o.required and o.kind in counts}
    if "axis" in signature.options and "size" not in signature.options:
        options["axis"] = -1
    operands = [operand for operand in signature.operands if not operand.is_output]
    inputs = [_input(operand, seed) for seed, operand in enumerate(operands)]
    outputs = operations.outputs(name, *inputs, **options)
    arrays = [array for array in inputs if array is not None] + outputs
    sylvite = operations.contender(name, *arrays, **options)
    sylvite(Setup(1, native.context(1, BASELINE_ISA))).repeat(1)
    expected = data.bits(outputs[0]).copy()
    return Work(
        elements=arrays[0].size,
        bytes_moved=sum(array.nbytes for array in arrays),
        sylvite=sylvite,
        peers={},
        error=lambda got: float(np.count_nonzero(data.bits(got) != expected)),
        out=outputs[0],
    )


def rows(covered: Collection[str]) -> Iterator[Row]:
    for name, signature in operations.signatures().items():
        if name not in covered and not signature.unlisted:
            yield Row(f"{name}/{data.shape_name(SHAPE)}", functools.partial(_prepare, name))
