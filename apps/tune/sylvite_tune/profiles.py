"""Updating a profile on disk."""

import json
from pathlib import Path
from typing import Any

from .build import Build, Knobs
from .errors import TuneError


def load_for_update(build: Build, path: Path) -> dict[str, Any]:
    """What `path` holds, which must be a profile if it exists."""
    if not path.exists():
        return {"sylvite_profile": 1, "variants": {}}
    build.read_profile(path, "")
    try:
        profile: dict[str, Any] = json.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise TuneError(f"{path}: only strict JSON can be updated: {error}") from error
    return profile


def update(
    build: Build, path: Path, variant: str, origin: dict[str, str], kernels: dict[str, Knobs]
) -> None:
    """Sets these kernels' knobs, and keeps whatever else the file says."""
    profile = load_for_update(build, path)
    merged = profile["variants"].get(variant, {}).get("kernels", {}) | kernels
    profile["variants"][variant] = {**origin, "kernels": dict(sorted(merged.items()))}
    draft = path.with_name(path.name + ".partial")
    draft.write_text(json.dumps(profile, indent=2) + "\n")
    draft.replace(path)
