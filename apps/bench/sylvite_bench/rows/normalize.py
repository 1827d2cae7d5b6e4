"""SSD's normalisation across channels, and batches of embeddings."""

import functools
import itertools
import math
from collections.abc import Iterator

import numpy as np

from .. import data, native, onnx_peer, operations, peers
from ..data import Array, Shape
from ..model import Row, Runner, Setup, Unsupported, Work, norm_targets

EPS = 1e-12
CASES: list[tuple[Shape, str]] = [
    ((1, 512, 38, 38), "nchw"),
    ((1, 512, 38, 38), "nhwc"),
    ((65536, 768), "last"),
    ((65536, 128), "last"),
]


def _as_rows(array: Array) -> Array:
    """Of an array whose axis 1 is innermost."""
    return np.moveaxis(array, 1, -1).reshape(-1, array.shape[1])


def _ncnn(x: Array, layout: str, setup: Setup) -> Runner:
    if layout == "nchw":
        # Not across space; one shared scale; eps; one weight; across channels; PyTorch's eps.
        parameters = {0: 0, 1: 1, 2: EPS, 3: 1, 4: 1, 9: 1}
        layer = peers.NcnnLayer("Normalize", setup.threads, parameters, np.ones(1, np.float32))
        return layer.runner(x)
    length = x.shape[1]
    weights = np.full(length, length**-0.5, np.float32)
    layer = peers.NcnnLayer("RMSNorm", setup.threads, {0: length, 1: EPS**2, 2: 1}, weights)
    shape = np.moveaxis(x, 1, -1).shape
    return layer.runner(_as_rows(x)[None], view=lambda y: np.moveaxis(y.reshape(shape), -1, 1))


def prepare(shape: Shape, layout: str, kind: str) -> Work:
    x = data.random(shape, data.DTYPES[kind], layout)
    out = data.like(x)
    channels_last = np.moveaxis(x, 1, -1)
    to_unit_norm = np.full(shape[1], shape[1] ** -0.5, np.float32)

    def onednn(_: Setup) -> Runner:
        if layout == "nchw":
            raise Unsupported
        views = map(native.view, (_as_rows(x), to_unit_norm, _as_rows(out)))
        return peers.onednn("rms_norm", *views, EPS**2)

    def torch(_: Setup) -> Runner:
        normalize = peers.module("torch").nn.functional.normalize
        tensor, result = peers.to_torch(x), peers.to_torch(out)
        return peers.python(functools.partial(normalize, tensor, dim=1, eps=EPS, out=result))

    def onnx_runtime(setup: Setup) -> Runner:
        source, target = (x, out) if layout == "nchw" else (_as_rows(x), _as_rows(out))
        return onnx_peer.node("LpNormalization", setup.threads, [source], [target], axis=1, p=2)

    def onnx_rms(setup: Setup) -> Runner:
        if layout == "nchw":
            raise Unsupported
        arrays = [_as_rows(x)], [_as_rows(out)], [to_unit_norm.astype(x.dtype)]
        return onnx_peer.node("RMSNormalization", setup.threads, *arrays, epsilon=EPS**2)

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

    tolerance = 4e-6 + data.ROUNDING[kind]
    return Work(
        elements=x.size,
        bytes_moved=2 * x.nbytes,
        sylvite=operations.contender("normalize", x, out, axis=1, eps=EPS),
        in_place=operations.in_place("normalize", x, axis=1, eps=EPS),
        peers={
            "oneDNN": onednn,
            "ncnn": functools.partial(_ncnn, x, layout),
            "PyTorch": torch,
            "ONNXRuntime": onnx_runtime,
            "ONNXRuntime RMS": onnx_rms,
            "NumPy": numpy,
        },
        error=data.relative_error(x, reference),
        tolerance=tolerance,
        peer_tolerance=8 * tolerance,
        out=out,
    )


def rows() -> Iterator[Row]:
    for (shape, layout), kind in itertools.product(CASES, ["f32", "f16", "bf16"]):
        targets = norm_targets(2 * math.prod(shape) * data.DTYPES[kind].itemsize, kind)
        name = f"normalize/{data.shape_name(shape)}/{layout}/{kind}"
        yield Row(name, functools.partial(prepare, shape, layout, kind), targets)
