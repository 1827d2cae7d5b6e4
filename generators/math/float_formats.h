// The four float formats and the conversions between them. The 16-bit formats are stored as uint16
// and converted on integer bits, because Halide's own casts turn some NaNs into numbers and round
// twice from f64.
#pragma once

#include <Halide.h>

#include <cstdint>
#include <map>
#include <string>

namespace sylvite::algorithms {

using Halide::Expr;
using Halide::Func;
using Halide::Target;
using Halide::Type;
using Halide::Var;

enum class Format : uint8_t { kF16, kBf16, kF32, kF64 };

inline std::map<std::string, Format> format_names() {
    return {{"f16", Format::kF16},
            {"bf16", Format::kBf16},
            {"f32", Format::kF32},
            {"f64", Format::kF64}};
}

inline Type storage_type(Format format) {
    switch (format) {
    case Format::kF32: return Halide::Float(32);
    case Format::kF64: return Halide::Float(64);
    default: return Halide::UInt(16);
    }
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

// The f32 bits whose top half is `value` rounded to bf16. A NaN keeps its top half and turns quiet.
inline Expr bf16_in_top_half(const Target &target, const Expr &value, const Expr &truncate) {
    const Expr bits = f32_bits(value);
    // Adding half a unit is right except on a tie whose top half is even, which this test catches.
    const Expr nearest_even = select((bits & u32(0x17FFF)) == u32(0), bits, bits + u32(0x8000));
    return select(is_nan_f32(target, value), bits | u32(0x00400000),
                  select(truncate, bits, nearest_even));
}

inline Expr f32_to_bf16(const Target &target, const Expr &value,
                        const Expr &truncate = Halide::Internal::const_false()) {
    return Halide::cast<uint16_t>(bf16_in_top_half(target, value, truncate) >> 16);
}

inline Expr f16_to_f32(const Target &target, const Expr &bits) {
    if (has_f16_conversions(target)) {
        const Expr value = Halide::cast<float>(Halide::reinterpret(Halide::Float(16), bits));
        // The mask changes no bit. It keeps LLVM from moving what follows back into f16
        // instructions, which Armv8.0 lacks.
        return target.arch == Target::ARM ? f32_from_bits(f32_bits(value) & u32(0xFFFFE000))
                                          : value;
    }
    const Expr wide = Halide::cast<uint32_t>(bits);
    const Expr magnitude = wide & u32(0x7FFF);
    const Expr level = Halide::reinterpret<int32_t>(magnitude);
    const Expr normal = (magnitude << 13) + u32(112 << 23);
    const Expr subnormal = f32_bits(Halide::cast<float>(level) * 0x1p-24F);
    const Expr result =
        select(level < 0x0400, subnormal, level < 0x7C00, normal, normal | u32(0x7F800000));
    return f32_from_bits(result | ((wide & u32(0x8000)) << 16));
}

inline Expr f32_to_f16(const Target &target, const Expr &value) {
    if (has_f16_conversions(target)) {
        return Halide::reinterpret<uint16_t>(Halide::cast(Halide::Float(16), value));
    }
    const Expr bits = f32_bits(value);
    const Expr magnitude = bits & u32(0x7FFFFFFF);
    const Expr level = magnitude_bits(bits);
    // The ULP of 0.5 is the smallest f16, so the addition rounds a subnormal result into place.
    const Expr subnormal = f32_bits(f32_from_bits(magnitude) + 0.5F) - u32(0x3F000000);
    const Expr normal =
        (magnitude - u32(112 << 23) + u32(0x0FFF) + ((magnitude >> 13) & u32(1))) >> 13;
    const Expr quiet_nan = ((magnitude >> 13) & u32(0x03FF)) | u32(0x7E00);
    const Expr result = select(level < 0x38800000, subnormal, level < 0x47800000, normal,
                               level <= 0x7F800000, u32(0x7C00), quiet_nan);
    return Halide::cast<uint16_t>(result | ((bits >> 16) & u32(0x8000)));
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
    case Format::kBf16: return bf16_to_f32(stored);
    default: return stored;
    }
}

// To nearest even.
inline Expr narrow(const Target &target, Format format, const Expr &value) {
    switch (format) {
    case Format::kF16: return f32_to_f16(target, value);
    case Format::kBf16: return f32_to_bf16(target, value);
    default: return value;
    }
}

}  // namespace sylvite::algorithms
