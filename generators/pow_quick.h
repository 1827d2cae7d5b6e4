// pow with fewer cases, in as little as half the instructions. Each element gets either the bits
// that generators/pow.h gives it, or the mark.
#pragma once

#include <cstdint>

#include "generators/pow.h"

namespace sylvite::algorithms {

enum class Bases : uint8_t {
    kPositive,  // Where the base and the result are well inside the normal range.
    kCommon,    // Also their negatives under an integer exponent, zero and NaN.
    kAll,       // general_power().
};

// `magnitude` is the base's bits; with a sign bit it is out of range.
inline Expr magnitude_in_range(const Target &target, const Precision &precision,
                               const Expr &magnitude, const Expr &y, PowSteps &steps) {
    const Arithmetic in = power_arithmetic(target, precision);
    const Arithmetic out(target, y.type(), Bits::kMayDiffer);
    const double reach = out.bias() - 2;
    const Expr none = out.word(mark_of(out));
    const Factored base = factor_normal(out, magnitude);

    if (precision.needs_f64()) {
        // A bound on both exponents is cheaper in f32 than a test in f64, and converting from
        // memory is cheaper than converting half a register.
        const Expr most_log = abs(base.exponent) + out.real(0.5);
        Func factored = steps.preparations.emplace_back("factored");
        factored(steps.i) = {base.exponent, base.mantissa,
                             out.multiply_add(most_log, abs(y), most_log)};
        const Halide::FuncRef stored = factored(steps.i);
        const Expr bits = normal_bits(in, wide_power(in, {stored[0], stored[1]}, y));
        return select(stored[2] < out.real(reach),
                      Halide::cast<uint32_t>(wide_to_f32_bits(in, bits)), none);
    }

    const Exponential power = power_at(in, precision, base, {y, {}});
    Expr in_range;
    if (precision.modest_exponent) {
        // The exponent is a scalar, so the bases that it keeps in range are one span of bits.
        const Expr binades = (in.real(reach) / max(abs(y), in.real(1))) - in.real(1);
        const Expr half_span = cast(magnitude.type(), Halide::cast<int32_t>(binades))
                               << in.fraction_bits;
        in_range = magnitude + (half_span - in.word(in.one())) < half_span + half_span;
    } else {
        // A circle tests both exponents in three instructions, and a NaN is outside it.
        const Expr &n = power.n.integer;
        in_range = out.multiply_add(n, n, base.exponent * base.exponent) < in.real(reach * reach);
    }
    return select(in_range, normal_bits(in, power), none);
}

// The words that turn a magnitude, which is the mark for zero and NaN, into the result
// (magnitude | sign) & keep.
struct CommonCases {
    Expr sign;
    Expr keep;
};

inline CommonCases common_cases(const Arithmetic &in, Format format, const Expr &x, const Expr &y) {
    const auto all_if_negative = [&](const Expr &value) {
        return in.word(0) - (in.bits(value) >> (in.width - 1));
    };
    // As in parity_of(), but no exponent past the integer binade counts as an integer.
    const Expr binade = in.real(in.integer_binade());
    const Expr size = in.from_bits(in.magnitude(y));
    const Expr lifted = min(size, binade) + binade;
    const Expr sign =
        select(lifted - binade == size, in.bits(x) & (in.bits(lifted) << (in.width - 1)),
               all_if_negative(x) & in.word(mark_of(in)));
    const Expr has_effect = in.real(0) < size;
    const Expr for_zero = (all_if_negative(y) & in.word(in.infinity())) | sign;
    Expr keep = in.word(in.all_ones());
    if (format == Format::kBf16) {
        // Rounding must find no low bits under a mark.
        keep = select(sign == in.word(mark_of(in)), sign, keep);
    }
    return {sign, select(has_effect && x == in.real(0), for_zero, has_effect && Halide::is_nan(x),
                         in.word(in.quiet_nan()), keep)};
}

// The stored elements are expressions in `i`.
inline PowSteps quick_power(const Target &target, const Precision &precision, Bases bases,
                            const Var &i, const Expr &stored_x, const Expr &stored_y) {
    const Arithmetic in(target, arithmetic_type(precision.format));
    const Expr x = widen(target, precision.format, stored_x);
    const Expr y = widen(target, precision.format, stored_y);
    PowSteps steps = {{}, Func("power"), i};
    Expr bits = magnitude_in_range(
        target, precision, bases == Bases::kPositive ? in.bits(x) : in.magnitude(x), y, steps);
    if (bases == Bases::kCommon) {
        const CommonCases cases = common_cases(in, precision.format, x, y);
        Func stored = steps.preparations.emplace_back("cases");
        stored(i) = {cases.sign, cases.keep};
        bits = (bits | stored(i)[0]) & stored(i)[1];
    }
    steps.out(i) = to_stored(target, precision, bits);
    return steps;
}

}  // namespace sylvite::algorithms
