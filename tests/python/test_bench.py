"""The benchmark's verdicts, and one quick run of it."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

BENCH = Path(__file__).parents[2] / "apps/bench"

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


def test_a_row_of_each_dense_operation(tmp_path):
    rows = [
        "bf16/add/16384",
        "lrn/1x96x55x55/nhwc/beta0.75/f32",
        "normalize/1x512x38x38/nchw/f32",
        "shuffle/1x60x28x28/g3/nhwc/u8",
        "sqsum/256x75x75/tiled2x2/f32",
    ]
    results = tmp_path / "results.json"
    bench = ["-m", "sylvite_bench"]
    table = python(*bench, "--quick", "--without", "PyTorch,ncnn", "--json", results, *rows)
    records = json.loads(results.read_text())["rows"]
    assert [record["row"] for record in records] == rows
    for record in records:
        assert len(record["contenders"]) >= 3
        assert all(entry["seconds"] > 0 for entry in record["contenders"].values())
    assert python(*bench, "--load", results) == table
