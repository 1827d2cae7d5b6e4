"""Calls into libsylvite_bench.so, which holds Sylvite's C interface and the native peers."""

import contextlib
import ctypes
import functools
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, ClassVar

from .model import Missing, Runner

MAX_RANK = 12
Extents = ctypes.c_int64 * MAX_RANK

# In the order of sylvite_dtype.
DTYPES = [f"{sign}int{bits}" for bits in (8, 16, 32, 64) for sign in ("", "u")]
DTYPES += ["float16", "bfloat16", "float32", "float64", "complex64", "complex128", "bool"]
DTYPES += ["float8_e4m3fn", "float8_e5m2"]


def build_directory() -> Path:
    return Path(os.environ.get("SYLVITE_BUILD_DIR") or Path(__file__).parents[3] / "build/release")


@functools.cache
def _own_library() -> ctypes.CDLL:
    return ctypes.CDLL(str(build_directory() / "libsylvite_bench.so"))


class OtherBuild:
    """The benchmark's library, with Sylvite's functions taken from another libsylvite.so."""

    def __init__(self, path: Path) -> None:
        self._other = ctypes.CDLL(
            str((path / "libsylvite.so" if path.is_dir() else path).resolve())
        )
        self.used = False

    def __getattr__(self, name: str) -> Any:
        if not name.startswith("sylvite_"):
            return getattr(_own_library(), name)
        self.used = True
        return getattr(self._other, name)

    @contextlib.contextmanager
    def in_use(self) -> Iterator[None]:
        """Calls that are bound in this block run that build."""
        _in_use.append(self)
        try:
            yield
        finally:
            _in_use.pop()


_in_use: list[OtherBuild] = []


def library() -> Any:
    return _in_use[-1] if _in_use else _own_library()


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
    dtype = DTYPES.index(array.dtype.name) + 1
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

    def __init__(self, function: Any, *arguments: Any) -> None:
        """`function` is a name in the benchmark's library, or another library's function."""
        if isinstance(function, str) and not hasattr(library(), function):
            raise Missing(function)
        self._function = getattr(library(), function) if isinstance(function, str) else function
        self._name = self._function.__name__
        self._owners = arguments
        self._words = (ctypes.c_int64 * 8)(*(_word(a) for a in arguments if type(a) is not float))
        self._reals = (ctypes.c_double * 4)(*(a for a in arguments if type(a) is float))

    def status(self, count: int = 1) -> int:
        repeat = library().bench_repeat
        return int(repeat(self._function, self._words, self._reals, ctypes.c_int64(count)))

    def without_status(self, count: int) -> None:
        """For a function that returns nothing."""
        library().bench_repeat_void(self._function, self._words, self._reals, ctypes.c_int64(count))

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


def context(threads: int, max_isa: int = 0) -> int:
    return _context(library(), threads, max_isa)


@functools.cache
def _context(_: object, threads: int, max_isa: int) -> int:
    made = ctypes.c_int64()
    Call("sylvite_context_create", _ContextOptions(num_threads=threads, max_isa=max_isa), made)()
    return made.value


def isa() -> str:
    chosen = ctypes.c_int32()
    Call("sylvite_get_isa", None, chosen)()
    return text("sylvite_isa_name", chosen.value)
