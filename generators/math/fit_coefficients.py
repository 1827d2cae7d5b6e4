"""Derives the polynomials behind pow and prints generators/math/coefficients.h.

    python generators/math/fit_coefficients.py | clang-format > generators/math/coefficients.h

It needs mpmath. Each polynomial minimises the largest relative error. Coefficients are
rounded one at a time, lowest first, and the rest are fitted again to absorb that rounding.
"""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass

from mpmath import mp, mpf

mp.prec = 600
GRID_POINTS = 128
ROUNDS = 6
F32_BITS = 24
F64_BITS = 53


@dataclass(frozen=True)
class Fit:
    """What to approximate, and how the coefficients are stored."""

    name: str
    function: Callable[[mpf], mpf]
    interval: tuple[float, float]
    degree: int
    bits: int
    paired: int = 0  # so many leading coefficients are stored as a sum of two numbers
    starts_at_one: bool = False
    heads: tuple[float, ...] = ()  # prescribed first halves of the leading pairs


def log2_over_s(t: mpf) -> mpf:
    """log2(m) / s as a function of t = s^2, where s = (m - 1) / (m + 1)."""
    return 2 * mp.atanh(mp.sqrt(t)) / mp.sqrt(t) / mp.ln2


def log2_slope(t: mpf) -> mpf:
    """The derivative of log2(m) by s, over (m + 1)(1 - s)."""
    return 1 / (1 - t) / mp.ln2


def log2_over_f(f: mpf) -> mpf:
    """log2(m) / f, where f = m - 1."""
    return mp.log1p(f) / f / mp.ln2


def exp2(r: mpf) -> mpf:
    """2^r."""
    return mp.exp(r * mp.ln2)


S_SQUARED = (0.0, 0.029438)
F = (-0.292894, 0.414214)
HALF = (-0.5001, 0.5001)

# The paired exp2 polynomials reach past 1/2 by the low part of y * log2(x). The heads of kLog2F32
# make its paired part one FMA, and leave a rest that is small but positive: log2_as_pair needs a
# paired part of at most 1/2.
FITS = [
    Fit("kLog2Short", log2_over_f, F, 8, F32_BITS),
    Fit("kExp2Short", exp2, HALF, 5, F32_BITS, starts_at_one=True),
    Fit("kLog2F32", log2_over_s, S_SQUARED, 4, F32_BITS, paired=2, heads=(2.88476, 1)),
    Fit("kLog2SlopeF32", log2_slope, S_SQUARED, 1, F32_BITS),
    Fit("kExp2F32", exp2, (-0.529, 0.529), 6, F32_BITS, paired=2, starts_at_one=True),
    Fit("kLog2F32Modest", log2_over_s, S_SQUARED, 3, F32_BITS, paired=1),
    Fit("kLog2SlopeModest", log2_slope, S_SQUARED, 0, F32_BITS),
    Fit("kLog2Wide", log2_over_s, S_SQUARED, 5, F64_BITS),
    Fit("kExp2Wide", exp2, HALF, 8, F64_BITS, starts_at_one=True),
    Fit("kLog2F64", log2_over_s, S_SQUARED, 8, F64_BITS, paired=3),
    Fit("kLog2SlopeF64", log2_slope, S_SQUARED, 2, F64_BITS),
    Fit("kExp2F64", exp2, (-0.521, 0.521), 11, F64_BITS, paired=2, starts_at_one=True),
    Fit("kLog2F64Modest", log2_over_s, S_SQUARED, 7, F64_BITS, paired=1),
    Fit("kLog2F64High", log2_over_s, S_SQUARED, 9, F64_BITS, paired=4),
    Fit("kExp2F64High", exp2, (-0.501, 0.501), 12, F64_BITS, paired=4, starts_at_one=True),
    Fit("kLog2Final", log2_over_s, S_SQUARED, 14, F64_BITS, paired=10),
    Fit("kLog2SlopeFinal", log2_slope, S_SQUARED, 7, F64_BITS),
    Fit("kExp2Final", exp2, HALF, 19, F64_BITS, paired=12, starts_at_one=True),
]


def evaluate(coefficients: list[mpf], x: mpf) -> mpf:
    """The polynomial with these coefficients, lowest first."""
    return mp.polyval(coefficients[::-1], x)


def minimax(points: list[tuple[mpf, mpf, mpf]], count: int) -> list[mpf]:
    """The `count` coefficients that minimise max |weight * (p(x) - value)| over the points.

    Lawson's method: least squares, each round stressing the points that fitted worst.
    """
    xs, values, weights = zip(*points, strict=True)
    powers = [[x**k for x in xs] for k in range(2 * count - 1)]
    stress = [weight**2 for weight in weights]
    for _ in range(ROUNDS):
        moments = [mp.fdot(stress, power) for power in powers]
        stressed = [s * value for s, value in zip(stress, values, strict=True)]
        normal = [moments[k : k + count] for k in range(count)]
        coefficients = list(mp.lu_solve(normal, [mp.fdot(stressed, p) for p in powers[:count]]))
        errors = [abs(weight * (evaluate(coefficients, x) - value)) for x, value, weight in points]
        worst = max(errors)
        stress = [s * error / worst for s, error in zip(stress, errors, strict=True)]
    return coefficients


def rounded(value: mpf, bits: int) -> mpf:
    """`value` to the nearest number of `bits` significant bits."""
    with mp.workprec(bits):
        return +value


def literal(value: mpf) -> str:
    """A C++ hexadecimal literal without trailing zeros."""
    return re.sub(r"\.?0*p", "p", float(value).hex())


def declaration(fit: Fit) -> str:
    """Fits one polynomial and gives its C++ definition."""
    low, high = fit.interval
    nodes = (mp.cospi(mpf(2 * i + 1) / (2 * GRID_POINTS)) for i in range(GRID_POINTS))
    grid = [(low + high + (low - high) * node) / 2 for node in nodes]
    samples = [(x, fit.function(x)) for x in grid]

    terms = [(mpf(1), mpf(0))] if fit.starts_at_one else []
    for k in range(len(terms), fit.degree + 1):
        fixed = [hi + lo for hi, lo in terms]
        rest = [(x, (v - evaluate(fixed, x)) / x**k, abs(x**k / v)) for x, v in samples]
        best = minimax(rest, fit.degree + 1 - k)[0]
        hi = rounded(mpf(fit.heads[k]) if k < len(fit.heads) else best, fit.bits)
        terms.append((hi, rounded(best - hi, fit.bits) if k < fit.paired else mpf(0)))

    fixed = [hi + lo for hi, lo in terms]
    worst = max(abs(evaluate(fixed, x) / v - 1) for x, v in samples)
    leading = ", ".join(literal(hi) for hi, _ in terms)
    trailing = ", ".join(literal(lo) for _, lo in terms[: fit.paired])
    return (
        f"// Relative error 2^{math.log2(worst):.1f} on [{low}, {high}].\n"
        f"inline const Polynomial {fit.name}{{{{{leading}}}, {{{trailing}}}}};\n"
    )


def main() -> None:
    """Prints the header; clang-format lays it out."""
    print("// Written by fit_coefficients.py. Change that script, not this file.\n#pragma once\n")
    print('#include "generators/math/polynomial.h"\n')
    print("namespace sylvite::algorithms::coefficients {\n")
    for fit in FITS:
        print(declaration(fit))
    print("}  // namespace sylvite::algorithms::coefficients")


if __name__ == "__main__":
    main()
