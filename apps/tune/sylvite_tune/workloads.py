"""The calls that are timed, in the notation of runner/description.h."""

import math
import re
from collections.abc import Iterator, Sequence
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

    def around_the_grain(self) -> Iterator["Workload"]:
        """The same call at the sizes where threads begin to pay, halving from 2^19 elements."""
        extents = [int(extent) for extent in self.shape.split("x")]
        shuffled = int(self.parameters.get("axis", 1)) if self.operation == "shuffle" else None
        free = [i for i in range(len(extents)) if shuffled not in (i, i - len(extents))]
        while True:
            longest = max(free, key=extents.__getitem__, default=0)
            is_last = not free or extents[longest] == 1 or math.prod(extents) < 1 << 14
            if is_last or math.prod(extents) <= 1 << 19:
                yield replace(self, shape="x".join(map(str, extents)))
            if is_last:
                return
            extents[longest] //= 2


def _parse_all(texts: str) -> list[Workload]:
    return [Workload.parse(text) for text in texts.split()]


# The benchmark's shapes, in the cache and beyond it, and short rows, which wide vectors slow down.
CPU_DEFAULTS = _parse_all(
    """
        shuffle/f32/1x116x28x28/groups=2
        shuffle/f32/64x116x28x28/groups=2
        shuffle/f32/1x544x7x7/groups=8
        shuffle/u8/1x116x28x28/groups=2
        shuffle/u8/1x544x7x7/groups=8
        shuffle/u8/1x116x28x28/groups=2/layout=channels_last
        shuffle/u8/64x116x28x28/groups=2/layout=channels_last
        shuffle/u8/1x60x28x28/groups=3/layout=channels_last
        shuffle/u8/1x544x7x7/groups=8/layout=channels_last
        shuffle/bf16/1x116x28x28/groups=2/layout=channels_last
        shuffle/bf16/64x116x28x28/groups=2/layout=channels_last
        shuffle/bf16/1x60x28x28/groups=3/layout=channels_last
        shuffle/bf16/1x544x7x7/groups=8/layout=channels_last
        shuffle/f32/1x116x28x28/groups=2/layout=channels_last
        shuffle/f32/64x116x28x28/groups=2/layout=channels_last
        shuffle/f32/1x60x28x28/groups=3/layout=channels_last
        shuffle/f32/1x544x7x7/groups=8/layout=channels_last
        sqsum/f32/256x75x75/window=2x2
        sqsum/f32/256x75x75/window=4
        sqsum/f32/256x75x75/window=5/stride=1/lead=2
        sqsum/f32/256x75x75/window=3x3/stride=1/lead=1
        sqsum/f32/2048x14x14/window=2x2
        sqsum/f32/8192x7x7/window=3x3/stride=1/lead=1
        sqsum/f32/12x1024x1024/window=2x2
        sqsum/f16/256x75x75/window=2x2
        sqsum/f16/256x75x75/window=4
        sqsum/f16/256x75x75/window=5/stride=1/lead=2
        sqsum/f16/2048x14x14/window=2x2
        sqsum/f16/24x1024x1024/window=4
        normalize/f32/1x512x38x38/axis=1
        normalize/f32/1x512x38x38/axis=1/layout=channels_last
        normalize/f32/8x256x7x7/axis=1
        normalize/f32/4096x40/axis=-1
        normalize/f32/65536x128/axis=-1
        normalize/f16/1x512x38x38/axis=1
        normalize/f16/1x512x38x38/axis=1/layout=channels_last
        normalize/f16/8x256x7x7/axis=1
        normalize/f16/4096x40/axis=-1
        normalize/f16/65536x128/axis=-1
        normalize/bf16/1x512x38x38/axis=1
        normalize/bf16/1x512x38x38/axis=1/layout=channels_last
        normalize/bf16/8x256x7x7/axis=1
        normalize/bf16/4096x40/axis=-1
        normalize/bf16/65536x128/axis=-1
        lrn/f32/1x96x55x55/size=5
        lrn/f32/1x96x55x55/size=5/layout=channels_last
        lrn/f32/8x192x7x7/size=5
        lrn/f32/32x96x55x55/size=5
        lrn/f32/1x96x55x55/size=5/beta=0.6
        pow/f32/4194304
        pow/f32/16384
        pow/f32/16384/exponent=2.2
        pow/f64/16384
        to_bf16/f32/8388608
        to_bf16/f32/16384
        add_to_bf16/f32/8388608
        add_to_bf16/f32/16384
        from_bf16/bf16/8388608
        from_bf16/bf16/16384
    """
)
# Inputs of about 128 MiB, which no GPU's cache holds, and which every device can bind at once.
GPU_DEFAULTS = _parse_all(
    """
        shuffle/f32/368x116x28x28/groups=2
        shuffle/f32/368x116x28x28/groups=2/layout=channels_last
        shuffle/bf16/736x116x28x28/groups=2/layout=channels_last
        shuffle/bf16/2500x544x7x7/groups=8
        shuffle/u8/1472x116x28x28/groups=2/layout=channels_last
        shuffle/u8/5000x544x7x7/groups=8
        shuffle/u8/5000x544x7x7/groups=8/layout=channels_last
        sqsum/f32/31x1024x1024/window=2x2
        sqsum/f32/31x1024x1024/window=5/stride=1/lead=2
        sqsum/f16/62x1024x1024/window=4
        sqsum/f16/11900x75x75/window=2x2
        normalize/f32/45x512x38x38/axis=1
        normalize/f32/31x256x64x64/axis=1
        normalize/f32/43000x768/axis=-1
        normalize/f16/90x512x38x38/axis=1
        normalize/f16/86000x768/axis=-1
        normalize/bf16/90x512x38x38/axis=1
        lrn/f32/115x96x55x55/size=5
        lrn/f32/115x96x55x55/size=5/beta=0.6
        lrn/f32/115x96x55x55/size=5/layout=channels_last
        pow/f32/32505856
        pow/f16/65011712
        to_bf16/f32/32505856
        add_to_bf16/f32/32505856
        from_bf16/bf16/32505856
    """
)
FIXED_SHAPE_OPERATIONS = list(dict.fromkeys(workload.operation for workload in CPU_DEFAULTS))

