"""One chart of every row's speed beside its fastest peer."""

import importlib
import math
from pathlib import Path

from .report import Record, speed_ratio

ROWS_IN_A_COLUMN = 72
STYLES = [("o", "#0072b2"), ("D", "#e69f00"), ("s", "#009e73"), ("^", "#cc79a7"), ("v", "#555555")]


def draw(results: Record, path: Path) -> None:
    ratios: dict[str, dict[int, float]] = {}
    for record in results["rows"]:
        if (ratio := speed_ratio(record)) is not None:
            ratios.setdefault(record["row"], {})[record["threads"]] = ratio
    if not ratios:
        raise ValueError("no row has a peer, so there is nothing to chart")
    values = [ratio for row in ratios.values() for ratio in row.values()]
    thread_counts = sorted({threads for row in ratios.values() for threads in row})
    low, high = min(0.5, min(values) / 1.2), max(2, max(values) * 1.2)
    ticks = [2.0**power for power in range(math.ceil(math.log2(low)), int(math.log2(high)) + 1)]
    columns = math.ceil(len(ratios) / ROWS_IN_A_COLUMN)
    height = math.ceil(len(ratios) / columns)

    # Text stays text, which keeps an SVG small.
    importlib.import_module("matplotlib").rcParams["svg.fonttype"] = "none"
    figure = importlib.import_module("matplotlib.figure").Figure(
        figsize=(5.5 * columns + 1, 0.15 * height + 1.6), layout="constrained"
    )
    for column, axes in enumerate(figure.subplots(1, columns, squeeze=False)[0]):
        names = list(ratios)[column * height : (column + 1) * height]
        for index, threads in enumerate(thread_counts):
            marker, color = STYLES[index % len(STYLES)]
            xs = [ratios[name].get(threads, math.nan) for name in names]
            label = f"{threads} thread{'s' * (threads > 1)}" if column == 0 else None
            axes.plot(xs, range(len(names)), marker, color=color, markersize=3.5, label=label)
        axes.axvspan(low, 1, color="#d55e00", alpha=0.12, linewidth=0)
        axes.set(xscale="log", xlim=(low, high), ylim=(height - 0.5, -0.5))
        axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks], fontsize=7)
        axes.set_yticks(range(len(names)), names, fontsize=7)
        axes.minorticks_off()
        axes.grid(linewidth=0.3)
    machine = results["machine"]
    figure.suptitle(
        f"Speed beside the fastest peer; Sylvite loses in the shaded band\n"
        f"{machine['cpu']}, {machine['isa']}",
        fontsize=10,
    )
    figure.legend(loc="outside lower center", ncols=len(thread_counts), frameon=False)
    figure.savefig(path, dpi=130)
