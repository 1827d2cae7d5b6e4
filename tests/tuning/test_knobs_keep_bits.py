"""The ends of each knob's range beside the defaults, which the other suites hold to references."""

import subprocess
from pathlib import Path

import pytest
from sylvite_tune.build import Build
from tuner import BUILD, ISA

LAST = "layout=channels_last"
WINDOWS = {
    "sqsum": ["f32/7x150x131/window=3x3/stride=1/lead=1", "f16/5x64x999/window=40x2"],
    "normalize": ["f32/2x37x41x43/axis=1", f"bf16/2x37x41x43/axis=1/{LAST}", "f64/3x40000/axis=1"],
    "lrn": ["f32/2x37x41x43/size=5", f"f32/2x37x41x43/size=4/beta=0.6/{LAST}"],
}
SHADERS = {
    "shuffle_runs": "shuffle/f32/3x6x700/groups=2",
    "shuffle_u8_words": "shuffle/u8/90x8x7x7/groups=4",
    "shuffle_u16_rows": f"shuffle/bf16/9x60x9x9/groups=3/{LAST}",
    "to_bf16_f32": "to_bf16/f32/50001",
    "window_sum_f32": "sqsum/f32/90x131/window=3x3/stride=1/lead=1",
    "long_sum_f32": "sqsum/f32/9x5000/window=5000",
    "normalize_f32": "normalize/f32/70x768/axis=1",
    "normalize_strided_f16_paired": "normalize/f16/2x100x90/axis=1",
    "lrn_across_lanes_f32": f"lrn/f32/2x96x99/size=5/{LAST}",
}


def verify(place, row, knobs, workloads):
    build = Build(BUILD)
    kernel = build.kernels(place.partition(":")[0])[row]
    knobs = {name: value for name, value in knobs.items() if name in kernel.knobs_with({})}
    build.compile_kernel(kernel, knobs, Path("candidate.so").resolve(), 60)
    command = [build.runner, "verify", place, build.kernel_library, "./candidate.so", *workloads]
    return subprocess.run(command).returncode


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


@pytest.mark.parametrize("row", SHADERS)
@pytest.mark.parametrize(("threads", "items"), [(64, 32), (1024, 3)])
def test_workgroups(row, threads, items):
    knobs = {"workgroup_size": threads, "items": items}
    assert verify("vulkan:0", row, knobs, [SHADERS[row]]) == 0
