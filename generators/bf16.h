// Conversion to bf16. The way back is bf16_to_f32 in math/float_formats.h.
#pragma once

#include "generators/math/float_formats.h"

namespace sylvite::algorithms {

struct Bf16Modes {
    Expr truncate;
    Expr flush;
};

// Of an f32 or an f64: what lies below 2^-126 becomes a signed zero.
inline Expr flush_subnormal(const Expr &value) {
    if (value.type().bits() == 64) {
        const Expr bits = Halide::reinterpret<uint64_t>(value);
        const Expr sign = bits & Expr(uint64_t{1} << 63);
        const Expr smallest = Expr(uint64_t{1023 - 126} << 52);
        return Halide::reinterpret<double>(select((bits ^ sign) < smallest, sign, bits));
    }
    const Expr bits = f32_bits(value);
    return f32_from_bits(select((bits & u32(0x7F800000)) == u32(0), bits & u32(0x80000000), bits));
}

// One stored element of `source`, rounded once, as uint16.
inline Expr to_bf16(const Target &target, Format source, const Expr &stored,
                    const Bf16Modes &modes) {
    const Expr value =
        source == Format::kF64 ? f64_to_f32_odd(stored) : widen(target, source, stored);
    return f32_to_bf16(target, select(modes.flush, flush_subnormal(value), value), modes.truncate);
}

}  // namespace sylvite::algorithms
