"""Measuring a finished profile against the build, with all of its kernels at once."""

import json
from statistics import median

from .errors import TuneError
from .plan import candidate_name
from .report import table
from .session import Session, library_of
from .trials import FASTER, NOT_FASTER, TRIALS_TO_WIN, UNUSED, Trial


def _speed(session: Session, kernels: list[str], workloads: list[str]) -> str:
    plan = session.plan
    if not kernels:
        return "unchanged"
    libraries = ":".join(library_of(candidate_name(k, plan.start[k])) for k in kernels)
    arguments = [plan.place_of(kernels[0]), "-", libraries, *workloads]
    ratios = []
    for command in ["verify", *["swap"] * TRIALS_TO_WIN]:
        status, output, error = session.run([command, *arguments])
        if status == UNUSED:
            return "unchanged"
        if status not in (FASTER, NOT_FASTER):
            raise TuneError(f"{workloads[0]}: {Trial(status).outcome} {error}".strip())
        if output:
            ratios.append(Trial(status, **json.loads(output)).ratio)
    return f"{1 / median(ratios):.2f}"


def speeds(session: Session) -> str:
    """A table of the starting knobs' speed relative to the build's own."""
    plan = session.plan
    session.compile_incumbents()
    one_thread = [kernel for kernel in plan.restarted if not plan.is_threaded(kernel)]
    rows = [
        [text, _speed(session, [k for k in one_thread if text in plan.workloads_of[k]], [text])]
        for text in plan.workloads
    ]
    rows += [
        [kernel, _speed(session, [kernel], plan.workloads_of[kernel])]
        for kernel in plan.restarted
        if plan.is_threaded(kernel)
    ]
    return table(["Workload", "Speed"], rows)
