"""The tuner on the first Vulkan device, which in CI is lavapipe."""

import subprocess
from pathlib import Path

from tuner import BUILD, ROOT, read_profile, table_rows, tune, write_profile

ONE_CALL = ["--device", "vulkan", "--op", "from_bf16", "--shape", "300000"]


def test_a_run_times_the_knobs_and_each_autoscheduler():
    rows = table_rows(tune(*ONE_CALL, "-o", "p.json").stdout)
    assert rows["Workload"][2:] == ["Anderson2021", "Mullapudi2016", "Li2018"]
    assert all(float(cell) > 0 for cell in rows["from_bf16/bf16/300000"])
    outcomes = dict(reversed(part.split(" ", 1)) for part in rows["from_bf16"][-1].split(", "))
    assert outcomes.keys() <= {"faster", "not faster"} and sum(map(int, outcomes.values())) >= 19
    assert read_profile("p.json", "vulkan")["machine"]


def test_an_autoscheduled_pipeline_of_several_kernels_is_checked_and_timed():
    call = ["--device", "vulkan", "--op", "normalize", "--shape", "4,64,38,38"]
    assert float(table_rows(tune(*call, "-o", "p.json").stdout)["normalize/f32/4x64x38x38"][-1]) > 0

    # The same pipeline, beside another eps.
    whole = [BUILD / "tune/runner", "whole", "vulkan:0", BUILD / "tune/kernels.so"]
    whole += [
        "p.tuning/candidates/whole,0,Li2018.so",
        "normalize/f32/4x64x38x38/eps=1/eps_mode=add",
    ]
    assert subprocess.run(whole).returncode == 11


def test_an_export_rejects_a_shader_that_computes_something_else():
    tune(*ONE_CALL, "--no-autoschedulers", "--export", "made")
    trials = Path("made/trials.txt")
    first, second = trials.read_text().splitlines(keepends=True)[:2]
    trials.write_text(first + second)
    subprocess.run(
        [BUILD / "bin/sylvite_generate_vulkan", "-o", "x.c", "from_bf16:copy:16"], check=True
    )
    wrong = f"made/candidates/{first.split()[0]}.so"
    subprocess.run(["cc", "-shared", "-fPIC", f"-I{ROOT}/runtime", "x.c", "-o", wrong], check=True)
    subprocess.run(["sh", "made/run.sh"], check=True)

    write_profile("p.json", {"pow_f32": {"unroll": 2}}, "avx2")
    outcomes = table_rows(tune("--import", "made", "-o", "p.json").stdout)["from_bf16"][-1]
    assert "1 wrong result" in outcomes and "faster" in outcomes
    assert read_profile("p.json", "vulkan")["halide"] == "21.0.0"
    assert read_profile("p.json", "avx2")["kernels"] == {"pow_f32": {"unroll": 2}}


def test_an_absent_device_gets_one_line():
    (line,) = tune("--device", "vulkan:99", "-o", "p.json", status=1).stderr.splitlines()
    assert "device is 99" in line
