"""How the package takes, returns and refuses arrays and arguments."""

import array
import inspect
import os
import pickle
import subprocess
import sys
import threading
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from layouts import BF16, assert_same_bits

import sylvite

X = np.arange(1, 241, dtype=np.float32).reshape(2, 6, 4, 5)
X.flags.writeable = False

DENSE = {
    "shuffle": lambda x, **more: sylvite.shuffle(x, groups=2, **more),
    "sqsum": lambda x, **more: sylvite.sqsum(x, 2, **more),
    "normalize": lambda x, **more: sylvite.normalize(x, axis=1, **more),
    "lrn": lambda x, **more: sylvite.lrn(x, 3, **more),
    "pow": lambda x, **more: sylvite.pow(x, 1.5, **more),
    "to_bf16": sylvite.to_bf16,
}
each_dense = pytest.mark.parametrize("run", DENSE.values(), ids=DENSE)


def unaligned(values):
    copy = np.zeros(values.nbytes + 1, np.uint8)[1:].view(values.dtype).reshape(values.shape)
    copy[...] = values
    return copy


@each_dense
@pytest.mark.parametrize("order", [(0, 1, 2, 3), (0, 2, 3, 1), (3, 2, 1, 0)])
def test_the_result_keeps_the_memory_order(run, order):
    x = np.ascontiguousarray(X.transpose(order)).transpose(np.argsort(order))
    result = run(x[::-1])
    assert type(result) is np.ndarray and result.flags.owndata
    assert result.transpose(order).flags.c_contiguous


@each_dense
def test_a_broadcast_input_gives_a_row_major_result(run):
    x = np.broadcast_to(X[:1, :, :1], X.shape)
    result = run(x)
    assert result.flags.c_contiguous
    np.testing.assert_allclose(result.astype(float), run(x.copy()).astype(float), rtol=1e-5)


@each_dense
def test_out_is_written_and_returned_and_nothing_is_copied(run):
    x = np.ones((4, 6, 64, 256), np.float32)[:, ::-1, :, ::2]
    expected = run(x)
    out = np.zeros_like(expected, order="F")
    tracemalloc.start()
    assert run(x, out=out, device="cpu") is out
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4096
    np.testing.assert_allclose(out.astype(float), expected.astype(float), rtol=1e-5)


@each_dense
def test_empty_arrays_succeed(run):
    assert run(X[:0]).shape == (0, *run(X).shape[1:])


@each_dense
def test_inputs_that_no_view_describes_are_copied(run):
    record = np.zeros(X.shape, "f4,u1")
    record["f0"] = X
    for x in (unaligned(X), record["f0"], X.astype(">f4"), memoryview(X)):
        np.testing.assert_array_equal(run(x), run(X))


@each_dense
def test_an_unsuitable_out_is_refused_and_untouched(run):
    good = np.zeros_like(run(X))
    read_only = good.copy()
    read_only.flags.writeable = False
    repeated = np.lib.stride_tricks.as_strided(good, strides=(0, *good.strides[1:]))
    for out, error, words in [
        (read_only, ValueError, "out is read-only"),
        (unaligned(good), ValueError, "out is not aligned"),
        (good[:1], ValueError, "out has shape"),
        (repeated, ValueError, "out "),
        (good.astype(np.float64), TypeError, "out has type"),
        (good.astype(">f4"), TypeError, "out has type >f4"),
        (good.tolist(), TypeError, "out is a list"),
    ]:
        with pytest.raises(error, match=words):
            run(X, out=out)
        assert not np.any(out)


def test_only_pow_and_normalize_work_in_place():
    for name, run in DENSE.items():
        x = X.copy()
        if name in ("pow", "normalize"):
            assert_same_bits(run(x, out=x), run(X))
        elif name in ("shuffle", "lrn"):
            with pytest.raises(ValueError, match="overlap"):
                run(x, out=x)


def test_shuffle_tells_apart_types_of_one_size():
    times = np.arange(6).astype("M8[s]")
    for other in ("M8[ms]", "u8", "S8"):
        with pytest.raises(TypeError, match="out has type"):
            sylvite.shuffle(times, axis=0, groups=2, out=np.zeros(6, other))


