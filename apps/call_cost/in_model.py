"""Time four ShuffleNet units in PyTorch, with each way of doing their shuffles."""

import statistics
import time
from collections.abc import Callable

import torch
from torch import nn

import sylvite.torch

Shuffle = Callable[[torch.Tensor], torch.Tensor]

SHUFFLES: dict[str, Shuffle] = {
    "F.channel_shuffle": lambda x: nn.functional.channel_shuffle(x, 2),
    "sylvite.torch.shuffle": lambda x: sylvite.torch.shuffle(x, groups=2),
    "on a second pool": lambda x: torch.from_numpy(sylvite.shuffle(x.numpy(), groups=2)),
}


def branch() -> nn.Module:
    pointwise = [nn.Sequential(nn.Conv2d(58, 58, 1), nn.ReLU()) for _ in range(2)]
    layers = nn.Sequential(pointwise[0], nn.Conv2d(58, 58, 3, padding=1, groups=58), pointwise[1])
    return layers.to(memory_format=torch.channels_last)


def seconds(branches: list[nn.Module], shuffle: Shuffle, x: torch.Tensor) -> tuple[float, float]:
    """Of one pass, and of its median shuffle."""
    start, shuffles = time.perf_counter(), []
    for layers in branches:
        kept, changed = x.chunk(2, 1)
        x = torch.cat([kept, layers(changed)], 1)
        before = time.perf_counter()
        x = shuffle(x)
        shuffles.append(time.perf_counter() - before)
    return time.perf_counter() - start, statistics.median(shuffles)


@torch.inference_mode()
def main() -> None:
    branches = [branch() for _ in range(4)]
    print(f"{torch.get_num_threads()} threads; ms for the model, and for one shuffle")
    for batch in (1, 8, 32):
        x = torch.randn(batch, 116, 28, 28).contiguous(memory_format=torch.channels_last)
        samples: dict[str, list[tuple[float, float]]] = {name: [] for name in SHUFFLES}
        for _ in range(24):
            for name, shuffle in SHUFFLES.items():
                seconds(branches, shuffle, x)  # Lets the threads settle after the last contender.
                samples[name].append(seconds(branches, shuffle, x))
        for name, pairs in samples.items():
            medians = (statistics.median(column) * 1e3 for column in zip(*pairs, strict=True))
            print(f"N = {batch:<3} {name:22}", *(f"{median:8.3f}" for median in medians))


if __name__ == "__main__":
    main()
