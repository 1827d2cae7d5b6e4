"""Each dense command and each of its options, against NumPy."""

import numpy as np
import pytest
from ml_dtypes import bfloat16

from sylvite._functions import built_in

FLOATS = [np.float16, bfloat16, np.float32, np.float64]
TOLERANCE = {np.float16: 1e-3, bfloat16: 8e-3, np.float32: 4e-6, np.float64: 1e-13}


@pytest.fixture
def apply(tool, tmp_path):
    """Runs a command on an array. Arrays among the options become files."""

    def run(command, x, *options):
        np.save(tmp_path / "in.npy", x)
        words = []
        for option in options:
            if isinstance(option, np.ndarray):
                words.append(tmp_path / "operand.npy")
                np.save(words[-1], option)
            else:
                words.extend(option.split())
        tool(command, tmp_path / "in.npy", "-o", tmp_path / "out.npy", *words)
        out = np.load(tmp_path / "out.npy")
        return out.view(bfloat16) if out.dtype == "V2" else out

    return run


def sample(shape, dtype=np.float32, order="C"):
    return np.random.default_rng(1).uniform(0.5, 2, shape).astype(dtype, order=order)


def assert_close(out, expected, dtype):
    assert (out.dtype, out.shape) == (dtype, expected.shape)
    np.testing.assert_allclose(out.astype(np.float64), expected, rtol=TOLERANCE[dtype])


def window_sums(x, axis, window, stride, lead):
    starts = range(-lead, x.shape[axis] - lead, stride)
    spans = [range(max(s, 0), min(s + window, x.shape[axis])) for s in starts]
    return np.stack([x.take(span, axis).sum(axis) for span in spans], axis)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--groups 2", [0, 3, 1, 4, 2, 5]),
        ("--group_size 2", [0, 2, 4, 1, 3, 5]),
        ("--group-size 2", [0, 2, 4, 1, 3, 5]),
        ("--groups 2 --backward", [0, 2, 4, 1, 3, 5]),
        ("--groups 2 --backward=False --threads 2", [0, 3, 1, 4, 2, 5]),
    ],
)
def test_shuffle_options(apply, options, expected):
    assert apply("shuffle", np.arange(6), "--axis -1", options).tolist() == expected


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize(
    "dtype", ["?", "u1", ">i2", "<f2", ">f4", ">u8", ">c8", ">c16", ">M8[s]", "S4", ">U2"]
)
def test_shuffle_keeps_any_type_and_the_order(apply, dtype, order):
    x = (np.arange(60).reshape(2, 6, 5) % 7).astype(dtype, order=order)
    out = apply("shuffle", x, "--groups 3")
    np.testing.assert_array_equal(out, x[:, [0, 2, 4, 1, 3, 5]])
    assert out.dtype == x.dtype.newbyteorder("<")
    assert out.flags[order]


def test_shuffle_blocked(apply):
    x = np.array([[[1, 2, 3, 4], [5, 6, 9, 9]]], np.float32)
    out = apply("shuffle", x, "--groups 2 --block_axis 2 --channels 6")
    assert out.tolist() == [[[1, 4, 2, 5], [3, 6, 0, 0]]]


def test_shuffle_empty(apply):
    assert apply("shuffle", np.ones((0, 9, 4, 4)), "--groups 3").shape == (0, 9, 4, 4)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", FLOATS)
def test_sqsum_types(apply, dtype, order):
    x = sample((3, 7, 9), dtype, order)
    out = apply("sqsum", x, "--window 2,2")
    expected = window_sums(window_sums(x.astype(np.float64) ** 2, 2, 2, 2, 0), 1, 2, 2, 0)
    assert_close(out, expected, np.float64 if dtype is np.float64 else np.float32)
    assert out.flags[order]


def test_sqsum_options(apply):
    x = sample((7, 9), np.float64)
    out = apply("sqsum", x, "--window 3,4 --stride 1,2 --lead 1 --square False")
    assert_close(out, window_sums(window_sums(x, 1, 4, 2, 1), 0, 3, 1, 1), np.float64)


