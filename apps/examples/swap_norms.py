"""Swaps the RMS norms of a small language model for Sylvite's, checks its logits and times it.

It needs PyTorch and transformers, and downloads 270 MB on its first run.
"""

import argparse
import importlib
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import torch

import sylvite.torch

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
PROMPT = (
    "Sylvite is potassium chloride in its natural mineral form. It crystallises in cubes, much as "
    "rock salt does, and is one of the last minerals to settle out of a drying sea. Its main use is"
)
# Of the largest logit. In bf16, a last bit that differs is carried through every later layer.
TOLERANCES = {"float32": 1e-4, "bfloat16": 0.1}


class LlamaNorm(torch.nn.Module):
    """Rounds where transformers does. For a torch.nn.RMSNorm, take sylvite.torch.RMSNorm."""

    def __init__(self, original: Any) -> None:
        super().__init__()
        self.weight = original.weight
        self.eps = original.variance_epsilon

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return sylvite.torch.rms_norm(x, self.weight, eps=self.eps, round_before_weight=True)


Norms = dict[str, torch.nn.Module]


def install(model: torch.nn.Module, norms: Norms) -> None:
    for name, norm in norms.items():
        model.set_submodule(name, norm)


def median_times(
    model: torch.nn.Module, sides: list[Norms], run: Callable[[Norms], object], rounds: int
) -> list[float]:
    """In ms. The sides take turns."""
    samples: list[list[float]] = [[] for _ in sides]
    for _ in range(rounds):
        for norms, times in zip(sides, samples, strict=True):
            install(model, norms)
            start = time.perf_counter()
            run(norms)
            times.append(1e3 * (time.perf_counter() - start))
    return [statistics.median(times) for times in samples]


@torch.inference_mode()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=MODEL, help="a Llama model's name or folder")
    parser.add_argument("--dtype", choices=TOLERANCES, default="float32")
    parser.add_argument("--rounds", type=int, default=9)
    arguments = parser.parse_args()
    transformers = importlib.import_module("transformers")
    dtype = getattr(torch, arguments.dtype)
    model = transformers.AutoModelForCausalLM.from_pretrained(arguments.model, dtype=dtype)
    tokenizer = transformers.AutoTokenizer.from_pretrained(arguments.model)
    tokens = tokenizer(PROMPT, return_tensors="pt").input_ids

    theirs = {n: m for n, m in model.named_modules() if type(m).__name__ == "LlamaRMSNorm"}
    ours: Norms = {name: LlamaNorm(norm) for name, norm in theirs.items()}
    if not ours:
        sys.exit(f"{arguments.model} has no LlamaRMSNorm")
    expected = model(tokens).logits.float()
    install(model, ours)
    found = model(tokens).logits.float()
    error = float((found - expected).abs().max() / expected.abs().max())
    same = int((found.argmax(-1) == expected.argmax(-1)).sum())
    print(f"Swapped {len(ours)} norms. Logits differ by {error:.1e} of the largest.")
    print(f"The likeliest token is the same in {same} of {tokens.numel()} places.")
    if not error <= TOLERANCES[arguments.dtype]:
        sys.exit("The logits differ too much.")

    print(f"{'ms':24} {'original':>9} {'Sylvite':>9}")
    for given in (tokens[:, :1], tokens):
        hidden = model.get_input_embeddings()(given)
        runs: dict[str, Callable[..., object]] = {
            "the norms": lambda norms, x=hidden: [norm(x) for norm in norms.values()],
            "the model": lambda _, ids=given: model(ids),
        }
        for what, run in runs.items():
            before, after = median_times(model, [theirs, ours], run, arguments.rounds)
            print(f"{f'{what}, {given.numel()} token(s)':24} {before:9.2f} {after:9.2f}")


if __name__ == "__main__":
    main()
