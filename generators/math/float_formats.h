// Stored elements of each float format, to and from the type of arithmetic. Formats below 32 bits
// are stored as unsigned integers and converted on bits, because Halide's own casts turn some NaNs
// into numbers and round twice from f64. math/rounding.h has the general way; this file picks a
// shorter one with the same bits where the format or the target has one.
#pragma once

#include <Halide.h>

#include <algorithm>
#include <cstdint>

#include "generators/math/bf16_instruction.h"
#include "generators/math/encodings.h"
#include "generators/math/rounding.h"

namespace sylvite::algorithms {

using Halide::Expr;
using Halide::Func;
using Halide::Target;
using Halide::Type;
using Halide::Var;

// An e2m1 lies in the low half of its byte.
inline Type storage_type(Format format) {
    const int width = encoding_of(format).width;
    return width >= 32 ? Halide::Float(width) : Halide::UInt(std::max(width, 8));
}

// What widen() gives and narrow() takes.
inline Type arithmetic_type(Format format) {
    return Halide::Float(format == Format::kF64 ? 64 : 32);
}

inline Expr u32(uint32_t value) { return Expr(value); }
inline Expr f32_bits(const Expr &value) { return Halide::reinterpret<uint32_t>(value); }
inline Expr f32_from_bits(const Expr &bits) { return Halide::reinterpret<float>(bits); }

// Signed, because SSE2 and AVX2 have no unsigned comparison.
inline Expr magnitude_bits(const Expr &bits) {
    return Halide::reinterpret<int32_t>(bits & u32(0x7FFFFFFF));
}

// One float comparison on the CPU, which strict_float preserves; a GPU's driver may assume that
// there are no NaNs. Halide::is_nan takes time exponential in the depth of shared subexpressions.
inline Expr is_nan_f32(const Target &target, const Expr &value) {
    const Expr &itself = value;
    return target.has_gpu_feature() ? magnitude_bits(f32_bits(value)) > 0x7F800000
                                    : value != itself;
}

inline bool has_f16_conversions(const Target &target) {
    return target.features_any_of({Target::F16C, Target::ARMFp16}) && !target.has_gpu_feature();
}

inline Expr bf16_to_f32(const Expr &bits) {
    return f32_from_bits(Halide::cast<uint32_t>(bits) << 16);
}

// Adding half a unit is right except on a tie whose top half is even, which the test catches. Not
// for a NaN with bits in its low half.
inline Expr nearest_in_top_half(const Expr &bits) {
    return select((bits & u32(0x17FFF)) == u32(0), bits, bits + u32(0x8000));
}

// The f32 bits whose top half is `value` rounded to bf16. A NaN keeps its top half and turns quiet.
inline Expr bf16_in_top_half(const Target &target, const Expr &value, const Expr &truncate) {
    const Expr bits = f32_bits(value);
    return select(is_nan_f32(target, value), bits | u32(0x00400000),
                  select(truncate, bits, nearest_in_top_half(bits)));
}

inline Expr f32_to_bf16(const Target &target, const Expr &value,
                        const Expr &truncate = Halide::Internal::const_false()) {
    const auto top_half = [&](const Expr &truncates) {
        return Halide::cast<uint16_t>(bf16_in_top_half(target, value, truncates) >> 16);
    };
    return has_bf16_instruction(target) ? select(truncate, top_half(Halide::Internal::const_true()),
                                                 bf16_by_instruction(value))
                                        : top_half(truncate);
}

inline Expr f16_to_f32(const Target &target, const Expr &bits) {
    if (has_f16_conversions(target)) {
        const Expr value = Halide::cast<float>(Halide::reinterpret(Halide::Float(16), bits));
        // The mask changes no bit. It keeps LLVM from moving what follows back into f16
        // instructions, which Armv8.0 lacks.
        return target.arch == Target::ARM ? f32_from_bits(f32_bits(value) & u32(0xFFFFE000))
                                          : value;
    }
    return decoded(Format::kF16, Halide::cast<uint32_t>(bits));
}

// By way of f16 where that is one instruction. An e5m2 is the top half of an f16.
inline Expr tiny_to_f32(const Target &target, Format format, const Expr &bits) {
    using Halide::cast;
    if (!has_f16_conversions(target)) {
        return decoded(format, cast<uint32_t>(bits));
    }
    if (format == Format::kE5m2) {
        return f16_to_f32(target, cast<uint16_t>(bits) << 8);
    }
    if (format == Format::kE2m1) {
        const Expr code = cast<uint16_t>(bits);
        return f16_to_f32(target, ((code >> 3) << 15) | ((code << 13) >> 4)) * 0x1p14F;
    }
    // The sign also lands in the exponent's top bit, which must be set in the NaN alone. Only the
    // NaN's magnitude carries into that bit when one is added.
    const Expr shifted = cast<uint16_t>(cast<int16_t>(Halide::reinterpret<int8_t>(bits))) << 7;
    const Expr carried = (shifted + Expr(uint16_t{0x0080})) & Expr(uint16_t{0x4000});
    return f16_to_f32(target, shifted ^ carried) * 256.0F;
}

inline Expr f32_to_f16(const Target &target, const Expr &value) {
    if (has_f16_conversions(target)) {
        return Halide::reinterpret<uint16_t>(Halide::cast(Halide::Float(16), value));
    }
    return Halide::cast<uint16_t>(Rounder(Format::kF16, value).rounded({}));
}

// Truncates and sets the last bit if anything was lost, so that a further rounding to a 16-bit
// format gives what one rounding from f64 would.
inline Expr f64_to_f32_odd(const Expr &value) {
    const Expr nearest = Halide::cast<float>(value);
    const Expr back = Halide::cast<double>(nearest);
    const Expr truncated = f32_bits(nearest) - select(abs(back) > abs(value), u32(1), u32(0));
    return f32_from_bits(truncated | select(back == value, u32(0), u32(1)));
}

// Exact.
inline Expr widen(const Target &target, Format format, const Expr &stored) {
    switch (format) {
    case Format::kF16: return f16_to_f32(target, stored);
    case Format::kBf16:
        return has_word_permute(target) ? widened_by_permute(stored) : bf16_to_f32(stored);
    case Format::kE4m3fn:
    case Format::kE5m2:
    case Format::kE2m1: return tiny_to_f32(target, format, stored);
    default: return stored;
    }
}

// If `saturate`, brings `value` within the finite values of `format`. A NaN stays.
inline Expr within_range(Format format, const Expr &value, const Expr &saturate) {
    if (Halide::Internal::is_const_zero(saturate)) {
        return value;
    }
    const Encoding own = encoding_of(value.type().bits() == 64 ? Format::kF64 : Format::kF32);
    const Encoding to = encoding_of(format);
    const Type word = Halide::UInt(own.width);
    const auto constant = [&](uint64_t bits) { return Halide::Internal::make_const(word, bits); };
    const Expr bits = reinterpret(word, value);
    const Expr magnitude = bits & constant(own.sign() - 1);
    const Expr limit = select(saturate, constant(to.as_normal_in(own, to.largest_finite())),
                              constant(own.infinity()));
    // One unsigned comparison tests limit <= magnitude <= infinity.
    const Expr excess = magnitude - limit;
    return reinterpret(value.type(),
                       select(excess <= constant(own.infinity()) - limit, bits - excess, bits));
}

// An f32 or an f64 as a stored element of `format`, rounded once.
inline Expr narrow(const Target &target, Format format, const Expr &value,
                   const Rounding &rounding = {}) {
    using Halide::cast;
    const Type stored = storage_type(format);
    const bool nearest = rounding.mode == Rounding::Mode::kNearest;
    if (stored.is_float() && stored.bits() >= value.type().bits()) {
        return within_range(format, cast(stored, value), rounding.saturate);
    }
    if (value.type().bits() == 32 && format == Format::kBf16) {
        const Expr bounded = within_range(format, value, rounding.saturate);
        if (rounding.mode != Rounding::Mode::kStochastic) {
            return f32_to_bf16(target, bounded, Halide::Internal::make_bool(!nearest));
        }
        const Expr bits = f32_bits(bounded);
        return cast<uint16_t>(select(is_nan_f32(target, bounded), bits | u32(0x00400000),
                                     bits + (rounding.random >> 16)) >>
                              16);
    }
    if (value.type().bits() == 32 && format == Format::kF16 && nearest &&
        has_f16_conversions(target)) {
        return f32_to_f16(target, within_range(format, value, rounding.saturate));
    }
    const Expr code = Rounder(format, value).rounded(rounding);
    if (stored.is_float()) {
        return f32_from_bits(code);
    }
    return cast(stored, format == Format::kE2m1 ? code & u32(0xF) : code);
}

// a + b in IEEE arithmetic. A GPU may flush subnormals, so there magnitudes below 2^-100 are added
// in units of the smallest subnormal. Beside a larger term a subnormal changes nothing, and the sum
// is not subnormal.
inline Expr sum_of_f32(const Target &target, const Expr &a, const Expr &b) {
    if (!target.has_gpu_feature()) {
        return a + b;
    }
    const Expr unit = u32(149U << 23);
    const auto magnitude = [](const Expr &value) { return f32_bits(value) & u32(0x7FFFFFFF); };
    const auto with_sign_of = [](const Expr &value, const Expr &bits) {
        return f32_from_bits(bits | (f32_bits(value) & u32(0x80000000)));
    };
    const auto in_units = [&](const Expr &value) {
        const Expr bits = magnitude(value);
        return with_sign_of(
            value, select(bits < u32(1U << 23), f32_bits(Halide::cast<float>(bits)), bits + unit));
    };
    const Expr units = in_units(a) + in_units(b);
    const Expr tiny_sum =
        select(abs(units) < 0x1p23F, Halide::cast<uint32_t>(abs(units)), magnitude(units) - unit);
    return select(max(magnitude(a), magnitude(b)) < u32(27U << 23), with_sign_of(units, tiny_sum),
                  a + b);
}

}  // namespace sylvite::algorithms
