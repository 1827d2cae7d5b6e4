"""Ratios, targets and the table."""

import statistics
from collections.abc import Sequence
from typing import Any

from .model import (
    BASELINE,
    COPY,
    EXTRA_MEMORY,
    FASTEST_PEER,
    IN_PLACE,
    ONE_THREAD,
    OTHER_BUILD,
    SYLVITE,
    TWO_STEPS,
    Target,
)

Record = dict[str, Any]

# A small call runs the same code at any thread count, so this ratio scatters around 1.
MORE_THREADS_ARE_NO_SLOWER = Target(ONE_THREAD, 0.97, threads=2)
NO_SLOWER_THAN_OTHER_BUILD = Target(OTHER_BUILD, 0.95)
NOT_PEERS = (SYLVITE, OTHER_BUILD, TWO_STEPS, COPY)  # How their names start.
SLOWEST_LISTED = 15
# Of the speed beside the fastest peer, by operation.
GEOMETRIC_MEAN_TARGETS = {"shuffle": 2.0}


def _ratio(timed: Record, name: str) -> float:
    own = IN_PLACE if timed[name].get("in_place") and IN_PLACE in timed else SYLVITE
    return float(timed[name]["seconds"] / timed[own]["seconds"])


def fastest(record: Record, against: str = FASTEST_PEER) -> str | None:
    """Of the contenders that `against` stands for, if any ran, the hardest to beat."""
    timed = record.get("contenders", {})
    if against == FASTEST_PEER:
        names = [name for name in timed if not name.startswith(NOT_PEERS)]
    else:
        names = [name for name in timed if against in (name, name.split()[0])]
    return min(names, key=lambda name: _ratio(timed, name), default=None)


def speed_ratio(record: Record, against: str = FASTEST_PEER) -> float | None:
    """Above 1 where Sylvite is faster."""
    name = fastest(record, against)
    return None if name is None else _ratio(record["contenders"], name)


def judge(record: Record, targets: Sequence[Target]) -> list[Record]:
    """`met` is None where there was nothing to compare with."""
    verdicts = []
    compared = [NO_SLOWER_THAN_OTHER_BUILD] if fastest(record, OTHER_BUILD) else []
    for target in [*targets, MORE_THREADS_ARE_NO_SLOWER, *compared]:
        if target.threads in (None, record["threads"]):
            ratio = speed_ratio(record, target.against)
            met = None if ratio is None else ratio >= target.ratio
            if target.against == EXTRA_MEMORY and (ratio := record.get("extra_memory")) is not None:
                met = ratio <= target.ratio
            verdicts.append(
                {"against": target.against, "wanted": target.ratio, "ratio": ratio, "met": met}
            )
    return verdicts


def _duration(seconds: float) -> str:
    unit, scale = ("ms", 1e3) if seconds >= 1e-3 else ("us", 1e6)
    value = seconds * scale
    return f"{value:.{2 if value < 10 else 1 if value < 100 else 0}f} {unit}"


def _verdict(verdict: Record) -> str:
    against, wanted, ratio = verdict["against"], verdict["wanted"], verdict["ratio"]
    if against in (COPY, BASELINE):
        yardstick = "copy" if against == COPY else "plain inputs"
        goal, ratio = f"<={1 / wanted:.3g}x {yardstick}", ratio and 1 / ratio
    elif against == EXTRA_MEMORY:
        goal, ratio = f"<={100 * wanted:.3g}% more memory", ratio and 100 * ratio
    else:
        short = {FASTEST_PEER: "peers", ONE_THREAD: "1 thread"}.get(against, against)
        goal = f">={wanted:.3g}x {short}"
    if verdict["met"] is None:
        return f"{goal} not measured"
    return f"{goal} {'ok' if verdict['met'] else 'MISSED'} ({ratio:.2f})"


