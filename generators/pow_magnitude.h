// |x|^y = 2^(y * log2|x|) for each format and accuracy, with the error budgets. generators/pow.h
// adds signs and special cases.
//
// An error of d in z = y * log2|x| is a relative error of d * ln 2 in the result, and |z| reaches
// 128 in f32 and 1024 in f64. So the logarithm needs 7 or 10 bits more than the result.
#pragma once

#include <cstdint>

#include "generators/math/coefficients.h"
#include "generators/math/exp2.h"
#include "generators/math/log2.h"

namespace sylvite::algorithms {

enum class Accuracy : uint8_t { kDefault, kFast, kHigh };

struct PairedSeries {
    const Polynomial &log2;
    const Polynomial &slope;
    const Polynomial &exp2;
};

// In ULP, at the worst z:     f32    f64    f64 high
//   the last rounding         0.5    0.5    0.5
//   log2, its series          0.01   0.05   0.001
//   log2, its roundings       0.12   0.03   0.002
//   exp2, its series          0.05   0.04   0.001
//   exp2, its roundings       0.22   0.22   0.004
//   in all                    0.90   0.84   0.508
// A subnormal result that is rounded twice is within 0.5 plus half of these.
inline PairedSeries paired_series(const Arithmetic &in, Accuracy accuracy) {
    using namespace coefficients;
    if (in.width == 32) {
        return {kLog2F32, kLog2SlopeF32, kExp2F32};
    }
    return accuracy == Accuracy::kHigh ? PairedSeries{kLog2F64High, kLog2SlopeF64, kExp2F64High}
                                       : PairedSeries{kLog2F64, kLog2SlopeF64, kExp2F64};
}

// y.lo may be undefined.
inline Exponential paired_power(const Arithmetic &in, const Encoding &format, const Factored &x,
                                const Pair &y, const PairedSeries &series) {
    const Pair log = log2_as_pair(in, x, series.log2, series.slope);
    Pair z = in.product(y.hi, log.hi);
    if (y.lo.defined()) {
        z.lo = in.multiply_add(y.lo, log.hi, z.lo);
    }
    z.lo = in.multiply_add(y.hi, log.lo, z.lo);
    return exp2_of_pair(in, format, z, series.exp2);
}

// In plain f32. The logarithm is within 2.5 * 2^-24 relatively, which is 222 ULP of f32 at
// |z| = 128, 0.004 ULP of bf16 there, and 0.004 ULP of f16 at |z| = 16. exp2 adds 3 ULP of f32.
inline Exponential short_power(const Arithmetic &in, const Encoding &format, const Factored &x,
                               const Expr &y) {
    return exp2_of_product(in, format, y, log2_by_difference(in, x, coefficients::kLog2Short),
                           coefficients::kExp2Short);
}

// f32 in plain f64. Relative errors: 2^-45.0 * 128 * ln 2 from log2 and 2^-40.1 from exp2, in all
// 2^-38.1, or under 2^15 in the last place of an f64.
inline Exponential wide_power(const Arithmetic &in, const Encoding &format, const Factored &x,
                              const Expr &y) {
    return exp2_of_product(in, format, y, log2_by_quotient(in, x, coefficients::kLog2Wide),
                           coefficients::kExp2Wide);
}
inline constexpr uint64_t kWidePowerTolerance = 9U << 12U;

// The arithmetic for `format`. A correctly rounded result is the same however it was found.
inline Arithmetic power_arithmetic(const Target &target, Format format, Accuracy accuracy) {
    const bool high = accuracy == Accuracy::kHigh;
    const bool may_differ = high ? format != Format::kF64 : accuracy == Accuracy::kFast;
    return {target, high && format == Format::kF32 ? Halide::Float(64) : arithmetic_type(format),
            may_differ ? Bits::kMayDiffer : Bits::kSameEverywhere};
}

// f32 within OpenCL's relaxed domain: x and the result are normal or zero. Close to the ends of
// the range, the error must not turn a normal result into infinity or zero.
inline Expr relaxed_magnitude(const Arithmetic &in, const Expr &x, const Expr &y) {
    constexpr double kSlack = 0x1p-13;
    const Exponential power = short_power(in, in, factor_normal(in, in.magnitude(x)), y);
    const Expr finite = min(in.bits(power.mantissa.hi) + power.scale, in.word(in.infinity() - 1));
    return saturated(in, in, power.z, -126 - kSlack, 128 + kSlack, finite);
}

// The bits of |x|^y in `format`, in a word as wide as x. Zero, infinity and NaN for x count as
// huge or tiny numbers, and y = 0 gives exactly 1. Where correct rounding is asked for and is in
// doubt, all the format's bits are set.
inline Expr power_magnitude(const Target &target, Format format, Accuracy accuracy, const Expr &x,
                            const Pair &y) {
    const Arithmetic in = power_arithmetic(target, format, accuracy);
    if (accuracy == Accuracy::kFast) {
        return relaxed_magnitude(in, x, y.hi);
    }
    const Encoding out = encoding_of(format);
    const bool high = accuracy == Accuracy::kHigh;
    const bool wide = in.width > x.type().bits();
    const Expr magnitude = in.magnitude(cast(Halide::Float(in.width), x));
    const Factored base =
        in.bias() > out.bias() ? factor_normal(in, magnitude) : factor(in, magnitude);
    const Exponential power = wide ? wide_power(in, out, base, Halide::cast<double>(y.hi))
                              : out.width == 16 && !high
                                  ? short_power(in, out, base, y.hi)
                                  : paired_power(in, out, base, y, paired_series(in, accuracy));

    const Expr scaled = scaled_bits(in, power, high && format == Format::kF64);
    Expr bits = round_to_format(in, out, scaled);
    if (high && format != Format::kF64) {
        // A paired result is less than one f32 from the truth, so only on a midpoint is it in
        // doubt.
        const Expr in_doubt = near_midpoint(in, out, scaled, wide ? kWidePowerTolerance : 0);
        bits = select(in_doubt, in.word(out.all_ones()), bits);
    }
    const double limit = out.bias() + out.fraction_bits + 8;
    return cast(Halide::UInt(x.type().bits()), saturated(in, out, power.z, -limit, limit, bits));
}

// The last stage of correct rounding, for x and y that are f32 values held in f64 and a result near
// the range of f32. Gives |x|^y rounded to odd, so that one more rounding gives the narrower
// format.
//
// The pair is within about 2^-96 relatively. An exact tie must be told from a near one. A midpoint
// has at most 25 significant bits, so unless x is a power of two, for which the pair is exact, it
// needs x = a^8, a^4, a^2 or a for an odd a >= 3 times a power of two, and y one of the 127
// multiples of 1/8 below 16. The other 2^33 results for those y are expected no nearer than 2^-60
// to a midpoint, so there, and only there, a distance under 2^-85 is a tie.
inline Expr settled_magnitude(const Arithmetic &in, const Expr &x, const Expr &y) {
    using namespace coefficients;
    const Exponential power = paired_power(in, in, factor_normal(in, in.magnitude(x)), {y, {}},
                                           {kLog2Final, kLog2SlopeFinal, kExp2Final});
    const Pair sum = exact_sum(power.mantissa.hi, power.mantissa.lo);
    const Expr eighths = y * in.real(8);
    const Expr may_tie = abs(y) < in.real(16) && round_exponent(in, in, eighths).integer == eighths;
    const Expr odd = select(may_tie && abs(sum.lo) < in.real(0x1p-85), sum.hi, rounded_to_odd(sum));
    return in.bits(odd) + power.scale;
}

}  // namespace sylvite::algorithms
