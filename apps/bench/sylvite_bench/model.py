"""What a module under rows/ describes: rows, their contenders and their targets."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

SYLVITE = "Sylvite"
ONE_THREAD = "Sylvite on one thread"
BASELINE = "Sylvite on plain inputs"
IN_PLACE = "Sylvite in place"
OTHER_BUILD = "other build"
# The first word of contenders that do a fused operation's work with Sylvite, in two calls.
TWO_STEPS = "two-steps"
COPY = "copy"
FASTEST_PEER = "fastest peer"
# As a Target, the most that Sylvite may allocate, as a share of Work.input_bytes.
EXTRA_MEMORY = "extra memory"

# A row that moves this much counts as larger than the cache.
CACHE_BYTES = 32 << 20


class Missing(Exception):
    """The contender is not installed."""


class Unsupported(Exception):
    """The contender is installed, but cannot do this row."""


@dataclass(frozen=True)
class Setup:
    """What a contender is built for. OpenMP and PyTorch already have this thread count."""

    threads: int
    context: int  # A sylvite_context with that many threads.


@dataclass(frozen=True)
class Runner:
    """A contender that is ready to be timed."""

    repeat: Callable[[int], object]  # Does the work that many times.
    result: Callable[[], Any] | None = None  # The output, unless that is Work.out.
    reset: Callable[[], object] | None = None  # Untimed, before each call of in-place work.
    in_place: bool = False  # Of a peer: it is compared with Work.in_place, if there is one.


Contender = Callable[[Setup], Runner]


@dataclass(frozen=True)
class Work:
    """A row's data, and the ways of computing it."""

    elements: int
    bytes_moved: int  # What must be read and written. 0 leaves out the copy.
    sylvite: Contender
    peers: dict[str, Contender]  # By the peer's name, and after a space any variant of it.
    error: Callable[[Any], float]  # Of an output, against an independent reference.
    tolerance: float = 0  # Sylvite's; more fails the run.
    peer_tolerance: float = 0  # A peer with more is reported as wrong, and not timed.
    out: Any = None  # The array that contenders share. It is overwritten before each check.
    baseline: Contender | None = None  # Timed as BASELINE. Its inputs differ, so it is unchecked.
    in_place: Contender | None = None  # Timed as IN_PLACE.
    input_bytes: int = 0  # If given, the memory that Sylvite allocates is measured against it.


@dataclass(frozen=True)
class Target:
    """Sylvite's speed should be at least `ratio` times that of `against`."""

    against: str  # COPY, FASTEST_PEER, or a peer's name, which covers its variants.
    ratio: float
    threads: int | None = None  # The one thread count that it applies to.


def within_copy(factor: float, threads: int | None = None) -> Target:
    return Target(COPY, 1 / factor, threads)


NO_PEER_IS_FASTER = Target(FASTEST_PEER, 0.97)


def streaming_targets(bytes_moved: int, in_cache: float = 2) -> list[Target]:
    """The targets of an operation that only moves bytes."""
    large = bytes_moved >= CACHE_BYTES
    return [NO_PEER_IS_FASTER, within_copy(1.25) if large else within_copy(in_cache, threads=1)]


def norm_targets(bytes_moved: int, kind: str) -> list[Target]:
    in_cache = within_copy(1.6 if kind == "f32" else 2, threads=1)
    beside_copy = within_copy(1.2) if bytes_moved >= CACHE_BYTES else in_cache
    return [NO_PEER_IS_FASTER, Target(FASTEST_PEER, 1.1, threads=1), beside_copy]


@dataclass(frozen=True)
class Row:
    name: str  # The operation, then its parameters, separated by slashes.
    prepare: Callable[[], Work]  # Called only if the row is chosen, in a process of its own.
    targets: list[Target] = field(default_factory=list)
