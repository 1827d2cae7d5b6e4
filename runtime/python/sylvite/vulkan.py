"""Arrays that stay on a Vulkan device between calls, batches of calls, and the choice of device.

Pass these arrays to any dense operation together with ``device="vulkan"``.
"""

import math
import operator
from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple, NoReturn

import numpy as np
from numpy.typing import DTypeLike, NDArray

from sylvite import _native
from sylvite._batches import State, Storage, batch, is_batch_open

__all__ = [
    "Array",
    "Device",
    "array",
    "batch",
    "devices",
    "empty",
    "restore_pipeline_cache",
    "save_pipeline_cache",
    "set_device",
]

_DeviceType = Literal["discrete", "integrated", "virtual", "other", "software"]
_TYPES: list[_DeviceType] = ["discrete", "integrated", "virtual", "other", "software"]
_FEATURES = ["8bit", "16bit", "f64"]


class Device(NamedTuple):
    """An entry of `devices`. `features` holds those of "8bit", "16bit" and "f64" that it has."""

    name: str
    type: _DeviceType
    memory_bytes: int
    features: frozenset[str]


def devices() -> list[Device]:
    """The devices, real GPUs first. Raises RuntimeError if Vulkan is not installed."""
    return [
        Device(name, _TYPES[kind], memory, frozenset(_set_bits(features)))
        for name, kind, memory, features in _native.vulkan_devices()
    ]


def _set_bits(features: int) -> Iterator[str]:
    return (name for bit, name in enumerate(_FEATURES) if features >> bit & 1)


def set_device(index: int) -> None:
    """Use ``devices()[index]`` from now on, in the whole process. Arrays stay where they are."""
    _native.vulkan_set_device(index)


def save_pipeline_cache() -> bytes:
    """What the device's driver has compiled so far, for `restore_pipeline_cache` in a later run."""
    return _native.vulkan_save_pipeline_cache()


def restore_pipeline_cache(saved: bytes) -> bool:
    """Spare the driver compiling again. False if `saved` is stale or damaged, and so ignored."""
    return _native.vulkan_restore_pipeline_cache(bytes(memoryview(saved)))


class Array:
    """A strided view of device memory. `array`, `empty` and the operations make them."""

    __slots__ = ("_byte_offset", "_prototype", "_shape", "_steps", "_sylvite_storage")

    def __init__(
        self, storage: Storage, dtype: np.dtype[Any], offset: int, axes: Sequence[tuple[int, int]]
    ) -> None:
        self._sylvite_storage = storage
        self._prototype: NDArray[Any] = np.empty(0, dtype)
        self._byte_offset = offset
        self._shape = tuple(extent for extent, _ in axes)
        self._steps = tuple(step for _, step in axes)  # In elements.

    @staticmethod
    def _allocate(dtype: np.dtype[Any], shape: Sequence[int], steps: Sequence[int]) -> "Array":
        if dtype.hasobject or dtype.itemsize == 0:
            raise TypeError(f"the type is {dtype}, but must hold plain data")
        storage = Storage(math.prod(shape) * dtype.itemsize)
        return Array(storage, dtype, 0, list(zip(shape, steps, strict=True)))

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._prototype.dtype

    @property
    def shape(self) -> tuple[int, ...]:
        return self._shape

    @property
    def strides(self) -> tuple[int, ...]:
        """In bytes, as in NumPy."""
        return tuple(step * self.dtype.itemsize for step in self._steps)

    @property
    def ndim(self) -> int:
        return len(self._shape)

    def __len__(self) -> int:
        if not self._shape:
            raise TypeError("an array of rank 0 has no length")
        return self._shape[0]

    def __repr__(self) -> str:
        return f"sylvite.vulkan.Array(shape={self._shape}, dtype={self.dtype})"

    def __array__(self, *_: object, **__: object) -> NoReturn:
        raise TypeError("this array is on a Vulkan device; call .numpy() to copy it to the host")

    def __getitem__(self, key: Any) -> "Array":
        """A view, by integers, slices, None and an ellipsis."""
        keys = list(key) if isinstance(key, tuple) else [key]
        named = sum(entry is not None and entry is not ... for entry in keys)
        if named > self.ndim:
            raise IndexError(f"the index names {named} axes, but the array has {self.ndim}")
        gap = next((i for i, entry in enumerate(keys) if entry is ...), len(keys))
        keys[gap : gap + 1] = [slice(None)] * (self.ndim - named)

        own = zip(self._shape, self._steps, strict=True)
        first, axes = 0, []
        for entry in keys:
            extent, step = (1, 0) if entry is None else next(own)
            if entry is None or isinstance(entry, slice):
                taken = range(extent)[entry or slice(None)]
                first += taken.start * step if taken else 0
                axes.append((len(taken), taken.step * step))
            else:
                first += range(extent)[operator.index(entry)] * step
        offset = self._byte_offset + first * self.dtype.itemsize
        return Array(self._sylvite_storage, self.dtype, offset, axes)

    def transpose(self, *axes: Any) -> "Array":
        """A view with the axes in this order, one by one or in a sequence, or else reversed."""
        order = np.empty(range(self.ndim)).transpose(*axes).shape
        permuted = [(self._shape[axis], self._steps[axis]) for axis in order]
        return Array(self._sylvite_storage, self.dtype, self._byte_offset, permuted)

    @property
    def T(self) -> "Array":
        """A view with the axes reversed."""
        return self.transpose()

    def numpy(self) -> NDArray[Any]:
        """A copy on the host, in the same memory order."""
        if is_batch_open():
            raise RuntimeError("a batch is open, so results are not ready; read them after it")
        self._sylvite_storage.require_contents("this array")
        if 0 in self._shape:
            return np.empty(self._shape, self.dtype)
        reaches = [(n - 1) * stride for n, stride in zip(self._shape, self.strides, strict=True)]
        before = -sum(reach for reach in reaches if reach < 0)
        span = np.empty(sum(map(abs, reaches)) + self.dtype.itemsize, np.uint8)
        _native.vulkan_read(self._sylvite_storage.buffer, self._byte_offset - before, span)
        view: NDArray[Any] = np.ndarray(self._shape, self.dtype, span, before, self.strides)
        return view if before == 0 and view.nbytes == span.size else view.copy("K")


def empty(shape: int | Sequence[int], dtype: DTypeLike = np.float32) -> Array:
    """A row-major array on the device, with undefined contents."""
    extents = [operator.index(n) for n in np.array(shape, object, ndmin=1)]
    if min(extents, default=0) < 0:
        raise ValueError(f"shape is {shape}, but extents must not be negative")
    steps = [math.prod(extents[axis + 1 :]) for axis in range(len(extents))]
    return Array._allocate(np.dtype(dtype), extents, steps)


def array(x: Any) -> Array:
    """A copy on the device of any array on the host, in the same memory order."""
    host = np.asarray(_native.as_ndarray(x))
    order = sorted(range(host.ndim), key=lambda axis: -abs(host.strides[axis]))
    dense = np.asarray(host.transpose(order), host.dtype.newbyteorder("="), order="C")
    copy = empty(dense.shape, dense.dtype)
    _native.vulkan_write(copy._sylvite_storage.buffer, 0, dense.reshape(-1).view(np.uint8))
    copy._sylvite_storage.state = State.READY
    return copy.transpose(*np.argsort(order).tolist())
