"""Results beside NumPy, ml_dtypes, PyTorch and SciPy, on random shapes, layouts and types."""

import numpy as np
import pytest
import scipy.ndimage
import scipy.sparse
from layouts import (
    BF16,
    FLOATS,
    as_torch,
    assert_close,
    assert_same_bits,
    exact,
    random_floats,
    random_shape,
    scattered,
)
from optional import F, torch

import sylvite

ROUNDS = range(25)
each_float = pytest.mark.parametrize("dtype", FLOATS, ids=str)


@pytest.fixture
def rng():
    return np.random.default_rng(20)


@pytest.mark.parametrize(
    "dtype", ["?", "i1", "u2", ">i4", "q", "f4", "c8", "c16", "M8[s]", "S4", "U2", "i2,i2", BF16]
)
def test_shuffle_is_a_reshape_and_transpose(rng, dtype):
    dtype = np.dtype(dtype)
    for _ in ROUNDS:
        shape = list(random_shape(rng))
        axis = int(rng.integers(len(shape)))
        groups, size = rng.integers(1, 7, 2)
        shape[axis] = groups * size
        raw = rng.integers(0, 2 if dtype.kind in "bU" else 256, (*shape, dtype.itemsize), np.uint8)
        x = scattered(rng, raw.view(dtype)[..., 0])
        split = x.reshape(*shape[:axis], groups, size, *shape[axis + 1 :])
        expected = split.swapaxes(axis, axis + 1).reshape(shape)
        assert_same_bits(sylvite.shuffle(x, axis=axis, groups=groups), expected)
        assert_same_bits(sylvite.shuffle(x, axis=axis - len(shape), group_size=size), expected)
        back = sylvite.shuffle(expected, axis=axis, groups=groups, backward=True)
        assert_same_bits(back, x)


@pytest.mark.parametrize("block", [4, 8, 16])
def test_blocked_shuffle_matches_pytorch(rng, block):
    def blocked(plain):
        padded = np.pad(plain, [(0, 0), (0, -plain.shape[1] % block), (0, 0), (0, 0)])
        return np.ascontiguousarray(padded.reshape(2, -1, block, 3, 5).transpose(0, 1, 3, 4, 2))

    x = rng.standard_normal((2, 30, 3, 5), np.float32)
    result = sylvite.shuffle(blocked(x), groups=3, block_axis=4, channels=30)
    assert_same_bits(result, blocked(F.channel_shuffle(as_torch(x), 3).numpy()))


