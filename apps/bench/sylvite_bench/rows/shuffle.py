"""ShuffleNet's channel shuffles."""

import functools
import itertools
import math
from collections.abc import Iterator

import numpy as np

from .. import data, native, operations, peers
from ..data import Array, Shape
from ..model import Contender, Row, Runner, Setup, Unsupported, Work, streaming_targets, within_copy

BLOCK = 16


def _blocked(x: Array) -> Array:
    n, channels, height, width = x.shape
    padded = np.pad(x, [(0, 0), (0, -channels % BLOCK), (0, 0), (0, 0)])
    return data.aligned(np.moveaxis(padded.reshape(n, -1, BLOCK, height, width), 2, -1))


def _plain_peers(x: Array, out: Array, groups: int, layout: str) -> dict[str, Contender]:
    n, channels, *plane = x.shape
    source = x.reshape(n, groups, -1, *plane).swapaxes(1, 2)
    target = out.reshape(n, -1, groups, *plane)
    order = np.arange(channels).reshape(groups, -1).T.ravel()

    def torch_shuffle(_: Setup) -> Runner:
        shuffle, tensor = peers.module("torch").channel_shuffle, peers.to_torch(x)
        return peers.torch_allocating(functools.partial(shuffle, tensor, groups))

    def torch_copy(_: Setup) -> Runner:
        return peers.python(functools.partial(peers.to_torch(target).copy_, peers.to_torch(source)))

    def numpy_take(_: Setup) -> Runner:
        axis = 3 if layout == "nhwc" else 1
        stored, result = (np.moveaxis(data.bits(array), 1, axis) for array in (x, out))
        return peers.python(functools.partial(stored.take, order, axis, result, "clip"))

    return {
        "PyTorch": torch_shuffle,
        "PyTorch copy_": torch_copy,
        "NumPy": lambda _: peers.python(
            functools.partial(np.copyto, data.bits(target), data.bits(source))
        ),
        "NumPy take": numpy_take,
    }


def prepare(shape: Shape, groups: int, layout: str, kind: str) -> Work:
    channels, blocked = shape[1], layout == "nchw16c"
    plain = data.random(shape, data.DTYPES[kind], layout)
    shuffled = data.empty(shape, plain.dtype, layout)
    for index in range(channels):
        group, member = divmod(index, channels // groups)
        shuffled[:, member * groups + group] = plain[:, index]
    x, expected = (_blocked(plain), _blocked(shuffled)) if blocked else (plain, shuffled)
    out = data.empty(x.shape, x.dtype, layout)
    blocks = {"channels": channels, "block_axis": 4} if blocked else {}
    views = native.view(x), native.view(out)

    def ncnn(setup: Setup) -> Runner:
        # ncnn has no padded packs, and packs of 16 only with AVX-512.
        if layout == "nhwc" or (blocked and (channels % BLOCK or native.isa() != "avx512")):
            raise Unsupported
        layer = peers.NcnnLayer("ShuffleChannel", setup.threads, {0: groups})
        return layer.runner(plain, BLOCK if blocked else 1)

    def differing(result: Array) -> float:
        wanted = expected if result.ndim == expected.ndim else shuffled
        return float(np.count_nonzero(data.bits(result) != data.bits(wanted)))

    return Work(
        elements=plain.size,
        bytes_moved=2 * x.nbytes,
        sylvite=operations.contender("shuffle", x, out, groups=groups, **blocks),
        peers={
            "oneDNN": lambda _: peers.onednn(
                "shuffle", *views, channels // groups, channels * blocked
            ),
            "ncnn": ncnn,
            **({} if blocked else _plain_peers(x, out, groups, layout)),
        },
        error=differing,
        out=out,
    )


def rows() -> Iterator[Row]:
    images = [((116, 28, 28), 2), ((60, 28, 28), 3), ((544, 7, 7), 8)]
    for (image, groups), n, layout, kind in itertools.product(
        images, [1, 64], ["nchw", "nhwc", "nchw16c"], ["u8", "bf16", "f32"]
    ):
        shape = (n, *image)
        moved = 2 * math.prod(shape) * data.DTYPES[kind].itemsize
        targets = streaming_targets(moved, in_cache=2.5 if kind == "u8" else 2)
        if layout == "nchw" and kind == "u8":
            targets.append(within_copy(2, threads=1))
        name = f"shuffle/{data.shape_name(shape)}/g{groups}/{layout}/{kind}"
        yield Row(name, functools.partial(prepare, shape, groups, layout, kind), targets)
