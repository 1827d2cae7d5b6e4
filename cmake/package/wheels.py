"""Builds manylinux_2_28 wheels into dist/, with compilers and Pythons from conda-forge.

`./dev package` runs this once build/release is finished. tests/package/test_wheels.py tries them.
"""

import argparse
import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import halide
import nanobind
import numpy as np

ROOT = Path(__file__).resolve().parents[2]
RELEASE = ROOT / "build/release"
TOOLS = ROOT / "build/tools"

CONDA_PLATFORMS = {"x86_64": "linux-64", "aarch64": "linux-aarch64"}
GCC = "14.3"
GLIBC = "2.28"
# nanobind has the stable ABI from this Python on; each older one needs a wheel of its own.
FIRST_STABLE = "3.12"
PYTHONS = ["3.10", "3.11", FIRST_STABLE]


def run(*command: str | Path) -> None:
    subprocess.run(command, check=True, cwd=ROOT)


def conda_environment(name: str, platform: str, *packages: str) -> Path:
    prefix = TOOLS / name
    if not (prefix / "complete").exists():
        print(f"wheels: installing {' '.join(packages)} for {platform}", file=sys.stderr)
        where = ["--channel", "conda-forge", "--platform", platform, "--prefix", str(prefix)]
        run("micromamba", "create", "--quiet", "--yes", "--no-pyc", *where, *packages)
        (prefix / "complete").touch()
    return prefix


def triple(machine: str) -> str:
    return f"{machine}-conda-linux-gnu"


def gcc_prefix(machine: str) -> Path:
    target = CONDA_PLATFORMS[machine]
    packages = [f"gxx_impl_{target}={GCC}", f"sysroot_{target}={GLIBC}"]
    return conda_environment(f"gcc-{machine}", "linux-64", *packages)


def loader_for(machine: str, *libraries: Path) -> list[str]:
    """The start of a command that runs a program on the oldest glibc that the wheels allow."""
    system = gcc_prefix(machine) / triple(machine) / "sysroot/lib64"
    unwinder = next(gcc_prefix(machine).glob(f"lib/gcc/{triple(machine)}/*/libgcc_s.so.1"))
    search_path = ":".join(map(str, [system, *libraries, unwinder.parent]))
    emulator = ["qemu-aarch64"] if machine == "aarch64" else []
    return [*emulator, str(next(system.glob("ld-linux-*"))), "--library-path", search_path]


def python_for(machine: str, version: str) -> Path:
    """A script that runs that Python so."""
    name = f"python-{machine}-{version}"
    prefix = conda_environment(name, CONDA_PLATFORMS[machine], f"python={version}", "libstdcxx")
    command = [*loader_for(machine, prefix / "lib"), str(prefix / f"bin/python{version}")]
    script = prefix / "bin/run-python"
    script.write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
    script.chmod(0o755)
    return script


@dataclass(frozen=True)
class Wheel:
    machine: str
    python: str

    @property
    def name(self) -> str:
        return f"{self.machine}-cp{self.python.replace('.', '')}"

    @property
    def tag(self) -> str:
        interpreter = self.name.split("-")[1]
        abi = "abi3" if self.python == FIRST_STABLE else interpreter
        return f"{interpreter}-{abi}-manylinux_{GLIBC.replace('.', '_')}_{self.machine}"

    def build(self) -> None:
        python = python_for(self.machine, self.python)
        definitions = {
            "CMAKE_TOOLCHAIN_FILE": ROOT / "cmake/toolchains/manylinux.cmake",
            "SYLVITE_TRIPLE": triple(self.machine),
            "SYLVITE_GCC_PREFIX": gcc_prefix(self.machine),
            "SYLVITE_GENERATORS_FROM": RELEASE,
            "SYLVITE_KERNELS_FROM": RELEASE if self.machine == "x86_64" else "",
            "Halide_ROOT": halide.install_dir(),
            "ZLIB_ROOT": conda_environment(
                f"zlib-{self.machine}", CONDA_PLATFORMS[self.machine], "zlib"
            ),
            "Python_EXECUTABLE": python,
            "Python_INCLUDE_DIR": python.parents[1] / f"include/python{self.python}",
            # Both are only headers, which are the same for every 64-bit Linux.
            "Python_NumPy_INCLUDE_DIR": np.get_include(),
            "nanobind_DIR": nanobind.cmake_dir(),
            # The back end would take these from the Python that it runs on.
            "SKBUILD_SOABI": f"cpython-{self.python.replace('.', '')}-{self.machine}-linux-gnu",
            "SKBUILD_SOSABI": "abi3",
        }
        settings = {
            "wheel.tags": self.tag,
            "cmake.python-hints": "false",
            # A machine's wheels share the library's objects, but not what CMake found of Python.
            "build-dir": ROOT / f"build/wheel-{self.machine}",
            "cmake.args": "--fresh",
        } | {f"cmake.define.{name}": value for name, value in definitions.items()}
        options = [f"--config-settings={name}={value}" for name, value in settings.items()]
        pip = [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--no-build-isolation"]
        run(*pip, "--wheel-dir", "dist", *options, ".")


WHEELS = [Wheel(machine, python) for machine in CONDA_PLATFORMS for python in PYTHONS]


def main() -> None:
    by_name = {wheel.name: wheel for wheel in WHEELS}
    parser = argparse.ArgumentParser(prog="./dev package", description=__doc__)
    parser.add_argument("wheels", nargs="+", choices=["all", *by_name])
    chosen = parser.parse_args().wheels
    for wheel in WHEELS if "all" in chosen else [by_name[name] for name in chosen]:
        wheel.build()


if __name__ == "__main__":
    main()
