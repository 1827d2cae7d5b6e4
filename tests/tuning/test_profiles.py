"""The profile format, as a build reads it."""

import json
import subprocess
from pathlib import Path

import pytest
from tuner import ROOT


def with_kernels(kernels, variant="avx2"):
    return {"sylvite_profile": 1, "variants": {variant: {"kernels": kernels}}}


def read(tmp_path, profile):
    path = tmp_path / "profile.json"
    path.write_bytes(profile if isinstance(profile, bytes) else json.dumps(profile).encode())
    command = ["cmake", f"-DSYLVITE_PROFILE={path}", "-P", ROOT / "cmake/SylviteProfile.cmake"]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("profile", "message"),
    [
        (b"", "the profile is not a JSON object"),
        (b'{"sylvite_profile": 1,\n "variants": {', "Missing '}'"),
        ("{}".encode("utf-16"), "the profile is not a JSON object in UTF-8"),
        ([], "the profile is not a JSON object"),
        ({"variants": {}}, "sylvite_profile is missing"),
        ({"sylvite_profile": 2, "new": 0}, "sylvite_profile is 2, but this release reads format 1"),
        ({"sylvite_profile": 1}, "variants is missing"),
        ({"sylvite_profile": 1, "variant": {}}, "variant is not a field"),
        (with_kernels({}, "sse9"), "variants.sse9 is not a variant"),
        (with_kernels([]), "variants.avx2.kernels has type array, but must have type object"),
        (with_kernels({"pow;f32": {}}), "kernels.pow;f32 is not a kernel's name"),
        (with_kernels({"pow_f32": {"unrol": 2}}), "kernels.pow_f32.unrol is not a knob"),
        (with_kernels({"pow_f32": {"accuracy": 1}}), "kernels.pow_f32.accuracy is not a knob"),
        (with_kernels({"pow_f32": {"unroll": "2"}}), "pow_f32.unroll has type string"),
        (with_kernels({"pow_f32": {"unroll": 0}}), "pow_f32.unroll is 0, but must be"),
        (with_kernels({"pow_f32": {"unroll": 2.5}}), "pow_f32.unroll is 2.5, but must be"),
        (with_kernels({"pow_f32": {"vector_bytes": 24}}), "pow_f32.vector_bytes is 24, but"),
        (with_kernels({"pow_f32": {"prefetch_bytes": -1}}), "pow_f32.prefetch_bytes is -1, but"),
        (with_kernels({"pow_f32": {"items": 2}}), "items is not a knob; this kernel has prefetch"),
        (with_kernels({"pow_grain": {"grain_bytes": 0}}), "pow_grain.grain_bytes is 0, but"),
        (with_kernels({"lrn_tiles": {"tile_bytes": 1 << 40}}), "lrn_tiles.tile_bytes is 1099"),
        (with_kernels({"lrn_tiles": {"unroll": 2}}), "lrn_tiles.unroll is not a knob"),
        (with_kernels({"pow_f32": {"unroll": 2}}, "vulkan"), "pow_f32.unroll is not a knob"),
        (with_kernels({"pow_f32": {"workgroup_size": 96}}, "vulkan"), "workgroup_size is 96, but"),
    ],
)
def test_a_malformed_profile_is_an_error_that_names_the_field(tmp_path, profile, message):
    result = read(tmp_path, profile)
    assert result.returncode != 0
    assert "profile.json: " in result.stderr and message in result.stderr


def test_a_profile_saved_on_windows_reads_as_a_clean_one(tmp_path):
    text = json.dumps(with_kernels({"pow_f32": {"unroll": 2}}), indent=1).replace("\n", "\r\n")
    assert read(tmp_path, text.encode("utf-8-sig")).stdout == "avx2:pow_f32:unroll=2\n"


def test_a_build_takes_a_profile_of_the_first_release_and_a_later_override(tmp_path):
    """format_1.json must never be edited: it stands for the profiles that people have kept."""
    override = tmp_path / "override.json"
    profile = with_kernels({"from_bf16": {"unroll": 3}}, "baseline")
    profile["variants"]["neon"] = profile["variants"]["baseline"]
    override.write_text(json.dumps(profile))
    profiles = f"-DSYLVITE_PROFILE={Path(__file__).parent / 'format_1.json'};{override}"
    off = ["-DSYLVITE_BUILD_APPS=OFF", "-DSYLVITE_BUILD_TESTS=OFF"]
    command = ["cmake", "-G", "Ninja", "-S", ROOT, "-B", tmp_path, profiles, *off]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "kernels.since_removed" in result.stderr

    rules = (tmp_path / "build.ninja").read_text().splitlines()

    def settings_of(kernel):
        lowest = (f"-f sylvitek_{kernel}_baseline ", f"-f sylvitek_{kernel}_neon ")
        (rule,) = (line for line in rules if any(symbol in line for symbol in lowest))
        return rule

    assert settings_of("from_bf16").endswith(
        " prefetch_bytes=512 unroll=2 vector_bytes=32 unroll=3"
    )
    assert settings_of("lrn_grain").endswith(" grain_bytes=50000")
    assert settings_of("lrn_tiles").endswith(" band_bytes=70000 tile_bytes=9000")
    (shaders,) = (line for line in rules if "-o sylvite_shaders.c " in line)
    (row,) = (word for word in shaders.split() if word.startswith("from_bf16:"))
    assert row.endswith(":items=3:workgroup_size=512")
