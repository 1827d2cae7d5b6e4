"""Every argument that takes an array takes every kind of array."""

import numpy as np
import pytest
from layouts import BF16, as_torch, assert_same_bits
from optional import torch

import sylvite
from sylvite import vulkan


class Dlpack:
    """An array of some other library. PyTorch exports for it, since NumPy cannot export bf16."""

    def __init__(self, values):
        self.source = as_torch(values) if values.dtype == BF16 else values

    def __dlpack__(self, **options):
        return self.source.__dlpack__(**options)

    def __dlpack_device__(self):
        return (1, 0)


class OldDlpack(Dlpack):
    def __dlpack__(self, stream=None):
        return self.source.__dlpack__()

    def __array__(self, *_, **__):
        return self.source.numpy()  # Which fails for bf16.


class OnlyArray:
    def __init__(self, values):
        self.values = values

    def __dlpack__(self, **_):
        raise BufferError("cannot export")

    def __array__(self, *_, **__):
        return self.values.copy()


def buffer(values):
    return values if values.dtype == BF16 else memoryview(values)


SHARING = [as_torch, Dlpack, OldDlpack, buffer]
X = np.float32([[3, 4], [0, 2]])


@pytest.mark.parametrize("kind", [*SHARING, OnlyArray])
def test_inputs(kind):
    for result, expected in [
        (sylvite.normalize(X, axis=1, scale=kind(np.float32([5, 10]))), [[3, 8], [0, 10]]),
        (sylvite.normalize(X, axis=1, scale=kind(np.array([5, 10], BF16))), [[3, 8], [0, 10]]),
        (sylvite.normalize(X[:1], axis=kind(np.array([0, 1])), scale=5), [[3, 4]]),
        (sylvite.pow(X, kind(np.float32([2, 1]))), [[9, 4], [0, 2]]),
        (sylvite.pown(X, kind(np.int32([2, 1]))), [[9, 4], [0, 2]]),
        (sylvite.to_bf16(X, add=kind(X)).astype(float), 2 * X),
        (sylvite.from_bf16(kind(X.astype(BF16).T)), X.T),
        (vulkan.array(kind(X.astype(BF16).T)).numpy().astype(float), X.T),
    ]:
        np.testing.assert_allclose(np.asarray(result), expected, rtol=1e-6)


@pytest.mark.parametrize("kind", SHARING)
def test_outputs(kind):
    for run in (sylvite.to_bf16, lambda x, **out: sylvite.pow(x, 2, **out)):
        memory = np.zeros_like(run(X))
        out = kind(memory.T)
        assert run(X, out=out) is out
        assert_same_bits(memory.T, run(X))
    indices, values = np.array([[1, 0], [0, 1]]), np.array([1, 2], BF16)
    sylvite.coo_sort(kind(indices), kind(values))
    assert (indices.tolist(), values.tolist()) == ([[0, 1], [1, 0]], [2, 1])


def test_memory_that_cannot_be_written_is_refused():
    frozen = np.zeros_like(X)
    frozen.flags.writeable = False
    for kind in (Dlpack, buffer):
        assert sylvite.pow(kind(frozen), 0).tolist() == [[1, 1], [1, 1]]
        with pytest.raises(ValueError, match="out is read-only"):
            sylvite.pow(X, 2, out=kind(frozen))
    with pytest.raises(BufferError):
        sylvite.pow(X, 2, out=OnlyArray(X))


def test_an_exporters_narrow_floats_are_shuffled():
    exporter = Dlpack(X)
    exporter.source = torch.arange(4.0).to(torch.float8_e4m3fn)
    result = sylvite.shuffle(exporter, axis=0, groups=2)
    assert (result.dtype.name, result.tolist()) == ("float8_e4m3fn", [0, 2, 1, 3])


def test_a_tensor_of_one_element_is_a_number():
    for scale in (torch.tensor(5.0), torch.tensor([5.0])):
        np.testing.assert_allclose(
            sylvite.normalize(X, axis=1, scale=scale), [[3, 4], [0, 5]], 1e-6
        )


def test_device_arrays_take_axes_and_shapes_as_numpy_does():
    x = np.arange(24, dtype=np.float32).reshape(2, 3, 4)
    for axes in [(), (None,), (1, 2, 0), ((1, 2, 0),), ([-1, 0, 1],), (np.array([1, 0, 2]),)]:
        assert_same_bits(vulkan.array(x).transpose(*axes).numpy(), x.transpose(*axes))
    assert vulkan.array(x).T.shape == (4, 3, 2)
    for shape in (3, (), (2, 3), np.array([2, 3]), torch.Size([2, 3])):
        assert vulkan.empty(shape).shape == np.empty(shape).shape
