// What sylvite::gen::lrn is made of.
#pragma once

#include <cmath>

#include "generators/math/elementary.h"
#include "generators/pow_quick.h"

namespace sylvite::algorithms {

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
    const Expr base = fma(target, constant(gain), sum, constant(k));
    const Expr factor =
        beta == 0.75 && format != Format::kF64
            ? select(f32_bits(base) == u32(0x7F800000), 0.0F,
                     Elementary(target, sum.type()).inverse_three_quarters_power(base))
            : inverse_power(target, base, beta);
    return narrow(target, format, widen(target, format, stored) * factor);
}

}  // namespace sylvite::algorithms
