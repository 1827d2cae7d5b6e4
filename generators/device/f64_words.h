// Conversions between f32 and the two words of an f64, on integers alone. A shader that only reads
// or writes f64 elements then needs no feature, and keeps subnormals on every driver.
#pragma once

#include "generators/device/scalars.h"

namespace sylvite::algorithms::gpu {

// Ties go to even. A NaN keeps the top of its payload.
inline Expr f32_nearest_to(const Expr &low, const Expr &high) {
    const Expr magnitude = high & u32(0x7FFFFFFF);
    const Expr exponent = magnitude >> 20;
    constexpr uint32_t kLeastNormal = 1023 - 126;
    // 24 bits, 5 more, and one that is set if any of the rest is.
    const Expr significand =
        (((magnitude & u32(0xFFFFF)) | u32(1 << 20)) << 9) | (low >> 23) | min(low << 9, u32(1));
    const Expr shift = min(u32(kLeastNormal) - min(exponent, u32(kLeastNormal)), u32(25)) + 6;
    const Expr below_half = (u32(1) << (shift - 1)) - 1;
    const Expr rounded = (significand + below_half + ((significand >> shift) & 1)) >> shift;
    const Expr finite = ((max(exponent, u32(kLeastNormal)) - u32(kLeastNormal)) << 23) + rounded;
    const Expr nan = u32(0x7FC00000) | (((high << 3) | (low >> 29)) & u32(0x7FFFFF));
    return f32_from_bits((high & u32(0x80000000)) |
                         select(magnitude + min(low, u32(1)) > u32(0x7FF00000), nan,
                                exponent > u32(1023 + 127), u32(0x7F800000), finite));
}

// The low word and the high one.
inline std::pair<Expr, Expr> words_of_f64(const Expr &value) {
    const Expr bits = f32_bits(value);
    const Expr magnitude = bits & u32(0x7FFFFFFF);
    const Expr is_subnormal = magnitude < u32(1 << 23);
    const Expr normal = select(is_subnormal, f32_bits(Halide::cast<float>(magnitude)), magnitude);
    const Expr rebias =
        select(is_subnormal, u32((1023 - 127 - 149) << 20), u32((1023 - 127) << 20));
    const Expr high = select(magnitude == u32(0), u32(0), magnitude > u32(0x7F800000),
                             (normal >> 3) | u32(0x7FF80000), magnitude == u32(0x7F800000),
                             u32(0x7FF00000), (normal >> 3) + rebias);
    return {normal << 29, high | (bits & u32(0x80000000))};
}

}  // namespace sylvite::algorithms::gpu
