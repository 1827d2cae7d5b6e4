"""Conversion to and from bf16."""

import functools
import itertools
from collections.abc import Iterator

import numpy as np

from .. import data, native, peers
from ..data import BF16, Array
from ..model import CACHE_BYTES, Contender, Row, Runner, Setup, Target, Work, streaming_targets

F32 = data.DTYPES["f32"]
BYTES_MOVED = {"to": 6, "from": 6, "add": 10}
NCNN_F32, NCNN_BF16 = 1, 4


def _conversion_peers(x: Array, out: Array) -> dict[str, Contender]:
    def ncnn(setup: Setup) -> Runner:
        types = (NCNN_BF16, NCNN_F32) if x.dtype == BF16 else (NCNN_F32, NCNN_BF16)
        layer = peers.NcnnLayer("Cast", setup.threads, dict(enumerate(types)))
        # It shares channels among threads.
        return layer.runner(x.reshape(1, 16, 1, -1))

    return {
        "oneDNN": lambda _: peers.onednn("convert", native.view(x), native.view(out)),
        "ncnn": ncnn,
        "PyTorch": lambda _: peers.python(
            functools.partial(peers.to_torch(out).copy_, peers.to_torch(x))
        ),
        "ml_dtypes": lambda _: peers.python(functools.partial(np.copyto, out, x, "unsafe")),
    }


def _addition_peers(x: Array, y: Array, out: Array) -> dict[str, Contender]:
    def torch(_: Setup) -> Runner:
        left, right, result = map(peers.to_torch, (x, y, out))
        return peers.python(functools.partial(peers.module("torch").add, left, right, out=result))

    return {
        "oneDNN": lambda _: peers.onednn("add", *map(native.view, (x, y, out))),
        "PyTorch": torch,
        "ml_dtypes": lambda _: peers.python(lambda: np.add(x, y, out=out, casting="unsafe")),
    }


def _prepare(way: str, count: int) -> Work:
    x = data.random([count], BF16 if way == "from" else F32)
    inputs = [x, data.random([count], F32, seed=1)] if way == "add" else [x]
    out = data.empty([count], F32 if way == "from" else BF16)
    expected = data.bits(functools.reduce(np.add, inputs).astype(out.dtype))
    function = "sylvite_add_to_bf16" if way == "add" else f"sylvite_{way}_bf16"
    views = [native.view(array) for array in (*inputs, out)]

    def worst_ulp(result: Array) -> float:
        got = data.bits(result).ravel()
        if np.array_equal(got, expected):
            return 0
        return float(np.max(np.maximum(got, expected) - np.minimum(got, expected)))

    return Work(
        elements=count,
        bytes_moved=count * BYTES_MOVED[way],
        sylvite=lambda setup: native.runner(function, setup.context, *views, None),
        peers=_addition_peers(x, inputs[1], out) if way == "add" else _conversion_peers(x, out),
        error=worst_ulp,
        peer_tolerance=1,  # ncnn truncates.
        out=out,
    )


def rows() -> Iterator[Row]:
    for way, power in itertools.product(BYTES_MOVED, [14, 25]):
        moved = BYTES_MOVED[way] << power
        targets = streaming_targets(moved)
        if moved < CACHE_BYTES:
            targets.append(Target("oneDNN", 1.1))
        elif way == "to":
            targets.append(Target("oneDNN", 1.0, threads=1))
        yield Row(f"bf16/{way}/{1 << power}", functools.partial(_prepare, way, 1 << power), targets)
