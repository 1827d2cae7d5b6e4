"""Running the tuner as a user does."""

import json
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
BUILD = Path(os.environ.get("SYLVITE_BUILD_DIR", ROOT / "build/release")).resolve()
sys.path.insert(0, str(ROOT / "apps/tune"))
from sylvite_tune.build import Build  # noqa: E402

TREE = Build(BUILD)
# The lowest variant that is built.
ISA = next(kernel.variant for kernel in TREE.all_kernels if kernel.object)
FROM_BF16 = "from_bf16_bf16_f32"
TUNE = [sys.executable, "-m", "sylvite_tune"]
ENVIRONMENT = {**os.environ, "PYTHONPATH": str(ROOT / "apps/tune"), "SYLVITE_BUILD_DIR": str(BUILD)}


def tune(*arguments, status=0):
    result = subprocess.run([*TUNE, *arguments], env=ENVIRONMENT, capture_output=True, text=True)
    assert result.returncode == status, result.stderr
    return result


def write_profile(path, kernels, variant=ISA):
    profile = {"sylvite_profile": 1, "variants": {variant: {"kernels": kernels}}}
    Path(path).write_text(json.dumps(profile))


def read_profile(path, variant=ISA):
    return json.loads(Path(path).read_text())["variants"][variant]


def table_rows(output):
    """Each row's other cells, by its first."""
    rows = (line[2:-2].split(" | ") for line in output.splitlines() if line.startswith("| "))
    return {first: rest for first, *rest in rows}
