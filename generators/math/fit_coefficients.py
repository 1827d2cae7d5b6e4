"""Derives the polynomials and tables behind pow and prints generators/math/coefficients.h.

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
    heads: tuple[float, ...] = ()  # prescribed leading coefficients, or their first halves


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


def rounded(value: mpf, bits: int) -> mpf:
    """`value` to the nearest number of `bits` significant bits."""
    with mp.workprec(bits):
        return +value


def slope_at_one(bits: int) -> mpf:
    """Nearly 1 / ln 2. In f64 its third is a float too."""
    return 3 * rounded(1 / mp.ln2 / 3, bits - 2) if bits == F64_BITS else rounded(1 / mp.ln2, bits)


def rest_of_log(name: str, reach: float, degree: int, bits: int, exact: int) -> Fit:
    """slope_at_one * ln(1 + r) / r, with so many of Taylor's coefficients, which are floats."""
    slope = slope_at_one(bits)
    heads = tuple(float(slope * (-1) ** k / (k + 1)) for k in range(exact))
    return Fit(name, lambda r: slope * mp.log1p(r) / r, (-reach, reach), degree, bits, heads=heads)


def rest_of_exp(name: str, reach: float, degree: int, bits: int, paired: int = 0) -> Fit:
    """2^r, exactly 1 at 0."""
    return Fit(name, exp2, (-reach, reach), degree, bits, paired, starts_at_one=True)


S_SQUARED = (0.0, 0.029438)
F = (-0.292894, 0.414214)
# The ranges of |x| * estimate^2 and |x| * estimate^3 in generators/pow_shortcuts.h.
SQUARE_ROOT_ERROR = (0.999, 1.186)
CUBE_ROOT_ERROR = {F32_BITS: (0.999, 1.277), F64_BITS: (0.999, 1.266)}

