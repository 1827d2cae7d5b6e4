"""The tuner on the first Vulkan device, which in CI is lavapipe."""

import subprocess
from pathlib import Path

from tuner import TREE, read_profile, table_rows, tune, write_profile

ONE_CALL = ["--device", "vulkan", "--op", "from_bf16", "--shape", "300000"]


def outcomes_in(output):
    (row,) = (
        cells
        for name, cells in table_rows(output).items()
        if name.startswith("from_bf16") and "/" not in name
    )
    return row[-1]


def test_a_run_times_the_knobs():
    output = tune(*ONE_CALL, "-o", "p.json").stdout
    assert all(float(cell) > 0 for cell in table_rows(output)["from_bf16/bf16/300000"])
    outcomes = dict(reversed(part.split(" ", 1)) for part in outcomes_in(output).split(", "))
    assert outcomes.keys() <= {"faster", "not faster"} and sum(map(int, outcomes.values())) >= 19
    assert read_profile("p.json", "vulkan")["machine"]


def test_an_export_rejects_a_shader_that_computes_something_else():
    tune(*ONE_CALL, "--no-autoschedulers", "--export", "made")
    trials = Path("made/trials.txt")
    first, second = trials.read_text().splitlines(keepends=True)[:2]
    trials.write_text(first + second)
    copy = TREE.kernels("vulkan")["copy_u16"]
    TREE.compile_kernel(copy, {}, Path("wrong.so").resolve(), 60)
    victim = TREE.kernels("vulkan")[first.split(",")[0]].symbol
    Path("x.c").write_text(
        f"void *{copy.symbol}(void); void *{victim}(void) {{ return {copy.symbol}(); }}"
    )
    wrong = f"made/candidates/{first.split()[0]}.so"
    subprocess.run(
        ["cc", "-shared", "-fPIC", "x.c", Path("wrong.so").resolve(), "-o", wrong], check=True
    )
    subprocess.run(["sh", "made/run.sh"], check=True)

    write_profile("p.json", {"pow_f32": {"unroll": 2}}, "avx2")
    outcomes = outcomes_in(tune("--import", "made", "-o", "p.json").stdout)
    assert "1 wrong result" in outcomes and "faster" in outcomes
    assert read_profile("p.json", "vulkan")["halide"] == "21.0.0"
    assert read_profile("p.json", "avx2")["kernels"] == {"pow_f32": {"unroll": 2}}


def test_an_absent_device_gets_one_line():
    (line,) = tune("--device", "vulkan:99", "-o", "p.json", status=1).stderr.splitlines()
    assert "device is 99" in line
