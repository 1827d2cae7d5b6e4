// What local response normalisation does with a sum of squares. For other exponents than 0.75 the
// base goes through pow, and the result through rescale().
#pragma once

#include <cmath>

#include "generators/math/float_formats.h"
#include "generators/math/fma.h"
#include "generators/normalize.h"
#include "generators/pow_quick.h"
#include "generators/sqsum.h"

namespace sylvite::algorithms {

// `gain` is alpha / size^d.
inline Expr lrn_base(const Expr &sum, const Expr &gain, const Expr &k) { return gain * sum + k; }

// base^-0.75 for a normal positive f32, infinity or NaN, with no square root or division.
//
// A quarter of the bits, negated, is r within 3.3% of base^-0.25. With e = 1 - base * r^4, which
// lies in [-0.122, 0.125], the result is r^3 * (1 - e)^-0.75. That binomial series is cut after
// e^6, which costs 2.8e-7; with the roundings the error is under 5.5e-7.
inline Expr inverse_three_quarters_power(const Target &target, const Expr &base) {
    constexpr int kDegree = 6;
    const Expr r = f32_from_bits(u32(0x4F580000) - (f32_bits(base) >> 2));
    const Expr r2 = r * r;
    const Expr minus_e = fma(target, base * r2, r2, -1.0F);
    std::vector<float> binomial = {1};
    for (int n = 0; n < kDegree; ++n) {
        binomial.push_back(static_cast<float>(binomial.back() * (-0.75 - n) / (n + 1)));
    }
    Expr series = binomial[kDegree];
    for (int n = kDegree - 1; n >= 0; --n) {
        series = fma(target, series, minus_e, binomial[n]);
    }
    return select(f32_bits(base) == u32(0x7F800000), 0.0F, r2 * r * series);
}

// The whole response for beta = 0.75, from and to the stored type, in f32.
inline Expr lrn_three_quarters(const Target &target, Format format, const Expr &stored,
                               const Expr &base) {
    return narrow(target, format,
                  widen(target, format, stored) * inverse_three_quarters_power(target, base));
}

// base^-beta for a base from 2^-60 up, infinity or NaN, and beta from 0 to 1. A huge base is scaled
// down first, for two more roundings, so that pow's quick form always has it in range.
inline Expr inverse_power(const Target &target, const Expr &base, double beta) {
    const Arithmetic in(target, base.type());
    if (beta == 0) {
        return in.real(1);
    }
    const double huge = in.width == 32 ? 0x1p64 : 0x1p512;
    const Expr is_huge = base >= in.real(huge);
    const Precision precision = {in.width == 32 ? Format::kF32 : Format::kF64, Accuracy::kDefault,
                                 is_small_exponent(in.width, beta)};
    const Expr smaller = select(is_huge, base * in.real(1 / huge), base);
    const QuickMagnitude power =
        quick_magnitude(target, precision, in.bits(smaller), in.real(-beta));
    const Expr reduced = in.from_bits(marked({power.bits, !power.in_range}));
    return select(in.bits(base) == in.word(in.infinity()), in.real(0),
                  reduced * select(is_huge, in.real(std::pow(huge, -beta)), in.real(1)));
}

// The whole response for parameters that are known when compiling, in the type of `sum`.
inline Expr lrn_response(const Target &target, Format format, const Expr &stored, const Expr &sum,
                         double gain, double beta, double k) {
    const auto constant = [&](double value) {
        return Halide::Internal::make_const(sum.type(), value);
    };
    if (beta == 0.75 && format != Format::kF64) {
        return lrn_three_quarters(target, format, stored,
                                  fma(target, constant(gain), sum, constant(k)));
    }
    const Expr factor = inverse_power(target, lrn_base(sum, constant(gain), constant(k)), beta);
    return rescale(target, format, stored, factor, constant(1));
}

// LRN with beta = 0.75 along one axis. `windows` is as x in sqsum.h, and `centres` is x(i, p, q).
inline ShortSum lrn_along_one_axis(const Target &target, Format format, const Func &windows,
                                   const Expr &count, const Func &centres, const Expr &gain,
                                   const Expr &k) {
    Terms terms = short_sum_terms(target, format, true);
    terms.fused = true;
    return short_sum(terms, windows, count, [&](const Expr &sum, const SumVars &at) {
        return lrn_three_quarters(target, format, centres(at.i, at.p, at.q),
                                  fma(target, gain, sum, k));
    });
}

}  // namespace sylvite::algorithms
