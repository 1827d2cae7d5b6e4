"""ncnn's Vulkan layers. Its Python package runs them only inside a net, from and to the host. So a
net enlarges a small image on the device, runs a chain of one layer and pools the result, and the
layer's time is what each further link adds."""

import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

from .. import peers
from ..model import Unsupported

CHAIN = 101
CORNER = 8


def _run(layers: list[str], image: Any) -> tuple[float, Any]:
    """The best time of a net of these layers, each a type and its parameters, and its result."""
    ncnn = peers.module("ncnn")
    if ncnn.get_gpu_count() == 0:
        raise Unsupported("it finds no device")
    lines = ["7767517", f"{len(layers) + 1} {len(layers) + 1}", "Input input 0 1 b0"]
    lines += [text.replace(" ", f" l{i} 1 1 b{i} b{i + 1} ", 1) for i, text in enumerate(layers)]
    net = ncnn.Net()
    net.opt.use_vulkan_compute = True
    for narrowing in (name for name in dir(net.opt) if name.startswith(("use_fp16", "use_bf16"))):
        setattr(net.opt, narrowing, False)
    net.set_vulkan_device(ncnn.get_default_gpu_index())
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "param").write_text("\n".join(lines) + "\n")
        np.ones(len(layers), np.float32).tofile(Path(folder, "model"))  # Normalize's scales.
        if net.load_param(f"{folder}/param") or net.load_model(f"{folder}/model"):
            raise Unsupported("the net does not load")
    # Without an allocator of its own, each run would allocate the device's memory anew.
    allocator = ncnn.VkBlobAllocator(net.vulkan_device())
    net.opt.blob_vkallocator = net.opt.workspace_vkallocator = allocator
    best, result = float("inf"), None
    for _ in range(4):
        with net.create_extractor() as extractor:
            start = time.perf_counter()
            extractor.input("b0", ncnn.Mat(image))
            status, output = extractor.extract(f"b{len(layers)}")
            best = min(best, time.perf_counter() - start)
            if status:
                raise Unsupported(f"it fails with status {status}")
            result = np.array(output)
    return best, result


def seconds_a_layer(layer: str, image: Any, expected: Any) -> float:
    """`layer` treats each pixel on its own, so it is checked on a corner of the image."""
    corner = image[:, :CORNER, :CORNER].contiguous().cpu().numpy()
    wanted = expected[:, :CORNER, :CORNER].cpu().numpy()
    if (error := np.max(np.abs(_run([layer], corner)[1] - wanted))) > 1e-4:
        raise Unsupported(f"its result is off by {error:.2g}")
    enlarge = f"Interp 0=1 3={image.shape[1]} 4={image.shape[2]}"
    short, long = (_run([enlarge, *[layer] * n, "Pooling 0=0 4=1"], corner)[0] for n in (1, CHAIN))
    return (long - short) / (CHAIN - 1)
