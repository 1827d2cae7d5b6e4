"""convert, quantize and dequantize, against ml_dtypes and gfloat, and Vulkan against the CPU."""

import itertools

import gfloat
import gfloat.formats
import ml_dtypes
import numpy as np
import pytest
from optional import torch

import sylvite

BF16, E4M3, E5M2 = ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2
NARROW = [np.float16, BF16, E4M3, E5M2]
TYPES = [np.float64, np.float32, *NARROW]

pytestmark = pytest.mark.filterwarnings("ignore:(overflow|invalid value) encountered")
needs_vulkan = pytest.mark.skipif(sylvite.info()["vulkan"] is None, reason="no Vulkan device")


def bits(x):
    return x.view(f"u{x.itemsize}")


def every_value(dtype):
    size = np.dtype(dtype).itemsize
    if size <= 2:
        return np.arange(1 << 8 * size, dtype=f"u{size}").view(dtype)
    wide = np.concatenate([every_value(t).astype(dtype) for t in (np.float16, BF16)])
    return np.concatenate([(bits(wide) + step).view(dtype) for step in (0, 1, 1 << 12, 1 << 15)])


def assert_same(result, expected):
    """The same bits, except in a NaN."""
    assert (result.dtype, result.shape) == (expected.dtype, expected.shape)
    nan = np.isnan(expected)
    np.testing.assert_array_equal(np.isnan(result), nan)
    np.testing.assert_array_equal(bits(result)[~nan], bits(expected)[~nan])


def weights(*shape, dtype=np.float32):
    rng = np.random.default_rng(shape)
    sizes = np.exp2(rng.integers(-12, 8, (*shape[:-1], 1)))
    return (rng.standard_normal(shape) * sizes).astype(dtype)


# From f64, ml_dtypes rounds twice; the C++ tests cover that.
@pytest.mark.parametrize(("source", "target"), list(itertools.product(TYPES[1:], TYPES)))
def test_against_ml_dtypes(source, target):
    x = every_value(source)
    wide = x.astype(np.float32)
    assert_same(sylvite.convert(x, target), wide.astype(target))
    most = float(ml_dtypes.finfo(target).max)
    clamped = np.clip(wide.astype(np.float64), -most, most).astype(target)
    assert_same(sylvite.convert(x, target, saturate=True), clamped)


def test_arguments():
    x = np.asfortranarray(weights(5, 7))
    out = sylvite.convert(x, np.dtype(E5M2))
    assert out.flags.f_contiguous and sylvite.convert(x, E5M2, out=out) is out
    assert_same(sylvite.convert(out, np.float32, add=x), out.astype(np.float32) + x)
    stochastic = {"rounding": "stochastic", "seed": 2**64 - 1}
    assert_same(sylvite.to_bf16(x, **stochastic), sylvite.convert(x, BF16, **stochastic))
    for error, cause, call in [
        (ValueError, "seed", lambda: sylvite.convert(x, BF16, rounding="stochastic")),
        (ValueError, "seed", lambda: sylvite.to_bf16(x, rounding="stochastic")),
        (ValueError, "seed", lambda: sylvite.quantize(x, "fp8", rounding="stochastic")),
        (ValueError, "seed", lambda: sylvite.convert(x, BF16, rounding="stochastic", seed=2**64)),
        (ValueError, "add", lambda: sylvite.convert(x, BF16, add=x[0])),
        (ValueError, "format", lambda: sylvite.quantize(x, "nvfp4")),
        (ValueError, "block", lambda: sylvite.quantize(x, "fp8", block=(0, 0))),
        (ValueError, "32", lambda: sylvite.quantize(x, "mxfp8")),
        (TypeError, "i32|int32", lambda: sylvite.convert(x, np.int32)),
        (TypeError, "out", lambda: sylvite.convert(x, BF16, out=out)),
        (TypeError, "data", lambda: sylvite.dequantize(x, x, "fp8")),
    ]:
        with pytest.raises(error, match=cause):
            call()


def test_pytorch_in_pytorch_out():
    x = torch.from_numpy(weights(64, 64))
    for dtype in (torch.float8_e4m3fn, torch.float8_e5m2, torch.float16):
        narrow = sylvite.convert(x / 8, dtype)
        assert narrow.dtype == dtype and torch.equal(narrow.float(), (x / 8).to(dtype).float())
        assert torch.equal(sylvite.convert(narrow, torch.float32), narrow.float())
    data, scales = sylvite.quantize(x, "mxfp8")
    assert (data.dtype, scales.dtype) == (torch.float8_e4m3fn, torch.uint8)
    expected = data.float() * torch.exp2(scales.float() - 127).repeat_interleave(32, -1)
    assert torch.equal(sylvite.dequantize(data, scales, "mxfp8"), expected)
    assert sylvite.dequantize(data, scales, "mxfp8", dtype=torch.bfloat16).dtype == torch.bfloat16


# ---- Stochastic rounding ----

COUNT = 1 << 18


def went_up(fraction, dtype=BF16, low=1.0, count=COUNT, **options):
    step = float(np.nextafter(dtype(low), dtype(4))) - low
    x = np.broadcast_to(np.float32(low + fraction * step), count)
    out = sylvite.convert(x, dtype, rounding="stochastic", **options).astype(np.float64)
    assert ((out == low) | (out == low + step)).all()
    return out != low


def assert_share(flags, chance):
    """Within five standard deviations."""
    assert abs(flags.mean() - chance) <= 5 * np.sqrt(chance * (1 - chance) / flags.size)


