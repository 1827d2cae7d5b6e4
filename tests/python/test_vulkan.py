"""device="vulkan" in Python and --device vulkan in the tool. The C++ tests cover the kernels."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import ml_dtypes
import numpy as np
import pytest

import sylvite
from sylvite import vulkan

X = np.random.default_rng(1).uniform(0.5, 2, (2, 6, 4, 4)).astype(np.float32)
NHWC = X.transpose(0, 2, 3, 1).copy().transpose(0, 3, 1, 2)

CALLS = {
    "shuffle": lambda x, **where: sylvite.shuffle(x, groups=2, **where),
    "concat_shuffle": lambda x, **where: sylvite.concat_shuffle([x, x[:, :4]], **where),
    "pixel_shuffle": lambda x, **where: sylvite.pixel_shuffle(x[:, :4], 2, **where),
    "pixel_unshuffle": lambda x, **where: sylvite.pixel_unshuffle(x, 2, **where),
    "sqsum": lambda x, **where: sylvite.sqsum(x, (2, 2), **where),
    "normalize": lambda x, **where: sylvite.normalize(x, axis=1, scale=[1, 2, 3] * 2, **where),
    "lrn": lambda x, **where: sylvite.lrn(x, 5, **where),
    "pow": lambda x, **where: sylvite.pow(x, 2.2, **where),
    "bf16": lambda x, **where: sylvite.from_bf16(sylvite.to_bf16(x, **where), **where),
}


@pytest.mark.parametrize("name", CALLS)
def test_host_and_device_arrays_give_what_the_cpu_gives(name):
    expected = CALLS[name](NHWC)
    from_host = CALLS[name](NHWC, device="vulkan")
    resident = CALLS[name](vulkan.array(NHWC), device="vulkan")
    assert isinstance(from_host, np.ndarray) and isinstance(resident, vulkan.Array)
    for result in (from_host, resident.numpy()):
        assert (result.dtype, result.strides) == (expected.dtype, expected.strides)
        np.testing.assert_allclose(result, expected, rtol=4e-6)


@pytest.mark.parametrize(
    "key", [1, -1, (..., 2), (None, slice(None), slice(None, None, -2)), (0, 1, 2, 3), slice(3, 1)]
)
def test_views_match_numpy(key):
    view = vulkan.array(NHWC)[key]
    np.testing.assert_array_equal(view.numpy(), NHWC[key], strict=True)
    np.testing.assert_array_equal(view.transpose().numpy(), NHWC[key].T)
    assert sylvite.pow(view, 0, device="vulkan").numpy().sum() == NHWC[key].size


@pytest.mark.parametrize("dtype", [bool, ">f4", ml_dtypes.bfloat16, np.complex128, "M8[s]"])
def test_any_plain_type_is_shuffled(dtype):
    x = np.arange(6).astype(dtype)
    result = sylvite.shuffle(vulkan.array(x), axis=0, groups=2, device="vulkan").numpy()
    assert result.tolist() == x[[0, 3, 1, 4, 2, 5]].tolist()


def test_a_batch_runs_at_its_end_and_not_after_an_error():
    x = vulkan.array(np.array([1, 2, 3], np.float32))
    with vulkan.batch():
        squares = sylvite.pow(x, 2, device="vulkan")
        with vulkan.batch():
            assert sylvite.pow(squares[1:], 2, out=x[:2], device="vulkan").shape == (2,)
        with pytest.raises(RuntimeError, match="batch is open"):
            x.numpy()
    assert x.numpy().tolist() == [16, 81, 3]

    with pytest.raises(ValueError, match="on the host"), vulkan.batch():
        sylvite.pow(x, 0, out=x, device="vulkan")
        sylvite.pow(X, 2, device="vulkan")
    assert x.numpy().tolist() == [16, 81, 3]


def test_an_inner_batch_that_raises_is_dropped_alone():
    x = vulkan.array(np.float32([2]))
    with vulkan.batch():
        sylvite.pow(x, 2, out=x, device="vulkan")
        with pytest.raises(KeyError), vulkan.batch():
            with vulkan.batch():
                sylvite.pow(x, 0, out=x, device="vulkan")
            dropped = sylvite.pow(x, 1, device="vulkan")
            raise KeyError
        with pytest.raises(RuntimeError, match="x was to be computed by a batch that raised"):
            sylvite.pow(dropped, 1, device="vulkan")
        kept = sylvite.pow(x, 3, device="vulkan")
    assert (x.numpy().tolist(), kept.numpy().tolist()) == ([4], [64])


def test_a_result_that_was_never_computed_cannot_be_read():
    x, blank = vulkan.array(np.float32([2, 3])), vulkan.empty(2)
    with pytest.raises(KeyError), vulkan.batch():
        with vulkan.batch():
            result = sylvite.pow(x, 2, device="vulkan")
        sylvite.pow(result, 2, out=blank, device="vulkan")
        with ThreadPoolExecutor() as other:
            assert "another thread" in str(other.submit(result.numpy).exception())
        raise KeyError
    for array in (result, result[1:], blank):
        with pytest.raises(RuntimeError, match="never ran"):
            array.numpy()
    assert sylvite.pow(x, 3, out=result, device="vulkan").numpy().tolist() == [8, 27]


def test_nothing_moves_silently():
    x = vulkan.array(X)
    with pytest.raises(ValueError, match="CPU context"):
        sylvite.pow(x, 2)
    with pytest.raises(TypeError, match="numpy"):
        np.asarray(x)
    with pytest.raises(TypeError, match=r"x has type f32|y has type f64"):
        sylvite.pow(x, vulkan.array(X.astype(float)), device="vulkan")
    with pytest.raises(MemoryError):
        vulkan.empty(2**50)
    with pytest.raises(IndexError):
        x[2]
    with pytest.raises(ValueError, match="device is 99"):
        vulkan.set_device(99)
    assert sylvite.info()["vulkan"] == vulkan.devices()[0].name


def test_the_tool(tool, tmp_path):
    path = tmp_path / "x.npy"
    np.save(path, X)
    log = tool.run(
        *("shuffle", path, "-o", path, "--groups", 2, "--device", "vulkan"),
        env=os.environ | {"SYLVITE_VERBOSE": "1"},
    )
    assert log.returncode == 0 and "_vulkan" in log.stderr
    np.testing.assert_array_equal(np.load(path), X[:, [0, 3, 1, 4, 2, 5]])
    assert f"vulkan: {vulkan.devices()[0].name}\n" in tool("info")
    assert "device is 9" in tool.fails("lrn", path, "-o", path, "--size", 3, "--device", "vulkan:9")
    assert "--device" in tool.fails(
        "lrn", path, "-o", path, "--size", 3, "--device", "gpu", status=2
    )


@pytest.mark.parametrize("missing", ["loader", "driver"])
def test_without_vulkan_the_cpu_works_and_the_error_says_why(tool, tmp_path, missing):
    (tmp_path / "libvulkan.so.1").touch()
    variable = "LD_LIBRARY_PATH" if missing == "loader" else "VK_DRIVER_FILES"
    env = os.environ | {variable: str(tmp_path)}
    path = tmp_path / "x.npy"
    np.save(path, X)
    tool("pow", path, "-o", path, "--exponent", 2, env=env)
    assert "vulkan: none" in tool("info", env=env)
    assert missing in tool.fails(
        "pow", path, "-o", path, "--exponent", 2, "--device", "vulkan", env=env
    )

    program = "from sylvite import *; print(info()['vulkan'], pow(2., 3))"
    program += "; pow(2., 3, device='vulkan')"
    result = subprocess.run(
        [sys.executable, "-c", program], env=env, capture_output=True, text=True
    )
    assert result.stdout == "None 8.0\n"
    assert "RuntimeError" in result.stderr and missing in result.stderr


def test_the_pipeline_cache_is_restored_unless_it_is_damaged():
    saved = vulkan.save_pipeline_cache()
    assert vulkan.restore_pipeline_cache(bytearray(saved)) is True
    assert vulkan.restore_pipeline_cache(saved[:-1]) is False
    with pytest.raises(TypeError):
        vulkan.restore_pipeline_cache("cache.bin")


def test_pow_promotes_operands_on_the_host():
    image = np.arange(240, dtype=np.uint8).reshape(80, 3)
    gammas = np.array([2.2, 2, 0.4], np.float32)
    for accuracy in ("default", "high"):
        expected = sylvite.pow(image, gammas, accuracy=accuracy)
        result = sylvite.pow(image, gammas, accuracy=accuracy, device="vulkan")
        assert result.dtype == np.float32 and result.tobytes() == expected.tobytes()