@pytest.mark.parametrize("dtype", FLOATS)
def test_normalize_types(apply, dtype):
    x = sample((3, 7, 9), dtype, "F")
    wide = x.astype(np.float64)
    expected = wide / np.sqrt((wide**2).sum((1, 2), keepdims=True))
    assert_close(apply("normalize", x, "--axis 1,-1"), expected, dtype)


@pytest.mark.parametrize(
    ("mode", "norm"), [("add", np.sqrt(1.25e-4)), ("max_norm", 0.005), ("max_sum", 0.01)]
)
def test_normalize_eps(apply, mode, norm):
    x = np.array([0.003, 0.004])
    out = apply("normalize", x, "--axis 0 --eps 1e-4 --eps_mode", mode)
    assert_close(out, x / norm, np.float64)


def test_normalize_scale(apply):
    x, scale = sample((3, 4), np.float64), sample(3)
    unit = x / np.linalg.norm(x, axis=1, keepdims=True)
    assert_close(apply("normalize", x, "--axis 1 --scale -2.5"), unit * -2.5, np.float64)
    out = apply("normalize", x, "--axis 1 --scale_axis 0 --scale", scale)
    assert_close(out, unit * scale[:, None], np.float64)


@pytest.mark.parametrize("dtype", FLOATS)
def test_lrn_defaults(apply, dtype):
    x = (sample((2, 9, 5)) * 50).astype(dtype)
    wide = x.astype(np.float64)
    expected = wide * (1 + 1e-4 / 5 * window_sums(wide**2, 1, 5, 1, 2)) ** -0.75
    assert_close(apply("lrn", x, "--size 5"), expected, dtype)


def test_lrn_options(apply):
    x = sample((2, 6, 5))
    out = apply("lrn", x, "--size 2 --axis 1,2 --alpha 2 --beta 0.6 --k 3 --lead 1")
    sums = window_sums(window_sums(x.astype(np.float64) ** 2, 2, 2, 1, 1), 1, 2, 1, 1)
    assert_close(out, x * (3 + 2 / 4 * sums) ** -0.6, np.float32)


def rms(x, axis=-1, eps=1e-6):
    wide = x.astype(np.float64)
    return wide / np.sqrt(np.mean(wide**2, axis, keepdims=True) + eps)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", FLOATS)
def test_rms_norm(apply, dtype, order):
    x, weight = sample((3, 4, 5), dtype, order), sample((4, 5))
    assert_close(apply("rms_norm", x), rms(x), dtype)
    out = apply("rms_norm", x, "--axis 1,2 --eps 0.5 --weight-offset 1 --weight", weight)
    assert_close(out, rms(x, (1, 2), 0.5) * (weight.astype(float) + 1), dtype)
    assert out.flags[order]


def test_rms_norm_types_and_rounding(apply):
    x, weight = sample((9, 40), bfloat16), sample(40)
    for name in ("f32", "float32"):
        assert_close(apply("rms_norm", x, "--dtype", name), rms(x), np.float32)
    out = apply("rms_norm", x, "--dtype f32 --round_before_weight --weight", weight)
    assert_close(out, rms(x).astype(bfloat16).astype(float) * weight, np.float32)


@pytest.mark.parametrize("order", "CF")
def test_add_rms_norm(apply, tmp_path, order):
    x, residual = sample((4, 5)), 3 - sample((4, 5), order=order) ** 2
    assert_close(apply("add_rms_norm", x, "--residual", residual), rms(x + residual), np.float32)
    apply("add_rms_norm", x, f"--sum {tmp_path}/operand.npy --residual", residual)
    np.testing.assert_array_equal(np.load(tmp_path / "operand.npy"), x + residual)


def test_every_forward_operation_is_a_command(tool, apply):
    commands = {line.split()[0] for line in tool("--help").splitlines() if line.startswith("  ")}
    forward = {name for name in built_in.listed if not name.endswith("_backward")}
    assert commands & set(built_in.listed) == forward
    assert apply("pown", np.array([2.0, -3]), "--n 3").tolist() == [8, -27]
    assert apply("to_bf16", np.array([1.007]), "--rounding truncate").tolist() == [1]


