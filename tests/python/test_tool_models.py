"""`sylvite convert` on models' folders, against ml_dtypes and a reader of the format's own."""

import fnmatch
import json
import os
import resource
import signal
import struct
import subprocess
import time

import numpy as np
import pytest
from ml_dtypes import bfloat16, float8_e4m3fn

TYPES = {
    "F64": np.float64,
    "F32": np.float32,
    "F16": np.float16,
    "BF16": bfloat16,
    "F8_E4M3": float8_e4m3fn,
    "I32": np.int32,
    "U8": np.uint8,
}
INDEX = "model.safetensors.index.json"
SHARDS = ["model-00001-of-00002.safetensors", "model-00002-of-00002.safetensors"]
UP = "model.layers.0.mlp.up_proj.weight"
DOWN = "model.layers.0.mlp.down_proj.weight"
BIAS = "model.layers.0.mlp.gate.bias"


def weights(*shape, dtype=np.float32):
    return np.random.default_rng(shape).standard_normal(shape, np.float32).astype(dtype)


def header(entries):
    text = json.dumps(entries).encode()
    return struct.pack("<Q", len(text)) + text


def save(path, tensors):
    names = {np.dtype(dtype): name for name, dtype in TYPES.items()}
    entries, end = {"__metadata__": {"format": "pt"}}, 0
    for name, x in tensors.items():
        start, end = end, end + x.nbytes
        entries[name] = {"dtype": names[x.dtype], "shape": x.shape, "data_offsets": [start, end]}
    path.write_bytes(header(entries) + b"".join(x.tobytes() for x in tensors.values()))


def load(path):
    data = path.read_bytes()
    start = 8 + struct.unpack_from("<Q", data)[0]
    entries = json.loads(data[8:start])
    assert entries.pop("__metadata__") == {"format": "pt"}
    return {
        name: np.frombuffer(
            data[start:][slice(*entry["data_offsets"])], TYPES[entry["dtype"]]
        ).reshape(entry["shape"])
        for name, entry in entries.items()
    }


def save_model(folder, shards, **config):
    folder.mkdir(exist_ok=True)
    (folder / "config.json").write_text(json.dumps({"torch_dtype": "float32"} | config))
    if len(shards) == 1:
        save(folder / "model.safetensors", shards[0])
        return
    for file, tensors in zip(SHARDS, shards, strict=True):
        save(folder / file, tensors)
    places = {name: file for file, tensors in zip(SHARDS, shards, strict=True) for name in tensors}
    index = {"metadata": {"total_size": 1, "total_parameters": 7}, "weight_map": places}
    (folder / INDEX).write_text(json.dumps(index))


def load_model(folder):
    """The tensors and the config, once the index is found to agree with the shards."""
    shards = {path.name: load(path) for path in folder.glob("model*.safetensors")}
    tensors = {name: x for shard in shards.values() for name, x in shard.items()}
    if len(shards) > 1:
        assert json.loads((folder / INDEX).read_text()) == {
            "metadata": {
                "total_size": sum(x.nbytes for x in tensors.values()),
                "total_parameters": 7,
            },
            "weight_map": {name: file for file, shard in shards.items() for name in shard},
        }
    return tensors, json.loads((folder / "config.json").read_text())


def assert_same(tensors, expected):
    assert tensors.keys() == expected.keys()
    for name, x in expected.items():
        out = tensors[name]
        assert (name, out.dtype, out.shape) == (name, x.dtype, x.shape)
        assert out.tobytes() == x.tobytes(), name


def spread(scales, shape, block=(128, 128)):
    wide = scales.astype(np.float32).repeat(block[0], -2).repeat(block[1], -1)
    return wide[..., : shape[-2], : shape[-1]]


@pytest.fixture
def tensors():
    return {
        "model.embed_tokens.weight": weights(50, 130),
        UP: weights(300, 130),
        "model.layers.0.mlp.gate.weight": weights(4, 130),
        BIAS: np.array([7.0, 7.01], np.float32),
        DOWN: weights(130, 301, dtype=np.float16),
        "model.norm.weight": weights(130),
        "lm_head.weight": weights(50, 131),
        "steps": np.arange(3, dtype=np.int32),
    }


@pytest.fixture
def model(tmp_path, tensors):
    items = list(tensors.items())
    save_model(tmp_path / "in", [dict(items[:4]), dict(items[4:])])
    return tmp_path / "in"


@pytest.fixture
def convert(tool, tmp_path):
    def run(*options, source="in", to="out"):
        run.printed = tool("convert", source, "-o", to, *options, cwd=tmp_path)
        return load_model(tmp_path / to)

    return run


