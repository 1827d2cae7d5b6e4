"""Profiles on disk. The build's reader is the only one, so the tuner accepts what a build does."""

import json
import subprocess
from pathlib import Path
from typing import Any

from .errors import TuneError

READER = Path(__file__).parents[3] / "cmake/SylviteProfile.cmake"

Knobs = dict[str, int]


def read(path: Path, variant: str) -> dict[str, Knobs]:
    """The knobs of each kernel of one variant."""
    command = ["cmake", f"-DSYLVITE_PROFILE={path.resolve()}", "-P", str(READER)]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        raise TuneError(result.stderr.splitlines()[1].strip())
    kernels: dict[str, Knobs] = {}
    for setting in result.stdout.split():
        its_variant, kernel, knob, value = setting.replace("=", ":").split(":")
        if its_variant == variant:
            kernels.setdefault(kernel, {})[knob] = int(value)
    return kernels


def load_for_update(path: Path) -> dict[str, Any]:
    """What `path` holds, which must be a profile if it exists."""
    if not path.exists():
        return {"sylvite_profile": 1, "variants": {}}
    read(path, "")
    try:
        profile: dict[str, Any] = json.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise TuneError(f"{path}: only strict JSON can be updated: {error}") from error
    return profile


def update(path: Path, variant: str, origin: dict[str, str], kernels: dict[str, Knobs]) -> None:
    """Sets these kernels' knobs, and keeps whatever else the file says."""
    profile = load_for_update(path)
    merged = profile["variants"].get(variant, {}).get("kernels", {}) | kernels
    profile["variants"][variant] = {**origin, "kernels": dict(sorted(merged.items()))}
    draft = path.with_name(path.name + ".partial")
    draft.write_text(json.dumps(profile, indent=2) + "\n")
    draft.replace(path)