# The exp2 polynomials reach past half a step by the low part of y * log2(x). The heads of kLog2F32
# make its paired part one FMA, and leave a rest that is small but positive: log2_as_pair needs a
# paired part of at most 1/2.
FITS = [
    Fit("kLog2Short", log2_over_f, F, 8, F32_BITS),
    rest_of_exp("kExp2Short", 0.5001, 5, F32_BITS),
    Fit("kLog2F32", log2_over_s, S_SQUARED, 4, F32_BITS, paired=2, heads=(2.88476, 1)),
    Fit("kLog2SlopeF32", log2_slope, S_SQUARED, 1, F32_BITS),
    rest_of_exp("kExp2RestF32", 0.154, 4, F32_BITS),
    Fit("kLog2SmallExponent", log2_over_s, S_SQUARED, 3, F32_BITS, paired=1),
    Fit("kLog2SlopeSmallExponent", log2_slope, S_SQUARED, 0, F32_BITS),
    Fit("kLog2Wide", log2_over_s, S_SQUARED, 5, F64_BITS),
    rest_of_exp("kExp2Wide", 0.5001, 8, F64_BITS),
    rest_of_log("kLog2RestF32High", 0.0198, 4, F32_BITS, exact=1),
    rest_of_exp("kExp2RestF32High", 0.0158, 4, F32_BITS, paired=2),
    rest_of_log("kLog2RestF64", 0.0342, 10, F64_BITS, exact=2),
    rest_of_exp("kExp2RestF64", 0.03126, 6, F64_BITS),
    rest_of_log("kLog2RestF64High", 0.0342, 12, F64_BITS, exact=4),
    rest_of_exp("kExp2RestF64High", 0.03126, 8, F64_BITS, paired=3),
    Fit("kLog2F32High", log2_over_s, S_SQUARED, 5, F32_BITS, paired=4),
    rest_of_exp("kExp2F32High", 0.501, 8, F32_BITS, paired=6),
    Fit("kLog2F64", log2_over_s, S_SQUARED, 8, F64_BITS, paired=3),
    Fit("kLog2Slope", log2_slope, S_SQUARED, 2, F32_BITS),
    rest_of_exp("kExp2F64", 0.521, 11, F64_BITS, paired=2),
    Fit("kLog2F64High", log2_over_s, S_SQUARED, 9, F64_BITS, paired=4),
    rest_of_exp("kExp2F64High", 0.501, 12, F64_BITS, paired=4),
    Fit("kReciprocal", lambda d: 1 / d, (1.7071, 2.4143), 2, F32_BITS),
    Fit("kInverseRootF32", lambda t: 1 / mp.sqrt(t), SQUARE_ROOT_ERROR, 2, F32_BITS),
    Fit("kInverseRootF64", lambda t: 1 / mp.sqrt(t), SQUARE_ROOT_ERROR, 5, F64_BITS),
    Fit("kCubeRootF32", lambda t: mp.cbrt(t) ** -2, CUBE_ROOT_ERROR[F32_BITS], 3, F32_BITS),
    Fit("kCubeRootF64", lambda t: mp.cbrt(t) ** -2, CUBE_ROOT_ERROR[F64_BITS], 6, F64_BITS),
]
# The name, the number of entries, and the bits of each.
LOG_TABLES = [("kLog2TableF32", 32, F32_BITS), ("kLog2TableF64", 16, F64_BITS)]
EXP_TABLES = [
    ("kExp2TableF32", 4, F32_BITS),
    ("kExp2TableF32High", 32, F32_BITS),
    ("kExp2TableF64", 16, F64_BITS),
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


def literal(value: mpf) -> str:
    """A C++ hexadecimal literal without trailing zeros."""
    return re.sub(r"\.?0*p", "p", float(value).hex())


def braced(values: list[mpf]) -> str:
    """A C++ list."""
    return "{" + ", ".join(map(literal, values)) + "}"


def short_inverse(low: mpf, high: mpf) -> mpf:
    """The c that keeps r = c * m - 1 smallest for m from `low` to `high`, among those that

    - have so few bits that r is a float, and
    - keep log2(1 + r) in no higher a binade than the whole logarithm, of m and of m / 2, so that
      what adding it loses is found exactly.
    """

    def reach(c: mpf) -> mpf:
        return max(abs(c * low - 1), abs(c * high - 1))

    def adds_exactly(c: mpf) -> bool:
        points = (low + (high - low) * k / 256 for k in range(257))
        return all(
            abs(mp.log(c * m, 2)) < 2 ** (mp.floor(mp.log(abs(mp.log(x, 2)), 2)) + 1)
            for m in points
            for x in (m, m / 2)
        )

    candidates = [
        c
        for bits in range(4, 9)
        for c in (mpf(k) / 2**bits for k in range(2 ** (bits - 1), 2**bits + 1))
        if reach(c) <= mpf(2) ** (1 - bits)
    ]
    return next(filter(adds_exactly, sorted(candidates, key=reach)))


def log_table(name: str, size: int, bits: int) -> str:
    """The C++ definition of a Log2Table."""
    ends = [1 + mpf(2 * j + 1) / (2 * size) for j in range(size)]
    inverses = [mpf(1), *map(short_inverse, ends, ends[1:])]
    reach = max(abs(inverses[j] * m - 1) for j in range(1, size) for m in ends[j - 1 : j + 1])
    logs = [-mp.log(c, 2) - mpf(j) / size for j, c in enumerate(inverses)]
    # Adding any exponent to a multiple of this is exact.
    unit = mpf(2) ** (11 - bits if bits == F64_BITS else 8 - bits)
    his = [mp.nint(log / unit) * unit for log in logs]
    los = [rounded(log - hi, bits) for log, hi in zip(logs, his, strict=True)]
    shortfall = literal(rounded(1 / mp.ln2 / slope_at_one(bits) - 1, bits))
    return (
        f"// Leaves |r| <= {float(reach):.5f}.\n"
        f"inline const Log2Table {name}"
        f"{{{braced(inverses)}, {braced(his)}, {braced(los)}, {shortfall}}};\n"
    )


def exp_table(name: str, size: int, bits: int) -> str:
    """The C++ definition of an Exp2Table."""
    exact = [mpf(2) ** (mpf(j) / size) for j in range(size)]
    values = [rounded(value, bits) for value in exact]
    tails = [rounded(e / value - 1, bits) for e, value in zip(exact, values, strict=True)]
    return f"inline const Exp2Table {name}{{{braced(values)}, {braced(tails)}}};\n"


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
    leading = braced([hi for hi, _ in terms])
    trailing = braced([lo for _, lo in terms[: fit.paired]])
    return (
        f"// Relative error 2^{math.log2(worst):.1f} on [{low}, {high}].\n"
        f"inline const Polynomial {fit.name}{{{leading}, {trailing}}};\n"
    )


def main() -> None:
    """Prints the header; clang-format lays it out."""
    print("// Written by fit_coefficients.py. Change that script, not this file.\n#pragma once\n")
    print('#include "generators/math/polynomial.h"\n')
    print("namespace sylvite::algorithms::coefficients {\n")
    for fit in FITS:
        print(declaration(fit))
    for table in LOG_TABLES:
        print(log_table(*table))
    for table in EXP_TABLES:
        print(exp_table(*table))
    print("}  // namespace sylvite::algorithms::coefficients")


if __name__ == "__main__":
    main()
