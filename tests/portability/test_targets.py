"""Checks of the builds that `./dev cross` makes. `./dev cross-test TARGET` picks a target's own."""

import functools
import json
import os
import platform
import re
import zipfile
from pathlib import Path

import pytest
from neon_loops import instructions, kernels_in, output_of, vector_loops

ROOT = Path(__file__).parents[2]
BUILD = ROOT / "build"

EMULATORS = {
    "linux-arm64": ["qemu-aarch64", "-cpu", "cortex-a53", "-L", "/usr/aarch64-linux-gnu"],
    "linux-armv7": ["qemu-arm", "-cpu", "cortex-a9", "-L", "/usr/arm-linux-gnueabihf"],
    "linux-clang": [],
}
OBJECT_FORMATS = {
    "android-arm64": "elf64-littleaarch64",
    "android-armv7": "elf32-littlearm",
    "android-x86_64": "elf64-x86-64",
    "ios-arm64": "Mach-O arm64",
    "ios-simulator-arm64": "Mach-O arm64",
}
ANDROID_ABIS = {
    "android-arm64": "arm64-v8a",
    "android-armv7": "armeabi-v7a",
    "android-x86_64": "x86_64",
}
# From the C library, and from the support library that the compiler links.
PLATFORM_SYMBOLS = re.compile(r"mem(cpy|move|set)|bzero|__aeabi_\w+")


@functools.cache
def hashes(build, *emulator, isa=None):
    """The variant that ran, and the hash of each operation."""
    environment = {"PATH": os.environ["PATH"]} | ({"SYLVITE_ISA": isa} if isa else {})
    if "qemu-x86_64" in emulator:
        environment["SYLVITE_TEST_SLACK"] = "1"
    text = output_of(*emulator, BUILD / build / "bin/output_hashes", env=environment)
    found = dict(line.split() for line in text.splitlines())
    assert len(found) > 50
    return found.pop("variant"), found


def objects_of(target):
    """Those of this configuration, without the ones that earlier ones left behind."""
    folder = BUILD / target / "generators"
    units = re.findall(r"X\((\w+)\)", (folder / "kernels/all.h").read_text().split("(X)")[1])
    listings = {unit: json.loads((folder / f"{unit}.json").read_text()) for unit in units}
    names = {f"{unit}_{row['object']}" for unit in units for row in listings[unit] if row["object"]}
    return [folder / f"{name}.o" for name in sorted(names)]


def kernels(target):
    found = [(path, kernel) for path in objects_of(target) for kernel in kernels_in(path)]
    assert len(found) > 50
    return found


def symbols(*arguments):
    listing = output_of("llvm-nm", "--extern-only", "--format=just-symbols", *arguments)
    return set(re.findall(r"^\w+$", listing, re.MULTILINE))


on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="this machine is not x86")


@on_x86
@pytest.mark.parametrize("isa", ["baseline", "avx2", "avx512"])
@pytest.mark.parametrize("target", EMULATORS)
def test_same_bits_as_x86(target, isa):
    variant, expected = hashes("release", isa=isa)
    if variant != isa:
        pytest.skip(f"{isa} does not run here")
    assert hashes(target, *EMULATORS[target])[1] == expected


# Part of linux-arm64's checks, which bring QEMU.
@on_x86
@pytest.mark.parametrize(
    ("cpu", "variant"),
    [("Haswell", "avx2"), ("SandyBridge", "baseline"), ("qemu64,-sse3", "baseline")],
    ids=lambda value: value.split(",")[0],
)
@pytest.mark.parametrize("target", ["linux-arm64"])
def test_the_x86_build_on_older_cpus(target, cpu, variant):
    expected = hashes(target, *EMULATORS[target])[1]
    assert hashes("release", "qemu-x86_64", "-cpu", cpu) == (variant, expected)


@pytest.mark.parametrize("target", ["linux-arm64"])
def test_the_tool_and_the_demo_run(target, tmp_path):
    programs = BUILD / target / "bin"
    tool = [*EMULATORS[target], programs / "sylvite"]
    assert "isa: neon" in output_of(*tool, "info")
    entries = tmp_path / "entries.tns"
    entries.write_text("2 1 0.5\n1 2 3\n")
    output_of(*tool, "sort", entries, "-o", entries)
    assert entries.read_text() == "1 2 3\n2 1 0.5\n"
    assert "All results are right" in output_of(*EMULATORS[target], programs / "sylvite-demo")


