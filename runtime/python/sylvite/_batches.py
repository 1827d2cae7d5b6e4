"""Batches of Vulkan calls, and whether the memory that they write holds a result yet."""

import contextlib
import enum
import threading
from collections.abc import Iterator

from sylvite import _native


class State(enum.Enum):
    BLANK = enum.auto()  # Nothing has written it.
    PROMISED = enum.auto()  # Its first write is recorded in an open batch.
    ABANDONED = enum.auto()  # That write never ran.
    READY = enum.auto()


class _Recording(threading.local):
    """A thread's open batch. Each nested block starts a part, so that it can be dropped alone."""

    def __init__(self) -> None:
        self.parts: list[object] = []
        self.promised: dict[Storage, None] = {}  # In the order of their calls.

    def start_part(self) -> None:
        self.parts.append(_native.vulkan_create_batch())
        _native.vulkan_record_into(self.parts[-1])

    def close_after(self, parts: int, promised: int, outcome: State) -> None:
        while len(self.promised) > promised:
            self.promised.popitem()[0].state = outcome
        # A part takes further calls until it is submitted.
        _native.vulkan_record_into(self.parts[parts - 1] if parts else None)
        del self.parts[parts:]


_recording = _Recording()


class Storage:
    """Device memory, which an array shares with its views."""

    __slots__ = ("buffer", "state")

    def __init__(self, size: int) -> None:
        self.buffer = _native.vulkan_allocate(size)
        self.state = State.BLANK

    def mark_written(self) -> None:
        if not _recording.parts:
            self.state = State.READY
        elif self.state is not State.READY:
            self.state = State.PROMISED
            _recording.promised[self] = None

    def require_contents(self, name: str) -> None:
        if self.state is State.ABANDONED:
            raise RuntimeError(f"{name} was to be computed by a batch that raised and never ran")
        if self.state is State.PROMISED and self not in _recording.promised:
            raise RuntimeError(f"{name} is to be computed by a batch still open in another thread")


def is_batch_open() -> bool:
    return bool(_recording.parts)


@contextlib.contextmanager
def batch() -> Iterator[None]:
    """Record this thread's ``device="vulkan"`` calls, and run them together at the end.

    Their arrays must be on the device. A batch inside another runs with it. If a block raises, none
    of its calls runs, and reading an array that they were to make raises RuntimeError.
    """
    parts, promised = len(_recording.parts), len(_recording.promised)
    try:
        _recording.start_part()
        yield
        if parts == 0:
            _native.vulkan_run_batches(_recording.parts)
            _recording.close_after(0, 0, State.READY)
    except BaseException:
        _recording.close_after(parts, promised, State.ABANDONED)
        raise
