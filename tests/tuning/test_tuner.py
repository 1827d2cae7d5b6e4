"""The tuner on its quickest kernel. Where speed decides, one side is made hopelessly slow."""

import json
import os
import platform
import re
import signal
import subprocess
from pathlib import Path

import halide
import pytest
from tuner import (
    BUILD,
    ENVIRONMENT,
    FROM_BF16,
    ISA,
    ROOT,
    TUNE,
    read_profile,
    table_rows,
    tune,
    write_profile,
)

ONE_CALL = ["--isa", ISA, "--op", "from_bf16", "--shape", "1024", "--threads", "1"]


def compile_faulty(fault, path):
    defines = [f"-D{fault}", f"-DSYMBOL=sylvitek_{FROM_BF16}", f"-I{ROOT}/runtime"]
    between = re.findall(r"\w+ = ", (ROOT / "runtime/families/kernel_arguments.h").read_text())
    defines.append(f"-DOUT={1 + len(between)}")
    source = Path(__file__).parent / "faulty_kernel.c"
    include = f"-I{halide.install_dir()}/include"
    subprocess.run(["cc", "-shared", "-fPIC", include, *defines, source, "-o", path], check=True)


def candidate(unroll, vector_bytes):
    return f"{FROM_BF16},prefetch_bytes=0,unroll={unroll},vector_bytes={vector_bytes}"


def test_an_export_rejects_faulty_candidates_and_imports_a_winner(tmp_path):
    write_profile(
        "start.json", {"from_bf16": {"prefetch_bytes": 0, "unroll": 1, "vector_bytes": 8}}
    )
    tune(*ONE_CALL, "--start", "start.json", "--no-autoschedulers", "--export", "made")
    folder = (tmp_path / "made").rename("on the phone")
    assert "has no results" in tune("--import", folder, "-o", "p.json", status=1).stderr

    trials = (folder / "trials.txt").read_text().splitlines()[:4]
    (folder / "trials.txt").write_text("\n".join(trials) + "\n")
    names = [line.split()[0] for line in trials]
    compile_faulty("CRAWLS", folder / f"candidates/{candidate(1, 8)}.so")
    for name, fault in zip(names, ["CRASHES", "HANGS", "OVERRUNS"], strict=False):
        compile_faulty(fault, folder / f"candidates/{name}.so")
    subprocess.run(["sh", folder / "run.sh"], check=True)
    results = (folder / "results.txt").read_text()
    subprocess.run(["sh", folder / "run.sh"], check=True)
    assert (folder / "results.txt").read_text() == results

    write_profile("p.json", {"pow_f32": {"unroll": 2}})
    table = tune("--import", folder, "-o", "p.json").stdout
    assert all(words in table for words in ("1 crashed", "1 hung", "1 wrong result", "1 faster"))
    profile = read_profile("p.json")
    assert profile["halide"] == "21.0.0" and platform.machine() in profile["machine"]
    assert profile["kernels"]["pow_f32"] == {"unroll": 2}
    winner = profile["kernels"][FROM_BF16]
    assert [f"{knob}={value}" for knob, value in winner.items()] == names[3].split(",")[1:]
    assert "<svg" in (folder / "report.svg").read_text()

    # A second export starts from the winner.
    tune(*ONE_CALL, "--start", "start.json", "--no-autoschedulers", "--export", folder)
    name, *_, incumbents, _, _ = (folder / "trials.txt").read_text().splitlines()[0].split()
    assert name.endswith("@1") and incumbents.endswith(f"/{names[3]}.so")

    # A lead that one of its three trials does not repeat is noise.
    lines = results.splitlines(keepends=True)
    lines[-1] = lines[-1].replace(" 0 ", " 10 ", 1)
    (folder / "results.txt").write_text("".join(lines) + "from_bf16,cut sh")
    tune("--import", folder, "-o", "p.json")
    assert read_profile("p.json")["kernels"][FROM_BF16]["vector_bytes"] == 8


