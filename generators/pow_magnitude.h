// |x|^y = 2^(y * log2|x|) for each format and accuracy, with the error budgets. generators/pow.h
// adds signs and special cases.
//
// An error of d in z = y * log2|x| is a relative error of d * ln 2 in the result, and |z| reaches
// 128 in f32 and 1024 in f64. So the logarithm needs 7 or 10 bits more than the result.
#pragma once

#include <cstdint>
#include <vector>

#include "generators/math/coefficients.h"
#include "generators/math/exp2.h"
#include "generators/math/log2.h"

namespace sylvite::algorithms {

enum class Accuracy : uint8_t { kDefault, kFast, kHigh };

// Stands for a result that a kernel leaves to another: a NaN that no real result resembles, and
// whose top 13 bits stay set when it is rounded to a 16-bit format.
inline uint64_t mark_of(const Encoding &format) { return uint64_t{0xFFFF} << (format.width - 16); }

// The result that is wanted. kFast is for f32 only.
struct Precision {
    Format format;
    Accuracy accuracy;
    bool modest_exponent = false;  // A promise that 1/2 <= |y| <= 4, for f32 and f64 at kDefault.

    [[nodiscard]] bool is_narrow() const { return encoding_of(format).width == 16; }
    [[nodiscard]] bool rounds_correctly() const {
        return accuracy == Accuracy::kHigh && format != Format::kF64;
    }
    [[nodiscard]] bool needs_f64() const { return rounds_correctly() && format == Format::kF32; }
};

struct PairedSeries {
    const Polynomial &log2;
    const Polynomial &slope;
    const Polynomial &exp2;
};

// In ULP, at the worst z:   f32    f64    f64 high   modest exponent
//   the last rounding       0.5    0.5    0.5        0.5
//   log2                    0.05   0.08   0.003      0.08
//   rounding z - n          0.12   0      0          0.12
//   exp2                    0.24   0.27   0.005      0.27
//   in all                  0.91   0.85   0.508      0.97
// A subnormal result that is rounded twice is within 0.5 plus half of the sum. The f32 column is
// measured part by part, log2 on every base in [1/2, 2); the others are counted from the series
// and the roundings. The worst inputs known:
//   f32       0.862 at (0x1.fe71bcp-1, 0x1.c22b7ap+14)
//   f64       0.801 at (0x1.00000000000fap+0, -0x1.6adb4a5903c11p+53), a subnormal result
//   f64 high  0.503 at (0x1.fffffff0f9b46p-1, -0x1.5a913c4e6c2p+37)
//   modest    0.850 at (0x1.82d11cp-58, 0x1.19999ap+1) in f32, a subnormal result
inline PairedSeries paired_series(const Precision &precision) {
    using namespace coefficients;
    if (precision.format != Format::kF64) {
        return precision.modest_exponent ? PairedSeries{kLog2F32Modest, kLog2SlopeModest, kExp2F32}
                                         : PairedSeries{kLog2F32, kLog2SlopeF32, kExp2F32};
    }
    if (precision.accuracy == Accuracy::kHigh) {
        return {kLog2F64High, kLog2SlopeF64, kExp2F64High};
    }
    return precision.modest_exponent ? PairedSeries{kLog2F64Modest, kLog2SlopeModest, kExp2F64}
                                     : PairedSeries{kLog2F64, kLog2SlopeF64, kExp2F64};
}

// y.lo may be undefined.
inline Exponential paired_power(const Arithmetic &in, const Factored &x, const Pair &y,
                                const PairedSeries &series) {
    const Pair log = log2_as_pair(in, x, series.log2, series.slope);
    Rounded n;
    Pair rest;
    if (in.width == 32) {
        // Rounding the rest saves two instructions.
        n = round_product(in, in, y.hi, log.hi);
        rest = {in.fma(y.hi, log.hi, in.negated(n.integer)), y.hi * log.lo};
    } else {
        const Pair z = in.product(y.hi, log.hi);
        n = round_exponent(in, in, z.hi);
        rest = {z.hi - n.integer, in.multiply_add(y.hi, log.lo, z.lo)};
    }
    if (y.lo.defined()) {
        rest.lo = in.multiply_add(y.lo, log.hi, rest.lo);
    }
    return exp2_as_pair(in, n, rest, series.exp2);
}

// For 1/2 <= |y| <= 4. The logarithm needs fewer bits, and is never formed: y times x's exponent,
// less n, is exact for such y, and the series is multiplied by y in advance, which for a scalar
// happens outside the loop.
inline Exponential modest_power(const Arithmetic &in, const Factored &x, const Expr &y,
                                const PairedSeries &series) {
    const bool shifted = x.shifted_exponent.defined();
    const double unit = shifted ? in.integer_binade() : 1;
    const Expr &exponent = shifted ? x.shifted_exponent : x.exponent;
    const Expr y_per_unit = y * in.real(1 / unit);
    const auto [s, remainder] = quotient_of(in, x);
    const std::vector<double> &terms = series.log2.hi;

    const Expr square = s * s;
    Expr tail = y * in.real(terms.back());
    for (size_t k = terms.size() - 2; k > 0; --k) {
        tail = in.multiply_add(tail, square, y * in.real(terms[k]));
    }
    const Pair first = in.product(y, in.real(terms[0]));
    tail = in.multiply_add(tail, square, in.multiply_add(y, in.real(series.log2.lo[0]), first.lo));
    const Expr slope = y * in.real(series.slope.hi[0]);
    const Expr small =
        in.multiply_add(remainder, in.multiply_add(in.negated(s), slope, slope), s * tail);

    const Rounded n =
        round_product(in, in, y_per_unit, in.multiply_add(s, in.real(terms[0] * unit), exponent));
    const Expr large = in.fma(first.hi, s, in.fma(y_per_unit, exponent, in.negated(n.integer)));
    return exp2_as_pair(in, n, {large, small}, series.exp2);
}

// In plain f32. The logarithm is within 2.3 * 2^-24 relatively, which is 204 ULP of f32 at
// |z| = 128, 0.004 ULP of bf16 there, and 0.004 ULP of f16 at |z| = 16. exp2 adds 3 ULP of f32.
// The worst inputs, known for f32 and of all for the others:
//   f32   198.6 at (0x1.69f334p-1, -0x1.f7945p+7)
//   f16   0.5017 at (0x1.4f8p+0, -0x1.0f8p+5)
//   bf16  0.5010 at (0x1.82p+64, 0x1.f6p+0)
inline Exponential short_power(const Arithmetic &in, const Factored &x, const Expr &y) {
    return exp2_of_product(in, in, y, log2_by_difference(in, x, coefficients::kLog2Short),
                           coefficients::kExp2Short);
}

// f32 in plain f64. Relative errors: 2^-45.0 * 128 * ln 2 from log2 and 2^-40.1 from exp2, in all
// 2^-38.0, or 2^15 in the last place of an f64.
inline Exponential wide_power(const Arithmetic &in, const Factored &x, const Expr &y) {
    using Halide::cast;
    const Factored wide = {cast<double>(x.exponent), cast<double>(x.mantissa)};
    return exp2_of_product(in, encoding_of(Format::kF32), cast<double>(y),
                           log2_by_quotient(in, wide, coefficients::kLog2Wide),
                           coefficients::kExp2Wide);
}

// Drops the 29 bits that wide_power() has beyond an f32. Gives the mark instead if twice its error
// reaches a midpoint, and with that its rounding is in doubt.
inline Expr wide_to_f32_bits(const Arithmetic &in, const Expr &bits) {
    constexpr uint64_t kStep = uint64_t{1} << 29;
    constexpr uint64_t kTolerance = uint64_t{1} << 16;
    const Expr raised = bits + in.word((kStep / 2) + kTolerance);
    return select((raised & in.word(kStep - (2 * kTolerance))) == in.word(0),
                  in.word(mark_of(encoding_of(Format::kF32))), raised >> 29);
}

// A correctly rounded result is the same however it was found.
inline Arithmetic power_arithmetic(const Target &target, const Precision &precision) {
    const bool may_differ = precision.needs_f64() || precision.accuracy == Accuracy::kFast;
    return {target, precision.needs_f64() ? Halide::Float(64) : arithmetic_type(precision.format),
            may_differ ? Bits::kMayDiffer : Bits::kSameEverywhere};
}

inline Exponential power_at(const Arithmetic &in, const Precision &precision, const Factored &x,
                            const Pair &y) {
    if (precision.needs_f64()) {
        return wide_power(in, x, y.hi);
    }
    if (precision.accuracy == Accuracy::kFast ||
        (precision.is_narrow() && !precision.rounds_correctly())) {
        return short_power(in, x, y.hi);
    }
    return precision.modest_exponent ? modest_power(in, x, y.hi, paired_series(precision))
                                     : paired_power(in, x, y, paired_series(precision));
}

// The next two give the bits of |x|^y in the type of x, which is f32 for the 16-bit formats.

// For any x and finite y. Zero, infinity and NaN for x count as huge or tiny numbers, and y = 0
// gives exactly 1.
inline Expr general_magnitude(const Target &target, const Precision &precision, const Expr &x,
                              const Pair &y) {
    const Arithmetic in = power_arithmetic(target, precision);
    const Arithmetic out(target, x.type());
    const Expr magnitude = out.magnitude(x);
    if (precision.format == Format::kF16) {
        // Its whole range, and more, is normal in f32.
        const Exponential power = power_at(in, precision, factor_normal(in, magnitude), y);
        return saturated(in, power.n.integer, -64, 64, in.infinity(), normal_bits(in, power));
    }
    const Exponential power = power_at(in, precision, factor(out, magnitude), y);
    const bool round_once = precision.accuracy == Accuracy::kHigh && !precision.rounds_correctly();
    const Expr scaled = scaled_bits(in, power, round_once);
    const Expr bits = precision.needs_f64()
                          ? wide_to_f32_bits(in, min(scaled, in.word(out.infinity() << 29)))
                          : min(scaled, in.word(in.infinity()));
    const double limit = out.bias() + out.fraction_bits + 8;
    return cast(Halide::UInt(out.width),
                saturated(in, power.n.integer, -limit, limit, out.infinity(), bits));
}

// f32 within OpenCL's relaxed domain: x and the result are normal or zero. Close to the ends of
// the range, the error must not turn a normal result into infinity or zero.
inline Expr relaxed_magnitude(const Target &target, const Expr &x, const Expr &y) {
    constexpr double kSlack = 0x1p-13;
    const Arithmetic in(target, x.type(), Bits::kMayDiffer);
    const Factored base = factor_normal(in, in.magnitude(x));
    const Expr z = y * log2_by_difference(in, base, coefficients::kLog2Short);
    return saturated(in, z, -126 - kSlack, 128 + kSlack, in.infinity(),
                     min(normal_bits(in, short_power(in, base, y)), in.word(in.infinity() - 1)));
}

// The last stage of correct rounding, for x and y that are f32 values held in f64 and a result near
// the range of f32. Gives |x|^y rounded to odd, so that one more rounding gives the narrower
// format.
//
// The pair is within about 2^-96 relatively. An exact tie must be told from a near one. A midpoint
// has at most 25 significant bits, so unless x is a power of two, for which the pair is exact, it
// needs x = a^8, a^4, a^2 or a for an odd a >= 3 times a power of two, and y one of the 127
// multiples of 1/8 below 16. The other 2^33 results for those y come by chance no nearer than about
// 2^-60 to a midpoint, so there, and only there, a distance under 2^-85 is a tie.
inline Expr settled_magnitude(const Arithmetic &in, const Expr &x, const Expr &y) {
    using namespace coefficients;
    const Exponential power = paired_power(in, factor_normal(in, in.magnitude(x)), {y, {}},
                                           {kLog2Final, kLog2SlopeFinal, kExp2Final});
    const Pair sum = exact_sum(power.mantissa.hi, power.mantissa.lo);
    const Expr eighths = y * in.real(8);
    const Expr may_tie = abs(y) < in.real(16) && round_exponent(in, in, eighths).integer == eighths;
    const Expr odd = select(may_tie && abs(sum.lo) < in.real(0x1p-85), sum.hi, rounded_to_odd(sum));
    return in.bits(odd) + power.n.scale;
}

}  // namespace sylvite::algorithms
