"""Shapes that are easy to be slow on: short axes, gaps, broadcasts and long windows."""

import dataclasses
import functools
import itertools
from collections.abc import Callable, Iterator

import numpy as np

from .. import data, operations, peers, references
from ..data import BF16, Array
from ..model import NO_PEER_IS_FASTER, Row, Runner, Setup, Work, within_copy
from . import lrn, normalize, shuffle, sqsum

F32 = data.DTYPES["f32"]
PIXELS = 1 << 16
NO_CLIFF = [NO_PEER_IS_FASTER, within_copy(5, threads=1)]

# Each cuts a view out of a dense PIXELS x 4 array.
VIEWS: dict[str, Callable[[Array], Array]] = {
    "rgb_of_rgba": lambda rgba: rgba[:, :3],
    "one_channel": lambda rgba: rgba[:, 1],
    "every_other": lambda rgba: rgba.ravel()[::2],
    "every_other_row": lambda rgba: rgba[::2],
    "reversed": lambda rgba: rgba[:, ::-1],
    "transposed": lambda rgba: rgba.T,
    "broadcast_row": lambda rgba: np.broadcast_to(rgba[0, :3], (PIXELS, 3)),
    "broadcast_column": lambda rgba: np.broadcast_to(rgba[:, :1], (PIXELS, 3)),
}


def _to_bf16(view: str) -> Work:
    x = VIEWS[view](data.random([PIXELS, 4], F32))
    out = data.empty(x.shape, BF16)
    cast = functools.partial(np.copyto, out, x, "unsafe")
    return references.work("to_bf16", [x], out, {"ml_dtypes": lambda _: peers.python(cast)})


def _pow(view: str) -> Work:
    y = VIEWS[view](data.random([PIXELS, 4], F32, seed=1))
    x, out = data.aligned(np.abs(data.random(y.shape, F32))), data.empty(y.shape, F32)
    power = functools.partial(np.power, x, y, out=out)
    return references.work("pow", [x, y], out, {"NumPy": lambda _: peers.python(power)})


def _pow_in_place(view: str) -> Work:
    """Each call starts from the same values."""
    start = np.abs(data.random([PIXELS, 4], F32))
    rgba, y = data.aligned(start), np.array(2.2, F32)
    x = VIEWS[view](rgba)
    work = references.work("pow", [x, y], x)

    def restarted(runner: Runner) -> Runner:
        return Runner(runner.repeat, lambda: x, lambda: np.copyto(rgba, start))

    def numpy(_: Setup) -> Runner:
        return restarted(peers.python(functools.partial(np.power, x, y, out=x)))

    sylvite = operations.contender("pow", x, y, x)
    return dataclasses.replace(
        work, sylvite=lambda setup: restarted(sylvite(setup)), peers={"NumPy": numpy}, out=None
    )


def _normalize_view(view: str) -> Work:
    x = VIEWS[view](data.random([PIXELS, 4], data.DTYPES["f16"]))
    return references.work("normalize", [x], data.empty(x.shape, x.dtype), axis=1)


def _normalize_strided_rows() -> Work:
    x = data.random([2048, 256], data.DTYPES["f16"])[:, ::2]
    return references.work("normalize", [x], data.empty(x.shape, x.dtype), axis=1)


def _cases() -> Iterator[tuple[str, Callable[[], Work]]]:
    partial = functools.partial
    for view in VIEWS:
        yield f"to_bf16/{view}", partial(_to_bf16, view)
        yield f"pow/{view}", partial(_pow, view)
    for view in ("rgb_of_rgba", "every_other", "transposed"):
        yield f"pow/in_place/{view}", partial(_pow_in_place, view)
    for length, kind in itertools.product([3, 4, 16, 40], ["f16", "f32"]):
        rows_of = partial(normalize.prepare, (4 * PIXELS // length, length), "last", kind)
        yield f"normalize/rows_of_{length}/{kind}", rows_of
    for view in ("rgb_of_rgba", "every_other_row", "transposed"):
        yield f"normalize/{view}/f16", partial(_normalize_view, view)
    yield "normalize/strided_rows/f16", _normalize_strided_rows
    for groups, kind in itertools.product([5, 16], ["u8", "f32"]):
        blocked = partial(shuffle.prepare, (1, 240, 28, 28), groups, "nchw16c", kind)
        yield f"shuffle/nchw16c/g{groups}/{kind}", blocked
    yield "shuffle/runs_of_49/u8", partial(shuffle.prepare, (8, 480, 7, 7), 3, "nchw", "u8")
    for window in ([25], [101], [25, 25]):
        sliding = partial(sqsum.prepare, (4, 256, 256), window, True, "f32")
        yield f"sqsum/sliding{data.shape_name(window)}/f32", sliding


def rows() -> Iterator[Row]:
    for name, prepare in _cases():
        computes = name.startswith("pow")
        yield Row(f"awkward/{name}", prepare, [NO_PEER_IS_FASTER] if computes else NO_CLIFF)
    for size, layout in itertools.product([25, 101], ["nchw", "nhwc"]):
        prepare = functools.partial(lrn.prepare, (1, 256, 28, 28), layout, 0.75, size)
        yield Row(f"awkward/lrn/size{size}/{layout}/f32", prepare, [NO_PEER_IS_FASTER])
