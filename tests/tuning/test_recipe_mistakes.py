"""A recipe that its family cannot run ends the build with one line that says why."""

import os
import subprocess

import pytest
from tuner import BUILD


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ("sum_in_map", "only along_axes() can run sum()"),
        ("window_in_rows", "only sliding_window() and strided_window() can run window_sum()"),
        ("element_of_strided", "reads an element outside window_sum()"),
        ("unknown_name", "the recipe reads 'y', which is not an input"),
        ("reads_output", "'out', which is an output"),
        ("too_many_results", "gives 2 results, but there are 1 outputs"),
        ("varies_in_row", "differs within a row, but the output is per_row()"),
    ],
)
def test_a_mistake_is_named(mistake, message):
    command = [BUILD / "bin/mistaken_recipes", "unit=u", "out=.", "target=x86-64-linux"]
    result = subprocess.run(
        [*command, "library=mine", "vulkan=0", "write=records"],
        env=os.environ | {"MISTAKE": mistake},
        capture_output=True,
        text=True,
    )
    (line,) = result.stderr.splitlines()
    assert result.returncode == 1 and "operation 'f'" in line and message in line
