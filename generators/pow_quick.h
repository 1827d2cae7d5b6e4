// pow with fewer cases, in as little as half the instructions. Each element either gets the bits
// that generators/pow.h gives it, or is unfinished.
#pragma once

#include <cstdint>

#include "generators/pow.h"

namespace sylvite::algorithms {

enum class Bases : uint8_t {
    kPositive,  // Where the base and the result are well inside the normal range.
    kCommon,    // Also their negatives under an integer exponent, zero and NaN.
    kAll,       // general_power().
};

struct QuickMagnitude {
    Expr bits;
    Expr in_range;
    Expr in_doubt;
};

// f32 at kHigh by way of f64.
inline QuickMagnitude wide_magnitude(const Target &target, const Expr &magnitude, const Expr &y,
                                     PowSteps *steps) {
    const Arithmetic in = wide_arithmetic(target);
    const Arithmetic out(target, y.type(), Bits::kMayDiffer);
    const Factored base = factor(out, {magnitude});
    // A bound on both exponents is cheaper in f32 than a test in f64, and converting from memory is
    // cheaper than converting half a register.
    const Expr most_log = abs(base.exponent) + out.real(0.5);
    const std::vector<Expr> kept =
        prepared(steps, "factored",
                 {base.exponent, base.mantissa, out.multiply_add(most_log, abs(y), most_log)});
    const PowResult result =
        wide_to_f32_bits(in, normal_bits(in, wide_power(in, {kept[0], kept[1]}, y, steps)));
    return {result.value, kept[2] < out.real(out.bias() - 2), result.unfinished};
}

// `magnitude` is the base's bits; with a sign bit it is out of range. y is an f32 or an f64.
inline QuickMagnitude quick_magnitude(const Target &target, const Precision &precision,
                                      const Expr &magnitude, const Expr &y,
                                      PowSteps *steps = nullptr) {
    const Arithmetic in(target, y.type(), Bits::kMayDiffer);
    const double reach = in.bias() - 2;
    const Power power = power_at(target, precision, {magnitude}, {y, {}}, steps);
    Expr in_range;
    if (precision.small_exponent) {
        // The exponent is a scalar, so the bases that it keeps in range are one span of bits.
        const Expr binades = (in.real(reach) / max(abs(y), in.real(1))) - in.real(1);
        const Expr half_span = cast(magnitude.type(), Halide::cast<int32_t>(binades))
                               << in.fraction_bits;
        in_range = magnitude + (half_span - in.word(in.one())) < half_span + half_span;
    } else {
        // A circle tests both exponents in three instructions, and a NaN is outside it.
        const Expr &n = power.value.n.value;
        const Expr radius = in.multiply_add(n, n, power.log2_x * power.log2_x);
        in_range = target.has_gpu_feature() ? in.bits(radius) < in.bits(in.real(reach * reach))
                                            : radius < in.real(reach * reach);
    }
    if (!power.tolerance.defined()) {
        return {normal_bits(in, power.value), in_range, Halide::Internal::const_false()};
    }
    const PowResult mantissa = rounded_within(power.value, power.tolerance, rounded_mantissa);
    return {in.bits(mantissa.value) + power.value.n.scale, in_range, mantissa.unfinished};
}

// The words that turn a magnitude, which is all ones out of range, into the result
// (magnitude | sign) & keep. That too is all ones if these cases do not cover it.
struct CommonCases {
    Expr sign;
    Expr keep;
};

inline CommonCases common_cases(const Arithmetic &in, const Expr &x, const Expr &y) {
    const auto all_if_negative = [&](const Expr &value) {
        return in.word(0) - (in.bits(value) >> (in.width - 1));
    };
    // As in parity_of(), but no exponent past the integer binade counts as an integer.
    const Expr binade = in.real(in.integer_binade());
    const Expr size = in.from_bits(in.magnitude(y));
    const Expr lifted = min(size, binade) + binade;
    const Expr sign = select(lifted - binade == size,
                             in.bits(x) & (in.bits(lifted) << (in.width - 1)), all_if_negative(x));
    const Expr has_effect = in.real(0) < size;
    const Expr for_zero = (all_if_negative(y) & in.word(in.infinity())) | sign;
    return {sign, select(has_effect && x == in.real(0), for_zero, has_effect && Halide::is_nan(x),
                         in.word(in.quiet_nan()), in.word(in.all_ones()))};
}

// From stored elements to a stored element, for kPositive or kCommon.
inline PowResult quick_power(const Target &target, const Precision &precision, Bases bases,
                             const Expr &stored_x, const Expr &stored_y,
                             PowSteps *steps = nullptr) {
    const Arithmetic in(target, arithmetic_type(precision.format));
    const Expr x = widen(target, precision.format, stored_x);
    const Expr y = widen(target, precision.format, stored_y);
    const bool positive = bases == Bases::kPositive;
    const Expr magnitude = positive ? in.bits(x) : in.magnitude(x);
    // Pairs of f32 need tables that only AVX-512 holds in registers. Under a large exponent they
    // are mostly in doubt, so the next tier does not use them.
    const bool in_pairs =
        target.has_gpu_feature() || (positive && target.has_feature(Target::AVX512_Skylake));
    const QuickMagnitude quick = precision.is_high(Format::kF32) && !in_pairs
                                     ? wide_magnitude(target, magnitude, y, steps)
                                     : quick_magnitude(target, precision, magnitude, y, steps);
    if (positive) {
        return to_stored(target, precision, {quick.bits, !quick.in_range || quick.in_doubt});
    }
    const CommonCases cases = common_cases(in, x, y);
    const std::vector<Expr> kept = prepared(steps, "cases", {cases.sign, cases.keep});
    const Expr none = in.word(in.all_ones());
    const Expr bits = (select(quick.in_range, quick.bits, none) | kept[0]) & kept[1];
    return to_stored(target, precision, {bits, bits == none || (quick.in_range && quick.in_doubt)});
}

// For a pipeline with one output: an unfinished result has all bits set, which no finished one has.
inline Expr marked(const PowResult &result) {
    const Type bits = Halide::UInt(result.value.type().bits());
    return reinterpret(result.value.type(),
                       select(result.unfinished, bits.max(), reinterpret(bits, result.value)));
}

}  // namespace sylvite::algorithms