@pytest.fixture
def refused(tool, tmp_path):
    """Returns the message, once nothing is found to be left behind."""

    def run(*options, to="out", **settings):
        before = sorted(tmp_path.iterdir())
        line = tool.fails("convert", "in", "-o", to, *options, cwd=tmp_path, **settings)
        assert sorted(tmp_path.iterdir()) == before
        return line

    return run


@pytest.mark.parametrize("sharded", [False, True])
@pytest.mark.parametrize(("name", "dtype"), [("bf16", bfloat16), ("f16", np.float16)])
def test_a_folder_comes_out_whole(convert, tmp_path, tensors, sharded, name, dtype):
    items = list(tensors.items())
    folder = tmp_path / "in"
    parts = {"text_config": {"dtype": "float32"}, "limit": [0.0, float("inf")], "note": 'NaN "'}
    save_model(folder, [dict(items[:3]), dict(items[3:])] if sharded else [tensors], **parts)
    (tmp_path / "blob").write_text("words")
    (folder / "extra/deep").mkdir(parents=True)
    (folder / "extra/deep/vocab.txt").symlink_to(tmp_path / "blob")
    (folder / "pytorch_model.bin").write_text("old")
    (folder / ".git").mkdir()

    out, config = convert("--to", name, "--keep", "*bias")

    kept = (BIAS, "steps")
    assert_same(out, {k: x if k in kept else x.astype(dtype) for k, x in tensors.items()})
    spelled = np.dtype(dtype).name
    assert config == parts | {"torch_dtype": spelled, "text_config": {"dtype": spelled}}
    copy = tmp_path / "out/extra/deep/vocab.txt"
    assert copy.read_text() == "words" and not copy.is_symlink()
    assert not (tmp_path / "out/.git").exists()
    assert (tmp_path / "out").stat().st_mode == folder.stat().st_mode
    assert " kB -> " in convert.printed and UP in convert.printed
    assert "pytorch_model.bin was copied" in convert.printed


@pytest.mark.parametrize("glob", ["*.[du]*_proj.*", "model.????.weight", "*[!t]", "*a*a*s"])
def test_keep_follows_the_shell(convert, model, tensors, glob):
    out, _ = convert("--keep", glob, "--to", "bf16", "--keep", "steps")
    kept = {name for name, x in out.items() if x.dtype != bfloat16}
    assert kept == {"steps", *fnmatch.filter(tensors, glob)}


def test_scales_are_never_rounded(convert, tmp_path):
    scale = np.array([[1.001]], np.float32)
    quantised = {
        "a.weight": weights(4, 4, dtype=float8_e4m3fn),
        "b.qweight": np.ones((4, 4), np.int32),
        "c.weight": np.ones((4, 1), np.uint8),
    }
    names = ["a.weight_scale_inv", "a.input_scale", "b.scales", "c.weight.absmax", "z.weight_scale"]
    scales = dict.fromkeys(names, scale)
    others = dict.fromkeys(["logit_scale", "a.bias", "norm.scale"], scale)
    save_model(tmp_path / "in", [quantised, scales | others])
    out, _ = convert("--to", "bf16")
    assert_same(out, quantised | scales | dict.fromkeys(others, scale.astype(bfloat16)))


def test_fp8_and_back(convert, model, tensors):
    out, config = convert("--to", "fp8")
    assert "2 matrices end in partial blocks" in convert.printed
    restored = {k: x if k == "steps" else x.astype(np.float32) for k, x in tensors.items()}
    for name in (UP, DOWN):
        x, data, scales = restored[name], out.pop(name), out.pop(name + "_scale_inv")
        largest = np.abs(x)
        for axis in (0, 1):
            largest = np.maximum.reduceat(largest, np.arange(0, x.shape[axis], 128), axis)
        np.testing.assert_array_equal(scales, largest / np.float32(448), strict=True)
        assert data.dtype == float8_e4m3fn
        quotient = x.astype(np.float64) / spread(scales, x.shape)
        low, high = ((quotient * (1 + e)).astype(float8_e4m3fn) for e in (-(2**-22), 2**-22))
        assert ((data == low) | (data == high)).all()
        restored[name] = data.astype(np.float32) * spread(scales, x.shape)
    assert_same(out, {name: x for name, x in tensors.items() if name not in (UP, DOWN)})
    assert config["quantization_config"] == {
        "quant_method": "fp8",
        "fmt": "e4m3",
        "activation_scheme": "dynamic",
        "weight_block_size": [128, 128],
        "modules_to_not_convert": ["lm_head", "model.embed_tokens", "model.layers.0.mlp.gate"],
    }

    out, config = convert("--to", "f32", "--dequantize", source="out", to="back")
    assert_same(out, restored)
    assert config == {"torch_dtype": "float32"}

    out, config = convert("--to", "f32", "--dequantize", "--keep", UP, source="out", to="part")
    assert out[UP].dtype == float8_e4m3fn and UP + "_scale_inv" in out
    assert DOWN[:-7] in config["quantization_config"]["modules_to_not_convert"]


