// The functions that recipes offer, in f32 or f64. Each is one fixed sequence of operations that
// every back end rounds alike. (The operation pow has finer and slower ones of its own.)
#pragma once

#include <cfloat>
#include <cmath>
#include <vector>

#include "generators/math/arithmetic.h"
#include "generators/math/series.h"
#include "runtime/families/scalar_steps.h"

namespace sylvite::algorithms {

// The number mantissa * 2^exponent. The exponent is an integer, held as a real.
struct Scaled {
    Expr mantissa;
    Expr exponent;
};

class Elementary {
public:
    Elementary(const Target &target, Type type) : target_(target), in_(target, type) {}

    // Halide has no literal for what is not finite.
    [[nodiscard]] Expr real(double value) const {
        if (std::isnan(value)) {
            return in_.from_bits(in_.word(in_.quiet_nan()));
        }
        if (std::fabs(value) > (in_.width == 32 ? 0x1.FFFFFEFp127 : DBL_MAX)) {
            return in_.from_bits(in_.word(in_.infinity() | (value < 0 ? in_.sign() : 0)));
        }
        return value == 0 && std::signbit(value) ? in_.from_bits(in_.word(in_.sign()))
                                                 : in_.real(value);
    }

    [[nodiscard]] Expr negated(const Expr &a) const { return in_.negated(a); }
    [[nodiscard]] Expr abs(const Expr &a) const { return in_.from_bits(in_.magnitude(a)); }

    // A GPU's driver may assume that floats are never NaN, so there the bits are tested.
    [[nodiscard]] Expr is_nan(const Expr &a) const {
        const Expr &itself = a;
        return target_.has_gpu_feature() ? in_.below(in_.word(in_.infinity()), in_.magnitude(a))
                                         : !(a == itself);
    }

    // `comparison` of a and b, false if either is a NaN.
    [[nodiscard]] Expr ordered(const Expr &comparison, const Expr &a, const Expr &b) const {
        return target_.has_gpu_feature() ? comparison && !is_nan(a) && !is_nan(b) : comparison;
    }

    [[nodiscard]] Expr is_finite(const Expr &a) const {
        return in_.below(in_.magnitude(a), in_.word(in_.infinity()));
    }

    // Whether a is neither zero nor of a magnitude from `least` to `most`.
    [[nodiscard]] Expr is_outside(const Expr &a, const Expr &least, const Expr &most) const {
        const Expr size = in_.magnitude(a);
        return size - in_.bits(least) > in_.bits(most) - in_.bits(least) && size != in_.word(0);
    }

    // Whether a is from 2^least to 2^most, and so positive.
    [[nodiscard]] Expr is_between_powers(const Expr &a, int least, int most) const {
        return in_.bits(a) - in_.word((in_.bias() + least) * in_.smallest_normal()) <=
               in_.word((most - least) * in_.smallest_normal());
    }

    // SSE2 has no instruction that rounds, nor has Vulkan in f64.
    [[nodiscard]] Expr nearest(const Expr &a) const {
        const Expr big = in_.real(in_.integer_binade());
        const Expr whole =
            select(in_.below(in_.magnitude(a), in_.bits(big)), (abs(a) + big) - big, a);
        return with_sign_of(a, whole);
    }

    [[nodiscard]] Expr floor(const Expr &a) const {
        const Expr whole = nearest(a);
        return select(a < whole, whole - in_.real(1), whole);
    }

    // As Step::kExponent.
    [[nodiscard]] Expr exponent(const Expr &a) const {
        const Expr is_tiny = in_.below(in_.magnitude(a), in_.word(in_.smallest_normal()));
        const Expr lifted = in_.magnitude(select(is_tiny, a * in_.real(0x1p64), a));
        return select(!is_finite(a), in_.real(0), lifted == in_.word(0),
                      in_.real(internal::kExponentOfZero),
                      unbiased(lifted) - select(is_tiny, in_.real(64), in_.real(0)));
    }

    // a * 2^n. Beyond twice the type's range n counts as that, which is enough for any a near 1.
    [[nodiscard]] Expr scale(const Expr &a, const Expr &n) const {
        const Expr all = clamped(n, 2 * (in_.bias() - 1));
        const Expr half = (all * in_.real(0.5) + rounder()) - rounder();
        return a * power_of_two(half) * power_of_two(all - half);
    }