def test_a_fault_that_the_timed_shape_hides_is_found():
    compile_faulty("DROPS_TAIL", "faulty.so")
    swap = ["swap", ISA, "-", "./faulty.so", "from_bf16/bf16/1024"]
    assert subprocess.run([BUILD / "tune/runner", *swap]).returncode == 11


def test_an_interrupted_run_resumes_and_tries_the_autoschedulers():
    arguments = [*ONE_CALL, "-o", "p.json"]
    with subprocess.Popen([*TUNE, *arguments], env=ENVIRONMENT, stderr=subprocess.PIPE) as run:
        assert any(b"faster" in line for line in run.stderr)
        run.send_signal(signal.SIGINT)
        assert b"interrupted" in run.stderr.read()
    assert run.returncode == 130 and "kernels" in read_profile("p.json")
    journal = Path("p.tuning/results.txt")
    before = journal.read_text()

    result = tune(*arguments)
    assert "resuming" in result.stderr and "every candidate is done" in result.stderr
    assert before and journal.read_text().startswith(before)
    assert journal.read_text().count(before.split()[0] + " 10 ") <= 1
    row = result.stdout.splitlines()[2].strip("| ").split(" | ")
    assert row[0] == "from_bf16/bf16/1024" and all(float(cell) > 0 for cell in row[1:7])


def test_the_tiles_and_the_grain_are_searched():
    call = ["--isa", ISA, "--op", "sqsum", "--shape", "(40, 999,)", "--param", "window=99"]
    rows = table_rows(tune(*call, "--threads", "2", "--no-autoschedulers", "-o", "p.json").stdout)
    for row, candidates in {"sqsum_tiles": 23, "sqsum_grain": 6}.items():
        outcomes = [part.split(" ", 1) for part in rows[row][-1].split(", ")]
        assert {outcome for _, outcome in outcomes} <= {"faster", "not faster"}
        assert sum(int(count) for count, _ in outcomes) >= candidates


def test_a_check_times_what_a_profile_changes_and_writes_nothing():
    write_profile("p.json", {"from_bf16": {"unroll": 2}, "pow_f32": {"unroll": 2}})
    calls = ["--isa", ISA, "--op", "from_bf16", "--op", "to_bf16"]
    rows = table_rows(tune(*calls, "--check", "p.json").stdout)
    assert float(*rows["from_bf16/bf16/16384"]) > 0 and rows["to_bf16/f32/16384"] == ["unchanged"]
    assert os.listdir() == ["p.json"]


def test_a_spent_budget_still_gives_a_profile():
    assert "budget is spent" in tune("--budget", "0.001", "-o", "p.json").stderr
    assert json.loads(Path("p.json").read_text())["sylvite_profile"] == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--shape", "8"], "need exactly one --op"),
        (["--op", "pow", "--type", "u8"], "x has type u8"),
        (["--op", "pow", "--shape", "8,a"], "shape has 'a'"),
        (["--op", "pow", "--shape", "8x"], "shape has ''"),
        (["--op", "pow", "--shape", "99999,99999"], "from 1 to 2^30 elements"),
        (["--op", "shuffle", "--shape", "1,6", "--param", "groups=4"], "groups is 4"),
        (["--op", "lrn", "--param", "alfa=2"], "lrn has no parameter 'alfa'"),
        (["--op", "pwo"], "--op is 'pwo', but must be one of"),
        (["--start", "absent.json"], "absent.json: the profile is not a file"),
    ],
)
def test_bad_options_get_one_line(arguments, message):
    (line,) = tune(*arguments, "-o", "p.json", status=1).stderr.splitlines()
    assert message in line and not os.listdir()


def test_files_that_are_not_the_tuners_are_left_alone():
    Path("notes").mkdir()
    Path("notes/results.txt").write_text("mine")
    assert "not a JSON object" in tune("-o", "notes/results.txt", status=1).stderr
    assert "not a folder that this tuner wrote" in tune("--export", "notes", status=1).stderr
    assert [path.read_text() for path in Path("notes").iterdir()] == ["mine"]
