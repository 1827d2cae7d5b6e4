"""AlexNet's first local response normalisation."""

import functools
import itertools
from collections.abc import Iterator

import numpy as np

from .. import data, native, operations, peers
from ..data import Array, Shape
from ..model import NO_PEER_IS_FASTER, Row, Runner, Setup, Target, Unsupported, Work

ALPHA, K = 1e-4, 1.0


def prepare(shape: Shape, layout: str, beta: float, size: int = 5) -> Work:
    x = data.random(shape, data.DTYPES["f32"], layout)
    x *= 50  # Large enough for the window to matter beside k.
    out = data.empty(shape, x.dtype, layout)
    lead = size // 2

    def ncnn(setup: Setup) -> Runner:
        if layout != "nchw":
            raise Unsupported
        parameters = {0: 0, 1: size, 2: ALPHA, 3: beta, 4: K}  # 0 is across channels.
        return peers.NcnnLayer("LRN", setup.threads, parameters).runner(x)

    def torch(_: Setup) -> Runner:
        lrn = peers.module("torch").nn.functional.local_response_norm
        return peers.torch_allocating(
            functools.partial(lrn, peers.to_torch(x), size, ALPHA, beta, K)
        )

    def numpy(_: Setup) -> Runner:
        channels = shape[1]
        padded = data.empty([shape[0], channels + size - 1, *shape[2:]], x.dtype, layout)
        padded.fill(0)
        shifted = [padded[:, i : i + channels] for i in range(size)]

        def call() -> None:
            np.square(x, out=shifted[lead])
            np.add(shifted[0], shifted[1], out=out)
            for squares in shifted[2:]:
                np.add(out, squares, out=out)
            np.multiply(out, ALPHA / size, out=out)
            np.add(out, K, out=out)
            np.power(out, -beta, out=out)
            np.multiply(out, x, out=out)

        return peers.python(call)

    def reference(wide: Array) -> Array:
        sums = data.window_sums(wide**2, 1, size, 1, lead)
        return np.asarray(wide * (K + ALPHA / size * sums) ** -beta)

    views = native.view(x), native.view(out)
    return Work(
        elements=x.size,
        bytes_moved=2 * x.nbytes,
        sylvite=operations.contender("lrn", x, out, size=size, alpha=ALPHA, beta=beta, k=K),
        peers={
            "oneDNN": lambda _: peers.onednn("lrn", *views, size, ALPHA, beta, K),
            "ncnn": ncnn,
            "PyTorch": torch,
            "NumPy": numpy,
        },
        error=data.relative_error(x, reference),
        tolerance=4e-6,
        peer_tolerance=1e-4,
        out=out,
    )


def rows() -> Iterator[Row]:
    for n, layout, beta in itertools.product([1, 64], ["nchw", "nhwc"], [0.75, 0.6]):
        shape = (n, 96, 55, 55)
        targets = [NO_PEER_IS_FASTER]
        if beta == 0.75:
            targets.append(Target("oneDNN", 1.5 if layout == "nchw" else 1.0))
        name = f"lrn/{data.shape_name(shape)}/{layout}/beta{beta}/f32"
        yield Row(name, functools.partial(prepare, shape, layout, beta), targets)