def test_scalars_and_rank_zero():
    assert sylvite.pow(2, 10) == 1024.0 and isinstance(sylvite.pow(2, 10), float)
    assert type(sylvite.pow(np.float32(2), 3)) is np.float32
    assert type(sylvite.pow(3, np.float16(2))) is np.float16
    assert type(sylvite.from_bf16(sylvite.to_bf16(np.float32(1.5)))) is np.float32
    assert_same_bits(sylvite.pow(np.array(3, np.float32), 2), np.array(9, np.float32))
    assert type(sylvite.to_bf16(np.array(3.0))) is np.ndarray
    for scale in (10, np.float32(10), np.array(10.0), [10, 10]):
        result = sylvite.normalize([3.0, 4.0], axis=np.array(0), scale=scale, scale_axis=0)
        np.testing.assert_allclose(result, [6, 8])


def test_other_exporters_become_numpy_arrays():
    class DlpackOnly:
        def __dlpack__(self, **options):
            return np.array([1, 2], np.float32).__dlpack__(**options)

        def __dlpack_device__(self):
            return (1, 0)

    for x in (DlpackOnly(), array.array("f", [1, 2])):
        assert_same_bits(sylvite.pow(x, 2), np.array([1, 4], np.float32))


INDICES = np.array([[1, 0], [0, 1]])


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: sylvite.shuffle(X), ValueError, "group"),
        (lambda: sylvite.shuffle(X, groups=2, group_size=3), ValueError, "group"),
        (lambda: sylvite.shuffle(X, groups=0, group_size=3), ValueError, "groups is 0"),
        (lambda: sylvite.shuffle(X, groups=2**62), ValueError, "groups is"),
        (lambda: sylvite.shuffle(X, groups=2**64 + 2), ValueError, "groups is"),
        (lambda: sylvite.shuffle(X, groups=2.0), TypeError, "groups is 2.0"),
        (lambda: sylvite.shuffle(X, groups=2, axis=2**32 + 1), ValueError, "axis is"),
        (lambda: sylvite.shuffle(X, groups=2, block_axis=-(2**31)), ValueError, "block_axis is"),
        (lambda: sylvite.shuffle(X.astype(object), groups=2), TypeError, "references"),
        (lambda: sylvite.shuffle(X.astype("S3"), groups=2), TypeError, "3 bytes"),
        (lambda: sylvite.shuffle(np.ones((1,) * 13), groups=1), ValueError, "rank 13"),
        (lambda: sylvite.sqsum(X, 2, stride=0), ValueError, "stride is 0"),
        (lambda: sylvite.sqsum(X, (2, 2), stride=(1,)), ValueError, "stride is"),
        (lambda: sylvite.sqsum(X, (1,) * 13), ValueError, "window has 13"),
        (lambda: sylvite.sqsum(X, ()), ValueError, "window"),
        (lambda: sylvite.sqsum(X.astype(int), 2), TypeError, "x has type i64"),
        (lambda: sylvite.normalize(X, axis=None), TypeError, "axis is None"),
        (lambda: sylvite.normalize(X, axis=1, eps="0"), TypeError, "eps is '0'"),
        (lambda: sylvite.normalize(X, axis=1, eps_mode="max"), ValueError, "'max_norm'"),
        (lambda: sylvite.normalize(X, axis=1, scale=[1, 2]), ValueError, "scale"),
        (lambda: sylvite.lrn(X, 3, lead=-(2**63)), ValueError, "lead is"),
        (lambda: sylvite.pow(X, X[0, 0, :, :2]), ValueError, "broadcast"),
        (lambda: sylvite.pow(2, X.astype(int)), TypeError, "y has type i64"),
        (lambda: sylvite.pow(X, 10**400), ValueError, "y is"),
        (lambda: sylvite.pow(X, 1j), TypeError, "y has type c128"),
        (lambda: sylvite.pow(X, 2, accuracy="best"), ValueError, "accuracy is 'best'"),
        (lambda: sylvite.pow(X, 2, device="cuda"), ValueError, "device is 'cuda'"),
        (lambda: sylvite.pown(X, 2.5), TypeError, "n is 2.5"),
        (lambda: sylvite.to_bf16(X > 0), TypeError, "x has type bool"),
        (lambda: sylvite.to_bf16(np.broadcast_to(1.0, (2**25, 2**25))), MemoryError, "alloc"),
        (lambda: sylvite.from_bf16(X.view(np.uint16)), TypeError, "x has type u16"),
        (lambda: sylvite.coo_sort(INDICES.tolist(), None), TypeError, "indices is a list"),
        (lambda: sylvite.coo_sort(INDICES.astype(">i8"), None), TypeError, "byte order"),
        (lambda: sylvite.coo_sort(INDICES, X), ValueError, "values is read-only"),
        (lambda: sylvite.coo_sort(INDICES, np.ones(3)), ValueError, "values"),
        (lambda: sylvite.coo_sort(INDICES, None, order=()), ValueError, "order is"),
        (lambda: sylvite.coo_coalesce(INDICES, np.ones(2, "S4")), TypeError, "values has type"),
        (lambda: sylvite.coo_row_pointers(INDICES, -1), ValueError, "rows is -1"),
    ],
)
def test_bad_arguments_are_named(call, error, words):
    with pytest.raises(error, match=words):
        call()
    assert INDICES.tolist() == [[1, 0], [0, 1]]


