"""What a run tunes."""

import hashlib
import json
from dataclasses import asdict, dataclass
from pathlib import Path

from .build import VULKAN, Build, Knobs
from .errors import TuneError
from .workloads import Workload


def variant_of(place: str) -> str:
    return place.partition(":")[0]


def candidate_name(kernel: str, knobs: Knobs) -> str:
    return ",".join([kernel, *(f"{knob}={value}" for knob, value in sorted(knobs.items()))])


def whole_name(workload: int, schedule: str) -> str:
    return f"whole,{workload},{schedule}"


@dataclass(frozen=True)
class Plan:
    """Two runs with equal plans may share their results."""

    place: str  # As runner/rig.h spells it.
    threads: int  # Of the trials of grains; 0 is all.
    machine: str  # Empty in an export, whose run.sh finds it out.
    versions: dict[str, str]
    build_digest: str
    workloads: list[str]
    workloads_of: dict[str, list[str]]  # For each kernel to tune.
    start: dict[str, Knobs]  # The incumbent's knobs, for each kernel to tune.
    restarted: list[str]  # The kernels whose incumbent is not the build's own.

    @staticmethod
    def make(
        host: Build,
        target: Build,
        place: str,
        threads: int,
        machine: str,
        workloads: list[Workload],
        start: dict[str, Knobs],
    ) -> "Plan":
        """The host's runner finds which kernels the workloads call, on the target's behalf."""
        variant = variant_of(place)
        kernels = target.kernels(variant)
        host_place = "best" if variant != VULKAN else place if machine else f"{VULKAN}:0"
        workloads_of: dict[str, list[str]] = {}
        for workload in workloads:
            used = host.records_used_by(workload, host_place)
            if variant != VULKAN:
                used.add(f"{workload.operation}_tiles")
            for kernel in kernels.values():
                if kernel.record in used:
                    workloads_of.setdefault(kernel.name, []).append(str(workload))
        # Threads hardly tell an operation's types and layouts apart, so its first workload serves.
        for workload in workloads:
            if threads != 1 and (grain := f"{workload.operation}_grain") in kernels:
                workloads_of.setdefault(grain, [str(call) for call in workload.around_the_grain()])
        return Plan(
            place,
            threads,
            machine,
            target.versions,
            hashlib.sha256(target.runner.read_bytes()).hexdigest(),
            [str(workload) for workload in workloads],
            workloads_of,
            {name: kernels[name].knobs_with(start.get(name, {})) for name in workloads_of},
            [name for name in workloads_of if name in start],
        )

    @staticmethod
    def load(folder: Path) -> "Plan":
        try:
            return Plan(**json.loads((folder / "plan.json").read_text()))
        except (OSError, ValueError, TypeError) as error:
            raise TuneError(f"{folder} is not a folder that this tuner wrote: {error}") from error

    @property
    def variant(self) -> str:
        return variant_of(self.place)

    def is_threaded(self, kernel: str) -> bool:
        return "grain_bytes" in self.start[kernel]

    def place_of(self, kernel: str) -> str:
        return f"{self.place}:{self.threads}" if self.is_threaded(kernel) else self.place

    def save(self, folder: Path) -> None:
        (folder / "plan.json").write_text(json.dumps(asdict(self), indent=2) + "\n")
