"""ShuffleNet V2's joins, and the pixel shuffles of super-resolution networks."""

import functools
import itertools
import math
from collections.abc import Callable, Iterator

import numpy as np

from .. import data, native, operations, peers
from ..data import Array, Shape
from ..model import TWO_STEPS, Row, Runner, Setup, Work, streaming_targets


def _differing(expected: Array) -> Callable[[Array], float]:
    return lambda result: float(np.count_nonzero(data.bits(result) != data.bits(expected)))


def _concat(shape: Shape, layout: str, kind: str) -> Work:
    """One half is a slice of the unit's input, and the other is the dense result of a branch."""
    dtype, half = data.DTYPES[kind], shape[1] // 2
    kept = data.random(shape, dtype, layout)[:, :half]
    halves = [kept, data.random(kept.shape, dtype, layout, seed=1)]
    out, joined = (data.empty(shape, dtype, layout) for _ in range(2))
    views = (native.Tensor * 2)(*map(native.view, halves))

    def sylvite(setup: Setup) -> Runner:
        return native.runner(
            "sylvite_concat_shuffle", setup.context, views, 2, native.view(out), None
        )

    def two_steps(setup: Setup) -> Runner:
        shuffle = operations.contender("shuffle", joined, out, groups=2)(setup).repeat
        parts, whole = [data.bits(part) for part in halves], data.bits(joined)
        return peers.python(lambda: (np.concatenate(parts, 1, whole), shuffle(1)))

    def torch_shuffle(_: Setup) -> Runner:
        torch, tensors = peers.module("torch"), [peers.to_torch(part) for part in halves]
        return peers.torch_allocating(lambda: torch.channel_shuffle(torch.cat(tensors, 1), 2))

    def torch_copies(_: Setup) -> Runner:
        a, b, even, odd = map(peers.to_torch, [*halves, out[:, ::2], out[:, 1::2]])
        return peers.python(lambda: (even.copy_(a), odd.copy_(b)))

    def numpy_copies(_: Setup) -> Runner:
        a, b, even, odd = map(data.bits, [*halves, out[:, ::2], out[:, 1::2]])

        def copy() -> None:
            np.copyto(even, a)
            np.copyto(odd, b)

        return peers.python(copy)

    return Work(
        elements=out.size,
        bytes_moved=2 * out.nbytes,
        sylvite=sylvite,
        peers={
            "PyTorch": torch_shuffle,
            "PyTorch copy_": torch_copies,
            "NumPy": numpy_copies,
            TWO_STEPS: two_steps,
        },
        error=_differing(np.stack(halves, 2).reshape(shape)),
        out=out,
    )


def _pixels(operation: str, shape: Shape, factor: int, layout: str, kind: str) -> Work:
    """`shape` is that of the side with more channels."""
    n, channels, height, width = shape
    dtype, fewer = data.DTYPES[kind], channels // factor**2
    deep = data.random(shape, dtype, layout)
    wide = data.random((n, fewer, height * factor, width * factor), dtype, layout, seed=1)
    # Views of both as (n, channel, row, row in the square, column, column in the square).
    split = [
        deep.reshape(n, fewer, factor, factor, height, width).transpose(0, 1, 4, 2, 5, 3),
        wide.reshape(n, fewer, height, factor, width, factor),
    ]
    way = 1 if operation == "pixel_shuffle" else -1
    (x, out), (source, target) = [deep, wide][::way], split[::way]
    target[...] = source

    def torch_shuffle(_: Setup) -> Runner:
        function = getattr(peers.module("torch"), operation)
        return peers.torch_allocating(functools.partial(function, peers.to_torch(x), factor))

    def torch_copy(_: Setup) -> Runner:
        return peers.python(functools.partial(peers.to_torch(target).copy_, peers.to_torch(source)))

    copy = functools.partial(np.copyto, data.bits(target), data.bits(source))
    return Work(
        elements=x.size,
        bytes_moved=2 * x.nbytes,
        sylvite=operations.contender(operation, x, out, factor=factor),
        peers={
            "PyTorch": torch_shuffle,
            "PyTorch copy_": torch_copy,
            "NumPy": lambda _: peers.python(copy),
        },
        error=_differing(out.copy()),
        out=out,
    )


def _row(name: str, shape: Shape, kind: str, prepare: Callable[[], Work]) -> Row:
    moved = 2 * math.prod(shape) * data.DTYPES[kind].itemsize
    return Row(f"{name}/{kind}", prepare, streaming_targets(moved, in_cache=2.5))


def rows() -> Iterator[Row]:
    for layout, kind in itertools.product(["nchw", "nhwc"], ["u8", "f32"]):
        for shape in [(1, 116, 28, 28), (64, 116, 28, 28), (1, 464, 7, 7)]:
            name = f"concat_shuffle/{data.shape_name(shape)}/{layout}"
            yield _row(name, shape, kind, functools.partial(_concat, shape, layout, kind))
        for operation, (shape, factor) in itertools.product(
            ["pixel_shuffle", "pixel_unshuffle"],
            [((1, 256, 24, 24), 2), ((1, 27, 64, 64), 3), ((1, 48, 270, 480), 4)],
        ):
            name = f"{operation}/{data.shape_name(shape)}/r{factor}/{layout}"
            prepare = functools.partial(_pixels, operation, shape, factor, layout, kind)
            yield _row(name, shape, kind, prepare)