def test_no_references_leak():
    x, narrow = X.copy(), X.astype(BF16)
    watched = (x, narrow, x.dtype, BF16, None)
    before = [sys.getrefcount(item) for item in watched]
    for _ in range(200):
        for run in DENSE.values():
            run(x)
        sylvite.pow(narrow, narrow, out=narrow)
    after = [sys.getrefcount(item) for item in watched]
    assert np.abs(np.subtract(after, before)).max() < 50


def test_another_thread_runs_during_a_call():
    """With switching all but off, the watcher can run only if the call releases the GIL."""
    x = np.ones(1 << 21)
    started, seen = threading.Event(), []
    watcher = threading.Thread(target=lambda: seen.append(started.wait()))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(100)
    try:
        watcher.start()
        started.set()
        for _ in range(200):
            if not seen:
                sylvite.pow(x, 1.5, out=x)
        assert seen
    finally:
        sys.setswitchinterval(interval)
        watcher.join()


def test_info_and_threads():
    default = sylvite.info()
    assert default["version"] == sylvite.__version__
    assert default["isa"] in ("avx512", "avx2", "baseline", "neon") and "vulkan" in default
    sylvite.set_num_threads(5)
    assert sylvite.info()["threads"] == 5
    sylvite.set_num_threads(None)
    assert sylvite.info() == default
    for count in (0, -1, 1025, 2**32 + 1):
        with pytest.raises(ValueError, match=f"n is {count}"):
            sylvite.set_num_threads(count)


def test_a_bad_environment_raises_and_torch_stays_unloaded():
    script = "import sys, sylvite; print('torch' in sys.modules); sylvite.pow([2.0], 2)"
    environment = {**os.environ, "SYLVITE_ISA": "mmx"}
    result = subprocess.run(
        [sys.executable, "-c", script], env=environment, capture_output=True, text=True
    )
    assert result.stdout == "False\n"
    assert "RuntimeError: SYLVITE_ISA" in result.stderr and "baseline" in result.stderr


@pytest.mark.parametrize("name", [n for n in sylvite.__all__ if callable(getattr(sylvite, n))])
def test_public_names_pickle_and_are_documented(name):
    public = getattr(sylvite, name)
    assert pickle.loads(pickle.dumps(public)) is public
    assert inspect.getdoc(public) and public.__annotations__


def test_the_dask_example():
    example = Path(__file__).parents[2] / "apps/examples/dask_cluster.py"
    output = subprocess.check_output([sys.executable, example], text=True)
    assert output == "(8192, 384) bfloat16, the same bits as one process gives: True\n"
