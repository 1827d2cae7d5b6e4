"""The command line, and the measuring."""

import argparse
import json
import re
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

from .. import native
from ..model import Missing, Unsupported
from . import device, ncnn_peer, rows

Record = dict[str, Any]
REPEATS = 20  # In one submission, so that its fixed cost is about a fiftieth of the time.
ROUNDS = 5
SMALL_CALLS = 1000
SMALL_ELEMENTS = 1024
BATCH = 100


def median_seconds(contenders: dict[str, Callable[[], object]], calls: int) -> dict[str, float]:
    """Of one of the `calls` that each contender makes, in turns.

    An untimed run comes before each, since the GPU takes long to switch between CUDA and Vulkan.
    """
    samples: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(ROUNDS):
        for name, run in contenders.items():
            run()
            start = time.perf_counter()
            run()
            samples[name].append((time.perf_counter() - start) / calls)
    return {name: statistics.median(times) for name, times in samples.items()}


def repeated_in_torch(call: Callable[[], object]) -> Callable[[], None]:
    def run() -> None:
        for _ in range(REPEATS):
            call()
        if rows.PEER_DEVICE == "cuda":
            torch.cuda.synchronize()

    return run


def require_right(result: Any, work: rows.Work) -> None:
    if work.tolerance == 0:
        right = torch.equal(result.float(), work.expected.float())
    else:
        format_ = torch.finfo(result.dtype)
        relative, absolute = work.tolerance + format_.eps, format_.tiny * format_.eps
        right = torch.allclose(result.double(), work.expected.double(), relative, absolute)
    if not right:
        raise RuntimeError(f"{work.function} gave a wrong result")


def measure(row: rows.Row, size: int) -> Record:
    work = row.prepare(size)
    inputs = [None if t is None else device.Tensor(t, upload=True) for t in work.inputs]
    out, *others = (device.Tensor(t, upload=False) for t in (work.expected, *work.further_outputs))
    moved = sum(tensor.size for tensor in (*inputs, out, *others) if tensor)
    views = [tensor and tensor.view for tensor in (*inputs, out, *others)]
    buffers = [device.Buffer(moved // 2) for _ in range(2)]
    to, source = (torch.zeros(moved // 2, dtype=torch.uint8, device=rows.PEER_DEVICE) for _ in "ab")
    contenders: dict[str, Callable[[], object]] = {
        "Sylvite": device.recorded(REPEATS, work.function, *views, work.options),
        "Vulkan copy": device.recorded(REPEATS, "bench_vulkan_copy", *(b.handle for b in buffers)),
        "PyTorch copy": repeated_in_torch(lambda: to.copy_(source)),
        "PyTorch": repeated_in_torch(work.peer),
    }
    kernel = native.text("sylvite_last_kernel")
    seconds = median_seconds(contenders, REPEATS)
    require_right(out.fetch(), work)
    for other, expected in zip(others, work.further_outputs, strict=True):
        require_right(other.fetch(), replace(work, expected=expected, tolerance=0))
    seconds["copy"] = min(seconds["Vulkan copy"], seconds["PyTorch copy"])
    if row.name.startswith("image"):
        try:
            seconds["ncnn"] = ncnn_peer.seconds_a_layer(
                work.ncnn, work.inputs[0][0], work.expected[0]
            )
        except (Missing, Unsupported) as cause:
            print(f"{row.name}: no figure for ncnn: {cause!r}")

    speed = {name: value / seconds["Sylvite"] for name, value in seconds.items()}
    text = f"{moved / seconds['Sylvite'] / 1e9:6.0f} GB/s"
    text += "".join(f"  {speed[n]:5.2f}x {n}" for n in ("copy", "PyTorch", "ncnn") if n in speed)
    met = all(speed[name] >= ratio for name, ratio in row.targets.items())
    record = {"kernel": kernel, "bytes_moved": moved, "seconds": seconds}
    return {"row": row.name, "text": text, "met": met} | record


def measure_latency() -> Iterator[Record]:
    context, batch = device.context(), device.Batch()
    values = torch.rand(SMALL_ELEMENTS) + 1
    x = device.Tensor(values, upload=True)
    out = device.Tensor(torch.empty(BATCH, SMALL_ELEMENTS), upload=False)
    first = native.Tensor.from_buffer_copy(x.view)
    first.buffer = out.handle
    one = native.Call("sylvite_pow", context, x.view, x.view, first, None)

    def batched(step: int) -> Callable[[], None]:
        call = native.Call("bench_vulkan_batch", batch.handle, x.view, first, step, BATCH)
        return lambda: call(SMALL_CALLS // BATCH)

    contenders: dict[str, Callable[[], object]] = {
        "empty": native.Call("bench_vulkan_empty_submits", context, SMALL_CALLS),
        "one": lambda: one(SMALL_CALLS),
        "independent": batched(x.size),
        "dependent": batched(0),
    }
    seconds = median_seconds(contenders, SMALL_CALLS)
    if not torch.allclose(out.fetch(), values.pow(values).expand(BATCH, -1)):
        raise RuntimeError("the small operations gave a wrong result")
    ratio = seconds["one"] / seconds["empty"]
    text = f"{seconds['one'] * 1e6:6.1f} us, {ratio:.2f}x an empty submit and wait"
    yield {"row": "small/one", "text": text, "met": ratio <= 1.5, "seconds": seconds}
    for name in ("independent", "dependent"):
        text = f"{seconds[name] * 1e6:6.1f} us each"
        yield {"row": f"small/batch/{name}", "text": text, "met": seconds[name] <= 5e-6}


def measure_transfers(size: int) -> Iterator[Record]:
    sent = torch.randint(256, [size], dtype=torch.uint8)
    received = torch.zeros_like(sent)
    buffer = device.Buffer(size)
    seconds = median_seconds(
        {"upload": buffer.transfer("write", sent), "read-back": buffer.transfer("read", received)},
        1,
    )
    if not torch.equal(sent, received):
        raise RuntimeError("the bytes read back differ from those uploaded")
    for name, value in seconds.items():
        speed = size / value / 1e9
        yield {"row": f"transfer/{name}", "text": f"{speed:6.1f} GB/s", "met": speed >= 5}


def measure_all(filters: list[str], size: int) -> Iterator[Record]:
    def is_chosen(name: str) -> bool:
        return not filters or any(re.match(pattern, name) for pattern in filters)

    if is_chosen("small"):
        yield from measure_latency()
    if is_chosen("transfer"):
        yield from measure_transfers(size)
    yield from (measure(row, size) for row in rows.every_row() if is_chosen(row.name))


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench-vulkan")
    parser.add_argument("filters", nargs="*", metavar="REGEX", help="run the rows that start so")
    parser.add_argument("--mebibytes", type=int, default=256, help="of an input (default: 256)")
    parser.add_argument("--json", type=Path, metavar="FILE", help="write the results")
    arguments = parser.parse_args()
    records = []
    try:
        machine = f"{device.name()}; PyTorch {torch.__version__} on {rows.PEER_DEVICE}"
        print(machine)
        for record in measure_all(arguments.filters, arguments.mebibytes << 20):
            print(
                f"{record['row']:36}{record['text']}{'' if record['met'] else '  MISSED'}",
                flush=True,
            )
            records.append(record)
            if arguments.json:
                arguments.json.write_text(json.dumps({"machine": machine, "rows": records}))
    except (OSError, RuntimeError, re.error) as error:
        sys.exit(f"bench-vulkan: {error}")


if __name__ == "__main__":
    main()
