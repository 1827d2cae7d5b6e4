"""The manylinux wheels that `./dev package` has written into dist/, each on its own Python."""

import functools
import re
import sys
import zipfile

import pytest
from projects import BUILD, PROGRAMS, ROOT, run

sys.path.append(str(ROOT / "cmake/package"))
from wheels import FIRST_STABLE, WHEELS, loader_for, python_for

NEWEST_PYTHON = "3.14"
each_wheel = pytest.mark.parametrize("wheel", WHEELS, ids=lambda wheel: wheel.name)


def path_of(wheel):
    return max((ROOT / "dist").glob(f"sylvite-*-{wheel.tag}.whl"), key=lambda p: p.stat().st_mtime)


@functools.cache
def results_of_this_build():
    return run(sys.executable, PROGRAMS / "every_operation.py", PYTHONPATH=BUILD / "python")


@each_wheel
def test_it_keeps_to_its_tags(wheel):
    report = " ".join(run(sys.executable, "-m", "auditwheel", "show", path_of(wheel)).split())
    minor, machine = re.search(r'platform tag: "manylinux_2_(\d+)_(\w+)"', report).groups()
    assert int(minor) <= 28 and machine == wheel.machine, report
    names = zipfile.ZipFile(path_of(wheel)).namelist()
    assert "sylvite/py.typed" in names and all(name.startswith("sylvite") for name in names)
    assert ("sylvite/_native.abi3.so" in names) == (wheel.python == FIRST_STABLE)
    if wheel.python == FIRST_STABLE:
        run(sys.executable, "-m", "abi3audit", "--strict", path_of(wheel))


@each_wheel
def test_a_clean_environment_runs_every_operation_with_the_same_bits(wheel, tmp_path):
    version = NEWEST_PYTHON if wheel.python == FIRST_STABLE else wheel.python
    platforms = ["manylinux2014", *(f"manylinux_2_{minor}" for minor in range(17, 29))]
    target = [f"--platform={platform}_{wheel.machine}" for platform in platforms]
    target += [f"--python-version={version}", "--only-binary=:all:", f"--target={tmp_path}"]
    run(sys.executable, "-m", "pip", "install", "--no-compile", *target, path_of(wheel))
    python = python_for(wheel.machine, version)
    results = run(python, "-S", PROGRAMS / "every_operation.py", PYTHONPATH=tmp_path)
    assert results == results_of_this_build()
    assert "isa: " in run(*loader_for(wheel.machine), tmp_path / "bin/sylvite", "info")