@pytest.mark.parametrize("dtype", NARROW)
@pytest.mark.parametrize("low", [1.0, 0.0])
def test_stochastic_rounding_has_no_bias(dtype, low):
    for seed, fraction in enumerate([0, 2**-12, 0.25, 0.5, 0.875, 1 - 2**-12]):
        assert_share(went_up(fraction, dtype, low, seed=seed), fraction)


@pytest.mark.parametrize("fraction", [0.5, 0.125])
def test_stochastic_rounding_has_no_correlation(fraction):
    first = went_up(fraction, seed=0)
    lags = [*range(1, 34), 576, 768, 14336, *(1 << power for power in range(6, 64))]
    others = [{"seed": 0, "offset": lag} for lag in lags]
    others += [{"seed": seed} for seed in [*range(1, 17), *(1 << power for power in range(5, 64))]]
    others += [{"seed": 1, "offset": lag} for lag in (1, 2**64 - 1)]
    for options in others:
        assert_share(first & went_up(fraction, **options), fraction**2)
    for stride in (2, 3, 32, 1024):
        assert_share(first[::stride], fraction)
    # One element under consecutive seeds, as an optimiser's steps meet it.
    steps = np.array([went_up(fraction, count=64, seed=seed) for seed in range(4096)])
    for element in steps.T:
        assert_share(element, fraction)
    assert_share(steps[::2] & steps[1::2], fraction**2)


def test_pieces_equal_the_whole():
    x = weights(300, 77)
    options = {"rounding": "stochastic", "seed": 5}
    whole = sylvite.convert(x, E4M3, **options)
    assert_same(sylvite.convert(np.asfortranarray(x), E4M3, **options), whole)
    assert_same(sylvite.convert(x[100:], E4M3, offset=7700, **options), whole[100:])


# ---- Block formats ----


@pytest.mark.parametrize("name", ["mxfp8", "mxfp4"])
def test_mx_against_gfloat(name):
    formats = gfloat.formats
    info = formats.format_info_mxfp8_e4m3 if name == "mxfp8" else formats.format_info_mxfp4_e2m1
    x = weights(40, 64)
    x[0, :16] = np.arange(16) / 4 + 2.25  # Ties, and values that saturate.
    x[1] *= 2.0**-120
    data, scales = sylvite.quantize(x, name)
    codes = bits(data) if name == "mxfp8" else np.stack([data & 15, data >> 4], -1)
    restored = sylvite.dequantize(data, scales, name)
    for block, scale, elements, back in zip(
        *(a.reshape(80, -1) for a in (x.astype(float), scales, codes, restored)), strict=True
    ):
        size = gfloat.compute_scale_amax(info.etype.emax, block)
        expected = list(gfloat.encode_block(info, size, block / size))
        assert [*scale, *elements] == expected
        assert back.tolist() == list(gfloat.decode_block(info, expected))


@pytest.mark.parametrize(
    ("shape", "block", "grid"),
    [
        ((2, 130, 300), None, (2, 2, 3)),
        ((5, 300), (1, -1), (5, 1)),
        ((5, 300), (-1, -1), (1, 1)),
        ((70, 70), 64, (2, 2)),
        ((0, 300), None, (0, 3)),
    ],
)
def test_fp8_blocks(shape, block, grid):
    x = weights(*shape)
    data, scales = sylvite.quantize(x, "fp8", block=block)
    assert (data.dtype, data.shape, scales.dtype, scales.shape) == (E4M3, shape, np.float32, grid)
    out = np.empty(shape, np.float32)
    assert sylvite.dequantize(data, scales, "fp8", block=block, out=out) is out
    np.testing.assert_allclose(out, x, rtol=2**-4, atol=scales.max(initial=0) * 2**-10)


# ---- Vulkan ----


@needs_vulkan
@pytest.mark.parametrize(
    ("source", "target", "options"),
    [
        (np.float32, E4M3, {}),
        (BF16, E5M2, {"saturate": True}),
        (E4M3, np.float16, {}),
        (np.float16, np.float32, {}),
        (np.float64, np.float32, {}),
        (np.float32, BF16, {"rounding": "stochastic", "seed": 2**63 + 1, "offset": 2**32 - 999}),
        (np.float16, E4M3, {"rounding": "stochastic", "seed": 3}),
        (np.float32, np.float16, {"rounding": "truncate"}),
    ],
)
def test_vulkan_converts_as_the_cpu(source, target, options):
    x = every_value(source)
    for view in (x, x[1:254].reshape(11, 23).T):
        expected = sylvite.convert(view, target, **options)
        result = sylvite.convert(view, target, device="vulkan", **options)
        np.testing.assert_array_equal(bits(result), bits(expected))


@needs_vulkan
@pytest.mark.parametrize("name", ["fp8", "mxfp8", "mxfp4"])
@pytest.mark.parametrize(
    ("dtype", "order", "options"),
    [(BF16, "C", {}), (np.float32, "F", {"rounding": "stochastic", "seed": 9})],
)
def test_vulkan_quantizes_as_the_cpu(name, dtype, order, options):
    x = np.asarray(weights(131, 288, dtype=dtype), order=order)
    x[0, 0], x[128:, 256:] = np.nan, 0
    expected = sylvite.quantize(x, name, **options)
    result = sylvite.quantize(x, name, device="vulkan", **options)
    for ours, theirs in zip(result, expected, strict=True):
        np.testing.assert_array_equal(bits(ours), bits(theirs))
    back = sylvite.dequantize(*expected, name, dtype=dtype, device="vulkan")
    assert_same(back, sylvite.dequantize(*expected, name, dtype=dtype))
