"""The record of trials, which a local run and an exported run.sh write alike."""

import json
import signal
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from statistics import geometric_mean

from .errors import TuneError

# The runner's exit statuses, and outcomes that need no run.
FASTER, NOT_FASTER, WRONG_RESULT, UNUSED, UNSUPPORTED = 0, 10, 11, 12, 14
NOT_COMPILED, SAME_CODE, TIMED_OUT = 20, 21, 22
_OUTCOMES = {
    FASTER: "faster",
    NOT_FASTER: "not faster",
    WRONG_RESULT: "wrong result",
    UNSUPPORTED: "beyond the device",
    UNUSED: "not called",
    NOT_COMPILED: "did not compile",
    TIMED_OUT: "too slow to compile",
    SAME_CODE: "same code as another",
    128 + signal.SIGPROF: "hung",
    128 + signal.SIGALRM: "hung",
}

# Separate processes, so that neither noise nor a lucky address makes a winner.
TRIALS_TO_WIN = 3


@dataclass(frozen=True)
class Trial:
    status: int
    # For each workload: the incumbent's nanoseconds, and the candidate's time relative to that.
    timings: list[tuple[float, float]] = field(default_factory=list)
    same_bits: bool = True  # Only a kernel for one shape may differ, and only by rounding.

    @property
    def outcome(self) -> str:
        return _OUTCOMES.get(self.status, "crashed")

    @property
    def ratio(self) -> float:
        return geometric_mean(ratio for _, ratio in self.timings)


def is_undecided(trials: list[Trial]) -> bool:
    return len(trials) < TRIALS_TO_WIN and all(trial.status == FASTER for trial in trials)


def confirmed_ratios(trials: list[Trial]) -> list[float] | None:
    """A winner's ratio on each workload. The first trial chose it, so it is left out."""
    if len(trials) < TRIALS_TO_WIN or any(trial.status != FASTER for trial in trials):
        return None
    by_workload = zip(*(trial.timings for trial in trials[1:]), strict=True)
    return [geometric_mean(ratio for _, ratio in timings) for timings in by_workload]


class Journal:
    """Lines of `CANDIDATE STATUS [JSON]`, only ever appended."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.trials: dict[str, list[Trial]] = defaultdict(list)
        text = path.read_text() if path.exists() else ""
        whole, _, cut_short = text.rpartition("\n")
        for number, line in enumerate(whole.splitlines(), 1):
            try:
                self._parse(line)
            except (ValueError, TypeError) as error:
                raise TuneError(f"{path}: line {number} is not a trial's result") from error
        if cut_short:
            path.write_text(text.removesuffix(cut_short))

    def append(self, candidate: str, status: int, output: str = "") -> Trial:
        line = f"{candidate} {status} {output.strip()}"
        with self.path.open("a") as file:
            file.write(line + "\n")
        return self._parse(line)

    def _parse(self, line: str) -> Trial:
        candidate, status, *rest = line.split(maxsplit=2)
        timed = int(status) in (FASTER, NOT_FASTER)
        trial = Trial(int(status), **(json.loads("".join(rest)) if timed else {}))
        self.trials[candidate].append(trial)
        return trial
