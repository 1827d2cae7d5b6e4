// 2^z, delivered as the bits of any float format. Scaling is done on integers, so a subnormal
// result costs nothing extra and is not flushed.
#pragma once

#include "generators/math/polynomial.h"

namespace sylvite::algorithms {

// An integer n, and what to add to a mantissa's bits to multiply it by 2^n and give it the
// exponent field of some format. Far outside that format's range only `integer` has a meaning.
struct Rounded {
    Expr integer;
    Expr scale;
};

// 2^n * (mantissa.hi + mantissa.lo).
struct Exponential {
    Rounded n;
    Pair mantissa;  // Near [sqrt(1/2), sqrt(2)]. lo may be undefined.
};

// Adding 1.5 * 2^fraction_bits rounds a * b and leaves the integer in the low bits of the sum.
inline Rounded round_product(const Arithmetic &in, const Encoding &format, const Expr &a,
                             const Expr &b) {
    const Expr shifter = in.real((1.5 * in.integer_binade()) + format.bias() - in.bias());
    const Expr shifted = b.defined() ? in.multiply_add(a, b, shifter) : a + shifter;
    return {shifted - shifter, in.bits(shifted) << in.fraction_bits};
}

inline Rounded round_exponent(const Arithmetic &in, const Encoding &format, const Expr &z) {
    return round_product(in, format, z, {});
}

inline Exponential exp2_of_product(const Arithmetic &in, const Encoding &format, const Expr &a,
                                   const Expr &b, const Polynomial &series) {
    const Rounded n = round_product(in, format, a, b);
    return {n, {evaluate(in, series, in.multiply_add(a, b, in.negated(n.integer))), {}}};
}

// 2^(n + rest.hi + rest.lo), where rest.lo may be as large as 0.03.
inline Exponential exp2_as_pair(const Arithmetic &in, const Rounded &n, const Pair &rest,
                                const Polynomial &series) {
    return {n, evaluate_as_pair(in, series, rest, rest.hi + rest.lo)};
}

inline Expr rounded_mantissa(const Exponential &value) {
    const Pair &mantissa = value.mantissa;
    return mantissa.lo.defined() ? mantissa.hi + mantissa.lo : mantissa.hi;
}

// The value with the format's exponent field and the arithmetic's fraction, if it is normal there.
inline Expr normal_bits(const Arithmetic &in, const Exponential &value) {
    return in.bits(rounded_mantissa(value)) + value.n.scale;
}

// Also if it is subnormal, and past infinity's bits if it overflows. A subnormal is rounded twice
// unless `round_once`.
inline Expr scaled_bits(const Arithmetic &in, const Exponential &value, bool round_once) {
    const Expr mantissa = rounded_mantissa(value);
    // The smallest normal number over 2^n; negative where that would be too small to hold. Adding
    // it to a smaller mantissa moves that into the place of a subnormal's fraction.
    const Expr anchor = in.from_bits(in.word(in.smallest_normal()) - value.n.scale);
    Expr anchored = anchor + (round_once ? value.mantissa.hi : mantissa);
    if (round_once) {
        anchored += ((anchor - anchored) + value.mantissa.hi) + value.mantissa.lo;
    }
    return select(mantissa < anchor, in.bits(anchored) - in.bits(anchor), normal_bits(in, value));
}

// Replaces `bits` by infinity or zero where the exponent z is above or below these limits.
inline Expr saturated(const Arithmetic &in, const Expr &z, double lowest, double highest,
                      uint64_t infinity, const Expr &bits) {
    return select(z<in.real(lowest), in.word(0), z> in.real(highest), in.word(infinity), bits);
}

}  // namespace sylvite::algorithms
