"""SSD's normalisation across channels, and batches of embeddings."""

import ctypes
import functools
import itertools
import math
from collections.abc import Iterator

import numpy as np

from .. import data, native, peers
from ..data import Array, Shape
from ..model import Row, Runner, Setup, Unsupported, Work, streaming_targets

EPS = 1e-12
MAX_NORM = 1


class Options(native.Options):
    _fields_ = (
        ("axis_count", ctypes.c_int32),
        ("eps_mode", ctypes.c_int32),
        ("axes", native.Axes),
        ("eps", ctypes.c_double),
        ("scale", ctypes.c_double),
        ("scale_axis", ctypes.c_int32),
        ("reserved", ctypes.c_int32),
        ("scale_vector", ctypes.c_void_p),
        ("reserved_pointer", ctypes.c_void_p),
    )


def _prepare(shape: Shape, layout: str, kind: str) -> Work:
    x = data.random(shape, data.DTYPES[kind], layout)
    out = data.empty(shape, x.dtype, layout)
    options = Options(axis_count=1, eps_mode=MAX_NORM, axes=native.Axes(1), eps=EPS, scale=1.0)
    channels_last = np.moveaxis(x, 1, -1)

    def onednn(_: Setup) -> Runner:
        if layout == "nchw":
            raise Unsupported
        vectors = (np.moveaxis(array, 1, -1).reshape(-1, shape[1]) for array in (x, out))
        return peers.onednn("normalize", *map(native.view, vectors))

    def ncnn(setup: Setup) -> Runner:
        if layout != "nchw":
            raise Unsupported
        # Not across space; one shared scale; eps; one weight; across channels; PyTorch's eps.
        parameters = {0: 0, 1: 1, 2: EPS, 3: 1, 4: 1, 9: MAX_NORM}
        layer = peers.NcnnLayer("Normalize", setup.threads, parameters, np.ones(1, np.float32))
        return layer.runner(x)

    def torch(_: Setup) -> Runner:
        normalize = peers.module("torch").nn.functional.normalize
        tensor, result = peers.to_torch(x), peers.to_torch(out)
        return peers.python(functools.partial(normalize, tensor, dim=1, eps=EPS, out=result))

    def numpy(_: Setup) -> Runner:
        # It would accumulate f16 and bf16 in those types.
        if kind != "f32":
            raise Unsupported

        def call() -> None:
            norms = np.sqrt(np.einsum("...c,...c->...", channels_last, channels_last))
            np.multiply(x, 1 / np.maximum(norms, EPS)[:, None], out=out)

        return peers.python(call)

    def reference(wide: Array) -> Array:
        return np.asarray(wide / np.sqrt(np.sum(wide**2, axis=1, keepdims=True)))

    views = native.view(x), native.view(out)
    tolerance = 4e-6 + data.ROUNDING[kind]
    return Work(
        elements=x.size,
        bytes_moved=2 * x.nbytes,
        sylvite=lambda setup: native.runner("sylvite_normalize", setup.context, *views, options),
        peers={"oneDNN": onednn, "ncnn": ncnn, "PyTorch": torch, "NumPy": numpy},
        error=data.relative_error(x, reference),
        tolerance=tolerance,
        peer_tolerance=8 * tolerance,
        out=out,
    )


def rows() -> Iterator[Row]:
    cases: list[tuple[Shape, str]] = [
        ((1, 512, 38, 38), "nchw"),
        ((1, 512, 38, 38), "nhwc"),
        ((65536, 768), "last"),
        ((65536, 128), "last"),
    ]
    for (shape, layout), kind in itertools.product(cases, ["f32", "f16", "bf16"]):
        targets = streaming_targets(2 * math.prod(shape) * data.DTYPES[kind].itemsize)
        name = f"normalize/{data.shape_name(shape)}/{layout}/{kind}"
        yield Row(name, functools.partial(_prepare, shape, layout, kind), targets)
