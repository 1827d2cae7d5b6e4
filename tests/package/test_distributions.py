"""What `./dev package` has written into dist/, and the sources as a subproject."""

import sys
import zipfile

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


def test_the_installed_algorithms_fuse_and_specialise(tmp_path):
    run("tar", "-xf", newest("sylvite-*.tar.gz"), "-C", tmp_path, "--strip-components=1")
    project = PROGRAMS.parent / "generating"
    programs = build_project(project, tmp_path / "build", f"-DCMAKE_PREFIX_PATH={tmp_path}")
    assert run(programs / "fused/fused", "cpu", 100).endswith("largest difference 0 ULP\n")
    assert run(programs / "fused/fused", "vulkan", 64).endswith(("e 0 ULP\n", "e 1 ULP\n"))
    assert run(programs / "shuffle_pixel") == "0 58 1 59 115\n"
    assert (programs / "libmix_channels.a").stat().st_size < 20_000
