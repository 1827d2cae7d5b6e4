"""Calls every operation of the package that it finds, and prints a hash of each result."""

import hashlib

import ml_dtypes
import numpy as np

import sylvite

# Exact, so that no version of NumPy can make them otherwise.
numbers = np.arange(2 * 8 * 4 * 32).reshape(2, 8, 4, 32) * 7919 % 1009
x = (numbers + 1).astype(np.float32) / 256
y = x[::-1] - 2
weight = x[0, 0, 0]
small = (numbers % 7 - 3).astype(np.int32)


def entries():
    return numbers.reshape(-1, 2) % 13, x.ravel()[::2].copy()


def sorted_entries():
    indices, values = entries()
    sylvite.coo_sort(indices, values, stable=True)
    return indices, values


ARGUMENTS = {
    "add_rms_norm": lambda f: f(x, y, weight),
    "concat_shuffle": lambda f: f([x, y]),
    "convert": lambda f: f(y, ml_dtypes.float8_e4m3fn, rounding="stochastic", seed=1),
    "coo_argsort": lambda f: f(entries()[0]),
    "coo_coalesce": lambda f: f(*entries()),
    "coo_is_sorted": lambda f: (f(entries()[0]), f(sorted_entries()[0])),
    "coo_row_pointers": lambda f: f(sorted_entries()[0], 13),
    "coo_sort": lambda _: sorted_entries(),
    "coo_to_csr": lambda f: f(*entries(), (13, 13)),
    "coo_unique": lambda f: f(entries()[0], return_counts=True),
    "dequantize": lambda f: f(*sylvite.quantize(y, "mxfp4"), "mxfp4"),
    "from_bf16": lambda f: f(sylvite.to_bf16(y)),
    "lrn": lambda f: f(y, 5),
    "lrn_backward": lambda f: f(x, y, 5),
    "normalize": lambda f: f(y, axis=1),
    "normalize_backward": lambda f: f(x, y, axis=1),
    "pixel_shuffle": lambda f: f(x, 2),
    "pixel_unshuffle": lambda f: f(x, 2),
    "pow": lambda f: (f(x, y), f(x.astype(np.float64), 2.2, accuracy="high")),
    "pown": lambda f: f(x, small),
    "powr": lambda f: f(x, y),
    "quantize": lambda f: f(y, "mxfp8"),
    "rms_norm": lambda f: f(y.astype(np.float16), weight),
    "rms_norm_backward": lambda f: f(x, y, weight),
    "rootn": lambda f: f(x, small | 1),
    "shuffle": lambda f: f(x, groups=2),
    "sqsum": lambda f: f(y, (2, 2)),
    "to_bf16": lambda f: f(x, add=y),
}
NOT_OPERATIONS = {"info", "load", "set_num_threads", "vulkan"}

assert sylvite.sqsum(np.array([1, 2, 2, 4], np.float32), 2).tolist() == [5, 20]
for name in sorted(set(filter(str.islower, sylvite.__all__)) - NOT_OPERATIONS):
    result = ARGUMENTS[name](getattr(sylvite, name))
    parts = result if isinstance(result, tuple) else (result,)
    print(name, hashlib.sha1(b"".join(np.asarray(part).tobytes() for part in parts)).hexdigest())
