"""Checks and times the contenders of one row."""

import statistics
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from . import data, heap, native
from .model import (
    BASELINE,
    COPY,
    IN_PLACE,
    ONE_THREAD,
    OTHER_BUILD,
    SYLVITE,
    Contender,
    Missing,
    Row,
    Runner,
    Setup,
    Unsupported,
    Work,
)

# Longer than Sylvite's threads spin, or OpenMP's under the GOMP_SPINCOUNT that __main__ sets.
SETTLE_SECONDS = 0.002
# A call this long needs no warm-up, and a hopeless peer no repeats.
LONG_SECONDS = 0.02
HOPELESS_FACTOR = 4
FEWEST_ROUNDS = 3


@dataclass(frozen=True)
class Method:
    threads: Sequence[int]
    rounds: int
    sample_seconds: float  # Short calls are timed in batches this long.
    row_seconds: float  # After this long no round starts, beyond the fewest.
    without: Sequence[str] = ()
    clock: Callable[[], float] = time.perf_counter
    other_build: native.OtherBuild | None = None


@dataclass
class _Entry:
    runner: Runner
    estimate: float  # The fewest seconds a call so far.
    error: float | None
    samples: list[float] = field(default_factory=list)


def _copy(work: Work) -> Contender:
    size = work.bytes_moved // 2
    source, target = (data.empty([size], data.DTYPES["u8"]) for _ in range(2))
    source.fill(1)
    return lambda setup: native.runner("bench_copy", target, source, size, setup.threads)


def _on(build: native.OtherBuild, contender: Contender) -> Contender:
    def prepare(setup: Setup) -> Runner:
        with build.in_use():
            own = Setup(setup.threads, native.context(setup.threads))
            build.used = False
            try:
                runner = contender(own)
            except Missing:  # The operation is newer.
                raise Unsupported from None
        if not build.used:
            raise Unsupported
        return runner

    return prepare


def _time(runner: Runner, count: int, method: Method) -> float:
    """Seconds a call."""
    if runner.reset and count > 1:
        return statistics.fmean(_time(runner, 1, method) for _ in range(count))
    if runner.reset:
        runner.reset()
    start = method.clock()
    runner.repeat(count)
    return max(method.clock() - start, 1e-9) / count


def _settle(threads: int) -> None:
    """Outlasts the last contender's spinning threads. Sleeping would slow this core down."""
    end = time.perf_counter() + (SETTLE_SECONDS if threads > 1 else 0)
    while time.perf_counter() < end:
        pass


def _enter(name: str, runner: Runner, work: Work, method: Method) -> _Entry:
    """Checks the contender's first result, and estimates its time."""
    if work.out is not None and name != COPY:
        data.bits(work.out).fill(0x7F)
    seconds = _time(runner, 1, method)
    unchecked = name in (COPY, BASELINE)
    error = None if unchecked else work.error(runner.result() if runner.result else work.out)
    if seconds < 10 * LONG_SECONDS:
        seconds = min(seconds, _time(runner, 1, method))
    if 4 * seconds < method.sample_seconds:
        count = min(100, int(method.sample_seconds / seconds / 4))
        seconds = min(seconds, _time(runner, count, method))
    return _Entry(runner, seconds, error)


def _interleave(entries: dict[str, _Entry], work: Work, threads: int, method: Method) -> None:
    best_peer = min((e.estimate for name, e in entries.items() if name in work.peers), default=0)
    racing = []
    for name, entry in entries.items():
        if name in work.peers and entry.estimate > max(LONG_SECONDS, HOPELESS_FACTOR * best_peer):
            entry.samples.append(entry.estimate)
        else:
            racing.append(entry)
    deadline = time.perf_counter() + method.row_seconds
    for done in range(method.rounds):
        if done >= FEWEST_ROUNDS and time.perf_counter() > deadline:
            break
        for entry in racing:
            count = max(1, round(method.sample_seconds / entry.estimate))
            _settle(threads)
            if entry.estimate < LONG_SECONDS:
                _time(entry.runner, 1 + count // 4, method)
            entry.samples.append(_time(entry.runner, count, method))
            entry.estimate = min(entry.estimate, entry.samples[-1])


def _extra_memory(runner: Runner, work: Work) -> float | None:
    if not work.input_bytes:
        return None
    if runner.reset:
        runner.reset()
    return heap.peak_growth(lambda: runner.repeat(1)) / work.input_bytes


def _measure_on(threads: int, work: Work, method: Method) -> dict[str, Any]:
    native.Call("bench_set_threads", threads)()
    if "torch" in sys.modules:
        sys.modules["torch"].set_num_threads(threads)
    contenders = {SYLVITE: work.sylvite}
    if threads > 1:
        contenders[ONE_THREAD] = lambda _: work.sylvite(Setup(1, native.context(1)))
    if work.baseline:
        contenders[BASELINE] = work.baseline
    if work.in_place:
        contenders[IN_PLACE] = work.in_place
    if method.other_build:
        contenders[OTHER_BUILD] = _on(method.other_build, work.sylvite)
    if work.bytes_moved:
        contenders[COPY] = _copy(work)
    contenders |= {n: p for n, p in work.peers.items() if set(n.split()).isdisjoint(method.without)}

    entries: dict[str, _Entry] = {}
    absent: dict[str, str] = {}
    kernel = ""
    for name, contender in contenders.items():
        try:
            _settle(threads)
            entry = _enter(name, contender(Setup(threads, native.context(threads))), work, method)
            tolerance = work.peer_tolerance if name in work.peers else work.tolerance
            if entry.error is not None and not entry.error <= tolerance:
                raise RuntimeError(f"wrong result: error {entry.error:.3g}, over {tolerance:.3g}")
            entries[name] = entry
            kernel = native.text("sylvite_last_kernel") if name == SYLVITE else kernel
        except (Missing, Unsupported, RuntimeError) as cause:
            if name not in (*work.peers, OTHER_BUILD):
                return {"failure": f"{name}: {cause!r}"}
            known = isinstance(cause, Missing | Unsupported)
            absent[name] = type(cause).__name__.lower() if known else str(cause).split("\n")[0]

    _interleave(entries, work, threads, method)
    return {
        "kernel": kernel,
        "elements": work.elements,
        "bytes_moved": work.bytes_moved,
        "extra_memory": _extra_memory(entries[SYLVITE].runner, work),
        "absent": absent,
        "contenders": {
            name: {
                "seconds": statistics.median(entry.samples),
                "best_seconds": min(entry.samples),
                "samples": len(entry.samples),
                "error": entry.error,
                "in_place": entry.runner.in_place,
            }
            for name, entry in entries.items()
        },
    }


def measure(row: Row, method: Method) -> list[dict[str, Any]]:
    """One record for each thread count."""
    work = row.prepare()
    return [{"row": row.name, "threads": n} | _measure_on(n, work, method) for n in method.threads]