    [[nodiscard]] Scaled taken_apart(const Expr &a) const {
        const Expr n = exponent(a);
        return {scale(a, negated(n)), n};
    }

    [[nodiscard]] Expr exp(const Expr &a) const {
        const Scaled parts = exp_minus_one(a);
        return select(is_nan(a), a, scale(parts.mantissa + in_.real(1), parts.exponent));
    }

    [[nodiscard]] Expr log(const Expr &a) const {
        const Scaled parts = around_one(taken_apart(a));
        return select(in_.magnitude(a) == in_.word(0), real(-INFINITY), in_.has_sign(a), real(NAN),
                      !is_finite(a), a,
                      (parts.exponent + log2_near_one(parts.mantissa)) * in_.real(kLn2));
    }

    // (e^2a - 1) / (e^2a + 1). From 20 on it is 1 in both types.
    [[nodiscard]] Expr tanh(const Expr &a) const {
        const Scaled parts = exp_minus_one(clamped(abs(a), 20) * in_.real(2));
        const Expr whole = power_of_two(parts.exponent);
        const Expr rise = parts.mantissa * whole + (whole - in_.real(1));
        return select(is_nan(a), a, with_sign_of(a, rise / (rise + in_.real(2))));
    }

    [[nodiscard]] Expr sigmoid(const Expr &a) const {
        const Expr small = exp(negated(abs(a)));
        return select(in_.has_sign(a), small, in_.real(1)) / (small + in_.real(1));
    }

    // base^(y + y_lost) for any base whose mantissa is zero, not finite or from 1 to 2 in size.
    [[nodiscard]] Scaled power(const Scaled &base, const Expr &any_y, const Expr &y_lost) const {
        const Expr y = clamped(any_y, in_.width == 32 ? 0x1p40 : 0x1p70);
        const Scaled size = power_of(around_one({abs(base.mantissa), base.exponent}), y, y_lost,
                                     [&](const Expr &a) { return nearest(a); });
        const Expr is_zero = in_.magnitude(base.mantissa) == in_.word(0);
        const Expr is_plain = is_finite(base.mantissa) && !is_zero && !is_nan(any_y);
        const Expr magnitude = select(is_plain, size.mantissa, is_zero == in_.has_sign(y),
                                      real(INFINITY), in_.real(0));
        const Expr half = y * in_.real(0.5);
        const Expr is_whole = nearest(y) == y;
        const Expr has_no_value = is_nan(base.mantissa) || is_nan(any_y) ||
                                  (is_plain && in_.has_sign(base.mantissa) && !is_whole);
        const Expr is_one = in_.magnitude(any_y) == in_.word(0);
        return {select(is_one, in_.real(1), has_no_value, real(NAN),
                       is_whole && nearest(half) != half, with_sign_of(base.mantissa, magnitude),
                       magnitude),
                select(is_plain && !is_one, clamped(size.exponent, 0x1p18), in_.real(0))};
    }

    // The same for a positive normal base, or a NaN if the result is near the end of the range.
    [[nodiscard]] Expr ordinary_power(const Expr &base, const Expr &y, const Expr &y_lost) const {
        const uint64_t root_half = in_.width == 32 ? 0x3F3504F3 : 0x3FE6A09E667F3BCD;
        const Expr moved = in_.bits(base) + in_.word(in_.one() - root_half);
        const Expr fraction = moved & in_.word(in_.smallest_normal() - 1);
        const Scaled size =
            power_of({in_.from_bits(fraction + in_.word(root_half)), unbiased(moved)}, y, y_lost,
                     [&](const Expr &a) { return (a + rounder()) - rounder(); });
        return select(in_.below(in_.magnitude(size.exponent), in_.bits(in_.real(in_.bias() - 7))),
                      size.mantissa * power_of_two(size.exponent), real(NAN));
    }

    // base^-0.75 for a positive normal f32, with no square root or division.
    //
    // A quarter of the bits, negated, is r within 3.3% of base^-0.25. With e = base * r^4 - 1,
    // which lies in [-0.125, 0.122], the result is r^3 * (1 + e)^-0.75, within 5e-7.
    [[nodiscard]] Expr inverse_three_quarters_power(const Expr &base) const {
        static const auto series = economised(binomial_series(-0.75), -0.1255, 0.1225, 5);
        const Expr r = f32_from_bits(u32(0x4F580000) - (f32_bits(base) >> 2));
        const Expr r2 = r * r;
        return r2 * r * horner(series, in_.fma(base * r2, r2, in_.real(-1)));
    }

private:
    // Adding and then subtracting this rounds a small number to an integer.
    [[nodiscard]] Expr rounder() const { return in_.real(1.5 * in_.integer_binade()); }

