"""Runs each row in its own pinned process, so that none inherits threads or a crash."""

import ctypes
import multiprocessing
import os
from collections.abc import Iterator, Sequence
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any

from .measure import Method, measure
from .model import Row


def _cpus_by_core() -> list[int]:
    """The usable CPUs: one of each core, then the cores' further hardware threads."""

    def rank_in_core(cpu: int) -> int:
        siblings = Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list")
        first = siblings.read_text().replace("-", ",").split(",")[0] if siblings.exists() else cpu
        return int(int(first) != cpu)

    return sorted(sorted(os.sched_getaffinity(0)), key=rank_in_core)


def cpu_sets(jobs: int, threads: int) -> list[list[int]]:
    """Disjoint CPUs for each job. With 0 jobs, for as many as fit."""
    cpus = _cpus_by_core()
    jobs = jobs or max(1, len(cpus) // threads)
    if jobs * threads > len(cpus):
        raise ValueError(f"{jobs} job(s) of {threads} threads need more than {len(cpus)} CPUs")
    return [cpus[job * threads : (job + 1) * threads] for job in range(jobs)]


def _keep_freed_memory() -> None:
    """A peer that must allocate its output then pays for no page faults."""
    trim_threshold, mmap_max = -1, -4  # From malloc.h.
    libc = ctypes.CDLL(None)
    libc.mallopt(trim_threshold, -1)
    libc.mallopt(mmap_max, 0)


def _work(row: Row, method: Method, cpus: list[int], results: Connection) -> None:
    os.sched_setaffinity(0, cpus)
    _keep_freed_memory()
    results.send(measure(row, method))


def measure_rows(
    rows: Sequence[Row], method: Method, places: list[list[int]]
) -> Iterator[tuple[Row, list[dict[str, Any]]]]:
    """Yields each row's records, in the order of `rows`."""
    forking = multiprocessing.get_context("fork")
    free, waiting = list(places), list(enumerate(rows))
    running: dict[Any, tuple[int, Any, list[int]]] = {}
    finished: dict[int, list[dict[str, Any]]] = {}
    for wanted, row in enumerate(rows):
        while wanted not in finished:
            while free and waiting:
                (index, next_row), cpus = waiting.pop(0), free.pop()
                receiver, sender = forking.Pipe(duplex=False)
                process = forking.Process(
                    target=_work, args=(next_row, method, cpus, sender), daemon=True
                )
                process.start()
                sender.close()
                running[receiver] = index, process, cpus
            for ready in wait(list(running)):
                index, process, cpus = running.pop(ready)
                finished[index] = _collect(ready, process, rows[index], method)
                free.append(cpus)
        yield row, finished.pop(wanted)


def _collect(receiver: Any, process: Any, row: Row, method: Method) -> list[dict[str, Any]]:
    try:
        return list(receiver.recv())
    except EOFError:
        process.join()
        failure = f"its process ended with status {process.exitcode}"
        return [{"row": row.name, "threads": n, "failure": failure} for n in method.threads]
    finally:
        receiver.close()
        process.join()
