"""sylvite.load, on the library that the build makes from own_operations.cpp."""

import inspect
import os
import pickle
import subprocess
import sys

import numpy as np
import pytest
from conftest import BUILD
from layouts import assert_same_bits
from optional import torch

import sylvite

PATH = BUILD / "tests/libown.so"
X = np.arange(24, dtype=np.float32).reshape(4, 6)


@pytest.fixture
def own():
    if not PATH.exists():
        pytest.skip("a build with SYLVITE_KERNELS_FROM runs no generator")
    return sylvite.load(PATH)


def test_functions_have_signatures_and_docstrings(own):
    parameters = inspect.signature(own.blend).parameters.values()
    assert [(p.name, p.default) for p in parameters][2:] == [
        ("share", 0.5),
        ("bias", None),
        ("mode", "plain"),
        ("shift", None),
        ("out", None),
        ("device", "cpu"),
    ]
    assert own.blend.__name__ == "blend" and "centre" in dir(own)
    assert inspect.getdoc(own.blend).startswith("Mixes two arrays.")
    assert "share: How much of y to take." in own.blend.__doc__
    assert "Returns (centred, means)" in own.centre.__doc__
    with pytest.raises(AttributeError, match="no operation 'blur'; it has blend, centre"):
        _ = own.blur


def test_inputs_broadcast_and_may_be_numbers(own):
    assert_same_bits(own.blend(X, X[0], 0.25, bias=1), X + (X[0] - X) / 4 + 1)
    assert_same_bits(own.blend(2, X[::-1]), 1 + X[::-1] / 2)
    assert own.blend(X.T, 0).flags.f_contiguous
    assert_same_bits(own.blend(X, X, mode="shifted", shift=3), X + 3)


def test_several_results_and_out(own):
    centred, means = own.centre(X, axis=0, negate=True)
    assert_same_bits(means, X.mean(0, keepdims=True))
    assert_same_bits(centred, means - X)
    x = X.copy()
    assert own.centre(x, out=(x, None))[0] is x
    assert_same_bits(x, X - X.mean(1, keepdims=True))


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"share": -1}, ValueError, "share is -1, but must be finite and not negative"),
        ({"mode": "odd"}, ValueError, "'plain', 'shifted'"),
        ({"mode": "shifted"}, ValueError, "shift is None, but must be given as mode is 'shifted'"),
        ({"shift": -1}, ValueError, r"from 0 to 2\*\*64 - 1"),
        ({"shift": 1.0}, TypeError, "shift is 1.0"),
        ({"bias": X[:, :2]}, ValueError, "broadcast"),
        ({"bias": X.astype(float)}, TypeError, "bias has type f64"),
        ({"out": X[:2].copy()}, ValueError, "out has shape"),
        ({"shares": 1}, TypeError, "unexpected keyword"),
    ],
)
def test_bad_arguments_are_named(own, options, error, words):
    with pytest.raises(error, match=words):
        own.blend(X, X, **options)


def test_tensors_come_back_and_are_guarded(own):
    x = torch.from_numpy(X)
    assert torch.equal(own.centre(x)[1], x.mean(1, keepdim=True))
    with pytest.raises(ValueError, match=r"^y requires grad"):
        own.blend(x, x.clone().requires_grad_())


def test_a_device_gives_the_same_bits(own):
    if sylvite.info()["vulkan"] is None:
        pytest.skip("no Vulkan device")
    assert_same_bits(own.blend(X, 7, 0.3, device="vulkan"), own.blend(X, 7, 0.3))
    centred, _ = own.centre(sylvite.vulkan.array(X), device="vulkan")
    assert_same_bits(centred.numpy(), own.centre(X)[0])


def test_a_device_knows_an_f64_nan_of_either_sign(own):
    if sylvite.info()["vulkan"] is None:
        pytest.skip("no Vulkan device")
    x = np.array([np.nan, -np.nan, np.inf, -np.inf, 0])
    np.testing.assert_array_equal(own.grow(x, device="vulkan"), np.exp(x))


def test_another_process_unpickles_a_function_and_runs_it_on_sylvites_threads(own):
    assert pickle.loads(pickle.dumps(own.blend)) is own.blend
    script = (
        "import pickle, sys, numpy as np, sylvite; sylvite.set_num_threads(3);"
        "print(pickle.load(sys.stdin.buffer)(np.ones(1 << 22, 'f4'), 3).mean())"
    )
    result = subprocess.run(
        [sys.executable, "-c", script],
        input=pickle.dumps(own.blend),
        env={**os.environ, "SYLVITE_VERBOSE": "1"},
        capture_output=True,
    )
    assert result.stdout == b"2.0\n" and b"threads=3" in result.stderr, result.stderr


def test_a_bare_name_is_a_file_of_the_current_folder(own, monkeypatch):
    monkeypatch.chdir(PATH.parent)
    assert sylvite.load(PATH.name) is own


def test_other_files_are_refused(tmp_path):
    def built(name, source):
        command = ["cc", "-shared", "-xc", "-", "-o", tmp_path / name]
        subprocess.run(command, input=source, text=True, check=True)
        return tmp_path / name

    (tmp_path / "text.so").write_text("no library")
    for path, error, words in [
        (tmp_path / "absent.so", FileNotFoundError, "absent.so"),
        (tmp_path, IsADirectoryError, tmp_path.name),
        (tmp_path / "text.so", OSError, "text.so cannot be loaded as a shared library"),
        (BUILD / "libsylvite.a", OSError, "is a static library"),
        (built("foreign.so", "int other;"), ValueError, "foreign.so holds no Sylvite operations"),
        (built("later.so", "int sylvitek_library = 999;"), RuntimeError, "has layout 999, but"),
    ]:
        with pytest.raises(error, match=words):
            sylvite.load(path)


@pytest.mark.parametrize("length", [3, 100, 5000])
def test_the_examples_layers_are_right_and_the_same_on_a_device(own, length):
    x, up = np.random.default_rng(length).normal(0, 3, (2, 9, length)).astype(np.float32)
    x[1] *= 1e25
    wide = x.astype(np.float64)
    centred = wide - wide.mean(1, keepdims=True)
    weights = np.exp(wide - wide.max(1, keepdims=True))
    padded = np.pad(wide, [(1, 1), (0, 0)])
    calls = [
        (own.swiglu, (x[2:], up[2:]), {}, wide[2:] / (1 + np.exp(-wide[2:])) * up[2:]),
        (own.layer_norm, (x, up[0]), {}, centred / np.sqrt(wide.var(1)[:, None] + 1e-5) * up[0]),
        (own.softmax, (x,), {}, weights / weights.sum(1, keepdims=True)),
        (own.box_mean, (x, 3), {"axis": 0}, (padded[:-2] + padded[1:-1] + padded[2:]) / 3),
    ]
    for function, arguments, options, expected in calls:
        found = function(*arguments, **options)
        np.testing.assert_allclose(found, expected, rtol=1e-5, atol=1e-5)
        if sylvite.info()["vulkan"]:
            assert function(*arguments, **options, device="vulkan").tobytes() == found.tobytes()
