"""Conversion to and from f16 and fp8, stochastic rounding, and the block formats."""

import functools
import itertools
from collections.abc import Iterator

import numpy as np

from .. import data, operations, peers
from ..data import BF16, DTYPES, Array
from ..model import CACHE_BYTES, Row, Runner, Setup, Target, Work, within_copy

F32 = DTYPES["f32"]
NUMKONG_NAMES = {"f32": "float32", "f16": "float16", "e4m3fn": "e4m3", "e5m2": "e5m2"}
COLUMNS = 1024
E2M1 = np.array([0, 0.5, 1, 1.5, 2, 3, 4, 6, 0, -0.5, -1, -1.5, -2, -3, -4, -6], np.float32)
# Of a block's largest magnitude. An MX scale is a power of two, so the largest may be clamped.
BLOCK_ERRORS = {"fp8": 1 / 28, "mxfp8": 1 / 8, "mxfp4": 1 / 4}


def _convert(source: str, target: str, count: int) -> Work:
    x, out = data.random([count], DTYPES[source]), data.empty([count], DTYPES[target])
    expected = data.bits(x.astype(out.dtype))

    def numkong(_: Setup) -> Runner:
        module = peers.module("numkong")
        given, made = (
            module.from_pointer(array.ctypes.data, array.shape, NUMKONG_NAMES[kind], owner=array)
            for array, kind in ((x, source), (out, target))
        )
        return peers.python(functools.partial(module.astype, given, made.dtype, out=made))

    return Work(
        elements=count,
        bytes_moved=x.nbytes + out.nbytes,
        sylvite=operations.contender("convert", x, None, out),
        peers={
            "PyTorch": lambda _: peers.python(
                functools.partial(peers.to_torch(out).copy_, peers.to_torch(x))
            ),
            "ml_dtypes": lambda _: peers.python(functools.partial(np.copyto, out, x, "unsafe")),
            "NumKong": numkong,
        },
        error=lambda got: float(np.count_nonzero(data.bits(got) != expected)),
        out=out,
    )


def _stochastic(count: int) -> Work:
    x, out = data.random([count], F32), data.empty([count], BF16)

    def torchao(_: Setup) -> Runner:
        rounded = peers.module("torchao.optim.quant_utils")._fp32_to_bf16_sr
        return peers.torch_allocating(functools.partial(rounded, peers.to_torch(x)))

    return Work(
        elements=count,
        bytes_moved=x.nbytes + out.nbytes,
        sylvite=operations.contender("convert", x, None, out, rounding="stochastic", seed=1),
        peers={"torchao": torchao},
        error=lambda got: float(np.max(np.abs(got.astype(F32) / x - 1))),
        tolerance=2.0**-7,
        peer_tolerance=2.0**-7,
        out=out,
    )


def _decoded(kind: str, packed: Array, scales: Array) -> Array:
    if kind == "fp8":
        return np.asarray(packed.astype(F32) * scales.repeat(128, 0).repeat(128, 1)[: len(packed)])
    if kind == "mxfp4":
        packed = E2M1[np.stack([packed & 15, packed >> 4], -1)].reshape(len(packed), -1)
    return np.asarray(packed.astype(F32) * np.exp2(scales.astype(F32) - 127).repeat(32, 1))


def _blocks(way: str, kind: str, dtype: str, count: int) -> Work:
    x = data.random([count // COLUMNS, COLUMNS], DTYPES[dtype])
    expected = x.astype(F32)
    packed, scales = operations.outputs("quantize", x, format=kind)
    sylvite = operations.contender("quantize", x, packed, scales, format=kind)
    if way == "dequantize":
        operations.run_once(sylvite)
        expected = _decoded(kind, packed, scales).astype(x.dtype).astype(F32)
        sylvite = operations.contender(way, packed, scales, x, format=kind)

    def error(got: Array) -> float:
        values = _decoded(kind, got, scales) if way == "quantize" else got.astype(F32)
        return float(np.max(np.abs(values - expected)) / np.max(np.abs(expected)))

    return Work(
        elements=count,
        bytes_moved=x.nbytes + packed.nbytes + scales.nbytes,
        sylvite=sylvite,
        peers={},
        error=error,
        tolerance=BLOCK_ERRORS[kind] if way == "quantize" else 0,
        out=packed if way == "quantize" else x,
    )


def rows() -> Iterator[Row]:
    beyond_cache = [within_copy(1.5)]
    in_cache = [Target("PyTorch", 2), Target("ml_dtypes", 2), Target("NumKong", 1)]
    for count in (1 << 14, CACHE_BYTES):
        large = count == CACHE_BYTES
        for narrow in ("f16", "e4m3fn", "e5m2"):
            for pair in (("f32", narrow), (narrow, "f32")):
                prepare = functools.partial(_convert, *pair, count)
                name = f"convert/{pair[0]}/{pair[1]}/{count}"
                yield Row(name, prepare, beyond_cache if large else in_cache)
        targets = [Target("torchao", 20), *(beyond_cache if large else [])]
        yield Row(f"convert/stochastic/{count}", functools.partial(_stochastic, count), targets)
    for case in itertools.product(["quantize", "dequantize"], BLOCK_ERRORS, ["f32", "bf16"]):
        prepare = functools.partial(_blocks, *case, CACHE_BYTES)
        yield Row(f"{'/'.join(case)}/{CACHE_BYTES}", prepare, beyond_cache)
