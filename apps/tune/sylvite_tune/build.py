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

VULKAN = "vulkan"
REGISTER_BYTES = {"avx512": 64, "avx2": 32, "baseline": 16, "neon": 16}
HAND_SCHEDULE = "hand"

# With their parameters. CPU trials have one thread. A large GPU has 132 multiprocessors.
_CPU_AUTOSCHEDULERS = {name: ["parallelism=1"] for name in ("Adams2019", "Mullapudi2016", "Li2018")}
_GPU_AUTOSCHEDULERS = {
    "Anderson2021": ["parallelism=132"],
    "Mullapudi2016": ["parallelism=132", "experimental_gpu_schedule=1"],
    "Li2018": ["parallelism=132"],
}
_OBJECT = ["-n", "code", "-e", "object", "-o", "."]
_APP = Path(__file__).parents[1]
_INCLUDES = [f"-I{_APP.parents[1] / 'runtime'}", f"-I{_APP / 'runner'}"]


def whole_schedules(variant: str) -> list[str]:
    """The ways to schedule an operation of one shape. A GPU's hand schedule is the library."""
    return [*_GPU_AUTOSCHEDULERS] if variant == VULKAN else [HAND_SCHEDULE, *_CPU_AUTOSCHEDULERS]


@dataclass(frozen=True)
class Kernel:
    """One variant of a row of generators/kernels.cmake or generators/shaders.cmake."""

    name: str
    variant: str
    form_of: str
    executable: str
    generator: str
    target: str
    parameters: str
    knobs: str

    @property
    def has_loops(self) -> bool:
        """False for a GPU's kernels, and for the rows that only hold a grain or tile sizes."""
        return self.variant != VULKAN and self.generator not in ("grain", "tiles")

    def knobs_with(self, changes: Knobs) -> Knobs:
        """Every knob, with the register width spelt out."""
        knobs = {name: int(value) for name, value in (k.split("=") for k in self.knobs.split())}
        if not self.has_loops:
            return knobs | changes
        knobs = {"prefetch_bytes": 0, "unroll": 1, "vector_bytes": 0} | knobs | changes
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
        self._programs: Path = (host or self).folder / "bin"
        self._link = [table["compiler"], *shlex.split(table["compiler_flags"])]
        self._link += ["-shared", "-s", "-O2", "-fPIC", *_INCLUDES]
        self.all_kernels = [Kernel(**row) for row in table["kernels"]]

    def kernels(self, variant: str) -> dict[str, Kernel]:
        found = {kernel.name: kernel for kernel in self.all_kernels if kernel.variant == variant}
        if not found:
            known = ", ".join(dict.fromkeys(kernel.variant for kernel in self.all_kernels))
            raise TuneError(f"{self.folder} has no {variant} kernels, only {known}")
        return found

    def _ask(self, command: str, place: str, *more: str) -> str:
        """The runner's answer; a failure's message becomes the error."""
        words = [str(self.runner), command, place, str(self.kernel_library), *more]
        result = subprocess.run(words, capture_output=True, text=True, check=False)
        if result.returncode != 0:
            raise TuneError(f"{(place, *more)[-1]}: {result.stderr.strip()}")
        return result.stdout.strip()

    def machine(self, place: str) -> str:
        """The variant that runs there, a space, and the name of the processor or the GPU."""
        return self._ask("machine", place)

    def kernels_used_by(self, workload: Workload, place: str) -> set[str]:
        symbols = self._ask("uses", place, str(workload)).split()
        return {symbol.removeprefix("sylvitek_").rpartition("_")[0] for symbol in symbols}

    def compile_kernel(self, kernel: Kernel, knobs: Knobs, output: Path, seconds: float) -> None:
        settings = [*kernel.parameters.split(), *_arguments(knobs)]
        if kernel.variant == VULKAN:
            row = ":".join([kernel.name, kernel.generator, *settings])
            self._compile([kernel.executable, "-o", "code.c", row], ["code.c"], output, seconds)
            return
        symbol = f"sylvitek_{kernel.name}_{kernel.variant}"
        command = [kernel.executable, "-g", kernel.generator, "-f", symbol, *_OBJECT]
        self._compile([*command, f"target={kernel.target}", *settings], ["code.o"], output, seconds)

    def compile_whole(
        self, workload: Workload, like: Kernel, schedule: str, output: Path, seconds: float
    ) -> None:
        """One kernel for the whole workload, with the target and knobs of `like`."""
        on_gpu = like.variant == VULKAN
        settings = [f"type={workload.type}", f"shape={workload.shape}"]
        settings += [f"{name}={value}" for name, value in workload.parameters.items()]
        plugin = f"{self._plugins}/libautoschedule_{schedule.lower()}.so"
        if schedule != HAND_SCHEDULE:
            parameters = (_GPU_AUTOSCHEDULERS if on_gpu else _CPU_AUTOSCHEDULERS)[schedule]
            settings += [f"autoscheduler={schedule}", *(f"autoscheduler.{p}" for p in parameters)]
        if on_gpu:
            program = str(self._programs / "sylvite_autoschedule_vulkan")
            command = [program, "code.c", plugin, workload.operation, *settings]
            self._compile(command, ["code.c"], output, seconds)
            return
        command = [str(self._programs / "sylvite_generate_fixed"), "-g", workload.operation]
        command += ["-f", "whole", *_OBJECT, *([] if schedule == HAND_SCHEDULE else ["-p", plugin])]
        command += [f"target={like.target}", "may_use_heap=true", *like.knobs.split(), *settings]
        self._compile(command, ["code.o", str(_APP / "heap.c"), "-lm"], output, seconds)

    def _compile(self, generate: list[str], inputs: list[str], output: Path, limit: float) -> None:
        """Equal code gives equal files, as the names inside do not depend on `output`."""
        with tempfile.TemporaryDirectory(dir=output.parent) as scratch:
            for command in (generate, [*self._link, *inputs, "-o", "code.so"]):
                subprocess.run(command, cwd=scratch, capture_output=True, timeout=limit, check=True)
            shutil.move(Path(scratch, "code.so"), output)
