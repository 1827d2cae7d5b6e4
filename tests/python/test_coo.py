import math
import pickle
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse
from optional import torch

import sylvite
from sylvite import Columns

INDEX_TYPES = [f"{sign}{size}" for sign in "iu" for size in (1, 2, 4, 8)]


@pytest.fixture
def rng():
    return np.random.default_rng(18)


def assert_equal(found, expected):
    np.testing.assert_array_equal(found, expected, strict=True)


def draw(rng, dtype, shape):
    limits = np.iinfo(dtype)
    return rng.choice(np.array([limits.min, 1, 2, limits.max // 2 + 1, limits.max], dtype), shape)


@pytest.mark.parametrize("dtype", INDEX_TYPES)
@pytest.mark.parametrize("shape", [(0, 2), (1,), (700,), (700, 1), (700, 3), (90, 32)])
def test_unique_and_argsort_match_numpy(rng, dtype, shape):
    indices = draw(rng, dtype, shape)
    indices.flags.writeable = False
    flags = dict(return_index=True, return_inverse=True, return_counts=True)
    expected = np.unique(indices, axis=0, **flags)
    for found, wanted in zip(sylvite.coo_unique(indices, **flags), expected, strict=True):
        assert_equal(found, wanted)
    assert_equal(sylvite.coo_unique(indices), expected[0])
    assert_equal(sylvite.coo_unique(indices, return_counts=True)[1], expected[3])
    modes = np.atleast_2d(indices.T)
    assert_equal(sylvite.coo_argsort(indices), np.lexsort(modes[::-1]))
    assert_equal(sylvite.coo_argsort(indices, order=range(len(modes))[::-1]), np.lexsort(modes))


def test_results_have_the_kind_and_grouping_of_their_arguments():
    row, col = torch.tensor([4, 1, 4], dtype=torch.int16), np.array([7, 9, 7], ">u4")
    (rows, cols), inverse = sylvite.coo_unique(Columns(row, col), return_inverse=True)
    assert (rows.dtype, rows.tolist(), cols.tolist()) == (torch.int16, [1, 4], [9, 7])
    assert (inverse.dtype, inverse.tolist()) == (torch.int64, [1, 0, 1])
    assert sylvite.coo_argsort([(2, 0), (1, 5)]).tolist() == [1, 0]
    assert sylvite.coo_unique(memoryview(b"abba")).tolist() == [97, 98]
    restored = pickle.loads(pickle.dumps(Columns(cols, cols)))
    assert type(restored) is Columns and len(restored) == 2


def test_columns_are_sorted_where_they_lie(rng):
    records = np.zeros(500, np.dtype([("row", "i2"), ("col", "u8"), ("name", "S3")], align=True))
    records["row"], records["col"] = draw(rng, "i2", 500), draw(rng, "u8", 500)
    records["name"] = np.arange(500).astype("S3")
    weights = np.arange(500.0)
    order = np.lexsort((records["col"], records["row"]))
    expected = records[order]
    indices = Columns(records["row"], records["col"])
    sylvite.coo_sort(indices, Columns(records["name"], weights), stable=True)
    assert records.tolist() == expected.tolist() and weights.tolist() == order.tolist()
    assert sylvite.coo_is_sorted(indices)


REDUCTIONS = {
    "sum": math.fsum,
    "mean": lambda terms: math.fsum(terms) / len(terms),
    "min": min,
    "max": max,
    "first": lambda terms: terms[0],
    "last": lambda terms: terms[-1],
}


@pytest.mark.parametrize("reduce", REDUCTIONS)
@pytest.mark.parametrize("copy", [False, True])
def test_reductions_of_several_value_arrays(rng, reduce, copy):
    keys = rng.integers(0, 30, 400)
    values = [rng.standard_normal((400, 20)) * 10.0 ** rng.integers(-30, 30, (400, 20))]
    values.append(rng.standard_normal((400, 1), np.float32))
    expected = [
        np.array([list(map(REDUCTIONS[reduce], v[keys == k].T.tolist())) for k in np.unique(keys)])
        for v in values
    ]
    given = keys.copy(), Columns(*(array.copy() for array in values))
    unique, results = sylvite.coo_coalesce(*given, reduce=reduce, copy=copy)
    assert_equal(unique, np.unique(keys))
    for result, wanted, array, original in zip(results, expected, given[1], values, strict=True):
        assert_equal(result, wanted.astype(original.dtype))
        assert np.array_equal(array, original) if copy else np.shares_memory(result, array)


@pytest.mark.parametrize("kind", [np.array, lambda items: torch.tensor(items)])
@pytest.mark.parametrize(
    ("reduce", "expected"), [("sum", [1, 1, 0]), ("max", [1, 1, 0]), ("min", [1, 0, 0])]
)
def test_booleans(kind, reduce, expected):
    values = kind([True, False, True, False, True, False])
    _, found = sylvite.coo_coalesce(kind([0, 1, 0, 2, 1, 2]), values, reduce=reduce)
    assert found.dtype == values.dtype and np.asarray(found).view("u1").tolist() == expected


@pytest.mark.parametrize("dtype", ["S4", ">f8", "M8[s]", "V24", "g"])
def test_first_and_last_copy_any_type_at_any_alignment(dtype):
    records = np.zeros(3, [("pad", "u1"), ("value", dtype)])
    records.view("u1")[:] = np.arange(records.nbytes)
    values = records["value"]
    for reduce, kept in [("first", [1, 0]), ("last", [1, 2])]:
        _, found = sylvite.coo_coalesce([5, 2, 5], values, reduce=reduce, copy=True)
        assert found.dtype == values.dtype and found.tobytes() == values[kept].tobytes()


def test_a_copy_takes_broadcast_values_and_keeps_no_spare_rows():
    keys = np.arange(1000) % 2
    _, counts = sylvite.coo_coalesce(keys, np.broadcast_to(np.ones(3), (1000, 3)), copy=True)
    assert counts.tolist() == [[500] * 3] * 2 and counts.base is None


@pytest.mark.parametrize("index_type", INDEX_TYPES)
@pytest.mark.parametrize("dtype", [np.float32, np.int64, np.complex128, np.bool_])
def test_to_csr_matches_scipy(rng, index_type, dtype):
    row, col = rng.integers(0, 60, (2, 900)).astype(index_type)
    values = rng.integers(0, 3, 900).astype(dtype)
    expected = scipy.sparse.coo_array((values, (row, col)), shape=(300, 60)).tocsr()
    data, columns, pointers = sylvite.coo_to_csr(Columns(row, col), values, (300, 60))
    assert_equal(data, expected.data)
    wanted = np.int32 if np.can_cast(index_type, np.int32) else np.int64
    assert_equal(columns, expected.indices.astype(wanted))
    assert_equal(pointers, expected.indptr.astype(wanted))
    unique = sylvite.coo_unique(Columns(row, col))
    assert_equal(sylvite.coo_row_pointers(unique, 300), pointers)


def test_to_csr_of_a_diagonal_a_pattern_and_a_vast_shape():
    i = np.arange(2, dtype=np.int32)
    data, columns, pointers = sylvite.coo_to_csr(Columns(i, i), None, (3, 2**40))
    assert data is None and columns.dtype == np.int64
    assert (columns.tolist(), pointers.tolist()) == ([0, 1], [0, 1, 2, 2])


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda i, v: sylvite.coo_to_csr(i, v, (3, 9)), ValueError, "row 3 at entry 0"),
        (lambda i, v: sylvite.coo_to_csr(-i, v, (9, 9)), ValueError, "row -3"),
        (lambda i, v: sylvite.coo_to_csr(i, v, (9, -1)), ValueError, r"shape\[1\] is -1"),
        (lambda i, v: sylvite.coo_to_csr(i, v, 9), ValueError, "shape is 9"),
        (lambda i, v: sylvite.coo_to_csr(i[:, 0], v, (9, 9)), ValueError, "rank 1"),
        (lambda i, v: sylvite.coo_sort(Columns(i[:, 0], i[1:, 1]), v), ValueError, "same length"),
        (lambda i, v: sylvite.coo_sort(Columns(i[:, 0], i[:, 0]), v), ValueError, "overlaps"),
        (lambda i, v: sylvite.coo_coalesce(i, Columns(v, v[::-1])), ValueError, "overlaps"),
        (lambda i, v: sylvite.coo_coalesce(i, v, reduce="mean"), TypeError, "needs floats"),
        (lambda i, v: sylvite.coo_coalesce(i, v * 1j, reduce="min"), TypeError, "c128"),
        (lambda i, v: sylvite.coo_coalesce(i, v, reduce="prod"), ValueError, "one of"),
        (lambda i, v: sylvite.coo_coalesce(i, v[1:], copy=True), ValueError, "3 rows"),
        (lambda i, v: sylvite.coo_unique(i / 2), TypeError, "integer type"),
        (lambda i, v: sylvite.coo_argsort(i > 1), TypeError, "bool"),
        (lambda i, v: sylvite.coo_argsort(7), ValueError, r"shape \(\)"),
        (lambda i, v: Columns(), ValueError, "at least one"),
    ],
)
def test_refusals_change_nothing(call, error, message):
    indices, values = np.array([[3, 1], [2, 0], [1, 2]]), np.array([1, 2, 3])
    with pytest.raises(error, match=message):
        call(indices, values)
    assert indices.tolist() == [[3, 1], [2, 0], [1, 2]] and values.tolist() == [1, 2, 3]


def test_the_voxel_example(tmp_path, monkeypatch, capsys):
    np.save(tmp_path / "in.npy", [[0.5, 0, 0, 10], [-0.5, 0, 0, 7], [0.25, 0.5, 0, 20]])
    arguments = [tmp_path / "in.npy", "--voxel", 1, "-o", tmp_path / "out.npy"]
    monkeypatch.setattr(sys, "argv", ["voxelize.py", *map(str, arguments)])
    runpy.run_path(Path(__file__).parents[2] / "apps/examples/voxelize.py", run_name="__main__")
    assert np.load(tmp_path / "out.npy").tolist() == [[-0.5, 0, 0, 7], [0.375, 0.25, 0, 15]]
    assert "3 points in 2 voxels" in capsys.readouterr().out
