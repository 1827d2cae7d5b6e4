"""The benchmark's verdicts, and one quick run of it."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import BUILD

BENCH = Path(__file__).parents[2] / "apps/bench"
SLOW_TO_IMPORT = ["PyTorch", "ncnn", "ONNXRuntime"]

# The native peers' libraries must load before NumPy's, so each run gets a process of its own.
WRONG_CONTENDERS = """
import json
from sylvite_bench import native
native.library()
import numpy as np
from sylvite_bench import measure, model, peers

out = np.zeros(4, np.float32)
fills = lambda value: lambda _: peers.python(lambda: out.fill(value))
idles = lambda _: peers.python(lambda: None)
others = {"right": fills(1), "idle": idles, "nan": fills(np.nan)}
others["absent"] = lambda _: native.runner("no_such_function")
error = lambda result: float(np.abs(result - 1).max())
method = measure.Method([1], 3, 1e-4, 0)
row = model.Row("row", lambda: model.Work(4, 32, fills(VALUE), others, error, out=out))
print(json.dumps(measure.measure(row, method)))
"""


def python(*arguments):
    environment = os.environ | {"PYTHONPATH": str(BENCH)}
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(
        command, env=environment, capture_output=True, text=True, check=True
    ).stdout


def test_wrong_and_missing_peers_are_left_out():
    (record,) = json.loads(python("-c", WRONG_CONTENDERS.replace("VALUE", "1")))
    assert list(record["contenders"]) == ["Sylvite", "copy", "right"]
    assert record["absent"].pop("absent") == "missing"
    assert [why[:12] for why in record["absent"].values()] == ["wrong result"] * 2


def test_a_wrong_result_fails_the_row():
    (record,) = json.loads(python("-c", WRONG_CONTENDERS.replace("VALUE", "2")))
    assert "wrong result" in record["failure"]


def test_targets(monkeypatch):
    monkeypatch.syspath_prepend(BENCH)
    from sylvite_bench import model, report

    seconds = {"Sylvite": 3, "copy": 1, "NumPy": 9, "NumPy take": 6, "oneDNN": 12}
    record = {"threads": 1, "contenders": {name: {"seconds": s} for name, s in seconds.items()}}
    targets = [
        model.NO_PEER_IS_FASTER,
        model.within_copy(2),
        model.Target("oneDNN", 5),
        model.Target("ncnn", 1),
        model.Target("NumPy", 1, threads=2),
    ]
    verdicts = report.judge(record, targets)
    assert [verdict["met"] for verdict in verdicts] == [True, False, False, None]
    assert [verdict["ratio"] for verdict in verdicts[:3]] == pytest.approx([2, 1 / 3, 4])


def test_a_peer_in_place_meets_sylvite_in_place(monkeypatch):
    monkeypatch.syspath_prepend(BENCH)
    from sylvite_bench import report

    seconds = {"Sylvite": 4, "Sylvite in place": 2, "ncnn": 3, "oneDNN": 5, "other build": 1}
    timed = {name: {"seconds": s, "in_place": name == "ncnn"} for name, s in seconds.items()}
    record = {"threads": 1, "contenders": timed}
    assert (report.fastest(record), report.speed_ratio(record)) == ("oneDNN", 1.25)
    assert report.speed_ratio(record, "ncnn") == 1.5
    assert [(v["against"], v["met"]) for v in report.judge(record, [])] == [("other build", False)]


def test_rows_from_signatures_and_the_sweep_beside_another_build():
    bench = ["-m", "sylvite_bench", "--quick", "--without", ",".join(SLOW_TO_IMPORT)]
    table = python(*bench, "--against", BUILD, "rootn", "rms_norm_backward/1x576/f32")
    assert table.count("x other build") == 2
    slowest = python(*bench, "--sweep", 3).split("slowest cases")[1]
    assert slowest.count("x  sweep/") == 3


def test_a_row_of_each_dense_operation(tmp_path):
    rows = [
        "bf16/add/16384",
        "lrn/1x96x55x55/nhwc/beta0.75/f32",
        "normalize/1x512x38x38/nchw/f32",
        "rms_norm/32x576/weight/f32",
        "shuffle/1x60x28x28/g3/nhwc/u8",
        "sqsum/256x75x75/tiled2x2/f32",
    ]
    results = tmp_path / "results.json"
    bench = ["-m", "sylvite_bench"]
    table = python(
        *bench, "--quick", "--without", ",".join(SLOW_TO_IMPORT), "--json", results, *rows
    )
    records = json.loads(results.read_text())["rows"]
    assert [record["row"] for record in records] == rows
    for record in records:
        assert len(record["contenders"]) >= 3
        assert all(entry["seconds"] > 0 for entry in record["contenders"].values())
    assert python(*bench, "--load", results) == table
