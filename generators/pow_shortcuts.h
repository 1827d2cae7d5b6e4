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

// sqrt(). A Xeon's divider takes 30 cycles for a vector of f64, so AVX-512 refines an estimate
// instead, by Markstein's method. Its last step is good to about 2^-104, so only the few roots that
// lie as near a midpoint could be misrounded, and a test tries them all.
inline Expr square_root(const Arithmetic &in, const Expr &x) {
    const Target &target = in.target();
    if (in.width == 32 || !has_llvm_stage(target) || !target.has_feature(Target::AVX512_Skylake)) {
        return sqrt(x);
    }
    // The residual of a tiny x would underflow.
    const Expr is_tiny = x < in.real(0x1p-900);
    const Expr a = select(is_tiny, x * in.real(0x1p200), x);
    const Expr estimate = primitive(x.type(), {a},
                                    {{8, "%r = call <8 x double> @llvm.x86.avx512.rsqrt14.pd.512("
                                         "<8 x double> %a, <8 x double> poison, i8 -1)\n"
                                         "ret <8 x double> %r"}});
    Expr root = a * estimate;
    Expr half_inverse = estimate * in.real(0.5);
    for (int step = 0; step < 2; ++step) {
        const Expr error = in.fma(in.negated(root), half_inverse, in.real(0.5));
        root = in.fma(root, error, root);
        half_inverse = in.fma(half_inverse, error, half_inverse);
    }
    root = in.fma(in.fma(in.negated(root), root, a), half_inverse, root);
    // Zero and infinity have become NaNs.
    return select(is_any_nan(in, root) && x >= in.real(0), x, is_tiny, root * in.real(0x1p-100),
                  root);
}

// One of kExactShortcuts, from and to a stored element. Rounding one f32 operation again, to a
// 16-bit format, cannot go wrong.
inline Expr exact_shortcut(const Target &target, Format format, const Shortcut &shortcut,
                           const Expr &stored_x) {
    const Arithmetic in(target, arithmetic_type(format));
    const Expr x = widen(target, format, stored_x);
    Expr result;
    if (shortcut.is_root) {
        const Expr is_minus_zero = in.bits(x) == in.word(in.sign());
        const Expr drops_sign = shortcut.is_rootn ? is_minus_zero : is_extreme(in, x);
        result = square_root(in, select(drops_sign, in.from_bits(in.magnitude(x)), x));
    } else if (shortcut.n == 2) {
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
    // Processors differ in the sign of the NaN that they make.
    return narrow(target, format,
                  select(is_any_nan(in, result), in.from_bits(in.word(in.quiet_nan())), result));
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

// One of kShortSequences, from and to a stored element. An unfinished element is the base itself,
// so that a call in place loses nothing.
inline PowResult short_sequence(const Target &target, Format format, const Shortcut &shortcut,
                                const Expr &stored_x) {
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
    return {
        narrow(target, format, select(in_range, result, is_number, x, in.from_bits(zero_or_nan))),
        is_number && !in_range};
}

}  // namespace sylvite::algorithms
