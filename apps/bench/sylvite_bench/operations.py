"""Sylvite's C functions and options structs, from their signatures."""

import ast
import ctypes
import enum
import functools
import struct
from typing import Any, NamedTuple

from . import data, native
from .data import Array
from .model import Contender, Runner, Setup


class Kind(enum.IntEnum):
    """sylvitek_option_kind."""

    REAL, INTEGER, FLAG, CHOICE, AXIS, AXES, LIST = range(7)


class Shape(enum.IntEnum):
    """sylvitek_shape."""

    WHOLE, BROADCASTS, OVER_AXES, ALONG_AXIS, PER_ROW, PER_WINDOW = range(6)


class Operand(NamedTuple):
    name: str
    is_output: int
    shape: int
    types: int  # A bit for each sylvite_dtype.
    field: int  # If not 0, it is passed in the options.


class Option(NamedTuple):
    name: str
    kind: int
    required: int
    field: int
    count_field: int
    choices: list[str]


class Signature(NamedTuple):
    name: str
    unlisted: int
    address: int
    defaults: int
    options_size: int
    operands: list[Operand]
    options: dict[str, Option]


@functools.cache
def signatures() -> dict[str, Signature]:
    found = {}
    for fields in ast.literal_eval(native.text("bench_signatures")):
        fields["operands"] = [Operand(*operand) for operand in fields["operands"]]
        fields["options"] = {option[0]: Option(*option) for option in fields["options"]}
        found[fields["name"]] = Signature(**fields)
    return found


def options(operation: str, **given: Any) -> Any:
    """The options struct, given Python's keywords; None if the operation has none."""
    signature = signatures()[operation]
    if not signature.options_size:
        return None
    made = (ctypes.c_int64 * -(-signature.options_size // 8))()
    ctypes.memmove(made, signature.defaults, signature.options_size)
    for name, value in given.items():
        option = signature.options[name]
        values = list(value) if isinstance(value, list | tuple) else [value]
        if option.count_field:
            struct.pack_into("i", made, option.count_field, len(values))
        code = {Kind.REAL: "d", Kind.INTEGER: "q", Kind.LIST: "q"}.get(Kind(option.kind), "i")
        numbers = [option.choices.index(value)] if option.choices else values
        struct.pack_into(code * len(numbers), made, option.field, *numbers)
    return made


def contender(operation: str, *arrays: Array | None, **given: Any) -> Contender:
    """Calls sylvite_OPERATION on its inputs and outputs."""
    views = [None if array is None else native.view(array) for array in arrays]
    made = options(operation, **given)
    return lambda setup: native.runner(f"sylvite_{operation}", setup.context, *views, made)


def run_once(sylvite: Contender) -> None:
    sylvite(Setup(1, native.context(1))).repeat(1)


def in_place(operation: str, x: Array, *further: Array | None, **given: Any) -> Contender:
    """The same on a copy of x that is also the output, as a peer that works in place does."""

    def prepare(setup: Setup) -> Runner:
        own = data.like(x)
        own[...] = x
        return Runner(contender(operation, own, *further, own, **given)(setup).repeat, lambda: own)

    return prepare


def outputs(operation: str, *inputs: Array | None, **given: Any) -> list[Array]:
    """The arrays that a call needs. `inputs` has one entry for each, also those in the options."""
    signature = signatures()[operation]
    views = [None if array is None else native.view(array) for array in inputs]
    addresses = [None if view is None else ctypes.addressof(view) for view in views]
    pointers = (ctypes.c_void_p * len(signature.operands))(*addresses)
    described = (native.Tensor * (len(signature.operands) - len(inputs)))()
    native.Call(
        "sylvitek_describe", signature.address, pointers, options(operation, **given), described
    )()
    return [
        data.ordered(t.shape[: t.rank], native.DTYPES[t.dtype - 1], t.strides[: t.rank])
        for t in described
    ]