@each_float
def test_sqsum_matches_scipy(rng, dtype):
    for _ in ROUNDS:
        x = random_floats(rng, random_shape(rng), dtype)
        axes = rng.integers(1, min(x.ndim, 3) + 1)
        window, stride = rng.integers(1, 5, (2, axes))
        lead = rng.integers(0, window)
        outer = [0] * (x.ndim - axes)
        sliding = scipy.ndimage.correlate(
            x.astype(np.float64) ** 2,
            np.ones(window)[(None,) * len(outer)],
            mode="constant",
            origin=[*outer, *(lead - window // 2)],
        )
        result = sylvite.sqsum(x, tuple(window), stride=list(stride), lead=lead)
        assert result.dtype == (np.float64 if dtype == np.float64 else np.float32)
        assert_close(result, sliding[(..., *(slice(None, None, step) for step in stride))], 2e-6)


def test_sqsum_spreads_an_integer_over_the_axes_and_can_just_add():
    x = np.full((3, 3), 2, np.float32)
    assert sylvite.sqsum(x, (2, 2)).tolist() == [[16, 8], [8, 4]]
    assert sylvite.sqsum(x, (2, 2), stride=2, lead=1, square=False).tolist() == [[2, 4], [4, 8]]


@each_float
def test_normalize_matches_pytorch(rng, dtype):
    for _ in ROUNDS:
        x = random_floats(rng, random_shape(rng), dtype)
        axes = tuple(rng.permutation(x.ndim)[: rng.integers(1, x.ndim + 1)].tolist())
        expected = F.normalize(exact(x), dim=axes, eps=0.5).numpy()
        assert_close(sylvite.normalize(x, axis=axes, eps=0.5), expected, 4e-6)
        scale = rng.uniform(1, 2, x.shape[-1]).astype(np.float32)
        assert sylvite.normalize(x, axis=axes, eps=0.5, scale=scale, scale_axis=-1, out=x) is x
        assert_close(x, expected * scale, 4e-6)


@each_float
def test_lrn_matches_pytorch(rng, dtype):
    for _ in ROUNDS:
        x = random_floats(rng, random_shape(rng, least_rank=3), dtype)
        size = int(rng.integers(1, 8))
        parameters = {"alpha": 0.25, "beta": rng.choice([0.5, 0.625, 0.75]), "k": 1.5}
        expected = F.local_response_norm(exact(x), size, **parameters)
        assert_close(sylvite.lrn(x, size, lead=size // 2, **parameters), expected, 4e-6)


@each_float
@pytest.mark.parametrize("accuracy", ["default", "high", "fast"])
def test_pow_broadcasts_as_numpy_does(rng, dtype, accuracy):
    ulp = {2: 2.0**-7 if dtype == BF16 else 2.0**-10, 4: 2.0**-23, 8: 0}[dtype.itemsize]
    tolerance = ulp * (256 if accuracy == "fast" and dtype == np.float32 else 1)
    for _ in ROUNDS:
        shape = random_shape(rng)
        x_shape, y_shape = (
            np.where(rng.random(len(shape)) < 0.3, 1, shape)[rng.integers(len(shape)) :]
            for _ in range(2)
        )
        x = scattered(rng, rng.uniform(0.25, 4, x_shape).astype(dtype))
        y = scattered(rng, rng.uniform(-4, 4, y_shape).astype(dtype))
        result = sylvite.pow(x, y, accuracy=accuracy)
        assert result.dtype == dtype
        assert_close(result, x.astype(np.float64) ** y.astype(np.float64), tolerance)


@each_float
def test_a_number_in_pow_takes_the_other_type(dtype):
    x = np.linspace(0.5, 30, 50).astype(dtype)
    for number in (2.2, 3, np.float64(2.2), np.int64(3), True):
        one = np.array(float(number)).astype(dtype)
        assert_same_bits(sylvite.pow(x, number), sylvite.pow(x, one))
        assert_same_bits(sylvite.pow(number, x), sylvite.pow(one, x))


def test_the_relatives_of_pow():
    x = np.array([-8, 0, 27], np.float32)
    np.testing.assert_array_equal(sylvite.powr(x, 2), [np.nan, 0, 729])
    assert sylvite.pown(x, 3).tolist() == [-512, 0, 19683]
    assert sylvite.pown(2, np.array([-1, 10], np.int32)).tolist() == [0.5, 1024]
    np.testing.assert_allclose(sylvite.rootn(x, 3), [-2, 0, 3], rtol=2e-7)


def test_bf16_matches_ml_dtypes_and_pytorch(rng):
    for _ in ROUNDS:
        shape = random_shape(rng)
        x, add = (random_floats(rng, shape, np.float32) for _ in range(2))
        narrow = sylvite.to_bf16(x)
        assert_same_bits(narrow, x.astype(BF16))
        assert torch.equal(as_torch(narrow), exact(x).float().bfloat16())
        assert_same_bits(sylvite.to_bf16(x, add=add), (x + add).astype(BF16))
        assert_same_bits(sylvite.to_bf16(x.astype(np.float16)), x.astype(np.float16).astype(BF16))
        assert_same_bits(sylvite.from_bf16(scattered(rng, narrow)), narrow.astype(np.float32))


def test_bf16_modes():
    x = np.array([0x3F81FFFF, 0x00400000], np.uint32).view(np.float32)
    assert sylvite.to_bf16(x, rounding="truncate").view(np.uint16).tolist() == [0x3F81, 0x40]
    assert sylvite.to_bf16(x, subnormals="flush").view(np.uint16).tolist() == [0x3F82, 0]


@pytest.mark.parametrize("index_type", [np.int32, np.int64])
@pytest.mark.parametrize("value_type", ["f4", ">f8", "S3", "V24", "c16", "u1,f8", "g", BF16])
def test_coo_sort_matches_lexsort(rng, index_type, value_type):
    value_type = np.dtype(value_type)
    for nnz in (0, 1, 17, 3000):
        rank = rng.integers(1, 5)
        indices = np.array(
            rng.integers(-4, 5, (nnz, rank), index_type), order=rng.choice(["C", "F"])
        )
        row = rng.integers(1, 3, rng.integers(2))
        raw = rng.integers(0, 256, (nnz, *row, value_type.itemsize), np.uint8)
        order = rng.permutation(rank)
        expected = np.lexsort(indices.T[order[::-1]])
        expected_indices, expected_bytes = indices[expected], raw[expected]
        assert (
            sylvite.coo_sort(indices, raw.view(value_type)[..., 0], order=order, stable=True)
            is None
        )
        assert_same_bits(indices, expected_indices)
        assert_same_bits(raw, expected_bytes)
        assert sylvite.coo_is_sorted(indices, order=order) is True


@pytest.mark.parametrize("dtype", [np.int32, np.float32, np.float64])
def test_coalesce_and_row_pointers_match_scipy(rng, dtype):
    indices = rng.integers(0, 40, (2500, 2))
    values = rng.integers(1, 100, 2500).astype(dtype)
    expected = scipy.sparse.coo_array((values, indices.T), shape=(45, 40), copy=True).tocsr()
    assert not sylvite.coo_is_sorted(indices)
    unique, sums = sylvite.coo_coalesce(indices, values)
    assert np.shares_memory(unique, indices) and np.shares_memory(sums, values)
    assert sylvite.coo_is_sorted(unique, unique=True)
    assert_same_bits(sums, expected.data)
    np.testing.assert_array_equal(unique[:, 1], expected.indices)
    np.testing.assert_array_equal(sylvite.coo_row_pointers(unique, 45), expected.indptr)


def test_coalesce_matches_pytorch_in_its_layout(rng):
    indices = torch.from_numpy(rng.integers(0, 9, (3, 800)))
    values = torch.from_numpy(rng.standard_normal((800, 2)))
    expected = torch.sparse_coo_tensor(indices, values, check_invariants=True).coalesce()
    pattern, nothing = sylvite.coo_coalesce(indices.clone().T, None)
    unique, sums = sylvite.coo_coalesce(indices.T, values)
    assert nothing is None and torch.equal(pattern, unique)
    assert torch.equal(unique.T, expected.indices())
    torch.testing.assert_close(sums, expected.values())