def test_a_wide_matrix_is_cut_into_tiles(convert, tmp_path):
    x = np.zeros((130, 12000), np.float32)
    x[:, ::97] = np.arange(124) + 1
    x[128:] *= 3
    save_model(tmp_path / "in", [{UP: x}])
    out, _ = convert("--to", "fp8")
    product = out[UP].astype(np.float32) * spread(out[UP + "_scale_inv"], x.shape)
    np.testing.assert_allclose(product, x, rtol=2**-4)
    assert_same(convert("--to", "f32", "--dequantize", source="out", to="back")[0], {UP: product})


@pytest.mark.parametrize(
    ("shape", "block", "grid"),
    [((300, 130), [128, 128], (3, 2)), ((2, 70, 40), [64, 16], (2, 2, 3)), ((200, 9), None, ())],
)
def test_a_scale_may_lie_in_another_shard(convert, tmp_path, shape, block, grid):
    data = weights(*shape, dtype=float8_e4m3fn)
    scales = weights(*grid, dtype=bfloat16)
    method = {"quant_method": "fp8", "weight_block_size": block}
    shards = [{UP + "_scale_inv": scales, BIAS: weights(2)}, {UP: data}]
    save_model(tmp_path / "in", shards, quantization_config=method)
    out, config = convert("--to", "bf16", "--dequantize")
    product = data.astype(np.float32) * (spread(scales, shape, block) if block else float(scales))
    assert_same(out, {UP: product.astype(bfloat16), BIAS: weights(2, dtype=bfloat16)})
    assert config == {"torch_dtype": "bfloat16"}


@pytest.mark.parametrize("place", ["report.json", "out/report.json"])
def test_report(convert, refused, tmp_path, place):
    plain = weights(300_000)
    edges = np.array([65519, 65520, -1e6, 1e-8, 0, np.nan, 1.0001], np.float32)
    save_model(tmp_path / "in", [{"plain": plain, "edges": edges, "wide": np.array([1e-300])}])
    assert "tensor 'edges': a finite value is too large" in refused("--to=f16", "--report", place)

    out, _ = convert("--to", "f16", "--saturate", "--report", place)

    np.testing.assert_array_equal(out["edges"], [65504, 65504, -65504, 0, 0, np.nan, 1])
    report = json.loads((tmp_path / place).read_text())
    assert report["output_bytes"] == (tmp_path / "out/model.safetensors").stat().st_size
    for name, x, counts in [("plain", plain, None), ("edges", edges, (2, 1))]:
        entry = report["tensors"][name]
        errors = np.abs(out[name].astype(np.float64) - x)[np.isfinite(x)]
        assert entry["max_error"] == errors.max()
        assert entry["rms_error"] == pytest.approx(np.sqrt(np.mean(errors**2)), rel=1e-5)
        expected = counts or (0, np.sum((out[name] == 0) & (x != 0)))
        assert (entry["overflows"], entry["underflows"]) == expected
    assert report["tensors"]["wide"]["underflows"] == 1
    assert convert.printed.splitlines()[2].endswith("  edges")


def test_stochastic_rounding_ignores_shards_and_threads(convert, tmp_path):
    x = np.full(200_000, 1 + 2**-9, np.float32)
    save_model(tmp_path / "in", [{"b": x}, {"a": x}])
    save_model(tmp_path / "one", [{"a": x, "b": x}])
    options = ("--to", "bf16", "--rounding", "stochastic", "--seed", 2**64 - 1)
    out, _ = convert(*options)
    assert_same(convert(*options, "--threads", 1, source="one", to="other")[0], out)
    assert np.mean(out["a"] != 1) == pytest.approx(0.25, abs=0.005)
    assert np.mean(out["a"] != out["b"]) == pytest.approx(0.375, abs=0.005)


def edit_index(folder, name, file):
    index = json.loads((folder / INDEX).read_text())
    index["weight_map"][name] = file
    (folder / INDEX).write_text(json.dumps(index))


