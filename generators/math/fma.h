// a * b + c with one rounding, and so the same bits, on every CPU.
#pragma once

#include <Halide.h>

#include "generators/math/float_formats.h"

namespace sylvite::algorithms {

inline bool has_fma_instruction(const Target &target) {
    return target.has_feature(Target::FMA) || (target.arch == Target::ARM && target.bits == 64);
}

// The product of two f32 is exact in f64. Rounding the sum to odd there makes the second rounding,
// to f32, harmless.
inline Expr emulated_fma_f32(const Expr &a, const Expr &b, const Expr &c) {
    using Halide::cast;
    using Halide::reinterpret;
    const Expr product = cast<double>(a) * cast<double>(b);
    const Expr addend = cast<double>(c);
    const Expr sum = product + addend;
    const Expr addend_part = sum - product;
    const Expr error = (product - (sum - addend_part)) + (addend - addend_part);
    const Expr bits = reinterpret<uint64_t>(sum);
    const Expr overshot = (bits ^ reinterpret<uint64_t>(error)) >> 63;
    const Expr odd = reinterpret<double>((bits - overshot) | Expr(uint64_t{1}));
    return cast<float>(select(abs(error) > Expr(0.0), odd, sum));
}

inline Expr fma(const Target &target, const Expr &a, const Expr &b, const Expr &c) {
    if (target.has_gpu_feature()) {
        return a * b + c;
    }
    if (has_fma_instruction(target)) {
        // Halide has no fma(). It calls this once a lane, and LLVM joins the lanes again.
        return Halide::Internal::Call::make(a.type(),
                                            "llvm.fma.f" + std::to_string(a.type().bits()),
                                            {a, b, c}, Halide::Internal::Call::PureExtern);
    }
    return emulated_fma_f32(a, b, c);
}

}  // namespace sylvite::algorithms
