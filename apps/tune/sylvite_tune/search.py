"""The order of the candidates. Each search yields after every step, so that all take turns."""

import functools
import itertools
import math
import time
from collections.abc import Iterator

from .build import REGISTER_BYTES, Knobs, whole_schedules
from .session import Session
from .workloads import FIXED_SHAPE_OPERATIONS, Workload

KIB = 1024
VALUES = {
    "vector_bytes": [16, 32, 64, 128, 256],
    "unroll": [1, 2, 4, 8],
    "prefetch_bytes": [0, 512, 2048],
    "tile_bytes": [8 * KIB, 16 * KIB, 32 * KIB, 64 * KIB, 128 * KIB, 256 * KIB],
    "band_bytes": [256 * KIB, 1024 * KIB, 4096 * KIB, 16384 * KIB],
    "grain_bytes": [24 * KIB, 48 * KIB, 96 * KIB, 192 * KIB, 384 * KIB, 768 * KIB, 1536 * KIB],
    "workgroup_size": [64, 128, 256, 512, 1024],
    "items": [2, 4, 8, 16],
}
# A knob that a schedule ignores gives the same code at both of its points. They are moderate,
# since schedules clamp extreme widths and prefetch only beside accesses of a whole cache line.
_LINE = {"vector_bytes": 64, "unroll": 1, "prefetch_bytes": 0}
_HALF_LINE = _LINE | {"vector_bytes": 32}
PROBES = {
    "vector_bytes": (_LINE, _HALF_LINE),
    "unroll": (_HALF_LINE, _HALF_LINE | {"unroll": 2}),
    "prefetch_bytes": (_LINE, _LINE | {"prefetch_bytes": 512}),
}
# Wider loops only spill, and take LLVM minutes.
MOST_REGISTERS_A_VALUE = 8


def _distance(a: Knobs, b: Knobs) -> float:
    """In doublings, with no prefetching one step below the shortest."""

    def level(knobs: Knobs, knob: str) -> float:
        return math.log2(knobs[knob] or 256)

    return sum(abs(level(a, knob) - level(b, knob)) for knob in a)


def _is_too_wide(knobs: Knobs, variant: str) -> bool:
    return "unroll" in knobs and (
        knobs["vector_bytes"] * knobs["unroll"] > MOST_REGISTERS_A_VALUE * REGISTER_BYTES[variant]
    )


def search_knobs(session: Session, kernel: str) -> Iterator[None]:
    """Always tries the open point nearest the best so far, until none is left."""
    start = session.plan.start[kernel]
    values = {knob: sorted({*VALUES[knob], value}) for knob, value in start.items()}
    for knob in filter(start.__contains__, PROBES):
        one, other = (session.code_of(kernel, point) for point in PROBES[knob])
        if one == other:
            values[knob] = [start[knob]]
        yield
    grid = (dict(zip(values, point, strict=True)) for point in itertools.product(*values.values()))
    points = [knobs for knobs in grid if not _is_too_wide(knobs, session.plan.variant)]
    while open_points := [knobs for knobs in points if session.is_open(kernel, knobs)]:
        nearness = functools.partial(_distance, session.standings.best(kernel))
        session.try_knobs(kernel, min(open_points, key=nearness))
        yield


def compare_schedulers(session: Session, operation: str) -> Iterator[None]:
    """Compiles each workload for its exact shape, by hand and by each autoscheduler."""
    for index, workload in enumerate(session.plan.workloads):
        if Workload.parse(workload).operation == operation:
            for schedule in whole_schedules(session.plan.variant):
                session.try_whole(index, schedule)
                yield


def run(session: Session, with_autoschedulers: bool) -> None:
    session.compile_incumbents()
    others = [
        compare_schedulers(session, name) for name in FIXED_SHAPE_OPERATIONS if with_autoschedulers
    ]
    # A win may reopen the points of a kernel whose search has ended.
    generation = None
    while generation != (generation := session.standings.generation):
        _take_turns([*(search_knobs(session, kernel) for kernel in session.plan.start), *others])


def _take_turns(searches: list[Iterator[None]]) -> None:
    """The search that has had the least time goes next, so a slow compilation starves no other."""
    seconds_used = dict.fromkeys(searches, 0.0)
    while seconds_used:
        search = min(seconds_used, key=seconds_used.__getitem__)
        began = time.monotonic()
        try:
            next(search)
            seconds_used[search] += time.monotonic() - began
        except StopIteration:
            del seconds_used[search]
