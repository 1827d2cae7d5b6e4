"""Checks of the builds for Windows and macOS. `./dev cross-test TARGET` picks a target's own."""

import json
import os
import re

import ml_dtypes
import numpy as np
import pytest
from neon_loops import output_of
from safetensors.numpy import load_file, save_file
from test_targets import BUILD, ROOT, hashes, symbols

WINDOWS = BUILD / "windows-x86_64"
WINE = ["env", f"WINEPREFIX={WINDOWS}/wine", "WINEDEBUG=-all", "LC_ALL=C.UTF-8", "wine"]
EXPORTED = set((ROOT / "tests/package/exported_symbols.txt").read_text().split())
# What the generated functions of users' operations call.
EXPORTED |= {f"sylvitek_run{family}" for family in ("", "_map", "_along_axes", "_window")}
EXPORTED |= {"sylvitek_describe", "sylvitek_conversion", "sylvitek_float_conversion"}

on_windows = pytest.mark.parametrize("target", ["windows-x86_64"])


@on_windows
@pytest.mark.parametrize("isa", ["baseline", "avx2", "avx512"])
def test_same_bits_as_linux(target, isa):
    variant, expected = hashes("release", isa=isa)
    if variant != isa:
        pytest.skip(f"{isa} does not run here")
    program = BUILD / target / "bin/output_hashes.exe"
    text = output_of(*WINE, program, env=os.environ | {"SYLVITE_ISA": isa})
    assert dict(line.split() for line in text.splitlines()) == expected | {"variant": isa}


@on_windows
def test_the_dll_exports_the_interface_and_needs_only_the_system(target):
    library = BUILD / target / "bin/libsylvite.dll"
    exports = output_of("llvm-readobj", "--coff-exports", library)
    assert set(re.findall(r"Name: (\w+)", exports)) == EXPORTED
    for binary in (library, library.with_name("sylvite.exe")):
        imports = output_of("llvm-readobj", "--coff-imports", binary)
        needed = {name.lower() for name in re.findall(r"Name: (\S+)", imports)}
        assert needed <= {"kernel32.dll", "msvcrt.dll", "advapi32.dll", "shell32.dll"}


@on_windows
def test_the_tool_replaces_its_input_and_writes_folders_under_any_name(target, tmp_path):
    def tool(*arguments):
        return output_of(*WINE, BUILD / target / "bin/sylvite.exe", *arguments, cwd=tmp_path)

    (tmp_path / "行列.tns").write_bytes(b"2 1 0.5\n1 2 3\n")
    tool("sort", "行列.tns", "-o", "行列.tns")
    assert (tmp_path / "行列.tns").read_bytes() == b"1 2 3\n2 1 0.5\n"

    x = np.linspace(0, 9, 1000, dtype=np.float32)  # It has the bytes that text mode would change.
    np.save(tmp_path / "x.npy", x)
    tool("shuffle", "x.npy", "-o", "x.npy", "--axis", "0", "--groups", "2")
    assert np.array_equal(np.load(tmp_path / "x.npy"), x.reshape(2, -1).T.ravel())

    (tmp_path / "modèle").mkdir()
    (tmp_path / "modèle/config.json").write_text('{"torch_dtype": "float32"}')
    save_file({"w": x}, tmp_path / "modèle/model.safetensors")
    (tmp_path / "modèle/文書").mkdir()
    (tmp_path / "modèle/文書/説明.md").write_bytes(b"kept\n")
    tool("convert", "modèle", "-o", "réduit", "--to", "bf16", "--report", "réduit/écarts.json")
    assert (tmp_path / "réduit/文書/説明.md").read_bytes() == b"kept\n"
    assert json.loads((tmp_path / "réduit/écarts.json").read_bytes())
    tool("convert", "réduit/model.safetensors", "-o", "réduit/model.safetensors", "--to", "f32")
    converted = load_file(tmp_path / "réduit/model.safetensors")["w"]
    assert np.array_equal(converted, x.astype(ml_dtypes.bfloat16).astype(np.float32))
    assert json.loads((tmp_path / "réduit/config.json").read_text())["torch_dtype"] == "bfloat16"
    assert not list(tmp_path.rglob(".sylvite*"))


@pytest.mark.parametrize("target", ["macos-arm64"])
def test_the_library_and_the_tool_link_against_the_system_alone(target):
    library = BUILD / target / "libsylvite.dylib"
    for binary in (library, BUILD / target / "bin/sylvite"):
        assert "Format: Mach-O arm64" in output_of("llvm-readobj", binary)
        used = output_of("llvm-objdump", "--macho", "--dylibs-used", binary)
        names = set(re.findall(r"^\t\S*/(\w+)", used, re.MULTILINE))
        assert names - {"libsylvite"} == {"libSystem"}
    assert {f"_{name}" for name in EXPORTED} <= symbols("--defined-only", library)
