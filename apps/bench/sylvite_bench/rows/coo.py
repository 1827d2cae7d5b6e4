"""Sorting and coalescing COO entries with i64 indices and f32 values."""

import ctypes
import functools
import itertools
from collections.abc import Iterator

import numpy as np

from .. import data, native, peers
from ..data import Array
from ..model import (
    EXTRA_MEMORY,
    ONE_THREAD,
    Contender,
    Row,
    Runner,
    Setup,
    Target,
    Work,
    within_copy,
)

EXTENT = 10**6
DISTRIBUTIONS = ["uniform", "power-law", "sorted", "reversed", "few-distinct", "full-range"]
CHECKED_AT_ONCE = 1 << 15

Entries = tuple[Array, Array]


def _draw(distribution: str, rank: int, count: int) -> Entries:
    generator = np.random.default_rng(0)
    shape = (count, rank)
    if distribution == "full-range":
        indices = generator.integers(-(2**63), 2**63, shape)
    elif distribution == "power-law":
        indices = np.exp(generator.uniform(0, np.log(EXTENT), shape)).astype(np.int64)
    elif distribution == "few-distinct":
        indices = generator.integers(0, EXTENT, (16, rank))[generator.integers(0, 16, count)]
    else:
        indices = generator.integers(0, EXTENT, shape)
    if distribution in ("sorted", "reversed"):
        native.Call("sylvite_coo_sort", None, native.view(indices), None, None)()
    values = generator.random(count, np.float32)
    return indices[::-1].copy() if distribution == "reversed" else indices, values


def _digest(entries: Entries) -> int:
    """A sum of hashes of whole entries, which only their order leaves unchanged."""
    total = 0
    for start in range(0, len(entries[0]), CHECKED_AT_ONCE):
        indices, values = (part[start : start + CHECKED_AT_ONCE] for part in entries)
        mixed = data.bits(values).astype(np.uint64)
        for column in data.bits(indices).T:
            mixed = (mixed ^ mixed >> 29 ^ column) * 0x9E3779B97F4A7C15
        total += int(mixed.sum())
    return total % 2**64


def _inversions(indices: Array) -> int:
    total = 0
    for start in range(0, len(indices), CHECKED_AT_ONCE):
        block = indices[start : start + CHECKED_AT_ONCE + 1]
        falls = np.zeros(len(block) - 1, bool)
        for column in block.T[::-1]:
            falls = (column[:-1] > column[1:]) | ((column[:-1] == column[1:]) & falls)
        total += int(np.count_nonzero(falls))
    return total


def _restore(working: Entries, original: Entries) -> None:
    for part, source in zip(working, original, strict=True):
        part[...] = source


def _on_records(function: str, original: Entries) -> Contender:
    def contender(setup: Setup) -> Runner:
        count, rank = original[0].shape
        record = np.dtype([("indices", np.int64, rank), ("value", np.float32)], align=True)
        records = np.empty(count, record)
        fields = records["indices"], records["value"]
        call = native.Call(function, records, count, rank, setup.threads)
        return Runner(call, lambda: fields, lambda: _restore(fields, original))

    return contender


def _prepare_sort(distribution: str, rank: int, count: int, rivals: list[str]) -> Work:
    original = _draw(distribution, rank, count)
    working = np.empty_like(original[0]), np.empty_like(original[1])
    digest = _digest(original)

    def in_place(function: str, *arguments: object) -> Runner:
        call = native.Call(function, *arguments)
        return Runner(call, lambda: working, lambda: _restore(working, original))

    def vqsort(_: Setup) -> Runner:
        pairs = data.empty([count, 2], np.dtype(np.uint64))
        return in_place("bench_vqsort", *working, count, rank, pairs)

    views = [native.view(part) for part in working]
    known = {
        "vqsort": vqsort,
        "IPS4o": _on_records("bench_ips4o", original),
        "std::sort": _on_records("bench_std_sort", original),
    }
    return Work(
        elements=count,
        bytes_moved=original[0].nbytes if distribution == "sorted" else 0,
        sylvite=lambda setup: in_place("sylvite_coo_sort", setup.context, *views, None),
        peers={name: known[name] for name in rivals},
        error=lambda result: _inversions(result[0]) + (_digest(result) != digest),
        input_bytes=sum(part.nbytes for part in original),
    )


