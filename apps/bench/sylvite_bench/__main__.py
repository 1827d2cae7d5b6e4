"""The command line."""

import argparse
import json
import os
import re
import sys
import time
from pathlib import Path

from . import chart, native, report
from .report import Record

# What holds Sylvite and the peers that can be told to AVX2.
AVX2_ONLY = {
    "SYLVITE_ISA": "avx2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "ATEN_CPU_CAPABILITY": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
}


def thread_counts(text: str) -> list[int]:
    counts = [int(word) for word in text.split(",")]
    if min(counts) < 1:
        raise ValueError(text)
    return counts


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="./dev bench", description="Measures Sylvite beside a copy and its peers."
    )
    add = parser.add_argument
    add("filters", nargs="*", metavar="REGEX", help="run the rows whose names start so")
    add("--list", action="store_true", help="print the rows' names")
    add("--threads", type=thread_counts, default=[1], metavar="N,...", help="default: 1")
    add("--quick", action="store_true", help="take fewer and shorter samples")
    add("--jobs", type=int, default=1, metavar="N", help="rows side by side; 0: as many as fit")
    add("--avx2", action="store_true", help="keep Sylvite, oneDNN, MKL, PyTorch and NumPy to AVX2")
    add("--without", default="", metavar="PEER,...", help="leave out these peers")
    add(
        "--against",
        type=Path,
        metavar="BUILD",
        help="also time this libsylvite.so, or its folder's",
    )
    add("--sweep", type=int, default=0, metavar="N", help="run N random cases in place of the rows")
    add("--cpu-time", action="store_true", help="on a busy machine, time one thread's CPU use")
    add("-v", "--verbose", action="store_true", help="print every contender and its error")
    add("--json", type=Path, metavar="FILE", help="write the results")
    add("--chart", type=Path, metavar="FILE", help="draw the results as .svg or .png")
    add("--load", type=Path, action="append", metavar="FILE", help="report on earlier --json files")
    arguments = parser.parse_intermixed_args()
    if arguments.cpu_time and arguments.threads != [1]:
        parser.error("--cpu-time measures one thread only")
    if arguments.jobs < 0:
        parser.error("--jobs must not be negative")
    for path in (arguments.json, arguments.chart):
        if path and not path.parent.is_dir():
            parser.error(f"{path.parent} is not a directory")
    return arguments


def is_chosen(name: str, filters: list[str]) -> bool:
    return not filters or any(re.match(pattern, name) for pattern in filters)


def cpu_name() -> str:
    found = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return found[1] if found else os.uname().machine


def run(arguments: argparse.Namespace) -> Record:
    # Libraries read these as they load. The native library loads before NumPy, so that the process
    # gets the C++ runtime that the native peers came with.
    os.environ.update(AVX2_ONLY if arguments.avx2 else {})
    os.environ.update(GOMP_SPINCOUNT="20000", OPENBLAS_NUM_THREADS="1")
    native.library()
    from . import measure, peers, rows, sweep, workers

    offered = sweep.rows(arguments.sweep) if arguments.sweep else rows.every_row()
    chosen = [row for row in offered if is_chosen(row.name, arguments.filters)]
    if not chosen:
        raise ValueError("no row matches; --list prints their names")
    if arguments.list:
        print(*(row.name for row in chosen), sep="\n")
        sys.exit()
    places = workers.cpu_sets(arguments.jobs, max(arguments.threads))
    method = measure.Method(
        arguments.threads,
        rounds=5 if arguments.quick else 15,
        sample_seconds=0.001 if arguments.quick else 0.002,
        row_seconds=0.1 if arguments.quick else 0.7,
        without=arguments.without.split(","),
        clock=time.thread_time if arguments.cpu_time else time.perf_counter,
        other_build=arguments.against and native.OtherBuild(arguments.against),
    )
    machine = {
        "sylvite": native.text("sylvite_version"),
        "isa": native.isa(),
        "cpu": cpu_name(),
        "cpus": len(os.sched_getaffinity(0)),
        "jobs": len(places),
        "peers": peers.versions(method.without),
    }
    width = max(len(row.name) for row in chosen)
    print(report.heading(machine, width), flush=True)
    results: Record = {"machine": machine, "rows": []}
    for row, records in workers.measure_rows(chosen, method, places):
        for record in records:
            record["targets"] = report.judge(record, row.targets)
            print(report.lines(record, width, arguments.verbose), flush=True)
        results["rows"] += records
        # After each row, so that an interrupted run keeps what it measured.
        if arguments.json:
            arguments.json.write_text(json.dumps(results))
    return results


def load(arguments: argparse.Namespace) -> Record:
    """A row in a later file replaces the same row in an earlier one."""
    runs = [json.loads(path.read_text()) for path in arguments.load]
    merged = {(record["row"], record["threads"]): record for run in runs for record in run["rows"]}
    records = [record for record in merged.values() if is_chosen(record["row"], arguments.filters)]
    width = max((len(record["row"]) for record in records), default=0)
    print(report.heading(runs[0]["machine"], width))
    for record in records:
        print(report.lines(record, width, arguments.verbose))
    results = {"machine": runs[0]["machine"], "rows": records}
    if arguments.json:
        arguments.json.write_text(json.dumps(results))
    return results


def main() -> int:
    arguments = parse_arguments()
    try:
        results = load(arguments) if arguments.load else run(arguments)
        print(report.summary(results["rows"]))
        if arguments.chart:
            chart.draw(results, arguments.chart)
    except (OSError, RuntimeError, ValueError, re.error) as error:
        sys.exit(f"bench: {error}")
    return int(any("failure" in record for record in results["rows"]))


if __name__ == "__main__":
    sys.exit(main())
