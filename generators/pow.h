// pow and OpenCL's powr, pown and rootn: signs and special cases around generators/pow_magnitude.h.
// Every lane takes the same path, so no input is slow. Apart from f32 at high accuracy, formats
// narrower than f64 use only f32 and 32-bit words.
#pragma once

#include <cstdint>
#include <vector>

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
struct Steering {
    Expr exponent;  // Under which the magnitude comes out right for any base.
    Expr overlay;   // The sign bit, or the NaN that replaces the result.
};

inline Steering steer(const Arithmetic &in, const PowKind &kind, const Expr &x, const Expr &y) {
    const PowRules rules = rules_of(in, kind.function, x, y);
    const Expr &exponent = rules.exponent.hi;
    // Large enough to take the result for a zero or infinite base out of range.
    const Expr large = in.from_bits((in.bits(exponent) & in.word(in.sign())) | in.bits(in.real(4)));
    if (kind.precision.accuracy == Accuracy::kFast) {
        return {select(!is_nonzero(in, x) && is_nonzero(in, exponent), large, exponent),
                rules.sign};
    }
    // The logarithm of 1 must not meet an infinite exponent.
    return {select(in.magnitude(x) == in.word(in.one()), in.real(0),
                   is_extreme(in, x) && is_nonzero(in, exponent), large, exponent),
            select(rules.invalid, in.word(in.quiet_nan()), rules.sign)};
}

inline Expr steered_bits(const Target &target, const PowKind &kind, const Expr &x, const Expr &y,
                         const Steering &steering) {
    const Expr &overlay = steering.overlay;
    if (kind.precision.accuracy == Accuracy::kFast) {
        return relaxed_magnitude(target, x, steering.exponent) | overlay;
    }
    const Arithmetic in(target, x.type());
    const Pair exponent = {steering.exponent, rules_of(in, kind.function, x, y).exponent.lo};
    return select(overlay == in.word(in.quiet_nan()), overlay,
                  general_magnitude(target, kind.precision, x, exponent) | overlay);
}

// From the bits of an f32 or f64 to a stored element. Gives the mark where a correct
// rounding to 16 bits is in doubt: the f32 is less than one of its ULP from the truth.
inline Expr to_stored(const Target &target, const Precision &precision, const Expr &bits) {
    const Arithmetic in(target, arithmetic_type(precision.format));
    if (!precision.is_narrow()) {
        return in.from_bits(bits);
    }
    // Where a tie goes does not matter here.
    const auto round = [&](const Expr &word) {
        return precision.format == Format::kF16
                   ? f32_to_f16(target, in.from_bits(word))
                   : Halide::cast<uint16_t>((word + u32(0x7FFF)) >> 16);
    };
    if (!precision.rounds_correctly()) {
        return round(bits);
    }
    const Expr step = select(is_extreme(in, in.from_bits(bits)), u32(0), u32(1));
    const Expr lower = round(bits - step);
    return select(lower == round(bits + step), lower, lower.type().max());
}

// An operand as the steps take it. The exponent of pown and rootn is an int32.
inline Expr operand(const Target &target, Format format, const Expr &stored) {
    return stored.type().is_int() ? stored : widen(target, format, stored);
}

// From stored elements to a stored element. With kHigh, the mark in a format narrower than f64
// asks for settled_power().
inline Expr power(const Target &target, PowFunction function, Format format, Accuracy accuracy,
                  const Expr &stored_x, const Expr &stored_y) {
    const PowKind kind = {function, {format, accuracy}};
    const Arithmetic in(target, arithmetic_type(format));
    const Expr x = operand(target, format, stored_x);
    const Expr y = operand(target, format, stored_y);
    return to_stored(target, kind.precision,
                     steered_bits(target, kind, x, y, steer(in, kind, x, y)));
}

struct PowSteps {
    std::vector<Func> preparations;  // Short steps from the operands alone.
    Func out;
    Var i;
};

// The same with a Func for each step. The stored elements are expressions in `i`.
inline PowSteps general_power(const Target &target, const PowKind &kind, const Var &i,
                              const Expr &stored_x, const Expr &stored_y) {
    const Format format = kind.precision.format;
    const Expr x = operand(target, format, stored_x);
    const Expr y = operand(target, format, stored_y);
    const Steering steering = steer({target, x.type()}, kind, x, y);
    Func steered("steered");
    steered(i) = {steering.exponent, steering.overlay};
    Func out("power");
    out(i) = to_stored(target, kind.precision,
                       steered_bits(target, kind, x, y, {steered(i)[0], steered(i)[1]}));
    return {{steered}, out, i};
}

// x^2, x^(1/2), 1/x and x itself, with pow's special cases. Each is one correctly rounded
// operation, and rounding that again to a 16-bit format cannot go wrong.
struct Shortcuts {
    Expr is_square;
    Expr is_root;
    Expr is_inverse;
};

inline Expr shortcut_power(const Target &target, Format format, const Shortcuts &shortcuts,
                           const Expr &stored_x) {
    const Arithmetic in(target, arithmetic_type(format));
    const Expr x = widen(target, format, stored_x);
    const Expr root = sqrt(select(is_extreme(in, x), in.from_bits(in.magnitude(x)), x));
    const Expr result = select(shortcuts.is_square, x * x, shortcuts.is_root, root,
                               shortcuts.is_inverse, in.real(1) / x, x);
    const Expr gave_nan = in.below(in.word(in.infinity()), in.magnitude(result));
    return narrow(target, format, select(gave_nan, in.from_bits(in.word(in.quiet_nan())), result));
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
