"""Draws speed against error for pow and its peers, from a benchmark's JSON.

./dev bench --json pow.json 'pow/.*/16384'
.venv/bin/python apps/accuracy/plot.py pow.json docs/pow.svg
"""

import argparse
import importlib
import json
from pathlib import Path
from typing import Any

ACCURACIES = {"f32": ["default", "high", "fast"], "f64": ["default", "high"]}


def points(rows: dict[str, Any], dtype: str) -> dict[str, tuple[float, float]]:
    """Each contender's error, and its speed over NumPy's in the same row."""
    found: dict[str, tuple[float, float]] = {}
    for accuracy in ACCURACIES[dtype]:
        contenders = rows[f"pow/{dtype}/{accuracy}/16384"]["contenders"]
        for name, entry in contenders.items():
            if entry["error"] is not None:
                speed = contenders["NumPy"]["seconds"] / entry["seconds"]
                label = f"{name} {accuracy}" if name == "Sylvite" else name
                found.setdefault(label, (entry["error"], speed))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description="Draws speed against error for pow.")
    parser.add_argument("results", type=Path)
    parser.add_argument("picture", type=Path)
    arguments = parser.parse_args()
    results = json.loads(arguments.results.read_text())
    rows = {row["row"]: row for row in results["rows"] if row["threads"] == 1}

    importlib.import_module("matplotlib").rcParams["svg.fonttype"] = "none"
    figure = importlib.import_module("matplotlib.figure").Figure((9, 4), layout="constrained")
    for axes, dtype in zip(figure.subplots(1, 2), ACCURACIES, strict=True):
        for label, place in points(rows, dtype).items():
            color = "#0072b2" if label.startswith("Sylvite") else "#777777"
            axes.plot(*place, "o", color=color)
            drop = -10 if label == "PyTorch" else 2
            axes.annotate(label, place, (6, drop), textcoords="offset points", color=color)
        ticks = [0.5, 1, 4, 16, 64] if dtype == "f32" else [0.5, 0.6, 0.7, 0.8, 1]
        axes.set(title=dtype, xscale="log", xlabel="worst error on the benchmark's inputs, ULP")
        axes.set(ylabel="speed over NumPy's", ylim=(0, 2.3))
        axes.set_xlim(0.45, 400 if dtype == "f32" else 1.2)
        axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
        axes.minorticks_off()
        axes.grid(linewidth=0.3)
    figure.savefig(arguments.picture, metadata={"Date": None})


if __name__ == "__main__":
    main()