# For any other operation, by its family: the CPU's calls, and last the GPU's.
_FAMILY_CALLS = {
    "map": "16384 8388608 32505856",
    "along_axes": """64x768/axis=-1 4096x40/axis=-1 4096x4096/axis=-1 1x512x38x38/axis=1
        43000x768/axis=-1""",
    "sliding_window": """1x96x55x55/size=5 1x96x55x55/size=5/layout=channels_last
        115x96x55x55/size=5""",
    "strided_window": "256x75x75/window=2x2 256x75x75/window=4 31x1024x1024/window=2x2",
    "special": "1x64x56x56 128x64x56x56",
}


def defaults_of(operation: str, facts: list[str], on_cpu: bool, is_own: bool) -> list[Workload]:
    """`facts` are its family and types. `is_own` says that it is one of Sylvite's."""
    listed = [w for w in (CPU_DEFAULTS if on_cpu else GPU_DEFAULTS) if w.operation == operation]
    if listed and is_own:
        return listed
    family, *types = facts
    calls = _FAMILY_CALLS[family].split()
    return [
        Workload.parse(f"{operation}/{element}/{call}")
        for element in [usual for usual in ("f32", "bf16") if usual in types] or types[:1]
        for call in (calls[:-1] if on_cpu else calls[-1:])
    ]


def _word(option: str, text: str) -> str:
    """Lists may be written with commas. The result is safe in file names and in the shell."""
    word = text.strip("()[], ").replace(" ", "").replace(",", "x").lower()
    if not re.fullmatch(r"[a-z0-9_.+-]+", word):
        raise TuneError(f"{option} has {text!r}, but needs a name, a number or a list of numbers")
    return word


def choose(
    defaults: Sequence[Workload],
    element: str | None,
    shape: str | None,
    layout: str | None,
    settings: Sequence[str],
) -> list[Workload]:
    """The default workloads, changed as the options say.

    A given shape names one call, which takes none of the defaults' parameters.
    """
    parameters = {"layout": layout} if layout else {}
    for setting in settings:
        name, _, value = setting.partition("=")
        parameters[_word("--param", name)] = _word(f"--param {name}", value)
    chosen = list(defaults)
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
