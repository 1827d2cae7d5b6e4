// Lets one piece of code compute in either f32 or f64, on values and on their bits.
#pragma once

#include <Halide.h>

#include <cmath>
#include <cstdint>

#include "generators/math/float_formats.h"
#include "generators/math/fma.h"

namespace sylvite::algorithms {

// Whether every CPU must compute the same intermediate values. If not, one without an FMA
// instruction rounds twice in multiply_add() and is spared the emulation.
enum class Bits : uint8_t { kSameEverywhere, kMayDiffer };

// Words are unsigned, because Halide's signed arithmetic may not wrap and is unreliable on Vulkan.
class Arithmetic : public Encoding {
public:
    Arithmetic(const Target &target, Type real_type, Bits bits = Bits::kSameEverywhere)
        : Encoding(encoding_of(real_type.bits() == 64 ? Format::kF64 : Format::kF32)),
          target_(target), always_fused_(bits == Bits::kSameEverywhere) {}

    [[nodiscard]] const Target &target() const { return target_; }

    [[nodiscard]] Expr real(double value) const {
        return Halide::Internal::make_const(Halide::Float(width), value);
    }
    [[nodiscard]] Expr word(uint64_t value) const {
        return Halide::Internal::make_const(Halide::UInt(width), value);
    }
    [[nodiscard]] Expr bits(const Expr &value) const {
        return reinterpret(Halide::UInt(width), value);
    }
    [[nodiscard]] Expr from_bits(const Expr &bits) const {
        return reinterpret(Halide::Float(width), bits);
    }
    [[nodiscard]] Expr magnitude(const Expr &value) const { return bits(value) & word(sign() - 1); }

    [[nodiscard]] Expr has_sign(const Expr &value) const {
        return (bits(value) & word(sign())) != word(0);
    }

    // a < b for words whose top bit is clear; Halide assumes so when it sees them made signed,
    // which is the only order that SSE2 and AVX2 can test. Testing bits also survives a GPU that
    // flushes subnormals or assumes that there are no NaNs.
    //
    // NVIDIA's driver makes abs() of magnitude(), and in f64 that leaves a NaN's sign as it is.
    // Without a sign in the order, such a word is still above every number's.
    [[nodiscard]] Expr below(const Expr &a, const Expr &b) const {
        if (target_.has_gpu_feature() && width == 64) {
            return a < b;
        }
        return reinterpret(Halide::Int(width), a) < reinterpret(Halide::Int(width), b);
    }

    // The power of two from which on the floats are the integers.
    [[nodiscard]] double integer_binade() const { return std::ldexp(1.0, fraction_bits); }

    [[nodiscard]] Expr fma(const Expr &a, const Expr &b, const Expr &c) const {
        return algorithms::fma(target_, a, b, c);
    }
    [[nodiscard]] Expr multiply_add(const Expr &a, const Expr &b, const Expr &c) const {
        return always_fused_ || has_fma_instruction(target_) ? fma(a, b, c) : a * b + c;
    }

    // LLVM folds this into an FMA. It cannot fold Halide's -x, which is 0 - x.
    [[nodiscard]] Expr negated(const Expr &value) const {
        return from_bits(bits(value) ^ word(sign()));
    }

    [[nodiscard]] Pair product(const Expr &a, const Expr &b) const {
        const Expr hi = a * b;
        return {hi, fma(a, b, negated(hi))};
    }

    // a * b + c and what its rounding lost, if c is zero or within a factor of two of the result.
    [[nodiscard]] Pair product_plus(const Expr &a, const Expr &b, const Expr &c) const {
        const Expr hi = multiply_add(a, b, c);
        return {hi, fma(a, b, c - hi)};
    }

private:
    Target target_;
    bool always_fused_;
};

}  // namespace sylvite::algorithms
