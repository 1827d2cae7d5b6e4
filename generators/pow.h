// pow and OpenCL's powr, pown and rootn: signs and special cases around generators/pow_magnitude.h.
// Every lane takes the same path, so no input is slow. Apart from f32 at high accuracy, formats
// narrower than f64 use only f32 and 32-bit words.
#pragma once

#include <cstdint>

#include "generators/pow_magnitude.h"

namespace sylvite::algorithms {

enum class PowFunction : uint8_t { kPow, kPowr, kPown, kRootn };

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
    const Expr is_complex = in.has_sign(x) && !is_extreme(in, x) && !parity.is_integer;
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

// A large number of y's sign where `extreme`, unless y is zero. It takes the result for a zero or
// infinite base out of range at the right end.
inline Expr magnified_where(const Arithmetic &in, const Expr &extreme, const Expr &y) {
    const Expr large = in.from_bits((in.bits(y) & in.word(in.sign())) | in.bits(in.real(4)));
    return select(extreme && is_nonzero(in, y), large, y);
}

// The result's bits in `format`, in a word as wide as x. x and y come from widen(), except that y
// is int32 for pown and rootn. kFast is for pow in f32, and kHigh for pow; with kHigh, all bits set
// in a format narrower than f64 ask for settled_power(). Every NaN result is the positive quiet
// one.
inline Expr power_bits(const Target &target, PowFunction function, Format format, Accuracy accuracy,
                       const Expr &x, const Expr &y) {
    const Arithmetic in(target, x.type());
    const Encoding out = encoding_of(format);
    const PowRules rules = rules_of(in, function, x, y);
    const Expr sign = rules.sign >> (in.width - out.width);
    Pair exponent = rules.exponent;
    if (accuracy == Accuracy::kFast) {
        exponent.hi = magnified_where(in, !is_nonzero(in, x), exponent.hi);
        return power_magnitude(target, format, accuracy, x, exponent) | sign;
    }
    // The logarithm of 1 must not meet an infinite exponent.
    exponent.hi = select(in.magnitude(x) == in.word(in.one()), in.real(0),
                         magnified_where(in, is_extreme(in, x), exponent.hi));
    return select(rules.invalid, in.word(out.quiet_nan()),
                  power_magnitude(target, format, accuracy, x, exponent) | sign);
}

// The same from stored elements to a stored element.
inline Expr power(const Target &target, PowFunction function, Format format, Accuracy accuracy,
                  const Expr &x, const Expr &y) {
    const Expr bits = power_bits(target, function, format, accuracy, widen(target, format, x),
                                 y.type().is_int() ? y : widen(target, format, y));
    const Type stored = storage_type(format);
    return reinterpret(stored, cast(Halide::UInt(stored.bits()), bits));
}

// pow of two f64 for which the first stage was in doubt, ready to be rounded to their own format.
inline Expr settled_power(const Target &target, const Expr &x, const Expr &y) {
    const Arithmetic in(target, Halide::Float(64), Bits::kMayDiffer);
    return in.from_bits(settled_magnitude(in, x, y) | pow_rules(in, x, y).sign);
}

struct ColumnMaxima {
    Func out;
    Func running;
    Var column;
    Halide::RDom row;
};

// The largest word in each column of a matrix of results. It shows where all bits are set.
inline ColumnMaxima column_maxima(const Func &words, const Expr &rows) {
    ColumnMaxima maxima = {Func("maxima"), Func("running"), Var("column"), Halide::RDom(0, rows)};
    const Var &column = maxima.column;
    maxima.running(column) = words.type().min();
    maxima.running(column) = max(maxima.running(column), words(column, maxima.row));
    maxima.out(column) = maxima.running(column);
    return maxima;
}

}  // namespace sylvite::algorithms
