"""A folder of compiled candidates with the runner beside them, tried here or exported."""

import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

from .build import Build, Knobs
from .errors import TuneError
from .plan import Plan, candidate_name, whole_name
from .standings import Standings, trial_name
from .trials import FASTER, NOT_COMPILED, SAME_CODE, TIMED_OUT, TRIALS_TO_WIN, Journal, is_undecided
from .workloads import Workload

# Adams2019 can search for many minutes. One compilation gets the longer of these.
COMPILATION_SECONDS = 30.0
COMPILATION_SHARE = 0.1  # Of the budget.


class OutOfTime(Exception):
    """The budget ended. The step that it cut short leaves no record."""


class Session:
    def __init__(self, folder: Path, plan: Plan, build: Build, budget: float) -> None:
        self.folder = folder.resolve()
        self.plan = plan
        self.exporting = not plan.machine
        self._build = build
        self._kernels = build.kernels(plan.variant)
        self._began = time.monotonic()
        self._budget = budget
        self._first_with_code: dict[bytes, str] = {}
        self._exported: set[str] = set()
        self._prepare_folder()
        self.journal = Journal(self.folder / "results.txt")
        self.standings = Standings(plan, self.journal)

    def _prepare_folder(self) -> None:
        if self.folder.exists() and any(self.folder.iterdir()):
            if Plan.load(self.folder) != self.plan:
                self.say(
                    "the workloads, the build or the machine differ from last time; starting anew"
                )
                shutil.rmtree(self.folder / "candidates", ignore_errors=True)
                (self.folder / "results.txt").unlink(missing_ok=True)
            else:
                self.say(f"resuming from {self.folder}")
        self.folder.mkdir(parents=True, exist_ok=True)
        self.plan.save(self.folder)
        (self.folder / "candidates").mkdir(exist_ok=True)
        shutil.copy(self._build.runner, self.folder)
        if self.exporting:
            shutil.copy(Path(__file__).parents[1] / "run.sh", self.folder)
            (self.folder / "place.txt").write_text(self.plan.place + "\n")
            (self.folder / "trials.txt").write_text("")
        else:
            (self.folder / "machine.txt").write_text(self.plan.machine + "\n")

    def say(self, message: str) -> None:
        spent = time.monotonic() - self._began
        print(f"[{spent:4.0f}/{self._budget:.0f} s] {message}", file=sys.stderr)

    def compile_incumbents(self) -> None:
        for kernel in self.standings.tuned_knobs():
            self._incumbent_code(kernel)

    def _incumbent_code(self, kernel: str) -> bytes:
        knobs = self.standings.best(kernel)
        code = self.code_of(kernel, knobs)
        if code is None:
            raise TuneError(f"{candidate_name(kernel, knobs)} does not compile")
        return code

    def code_of(self, kernel: str, knobs: Knobs) -> bytes | None:
        """The compiled candidate, or None if it does not compile."""
        name = candidate_name(kernel, knobs)
        return self._compiled(
            name,
            lambda path, seconds: self._build.compile_kernel(
                self._kernels[kernel], knobs, path, seconds
            ),
        )

    def is_open(self, kernel: str, knobs: Knobs) -> bool:
        """Whether a trial of these knobs could still tell anything."""
        candidate = candidate_name(kernel, knobs)
        now = self.standings.generation
        if knobs == self.standings.best(kernel) or trial_name(candidate, now) in self._exported:
            return False
        for generation in range(now + 1):
            trials = self.journal.trials.get(trial_name(candidate, generation), [])
            if trials and not trials[-1].timings:
                return False
            if not is_undecided(trials) and generation >= self.standings.settled_since(kernel):
                return False
        return True

    def try_knobs(self, kernel: str, knobs: Knobs) -> None:
        self._seconds_left()
        candidate = candidate_name(kernel, knobs)
        name = trial_name(candidate, self.standings.generation)
        best = self.standings.best(kernel)
        incumbent = self._incumbent_code(kernel)
        code = self.code_of(kernel, knobs)
        if code is None:
            return
        if code == incumbent or self._first_with_code.setdefault(code, candidate) != candidate:
            self.journal.append(name, SAME_CODE)
            return
        # Linked alone like the candidate, the incumbent has no edge from its place in a library.
        incumbents = _libraries(self.standings.tuned_knobs() | {kernel: best})
        arguments = ["swap", self.plan.place_of(kernel), incumbents, library_of(candidate)]
        self._try(name, [*arguments, *self.plan.workloads_of[kernel]], TRIALS_TO_WIN)
        self.standings = Standings(self.plan, self.journal)

    def try_whole(self, index: int, schedule: str) -> None:
        text = self.plan.workloads[index]
        used = [self._kernels[k] for k, texts in self.plan.workloads_of.items() if text in texts]
        like = max(used, key=lambda kernel: (bool(kernel.object), kernel.knobs.get("unroll", 0)))
        name = whole_name(index, schedule)
        code = self._compiled(
            name,
            lambda path, seconds: self._build.compile_whole(
                Workload.parse(text), like, schedule, path, seconds
            ),
        )
        if code is not None:
            start = _libraries({kernel: self.plan.start[kernel] for kernel in self.plan.restarted})
            self._try(name, ["whole", self.plan.place, start, library_of(name), text], 1)

    def run(self, arguments: list[str]) -> tuple[int, str, str]:
        """The runner's status, output and message. A signal is given as the shell reports it."""
        try:
            result = subprocess.run(
                [self.folder / "runner", *arguments],
                cwd=self.folder,
                capture_output=True,
                text=True,
                timeout=self._seconds_left(),
                check=False,
            )
        except subprocess.TimeoutExpired as error:
            raise OutOfTime from error
        status = result.returncode if result.returncode >= 0 else 128 - result.returncode
        return status, result.stdout, result.stderr.strip()

    def _seconds_left(self) -> float:
        left = self._began + self._budget - time.monotonic()
        if left <= 0:
            raise OutOfTime
        return left

    def _compiled(self, name: str, make: Callable[[Path, float], None]) -> bytes | None:
        path = self.folder / library_of(name)
        outcomes = {trial.status for trial in self.journal.trials[name]}
        if not path.exists() and not outcomes & {NOT_COMPILED, TIMED_OUT}:
            longest = max(COMPILATION_SECONDS, COMPILATION_SHARE * self._budget)
            try:
                make(path, min(self._seconds_left(), longest))
            except (subprocess.CalledProcessError, subprocess.TimeoutExpired) as error:
                self._seconds_left()
                path.with_suffix(".log").write_bytes(error.stderr or b"")
                status = TIMED_OUT if isinstance(error, subprocess.TimeoutExpired) else NOT_COMPILED
                self.say(f"{name}: {self.journal.append(name, status).outcome}")
        return path.read_bytes() if path.exists() else None

    def _try(self, name: str, arguments: list[str], most_trials: int) -> None:
        """Repeats a trial for as long as the candidate is faster."""
        if self.exporting:
            with (self.folder / "trials.txt").open("a") as file:
                print(name, *arguments, file=file)
            self._exported.add(name)
            self.say(f"{name}: compiled")
            return
        trials = self.journal.trials[name]
        while is_undecided(trials) and len(trials) < most_trials:
            status, output, error = self.run(arguments)
            trial = self.journal.append(name, status, output)
            speed = f", {1 / trial.ratio:.2f}x" if trial.timings else ""
            again = "again " if trial.status == FASTER and len(trials) > 1 else ""
            self.say(f"{name}: {again}{trial.outcome}{speed} {error}".strip())


def library_of(candidate: str) -> str:
    return f"./candidates/{candidate}.so"


def _libraries(kernels: dict[str, Knobs]) -> str:
    """The build's kernels with these in their places."""
    candidates = (library_of(candidate_name(kernel, knobs)) for kernel, knobs in kernels.items())
    return ":".join(candidates) or "-"
