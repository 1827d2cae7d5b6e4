// log2: from a series alone, or from a table that fits in registers and a shorter series.
#pragma once

#include <cmath>
#include <vector>

#include "generators/math/coefficients.h"
#include "generators/math/look_up.h"

namespace sylvite::algorithms {

// `bits` are those of a normal number. Zero, infinity and NaN count as numbers just outside the
// range, and a sign bit takes the exponent outside it too.
struct Magnitude {
    Expr bits;
    // Where this holds, the number stands for that many of the smallest subnormal.
    Expr is_lifted = Halide::Internal::const_false();
};

inline int lift_of(const Arithmetic &in) { return in.bias() + in.fraction_bits - 1; }

// Subnormals are normalised without a multiplication, which would take a hundred cycles on many
// processors and give zero on many GPUs.
inline Magnitude with_subnormals(const Arithmetic &in, const Expr &magnitude) {
    const Expr subnormal = in.below(magnitude, in.word(in.smallest_normal()));
    const Expr binade = in.real(in.integer_binade());
    const Expr as_integer = in.width == 32
                                ? Halide::cast<float>(Halide::reinterpret<int32_t>(magnitude))
                                : in.from_bits(magnitude | in.bits(binade)) - binade;
    return {select(subnormal, in.bits(as_integer), magnitude), subnormal};
}

// 2^exponent * mantissa, the mantissa in [sqrt(1/2), sqrt(2)]. Both are floats.
struct Factored {
    Expr exponent;
    Expr mantissa;
    Expr shifted_exponent = {};  // The exponent times 2^23, which in f32 takes one step fewer.
};

inline Factored factor(const Arithmetic &in, const Magnitude &x) {
    const auto &[magnitude, is_lifted] = x;
    const int lift = lift_of(in);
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

// An exact division takes a GPU some 55 instructions. For every f32 mantissa these eight give its
// bits, as a test shows.
inline Expr quotient_by_fma(const Arithmetic &in, const Expr &f, const Expr &sum) {
    const Expr estimate = evaluate(in, coefficients::kReciprocal, sum);
    const Expr error = in.fma(in.negated(sum), estimate, in.real(1));
    const Expr inverse = in.fma(in.fma(error, error, error), estimate, estimate);
    const Expr s = f * inverse;
    return in.fma(in.fma(in.negated(s), sum, f), inverse, s);
}

inline Quotient quotient_of(const Arithmetic &in, const Factored &x) {
    const Expr f = x.mantissa - in.real(1);
    const Expr sum = x.mantissa + in.real(1);
    const bool spare_division = in.width == 32 && in.target().has_gpu_feature();
    const Expr s = spare_division ? quotient_by_fma(in, f, sum) : f / sum;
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

// x's bits, rounded to the table's steps: the index of its entry, with its exponent above.
inline Expr steps_in(const Arithmetic &in, const Magnitude &x, const Log2Table &table) {
    const int dropped = in.fraction_bits - index_bits(table.inverse);
    return (x.bits + in.word(uint64_t{1} << (dropped - 1))) >> dropped;
}

// As log2(c) + r * P(r), where c comes from the table and r = x / c - 1 is exact. `index` is
// steps_in(), or its low bits.
inline Pair log2_by_table(const Arithmetic &in, const Magnitude &x, const Expr &index,
                          const Log2Table &table, const Polynomial &series, size_t compensated) {
    const Target &target = in.target();
    const int dropped = in.fraction_bits - index_bits(table.inverse);
    const uint64_t half_step = uint64_t{1} << (dropped - 1);
    const Expr carried = x.bits + in.word(half_step);
    const Expr steps = steps_in(in, x, table);
    const auto entry = [&](const std::vector<double> &column) {
        return look_up(target, column, in.real(0).type(), index);
    };
    const Expr mantissa =
        in.from_bits((carried & in.word(in.smallest_normal() - 1)) + in.word(in.one() - half_step));
    const Expr r = in.fma(mantissa, entry(table.inverse), in.real(-1));

    // The steps are nearly the logarithm. All these sums are exact.
    std::vector<double> unbiased = table.hi;
    for (double &value : unbiased) {
        value -= in.bias();
    }
    Expr coarse;
    if (in.width == 32 || target.arch == Target::ARM ||
        target.has_feature(Target::AVX512_Skylake)) {
        const Expr count = cast(r.type(), reinterpret(Halide::Int(in.width), steps));
        coarse = in.multiply_add(count, in.real(1.0 / table.hi.size()), entry(unbiased));
    } else {
        const Expr binade = in.real(std::ldexp(1.0, dropped));
        coarse = (in.from_bits(steps | in.bits(binade)) - binade) + entry(unbiased);
    }
    coarse = select(x.is_lifted, coarse - in.real(lift_of(in)), coarse);

    const Pair slope = evaluate_compensated(in, series, r, compensated);
    const Expr hi = in.fma(slope.hi, r, coarse);
    const Expr taken = coarse - hi;
    return {hi, in.multiply_add(slope.lo, r, in.fma(slope.hi, r, taken)) +
                    in.multiply_add(taken, in.real(-table.shortfall), entry(table.lo))};
}

}  // namespace sylvite::algorithms
