"""Sorting and coalescing COO entries with i64 indices and f32 values."""

import ctypes
import functools
import itertools
from collections.abc import Callable, Iterator
from typing import Literal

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
NEARLY_SORTED = [f"{share}%-{kind}" for kind in ("appended", "displaced") for share in (0.1, 1)]
CHECKED_AT_ONCE = 1 << 15

Entries = tuple[Array, Array]
Layout = Literal["C", "F"]


def packed(indices: Array, extent: int = EXTENT) -> Array:
    """One i64 for each row, in the rows' order."""
    return np.asarray(np.ravel_multi_index(tuple(indices.T), (extent,) * indices.shape[1]))


def _draw(distribution: str, rank: int, count: int) -> Entries:
    generator = np.random.default_rng(0)
    shape = (count, rank)
    if distribution == "full-range":
        indices = generator.integers(-(2**63), 2**63, shape)
    elif distribution == "power-law":
        indices = np.exp(generator.uniform(0, np.log(EXTENT), shape)).astype(np.int64)
    elif distribution == "binary":
        indices = generator.integers(0, 2, shape)
    elif distribution == "few-distinct":
        indices = generator.integers(0, EXTENT, (16, rank))[generator.integers(0, 16, count)]
    else:
        indices = generator.integers(0, EXTENT, shape)
    if distribution in ("sorted", "reversed") or "%" in distribution:
        native.Call("sylvite_coo_sort", None, native.view(indices), None, None)()
    if "%" in distribution:
        percent, kind = distribution.split("%-")
        strays = round(count * float(percent) / 100)
        places = np.arange(-strays, 0) if kind == "appended" else generator.choice(count, strays)
        indices[places] = generator.integers(0, EXTENT, (strays, rank))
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


def _by_permutation(permutation: Callable[[], Array], original: Entries) -> Contender:
    def contender(_: Setup) -> Runner:
        result = np.empty_like(original[0]), np.empty_like(original[1])

        def sort() -> None:
            order = permutation()
            for part, out in zip(original, result, strict=True):
                # "clip" is the mode that writes straight into `out`.
                np.take(part, order, axis=0, out=out, mode="clip")

        return peers.python(sort, lambda: result)

    return contender


def _prepare_sort(
    distribution: str, rank: int, count: int, rivals: list[str], layout: Layout = "C"
) -> Work:
    indices, values = _draw(distribution, rank, count)
    original = np.asarray(indices, order=layout), values
    working = np.empty_like(original[0]), np.empty_like(original[1])
    digest = _digest(original)

    def in_place(function: str, *arguments: object) -> Runner:
        call = native.Call(function, *arguments)
        return Runner(call, lambda: working, lambda: _restore(working, original))

    def vqsort(_: Setup) -> Runner:
        pairs = data.empty([count, 2], np.dtype(np.uint64))
        return in_place("bench_vqsort", *working, count, rank, pairs)

    def numpy_stable(setup: Setup) -> Runner:
        keys = packed(indices)  # Untimed.
        return _by_permutation(lambda: np.argsort(keys, kind="stable"), original)(setup)

    views = [native.view(part) for part in working]
    known = {
        "vqsort": vqsort,
        "NumPy stable": numpy_stable,
        "NumPy lexsort": _by_permutation(lambda: np.lexsort(original[0].T[::-1]), original),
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


def _prepare_keys(distribution: str, count: int) -> Work:
    """Keys alone, which NumPy sorts without a permutation."""
    original = packed(_draw(distribution, 3, count)[0])
    working, expected = np.empty_like(original), np.sort(original)

    def in_place(repeat: Callable[[int], object]) -> Runner:
        return Runner(repeat, lambda: working, lambda: np.copyto(working, original))

    return Work(
        count,
        0,
        lambda setup: in_place(
            native.Call("sylvite_coo_sort", setup.context, native.view(working), None, None)
        ),
        {"NumPy stable": lambda _: in_place(lambda _: working.sort(kind="stable"))},
        lambda result: float(not np.array_equal(result, expected)),
        input_bytes=original.nbytes,
    )


def _prepare_coalesce(rank: int, count: int, extent: int = EXTENT, width: int = 0) -> Work:
    generator = np.random.default_rng(0)
    indices = generator.integers(0, extent, (count, rank))
    dense_shape = (width,) if width else ()
    values = generator.standard_normal((count, *dense_shape), np.float32)
    # PyTorch's layout, which is also SciPy's.
    original = np.asfortranarray(indices), values
    working = np.empty_like(original[0]), np.empty_like(values)
    shape = (extent,) * rank + dense_shape
    keys, runs = np.unique(packed(indices, extent), return_inverse=True)
    sums = np.stack([np.bincount(runs, part) for part in values.reshape(count, -1).T], axis=1)

    def error(result: Entries) -> float:
        if not np.array_equal(packed(result[0], extent), keys):
            return np.inf
        return float(np.max(np.abs(result[1].reshape(sums.shape) - sums)) / np.max(sums))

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
    input_bytes = indices.nbytes + values.nbytes
    return Work(count, 0, sylvite, rivals, error, 1e-7, 1e-6, input_bytes=input_bytes)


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
    small = Target(EXTRA_MEMORY, 0.05)
    for distribution in NEARLY_SORTED:
        targets = [Target("NumPy", 1), small]
        prepare = functools.partial(_prepare_sort, distribution, 3, 10**7, ["NumPy stable"])
        yield Row(f"coo/sort/{10**7}x3/{distribution}", prepare, targets)
        prepare = functools.partial(_prepare_keys, distribution, 10**7)
        yield Row(f"coo/sort/{10**7}-keys/{distribution}", prepare, targets)
    layouts: dict[str, Layout] = {"rows": "C", "columns": "F"}
    for (name, layout), distribution in itertools.product(layouts.items(), ["uniform", "binary"]):
        rivals = ["NumPy lexsort"]
        prepare = functools.partial(_prepare_sort, distribution, 32, 10**6, rivals, layout)
        yield Row(
            f"coo/sort/{10**6}x32/{distribution}/{name}", prepare, [Target("NumPy", 5), small]
        )
    # The gradient of an embedding table with that many rows.
    for count, width, extent in [(10**6, 64, 50_000), (10**6, 64, 10**7), (10**5, 768, 50_000)]:
        prepare = functools.partial(_prepare_coalesce, 1, count, extent, width)
        name = f"coo/coalesce/{count}x1/{width}-values/{extent}-rows"
        yield Row(name, prepare, [Target("PyTorch", 1.2), small])
    for rank in (2, 3):
        targets = [Target("PyTorch", 8), small, *([Target("SciPy", 4)] if rank == 2 else [])]
        prepare = functools.partial(_prepare_coalesce, rank, 10**7)
        yield Row(f"coo/coalesce/{10**7}x{rank}", prepare, targets)
