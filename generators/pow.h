// pow and OpenCL's powr, pown and rootn: signs and special cases around generators/pow_magnitude.h.
// Every lane takes the same path, so no input is slow. Apart from f32 at high accuracy, formats
// narrower than f64 use only f32 and 32-bit words.
#pragma once

#include <cstdint>
#include <vector>

#include "generators/pow_exponents.h"
#include "generators/pow_magnitude.h"

namespace sylvite::algorithms {

// What a function makes of its operands.
struct PowRules {
    Pair exponent;  // lo is undefined if hi is exact.
    Expr sign;      // The result's sign, in the top bit of a word.
    Expr invalid;   // Where the result is NaN.
};

// Zero, infinity or NaN.
inline Expr is_extreme(const Arithmetic &in, const Expr &value) {
    return in.magnitude(value) - in.word(1) >= in.word(in.infinity() - 1);
}

inline Expr is_nonzero(const Arithmetic &in, const Expr &value) {
    return in.magnitude(value) != in.word(0);
}

inline Expr has_nan(const Arithmetic &in, const Expr &a, const Expr &b) {
    const Expr infinity = in.word(in.infinity());
    return in.below(infinity, in.magnitude(a)) || in.below(infinity, in.magnitude(b));
}

// Includes -infinity, and not -0.
inline Expr is_negative(const Arithmetic &in, const Expr &value) {
    return in.has_sign(value) && is_nonzero(in, value);
}

struct Parity {
    Expr is_integer;  // Also for infinity.
    Expr odd_sign;    // The sign bit for an odd integer, else 0.
};

inline Parity parity_of(const Arithmetic &in, const Expr &y) {
    const Expr binade = in.real(in.integer_binade());
    // Everything from twice the integer binade on is even. Below the binade, adding it rounds to
    // an integer whose units are the last bit.
    const Expr size = min(in.from_bits(in.magnitude(y)), binade + binade);
    const Expr lift = select(size < binade, binade, in.real(0));
    const Expr lifted = size + lift;
    const Expr is_integer = in.bits(lifted - lift) == in.bits(size);
    return {is_integer, select(is_integer, in.bits(lifted) << (in.width - 1), in.word(0))};
}

// C17 Annex F.
inline PowRules pow_rules(const Arithmetic &in, const Expr &x, const Expr &y) {
    const Parity parity = parity_of(in, y);
    const Expr gives_nan =
        has_nan(in, x, y) && is_nonzero(in, y) && in.bits(x) != in.word(in.one());
    const Expr is_finite_negative =
        in.bits(x) - in.word(in.sign() + 1) < in.word(in.infinity() - 1);
    const Expr is_complex = is_finite_negative && !parity.is_integer;
    return {{y, {}}, in.bits(x) & parity.odd_sign, gives_nan || is_complex};
}

inline PowRules powr_rules(const Arithmetic &in, const Expr &x, const Expr &y) {
    const Expr one_to_infinity =
        in.bits(x) == in.word(in.one()) && in.magnitude(y) == in.word(in.infinity());
    const Expr indeterminate = one_to_infinity || (is_extreme(in, x) && !is_nonzero(in, y));
    return {{y, {}}, in.word(0), has_nan(in, x, y) || is_negative(in, x) || indeterminate};
}

// An int32, exactly.
inline Pair integer_as_pair(const Arithmetic &in, const Expr &n) {
    using Halide::cast;
    if (in.width == 64) {
        return {cast<double>(n), {}};
    }
    const Expr hi = cast<float>(n);
    return {hi, (cast<float>(n & ~0xFF) - hi) + cast<float>(n & 0xFF)};
}

inline Expr odd_sign_of(const Arithmetic &in, const Expr &n) {
    return cast(Halide::UInt(in.width), Halide::reinterpret<uint32_t>(n)) << (in.width - 1);
}

inline PowRules pown_rules(const Arithmetic &in, const Expr &x, const Expr &n) {
    return {integer_as_pair(in, n), in.bits(x) & odd_sign_of(in, n), has_nan(in, x, x) && n != 0};
}

inline PowRules rootn_rules(const Arithmetic &in, const Expr &x, const Expr &n) {
    const Pair degree = integer_as_pair(in, n);
    const Expr inverse = in.real(1) / degree.hi;
    Expr remainder = in.fma(in.negated(inverse), degree.hi, in.real(1));
    if (degree.lo.defined()) {
        remainder -= inverse * degree.lo;
    }
    return {{inverse, remainder * inverse},
            in.bits(x) & odd_sign_of(in, n),
            has_nan(in, x, x) || n == 0 || (is_negative(in, x) && (n & 1) == 0)};
}

inline PowRules rules_of(const Arithmetic &in, PowFunction function, const Expr &x, const Expr &y) {
    switch (function) {
    case PowFunction::kPow: return pow_rules(in, x, y);
    case PowFunction::kPowr: return powr_rules(in, x, y);
    case PowFunction::kPown: return pown_rules(in, x, y);
    default: return rootn_rules(in, x, y);
    }
}

// kFast and kHigh are for pow only.
struct PowKind {
    PowFunction function;
    Precision precision;
};

// The special cases, reduced to what the magnitude is computed from and what is laid over it.
struct SpecialCases {
    Expr exponent;  // Under which the magnitude comes out right for any base.
    Expr overlay;   // The sign bit, or the NaN that replaces the result.
};

inline SpecialCases special_cases(const Arithmetic &in, const PowKind &kind, const PowRules &rules,
                                  const Expr &x) {
    Expr exponent = rules.exponent.hi;
    // Large enough to take the result for a zero or infinite base out of range.
    const Expr large = in.from_bits((in.bits(exponent) & in.word(in.sign())) | in.bits(in.real(4)));
    if (kind.precision.accuracy == Accuracy::kFast) {
        return {select(!is_nonzero(in, x) && is_nonzero(in, exponent), large, exponent),
                rules.sign};
    }
    if (in.width == 64 && !has_fma_instruction(in.target())) {
        // The emulated FMA needs a finite product.
        exponent = select(abs(exponent) > in.real(0x1p900), large * in.real(0x1p900), exponent);
    }
    // The logarithm of 1 must not meet an infinite exponent.
    return {select(in.magnitude(x) == in.word(in.one()), in.real(0),
                   is_extreme(in, x) && is_nonzero(in, exponent), large, exponent),
            select(rules.invalid, in.word(in.quiet_nan()), rules.sign)};
}

// From the bits of an f32 or f64 to a stored element. A correct rounding to 16 bits may be in
// doubt: the f32 is less than one of its ULP from the truth.
inline PowResult to_stored(const Target &target, const Precision &precision,
                           const PowResult &result) {
    const Arithmetic in(target, arithmetic_type(precision.format));
    const Expr &bits = result.value;
    if (!precision.is_narrow()) {
        return {in.from_bits(bits), result.unfinished};
    }
    // Where a tie goes does not matter here.
    const auto round = [&](const Expr &word) {
        return precision.format == Format::kF16
                   ? f32_to_f16(target, in.from_bits(word))
                   : Halide::cast<uint16_t>((word + u32(0x7FFF)) >> 16);
    };
    if (precision.accuracy != Accuracy::kHigh) {
        return {round(bits), result.unfinished};
    }
    const Expr step = select(is_extreme(in, in.from_bits(bits)), u32(0), u32(1));
    const Expr lower = round(bits - step);
    return {lower, result.unfinished || lower != round(bits + step)};
}

// An operand as the steps take it. The exponent of pown and rootn is an int32.
inline Expr operand(const Target &target, Format format, const Expr &stored) {
    return stored.type().is_int() ? stored : widen(target, format, stored);
}

// From any stored elements to a stored element. Only a rounding in doubt is unfinished.
inline PowResult general_power(const Target &target, const PowKind &kind, const Expr &stored_x,
                               const Expr &stored_y, PowSteps *steps = nullptr) {
    const Precision &precision = kind.precision;
    const Expr x = operand(target, precision.format, stored_x);
    const Arithmetic in(target, x.type());
    const PowRules rules =
        rules_of(in, kind.function, x, operand(target, precision.format, stored_y));
    const SpecialCases cases = special_cases(in, kind, rules, x);
    const std::vector<Expr> kept = prepared(steps, "special", {cases.exponent, cases.overlay});
    const Expr &overlay = kept[1];
    if (precision.accuracy == Accuracy::kFast) {
        return to_stored(target, precision, {relaxed_magnitude(target, x, kept[0]) | overlay});
    }
    const PowResult magnitude =
        general_magnitude(target, precision, x, {kept[0], rules.exponent.lo}, steps);
    const Expr is_number = overlay != in.word(in.quiet_nan());
    return to_stored(
        target, precision,
        {select(is_number, magnitude.value | overlay, overlay), magnitude.unfinished && is_number});
}

// The same where nothing is left in doubt.
inline Expr power(const Target &target, PowFunction function, Format format, Accuracy accuracy,
                  const Expr &stored_x, const Expr &stored_y) {
    return general_power(target, {function, {format, accuracy}}, stored_x, stored_y).value;
}

}  // namespace sylvite::algorithms
