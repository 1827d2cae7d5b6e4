// Powers and roots of low degree, in a few instructions. generators/pow_exponents.h lists them.
#pragma once

#include <cmath>
#include <cstdlib>

#include "generators/pow.h"

namespace sylvite::algorithms {

// As is_nan_f32(), for either width.
inline Expr is_any_nan(const Arithmetic &in, const Expr &value) {
    const Expr &itself = value;
    return in.target().has_gpu_feature() ? has_nan(in, value, value) : value != itself;
}

// select(), or something of the same value that a schedule prefers.
using Choice = Expr(const Expr &in_range, const Expr &usual, const Expr &rare);

inline Expr plain_choice(const Expr &in_range, const Expr &usual, const Expr &rare) {
    return select(in_range, usual, rare);
}

// `root` is sqrt(x), which takes a Xeon's divider 20 to 30 cycles a vector. Where a choice is a
// branch, AVX-512 rather refines an estimate by Markstein's method. That could misround only the
// few roots very near a midpoint: tests try all of those in f64, and every significand in f32.
inline Expr quicker_square_root(const Arithmetic &in, const Expr &x, const Expr &root,
                                Choice *choose) {
    const Target &target = in.target();
    if (choose == plain_choice || !has_llvm_stage(target) ||
        !target.has_feature(Target::AVX512_Skylake)) {
        return root;
    }
    const int lanes = 512 / in.width;
    const std::string vector = llvm_type(x.type().with_lanes(lanes));
    const std::string instruction =
        joined("%r = call ", vector, " @llvm.x86.avx512.rsqrt14.p", in.width == 32 ? "s" : "d",
               ".512(", vector, " %a, ", vector, " poison, i", lanes, " -1)\nret ", vector, " %r");
    // The residual of a smaller x would underflow. A finite estimate keeps the root of +0.
    const Expr least = in.real(in.width == 32 ? 0x1p-70 : 0x1p-900);
    const Expr estimate =
        primitive(x.type(), {select(x > least, x, least)}, {{lanes, instruction}});
    Expr refined = x * estimate;
    Expr half_inverse = estimate * in.real(0.5);
    for (int step = 0; step < in.width / 32; ++step) {
        const Expr error = in.fma(in.negated(refined), half_inverse, in.real(0.5));
        refined = in.fma(refined, error, refined);
        half_inverse = in.fma(half_inverse, error, half_inverse);
    }
    refined = in.fma(in.fma(in.negated(refined), refined, x), half_inverse, refined);
    const Expr in_range = in.bits(x) - in.bits(least) < in.word(in.infinity()) - in.bits(least);
    return choose(in_range || in.bits(x) == in.word(0), refined, root);
}

// One of kExactShortcuts, from and to a stored element. Rounding one f32 operation again, to a
// 16-bit format, cannot go wrong.
inline Expr exact_shortcut(const Target &target, Format format, const Shortcut &shortcut,
                           const Expr &stored_x, Choice *choose = plain_choice) {
    const Arithmetic in(target, arithmetic_type(format));
    const Expr x = widen(target, format, stored_x);
    // Processors differ in the sign of the NaN that they make.
    const auto with_one_nan = [&](const Expr &value) {
        return select(is_any_nan(in, value), in.from_bits(in.word(in.quiet_nan())), value);
    };
    if (shortcut.is_root) {
        const Expr is_minus_zero = in.bits(x) == in.word(in.sign());
        const Expr drops_sign = shortcut.is_rootn ? is_minus_zero : is_extreme(in, x);
        const Expr root = sqrt(select(drops_sign, in.from_bits(in.magnitude(x)), x));
        return narrow(target, format, quicker_square_root(in, x, with_one_nan(root), choose));
    }
    Expr result;
    if (shortcut.n == 2) {
        result = x * x;
        if (target.has_gpu_feature()) {
            // A GPU may flush a subnormal product. Adding 2^-126, scaled up, rounds it into place.
            const Expr raised = x * 0x1p64F;
            const Expr subnormal = in.bits(in.fma(raised, raised, 4.0F)) - in.bits(4.0F);
            result = select(in.magnitude(x) < in.bits(0x1p-63F), in.from_bits(subnormal), result);
        }
    } else {
        result = shortcut.n == 0 ? in.real(1) : shortcut.n == 1 ? x : in.real(1) / x;
    }
    return narrow(target, format, with_one_nan(result));
}

// The functions below take bases for which no step overflows or underflows.

// The product is kept as a pair, so only the last rounding counts: 0.501 ULP.
inline Expr integer_power(const Arithmetic &in, const Expr &x, int n) {
    const Pair square = in.product(x, x);
    Pair power = square;
    if (std::abs(n) > 2) {
        const Expr other = std::abs(n) == 3 ? x : square.hi;
        const Expr weight = std::abs(n) == 3 ? x : other + other;
        if (n > 0) {
            return in.fma(square.hi, other, square.lo * weight);
        }
        power = in.product(square.hi, other);
        power.lo = in.multiply_add(square.lo, weight, power.lo);
    }
    const Expr inverse = in.real(1) / power.hi;
    const Expr minus_inverse = in.negated(inverse);
    const Expr error = in.fma(minus_inverse, power.lo, in.fma(minus_inverse, power.hi, in.real(1)));
    return in.fma(inverse, error, inverse);
}

// |x|^(-1/degree), up to 9% high: dividing the bits about divides the logarithm.
inline Expr inverse_root_estimate(const Arithmetic &in, const Expr &magnitude, int degree) {
    const int half = in.width / 2;
    const Expr share = degree == 2 ? magnitude >> 1
                                   : (magnitude >> half) * in.word((uint64_t{1} << half) / degree);
    return in.from_bits(in.word(in.one() + (in.one() / degree)) - share);
}

// A polynomial gives over half the bits and Newton's step, on an exact residual, the rest. Within
// 0.57 ULP in f32 and 0.62 in f64.
inline Expr inverse_square_root(const Arithmetic &in, const Expr &x) {
    using namespace coefficients;
    const Expr estimate = inverse_root_estimate(in, in.magnitude(x), 2);
    const Expr closer = estimate * evaluate(in, in.width == 32 ? kInverseRootF32 : kInverseRootF64,
                                            (x * estimate) * estimate);
    const Pair root = in.product(x, closer);
    const Expr minus_closer = in.negated(closer);
    const Expr error = in.fma(minus_closer, root.lo, in.fma(minus_closer, root.hi, in.real(1)));
    return select(in.has_sign(x), in.from_bits(in.word(in.quiet_nan())),
                  in.fma(closer * in.real(0.5), error, closer));
}

// Likewise. The rounded square in the residual costs up to 0.24 ULP, for 0.77 in all.
inline Expr cube_root(const Arithmetic &in, const Expr &x) {
    using namespace coefficients;
    const Expr magnitude = in.magnitude(x);
    const Expr estimate = inverse_root_estimate(in, magnitude, 3);
    const Expr square = estimate * estimate;
    const Expr inverse_square = square * evaluate(in, in.width == 32 ? kCubeRootF32 : kCubeRootF64,
                                                  (in.from_bits(magnitude) * square) * estimate);
    const Expr root = x * inverse_square;
    const Expr excess = in.fma(root * root, root, in.negated(x));
    return in.fma(excess, inverse_square * in.real(-1.0 / 3), root);
}

struct Sequence : PowResult {
    Expr in_range;  // Nothing is unfinished where this holds.
};

// One of kShortSequences, from and to a stored element. An unfinished element is the base itself,
// so that a call in place loses nothing.
inline Sequence short_sequence(const Target &target, Format format, const Shortcut &shortcut,
                               const Expr &stored_x, Choice *choose = plain_choice) {
    const Arithmetic in(target, arithmetic_type(format));
    const Expr x = widen(target, format, stored_x);
    const int n = shortcut.n;
    const Expr result = !shortcut.is_root ? integer_power(in, x, n)
                        : n == 3          ? cube_root(in, x)
                                          : inverse_square_root(in, x);

    // The highest power formed stays finite, and so far above the subnormals that its low part
    // keeps some bits.
    const int degree = shortcut.is_root ? 1 : std::abs(n);
    // In f64 it keeps all of them, as an emulated FMA is exact only then.
    const int spare = in.width == 64 ? (2 * in.fraction_bits) + 8 : 0;
    const int highest = (in.bias() - std::max(spare, 2)) / degree;
    const int lowest = (in.bias() - std::max(spare, in.fraction_bits + 8)) / degree;
    const Expr magnitude = in.magnitude(x);
    const Expr start = in.bits(in.real(std::ldexp(1.0, -lowest)));
    const Expr in_range = magnitude - start < in.word((highest + lowest) * in.smallest_normal());
    // Zeros and NaNs are common, and keep their bits but for the sign and an infinite exponent.
    const Expr is_number = target.has_gpu_feature()
                               ? magnitude - in.word(1) < in.word(in.infinity())
                               : in.from_bits(magnitude) > in.real(0);
    Expr zero_or_nan = (n % 2 != 0 ? in.bits(x) : magnitude) | in.word(n < 0 ? in.infinity() : 0);
    if (format == Format::kF16) {  // Only some processors make a NaN quiet as they widen it.
        zero_or_nan = select(is_any_nan(in, x), in.word(in.quiet_nan()), zero_or_nan);
    }
    const Expr otherwise = select(is_number, x, in.from_bits(zero_or_nan));
    return {{narrow(target, format, choose(in_range, result, otherwise)), is_number && !in_range},
            in_range};
}

}  // namespace sylvite::algorithms
