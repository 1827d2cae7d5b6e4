// 2^z, delivered as the bits of any float format. Scaling is done on integers, so a subnormal
// result costs nothing extra and is not flushed.
#pragma once

#include <cmath>
#include <vector>

#include "generators/math/look_up.h"
#include "generators/math/polynomial.h"

namespace sylvite::algorithms {

// An exponent n rounded to a whole number of steps, which are 1 or those of a table. Far outside
// the format's range only `value` has a meaning.
struct Rounded {
    Expr value;
    Expr steps;  // A word with their number in its low bits.
    // Added to a mantissa's bits, multiplies it by 2^floor(n) and gives it the format's exponent
    // field.
    Expr scale;
    Expr index = steps;  // For a table.
};

// 2^floor(n) * (mantissa.hi + mantissa.lo).
struct Exponential {
    Rounded n;
    Pair mantissa;     // From 0.7 to 2. lo may be undefined.
    Expr normal = {};  // A shorter way to normal_bits(), if there is one.
};

// Adding 1.5 * 2^fraction_bits steps rounds a * b and leaves their number in the low bits of the
// sum. There are 2^step_bits steps to 1.
inline Rounded round_product(const Arithmetic &in, const Encoding &format, const Expr &a,
                             const Expr &b, int step_bits = 0) {
    const int place = in.fraction_bits - step_bits;
    const Expr shifter = in.real(std::ldexp(1.5, place) + format.bias() - in.bias());
    const Expr shifted = b.defined() ? in.multiply_add(a, b, shifter) : a + shifter;
    const Expr steps = in.bits(shifted);
    return {shifted - shifter, steps, (steps >> step_bits) << in.fraction_bits};
}

inline Rounded round_exponent(const Arithmetic &in, const Encoding &format, const Expr &z,
                              int step_bits = 0) {
    return round_product(in, format, z, {}, step_bits);
}

inline Exponential exp2_of_product(const Arithmetic &in, const Encoding &format, const Expr &a,
                                   const Expr &b, const Polynomial &series) {
    const Rounded n = round_product(in, format, a, b);
    return {n, {evaluate(in, series, in.multiply_add(a, b, in.negated(n.value))), {}}};
}

// 2^(n + rest.hi + rest.lo), where rest.lo may be as large as 0.03.
inline Exponential exp2_as_pair(const Arithmetic &in, const Rounded &n, const Pair &rest,
                                const Polynomial &series) {
    return {n, evaluate_as_pair(in, series, rest, rest.hi + rest.lo)};
}

inline Expr table_entry(const Arithmetic &in, const std::vector<double> &column, const Rounded &n) {
    return look_up(in.target(), column, n.value.type(), n.index);
}

// 2^(n + rest), for an n in the table's steps.
inline Exponential exp2_by_table(const Arithmetic &in, const Rounded &n, const Expr &rest,
                                 const Exp2Table &table, const Polynomial &series) {
    const Expr growth =
        in.multiply_add(evaluate(in, series, rest, 1), rest, table_entry(in, table.tail, n));
    const Expr value = table_entry(in, table.value, n);
    // Shifting the steps into the exponent leaves the index in the fraction. These entries have it
    // taken out of their bits in advance.
    std::vector<double> lowered = table.value;
    for (size_t j = 0; j < lowered.size(); ++j) {
        const double fraction = lowered[j] - 1 - (static_cast<double>(j) / lowered.size());
        lowered[j] = 1 + (fraction / 2);
    }
    const Expr scaled = in.from_bits(in.bits(table_entry(in, lowered, n)) +
                                     (n.steps << (in.fraction_bits - index_bits(lowered))));
    return {n,
            {in.multiply_add(value, growth, value), {}},
            in.bits(in.multiply_add(scaled, growth, scaled))};
}

// The same with all of a pair's precision.
inline Exponential exp2_as_pair_by_table(const Arithmetic &in, const Rounded &n, const Pair &rest,
                                         const Exp2Table &table, const Polynomial &series) {
    const Pair factor = exp2_as_pair(in, n, rest, series).mantissa;
    const Expr value = table_entry(in, table.value, n);
    const Pair product = in.product(value, factor.hi);
    const Expr small = in.multiply_add(factor.hi, table_entry(in, table.tail, n), factor.lo);
    return {n, {product.hi, in.multiply_add(value, small, product.lo)}};
}

inline Expr rounded_mantissa(const Exponential &value) {
    const Pair &mantissa = value.mantissa;
    return mantissa.lo.defined() ? mantissa.hi + mantissa.lo : mantissa.hi;
}

// The value with the format's exponent field and the arithmetic's fraction, if it is normal there.
inline Expr normal_bits(const Arithmetic &in, const Exponential &value) {
    return value.normal.defined() ? value.normal : in.bits(rounded_mantissa(value)) + value.n.scale;
}

// The smallest normal number over 2^floor(n); negative where that would be too small to hold.
// Adding it to a smaller mantissa moves that into the place of a subnormal's fraction.
inline Expr subnormal_anchor(const Arithmetic &in, const Rounded &n) {
    return in.from_bits(in.word(in.smallest_normal()) - n.scale);
}

// normal_bits(), also for a subnormal, and past infinity's bits if it overflows. A subnormal is
// rounded twice unless `round_once`.
inline Expr scaled_bits(const Arithmetic &in, const Exponential &value, bool round_once) {
    const Expr mantissa = rounded_mantissa(value);
    const Expr anchor = subnormal_anchor(in, value.n);
    Expr anchored = anchor + (round_once ? value.mantissa.hi : mantissa);
    if (round_once) {
        anchored += ((anchor - anchored) + value.mantissa.hi) + value.mantissa.lo;
    }
    return select(mantissa < anchor, in.bits(anchored) - in.bits(anchor),
                  in.bits(mantissa) + value.n.scale);
}

// Replaces `bits` by infinity or zero where the exponent z is above or below these limits.
inline Expr saturated(const Arithmetic &in, const Expr &z, double lowest, double highest,
                      uint64_t infinity, const Expr &bits) {
    return select(z<in.real(lowest), in.word(0), z> in.real(highest), in.word(infinity), bits);
}

}  // namespace sylvite::algorithms
