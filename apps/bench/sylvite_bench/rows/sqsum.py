"""ncnn's tiled passes, and sliding windows. No peer has the operation: each squares, then pools."""

import functools
import itertools
import math
from collections.abc import Iterator

import numpy as np

from .. import data, native, operations, peers
from ..data import Array, Shape
from ..model import NO_PEER_IS_FASTER, Row, Runner, Setup, Work, streaming_targets, within_copy

F32 = data.DTYPES["f32"]


def prepare(shape: Shape, extents: Shape, sliding: bool, kind: str) -> Work:
    window = [1, *extents][-2:]
    stride = [1, 1] if sliding else window
    lead = [w // 2 if sliding else 0 for w in window]
    x = data.random(shape, data.DTYPES[kind])
    out = data.empty([shape[0], *(-(-n // s) for n, s in zip(shape[1:], stride, strict=True))], F32)
    own = slice(-len(extents), None)
    options = {"window": window[own], "stride": stride[own], "lead": lead[own]}

    def reference(wide: Array) -> Array:
        across = data.window_sums(wide**2, 2, window[1], stride[1], lead[1])
        return data.window_sums(across, 1, window[0], stride[0], lead[0])

    def onednn(_: Setup) -> Runner:
        geometry = (native.Extents(*values) for values in (window, stride, lead))
        return peers.onednn("sqsum", native.view(x[None]), native.view(out[None]), *geometry)

    def torch(_: Setup) -> Runner:
        torch = peers.module("torch")
        tensor, squares, sums = map(peers.to_torch, (x, data.empty(shape, F32), out))

        def call() -> None:
            wide = tensor if kind == "f32" else squares.copy_(tensor)
            torch.mul(wide, wide, out=squares)
            torch.ops.aten.avg_pool2d.out(squares, window, stride, lead, True, True, 1, out=sums)

        return peers.python(call)

    def numpy(_: Setup) -> Runner:
        padded = np.zeros([shape[0], shape[1] + window[0], shape[2] + window[1]], F32)
        squares = padded[:, lead[0] :, lead[1] :][:, : shape[1], : shape[2]]
        first, second, *others = (
            padded[:, i : i + shape[1] : stride[0], j : j + shape[2] : stride[1]]
            for i, j in np.ndindex(*window)
        )

        def call() -> None:
            np.square(x, out=squares, dtype=F32)
            np.add(first, second, out=out)
            for shifted in others:
                np.add(out, shifted, out=out)

        return peers.python(call)

    return Work(
        elements=x.size,
        bytes_moved=x.nbytes + out.nbytes,
        sylvite=operations.contender("sqsum", x, out, **options),
        peers={"oneDNN": onednn, "PyTorch": torch, "NumPy": numpy},
        error=data.relative_error(x, reference),
        tolerance=2e-6,
        peer_tolerance=1e-5,
        out=out,
    )


def rows() -> Iterator[Row]:
    windows = [([4], False), ([2, 2], False), ([5], True), ([3, 3], True)]
    for shape, (window, sliding), kind in itertools.product(
        [(256, 75, 75), (64, 1024, 1024)], windows, ["f32", "f16"]
    ):
        targets = [NO_PEER_IS_FASTER, within_copy(2, threads=1)]
        if not sliding:
            targets = streaming_targets(math.prod(shape) * (data.DTYPES[kind].itemsize + 1))
        form = f"{'sliding' if sliding else 'tiled'}{data.shape_name(window)}"
        name = f"sqsum/{data.shape_name(shape)}/{form}/{kind}"
        yield Row(name, functools.partial(prepare, shape, window, sliding, kind), targets)
