"""The tool on a model's folder in the page cache, beside a script with safetensors and PyTorch."""

import functools
import json
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from .. import data, native, peers
from ..data import Array
from ..model import Row, Runner, Setup, Target, Work

SHARDS = [f"model-{number:05}-of-00004.safetensors" for number in range(1, 5)]
TENSORS_IN_SHARD = 8
SHAPE = (4096, 4096)


def _write_model(folder: Path, weight: Array) -> None:
    places: dict[str, str] = {}
    for index, shard in enumerate(SHARDS):
        names = [f"layers.{index}.{number}.weight" for number in range(TENSORS_IN_SHARD)]
        peers.module("safetensors.numpy").save_file(dict.fromkeys(names, weight), folder / shard)
        places |= dict.fromkeys(names, shard)
    contents = {"metadata": {"total_size": weight.nbytes * len(places)}, "weight_map": places}
    (folder / "model.safetensors.index.json").write_text(json.dumps(contents))
    (folder / "config.json").write_text(json.dumps({"torch_dtype": "float32"}))


def _prepare() -> Work:
    room = tempfile.TemporaryDirectory()  # It lives as long as the contenders.
    source, target = Path(room.name, "in"), Path(room.name, "out")
    source.mkdir()
    weight = data.random(SHAPE, data.DTYPES["f32"])
    _write_model(source, weight)
    expected = data.bits(weight.astype(data.BF16))
    files = peers.module("safetensors.torch")

    def last_tensor() -> Array:
        return np.asarray(peers.from_torch(files.load_file(target / SHARDS[-1]).popitem()[1]))

    def clear() -> None:
        shutil.rmtree(Path(room.name, "out"), ignore_errors=True)

    def tool(setup: Setup) -> Runner:
        command = [str(native.build_directory() / "bin/sylvite"), "convert", str(source)]
        command += ["-o", str(target), "--to", "bf16", "--threads", str(setup.threads)]
        call = functools.partial(subprocess.run, command, check=True, capture_output=True)
        return Runner(peers.python(call).repeat, last_tensor, clear)

    def script() -> None:
        target.mkdir()
        for shard in SHARDS:
            tensors = files.load_file(source / shard)
            files.save_file({name: t.bfloat16() for name, t in tensors.items()}, target / shard)

    return Work(
        elements=weight.size * TENSORS_IN_SHARD * len(SHARDS),
        bytes_moved=0,
        sylvite=tool,
        peers={"PyTorch": lambda _: Runner(peers.python(script).repeat, last_tensor, clear)},
        error=lambda got: float(np.count_nonzero(data.bits(got) != expected)),
    )


def rows() -> Iterator[Row]:
    yield Row("convert/folder/2GiB", _prepare, [Target("PyTorch", 2)])
