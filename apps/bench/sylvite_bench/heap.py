"""How much memory a call allocates."""

import ctypes
import threading
import time
from collections.abc import Callable


class _MallocInfo(ctypes.Structure):
    """glibc's mallinfo2, whose totals cover every thread."""

    _fields_ = (
        ("before", ctypes.c_size_t * 4),
        ("mapped", ctypes.c_size_t),
        ("between", ctypes.c_size_t * 2),
        ("allocated", ctypes.c_size_t),
        ("after", ctypes.c_size_t * 2),
    )


def peak_growth(call: Callable[[], object]) -> int:
    """The most by which the heap in use grew during a C call, looking several times a millisecond.

    The resident size would not do, because the benchmark's allocator keeps freed pages.
    """
    read = ctypes.CDLL(None).mallinfo2
    read.restype = _MallocInfo

    def in_use() -> int:
        info = read()
        return int(info.mapped + info.allocated)

    caller = threading.Thread(target=call)
    before = peak = in_use()
    caller.start()
    while caller.is_alive():
        peak = max(peak, in_use())
        time.sleep(0.0001)
    return peak - before
