"""The order of the candidates. Each search yields after every step, so that all take turns."""

import itertools
import math
from collections import deque
from collections.abc import Iterator

from .build import AUTOSCHEDULERS, HAND_SCHEDULE, REGISTER_BYTES
from .profiles import Knobs
from .session import Session

VALUES = {
    "vector_bytes": [16, 32, 64, 128, 256],
    "unroll": [1, 2, 4, 8],
    "prefetch_bytes": [0, 512, 2048],
}
# Wider loops only spill, and take LLVM minutes.
MOST_REGISTERS_A_VALUE = 8


def _distance(a: Knobs, b: Knobs) -> float:
    """In doublings, with no prefetching one step below the shortest."""

    def level(knobs: Knobs, knob: str) -> float:
        return math.log2(knobs[knob] or 256)

    return sum(abs(level(a, knob) - level(b, knob)) for knob in VALUES)


def search_knobs(session: Session, kernel: str) -> Iterator[None]:
    """Always tries the untried point nearest the best so far, until none is left."""
    start = session.plan.start[kernel]
    start_code = session.code_of(kernel, start)
    tried = [start]
    values: dict[str, list[int]] = {knob: [value] for knob, value in start.items()}
    for knob, choices in VALUES.items():
        # A knob that this schedule ignores leaves the code as it was.
        probe = start | {knob: next(value for value in choices if value != start[knob])}
        if session.code_of(kernel, probe) != start_code:
            values[knob] = sorted({*choices, start[knob]})
            session.try_knobs(kernel, probe)
            tried.append(probe)
        yield
    widest = MOST_REGISTERS_A_VALUE * REGISTER_BYTES[session.plan.isa]
    grid = (dict(zip(values, point, strict=True)) for point in itertools.product(*values.values()))
    untried = [k for k in grid if k["vector_bytes"] * k["unroll"] <= widest and k not in tried]
    while untried:
        winner = session.plan.winner(session.journal, kernel)
        _, nearest = min(
            (_distance(k, winner.knobs if winner else start), i) for i, k in enumerate(untried)
        )
        session.try_knobs(kernel, untried.pop(nearest))
        yield


def compare_schedulers(session: Session) -> Iterator[None]:
    """Compiles each workload for its exact shape, by hand and by each autoscheduler."""
    for index in range(len(session.plan.workloads)):
        for schedule in (HAND_SCHEDULE, *AUTOSCHEDULERS):
            session.try_whole(index, schedule)
            yield


def run(session: Session, with_autoschedulers: bool) -> None:
    session.compile_incumbents()
    searches = deque(search_knobs(session, kernel) for kernel in session.plan.start)
    if with_autoschedulers:
        searches.append(compare_schedulers(session))
    while searches:
        search = searches.popleft()
        for _ in itertools.islice(search, 1):
            searches.append(search)