@pytest.mark.parametrize("dtype", FLOATS)
def test_pow_number(apply, dtype):
    x = sample((4, 5), dtype)
    wide = x.astype(np.float64)
    assert_close(apply("pow", x, "--exponent -1.5"), wide**-1.5, dtype)
    assert_close(apply("pow", x, "--base 3"), 3**wide, dtype)


@pytest.mark.parametrize(
    ("x_shape", "y_shape"), [((4, 5), (4, 5)), ((4, 5), ()), ((4, 1), (3, 1, 5)), ((), (0, 2))]
)
def test_pow_broadcasts(apply, x_shape, y_shape):
    x, y = sample(x_shape), sample(y_shape, order="F")
    assert_close(apply("pow", x, "--exponent", y), x.astype(np.float64) ** y, np.float32)


def test_pow_accuracy(apply):
    x = sample(2000)
    exact = x.astype(np.float64) ** np.float32(2.2)
    high = apply("pow", x, "--exponent 2.2 --accuracy high")
    np.testing.assert_array_equal(high, exact.astype(np.float32))
    fast = apply("pow", x, "--exponent 2.2 --accuracy fast")
    np.testing.assert_allclose(fast, exact, rtol=256 * 2.0**-23)


@pytest.mark.parametrize(
    ("words", "status", "cause"),
    [
        ("shuffle", 2, "exactly one of --groups and --group_size"),
        ("shuffle --groups 2 --group_size 3", 2, "exactly one of"),
        ("shuffle --groups 0", 2, "--groups is '0', but must be at least 1"),
        ("shuffle --groups 2.5", 2, "must be an integer"),
        ("shuffle --groups 99999999999999999999", 2, "must fit 64 bits"),
        ("shuffle --groups 4", 1, "in.npy: "),
        ("shuffle --groups 2 --axis 2", 1, "axis"),
        ("sqsum --window 2 --stride 0", 2, "must be at least 1"),
        ("sqsum --window 2,2 --lead 1,1,1", 1, "--lead has 3 entries, but --window has 2"),
        ("sqsum --window " + "1," * 13, 2, "1 to 12 entries"),
        ("normalize", 2, "--axis is required"),
        ("normalize --axis 1 --eps_mode max", 2, "add|max_norm|max_sum"),
        ("lrn --size 3 --beta x", 2, "must be a number"),
        ("rms_norm --weight five.npy", 1, "weight has shape (5"),
        ("rms_norm --weight 2", 1, "2: cannot read"),
        ("rms_norm --dtype i8", 2, "must be one of f16|bf16|f32|f64"),
        ("rms_norm --eps -1", 1, "eps is -1"),
        ("add_rms_norm", 2, "--residual is required"),
        ("add_rms_norm --residual f64.npy --sum s.npy", 1, "f64.npy: header: the element type"),
        ("add_rms_norm --residual in.npy --sum ./o.npy", 1, "named for two results"),
        ("add_rms_norm --residual in.npy --sum no/s.npy", 1, "no/s.npy"),
        ("pown --n 2.5", 2, "must be an integer"),
        ("pow --exponent 2,2", 1, "2,2: cannot read"),
        ("pow --exponent f64.npy", 1, "f64.npy: header: the element type is f64"),
        ("pow --exponent five.npy", 1, "five.npy: header: the shape (5) does not broadcast"),
    ],
)
def test_bad_options(tool, tmp_path, words, status, cause):
    np.save(tmp_path / "in.npy", sample((2, 6)))
    np.save(tmp_path / "f64.npy", np.ones(6))
    np.save(tmp_path / "five.npy", sample(5))
    before = sorted(tmp_path.iterdir())
    assert cause in tool.fails(*words.split(), "in.npy", "-o", "o.npy", status=status, cwd=tmp_path)
    assert sorted(tmp_path.iterdir()) == before


def test_info(tool):
    text = tool("info", env={"SYLVITE_NUM_THREADS": "3"})
    info = dict(line.split(": ", 1) for line in text.splitlines())
    assert info["threads"] == "3"
    assert info["isa"] in ("avx512", "avx2", "baseline", "neon")
    assert info["version"] == tool("--version").strip()
    assert "SYLVITE_ISA" in tool.fails("info", env={"SYLVITE_ISA": "mmx"})
