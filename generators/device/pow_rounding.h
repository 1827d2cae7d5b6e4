// Settles a rounding of pow that is in doubt, for formats up to f32, in 32-bit integers. As in
// runtime/ops/pow_rounding.cpp, with y = n / 2^k it compares x^n with midpoint^(2^k).
//
// Both have 128 bits, which tells x^y from the midpoint down to 2^-124 * max(|y|, 1), relatively.
// No pair of f32 is expected to come nearer than about 2^-85 without being a tie.
#pragma once

#include <array>
#include <vector>

#include "generators/device/scalars.h"

namespace sylvite::algorithms::gpu {

// count * 2^exponent. All words are unsigned here, and exponents wrap around.
struct Dyadic {
    Expr count;
    Expr exponent;
};

// The magnitude in `bits`, as a count of its ULP.
inline Dyadic in_units(const Encoding &format, const Expr &bits) {
    const Expr magnitude = bits & u32(format.sign() - 1);
    const Expr field = max(magnitude >> format.fraction_bits, u32(1));
    return {magnitude - ((field - u32(1)) << format.fraction_bits),
            field - u32(format.bias() + format.fraction_bits)};
}

inline Expr one_if(const Expr &condition) { return select(condition, u32(1), u32(0)); }

// The same with the top bit of `count` set. It is not zero and has at most 25 bits.
inline Dyadic normalised(const Dyadic &value) {
    const Expr top = Halide::cast<float>(max(value.count >> 1, u32(1)));
    const Expr shift = u32(127 + 30) - (f32_bits(top) >> 23) + one_if(value.count == u32(1));
    return {value.count << shift, value.exponent - shift};
}

// A fraction in [1/2, 1) times a power of two.
struct Wide {
    static constexpr int kLimbs = 4;
    std::array<Expr, kLimbs> limbs;  // Lowest first.
    Expr exponent;

    static Wide of(const Dyadic &normal) {
        return {{u32(0), u32(0), u32(0), normal.count}, normal.exponent + u32(32)};
    }
    static Wide one() { return of({u32(0x80000000), u32(-31)}); }
    static Wide from(const Halide::Tuple &words) {
        return {{words[0], words[1], words[2], words[3]}, words[kLimbs]};
    }
    [[nodiscard]] std::vector<Expr> words() const {
        return {limbs[0], limbs[1], limbs[2], limbs[3], exponent};
    }
};

inline Wide choose(const Expr &condition, const Wide &yes, const Wide &no) {
    return Wide::from(select(condition, Halide::Tuple(yes.words()), Halide::Tuple(no.words())));
}

// Truncated.
inline Wide operator*(const Wide &a, const Wide &b) {
    constexpr int kLimbs = Wide::kLimbs;
    std::vector<Expr> product(size_t{2} * kLimbs, u32(0));
    for (int i = 0; i < kLimbs; ++i) {
        Expr carry = u32(0);
        for (int j = 0; j < kLimbs && !Halide::Internal::is_const_zero(b.limbs[i]); ++j) {
            const Expr low = (b.limbs[i] * a.limbs[j]) + carry;
            const Expr sum = low + product[i + j];
            carry = instruction(kMultiplyHighName, {b.limbs[i], a.limbs[j]}) + one_if(low < carry) +
                    one_if(sum < low);
            product[i + j] = sum;
        }
        product[i + kLimbs] = carry;
    }
    const Expr doubles = ~product.back() >> 31;
    Wide result = {{}, a.exponent + b.exponent - doubles};
    for (int i = 0; i < kLimbs; ++i) {
        result.limbs[i] =
            (product[kLimbs + i] << doubles) | ((product[kLimbs + i - 1] >> 31) & doubles);
    }
    return result;
}

// One element's question. Side 0 is x^n and side 1 is midpoint^(2^k).
class RoundingQuestion {
public:
    // Words with the bits of the operands, and of the candidate nearer to zero.
    RoundingQuestion(const Encoding &format, const Expr &x, const Expr &y, const Expr &below)
        : below_(below), y_is_negative_((y & u32(format.sign())) != u32(0)),
          x_(normalised(in_units(format, x))) {
        const Dyadic lower = in_units(format, below);
        midpoint_ = normalised({(lower.count * u32(2)) + u32(1), lower.exponent - u32(1)});
        const Dyadic exponent = in_units(format, y);
        const Expr is_whole = exponent.exponent < u32(32);
        n_ = exponent.count << select(is_whole, exponent.exponent, u32(0));
        k_ = select(is_whole, u32(0), u32(0) - exponent.exponent);
    }

    // A y that brings a result near a midpoint is under 2^31, and has no bit below 2^(1 - this).
    static int places(const Encoding &format) { return (2 * format.fraction_bits) + 13; }

    // Going down through the places of its exponent, a side starts as one and changes only here.
    [[nodiscard]] Expr has_begun(const Expr &side, const Expr &place) const {
        return select(side == 0, bits_of_n_from(place) != u32(0), place <= k_);
    }

    [[nodiscard]] Wide next(const Expr &side, const Expr &place, const Wide &so_far) const {
        const Expr takes_x = side == 0 && (bits_of_n_from(place) & u32(1)) != u32(0);
        const Expr takes_midpoint = side != 0 && place == k_;
        const Dyadic factor = {
            select(takes_x, x_.count, takes_midpoint, midpoint_.count, u32(0x80000000)),
            select(takes_x, x_.exponent, takes_midpoint, midpoint_.exponent, u32(-31))};
        return so_far * so_far * Wide::of(factor);
    }

    // The bits of the result. Truncations leave the sides of a tie under 2^32 units apart.
    [[nodiscard]] Expr answer(const Wide &power, const Wide &midpoint) const {
        const Wide left = choose(y_is_negative_, Wide::one(), power);
        const Wide right = choose(y_is_negative_, midpoint * power, midpoint);
        Expr borrow = u32(0);
        Expr unlike_zero = u32(0);
        Expr like_minus_one = ~u32(0);
        for (int i = 0; i < Wide::kLimbs; ++i) {
            const Expr difference = right.limbs[i] - left.limbs[i];
            if (i > 0) {
                unlike_zero = unlike_zero | (difference - borrow);
                like_minus_one = like_minus_one & (difference - borrow);
            }
            borrow = one_if(right.limbs[i] < left.limbs[i] || difference < borrow);
        }
        const Expr is_tie = unlike_zero == u32(0) || like_minus_one == ~u32(0);
        return below_ + select(left.exponent != right.exponent,
                               (right.exponent - left.exponent) >> 31, is_tie, below_ & u32(1),
                               borrow);
    }

private:
    [[nodiscard]] Expr bits_of_n_from(const Expr &place) const {
        return select(place < u32(32), n_ >> min(place, u32(31)), u32(0));
    }

    Expr below_;
    Expr y_is_negative_;
    Dyadic x_;
    Dyadic midpoint_;
    Expr n_;
    Expr k_;
};

}  // namespace sylvite::algorithms::gpu
