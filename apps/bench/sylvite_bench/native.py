"""Calls into libsylvite_bench.so, which holds Sylvite's C interface and the native peers."""

import ctypes
import functools
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar

from .model import Missing, Runner

MAX_RANK = 12
Extents = ctypes.c_int64 * MAX_RANK
Axes = ctypes.c_int32 * MAX_RANK

# In the order of sylvite_dtype.
_DTYPES = [f"{sign}int{bits}" for bits in (8, 16, 32, 64) for sign in ("", "u")]
_DTYPES += ["float16", "bfloat16", "float32", "float64"]


def build_directory() -> Path:
    return Path(os.environ.get("SYLVITE_BUILD_DIR") or Path(__file__).parents[3] / "build/release")


@functools.cache
def library() -> ctypes.CDLL:
    return ctypes.CDLL(str(build_directory() / "libsylvite_bench.so"))


def text(name: str, *arguments: int) -> str:
    """Calls a function that returns a string."""
    function = getattr(library(), name)
    function.restype = ctypes.c_char_p
    return str(function(*arguments).decode())


class Tensor(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_void_p),
        ("buffer", ctypes.c_void_p),
        ("byte_offset", ctypes.c_int64),
        ("dtype", ctypes.c_int32),
        ("rank", ctypes.c_int32),
        ("shape", Extents),
        ("strides", Extents),
    )


def view(array: Any) -> Tensor:
    """A sylvite_tensor that keeps the NumPy array alive."""
    strides = (stride // array.itemsize for stride in array.strides)
    dtype = _DTYPES.index(array.dtype.name) + 1
    tensor = Tensor(
        array.ctypes.data, None, 0, dtype, array.ndim, Extents(*array.shape), Extents(*strides)
    )
    tensor.owner = array
    return tensor


class Options(ctypes.Structure):
    """The base of an options struct. Subclasses list the fields after struct_size."""

    _fields_: ClassVar[Any] = (("struct_size", ctypes.c_uint64),)

    def __init__(self, **fields: object) -> None:
        super().__init__(ctypes.sizeof(self), **fields)


def _word(argument: Any) -> int:
    if argument is None or isinstance(argument, int):
        return argument or 0
    return int(argument.ctypes.data) if hasattr(argument, "ctypes") else ctypes.addressof(argument)


class Call:
    """A C function that returns 0 for success, with its arguments bound.

    A float is passed as a double, an int as 64 bits, None as NULL, and a ctypes object or a NumPy
    array by its address.
    """

    def __init__(self, name: str, *arguments: Any) -> None:
        if not hasattr(library(), name):
            raise Missing(name)
        self._name = name
        self._function = getattr(library(), name)
        self._owners = arguments
        self._words = (ctypes.c_int64 * 8)(*(_word(a) for a in arguments if type(a) is not float))
        self._reals = (ctypes.c_double * 4)(*(a for a in arguments if type(a) is float))

    def status(self, count: int = 1) -> int:
        repeat = library().bench_repeat
        return int(repeat(self._function, self._words, self._reals, ctypes.c_int64(count)))

    def __call__(self, count: int = 1) -> None:
        if status := self.status(count):
            cause = text("sylvite_last_error") if self._name.startswith("sylvite") else status
            raise RuntimeError(f"{self._name}: {cause}")


def runner(name: str, *arguments: Any, result: Callable[[], Any] | None = None) -> Runner:
    """A contender that loops in C."""
    return Runner(Call(name, *arguments), result)


class _ContextOptions(Options):
    _fields_ = (
        ("num_threads", ctypes.c_int32),
        ("max_isa", ctypes.c_int32),
        ("parallel_for", ctypes.c_void_p),
        ("pool", ctypes.c_void_p),
    )


@functools.cache
def context(threads: int) -> int:
    made = ctypes.c_int64()
    Call("sylvite_context_create", _ContextOptions(num_threads=threads), made)()
    return made.value


def isa() -> str:
    chosen = ctypes.c_int32()
    Call("sylvite_get_isa", None, chosen)()
    return text("sylvite_isa_name", chosen.value)
