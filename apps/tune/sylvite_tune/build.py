"""A finished build tree, and compiling candidates as it compiled its own kernels."""

import json
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from .errors import TuneError
from .workloads import Workload

VULKAN = "vulkan"
REGISTER_BYTES = {"avx512": 64, "avx2": 32, "baseline": 16, "neon": 16}
HAND_SCHEDULE = "hand"
_WHOLE_SCHEDULES = [HAND_SCHEDULE, "Adams2019", "Mullapudi2016", "Li2018"]

Knobs = dict[str, int]


def whole_schedules(variant: str) -> list[str]:
    """The ways to schedule an operation of one shape."""
    return [] if variant == VULKAN else _WHOLE_SCHEDULES


@dataclass(frozen=True)
class Kernel:
    """One variant of a row of the table of kernels, as generators/compile/listing.cpp lists it."""

    unit: str
    name: str
    variant: str
    record: str  # Which a row shares with its form for an extension.
    symbol: str
    object: str  # Empty for a shader or a setting.
    knobs: Knobs

    def knobs_with(self, changes: Knobs) -> Knobs:
        """Every knob, with the register width spelt out."""
        knobs = {name: changes.get(name, value) for name, value in self.knobs.items()}
        if knobs.get("vector_bytes") == 0:
            knobs["vector_bytes"] = REGISTER_BYTES[self.variant]
        return knobs


class Build:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        self.runner = self.folder / "tune/runner"
        if not self.runner.exists():
            raise TuneError(f"{folder} lacks the runner; build its target sylvite_tune_runner")
        lines = (self.folder / "tune/build.txt").read_text().splitlines()
        facts = dict(line.split("=", 1) for line in lines)
        self.versions = {name: facts[name] for name in ("halide", "sylvite")}
        self.fixed_generator = facts["fixed"]
        self.plugins = facts["plugins"]
        self._arguments = facts["arguments"].split(";")
        self._link = [*facts["compiler"].split(";"), "-shared", "-s", "-O2", "-fPIC", "-I."]
        units = facts["units"].split(";")
        self._programs = dict(zip(units, facts["programs"].split(";"), strict=True))
        self._listings = {unit: Path(facts["folder"], f"{unit}.json") for unit in units}
        self.all_kernels = [
            Kernel(unit, **row)
            for unit, listing in self._listings.items()
            for row in json.loads(listing.read_text())
        ]

    def kernels(self, variant: str) -> dict[str, Kernel]:
        found = {kernel.name: kernel for kernel in self.all_kernels if kernel.variant == variant}
        if not found:
            known = ", ".join(dict.fromkeys(kernel.variant for kernel in self.all_kernels))
            raise TuneError(f"{self.folder} has no {variant} kernels, only {known}")
        return found

    def read_profile(self, path: Path, variant: str) -> dict[str, Knobs]:
        """Its knobs for this build's rows. The build's reader is the only one, so the tuner accepts
        what a build does, and finds renamed rows."""
        listings = [f"listing={listing}" for listing in self._listings.values()]
        command = [next(iter(self._programs.values())), f"profile={path}", *listings, "print=1"]
        result = subprocess.run(command, capture_output=True, errors="replace", check=False)
        if result.returncode != 0:
            raise TuneError(result.stderr.strip().removeprefix("error: "))
        kernels: dict[str, Knobs] = json.loads(result.stdout).get(variant, {})
        return kernels

    def _ask(self, command: str, place: str, *more: str) -> str:
        """The runner's answer; a failure's message becomes the error."""
        words = [str(self.runner), command, place, "-", *more]
        result = subprocess.run(words, capture_output=True, text=True, check=False)
        if result.returncode != 0:
            raise TuneError(f"{(place, *more)[-1]}: {result.stderr.strip()}")
        return result.stdout.strip()

    def machine(self, place: str) -> str:
        """The variant that runs there, a space, and the name of the processor or the GPU."""
        return self._ask("machine", place)

    def operations(self) -> dict[str, list[str]]:
        """For each: its family, and then the types of its leading input."""
        rows = (line.split() for line in self._ask("operations", "best").splitlines())
        return {name: rest for name, *rest in rows}

    def records_used_by(self, workload: Workload, place: str) -> set[str]:
        symbols = self._ask("uses", place, str(workload)).split()
        return {kernel.record for kernel in self.all_kernels if kernel.symbol in symbols}

    def compile_kernel(self, kernel: Kernel, knobs: Knobs, output: Path, seconds: float) -> None:
        unit = kernel.unit
        if kernel.variant == VULKAN:
            parts, inputs = ["shaders"], [f"{unit}_vulkan.c"]
        else:
            rows = self.kernels(kernel.variant).values()
            parts = [row.object for row in rows if row.record == kernel.record and row.object]
            inputs = [f"{unit}.c", *(f"{unit}_{part}.o" for part in parts)]
        command = [self._programs[unit], *self._arguments, f"unit={unit}", "out=."]
        command += [f"only={kernel.symbol}", f"variant={kernel.variant}", "emulate_fma=1"]
        command += ["profile=knobs.json", *(f"write={part}" for part in ["records", *parts])]
        variants = {kernel.variant: {"kernels": {kernel.name: knobs}}}
        self._compile(command, inputs, output, seconds, variants)

    def compile_whole(
        self, workload: Workload, like: Kernel, schedule: str, output: Path, seconds: float
    ) -> None:
        """One kernel for the whole workload, with the variant and knobs of `like`."""
        command = [self.fixed_generator, f"operation={workload.operation}", "function=whole"]
        for word in self._arguments:
            if word.startswith(("target=", "stage=")):
                command.append(word.replace("target=", "platform=", 1))
        settings = {"type": workload.type, "shape": workload.shape, "variant": like.variant}
        settings |= {"out": ".", "row": like.name, "emulate_fma": "1", "for_tuner": "1"}
        if schedule != HAND_SCHEDULE:
            plugin = f"{self.plugins}/libautoschedule_{schedule.lower()}.so"
            settings |= {"autoscheduler": schedule, "plugin": plugin}
        for given in (settings, like.knobs, workload.parameters):
            command += [f"{name}={value}" for name, value in given.items()]
        heap = str(Path(__file__).parents[1] / "heap.c")
        self._compile(command, ["whole.o", "whole.c", heap, "-lm"], output, seconds, {})

    def _compile(
        self, generate: list[str], inputs: list[str], output: Path, limit: float, variants: object
    ) -> None:
        """Equal code gives equal files, as the names inside do not depend on `output`."""
        with tempfile.TemporaryDirectory(dir=output.parent) as scratch:
            profile = {"sylvite_profile": 1, "variants": variants}
            Path(scratch, "knobs.json").write_text(json.dumps(profile))
            for command in (generate, [*self._link, *inputs, "-o", "code.so"]):
                subprocess.run(command, cwd=scratch, capture_output=True, timeout=limit, check=True)
            shutil.move(Path(scratch, "code.so"), output)