    [[nodiscard]] Expr with_sign_of(const Expr &model, const Expr &a) const {
        return in_.from_bits(in_.bits(a) | (in_.bits(model) & in_.word(in_.sign())));
    }

    // A NaN becomes a limit.
    [[nodiscard]] Expr clamped(const Expr &a, double limit) const {
        return select(in_.below(in_.magnitude(a), in_.bits(in_.real(limit))), a,
                      with_sign_of(a, in_.real(limit)));
    }

    // For an integer n within the normal range.
    [[nodiscard]] Expr power_of_two(const Expr &n) const {
        const Expr biased = n + in_.real((1.5 * in_.integer_binade()) + in_.bias());
        return in_.from_bits(in_.bits(biased) << in_.fraction_bits);
    }

    // The exponent in the bits of a positive number.
    [[nodiscard]] Expr unbiased(const Expr &bits) const {
        const Expr big = in_.real(in_.integer_binade());
        return in_.from_bits((bits >> in_.fraction_bits) | in_.bits(big)) -
               in_.real(in_.integer_binade() + in_.bias());
    }

    // Moves a mantissa from [1, 2) to between the roots of a half and of two.
    [[nodiscard]] Scaled around_one(const Scaled &a) const {
        const Expr is_high = a.mantissa > in_.real(std::sqrt(2.0));
        return {select(is_high, a.mantissa * in_.real(0.5), a.mantissa),
                select(is_high, a.exponent + in_.real(1), a.exponent)};
    }

    [[nodiscard]] Expr horner(const std::vector<double> &coefficients, const Expr &x) const {
        Expr sum = in_.real(coefficients.back());
        for (size_t k = coefficients.size() - 1; k-- > 0;) {
            sum = in_.fma(sum, x, in_.real(coefficients[k]));
        }
        return sum;
    }

    // In f32 without a division, which is slow on a GPU.
    [[nodiscard]] Expr log2_near_one(const Expr &m) const {
        const Expr t = m - in_.real(1);
        if (in_.width == 32) {
            static const auto series = economised(log2_series(), -0.293, 0.4143, 8);
            return t * horner(series, t);
        }
        static const auto series = economised(log2_of_ratio_series(), 0, 0.0295, 7);
        const Expr s = t / (m + in_.real(1));
        return s * horner(series, s * s);
    }

    // (2^f - 1) / f for f up to a half in size.
    [[nodiscard]] Expr exp2_slope(const Expr &f) const {
        return horner(economised(exp2_series(), -0.501, 0.501, in_.width == 32 ? 5 : 10), f);
    }

    // e^a is (1 + mantissa) * 2^exponent.
    [[nodiscard]] Scaled exp_minus_one(const Expr &any) const {
        constexpr double kLog2eLostInF64 = 0x1.777D0FFDA0D24p-56;
        const double high = in_.width == 32 ? static_cast<float>(1 / kLn2) : 0x1.71547652B82FEp0;
        const double lost = in_.width == 32 ? (1 / kLn2) - high : kLog2eLostInF64;
        const Expr a = clamped(any, in_.bias());
        const Expr n = (a * in_.real(high) + rounder()) - rounder();
        const Expr f = in_.fma(a, in_.real(lost), in_.fma(a, in_.real(high), negated(n)));
        return {f * exp2_slope(f), n};
    }

    // y times the exponent is kept exactly, so the error does not grow with the base.
    template <class Round>
    [[nodiscard]] Scaled power_of(const Scaled &base, const Expr &y, const Expr &y_lost,
                                  const Round &round) const {
        const Expr coarse = round(y * base.exponent);
        const Expr rest =
            in_.fma(y_lost, base.exponent, in_.fma(y, base.exponent, negated(coarse)));
        const Expr small = in_.fma(y, log2_near_one(base.mantissa), rest);
        const Expr fine = round(small);
        const Expr f = small - fine;
        return {in_.fma(f, exp2_slope(f), in_.real(1)), coarse + fine};
    }

    Target target_;
    Arithmetic in_;
};

}  // namespace sylvite::algorithms
