"""The profile format, as a build reads it."""

import json
import re
import subprocess
from pathlib import Path

import pytest
from sylvite_tune.errors import TuneError
from tuner import BUILD, FROM_BF16, ISA, ROOT, TREE

HERE = Path(__file__).parent
# Nothing does their work any more.
RETIRED = {"settle_pow", "column_maxima_u16", "column_maxima_u32"}
PROGRAM = BUILD / "bin/sylvite_generate_bf16"


def with_kernels(kernels, variant="avx2"):
    return {"sylvite_profile": 1, "variants": {variant: {"kernels": kernels}}}


def saved(profile, name="profile.json"):
    Path(name).write_bytes(profile if isinstance(profile, bytes) else json.dumps(profile).encode())
    return Path(name)


def ignored_rows(*profiles):
    listings = {f"listing={BUILD}/generators/{kernel.unit}.json" for kernel in TREE.all_kernels}
    command = [PROGRAM, *listings, *(f"profile={profile}" for profile in profiles)]
    warnings = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return re.findall(r"kernels\.(\w+)", warnings)


@pytest.mark.parametrize(
    ("profile", "message"),
    [
        (b"", "the profile is not a JSON object"),
        (b'{"sylvite_profile": 1,\n "variants": {', "line 2, column 15"),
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
def test_a_malformed_profile_is_an_error_that_names_the_field(profile, message):
    with pytest.raises(TuneError, match=f"^profile.json: .*{re.escape(message)}"):
        TREE.read_profile(saved(profile), ISA)


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("{", "{ // why\n /* and how */").encode(),
        lambda text: text.replace("2\n", "2,\n").replace("}\n", "},\n").encode(),
        lambda text: text.replace("2\n", "2, // why\n").encode(),
    ],
    ids=["saved on Windows", "comments", "trailing commas", "both"],
)
def test_a_profile_edited_by_hand_reads_as_a_clean_one(edit):
    kernels = {"shuffle_runs": {"unroll": 2}}
    text = json.dumps(with_kernels(kernels, ISA), indent=1)
    assert TREE.read_profile(saved(edit(text)), ISA) == kernels


def test_a_build_takes_a_profile_of_the_first_release_and_a_later_override():
    """format_1.json must never be edited: it stands for the profiles that people have kept."""
    first = HERE / "format_1.json"
    override = saved(with_kernels({"from_bf16": {"unroll": 3}}, "baseline"))
    rows = {}
    for unit in {k.unit for k in TREE.all_kernels if k.name.startswith(("from_bf16", "lrn"))}:
        command = [BUILD / f"bin/sylvite_generate_{unit}", f"unit={unit}", "out=.", "write=records"]
        profiles = [f"profile={first}", f"profile={override}"]
        subprocess.run([*command, "target=x86-64-linux", *profiles], check=True)
        for row in json.loads(Path(f"{unit}.json").read_text()):
            rows[row["variant"], row["name"]] = row["knobs"]
    assert rows["baseline", FROM_BF16] == {"prefetch_bytes": 512, "unroll": 3, "vector_bytes": 32}
    assert rows["baseline", "lrn_grain"] == {"grain_bytes": 50000}
    assert rows["baseline", "lrn_tiles"] == {"band_bytes": 70000, "tile_bytes": 9000}
    assert ".grain_bytes = 50000" in Path("lrn.c").read_text()
    shaders = [knobs for (v, name), knobs in rows.items() if v == "vulkan" and "from_bf16" in name]
    assert {"items": 3, "workgroup_size": 512} in shaders
    assert ignored_rows(first) == ["since_removed"]


@pytest.mark.parametrize("place", ["cpu", "vulkan"])
def test_every_released_row_has_a_successor(place):
    """If this fails, add the row's new name to generators/compile/renames.cpp."""
    lines = (line.split() for line in (HERE / "released_rows.txt").read_text().splitlines())
    names = [
        name for first, *rest in lines if first == place for name in rest if name not in RETIRED
    ]
    variant = "vulkan" if place == "vulkan" else "avx512"
    if not any(kernel.variant == variant for kernel in TREE.all_kernels):
        pytest.skip(f"{variant} is not built")

    def knobs(name):
        if name.endswith(("_grain", "_tiles")):
            return {"grain_bytes" if name.endswith("_grain") else "tile_bytes": 5000}
        return {"workgroup_size": 64} if place == "vulkan" else {"unroll": 3}

    assert len(names) > 60
    assert ignored_rows(saved(with_kernels({name: knobs(name) for name in names}, variant))) == []


def test_a_present_name_wins_over_a_former_one():
    kernels = {"rescale_f32": {"unroll": 3, "vector_bytes": 32}, "normalize_f32": {"unroll": 5}}
    found = TREE.read_profile(saved(with_kernels(kernels, ISA)), ISA)
    assert found == {"normalize_f32": {"unroll": 5, "vector_bytes": 32}}


def test_the_shipped_profiles_name_only_rows_that_exist():
    assert ignored_rows(*(ROOT / "schedules/profiles").glob("*.json")) == []
