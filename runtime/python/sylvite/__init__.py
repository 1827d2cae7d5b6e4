"""Fast tensor kernels that give the same bits on every CPU.

Functions take NumPy arrays and PyTorch CPU tensors of any strides without copying them, and return
the kind of array that they were given, in its memory order. bf16 in NumPy is
``ml_dtypes.bfloat16``.

Every dense operation also takes ``out``, an array to write into and return, and ``device``, where
to compute. A bad value or shape raises ValueError and a bad element type TypeError; ``out`` is then
untouched.
"""

from importlib import import_module
from typing import TYPE_CHECKING, TypedDict

from sylvite import _functions, _native, vulkan
from sylvite._blocks import dequantize, quantize
from sylvite._concat_shuffle import concat_shuffle
from sylvite._coo import (
    Columns,
    coo_argsort,
    coo_coalesce,
    coo_is_sorted,
    coo_row_pointers,
    coo_sort,
    coo_to_csr,
    coo_unique,
)
from sylvite._library import Library, load

__version__: str = _native.version

__all__ = [
    "Columns",
    "Info",
    "Library",
    "concat_shuffle",
    "coo_argsort",
    "coo_coalesce",
    "coo_is_sorted",
    "coo_row_pointers",
    "coo_sort",
    "coo_to_csr",
    "coo_unique",
    "dequantize",
    "info",
    "load",
    "quantize",
    "set_num_threads",
    "vulkan",
]

# The dense operations are made from their signatures, and so is the stub that types them.
if TYPE_CHECKING:
    from sylvite._dense import *  # noqa: F403
else:
    globals().update(_functions.built_in.listed)
    __all__ += _functions.built_in.listed


class Info(TypedDict):
    """What `info` returns."""

    version: str
    isa: str
    threads: int
    vulkan: str | None


def info() -> Info:
    """The version, the CPU variant, the thread count, and the Vulkan device's name or None."""
    return _native.info()  # type: ignore[no-any-return]


def set_num_threads(n: int | None) -> None:
    """Set the most threads that a call uses, for the whole process. None restores the default."""
    _native.set_num_threads(n)


# Importing PyTorch takes seconds, so `sylvite.torch` waits for its first use. A type checker that
# saw this function would accept every misspelt name.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name != "torch":
            raise AttributeError(f"module 'sylvite' has no attribute {name!r}")
        return import_module("sylvite.torch")
