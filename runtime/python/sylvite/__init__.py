"""Fast tensor kernels that give the same bits on every CPU.

Functions take NumPy arrays and PyTorch CPU tensors of any strides without copying them, and return
the kind of array that they were given, in its memory order. bf16 in NumPy is
``ml_dtypes.bfloat16``.

Every dense operation also takes ``out``, an array to write into and return, and ``device``, where
to compute. A bad value or shape raises ValueError and a bad element type TypeError; ``out`` is then
untouched.
"""

# The compiled functions return whatever kind of array they are given, so their stubs say Any.
# mypy: disable-error-code="no-any-return"

from collections.abc import Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any, Literal, TypedDict, overload

from sylvite import _native, vulkan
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
from sylvite._types import _Array, _ArrayT

__version__: str = _native.version

__all__ = [
    "Columns",
    "Info",
    "coo_argsort",
    "coo_coalesce",
    "coo_is_sorted",
    "coo_row_pointers",
    "coo_sort",
    "coo_to_csr",
    "coo_unique",
    "from_bf16",
    "info",
    "lrn",
    "normalize",
    "pow",
    "pown",
    "powr",
    "rootn",
    "set_num_threads",
    "shuffle",
    "sqsum",
    "to_bf16",
    "vulkan",
]

_Ints = int | Sequence[int]
_Device = Literal["cpu", "vulkan"]
_Accuracy = Literal["default", "fast", "high"]


def shuffle(
    x: _ArrayT,
    *,
    axis: int = 1,
    groups: int | None = None,
    group_size: int | None = None,
    backward: bool = False,
    block_axis: int | None = None,
    channels: int | None = None,
    out: _ArrayT | None = None,
    device: _Device = "cpu",
) -> _ArrayT:
    """Shuffle channels: ``out[j * groups + i] = x[i * group_size + j]`` along ``axis``.

    Args:
        x: Elements of any type of 1, 2, 4 or 8 bytes. Their bits are unchanged.
        groups: The number of groups, as in PyTorch and ncnn.
        group_size: The channels in a group, as in oneDNN. Give this or ``groups``.
        backward: Apply the inverse permutation.
        block_axis: For a channel-blocked layout, the axis inside a block. nChw16c has the shape
            (N, ceil(C / 16), H, W, 16), with ``axis=1`` and ``block_axis=4``.
        channels: C, if the last block is padded. Padding is written as zeros.
    """
    return _native.shuffle(x, axis, groups, group_size, backward, block_axis, channels, out, device)


def sqsum(
    x: _ArrayT,
    window: _Ints,
    *,
    stride: _Ints | None = None,
    lead: _Ints = 0,
    square: bool = True,
    out: _ArrayT | None = None,
    device: _Device = "cpu",
) -> _ArrayT:
    """Sum squares over windows on the last axes. float64 gives float64, other floats float32.

    Along an axis of extent n the result has ``ceil(n / stride)`` entries. Entry ``o`` covers
    ``window`` elements from ``o * stride - lead`` on, clipped to the tensor.

    Args:
        window: One extent for each of the last axes.
        stride: The window by default. Here and in ``lead`` one integer serves for every axis.
        square: If false, add the elements as they are.
    """
    return _native.sqsum(x, window, stride, lead, square, out, device)


def normalize(
    x: _ArrayT,
    *,
    axis: _Ints,
    eps: float = 1e-12,
    eps_mode: Literal["add", "max_norm", "max_sum"] = "max_norm",
    scale: float | Sequence[float] | _Array | None = None,
    scale_axis: int = 1,
    out: _ArrayT | None = None,
    device: _Device = "cpu",
) -> _ArrayT:
    """Divide by the L2 norm over ``axis`` and multiply by ``scale``. ``out`` may be ``x``.

    Args:
        eps_mode: With S the sum of squares, the divisor is ``sqrt(S + eps)`` for "add" (Caffe),
            ``max(sqrt(S), eps)`` for "max_norm" (PyTorch) and ``sqrt(max(S, eps))`` for "max_sum"
            (TensorFlow).
        scale: A number, or a vector with one factor for each index of ``scale_axis``.
    """
    return _native.normalize(x, axis, eps, eps_mode, scale, scale_axis, out, device)