def write_config(folder, text):
    (folder / "config.json").write_bytes(text)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda m: (m / SHARDS[1]).unlink(), f"the shard '{SHARDS[1]}' is missing"),
        (lambda m: os.truncate(m / SHARDS[1], 5000), "but the file has only"),
        (lambda m: (m / SHARDS[1]).write_text("version https://git-lfs"), "Git LFS pointer"),
        (lambda m: (m / INDEX).unlink(), "no model.safetensors.index.json"),
        (lambda m: edit_index(m, UP, "../in/" + SHARDS[0]), "lies outside the folder"),
        (lambda m: edit_index(m, UP, str(m / SHARDS[0])), "lies outside the folder"),
        (lambda m: edit_index(m, UP, SHARDS[1]), f"'{UP}': it is not in"),
        (lambda m: edit_index(m, UP, [1]), "weight_map: must map"),
        (lambda m: save(m / SHARDS[1], {UP: weights(1)}), "it is also in"),
        (lambda m: save(m / "model.safetensors", {}), "both model.safetensors and shards"),
        (lambda m: write_config(m, b'{\n"a": 1,}'), "not valid JSON: parse error at line 2"),
        (lambda m: write_config(m, "{}".encode("utf-16")), "save it as UTF-8"),
        (lambda m: write_config(m, b'{"a":' * 9999), "nests more than 100"),
        (lambda m: (m / "gone").symlink_to("nowhere"), "a file that is missing"),
        (lambda m: (m / "loop").symlink_to("."), "a folder that holds it"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_folder_is_refused(refused, model, spoil, cause):
    spoil(model)
    assert cause in refused("--to", "bf16")


def test_what_would_ruin_a_model_is_refused(refused, tmp_path):
    data = weights(200, 4, dtype=float8_e4m3fn)
    back = ("--to", "bf16", "--dequantize")
    gptq = {"quantization_config": {"quant_method": "gptq"}}
    for shard, config, options, cause in [
        ({UP: weights(2, 2)}, {}, ("--to", "f16", "--keep", "weight"), "'weight' matches no"),
        ({UP: np.array([[1, np.inf]])}, {}, ("--to", "fp8"), "its whole block into NaN"),
        ({BIAS: weights(2)}, {}, ("--to", "fp8"), "no matrix of a linear layer"),
        ({UP: weights(2, 2)}, gptq, ("--to", "fp8"), "already quantised (gptq)"),
        ({UP: weights(2, 2)}, gptq, back, "quantised with gptq"),
        ({UP: data}, {}, back, f"finds no '{UP}_scale_inv'"),
        ({UP: data, UP + "_scale_inv": weights(1, 1)}, {}, back, "need (2, 1)"),
    ]:
        save_model(tmp_path / "in", [shard], **config)
        assert cause in refused(*options)


def test_the_place_of_the_output(convert, refused, model, tmp_path):
    assert "exists and is not empty" in refused("--to", "bf16", to="in")
    assert "is not a folder" in refused("--to", "bf16", to="in/config.json")
    assert "cannot write" in refused("--to", "bf16", to="no/such")
    assert "cannot write" in refused("--to", "bf16", "--report", "no/such.json")
    (model / "bf16").mkdir(mode=0o750)
    convert("--to", "bf16", to="in/bf16/")
    assert (model / "bf16").stat().st_mode & 0o777 == 0o750
    assert len(list((model / "bf16").iterdir())) == 4


def test_a_full_disk_leaves_nothing(refused, model):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    assert f"out/{SHARDS[0]}: cannot write" in refused("--to", "bf16", preexec_fn=limit)


def test_memory_is_bounded_and_an_interrupt_leaves_nothing(tool, tmp_path):
    shape, size = [4096, 1 << 18], 1 << 32
    save_model(tmp_path / "in", [{}])
    with (tmp_path / "in/model.safetensors").open("wb") as file:
        file.write(header({UP: {"dtype": "F32", "shape": shape, "data_offsets": [0, size]}}))
        file.truncate(file.tell() + size)
    command = [tool.path, "convert", "in", "-o", "out", "--to", "fp8", "--report", "r.json"]
    with subprocess.Popen([*command, "--threads", "64"], cwd=tmp_path) as process:
        while not any(p.stat().st_size > 1 << 25 for p in tmp_path.glob(".sylvite-*/model*")):
            assert process.poll() is None
            time.sleep(0.005)
        with open(f"/proc/{process.pid}/status") as status:
            (peak_kib,) = (int(line.split()[1]) for line in status if line.startswith("VmHWM"))
        process.send_signal(signal.SIGINT)
    assert process.returncode == -signal.SIGINT
    assert [path.name for path in tmp_path.iterdir()] == ["in"]
    assert peak_kib < 64 << 10
