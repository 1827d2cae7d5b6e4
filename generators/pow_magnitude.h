// The bits of |x|^y for each format and accuracy. generators/pow.h adds signs and special cases.
#pragma once

#include <cstdint>

#include "generators/pow_methods.h"

namespace sylvite::algorithms {

enum class Accuracy : uint8_t { kDefault, kFast, kHigh };

// The result that is wanted. kFast is for f32 only.
struct Precision {
    Format format;
    Accuracy accuracy;
    bool small_exponent = false;  // A promise that y is_small_exponent().

    [[nodiscard]] bool is_narrow() const { return encoding_of(format).width == 16; }
    [[nodiscard]] bool is_high(Format of) const {
        return accuracy == Accuracy::kHigh && format == of;
    }
};

// Where `unfinished` holds, the element is left to a later kernel. If that is only because its
// rounding is in doubt, `value` is the candidate nearer to zero.
struct PowResult {
    Expr value;
    Expr unfinished = Halide::Internal::const_false();
};

// For every precision but f32 at kHigh on a CPU, which has the two functions below as well.
inline Power power_at(const Target &target, const Precision &precision, const Magnitude &x,
                      const Pair &y, PowSteps *steps) {
    const Arithmetic in(target, y.hi.type(),
                        precision.accuracy == Accuracy::kFast ? Bits::kMayDiffer
                                                              : Bits::kSameEverywhere);
    const bool high = precision.accuracy == Accuracy::kHigh;
    if (precision.small_exponent) {
        return small_exponent_power(in, x, y.hi, steps);
    }
    if (precision.is_narrow() || precision.accuracy == Accuracy::kFast) {
        return high ? default_power(in, x, y, steps) : short_power(in, x, y.hi, steps);
    }
    if (target.has_gpu_feature() && (high || in.width == 64)) {
        return paired_power_by_series(in, x, y, high);
    }
    return high ? paired_power_by_table(in, x, y.hi, steps) : default_power(in, x, y, steps);
}

// A correctly rounded result is the same however it was found.
inline Arithmetic wide_arithmetic(const Target &target) {
    return {target, Halide::Float(64), Bits::kMayDiffer};
}

// Drops the 29 bits that wide_power() has beyond an f32. The rounding is in doubt if about twice
// the error reaches a midpoint.
inline PowResult wide_to_f32_bits(const Arithmetic &in, const Expr &bits) {
    using Halide::cast;
    constexpr uint32_t kStep = uint32_t{1} << 29;
    constexpr uint32_t kTolerance = uint32_t{1} << 16;
    const Expr lowered = bits + in.word((kStep / 2) - kTolerance);
    constexpr uint32_t kNearTheNextStep = kStep - (2 * kTolerance);
    return {cast<uint32_t>(lowered >> 29),
            (~cast<uint32_t>(lowered) & u32(kNearTheNextStep)) == u32(0)};
}

// Rounds both ends of the tolerance, if there is one.
template <class Round>
PowResult rounded_within(const Exponential &value, const Expr &tolerance, const Round &round) {
    if (!tolerance.defined()) {
        return {round(value)};
    }
    const auto &[hi, lo] = value.mantissa;
    const Expr lower = round({value.n, {hi, lo - tolerance}});
    return {lower, lower != round({value.n, {hi, lo + tolerance}})};
}

// The next two give the bits of |x|^y in the type of x, which is f32 for the 16-bit formats.

// For any x and y but NaN. Zero and infinity for x count as tiny and huge numbers, and y = 0 gives
// exactly 1.
inline PowResult general_magnitude(const Target &target, const Precision &precision, const Expr &x,
                                   const Pair &y, PowSteps *steps) {
    const Arithmetic out(target, x.type());
    const Expr magnitude = out.magnitude(x);
    if (precision.format == Format::kF16) {
        // Its whole range, and more, is normal in f32.
        const Exponential power = power_at(target, precision, {magnitude}, y, steps).value;
        return {saturated(out, power.n.value, -64, 64, out.infinity(), normal_bits(out, power))};
    }
    const Magnitude base = with_subnormals(out, magnitude);
    Expr n;
    PowResult result;
    if (precision.is_high(Format::kF32) && !target.has_gpu_feature()) {
        const Arithmetic in = wide_arithmetic(target);
        const Exponential power = wide_power(in, factor(out, base), y.hi, steps);
        n = Halide::cast<float>(power.n.value);
        result =
            wide_to_f32_bits(in, min(scaled_bits(in, power, false), in.word(out.infinity() << 29)));
    } else {
        Power power = power_at(target, precision, base, y, steps);
        n = power.value.n.value;
        if (power.tolerance.defined()) {
            // Placing a subnormal rounds the mantissa's low part to about this share of the anchor.
            const Expr share = out.real(std::ldexp(1.0, 2 - (2 * out.fraction_bits)));
            const Expr anchor = subnormal_anchor(out, power.value.n);
            power.tolerance = out.multiply_add(max(anchor, out.real(1)), share, power.tolerance);
        }
        const bool round_once = precision.accuracy == Accuracy::kHigh && !precision.is_narrow();
        result = rounded_within(power.value, power.tolerance, [&](const Exponential &value) {
            return min(scaled_bits(out, value, round_once), out.word(out.infinity()));
        });
    }
    const double limit = out.bias() + out.fraction_bits + 8;
    return {saturated(out, n, -limit, limit, out.infinity(), result.value),
            result.unfinished && abs(n) <= out.real(limit)};
}

// f32 within OpenCL's relaxed domain: x and the result are normal or zero. Close to the ends of
// the range, the error must not turn a normal result into infinity or zero.
inline Expr relaxed_magnitude(const Target &target, const Expr &x, const Expr &y) {
    constexpr double kSlack = 0x1p-13;
    const Arithmetic in(target, x.type(), Bits::kMayDiffer);
    const Power power = short_power(in, {in.magnitude(x)}, y, nullptr);
    return saturated(in, y * power.log2_x, -126 - kSlack, 128 + kSlack, in.infinity(),
                     min(normal_bits(in, power.value), in.word(in.infinity() - 1)));
}

}  // namespace sylvite::algorithms
