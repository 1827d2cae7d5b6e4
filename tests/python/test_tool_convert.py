"""`sylvite convert`, against ml_dtypes and the safetensors package."""

import json
import struct
import subprocess

import numpy as np
import pytest
from ml_dtypes import bfloat16
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

EVERY_HALF = np.arange(1 << 16, dtype=np.uint16)


@pytest.fixture
def convert(tool, tmp_path):
    def run(x, *options):
        np.save(tmp_path / "in.npy", x)
        tool("convert", tmp_path / "in.npy", "-o", tmp_path / "out.npy", *options)
        return np.load(tmp_path / "out.npy")

    return run


def weights(*shape, dtype=np.float32):
    return np.random.default_rng(2).standard_normal(shape, np.float32).astype(dtype)


def checkpoint(entries, data=b""):
    text = entries if isinstance(entries, bytes) else json.dumps(entries).encode()
    return struct.pack("<Q", len(text)) + text + data


def entry(dtype="F32", shape=(1,), offsets=(0, 4)):
    return {"dtype": dtype, "shape": shape, "data_offsets": offsets}


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", ["<f2", ">f2", "<f4", ">f4", "<f8", ">f8", bfloat16])
def test_npy_to_bf16(convert, dtype, order):
    x = np.asarray(weights(37, 5, dtype=dtype), order=order)
    out = convert(x, "--to", "bf16")
    assert out.tobytes() == x.astype(bfloat16).tobytes()
    assert (out.dtype, out.shape, out.flags[order]) == ("V2", x.shape, True)


def test_npy_of_several_blocks(convert):
    x = weights(1_200_001)
    assert convert(x, "--to", "bf16").tobytes() == x.astype(bfloat16).tobytes()


@pytest.mark.parametrize(
    "dtype", [np.dtype(bfloat16), np.dtype(bfloat16).newbyteorder(">"), np.dtype("V2")]
)
def test_every_bf16_widens(convert, dtype):
    x = (EVERY_HALF.byteswap() if dtype.byteorder == ">" else EVERY_HALF).view(dtype)
    out = convert(x, "--to", "f32")
    np.testing.assert_array_equal(out.view(np.uint32), EVERY_HALF.astype(np.uint32) << 16)


@pytest.mark.parametrize("x", [EVERY_HALF.view(np.float16), np.array([0.1, -1e-40, np.inf])])
def test_other_floats_to_f32(convert, x):
    out = convert(x, "--to", "f32")
    assert out.dtype == np.float32
    np.testing.assert_array_equal(out, x.astype(np.float32))
    np.testing.assert_array_equal(np.signbit(out), np.signbit(x))


def test_options(convert, tool, tmp_path):
    x = np.array([0x3F81FFFF, 0x00400000], np.uint32).view(np.float32)
    for options, bits in [
        ([], [0x3F82, 0x40]),
        (["--rounding", "truncate"], [0x3F81, 0x40]),
        (["--subnormals", "flush"], [0x3F82, 0]),
    ]:
        assert convert(x, "--to", "bf16", *options).view(np.uint16).tolist() == bits
    line = tool.fails("convert", "in.npy", "-o", "o.npy", "--to", "f32", "--rounding", "truncate")
    assert "need --to bf16" in line
    line = tool.fails("convert", "in.npy", "-o", "o.safetensors", "--to", "f32", cwd=tmp_path)
    assert "keeps the input's format" in line


def test_add(convert, tmp_path):
    x, addend = weights(6, 7), weights(7, 6).T
    np.save(tmp_path / "add.npy", addend)
    out = convert(x, "--to", "bf16", "--add", tmp_path / "add.npy")
    assert out.tobytes() == (x + addend).astype(bfloat16).tobytes()


