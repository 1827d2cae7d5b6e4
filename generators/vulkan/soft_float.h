// IEEE 754's fused multiply-add, division and square root on the bits of f32, for all operands.
// Vulkan allows the first to round twice, and the others to be several ULP off. These need only
// 32-bit integers. Exponents are biased, and wrap as signed numbers do.
#pragma once

#include "generators/vulkan/spirv_words.h"

namespace sylvite::shaders::spirv::soft_float {

constexpr uint32_t kSign = 0x80000000;
constexpr uint32_t kInfinity = 0x7F800000;
constexpr uint32_t kNan = 0x7FC00000;

// The magnitude is significand * 2^(exponent - 150). Unless it is zero, bit 23 of the significand
// is its highest, for a subnormal too.
struct Unpacked {
    Word magnitude, significand, exponent;

    // Zero or above for a finite number other than zero, and otherwise negative.
    [[nodiscard]] Word ordinariness() const {
        return (magnitude - 1) | (kInfinity - 1 - magnitude);
    }
};

inline Unpacked unpack(Word bits) {
    const Word magnitude = bits & ~kSign;
    const Word field = signed_most(magnitude >> 23, 1);
    const Word stored = magnitude - ((field - 1) << 23);
    const Word shift = 23 - top_bit(stored);
    return {magnitude, stored << shift, field - shift};
}

// 1 if any bit is set. Such a bit, below those that decide a rounding, stands for all that was
// lost.
inline Word sticky(Word lost) { return least(lost, 1); }

// The f32 nearest to significand * 2^(exponent - 157), where bit 30 of the significand is its
// highest and bit 0 is sticky.
inline Word round_and_pack(Word sign, Word exponent, Word significand) {
    const Word field = signed_most(exponent, 1);
    const Word shift = least(field - exponent, 31);
    const Word upper = significand >> shift;
    const Word kept = upper | sticky(significand - (upper << shift));
    const Word rounded = (kept + 0x3F + ((kept >> 7) & 1)) >> 7;
    return sign | least(((least(field, 255) - 1) << 23) + rounded, kInfinity);
}

inline Wide choose(Flag flag, Wide yes, Wide no) {
    return {choose(flag, yes.high, no.high), choose(flag, yes.low, no.low)};
}

// By at most 63, with a sticky last bit.
inline Wide shifted_right(Wide value, Word distance) {
    const Flag is_near = distance < 32;
    const Wide near = choose(is_near, value, {0, value.high});
    const Word bits = distance & 31;
    const Word rest = bits ^ 31;
    const Word lost = choose(is_near, 0, value.low) | ((near.low << 1) << rest);
    return {near.high >> bits, (near.low >> bits) | ((near.high << 1) << rest) | sticky(lost)};
}

inline Wide negated_if(Flag flag, Wide value) {
    return choose(flag, {0 - value.high - sticky(value.low), 0 - value.low}, value);
}

inline Word fused_multiply_add(Word a, Word b, Word c) {
    const Unpacked x = unpack(a);
    const Unpacked y = unpack(b);
    const Unpacked z = unpack(c);
    // Each term is 2^(its exponent - 187) times a number from 2^60 to 2^62 that ends in 14 zeros.
    // So aligning them loses bits only if they are too far apart to cancel.
    const Wide product = whole_product(x.significand << 7, y.significand << 7);
    const Wide addend = {z.significand << 5, 0};
    const Word product_exponent = x.exponent + y.exponent - 127;
    const Word exponent = signed_most(product_exponent, z.exponent);
    const Flag product_leads = exponent == product_exponent;
    const Word distance = (exponent - product_exponent) | (exponent - z.exponent);

    const Wide leading = choose(product_leads, product, addend);
    const Wide trailing =
        negated_if(is_negative(a ^ b ^ c),
                   shifted_right(choose(product_leads, addend, product), least(distance, 63)));
    const Word low = leading.low + trailing.low;
    const Word high = leading.high + trailing.high + choose(low < trailing.low, 1, 0);
    const Wide sum = negated_if(is_negative(high), {high, low});
    const Word sign = (choose(product_leads, a ^ b, c) ^ high) & kSign;

    const Flag is_short = sum.high == 0;
    const Wide raised = choose(is_short, {sum.low >> 1, sum.low << 31}, sum);
    const Word shift = 30 - top_bit(raised.high);
    const Word significand =
        (raised.high << shift) | ((raised.low >> 1) >> (shift ^ 31)) | sticky(raised.low << shift);
    const Word result =
        choose(significand == 0, 0,
               round_and_pack(sign, exponent + choose(is_short, 2U - 31, 2) - shift, significand));

    // A product with a zero, an infinity or a NaN in it needs no rounding.
    return choose(is_negative(x.ordinariness() | y.ordinariness()),
                  bits_of((from_bits(a) * from_bits(b)) + from_bits(c)),
                  choose(z.magnitude < kInfinity, result, c));
}

// From a 25-bit integer that is less than one away from the exact value, and a word that has the
// sign of what it lacks, the significand that round_and_pack takes.
inline Word settled(Word estimate, Word remainder) {
    return ((estimate - (remainder >> 31)) << 6) | sticky(remainder);
}

// The driver's quotient is a few units off, so the remainder fits a word although its terms do not.
// Dividing that in turn, and truncating, leaves less than one unit but for a rounding error, which
// the half unit that is added makes harmless.
inline Word nearest_quotient(Word remainder, Word divisor) {
    const Word offset = divisor << 4;
    return truncated(from_signed(remainder + offset + (divisor >> 1)) / from_signed(divisor)) - 16;
}

inline Word divide(Word a, Word b) {
    const Unpacked x = unpack(a);
    const Unpacked y = unpack(b);
    const Word doubling = choose(x.significand < y.significand, 1, 0);
    const Word dividend = x.significand << doubling;
    const Word rough = truncated(scaled(from_signed(dividend) / from_signed(y.significand), 24));
    const auto remainder_of = [&](Word quotient) {
        return (dividend << 24) - (quotient * y.significand);
    };
    const Word quotient = rough + nearest_quotient(remainder_of(rough), y.significand);
    const Word sign = (a ^ b) & kSign;
    const Word result = round_and_pack(sign, x.exponent - y.exponent + 127 - doubling,
                                       settled(quotient, remainder_of(quotient)));

    // With a zero or an infinity on either side, the larger magnitude decides.
    const Word limit = choose(x.magnitude < y.magnitude, 0, kInfinity);
    const Word special = choose(kInfinity < signed_most(x.magnitude, y.magnitude), kNan,
                                choose(x.magnitude == y.magnitude, kNan, sign | limit));
    return choose(is_negative(x.ordinariness() | y.ordinariness()), special, result);
}

inline Word square_root(Word a) {
    const Unpacked x = unpack(a);
    const Word twice_exponent = x.exponent + 127;
    const Word square = x.significand << (twice_exponent & 1);
    const Word rough = truncated(rough_root(scaled(from_signed(square), 25)));
    const auto remainder_of = [&](Word root) { return (square << 25) - (root * root); };
    // Halving both keeps the sum in nearest_quotient within a word.
    const Word half_remainder = combined(spv::OpShiftRightArithmetic, remainder_of(rough), 1);
    const Word root = rough + nearest_quotient(half_remainder, rough);
    const Word result = round_and_pack(0, twice_exponent >> 1, settled(root, remainder_of(root)));
    return choose(a - 1 < kInfinity - 1, result,
                  choose(x.magnitude == 0, a, choose(a == kInfinity, a, kNan)));
}

}  // namespace sylvite::shaders::spirv::soft_float
