"""Sylvite's Vulkan interface, holding copies of PyTorch tensors."""

import ctypes
import functools
import weakref
from collections.abc import Callable
from typing import Any

import torch

from .. import native

_DTYPES = {torch.uint8: 2, torch.float16: 9, torch.bfloat16: 10, torch.float32: 11}
_DTYPES |= {torch.float64: 12, torch.float8_e4m3fn: 16}


def _create(function: str, *arguments: Any) -> int:
    made = ctypes.c_int64()
    native.Call(function, *arguments, made)()
    return made.value


def _destroy_with(owner: object, function: str, handle: int) -> None:
    weakref.finalize(owner, getattr(native.library(), function), ctypes.c_void_p(handle))


@functools.cache
def context() -> int:
    return _create("sylvite_vulkan_context_create", None)


def name() -> str:
    info = ctypes.create_string_buffer(512)
    native.Call("sylvite_vulkan_get_device_info", context(), info)()
    return info.value.decode()


class Buffer:
    def __init__(self, size: int) -> None:
        self.size = size
        self.handle = _create("sylvite_buffer_create", context(), size)
        _destroy_with(self, "sylvite_buffer_destroy", self.handle)

    def transfer(self, direction: str, host: Any) -> native.Call:
        """`direction` is "read" or "write"."""
        return native.Call(
            f"sylvite_buffer_{direction}", self.handle, 0, host.data_ptr(), self.size
        )


class Tensor(Buffer):
    """A buffer laid out like a dense PyTorch tensor."""

    def __init__(self, model: Any, *, upload: bool) -> None:
        super().__init__(model.nbytes)
        self._model = model
        shape, strides = native.Extents(*model.shape), native.Extents(*model.stride())
        self.view = native.Tensor(
            None, self.handle, 0, _DTYPES[model.dtype], model.ndim, shape, strides
        )
        if upload:
            host = model.cpu()
            self.transfer("write", host)()

    def fetch(self) -> Any:
        host = torch.empty_like(self._model, device="cpu")
        self.transfer("read", host)()
        return host.to(self._model.device)


class Batch:
    def __init__(self) -> None:
        self.handle = _create("sylvite_vulkan_batch_create", context())
        _destroy_with(self, "sylvite_context_destroy", self.handle)


def recorded(count: int, function: str, *arguments: Any) -> Callable[[], None]:
    """Records `count` calls. The result runs them and waits."""
    batch = Batch()
    native.Call(function, batch.handle, *arguments)(count)

    def run() -> None:
        native.Call("sylvite_vulkan_batch_submit", batch.handle)()
        native.Call("sylvite_vulkan_batch_wait", batch.handle)()

    return run
