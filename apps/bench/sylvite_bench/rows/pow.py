"""pow in each type and accuracy, and on the inputs that slow other libraries down."""

import ctypes
import functools
import itertools
from collections.abc import Callable, Iterator

import ml_dtypes
import numpy as np

from .. import data, mkl, native, peers
from ..data import Array
from ..model import BASELINE, Contender, Row, Runner, Setup, Target, Unsupported, Work

SMALL, LARGE = 1 << 14, 1 << 24
# In the order of sylvite_accuracy.
ACCURACIES = ["default", "fast", "high"]
# In ULP. The reference itself is good to a thousandth.
BOUNDS = {
    ("f16", "default"): 0.51,
    ("f16", "high"): 0.501,
    ("bf16", "default"): 0.51,
    ("bf16", "high"): 0.501,
    ("f32", "default"): 1,
    ("f32", "fast"): 256,
    ("f32", "high"): 0.501,
    ("f64", "default"): 1,
    ("f64", "fast"): 1,
    ("f64", "high"): 0.501,
}
AVX512_TARGETS = {
    "f32/default": [("MKL HA", 1.15), ("NumPy", 1.1), ("libmvec", 1.5)],
    "f32/fast": [("MKL EP", 1.2), ("NumPy", 1.8)],
    "f32/high": [("MKL HA", 0.8), ("libmvec", 1.3)],
    "f64/default": [("MKL HA", 1.15), ("NumPy", 1.0)],
    "f64/high": [("MKL HA", 0.6), ("SLEEF", 1.5)],
    "f16/default": [("PyTorch", 4.0)],
    "bf16/default": [("PyTorch", 4.0)],
    "f32/default/scalar": [("NumPy", 2.0)],
}
AVX2_TARGETS = {f"{name}/default": [("libmvec", 1.2), ("SLEEF", 1.2)] for name in ("f32", "f64")}
UNUSUAL_INPUTS = ["negative", "zeros", "nans"]
SCALAR_INPUTS = {"scalar": 2.2, "square": 2.0}


class _Options(native.Options):
    _fields_ = (("accuracy", ctypes.c_int32), ("reserved", ctypes.c_int32))


def _operands(inputs: str, dtype: np.dtype[np.generic], count: int) -> tuple[Array, Array]:
    generator = np.random.default_rng(0)
    x = np.exp(generator.uniform(-7, 7, SMALL * 4))
    y = generator.uniform(-10, 10, x.size)
    if inputs == "negative":
        x, y = -x, np.rint(y)
    elif inputs in UNUSUAL_INPUTS:
        x[generator.random(x.size) < 0.1] = 0 if inputs == "zeros" else np.nan
    bases, exponents = (data.aligned(np.resize(v.astype(dtype), count)) for v in (x, y))
    return bases, np.array(SCALAR_INPUTS[inputs], dtype) if inputs in SCALAR_INPUTS else exponents


def worst_ulp(x: Array, y: Array, dtype: np.dtype[np.generic]) -> Callable[[Array], float]:
    """Over SMALL elements from the first to the last, against the C library's long double."""
    chosen = np.linspace(0, x.size - 1, SMALL).astype(np.intp)
    limits = ml_dtypes.finfo(dtype)  # type: ignore[no-untyped-call]

    def widened(array: Array) -> Array:
        picked = np.broadcast_to(array, x.shape).flat[chosen]
        return picked.astype(np.promote_types(picked.dtype, np.float64)).astype(np.longdouble)

    exact = np.power(widened(x), widened(y))
    nearest = exact.astype(np.float64).astype(dtype).astype(np.float64)
    size = np.maximum(np.abs(exact), float(limits.smallest_normal))
    ulp = np.ldexp(np.longdouble(1), np.frexp(size)[1] - 1 - limits.nmant)

    def error(result: Array) -> float:
        got = widened(result)
        agrees = np.isinf(got) & (got == nearest) | np.isnan(got) & np.isnan(nearest)
        return float(np.max(np.where(agrees, 0, np.abs(got - exact) / ulp)))

    return error


def _peers(x: Array, y: Array, out: Array, name: str, accuracy: str) -> dict[str, Contender]:
    def numpy(_: Setup) -> Runner:
        return peers.python(functools.partial(np.power, x, y, out))

    def torch(_: Setup) -> Runner:
        base, result = peers.to_torch(x), peers.to_torch(out)
        exponent = peers.to_torch(y) if y.ndim else float(y)
        return peers.python(
            functools.partial(peers.module("torch").pow, base, exponent, out=result)
        )

    def vector_library(library: str, setup: Setup) -> Runner:
        if setup.threads > 1 or x.itemsize == 2:
            raise Unsupported
        exponents = y if y.ndim else data.aligned(np.full(16, y))
        function = f"bench_pow_{library}_{name}_{native.isa()}"
        return native.runner(function, x, exponents, y.ndim, out, out.nbytes)

    def vml(level: str, setup: Setup) -> Runner:
        if setup.threads > 1 or x.itemsize == 2:
            raise Unsupported
        return mkl.power(level, x, y, out)

    levels = ["HA", "LA", "EP"] if accuracy == "fast" else ["HA", "LA"]
    libraries = {"libmvec": "libmvec", "SLEEF": "sleef"}
    if accuracy == "fast":
        libraries["SLEEF fast"] = "sleef_fast"
    return {
        "NumPy": numpy,
        "PyTorch": torch,
        **{f"MKL {level}": functools.partial(vml, level) for level in levels},
        **{peer: functools.partial(vector_library, own) for peer, own in libraries.items()},
    }


def _prepare(name: str, accuracy: str, inputs: str, count: int) -> Work:
    np.seterr(all="ignore")
    x, y = _operands(inputs, data.DTYPES[name], count)
    out = data.empty([count], x.dtype)
    options = _Options(accuracy=ACCURACIES.index(accuracy))

    def sylvite_on(*operands: Array) -> Contender:
        views = [native.view(array) for array in (*operands, out)]
        return lambda setup: native.runner("sylvite_pow", setup.context, *views, options)

    return Work(
        elements=count,
        bytes_moved=x.nbytes * (2 + y.ndim),
        sylvite=sylvite_on(x, y),
        baseline=sylvite_on(*_operands("", x.dtype, count)) if inputs in UNUSUAL_INPUTS else None,
        peers=_peers(x, y, out, name, accuracy),
        error=worst_ulp(x, y, x.dtype),
        tolerance=BOUNDS[name, accuracy],
        # MKL's EP promises half the bits.
        peer_tolerance=2 ** (x.itemsize * 3.5) if accuracy == "fast" else 4,
        out=out,
    )


def _row(name: str, accuracy: str, inputs: str, count: int) -> Row:
    kind = "/".join(filter(None, [name, accuracy, inputs]))
    wanted = (AVX2_TARGETS if native.isa() == "avx2" else AVX512_TARGETS).get(kind, [])
    if inputs in UNUSUAL_INPUTS:
        wanted = [(BASELINE, 1 / 1.5)]
    targets = [Target(against, ratio, threads=1) for against, ratio in wanted if count == SMALL]
    prepare = functools.partial(_prepare, name, accuracy, inputs, count)
    return Row(f"pow/{kind}/{count}", prepare, targets)


def rows() -> Iterator[Row]:
    for count in (SMALL, LARGE):
        for name, accuracy in BOUNDS:
            yield _row(name, accuracy, "", count)
        for name, inputs in itertools.product(["f32", "f64"], [*UNUSUAL_INPUTS, *SCALAR_INPUTS]):
            yield _row(name, "default", inputs, count)
