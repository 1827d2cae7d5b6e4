"""What `./dev package` has written into dist/, and the sources as a subproject."""

import json
import platform
import sys
import zipfile

import pytest
from projects import (
    BUILD,
    EXAMPLES,
    PROGRAMS,
    ROOT,
    assert_runs_five_systems,
    build_project,
    run,
)

EMBEDDING = PROGRAMS.parent / "embedding"


def newest(pattern):
    return max((ROOT / "dist").glob(pattern), key=lambda path: path.stat().st_mtime)


def test_the_wheel_for_this_machine_runs_in_a_new_environment(tmp_path):
    """Where `./dev package` cannot build those that test_wheels.py tries."""
    wheel = newest("sylvite-*.whl")
    names = zipfile.ZipFile(wheel).namelist()
    assert "sylvite/py.typed" in names and all(name.startswith("sylvite") for name in names)
    python = tmp_path / "bin/python"
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path)
    run(sys.executable, "-m", "pip", "--python", python, "install", "--no-compile", wheel)
    assert "pow" in run(python, "-I", PROGRAMS / "every_operation.py")
    assert "isa" in run(tmp_path / "bin/sylvite", "info")


def test_a_c_program_builds_against_the_unpacked_archive(tmp_path):
    run("tar", "-xf", newest("sylvite-*.tar.gz"), "-C", tmp_path, "--strip-components=1")
    build_project(EXAMPLES / "five_systems", tmp_path / "build", f"-DCMAKE_PREFIX_PATH={tmp_path}")
    assert_runs_five_systems(tmp_path / "build/five_systems")
    assert "isa" in run(tmp_path / "bin/sylvite", "info")


def test_fetch_content_takes_the_archive(tmp_path):
    build_project(EMBEDDING, tmp_path, f"-DSYLVITE_ARCHIVE={newest('sylvite-*.tar.gz')}")
    assert_runs_five_systems(tmp_path / "five_systems")


def test_add_subdirectory_adds_only_the_library(tmp_path):
    build_project(
        EMBEDDING, tmp_path, f"-DSYLVITE_SOURCE={ROOT}", f"-DSYLVITE_KERNELS_FROM={BUILD}"
    )
    assert_runs_five_systems(tmp_path / "five_systems")
    assert "CMAKE_BUILD_TYPE:STRING=\n" in (tmp_path / "CMakeCache.txt").read_text()
    run("cmake", "--install", tmp_path, "--prefix", tmp_path / "prefix")
    assert [path.name for path in (tmp_path / "prefix").rglob("*")] == ["bin", "five_systems"]


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    """The build tree of a project that generates its own kernels."""
    prefix = tmp_path_factory.mktemp("generating")
    run("tar", "-xf", newest("sylvite-*.tar.gz"), "-C", prefix, "--strip-components=1")
    project = PROGRAMS.parent / "generating"
    return build_project(project, prefix / "build", f"-DCMAKE_PREFIX_PATH={prefix}")


def test_the_installed_algorithms_fuse_and_specialise(programs):
    assert run(programs / "fused/fused", "cpu", 100).endswith("largest difference 0 ULP\n")
    assert run(programs / "fused/fused", "vulkan", 64).endswith(("e 0 ULP\n", "e 1 ULP\n"))
    assert run(programs / "shuffle_pixel") == "0 58 1 59 115\n"
    assert (programs / "libmix_channels.a").stat().st_size < 20_000


def test_a_users_operation_runs_from_c_and_python(programs):
    assert run(programs / "own_operation") == "30 50 70\n"
    script = (
        "import sys, numpy as np, sylvite; x = np.float32([1, 2]);"
        "print(sylvite.load(sys.argv[1]).gate(x, x, slope=3))"
    )
    library = programs / "libgates.so"
    assert run(sys.executable, "-c", script, library, PYTHONPATH=BUILD / "python") == "[ 4. 14.]\n"


def test_a_users_operation_is_tuned(programs, tmp_path):
    run("cmake", "--build", programs, "--target", "gates_tune")
    profile = tmp_path / "gates.json"
    table = run(programs / "gates.operations/tune/tune", "--budget", 3, "-o", profile)
    assert "gate/f32/16384" in table and "faster" in table
    assert json.loads(profile.read_text())["sylvite_profile"] == 1


@pytest.mark.skipif(platform.machine() != "x86_64", reason="every variant here has FMA")
def test_emulating_fma_unasked_stops_the_build(programs):
    with pytest.raises(AssertionError, match=r"has no FMA instruction.*EMULATE_FMA"):
        run("cmake", "--build", programs, "--target", "slow_gates")
