"""MKL's vector maths (VML), from the `mkl` wheel or the loader's path."""

import ctypes
import functools
import struct
import sys
from pathlib import Path

from . import native
from .data import Array
from .model import Missing, Runner

# From mkl_vml_defines.h and mkl_service.h.
ACCURACIES = {"HA": 2, "LA": 1, "EP": 3}
IGNORE_ERRORS = 0x100
KEEP_SUBNORMALS = 0x140000
SEQUENTIAL = 1


@functools.cache
def _library() -> ctypes.CDLL | None:
    in_wheel = sorted(Path(sys.prefix, "lib").glob("libmkl_rt.so*"))
    try:
        library = ctypes.CDLL(str(in_wheel[-1]) if in_wheel else "libmkl_rt.so")
    except OSError:
        return None
    library.MKL_Set_Threading_Layer(SEQUENTIAL)
    return library


def power(accuracy: str, x: Array, y: Array, out: Array) -> Runner:
    """On one thread, for dense f32 or f64. `y` may have rank 0."""
    library = _library()
    if library is None:
        raise Missing("mkl")
    exponent: Array | float = y
    if y.ndim == 0:
        # A float is passed in the low half of the register that would hold a double.
        exponent = struct.unpack("d", y.tobytes().ljust(8, b"\0"))[0]
    function = getattr(library, f"vm{'s' if x.itemsize == 4 else 'd'}Pow{'' if y.ndim else 'x'}")
    mode = ACCURACIES[accuracy] | IGNORE_ERRORS | KEEP_SUBNORMALS
    call = native.Call(function, x.size, x, exponent, out, mode)
    return Runner(call.without_status)
