"""Contenders made from Python calls, PyTorch tensors, oneDNN primitives and ncnn layers."""

import ctypes
import functools
import importlib
import weakref
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from . import native
from .data import BF16, Array
from .model import Missing, Runner, Unsupported

MODULES = {
    "NumPy": "numpy",
    "ml_dtypes": "ml_dtypes",
    "PyTorch": "torch",
    "ncnn": "ncnn",
    "NumKong": "numkong",
    "ONNXRuntime": "onnxruntime",
    "SciPy": "scipy",
}


@functools.cache
def _imported(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ImportError:
        return None


def module(name: str) -> Any:
    if _imported(name) is None:
        raise Missing(name)
    return _imported(name)


def versions(without: Sequence[str]) -> dict[str, str]:
    """Of the peers that are present and can tell."""
    found = {
        peer: str(_imported(name).__version__)
        for peer, name in MODULES.items()
        if peer not in without and _imported(name)
    }
    if hasattr(native.library(), "dnnl_version"):
        version = native.library().dnnl_version
        version.restype = ctypes.POINTER(ctypes.c_int * 3)
        found["oneDNN"] = ".".join(map(str, version().contents))
    return found


def python(call: Callable[[], object], result: Callable[[], Any] | None = None) -> Runner:
    """A contender that loops in Python."""

    def repeat(count: int) -> None:
        for _ in range(count):
            call()

    return Runner(repeat, result)


def to_torch(array: Array) -> Any:
    """A tensor on the same memory."""
    torch = module("torch")
    if array.dtype == BF16:
        return torch.from_numpy(array.view(np.int16)).view(torch.bfloat16)
    if array.dtype.name.startswith("float8"):
        return torch.from_numpy(array.view(np.uint8)).view(getattr(torch, array.dtype.name))
    return torch.from_numpy(array)


def from_torch(tensor: Any) -> Any:
    torch = module("torch")
    if tensor.dtype == torch.bfloat16:
        return tensor.view(torch.int16).numpy().view(BF16)
    return tensor.numpy()


def torch_allocating(call: Callable[[], Any]) -> Runner:
    """A PyTorch function that has no `out`. The allocator hands it the same pages each time."""
    return python(call, lambda: from_torch(call()))


def onednn(operation: str, *arguments: Any) -> Runner:
    """Plans an operation of native/onednn.cpp."""
    plan = ctypes.c_int64()
    if native.Call(f"bench_onednn_{operation}", plan, *arguments).status():
        raise Unsupported
    run = native.Call("bench_onednn_run", plan.value)
    weakref.finalize(run, native.Call("bench_onednn_destroy", plan.value))
    return Runner(run)


class NcnnLayer:
    """One ncnn layer, applied to each image of an f32 or bf16 batch in ncnn's own storage."""

    def __init__(
        self, kind: str, threads: int, parameters: dict[int, float], weights: Array | None = None
    ) -> None:
        self._ncnn = ncnn = module("ncnn")
        self._option = ncnn.Option()
        self._option.num_threads = threads
        self._option.use_bf16_storage = True
        self._layer = ncnn.create_layer(kind)
        given = ncnn.ParamDict()
        for key, value in parameters.items():
            given.set(key, value)
        self._layer.load_param(given)
        if weights is not None:
            self._weights = ncnn.Mat(weights).clone()
            self._layer.load_model(ncnn.ModelBinFromMatArray(self._weights))
        self._layer.create_pipeline(self._option)
        self._takes_bf16 = kind == "Cast" or self._layer.support_bf16_storage

    def _converted(self, function: Callable[..., object], mat: Any, *arguments: int) -> Any:
        converted = self._ncnn.Mat()
        function(mat, converted, *arguments, self._option)
        return converted

    def _store(self, image: Array, pack: int) -> Any:
        ncnn = self._ncnn
        wide = np.ascontiguousarray(image, np.float32)
        mat = self._converted(ncnn.convert_packing, ncnn.Mat(wide).clone(), pack)
        return self._converted(ncnn.cast_float32_to_bfloat16, mat) if image.dtype == BF16 else mat

    def _load(self, mat: Any) -> Array:
        ncnn = self._ncnn
        narrow = mat.elembits() == 16
        mat = self._converted(ncnn.cast_bfloat16_to_float32, mat) if narrow else mat
        mat = self._converted(ncnn.convert_packing, mat, 1)
        return np.array(mat).astype(BF16 if narrow else np.float32)

    def runner(
        self, batch: Array, pack: int = 1, view: Callable[[Array], Array] = np.asarray
    ) -> Runner:
        """Its result is `view` of the batch, unpacked. An in-place layer is timed in place."""
        layer, option = self._layer, self._option
        if batch.dtype != np.float32 and not (batch.dtype == BF16 and self._takes_bf16):
            raise Unsupported
        inputs = [self._store(image, pack) for image in batch]
        outputs = inputs if layer.support_inplace else [self._ncnn.Mat() for _ in inputs]
        # By position, a Mat would be taken for the other overload's list of them.
        calls = [
            functools.partial(layer.forward_inplace, bottom_top_blob=x, opt=option)
            if layer.support_inplace
            else functools.partial(layer.forward, bottom_blob=x, top_blob=out, opt=option)
            for x, out in zip(inputs, outputs, strict=True)
        ]

        def repeat(count: int) -> None:
            for call in calls * count:
                call()

        def result() -> Array:
            return view(np.stack([self._load(mat) for mat in outputs]))

        return Runner(repeat, result, in_place=layer.support_inplace)
