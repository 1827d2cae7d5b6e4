"""A million tiny updates of bf16 weights: rounding to nearest loses them all, and stochastic
rounding keeps their sum.

    python apps/examples/tiny_updates.py
"""

import numpy as np
from ml_dtypes import bfloat16

import sylvite

STEPS = 1_000_000
WEIGHTS = 1024
UPDATE = 2.0**-20  # An 8192nd of the gap between 1 and the next bf16.


def main() -> None:
    update = np.full(WEIGHTS, UPDATE, np.float32)
    nearest = np.ones(WEIGHTS, bfloat16)
    stochastic = nearest.copy()
    for step in range(STEPS):
        sylvite.convert(nearest, bfloat16, add=update, out=nearest)
        # Each step needs its own random bits: a new seed, or one seed and a new offset.
        sylvite.convert(
            stochastic, bfloat16, add=update, rounding="stochastic", seed=step, out=stochastic
        )

    exact = 1 + STEPS * UPDATE
    lost, kept = (weights.astype(np.float64).mean() for weights in (nearest, stochastic))
    print(f"the mean weight: exact {exact:.3f}, nearest {lost:.3f}, stochastic {kept:.3f}")
    assert lost == 1 and abs(kept - exact) < 0.015


if __name__ == "__main__":
    main()