@pytest.mark.parametrize("target", ["linux-arm64"])
def test_the_cpu_library_is_small(target):
    library = BUILD / target / "tests/portability/libsylvite_cpu.so"
    assert {"sylvite_pow", "sylvite_coo_sort"} <= symbols("--dynamic", "--defined-only", library)
    assert library.stat().st_size < 1_500_000


@pytest.mark.parametrize("target", ["linux-arm64", "android-arm64"])
def test_kernels_keep_to_armv8_0(target):
    for path, kernel in kernels(target):
        code = list(instructions(path, kernel).values())
        assert "ret" in code
        assert "<unknown>" not in code, kernel
        # Android's shadow call stack owns this register.
        assert target.startswith("linux") or not re.search(r"\b[wx]18\b", " ".join(code)), kernel


# Kernels that run rarely or once a row; those whose vectors are too narrow for vector_loops() to
# see, or that branch on a whole vector's doubt; and shuffles that gather.
MAY_MOVE_LANES = re.compile(
    r"_wide|_row_values|_check|convert_tile|_f64_(bf16_2|f16_2|e4m3fn|e5m2)|quantize_fp8_\w*f64"
    r"|pow_f64_sequence|dequantize_mxfp4|lrn_(backward_)?b?f\d+_neon|shuffle_(table|squares_8)"
)


@pytest.mark.parametrize("target", ["linux-arm64"])
def test_kernels_have_vector_loops_and_call_no_library(target):
    for path in objects_of(target):
        assert all(map(PLATFORM_SYMBOLS.fullmatch, symbols("--undefined-only", path))), path.name
    for path, kernel in kernels(target):
        if MAY_MOVE_LANES.search(kernel):
            continue
        # Kernels also have loops for tails and odd strides, which may go a lane at a time.
        assert any(not loop.scalarised for loop in vector_loops(path, kernel)), kernel


@pytest.mark.parametrize("target", OBJECT_FORMATS)
def test_archive(target, tmp_path):
    objects = objects_of(target)
    complete = BUILD / target / "libsylvite.a"
    archive = complete if complete.exists() else complete.with_name("libsylvite_kernels.a")
    formats = re.findall(r"^Format: (.*)", output_of("llvm-readobj", archive), re.MULTILINE)
    assert set(formats) == {OBJECT_FORMATS[target]}

    prefix = "_" if target.startswith("ios") else ""
    index = output_of("llvm-nm", "--print-armap", archive)
    assert all(f"\n{prefix}{kernel} in " in index for _, kernel in kernels(target))
    needed = {name.removeprefix(prefix) for name in symbols("--undefined-only", *objects)}
    if target.startswith("ios"):
        needed.discard("memset_pattern16")  # Only Apple's C library has it.
    assert all(map(PLATFORM_SYMBOLS.fullmatch, needed)), needed

    if target.startswith("android"):
        # The linker refuses code that is not position-independent.
        output_of("ld.lld", "-shared", "-z", "text", *objects, "-o", tmp_path / "kernels.so")
    else:
        commands = output_of("llvm-objdump", "--macho", "--private-headers", *objects)
        simulator = len(re.findall(r"platform (iossim|7)", commands))
        assert simulator == (len(objects) if "simulator" in target else 0)


@pytest.mark.parametrize("target", ANDROID_ABIS)
def test_prefab_package(target, tmp_path):
    if not (BUILD / target / "libsylvite.so").exists():
        pytest.skip("built without an NDK")
    module = "prefab/modules/sylvite"
    libs = f"{module}/libs/android.{ANDROID_ABIS[target]}"
    with zipfile.ZipFile(ROOT / "dist/sylvite.aar") as package:
        assert f"{module}/include/sylvite/sylvite.h" in package.namelist()
        assert json.loads(package.read("prefab/prefab.json"))["name"] == "sylvite"
        assert json.loads(package.read(f"{libs}/abi.json"))["abi"] == ANDROID_ABIS[target]
        library = package.extract(f"{libs}/libsylvite.so", tmp_path)
    segments = output_of("llvm-readelf", "--segments", library)
    alignments = re.findall(r"^ *LOAD .* (0x\w+)$", segments, re.MULTILINE)
    assert min(int(alignment, 16) for alignment in alignments) >= 16384
