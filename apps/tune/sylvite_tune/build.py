"""A finished build tree, and compiling candidates as it compiled its own kernels."""

import json
import shlex
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from .errors import TuneError
from .profiles import Knobs
from .workloads import Workload

REGISTER_BYTES = {"avx512": 64, "avx2": 32, "baseline": 16, "neon": 16}
HAND_SCHEDULE = "hand"
AUTOSCHEDULERS = ["Adams2019", "Mullapudi2016", "Li2018"]
SERIAL_RUNTIME = Path(__file__).parents[1] / "serial_runtime.c"


@dataclass(frozen=True)
class Kernel:
    """One variant of a row of generators/kernels.cmake."""

    name: str
    variant: str
    form_of: str
    executable: str
    generator: str
    target: str
    parameters: str
    knobs: str

    def knobs_with(self, changes: Knobs) -> Knobs:
        """Every knob, with the register width spelt out."""
        built = {name: int(value) for name, value in (k.split("=") for k in self.knobs.split())}
        knobs = {"prefetch_bytes": 0, "unroll": 1, "vector_bytes": 0} | built | changes
        return knobs | {"vector_bytes": knobs["vector_bytes"] or REGISTER_BYTES[self.variant]}


def _arguments(knobs: Knobs) -> list[str]:
    return [f"{name}={value}" for name, value in knobs.items()]


class Build:
    def __init__(self, folder: Path, host: "Build | None" = None) -> None:
        """A cross build has no autoschedulers, and uses those of `host`."""
        self.folder = folder.resolve()
        self.runner = self.folder / "tune/runner"
        self.kernel_library = self.folder / "tune/kernels.so"
        if not self.runner.exists():
            raise TuneError(f"{folder} lacks the runner; build its target sylvite_tune_runner")
        table = json.loads((self.folder / "generators/kernels.json").read_text())
        self.versions: dict[str, str] = {name: table[name] for name in ("halide", "sylvite")}
        self._plugins: str = host._plugins if host else table["plugins"]
        self._link = [table["compiler"], *shlex.split(table["compiler_flags"]), "-shared", "-s"]
        self.all_kernels = [Kernel(**row) for row in table["kernels"]]

    def kernels(self, variant: str) -> dict[str, Kernel]:
        found = {kernel.name: kernel for kernel in self.all_kernels if kernel.variant == variant}
        if not found:
            known = ", ".join(dict.fromkeys(kernel.variant for kernel in self.all_kernels))
            raise TuneError(f"--isa is {variant}, but {self.folder} has only {known}")
        return found

    def ask(self, *arguments: object) -> str:
        """The runner's answer; a failure's message becomes the error."""
        command = [str(word) for word in (self.runner, *arguments)]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        if result.returncode != 0:
            raise TuneError(f"{arguments[-1]}: {result.stderr.strip()}")
        return result.stdout.strip()

    def kernels_used_by(self, workload: Workload) -> set[str]:
        symbols = self.ask("uses", "best", self.kernel_library, workload).split()
        return {symbol.removeprefix("sylvitek_").rpartition("_")[0] for symbol in symbols}

    def compile_kernel(self, kernel: Kernel, knobs: Knobs, output: Path, seconds: float) -> None:
        symbol = f"sylvitek_{kernel.name}_{kernel.variant}"
        command = [
            kernel.executable,
            "-g",
            kernel.generator,
            "-f",
            symbol,
            f"target={kernel.target}",
        ]
        self._compile(
            [*command, *kernel.parameters.split(), *_arguments(knobs)], [], output, seconds
        )

    def compile_whole(
        self, workload: Workload, like: Kernel, schedule: str, output: Path, seconds: float
    ) -> None:
        """One kernel for the whole workload, with the target and knobs of `like`."""
        generator = Path(like.executable).with_name("sylvite_generate_fixed")
        command = [str(generator), "-g", workload.operation, "-f", "whole", f"target={like.target}"]
        command += [f"type={workload.type}", f"shape={workload.shape}", *like.knobs.split()]
        command += [f"{name}={value}" for name, value in workload.parameters.items()]
        if schedule != HAND_SCHEDULE:
            command += ["-p", f"{self._plugins}/libautoschedule_{schedule.lower()}.so"]
            command += [f"autoscheduler={schedule}", "autoscheduler.parallelism=1"]
        self._compile(command, ["-O2", "-fPIC", str(SERIAL_RUNTIME), "-lm"], output, seconds)

    def _compile(self, generate: list[str], extra: list[str], output: Path, seconds: float) -> None:
        """Equal code gives equal files, as the names inside do not depend on `output`."""
        with tempfile.TemporaryDirectory(dir=output.parent) as scratch:
            for command in (
                [*generate, "-n", "code", "-e", "object", "-o", "."],
                [*self._link, "code.o", *extra, "-o", "code.so"],
            ):
                subprocess.run(
                    command, cwd=scratch, capture_output=True, timeout=seconds, check=True
                )
            shutil.move(Path(scratch, "code.so"), output)