def _prepare_coalesce(rank: int, count: int) -> Work:
    indices, values = _draw("uniform", rank, count)
    # PyTorch's layout, which is also SciPy's.
    original = np.asfortranarray(indices), values
    working = np.empty_like(original[0]), np.empty_like(values)
    shape = (EXTENT,) * rank
    keys, runs = np.unique(np.ravel_multi_index(tuple(indices.T), shape), return_inverse=True)
    sums = np.bincount(runs, values)

    def error(result: Entries) -> float:
        if not np.array_equal(np.ravel_multi_index(tuple(result[0].T), shape), keys):
            return np.inf
        return float(np.max(np.abs(result[1] - sums)))

    def sylvite(setup: Setup) -> Runner:
        kept = ctypes.c_int64()
        views = map(native.view, working)
        return Runner(
            native.Call("sylvite_coo_coalesce", setup.context, *views, kept, None),
            lambda: tuple(part[: kept.value] for part in working),
            lambda: _restore(working, original),
        )

    def torch(_: Setup) -> Runner:
        peers.module("torch").sparse.check_sparse_tensor_invariants.disable()
        tensor = peers.module("torch").sparse_coo_tensor(
            peers.to_torch(original[0].T), peers.to_torch(values), shape
        )
        latest = [tensor]

        def coalesce() -> None:
            latest[0] = tensor.coalesce()

        return peers.python(
            coalesce, lambda: (latest[0].indices().numpy().T, latest[0].values().numpy())
        )

    def scipy(_: Setup) -> Runner:
        matrix = peers.module("scipy.sparse").coo_array((values, tuple(original[0].T)), shape)
        unsorted = matrix.coords

        def reset() -> None:
            # sum_duplicates replaces these arrays, and leaves them as they were.
            matrix.coords, matrix.data, matrix.has_canonical_format = unsorted, values, False

        return Runner(
            lambda _: matrix.sum_duplicates(),
            lambda: (np.stack(matrix.coords).T, matrix.data),
            reset,
        )

    rivals: dict[str, Contender] = {"PyTorch": torch} | ({"SciPy": scipy} if rank == 2 else {})
    return Work(count, 0, sylvite, rivals, error, tolerance=1e-6, peer_tolerance=1e-6)


def _sort_row(distribution: str, rank: int, count: int) -> Row:
    rivals, targets = ["IPS4o"], [Target("IPS4o", 1)]
    if rank <= 3 and distribution != "full-range":
        rivals.append("vqsort")
    if count >= 10**7:
        one_pass = within_copy(2, threads=1)
        targets.append(one_pass if distribution == "sorted" else Target(EXTRA_MEMORY, 0.05))
    if (distribution, rank, count) == ("uniform", 3, 10**7):
        rivals.append("std::sort")
        targets += [Target("vqsort", 1, 1), Target("vqsort", 1.6, 2), Target("std::sort", 2, 2)]
    prepare = functools.partial(_prepare_sort, distribution, rank, count, rivals)
    return Row(f"coo/sort/{count}x{rank}/{distribution}", prepare, targets)


def rows() -> Iterator[Row]:
    for count, rank, distribution in itertools.product([10**5, 10**7], [2, 3, 5], DISTRIBUTIONS):
        yield _sort_row(distribution, rank, count)
    yield Row(
        f"coo/scaling/{10**8}x3",
        functools.partial(_prepare_sort, "uniform", 3, 10**8, []),
        [Target(ONE_THREAD, 7, threads=16), Target(EXTRA_MEMORY, 0.05)],
    )
    for rank in (2, 3):
        targets = [Target("PyTorch", 8), *([Target("SciPy", 4)] if rank == 2 else [])]
        prepare = functools.partial(_prepare_coalesce, rank, 10**7)
        yield Row(f"coo/coalesce/{10**7}x{rank}", prepare, targets)
