"""The checks of conversions that are too slow for the tests.

python apps/accuracy/conversions.py sweep [--device vulkan]   all 2^32 f32, against ml_dtypes
python apps/accuracy/conversions.py model [NAME]              a converted model's logits
"""

import argparse
import importlib
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, Literal

import ml_dtypes
import numpy as np

import sylvite

NARROW = [np.float16, ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2]
PROMPT = "People who convert to bf16 convert models, and the first thing that they check is"


def sweep(device: Literal["cpu", "vulkan"]) -> bool:
    chunk = 1 << (16 if device == "cpu" else 24)
    first = np.arange(chunk, dtype=np.uint32)
    wrong = dict.fromkeys(NARROW, 0)
    for start in range(0, 1 << 32, chunk):
        x = (first + np.uint32(start)).view(np.float32)
        for dtype in NARROW:
            with np.errstate(all="ignore"):
                ours, theirs = sylvite.convert(x, dtype, device=device), x.astype(dtype)
                if ours.tobytes() != theirs.tobytes():
                    word = f"u{theirs.itemsize}"
                    both_nan = np.isnan(ours) & np.isnan(theirs)
                    wrong[dtype] += int(np.sum((ours.view(word) != theirs.view(word)) & ~both_nan))
    for dtype, count in wrong.items():
        print(f"{np.dtype(dtype).name}: {count} of 2^32 differ")
    return not any(wrong.values())


def logits(folder: Path) -> Any:
    """Computed in f32, so that only the weights differ."""
    torch, transformers = map(importlib.import_module, ("torch", "transformers"))
    has_encoder = transformers.AutoConfig.from_pretrained(folder).is_encoder_decoder
    kind = transformers.AutoModelForSeq2SeqLM if has_encoder else transformers.AutoModelForCausalLM
    tokens = transformers.AutoTokenizer.from_pretrained(folder)(PROMPT, return_tensors="pt")
    with torch.no_grad():
        model = kind.from_pretrained(folder, dtype=torch.float32)
        return model(**tokens, labels=tokens["input_ids"]).logits[0].numpy()


def check_model(name: str, tool: str) -> bool:
    hub = importlib.import_module("huggingface_hub")
    wanted = ["*.json", "*.txt", "*.model", "model*.safetensors"]
    source = Path(hub.snapshot_download(name, allow_patterns=wanted))
    reference = logits(source)
    passed = True
    with tempfile.TemporaryDirectory() as scratch:
        # Each output, its input, the options, and the most relative RMS error to expect.
        for output, start, options, bound in [
            ("f32", source, "--to f32", 0),
            ("f16", source, "--to f16", 0.005),
            ("bf16", source, "--to bf16", 0.03),
            ("fp8-64", source, "--to fp8 --block 64", 0.25),
            ("fp8", source, "--to fp8", None),  # On a CPU, transformers misreads partial blocks.
            ("fp8-and-back", Path(scratch, "fp8"), "--to bf16 --dequantize", 0.25),
        ]:
            folder = Path(scratch, output)
            command = [tool, "convert", str(start), "-o", str(folder), *options.split()]
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
            if bound is not None:
                result = logits(folder)
                error = np.linalg.norm(result - reference) / np.linalg.norm(reference)
                same = np.mean(result.argmax(-1) == reference.argmax(-1))
                print(f"{output}: relative error {error:.2g}, the same top token in {same:.0%}")
                passed &= bool(error <= bound)
                shutil.rmtree(folder)
    return passed


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("check", choices=["sweep", "model"])
    parser.add_argument("name", nargs="?", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--device", choices=["cpu", "vulkan"], default="cpu")
    parser.add_argument("--tool", default="sylvite", help="the path of the sylvite command")
    given = parser.parse_args()
    passed = sweep(given.device) if given.check == "sweep" else check_model(given.name, given.tool)
    sys.exit(0 if passed else 1)


if __name__ == "__main__":
    main()