def lrn(
    x: _ArrayT,
    size: int,
    *,
    axis: _Ints = 1,
    alpha: float = 1e-4,
    beta: float = 0.75,
    k: float = 1.0,
    lead: int | None = None,
    out: _ArrayT | None = None,
    device: _Device = "cpu",
) -> _ArrayT:
    """Local response normalisation: ``x * (k + alpha / size**d * S) ** -beta``.

    S sums the squares in a window of ``size`` elements along each of the d axes in ``axis``.

    Args:
        lead: How far the window starts before its element. The default, ``(size - 1) // 2``, is
            ONNX's; PyTorch's is ``size // 2``.
    """
    return _native.lrn(x, size, axis, alpha, beta, k, lead, out, device)


@overload
def pow(
    x: _ArrayT,
    y: _Array | float,
    *,
    accuracy: _Accuracy = ...,
    out: _ArrayT | None = ...,
    device: _Device = ...,
) -> _ArrayT: ...
@overload
def pow(
    x: float,
    y: _ArrayT,
    *,
    accuracy: _Accuracy = ...,
    out: _ArrayT | None = ...,
    device: _Device = ...,
) -> _ArrayT: ...
@overload
def pow(x: float, y: float, *, accuracy: _Accuracy = ..., device: _Device = ...) -> float: ...
def pow(
    x: _Array | float,
    y: _Array | float,
    *,
    accuracy: _Accuracy = "default",
    out: _Array | None = None,
    device: _Device = "cpu",
) -> Any:
    """``x ** y`` with C's special cases. ``out`` may be ``x`` or ``y``.

    Both have one float type and broadcast as in NumPy. A number takes the other operand's type.

    Args:
        accuracy: "default" is within 1 ULP. "high" is correctly rounded, and within 0.52 ULP in
            float64. "fast" is within 256 ULP in float32, for normal or zero ``x``, finite ``y``
            and a normal or zero result.
    """
    return _native.pow(x, y, accuracy, out, device)


def powr(
    x: _ArrayT,
    y: _Array | float,
    *,
    accuracy: _Accuracy = "default",
    out: _ArrayT | None = None,
    device: _Device = "cpu",
) -> _ArrayT:
    """OpenCL's powr, ``exp(y * log(x))``: as `pow`, but NaN for a negative ``x`` or ``0 ** 0``.

    This, `pown` and `rootn` are within 1 ULP, and refuse ``accuracy="high"``.
    """
    return _native.powr(x, y, accuracy, out, device)


def pown(
    x: _ArrayT,
    n: _Array | int,
    *,
    accuracy: _Accuracy = "default",
    out: _ArrayT | None = None,
    device: _Device = "cpu",
) -> _ArrayT:
    """OpenCL's pown: ``x ** n`` for an integer or an int32 array ``n``."""
    return _native.pown(x, n, accuracy, out, device)


def rootn(
    x: _ArrayT,
    n: _Array | int,
    *,
    accuracy: _Accuracy = "default",
    out: _ArrayT | None = None,
    device: _Device = "cpu",
) -> _ArrayT:
    """OpenCL's rootn: ``x ** (1 / n)`` for an integer or an int32 array ``n``.

    An odd root of a negative number is negative.
    """
    return _native.rootn(x, n, accuracy, out, device)


def to_bf16(
    x: _ArrayT,
    *,
    add: _Array | None = None,
    rounding: Literal["nearest", "truncate"] = "nearest",
    subnormals: Literal["keep", "flush"] = "keep",
    out: _ArrayT | None = None,
    device: _Device = "cpu",
) -> _ArrayT:
    """Round float16, float32 or float64 once to bfloat16. A NaN stays a NaN.

    Args:
        add: A float32 array of the same shape, added to a float32 ``x`` in the same pass.
        rounding: "nearest" breaks ties to even; "truncate" is ncnn's rule.
        subnormals: "flush" turns subnormal inputs into signed zeros, as ``vcvtneps2bf16`` does.
    """
    return _native.to_bf16(x, add, rounding, subnormals, out, device)


def from_bf16(x: _ArrayT, *, out: _ArrayT | None = None, device: _Device = "cpu") -> _ArrayT:
    """Widen bfloat16 to float32, exactly."""
    return _native.from_bf16(x, out, device)


class Info(TypedDict):
    """What `info` returns."""

    version: str
    isa: str
    threads: int
    vulkan: str | None


def info() -> Info:
    """The version, the CPU variant, the thread count, and the Vulkan device's name or None."""
    return _native.info()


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
