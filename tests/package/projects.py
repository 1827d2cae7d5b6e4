"""Building and running programs outside the checkout, as a user of the package would."""

import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[2]
BUILD = Path(os.environ.get("SYLVITE_BUILD_DIR", ROOT / "build/release")).resolve()
EXAMPLES = ROOT / "apps/examples"
PROGRAMS = Path(__file__).parent / "programs"


def run(*command, **variables):
    """Expects success, and returns standard output. Nothing may be found through PYTHONPATH."""
    environment = {**os.environ, "PYTHONPATH": "", **{k: str(v) for k, v in variables.items()}}
    result = subprocess.run(
        [str(word) for word in command], capture_output=True, text=True, env=environment
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def build_project(source, directory, *options):
    run("cmake", "-G", "Ninja", "-S", source, "-B", directory, *options)
    run("cmake", "--build", directory)
    return directory


def assert_runs_five_systems(program, **variables):
    shuffled, refused, *rest = run(program, **variables).splitlines()
    assert shuffled == "shuffle: 0 3 1 4 2 5"
    assert refused.startswith("refused: groups is 4")
    assert rest == [
        "sqsum: 5 20",
        "normalize: 0.2 0.4 0.4 0.8",
        "pow: -8 0.125 1000",
        "bf16: 1 3.14062",
        "coo: (0, 3)=3 (0, 7)=2 (2, 0)=1",
    ]
