"""pow as Python programs call it: small exponents, awkward shapes, in place and on mixed types.

Sylvite is called from Python here, as its peers are, since the cheapest rows take microseconds.
"""

import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import data, peers
from ..data import Array
from ..model import Row, Runner, Setup, Target, Work
from .pow import SMALL, worst_ulp

TARGETS = [Target("NumPy", 0.95, threads=1), Target("PyTorch", 0.95, threads=1)]
IMAGE = (1080, 1920, 3)
GAMMAS = (2.2, 2.0, 1.8)
# A function, and its second operand.
NUMBERS = [("pow", y) for y in (0, 2, 3, 4, 7, -1, -2, 0.5, -0.5, 1.5)]
NUMBERS += [("pown", 2), ("pown", 3), ("pown", -2), ("rootn", 2), ("rootn", 3)]


@dataclass(frozen=True)
class _Call:
    x: Array
    y: Any
    out: Array
    function: str = "pow"


def _bases(shape: data.Shape, name: str) -> Array:
    values = np.exp(np.random.default_rng(0).uniform(-2, 2, shape))
    return data.aligned(values.astype(data.DTYPES[name]))


def _number(name: str, function: str, y: float) -> _Call:
    x = _bases([SMALL], name)
    return _Call(x, y, data.empty(x.shape, x.dtype), function)


def _in_place(name: str, y: float | None) -> _Call:
    x = _bases([SMALL], name)
    return _Call(x, _bases([SMALL], name) if y is None else y, x)


def _gamma(channels_last: bool) -> _Call:
    x = _bases(IMAGE if channels_last else IMAGE[::-1], "f32")
    gammas = np.array(GAMMAS, x.dtype).reshape(-1 if channels_last else (-1, 1, 1))
    return _Call(x, gammas, data.empty(x.shape, x.dtype))


def _strided() -> _Call:
    x = _bases(IMAGE, "f32")[..., 0]
    return _Call(x, float(np.float32(2.2)), data.empty(x.shape, x.dtype))  # As it is rounded.


def _bytes() -> _Call:
    x = data.random(IMAGE, data.DTYPES["u8"])
    return _Call(x, 2.2, data.empty(x.shape, data.DTYPES["f64"]))


def _integer_exponents() -> _Call:
    x = _bases([SMALL], "f64")
    n = np.random.default_rng(0).integers(-5, 6, x.shape)
    return _Call(x, n, data.empty(x.shape, x.dtype))


def _prepare(make: Callable[[], _Call]) -> Work:
    np.seterr(all="ignore")
    call = make()
    x, y, out = call.x, call.y, call.out
    before = x.copy()
    exponent = 1 / np.longdouble(y) if call.function == "rootn" else y

    def runner(function: Callable[..., object], *operands: Any, to: Any = out) -> Runner:
        repeat = peers.python(functools.partial(function, *operands, out=to)).repeat
        return Runner(repeat, reset=(lambda: np.copyto(x, before)) if out is x else None)

    def sylvite(setup: Setup) -> Runner:
        module = peers.module("sylvite")
        module.set_num_threads(setup.threads)
        return runner(getattr(module, call.function), x, y)

    def numpy(_: Setup) -> Runner:
        if call.function == "rootn":
            return runner(np.sqrt if y == 2 else np.cbrt, x)
        return runner(np.power, x, y)

    def torch(_: Setup) -> Runner:
        second = peers.to_torch(y) if isinstance(y, np.ndarray) else float(exponent)
        return runner(peers.module("torch").pow, peers.to_torch(x), second, to=peers.to_torch(out))

    return Work(
        elements=out.size,
        bytes_moved=x.nbytes + out.nbytes,
        sylvite=sylvite,
        peers={"NumPy": numpy} | ({"PyTorch": torch} if x.dtype == out.dtype else {}),
        error=worst_ulp(before, np.asarray(exponent), out.dtype),
        tolerance=1.001,
        peer_tolerance=4,
        out=out,
    )


def rows() -> Iterator[Row]:
    calls: dict[str, Callable[[], _Call]] = {}
    for name in ("bf16", "f32", "f64"):
        for function, y in NUMBERS:
            calls[f"{name}/{function}_{y}"] = functools.partial(_number, name, function, y)
        for number in (None, 2, 3, 2.5):
            calls[f"{name}/in_place_{number or 'tensor'}"] = functools.partial(
                _in_place, name, number
            )
    calls |= {
        "f32/gamma_hwc": functools.partial(_gamma, channels_last=True),
        "f32/gamma_chw": functools.partial(_gamma, channels_last=False),
        "f32/one_channel": _strided,
        "u8/gamma": _bytes,
        "f64/integer_exponents": _integer_exponents,
    }
    for label, make in calls.items():
        yield Row(f"pow/calls/{label}", functools.partial(_prepare, make), TARGETS)
