"""The ends of each knob's range beside the defaults, which the other suites hold to references."""

import subprocess
from pathlib import Path

import pytest
from sylvite_tune.workloads import Workload
from tuner import ISA, TREE

LAST = "layout=channels_last"
WINDOWS = {
    "sqsum": ["f32/7x150x131/window=3x3/stride=1/lead=1", "f16/5x64x999/window=40x2"],
    "normalize": ["f32/2x37x41x43/axis=1", f"bf16/2x37x41x43/axis=1/{LAST}", "f64/3x40000/axis=1"],
    "lrn": ["f32/2x37x41x43/size=5", f"f32/2x37x41x43/size=4/beta=0.6/{LAST}"],
}
SHADERS = [
    "shuffle/f32/3x6x700/groups=2",
    "shuffle/u8/90x8x7x7/groups=4",
    f"shuffle/bf16/9x60x9x9/groups=3/{LAST}",
    "to_bf16/f32/50001",
    "sqsum/f32/90x131/window=3x3/stride=1/lead=1",
    "sqsum/f32/9x5000/window=5000",
    "normalize/f32/70x768/axis=1",
    "normalize/f16/2x100x90/axis=1",
    f"lrn/f32/2x96x99/size=5/{LAST}",
]
# A call for each schedule.
KERNELS = [
    "to_bf16/f32/50001",
    "rms_norm/bf16/9x777",
    "normalize/f32/2x37x41/axis=1",
    "sqsum/f32/7x15x131/window=3x3/stride=1/lead=1",
    "pow/f32/999/accuracy=fast",
    "shuffle/f32/3x6x70/groups=2",
]


def rows_used_by(workload, place):
    records = TREE.records_used_by(Workload.parse(workload), place)
    rows = [row for row in TREE.kernels(place.partition(":")[0]).values() if row.record in records]
    assert rows
    return rows


def verify(place, row, knobs, workloads):
    if isinstance(row, str):
        row = TREE.kernels(place.partition(":")[0])[row]
    TREE.compile_kernel(row, row.knobs_with(knobs), Path("candidate.so").resolve(), 60)
    command = [TREE.runner, "verify", place, "-", "./candidate.so", *workloads]
    return subprocess.run(command).returncode


@pytest.mark.parametrize("workload", KERNELS)
@pytest.mark.parametrize(("vector", "unroll", "prefetch"), [(8, 3, 1 << 20), (128, 1, 64)])
def test_vectors(workload, vector, unroll, prefetch):
    knobs = {"vector_bytes": vector, "unroll": unroll, "prefetch_bytes": prefetch}
    variant = TREE.machine("best").split()[0]
    for row in rows_used_by(workload, variant):
        assert verify(variant, row, knobs, [workload]) == 0, row.name


@pytest.mark.parametrize("operation", WINDOWS)
@pytest.mark.parametrize("tile", [1024, 1 << 24])
@pytest.mark.parametrize("band", [1024, 1 << 30])
def test_tiles(operation, tile, band):
    workloads = [f"{operation}/{text}" for text in WINDOWS[operation]]
    knobs = {"tile_bytes": tile, "band_bytes": band}
    assert verify(f"{ISA}:3", f"{operation}_tiles", knobs, workloads) == 0


@pytest.mark.parametrize("operation", WINDOWS)
@pytest.mark.parametrize("grain", [4096, 1 << 30])
def test_grain(operation, grain):
    workloads = [f"{operation}/{text}" for text in WINDOWS[operation]]
    assert verify(f"{ISA}:3", f"{operation}_grain", {"grain_bytes": grain}, workloads) == 0


@pytest.mark.parametrize("workload", SHADERS)
@pytest.mark.parametrize(("threads", "items"), [(64, 32), (1024, 3)])
def test_workgroups(workload, threads, items):
    knobs = {"workgroup_size": threads, "items": items}
    for row in rows_used_by(workload, "vulkan:0"):
        assert verify("vulkan:0", row, knobs, [workload]) == 0, row.name
