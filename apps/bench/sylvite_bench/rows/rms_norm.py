"""The RMS norms of language models, from one token to a long prompt."""

import functools
import itertools
from collections.abc import Callable, Iterator

import numpy as np

from .. import data, native, onnx_peer, operations, peers
from ..data import Array, Shape
from ..model import (
    CACHE_BYTES,
    TWO_STEPS,
    Contender,
    Row,
    Runner,
    Setup,
    Target,
    Work,
    norm_targets,
)

EPS = 1e-6
SHAPES = list(itertools.product([1, 32, 8192], [576, 4096, 8192]))
KINDS = ["f32", "bf16"]


def _signs(length: int, kind: str) -> Array:
    """Under any other weight, values would drift to zero as a contender repeats in place."""
    return data.aligned(np.sign(data.random([length], data.DTYPES[kind], seed=2)))


def _normalized(wide: Array, weight: Array) -> Array:
    return np.asarray(
        wide / np.sqrt(np.mean(wide**2, 1, keepdims=True) + EPS) * weight.astype(float)
    )


def _prepare(shape: Shape, kind: str, weighted: bool) -> Work:
    x, out = data.random(shape, data.DTYPES[kind]), data.empty(shape, data.DTYPES[kind])
    weight = _signs(shape[1], kind) if weighted else np.ones(shape[1], x.dtype)
    given = weight if weighted else None

    def onednn(_: Setup) -> Runner:
        scale = native.view(weight.astype(np.float32)) if weighted else None
        return peers.onednn("rms_norm", native.view(x), scale, native.view(out), EPS)

    def ncnn(setup: Setup) -> Runner:
        parameters = {0: shape[1], 1: EPS, 2: int(weighted)}
        weights = weight.astype(np.float32) if weighted else None
        layer = peers.NcnnLayer("RMSNorm", setup.threads, parameters, weights)
        return layer.runner(x[None], view=lambda batch: batch.reshape(shape))

    def torch(_: Setup) -> Runner:
        tensors = peers.to_torch(x), shape[1:], peers.to_torch(weight) if weighted else None
        return peers.torch_allocating(
            functools.partial(peers.module("torch").rms_norm, *tensors, EPS)
        )

    def onnx_runtime(setup: Setup) -> Runner:
        return onnx_peer.node("RMSNormalization", setup.threads, [x], [out], [weight], epsilon=EPS)

    tolerance = 4e-6 + data.ROUNDING[kind]
    return Work(
        elements=x.size,
        bytes_moved=2 * x.nbytes + weighted * weight.nbytes,
        sylvite=operations.contender("rms_norm", x, given, out, eps=EPS),
        in_place=operations.in_place("rms_norm", x, given, eps=EPS),
        peers={"oneDNN": onednn, "ncnn": ncnn, "PyTorch": torch, "ONNXRuntime": onnx_runtime},
        error=data.relative_error(x, functools.partial(_normalized, weight=weight)),
        tolerance=tolerance,
        peer_tolerance=8 * tolerance,
        out=out,
    )


def _in_turn(*steps: Runner) -> Runner:
    def repeat(count: int) -> None:
        for step in steps * count:
            step.repeat(1)

    return Runner(repeat)


def _prepare_with_residual(shape: Shape, kind: str) -> Work:
    x = data.random(shape, data.DTYPES[kind])
    residual = data.random(shape, x.dtype, seed=1)
    residual /= 16  # No sum cancels, so relative errors mean something.
    weight = _signs(shape[1], kind)
    out, total = both = data.empty([2, *shape], x.dtype)
    sums = x + residual
    errors = (
        data.relative_error(sums, functools.partial(_normalized, weight=weight)),
        data.relative_error(sums, lambda wide: wide),
    )

    def onednn_add() -> Runner:
        return peers.onednn("add", *map(native.view, (x, residual, total)))

    def torch_add() -> Runner:
        left, right, result = map(peers.to_torch, (x, residual, total))
        return peers.python(functools.partial(peers.module("torch").add, left, right, out=result))

    def then_sylvite(add: Callable[[], Runner]) -> Contender:
        norm = operations.contender("rms_norm", total, weight, out, eps=EPS)
        return lambda setup: _in_turn(add(), norm(setup))

    def onednn(_: Setup) -> Runner:
        views = map(native.view, (x, residual, weight.astype(np.float32), out, total))
        return peers.onednn("add_rms_norm", *views, EPS)

    def torch(_: Setup) -> Runner:
        torch = peers.module("torch")
        left, right, result, factors = map(peers.to_torch, (x, residual, total, weight))

        def call() -> object:
            return torch.rms_norm(torch.add(left, right, out=result), shape[1:], factors, EPS)

        return peers.python(call, lambda: (peers.from_torch(call()), total))

    def onnx_runtime(setup: Setup) -> Runner:
        return onnx_peer.node(
            "SkipSimplifiedLayerNormalization",
            setup.threads,
            [x, residual],
            [out, None, None, total],
            [weight],
            domain="com.microsoft",
            epsilon=EPS,
        )

    tolerance = 4e-6 + data.ROUNDING[kind]
    return Work(
        elements=x.size,
        bytes_moved=4 * x.nbytes + weight.nbytes,
        sylvite=operations.contender("add_rms_norm", x, residual, weight, out, total, eps=EPS),
        peers={
            "oneDNN": onednn,
            "PyTorch": torch,
            "ONNXRuntime": onnx_runtime,
            f"{TWO_STEPS} oneDNN": then_sylvite(onednn_add),
            f"{TWO_STEPS} PyTorch": then_sylvite(torch_add),
        },
        error=lambda results: float(np.max([f(r) for f, r in zip(errors, results, strict=True)])),
        tolerance=tolerance,
        peer_tolerance=8 * tolerance,
        out=both,
    )


def rows() -> Iterator[Row]:
    for shape, kind in itertools.product(SHAPES, KINDS):
        size = shape[0] * shape[1] * data.DTYPES[kind].itemsize
        for form in ("plain", "weight"):
            prepare = functools.partial(_prepare, shape, kind, form == "weight")
            name = f"rms_norm/{data.shape_name(shape)}/{form}/{kind}"
            yield Row(name, prepare, norm_targets(2 * size, kind))
        targets = norm_targets(4 * size, kind) + [Target(TWO_STEPS, 1.2)] * (
            4 * size >= CACHE_BYTES
        )
        prepare_sum = functools.partial(_prepare_with_residual, shape, kind)
        yield Row(f"add_rms_norm/{data.shape_name(shape)}/{kind}", prepare_sum, targets)