def heading(machine: Record, width: int) -> str:
    peers = ", ".join(f"{name} {version}" for name, version in machine["peers"].items())
    return (
        f"Sylvite {machine['sylvite']} ({machine['isa']}) on {machine['cpu']}, "
        f"{machine['cpus']} CPUs\n{peers}\n"
        "x copy: Sylvite's time over a copy's. x peer: the fastest peer's time over Sylvite's. "
        "The targets are set for AVX-512.\n\n"
        f"{'row':<{width}} thr {'Sylvite':>9} {'ns/elem':>7} {'x copy':>6}  "
        f"{'fastest peer':<16} {'':>9} {'x peer':>6}  targets"
    )


def lines(record: Record, width: int, every_peer: bool) -> str:
    start = f"{record['row']:<{width}} {record['threads']:>3}"
    if "failure" in record:
        return f"{start} FAILED: {record['failure']}"
    timed = record["contenders"]
    seconds = timed[SYLVITE]["seconds"]
    copy = f"{seconds / timed[COPY]['seconds']:.2f}" if COPY in timed else "-"
    peer = fastest(record)
    beside = f"{'-':<16} {'':>9} {'':>6}"
    if peer:
        label = peer + " in place" * (timed[peer].get("in_place", False) and IN_PLACE in timed)
        beside = f"{label:<16} {_duration(timed[peer]['seconds']):>9} {speed_ratio(record):>6.2f}"
    text = (
        f"{start} {_duration(seconds):>9} {seconds * 1e9 / record['elements']:>7.3f} {copy:>6}  "
        f"{beside}  {'; '.join(map(_verdict, record['targets']))}"
    )
    if every_peer:
        text += f"\n    kernel {record['kernel']}"
        for name, entry in timed.items():
            error = "" if entry["error"] is None else f", error {entry['error']:.3g}"
            times = f"{_duration(entry['seconds']):>9}, best {_duration(entry['best_seconds'])}"
            text += f"\n    {name:<22} {times} of {entry['samples']}{error}"
        text += "".join(f"\n    {name:<22} {why}" for name, why in record["absent"].items())
    return text.rstrip()


def _slowest_of_sweep(records: Sequence[Record]) -> list[str]:
    swept = [record for record in records if record["row"].startswith("sweep/")]
    ratios = [(ratio, r) for r in swept if (ratio := speed_ratio(r, COPY)) is not None]
    slowest = sorted(ratios, key=lambda entry: entry[0])[:SLOWEST_LISTED]
    listed = [f"  {1 / ratio:6.1f}x  {r['row']} on {r['threads']}" for ratio, r in slowest]
    return ["The sweep's slowest cases, over a copy's time:", *listed] if listed else []


def summary(records: Sequence[Record]) -> str:
    ratios: dict[tuple[str, int], list[float]] = {}
    losses, missing, broken = [], set(), []
    for record in records:
        label = f"{record['row']} on {record['threads']}"
        if (ratio := speed_ratio(record)) is not None:
            ratios.setdefault((record["row"].split("/")[0], record["threads"]), []).append(ratio)
            if ratio < 1:
                losses.append(f"  {label}: {ratio:.2f}x {fastest(record)}")
        for name, why in record.get("absent", {}).items():
            if why == "missing":
                missing.add(name.split()[0])
            elif why != "unsupported":
                broken.append(f"  {label}: {name}: {why}")

    text = ["", "Geometric mean of the speed beside the fastest peer:"]
    for (operation, threads), values in ratios.items():
        mean = statistics.geometric_mean(values)
        text.append(f"  {operation} on {threads}: {mean:.2f}x over {len(values)} rows")
        if wanted := GEOMETRIC_MEAN_TARGETS.get(operation):
            text[-1] += f"; >={wanted:g}x {'ok' if mean >= wanted else 'MISSED'}"
    text += ["Rows that lose:", *losses] if losses else []
    text += _slowest_of_sweep(records)
    text += ["Peers left out of a row:", *broken] if broken else []
    text += [f"Missing peers: {', '.join(sorted(missing))}"] if missing else []
    met = [verdict["met"] for record in records for verdict in record.get("targets", [])]
    failed = sum("failure" in record for record in records)
    text.append(
        f"Targets: {met.count(True)} met, {met.count(False)} missed, "
        f"{met.count(None)} not measured. Failed rows: {failed}."
    )
    return "\n".join(text)
