"""Print the time of each Python function on a 2 x 4 tensor, which is nearly all fixed cost."""

import timeit
from typing import Any

import numpy as np
import torch

import sylvite

CALLS = {
    "shuffle": "sylvite.shuffle(x, groups=2, out=out)",
    "sqsum": "sylvite.sqsum(x, 4, out=sums)",
    "normalize": "sylvite.normalize(x, axis=1, out=out)",
    "rms_norm": "sylvite.rms_norm(x, values, out=out)",
    "lrn": "sylvite.lrn(x, 3, out=out)",
    "pow": "sylvite.pow(x, x, out=out)",
    "pow(x, 2.2)": "sylvite.pow(x, 2.2, out=out)",
    "to_bf16": "sylvite.to_bf16(x, out=narrow_out)",
    "from_bf16": "sylvite.from_bf16(narrow, out=out)",
    "coo_sort": "sylvite.coo_sort(indices, values)",
}


def operands(convert: Any, preallocate: bool) -> dict[str, Any]:
    x = convert(np.arange(1, 9, dtype=np.float32).reshape(2, 4))
    outputs = {"out": x + 0, "sums": sylvite.sqsum(x, 4), "narrow_out": sylvite.to_bf16(x)}
    return {
        "sylvite": sylvite,
        "x": x,
        "narrow": sylvite.to_bf16(x),
        "indices": convert(np.arange(8).reshape(4, 2)),
        "values": x[0] + 0,
        **(outputs if preallocate else dict.fromkeys(outputs)),
    }


def nanoseconds(statement: str, names: dict[str, Any]) -> float:
    """The best of many short batches, since other processes only ever add time."""
    return min(timeit.repeat(statement, globals=names, number=100, repeat=200)) * 1e7


def main() -> None:
    columns = {
        "NumPy, out=": operands(np.asarray, True),
        "NumPy": operands(np.asarray, False),
        "torch, out=": operands(torch.from_numpy, True),
        "torch": operands(torch.from_numpy, False),
    }
    print(f"{'ns':12}", *(f"{title:>12}" for title in columns))
    for name, call in CALLS.items():
        print(f"{name:12}", *(f"{nanoseconds(call, names):12.0f}" for names in columns.values()))


if __name__ == "__main__":
    main()