@pytest.mark.parametrize(("name", "dtype"), [("bf16", bfloat16), ("f32", np.float32)])
def test_checkpoint_in_place(tool, tmp_path, name, dtype):
    floats = {
        "odd": weights(3),
        'läyer "1"/w': weights(33, 7, dtype=np.float16),
        "wide": weights(5, dtype=np.float64),
        "done": weights(9, dtype=bfloat16),
        "scalar": weights(),
        "empty": weights(0, 4),
    }
    others = {"ids": np.arange(5), "mask": np.array([True]), "steps": np.arange(3, dtype="i4")}
    metadata = {"format": "pt", "note": "zwölf\n"}
    path = tmp_path / "model.safetensors"
    save_file(floats | others, path, metadata)

    tool("convert", path, "-o", path, "--to", name)

    expected = {key: x.astype(dtype) for key, x in floats.items()} | others
    loaded = load_file(path)
    assert loaded.keys() == expected.keys()
    with safe_open(path, "numpy") as opened:
        assert opened.metadata() == metadata
    (length,) = struct.unpack_from("<Q", path.read_bytes())
    entries = json.loads(path.read_bytes()[8 : 8 + length])
    for key, x in expected.items():
        out = loaded[key]
        assert (out.dtype, out.shape, out.tobytes()) == (x.dtype, x.shape, x.tobytes())
        assert (8 + length + entries[key]["data_offsets"][0]) % x.itemsize == 0


def test_checkpoint_keeps_narrow_and_unknown_types(tool, tmp_path):
    entries = {"a": entry("F8_E4M3", [2], [0, 2]), "b": entry("F4", [6], [2, 5])}
    path = tmp_path / "model.safetensors"
    path.write_bytes(checkpoint({"__metadata__": None} | entries, b"12345"))
    tool("convert", path, "-o", path, "--to", "bf16")
    assert json.loads(path.read_bytes()[8:-5]) == entries
    assert path.read_bytes()[-5:] == b"12345"


def test_checkpoint_streams_in_bounded_memory(tool, tmp_path):
    size = 1 << 30
    path = tmp_path / "sparse.safetensors"
    with path.open("wb") as file:
        file.write(checkpoint({"w": entry("F32", [size // 4], [0, size])}))
        file.truncate(file.tell() + size)
    command = [tool.path, "convert", path, "-o", "/dev/stdout", "--to", "bf16"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        # Most of the way through, the tool is still alive and waits for this reader.
        for _ in range(500):
            assert len(process.stdout.read(1 << 20)) == 1 << 20
        with open(f"/proc/{process.pid}/status") as status:
            (peak_kib,) = (int(line.split()[1]) for line in status if line.startswith("VmHWM"))
        process.stdout.read()
    assert process.returncode == 0
    assert peak_kib < 64 << 10


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (b"", "byte 0: the file is empty"),
        (b"hello", "byte 0: neither a .npy nor a .safetensors"),
        (b"version https://git-lfs", "Git LFS pointer"),
        (b"PK\x03\x04" + bytes(20), "zip archive"),
        (struct.pack("<Q", 1 << 62) + b"{}", "byte 0: the header claims 4611686018427387904 bytes"),
        (checkpoint(b'{"a": oops}'), "byte 14: the header is not valid JSON"),
        (checkpoint(b'{"a": 1e999}'), "header: a number is too large"),
        (checkpoint(b" []"), "header: expected a JSON object"),
        (checkpoint(b'{"a":' + b"[" * 100000 + b"]" * 100000 + b"}"), "tensor 'a': dtype"),
        (checkpoint({"__metadata__": {"n": 1}}), "__metadata__: must map strings to strings"),
        (checkpoint({"a\nb": entry(shape=[-1])}, bytes(4)), "tensor 'a?b': shape"),
        (checkpoint({"a": entry(offsets=[4, 0])}, bytes(4)), "tensor 'a': data_offsets"),
        (checkpoint({"a": entry(shape=[1 << 40], offsets=[0, 1 << 42])}), "the file has only 0"),
        (checkpoint({"a": entry(shape=[2])}, bytes(4)), "its 4 bytes do not fit"),
        (checkpoint({"a": entry(shape=[(1 << 62) + 1])}, bytes(4)), "its 4 bytes do not fit"),
        (checkpoint({"a": entry(), "b": entry()}, bytes(4)), "tensor 'b': it overlaps"),
        (checkpoint({"a": entry(offsets=[4, 8])}, bytes(8)), "4 bytes belong to no tensor"),
        (checkpoint({"a": entry()}, bytes(7)), "3 bytes belong to no tensor"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_checkpoint(tool, tmp_path, contents, cause):
    path = tmp_path / "bad.safetensors"
    path.write_bytes(contents)
    line = tool.fails("convert", path, "-o", path, "--to", "bf16")
    assert line.startswith(f"sylvite: {path}: ")
    assert cause in line
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_bytes() == contents
