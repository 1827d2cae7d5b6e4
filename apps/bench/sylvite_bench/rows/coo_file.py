"""Reading, sorting and writing a Matrix Market file."""

import functools
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from .. import native, peers
from ..model import Row, Runner, Setup, Target, Work
from .coo import EXTENT

COUNT = 10**7


def _prepare() -> Work:
    io, sparse = peers.module("scipy.io"), peers.module("scipy.sparse")
    generator = np.random.default_rng(0)
    # Distinct cells, since SciPy's quickest way to sort also sums duplicates.
    cells = np.cumsum(generator.integers(1, EXTENT**2 // COUNT, COUNT))
    values = generator.random(COUNT)
    order = generator.permutation(COUNT)
    folder = tempfile.TemporaryDirectory()
    matrix = sparse.coo_array((values[order], divmod(cells[order], EXTENT)), (EXTENT, EXTENT))

    def path(name: str) -> Path:
        return Path(folder.name, f"{name}.mtx")

    def error(result: Path) -> float:
        read = io.mmread(result)
        result.unlink()
        same_cells = np.array_equal(read.row.astype(np.int64) * EXTENT + read.col, cells)
        return float(not (same_cells and np.array_equal(read.data, values)))

    def sylvite(setup: Setup) -> Runner:
        tool = native.build_directory() / "bin/sylvite"
        command = f"--threads={setup.threads}", path("in"), "-o", path("out")
        run = functools.partial(subprocess.run, [tool, "sort", *command], check=True)
        return peers.python(run, lambda: path("out"))

    def scipy(setup: Setup) -> Runner:
        vars(peers.module("scipy.io._fast_matrix_market"))["PARALLELISM"] = setup.threads
        return peers.python(
            lambda: io.mmwrite(path("out"), io.mmread(path("in")).tocsr()), lambda: path("out")
        )

    io.mmwrite(path("in"), matrix)
    return Work(COUNT, 0, sylvite, {"SciPy": scipy}, error)


def rows() -> Iterator[Row]:
    yield Row(f"coo/file/{COUNT}x2", _prepare, [Target("SciPy", 1), Target("SciPy", 2, threads=2)])
