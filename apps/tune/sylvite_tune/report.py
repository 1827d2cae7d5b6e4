"""report.md and its plot."""

import importlib.util
import math
from collections import Counter, defaultdict
from pathlib import Path
from statistics import median

from .build import HAND_SCHEDULE, Knobs, whole_schedules
from .plan import Plan, whole_name
from .standings import Standings, parse_trial_name
from .trials import Journal

# A speed relative to the incumbent's, or why there is none.
Cell = float | str


def _columns(plan: Plan) -> list[str]:
    schedules = whole_schedules(plan.variant)
    return ["Tuned", *("Fixed shape" if name == HAND_SCHEDULE else name for name in schedules)]


def _whole_cell(journal: Journal, index: int, schedule: str) -> Cell:
    trials = journal.trials[whole_name(index, schedule)]
    if not trials:
        return "not tried"
    return 1 / trials[0].ratio if trials[0].timings else trials[0].outcome


def _speeds(plan: Plan, journal: Journal, standings: Standings) -> dict[str, list[Cell]]:
    winners = [w for kernel, w in standings.winners.items() if not plan.is_threaded(kernel)]
    return {
        workload: [
            # Each winner takes its share off the time that the others leave.
            1 / math.prod(winner.ratios.get(workload, 1) for winner in winners),
            *(_whole_cell(journal, index, s) for s in whole_schedules(plan.variant)),
        ]
        for index, workload in enumerate(plan.workloads)
    }


def _incumbent_time(plan: Plan, journal: Journal, workload: str) -> str:
    """From the first generation that timed it, before any winner had changed it."""
    samples: dict[int, list[float]] = defaultdict(list)
    for name, trials in journal.trials.items():
        kernel, _, generation = parse_trial_name(name)
        workloads = plan.workloads_of.get(kernel, [])
        if workload in workloads and not plan.is_threaded(kernel):
            for trial in filter(lambda trial: trial.timings, trials):
                samples[generation].append(trial.timings[workloads.index(workload)][0])
    return f"{median(samples[min(samples)]) / 1000:.1f}" if samples else ""


def table(heads: list[str], rows: list[list[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in (heads, ["---"] * len(heads), *rows))


def _knob_text(knobs: Knobs) -> str:
    return " ".join(f"{knob}={value}" for knob, value in sorted(knobs.items()) if value)


def _kernel_row(plan: Plan, journal: Journal, standings: Standings, kernel: str) -> list[str]:
    winner = standings.winners.get(kernel)
    outcomes = Counter(
        trials[-1].outcome
        for name, trials in journal.trials.items()
        if trials and parse_trial_name(name)[0] == kernel
    )
    return [
        kernel,
        _knob_text(plan.start[kernel]),
        _knob_text(winner.knobs) if winner else "unchanged",
        f"{1 / winner.ratio:.2f}" if winner else "",
        ", ".join(f"{count} {outcome}" for outcome, count in outcomes.most_common())
        or "none tried",
    ]


def _plot(columns: list[str], speeds: dict[str, list[Cell]], path: Path) -> None:
    # Not pyplot, which looks for a display.
    figure = importlib.import_module("matplotlib.figure").Figure(
        figsize=(10, 1.6 + 0.32 * len(speeds)), layout="constrained"
    )
    axes = figure.subplots()
    axes.axvline(1, color="#888888", linewidth=1)
    for column, (label, marker) in enumerate(zip(columns, "oDs^v", strict=False)):
        cells = [row[column] for row in speeds.values()]
        places = [math.nan if isinstance(cell, str) else cell for cell in cells]
        axes.plot(places, range(len(speeds)), marker, label=label, alpha=0.8)
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:.3g}")
    axes.set_xlabel("Speed relative to the incumbent")
    axes.set_yticks(range(len(speeds)), list(speeds))
    axes.set_ylim(len(speeds) - 0.5, -0.5)
    axes.grid(axis="y", color="#eeeeee")
    figure.legend(loc="outside upper center", ncols=len(columns), frameon=False)
    figure.savefig(path)


def write(folder: Path, plan: Plan, journal: Journal, machine: str) -> str:
    """Returns the tables."""
    standings = Standings(plan, journal)
    speeds = _speeds(plan, journal, standings)
    workload_rows = [
        [
            workload,
            _incumbent_time(plan, journal, workload),
            *(cell if isinstance(cell, str) else f"{cell:.2f}" for cell in cells),
        ]
        for workload, cells in speeds.items()
    ]
    kernel_rows = [_kernel_row(plan, journal, standings, kernel) for kernel in plan.start]
    tables = (
        table(["Workload", "Incumbent, us", *_columns(plan)], workload_rows)
        + "\n"
        + table(["Kernel", "Incumbent", "Winner", "Speed", "Trials"], kernel_rows)
    )
    figure = ""
    if importlib.util.find_spec("matplotlib"):
        _plot(_columns(plan), speeds, folder / "report.svg")
        figure = "![Speeds by workload](report.svg)\n\n"
    (folder / "report.md").write_text(
        f"# Tuning {plan.variant} on {machine}\n\n"
        "Speeds are relative to the incumbent, the library as it was when tuning began. On a CPU\n"
        "they are for one thread, except a grain's. Tuned is what the profile gives. The other\n"
        "columns are the algorithm of `sylvite_add_kernel`, compiled for the workload's shape.\n\n"
        f"{figure}{tables}"
    )
    return tables
