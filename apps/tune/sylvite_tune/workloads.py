"""The calls that are timed, in the notation of runner/workload.h."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from .errors import TuneError


@dataclass(frozen=True)
class Workload:
    operation: str
    type: str
    shape: str
    parameters: dict[str, str] = field(default_factory=dict)

    def __str__(self) -> str:
        settings = (f"{name}={value}" for name, value in self.parameters.items())
        return "/".join([self.operation, self.type, self.shape, *settings])

    @staticmethod
    def parse(text: str) -> "Workload":
        operation, element, shape, *settings = text.split("/")
        return Workload(operation, element, shape, dict(s.split("=", 1) for s in settings))


# Shapes of the benchmark's rows: for most kernels one that fits the cache and one that does not.
DEFAULTS = [
    Workload.parse(text)
    for text in """
        shuffle/f32/1x116x28x28/groups=2
        shuffle/f32/1x116x28x28/groups=2/layout=channels_last
        shuffle/u8/1x116x28x28/groups=2
        shuffle/u8/1x116x28x28/groups=2/layout=channels_last
        sqsum/f32/256x75x75/window=4
        sqsum/f32/256x75x75/window=2x2
        sqsum/f32/256x75x75/window=5/stride=1/lead=2
        normalize/f32/1x512x38x38/axis=1
        normalize/f32/1x512x38x38/axis=1/layout=channels_last
        normalize/f32/16384x128/axis=-1
        lrn/f32/1x96x55x55/size=5
        lrn/f32/1x96x55x55/size=5/layout=channels_last
        pow/f32/16384
        pow/f32/16384/exponent=2.2
        pow/f64/16384
        to_bf16/f32/16384
        to_bf16/f32/8388608
        add_to_bf16/f32/16384
        add_to_bf16/f32/8388608
        from_bf16/bf16/16384
        from_bf16/bf16/8388608
    """.split()  # noqa: SIM905
]
OPERATIONS = list(dict.fromkeys(workload.operation for workload in DEFAULTS))


def _word(option: str, text: str) -> str:
    """Lists may be written with commas. The result is safe in file names and in the shell."""
    word = text.strip("()[] ").replace(" ", "").replace(",", "x").lower()
    if not re.fullmatch(r"[a-z0-9_.+-]+", word):
        raise TuneError(f"{option} has {text!r}, but needs a name, a number or a list of numbers")
    return word


def choose(
    operations: Sequence[str],
    element: str | None,
    shape: str | None,
    layout: str | None,
    settings: Sequence[str],
) -> list[Workload]:
    """The default workloads of the operations, changed as the options say.

    A given shape names one call, which takes none of the defaults' parameters.
    """
    if (shape or settings) and len(operations) != 1:
        raise TuneError("--shape and --param need exactly one --op")
    parameters = {"layout": layout} if layout else {}
    for setting in settings:
        name, _, value = setting.partition("=")
        parameters[_word("--param", name)] = _word(f"--param {name}", value)
    chosen = [workload for workload in DEFAULTS if workload.operation in (operations or OPERATIONS)]
    if shape:
        chosen = [replace(chosen[0], shape=_word("--shape", shape), parameters={})]
    changed = (
        replace(
            workload,
            type=_word("--type", element or workload.type),
            parameters=workload.parameters | parameters,
        )
        for workload in chosen
    )
    return list({str(workload): workload for workload in changed}.values())
