// log2 without tables, which Halide would turn into gathers.
#pragma once

#include <cmath>

#include "generators/math/polynomial.h"

namespace sylvite::algorithms {

// 2^exponent * mantissa, the mantissa in [sqrt(1/2), sqrt(2)]. Both are floats.
struct Factored {
    Expr exponent;
    Expr mantissa;
    Expr shifted_exponent = {};  // The exponent times 2^23, which in f32 takes one step fewer.
};

// `magnitude` is the bits of a normal number. Zero, infinity and NaN count as numbers just outside
// the range, and a sign bit takes the exponent outside it too. Where `is_lifted`, the number stands
// for that many of the smallest subnormal.
inline Factored factor_normal(const Arithmetic &in, const Expr &magnitude,
                              const Expr &is_lifted = Halide::Internal::const_false()) {
    const int lift = in.bias() + in.fraction_bits - 1;
    const auto above_half = static_cast<uint64_t>((std::sqrt(2.0) - 1) * in.integer_binade());
    const uint64_t root_half = in.one() - in.smallest_normal() + above_half;
    if (in.width == 32) {
        const Expr carried = magnitude - in.word(root_half);
        const Expr field = carried & ~in.word(in.smallest_normal() - 1);
        const Expr exponent = Halide::reinterpret<int32_t>(carried) >> in.fraction_bits;
        const Expr shifted = Halide::cast<float>(Halide::reinterpret<int32_t>(field));
        return {Halide::cast<float>(exponent - select(is_lifted, lift, 0)),
                in.from_bits(magnitude - field),
                select(is_lifted, shifted - in.real(lift * in.integer_binade()), shifted)};
    }
    // AVX2 neither shifts nor converts an int64, so the field is read as part of a float.
    const Expr carried = magnitude + in.word(in.one() - root_half);
    const Expr field = (carried >> in.fraction_bits) | in.bits(in.real(in.integer_binade()));
    const double offset = in.integer_binade() + in.bias();
    return {in.from_bits(field) - select(is_lifted, in.real(offset + lift), in.real(offset)),
            in.from_bits((carried & in.word(in.smallest_normal() - 1)) + in.word(root_half))};
}

// Also for subnormals. They are normalised without a multiplication, which would take a hundred
// cycles on many processors and give zero on many GPUs.
inline Factored factor(const Arithmetic &in, const Expr &magnitude) {
    const Expr subnormal = in.below(magnitude, in.word(in.smallest_normal()));
    const Expr binade = in.real(in.integer_binade());
    const Expr as_integer = in.width == 32
                                ? Halide::cast<float>(Halide::reinterpret<int32_t>(magnitude))
                                : in.from_bits(magnitude | in.bits(binade)) - binade;
    return factor_normal(in, select(subnormal, in.bits(as_integer), magnitude), subnormal);
}

// As f * P(f) with f = mantissa - 1. Needs no division, but many terms.
inline Expr log2_by_difference(const Arithmetic &in, const Factored &x, const Polynomial &series) {
    const Expr f = x.mantissa - in.real(1);
    return in.multiply_add(f, evaluate(in, series, f), x.exponent);
}

// As s * P(s^2) with s = (mantissa - 1) / (mantissa + 1).
inline Expr log2_by_quotient(const Arithmetic &in, const Factored &x, const Polynomial &series) {
    const Expr s = (x.mantissa - in.real(1)) / (x.mantissa + in.real(1));
    return in.multiply_add(s, evaluate(in, series, s * s), x.exponent);
}

// That quotient and the exact remainder of its division. With a slope that turns the remainder
// into what it adds to the logarithm, neither rounding in s matters.
struct Quotient {
    Expr s;
    Expr remainder;
};

inline Quotient quotient_of(const Arithmetic &in, const Factored &x) {
    const Expr f = x.mantissa - in.real(1);
    const Expr s = f / (x.mantissa + in.real(1));
    return {s, in.fma(in.negated(s), f, in.multiply_add(s, in.real(-2), f))};
}

// The series at s^2.
inline Pair even_series(const Arithmetic &in, const Polynomial &series, const Expr &s) {
    const Pair square = in.product(s, s);
    if (series.hi[1] != 1) {
        return evaluate_as_pair(in, series, square, square.hi);
    }
    // The paired part is a constant plus s^2, which one FMA takes unrounded.
    const Pair head = in.product_plus(s, s, in.real(series.hi[0]));
    const Expr rest =
        in.multiply_add(evaluate(in, series, square.hi, 2), square.hi, in.real(series.lo[1]));
    return {head.hi, in.multiply_add(rest, square.hi, head.lo + in.real(series.lo[0]))};
}

inline Pair log2_as_pair(const Arithmetic &in, const Factored &x, const Polynomial &series,
                         const Polynomial &slope) {
    const auto [s, remainder] = quotient_of(in, x);
    const Pair even = even_series(in, series, s);
    const Pair sum = in.product_plus(s, even.hi, x.exponent);
    const Expr even_slope = evaluate(in, slope, s * s);
    const Expr small =
        in.multiply_add(remainder, in.multiply_add(in.negated(s), even_slope, even_slope), sum.lo);
    return {sum.hi, in.multiply_add(s, even.lo, small)};
}

}  // namespace sylvite::algorithms
