"""The workloads of the CPU benchmark, with as many images or rows as make the input large."""

import functools
import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
from torch.nn import functional

from .. import operations

PEER_DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
DTYPES = {"u8": torch.uint8, "f16": torch.float16, "bf16": torch.bfloat16, "f32": torch.float32}
DTYPES |= {"f64": torch.float64, "e4m3fn": torch.float8_e4m3fn}
LAYOUTS = {"nchw": torch.contiguous_format, "nhwc": torch.channels_last}


@dataclass(frozen=True)
class Work:
    function: str
    inputs: Sequence[Any]  # None for one that is left out.
    options: Any
    peer: Callable[[], Any]  # PyTorch's way.
    expected: Any  # Laid out as Sylvite's output.
    tolerance: float = 0  # Relative, beyond the rounding of the output.
    ncnn: str = ""  # The layer's type and parameters, for one image.
    further_outputs: Sequence[Any] = ()  # What they must hold, exactly.


@dataclass(frozen=True)
class Row:
    name: str
    prepare: Callable[[int], Work]  # From the least size of the input in bytes.
    targets: dict[str, float] = field(default_factory=dict)


def _random(size: int, inner: Sequence[int], kind: str, layout: str = "") -> Any:
    dtype = DTYPES[kind]
    count = -(-size // (math.prod(inner) * dtype.itemsize))
    values = torch.rand(count, *inner, device=PEER_DEVICE)
    x = (values * 256 if kind == "u8" else values * 4 - 2).to(dtype)
    return x.contiguous(memory_format=LAYOUTS[layout]) if layout else x


def _shuffle(image: Sequence[int], groups: int, layout: str, kind: str, size: int) -> Work:
    x = _random(size, image, kind, layout)
    out: Any = torch.empty_like(x)
    source = x.unflatten(1, (groups, -1)).transpose(1, 2)
    peer = functools.partial(out.unflatten(1, (-1, groups)).copy_, source)
    peer()
    options = operations.options("shuffle", groups=groups)
    return Work("sylvite_shuffle", [x], options, peer, out, ncnn=f"ShuffleChannel 0={groups}")


def _bf16(way: str, size: int) -> Work:
    x = _random(size, [4096], "bf16" if way == "from" else "f32")
    out = torch.empty_like(x, dtype=torch.float32 if way == "from" else torch.bfloat16)
    if way == "add":
        y = torch.randn_like(x)
        add = functools.partial(torch.add, x, y, out=out)
        return Work("sylvite_add_to_bf16", [x, y], None, add, (x + y).to(out.dtype))
    return Work(f"sylvite_{way}_bf16", [x], None, lambda: out.copy_(x), x.to(out.dtype))


def _sqsum(side: int, window: tuple[int, int], sliding: bool, kind: str, size: int) -> Work:
    x = _random(size, [side, side], kind)
    stride = (1, 1) if sliding else window
    lead = (window[0] // 2, window[1] // 2) if sliding else (0, 0)

    def peer() -> Any:
        return functional.avg_pool2d(x.float().square(), window, stride, lead, True, True, 1)

    options = operations.options("sqsum", window=window, stride=stride, lead=lead)
    return Work("sylvite_sqsum", [x], options, peer, peer(), 2e-6)


def _normalize(inner: Sequence[int], layout: str, kind: str, size: int) -> Work:
    x = _random(size, inner, kind, layout)
    out = torch.empty_like(x)
    options = operations.options("normalize", axis=1)
    expected = torch.empty_like(x).copy_(functional.normalize(x.double()))
    peer = functools.partial(functional.normalize, x, out=out)
    ncnn = "Normalize 0=0 1=1 2=1e-12 3=1 4=1 9=1"
    return Work("sylvite_normalize", [x], options, peer, expected, 4e-6, ncnn)


def _rms_norm(length: int, kind: str, adds: bool, size: int) -> Work:
    x = _random(size, [length], kind)
    weight = _random(1, [length], kind)[0]
    residual = torch.randn_like(x)
    summed = x + residual if adds else x

    def peer() -> Any:
        return functional.rms_norm(x + residual if adds else x, [length], weight, 1e-6)

    expected = functional.rms_norm(summed.double(), [length], weight.double(), 1e-6).to(x.dtype)
    if not adds:
        return Work("sylvite_rms_norm", [x, weight], None, peer, expected, 4e-6)
    inputs = [x, residual, weight]
    return Work("sylvite_add_rms_norm", inputs, None, peer, expected, 4e-6, "", [summed])


def _convert(source: str, target: str, size: int) -> Work:
    x = _random(size, [4096], source)
    out = x.to(DTYPES[target])
    return Work("sylvite_convert", [x, None], None, lambda: out.copy_(x), out.clone())


def _quantize_mxfp8(kind: str, size: int) -> Work:
    x = _random(size, [4096], kind)

    def peer() -> Any:
        blocks = x.float().unflatten(1, (-1, 32))
        exponents = blocks.abs().amax(2, keepdim=True).frexp().exponent - 9
        data = blocks.ldexp(-exponents).clamp(-448, 448).to(torch.float8_e4m3fn)
        return data.flatten(1), (exponents + 127).to(torch.uint8).flatten(1)

    data, scales = peer()
    options = operations.options("quantize", format="mxfp8")
    return Work("sylvite_quantize", [x], options, peer, data, further_outputs=[scales])


def _lrn(image: Sequence[int], layout: str, beta: float, size: int) -> Work:
    x = _random(size, image, "f32", layout)
    options = operations.options("lrn", size=5, alpha=1.0, beta=beta)

    def peer(values: Any = x) -> Any:
        return functional.local_response_norm(values, 5, 1.0, beta)

    expected = torch.empty_like(x).copy_(peer(x.double()))
    return Work("sylvite_lrn", [x], options, peer, expected, 4e-6, f"LRN 1=5 2=1.0 3={beta}")


def _pow(kind: str, size: int) -> Work:
    x = (_random(size, [4096], kind) * (0.5 if kind == "f16" else 3.5)).exp()
    y = _random(size, [4096], kind) * 5
    peer = functools.partial(torch.pow, x, y, out=torch.empty_like(x))
    expected = x.double().pow(y.double()).to(x.dtype)
    return Work("sylvite_pow", [x, y], None, peer, expected, 2 * torch.finfo(x.dtype).eps)


def _name(*parts: object) -> str:
    texts = ("x".join(map(str, part)) if isinstance(part, tuple) else str(part) for part in parts)
    return "/".join(text for text in texts if text)


def every_row() -> Iterator[Row]:
    streams = {"copy": 0.85}
    moves = streams | {"PyTorch": 1.3}
    computes = {"copy": 0.7, "PyTorch": 1.3}
    images = {(116, 28, 28): 2, (60, 28, 28): 3, (544, 7, 7): 8}
    for image, layout, kind in itertools.product(images, LAYOUTS, ["u8", "bf16", "f32"]):
        prepare = functools.partial(_shuffle, image, images[image], layout, kind)
        yield Row(_name("shuffle", image, layout, kind), prepare, moves)
    for way in ("to", "from", "add"):
        yield Row(_name("bf16", way), functools.partial(_bf16, way), streams)
    pairs = [("f32", "f16"), ("f16", "f32"), ("f32", "e4m3fn"), ("bf16", "e4m3fn")]
    for source, target in [*pairs, ("e4m3fn", "bf16")]:
        prepare = functools.partial(_convert, source, target)
        yield Row(_name("convert", source, target), prepare, {"copy": 0.8})
    for kind in ("f32", "bf16"):
        prepare = functools.partial(_quantize_mxfp8, kind)
        yield Row(_name("quantize", "mxfp8", kind), prepare, {"copy": 0.8})
    for adds, length, kind in itertools.product([False, True], [576, 4096], ["f32", "bf16"]):
        prepare = functools.partial(_rms_norm, length, kind, adds)
        name = _name("add_rms_norm" if adds else "rms_norm", length, kind)
        yield Row(name, prepare, streams | {"PyTorch": 1})
    for side, window, kind in itertools.product([75, 1024], [(1, 4), (2, 2)], ["f32", "f16"]):
        prepare = functools.partial(_sqsum, side, window, False, kind)
        yield Row(_name("sqsum", (side, side), "tiled", window, kind), prepare, streams)
    for window in ((1, 5), (3, 3)):
        prepare = functools.partial(_sqsum, 1024, window, True, "f32")
        yield Row(_name("sqsum", (1024, 1024), "sliding", window, "f32"), prepare)
    shapes = [((512, 38, 38), "nchw"), ((512, 38, 38), "nhwc"), ((768,), ""), ((128,), "")]
    for (inner, layout), kind in itertools.product(shapes, ["f32", "f16", "bf16"]):
        prepare = functools.partial(_normalize, inner, layout, kind)
        yield Row(_name("normalize", inner, layout, kind), prepare, computes)
    for layout, beta in itertools.product(LAYOUTS, [0.75, 0.6]):
        prepare = functools.partial(_lrn, (96, 55, 55), layout, beta)
        yield Row(_name("lrn", (96, 55, 55), layout, beta), prepare, computes)
    for kind in ("f32", "f16", "f64"):
        targets = {"copy": 0.7} if kind == "f32" else {}
        yield Row(_name("pow", kind), functools.partial(_pow, kind), targets)

    # ncnn has no batch axis, so it is measured on one large image.
    def one_image(channels: int, make: Callable[[Sequence[int], int], Work], size: int) -> Work:
        side = (math.isqrt(size // 4 // channels) // 8 + 1) * 8
        return make((channels, side, side), 1)

    singles: dict[str, tuple[int, Callable[[Sequence[int], int], Work]]] = {
        "shuffle": (116, lambda image, size: _shuffle(image, 2, "nchw", "f32", size)),
        "normalize": (512, lambda image, size: _normalize(image, "nchw", "f32", size)),
        "lrn": (96, lambda image, size: _lrn(image, "nchw", 0.75, size)),
    }
    for operation, (channels, make) in singles.items():
        yield Row(_name("image", operation, "f32"), functools.partial(one_image, channels, make))
