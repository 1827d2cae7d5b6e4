"""pow on mixed and integer types, against the promotion of NumPy and of PyTorch."""

import itertools
import tracemalloc

import ml_dtypes
import numpy as np
import pytest
from optional import torch

import sylvite

FLOATS = ["float16", "bfloat16", "float32", "float64"]
INTEGERS = ["bool", "int8", "uint8", "int16", "int32", "int64"]
PAIRS = [
    pair
    for pair in itertools.product(FLOATS + INTEGERS, repeat=2)
    if pair[0] in FLOATS or pair[1] in FLOATS
]
UNSIGNED = [(real, f"uint{bits}") for real in FLOATS for bits in (16, 32, 64)]


def values(shape, name, top):
    dtype = ml_dtypes.bfloat16 if name == "bfloat16" else name
    return np.random.default_rng(top).uniform(0, top, shape).astype(dtype)


def assert_same(result, expected):
    assert result.dtype == expected.dtype
    assert result.shape == expected.shape
    assert result.tobytes() == expected.tobytes()


def test_arrays_promote_as_in_numpy():
    for x_type, y_type in PAIRS + UNSIGNED:
        x = values((2, 2500), x_type, 9)
        for y in (values(2500, y_type, 4), values((2, 1), y_type, 4), values((), y_type, 3)):
            dtype = np.power(x[0, :1], y.reshape(-1)[:1]).dtype
            expected = sylvite.pow(x.astype(dtype), y.astype(dtype))
            assert_same(sylvite.pow(x, y), expected)
            assert_same(sylvite.pow(x[:, ::-1], y if y.ndim != 1 else y[::-1])[:, ::-1], expected)


def test_tensors_promote_as_in_pytorch():
    def tensor(shape, name, top):
        return torch.from_numpy(np.array(values(shape, "float64", top))).to(getattr(torch, name))

    shapes = [((300,), (300,)), ((300,), ()), ((), (300,)), ((), ())]
    for (x_type, y_type), (x_shape, y_shape) in itertools.product(PAIRS, shapes):
        x, y = tensor(x_shape, x_type, 9), tensor(y_shape, y_type, 4)
        dtype = torch.pow(x, y).dtype
        result = sylvite.pow(x, y)
        assert result.dtype == dtype, (x_type, y_type, x_shape, y_shape)
        assert torch.equal(result, sylvite.pow(x.to(dtype), y.to(dtype)))
    image = torch.arange(256, dtype=torch.uint8)
    torch.testing.assert_close(sylvite.pow(image, 2.2), torch.pow(image, 2.2))
    torch.testing.assert_close(sylvite.pow(1.1, image), torch.pow(1.1, image))


@pytest.mark.parametrize("number", [2.2, np.float64(2.2), np.float32(2.2), np.float16(0.5)])
def test_an_integer_array_beside_a_float_number(number):
    for name in INTEGERS:
        image = values((40, 30, 3), name, 4).transpose(2, 0, 1)
        for operands in ((image, number), (number, image)):
            expected = np.power(*operands)
            result = sylvite.pow(*operands)
            assert (result.dtype, result.strides) == (expected.dtype, expected.strides)
            np.testing.assert_array_max_ulp(result, expected, 2)


def test_lists_are_arrays():
    x = np.array([2, 3], np.float32)
    assert_same(sylvite.pow(x, [2, 3]), np.array([4.0, 27.0]))
    assert_same(sylvite.pow([4, 9], 0.5), np.array([2.0, 3.0]))
    assert_same(sylvite.powr([[4], [9]], [0.5, 2]), np.array([[2.0, 16.0], [3.0, 81.0]]))


def test_a_number_still_takes_a_float_arrays_type():
    x = np.array([2, 3], np.float32)
    for number in (2, 2.0, np.float64(2), np.int64(2), np.float16(2)):
        assert_same(sylvite.pow(x, number), np.array([4, 9], np.float32))


def test_out_has_the_promoted_type_and_may_be_an_operand():
    x = np.full(5000, 2.0)
    assert sylvite.pow(x, np.arange(5000) % 9, out=x) is x
    assert_same(x, 2.0 ** (np.arange(5000) % 9))
    with pytest.raises(TypeError, match="out has type f32, but must be f64"):
        sylvite.pow(np.ones(3, np.uint8), 2.2, out=np.ones(3, np.float32))


@pytest.mark.parametrize(
    ("x", "y"), [([2, 3], 2), (2, np.ones(2, np.uint8)), (np.ones(2, bool), [1, 2])]
)
def test_two_integers_are_refused(x, y):
    with pytest.raises(TypeError, match="one must be a float"):
        sylvite.pow(x, y)


def test_promotion_makes_no_copy():
    x, y = np.ones(1 << 20, np.uint8), np.ones(1 << 20, np.float32)
    tracemalloc.start()
    sylvite.pow(x, y, out=y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < x.nbytes // 8
