"""Runs primitives of oneDNN 3 through its C interface."""

import ctypes as c
import functools
from importlib import metadata

import numpy as np
import pytest

_TYPES = {"bfloat16": 2, "float32": 3}
_FORWARD_TRAINING, _CPU, _IN_ORDER = 64, 1, 1
_SOURCE, _SECOND_SOURCE, _DESTINATION, _DIFF_SOURCE, _DIFF_DESTINATION = 1, 2, 17, 129, 145
_BINARY_ADD = 0x1FFF0
ACROSS_CHANNELS, WITHIN_CHANNEL = 0xAFF, 0xBFF
_Extents = c.c_int64 * 12


class _Argument(c.Structure):
    _fields_ = (("role", c.c_int), ("memory", c.c_void_p))


@functools.cache
def _library():
    try:
        files = metadata.files("onednn-cpu-gomp")
    except metadata.PackageNotFoundError:
        pytest.skip("oneDNN has no wheel for this platform")
    return c.CDLL(str(next(file for file in files if file.name == "libdnnl.so.3").locate()))


def _make(what, *arguments):
    made = c.c_void_p()
    status = getattr(_library(), f"dnnl_{what}")(c.byref(made), *arguments)
    if status == 3:
        pytest.skip(f"this processor's oneDNN does not implement {what}")
    assert status == 0, what
    return made


@functools.cache
def _engine():
    return _make("engine_create", _CPU, c.c_size_t(0))


def _layout(x, channels=None):
    """With `channels`, x is nChw16c."""
    dtype = _TYPES[x.dtype.name]
    if channels:
        shape = _Extents(len(x), channels, *x.shape[2:4])
        name_of = _library().dnnl_fmt_tag2str
        name_of.restype = c.c_char_p
        tag = next(tag for tag in range(1000) if name_of(tag) == b"aBcd16b")
        return _make("memory_desc_create_with_tag", 4, shape, dtype, tag)
    strides = _Extents(*(stride // x.itemsize for stride in x.strides))
    return _make("memory_desc_create_with_strides", x.ndim, _Extents(*x.shape), dtype, strides)


def _run(description, arrays, channels=None):
    """Returns the last of the arrays, which are given by their roles."""
    arguments = (_Argument * len(arrays))()
    for argument, (role, x) in zip(arguments, arrays.items(), strict=True):
        memory = _make("memory_create", _layout(x, channels), _engine(), c.c_void_p(x.ctypes.data))
        argument.role, argument.memory = role, memory
    stream = _make("stream_create", _engine(), _IN_ORDER)
    primitive = _make("primitive_create", description)
    assert _library().dnnl_primitive_execute(primitive, stream, len(arrays), arguments) == 0
    assert _library().dnnl_stream_wait(stream) == 0
    return x


def shuffle(x, axis, group_size, backward=False, channels=None):
    layout = _layout(x, channels)
    shared = (layout, layout, axis, c.c_int64(group_size))
    plan = _make(
        "shuffle_forward_primitive_desc_create", _engine(), _FORWARD_TRAINING, *shared, None
    )
    roles = (_SOURCE, _DESTINATION)
    if backward:
        plan = _make("shuffle_backward_primitive_desc_create", _engine(), *shared, plan, None)
        roles = (_DIFF_DESTINATION, _DIFF_SOURCE)
    return _run(plan, dict(zip(roles, (x, np.zeros_like(x)), strict=True)), channels)


def lrn(x, algorithm, size, *alpha_beta_k):
    forward_inference = 96
    numbers = (c.c_int64(size), *map(c.c_float, alpha_beta_k))
    arguments = (_engine(), forward_inference, algorithm, _layout(x), _layout(x), *numbers, None)
    plan = _make("lrn_forward_primitive_desc_create", *arguments)
    return _run(plan, {_SOURCE: x, _DESTINATION: np.zeros_like(x)})


def convert(x, dtype):
    out = np.zeros_like(x, dtype)
    arguments = (_layout(x), _engine(), _layout(out), _engine(), None)
    return _run(_make("reorder_primitive_desc_create", *arguments), {_SOURCE: x, _DESTINATION: out})


def add(x, y, dtype):
    out = np.zeros_like(x, dtype)
    arguments = (_engine(), _BINARY_ADD, _layout(x), _layout(y), _layout(out), None)
    plan = _make("binary_primitive_desc_create", *arguments)
    return _run(plan, {_SOURCE: x, _SECOND_SOURCE: y, _DESTINATION: out})
