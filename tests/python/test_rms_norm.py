"""What the RMS norms and the gradients add to the binding: types, weights and several results."""

import numpy as np
import pytest
from layouts import BF16, assert_same_bits
from optional import torch

import sylvite

RANDOM = np.random.default_rng(3)
X, RESIDUAL, GRAD = RANDOM.uniform(-2, 2, (3, 2, 6, 20)).astype(np.float32)
WEIGHT = RANDOM.uniform(0.5, 2, 20).astype(np.float32)


def expected(x, weight=1.0, axis=-1, eps=1e-6):
    wide = x.astype(np.float64)
    return wide / np.sqrt(np.mean(wide**2, axis, keepdims=True) + eps) * weight


def test_weights_and_options():
    for given, wanted in [
        (sylvite.rms_norm(X), expected(X)),
        (sylvite.rms_norm(X, WEIGHT.tolist(), eps=0.5), expected(X, WEIGHT, eps=0.5)),
        (sylvite.rms_norm(X, weight=WEIGHT, weight_offset=1), expected(X, WEIGHT + 1.0)),
        (sylvite.rms_norm(X, X[0], axis=(1, 2)), expected(X, X[0], (1, 2))),
    ]:
        assert given.dtype == np.float32
        np.testing.assert_allclose(given, wanted, rtol=4e-6)


@pytest.mark.parametrize("dtype", [np.float16, BF16, BF16.type, "float32", np.dtype("f8"), float])
def test_dtype_names_the_result(dtype):
    result = sylvite.rms_norm(X.astype(BF16), dtype=dtype)
    assert result.dtype == np.dtype(dtype)
    np.testing.assert_allclose(result.astype(float), expected(X.astype(BF16)), rtol=2**-8)
    assert sylvite.rms_norm(X, dtype=dtype, out=result) is result


def test_either_library_names_a_type():
    assert sylvite.rms_norm(X, dtype=torch.bfloat16).dtype == BF16
    assert sylvite.rms_norm(torch.from_numpy(X), WEIGHT, dtype=np.float16).dtype == torch.float16


def test_add_rms_norm_gives_a_pair_and_works_in_place():
    pair = sylvite.add_rms_norm(X, RESIDUAL, WEIGHT)
    assert type(pair) is tuple
    assert_same_bits(pair[0], sylvite.rms_norm(X + RESIDUAL, WEIGHT))
    assert_same_bits(pair[1], X + RESIDUAL)
    x, residual = X.copy(), RESIDUAL.copy()
    y, total = sylvite.add_rms_norm(x, residual, WEIGHT, out=(x, residual))
    assert y is x and total is residual
    assert_same_bits(np.stack([x, residual]), np.stack(pair))
    y, total = sylvite.add_rms_norm(X, RESIDUAL, dtype=BF16, out=[None, residual])
    assert y.dtype == BF16 and total is residual


def slopes(function, x):
    """Of sum(GRAD * function(x)), by central differences in f64."""
    steps = 1e-6 * np.eye(x.size).reshape(-1, *x.shape)
    found = [np.sum(GRAD * (function(x + step) - function(x - step))) / 2e-6 for step in steps]
    return np.reshape(found, x.shape)


def test_gradients_match_differences():
    grad_x, grad_weight = sylvite.rms_norm_backward(GRAD, X, WEIGHT, dtype=np.float32)
    scale = WEIGHT[:6]
    for found, wanted in [
        (grad_x, slopes(lambda x: expected(x, WEIGHT), X)),
        (grad_weight, slopes(lambda weight: expected(X, weight), WEIGHT)),
        (
            sylvite.normalize_backward(GRAD, X, axis=2, scale=scale),
            slopes(lambda x: x / np.linalg.norm(x, axis=2, keepdims=True) * scale[:, None], X),
        ),
        (
            sylvite.lrn_backward(GRAD, X, 4, alpha=2),
            slopes(lambda x: sylvite.lrn(x, 4, alpha=2), X),
        ),
    ]:
        assert found.dtype == np.float32
        np.testing.assert_allclose(found, wanted, atol=1e-5)


def test_the_gradient_of_a_weight_is_like_it_or_absent():
    assert sylvite.rms_norm_backward(GRAD, X)[1] is None
    assert sylvite.rms_norm_backward(GRAD, X, WEIGHT.astype(BF16))[1].dtype == BF16
    assert sylvite.rms_norm_backward(GRAD[:0], X[:0], WEIGHT)[1].tolist() == [0] * 20


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: sylvite.rms_norm(X, dtype=np.int32), TypeError, "dtype is i32, but must be f16"),
        (lambda: sylvite.rms_norm(X, dtype="wide"), TypeError, "dtype is 'wide'"),
        (lambda: sylvite.rms_norm(X, out=X.astype(BF16)), TypeError, "out has type bf16"),
        (lambda: sylvite.rms_norm(X, WEIGHT[:3]), ValueError, "weight has shape"),
        (lambda: sylvite.rms_norm(X, np.ones(20, int)), TypeError, "weight has type i64"),
        (lambda: sylvite.rms_norm(X, eps=-1), ValueError, "eps is -1"),
        (lambda: sylvite.rms_norm(X, WEIGHT, 1), TypeError, r"rms_norm\(\) takes"),
        (lambda: sylvite.add_rms_norm(X, X[0]), ValueError, "residual has shape"),
        (lambda: sylvite.add_rms_norm(X, X, out=X), TypeError, "must be a tuple of 2"),
        (lambda: sylvite.add_rms_norm(X, X, out=(X,)), ValueError, "out has 1 entries"),
        (lambda: sylvite.add_rms_norm(X, X, out=(GRAD, GRAD)), ValueError, "overlap"),
        (lambda: sylvite.rms_norm_backward(X, X, out=(None, WEIGHT)), ValueError, "grad_weight"),
    ],
)
def test_bad_arguments_are_named(call, error, words):
    with pytest.raises(error, match=words):
        call()
