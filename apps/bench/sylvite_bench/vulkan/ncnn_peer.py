"""ncnn's Vulkan layers. Its Python package runs them only inside a net, from and to the host, so
a layer's time is what each further layer adds to a long chain."""

import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

from .. import peers
from ..model import Unsupported

CHAIN = 201


def _run_chain(layer: str, length: int, image: Any) -> tuple[float, Any]:
    ncnn = peers.module("ncnn")
    if ncnn.get_gpu_count() == 0:
        raise Unsupported
    kind, parameters = layer.split(" ", 1)
    lines = ["7767517", f"{length + 1} {length + 1}", "Input input 0 1 b0"]
    lines += [f"{kind} layer{i} 1 1 b{i} b{i + 1} {parameters}" for i in range(length)]
    net = ncnn.Net()
    net.opt.use_vulkan_compute = True
    for narrowing in ("fp16_packed", "fp16_storage", "fp16_arithmetic"):
        setattr(net.opt, f"use_{narrowing}", False)
    net.set_vulkan_device(ncnn.get_default_gpu_index())
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "param").write_text("\n".join(lines) + "\n")
        np.ones(length, np.float32).tofile(Path(folder, "model"))  # Normalize's scales.
        if net.load_param(f"{folder}/param") or net.load_model(f"{folder}/model"):
            raise Unsupported
    best, result = float("inf"), None
    for _ in range(3):
        with net.create_extractor() as extractor:
            start = time.perf_counter()
            extractor.input("b0", ncnn.Mat(image))
            status, result = extractor.extract(f"b{length}")
            best = min(best, time.perf_counter() - start)
        if status:
            raise Unsupported
    return best, np.array(result)


def seconds_a_layer(layer: str, image: Any, expected: Any) -> float:
    shortest, result = _run_chain(layer, 1, image)
    if not np.allclose(result, expected, rtol=1e-3, atol=1e-6):
        raise Unsupported
    return (_run_chain(layer, CHAIN, image)[0] - shortest) / (CHAIN - 1)
