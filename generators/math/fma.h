// a * b + c with one rounding, and so the same bits, on every CPU.
#pragma once

#include <Halide.h>

#include <iostream>
#include <stdexcept>

#include "generators/math/float_formats.h"

namespace sylvite::algorithms {

// The number hi + lo, for more precision than one float holds.
struct Pair {
    Expr hi;
    Expr lo;
};

// a + b as its rounded value and what the rounding lost (Knuth).
inline Pair exact_sum(const Expr &a, const Expr &b) {
    const Expr sum = a + b;
    const Expr b_part = sum - a;
    return {sum, (a - (sum - b_part)) + (b - b_part)};
}

// Truncates an f64 pair from exact_sum and sets the last bit if anything was lost. Rounding that
// again, to at least two bits fewer, gives what one rounding of the pair would.
inline Expr rounded_to_odd(const Pair &sum) {
    using Halide::reinterpret;
    const Expr bits = reinterpret<uint64_t>(sum.hi);
    const Expr overshot = (bits ^ reinterpret<uint64_t>(sum.lo)) >> 63;
    const Expr odd = reinterpret<double>((bits - overshot) | Expr(uint64_t{1}));
    return select(abs(sum.lo) > Expr(0.0), odd, sum.hi);
}

// The product of two f32 is exact in f64, so this is right for all operands.
inline Expr emulated_fma_f32(const Expr &a, const Expr &b, const Expr &c) {
    using Halide::cast;
    return cast<float>(
        rounded_to_odd(exact_sum(cast<double>(a) * cast<double>(b), cast<double>(c))));
}

// The top 26 bits, after adding `rounding` to the rest, and what is left.
inline Pair split_f64(const Expr &value, uint64_t rounding) {
    using Halide::reinterpret;
    const Expr bits = reinterpret<uint64_t>(value) + Expr(rounding);
    const Expr hi = reinterpret<double>(bits & Expr(~uint64_t{0} << 27));
    return {hi, value - hi};
}

// Boldo and Melquiond's emulation, on Dekker's exact product. Only b is split by rounding, so that
// a may be any finite number. Right while |b| and |a * b| are below 2^1023, a * b is zero or above
// 2^-968 in size, and the result is finite. A result of zero may have the other sign.
inline Expr emulated_fma_f64(const Expr &a, const Expr &b, const Expr &c) {
    const Pair u = split_f64(a, 0);
    const Pair v = split_f64(b, uint64_t{1} << 26);
    const Expr product = a * b;
    const Expr lost = (((u.hi * v.hi - product) + u.lo * v.hi) + u.hi * v.lo) + u.lo * v.lo;
    const Pair sum = exact_sum(c, product);
    return sum.hi + rounded_to_odd(exact_sum(sum.lo, lost));
}

// The Vulkan build turns the call below into SPIR-V's Fma.
inline bool has_fma_instruction(const Target &target) {
    return target.has_feature(Target::FMA) || target.has_gpu_feature() ||
           (target.arch == Target::ARM && target.bits == 64);
}

// Emulation gives the same bits ten times slower, so nobody may get it unawares. Generators of the
// first release had no way to ask, and only get a warning.
enum class FmaEmulation : uint8_t { kAsked, kWarned, kRefused };

inline FmaEmulation &fma_emulation() {
    static FmaEmulation policy = FmaEmulation::kWarned;
    return policy;
}

inline void before_emulating_fma(const Target &target) {
    if (fma_emulation() == FmaEmulation::kAsked) {
        return;
    }
    const std::string message =
        "the target " + target.to_string() +
        " has no FMA instruction, and emulating it is about ten times slower. Build for avx2 or "
        "better (the Halide feature fma), or ask for the emulation: EMULATE_FMA in CMake, "
        "sylvite::gen::allow_emulated_fma() in a generator";
    if (fma_emulation() == FmaEmulation::kRefused) {
        throw std::runtime_error(message);
    }
    std::cerr << "warning: " << message << "\n";
    fma_emulation() = FmaEmulation::kAsked;
}

inline Expr fma(const Target &target, const Expr &a, const Expr &b, const Expr &c) {
    if (has_fma_instruction(target)) {
        // Halide has no fma(). It calls this once a lane, and LLVM joins the lanes again.
        return Halide::Internal::Call::make(a.type(),
                                            "llvm.fma.f" + std::to_string(a.type().bits()),
                                            {a, b, c}, Halide::Internal::Call::PureExtern);
    }
    before_emulating_fma(target);
    return a.type().bits() == 32 ? emulated_fma_f32(a, b, c) : emulated_fma_f64(a, b, c);
}

}  // namespace sylvite::algorithms
