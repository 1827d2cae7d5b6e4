// Arithmetic on options, in f64. The runtime does it once a call; the generator folds constants
// with the same code.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace sylvite::internal {

// Conditions are 0 or 1.
enum class Step : uint8_t {
    kConstant,
    kOption,
    kOptionLowWord,
    kOptionHighWord,
    kIsGiven,
    kCount,
    kAdd,
    kSubtract,
    kMultiply,
    kDivide,
    kNegate,
    kAbs,
    kSqrt,
    kFloor,
    kLess,
    kLessEqual,
    kEqual,
    kAnd,
    kOr,
    kNot,
    kSelect,
    kIsNan,
    kLostInF32,  // What rounding to f32 takes away.
    kExponent,   // floor(log2 |a|); kExponentOfZero for zero, and 0 for what is not finite.
    kScale,      // a * 2^b
    kOutside     // Whether a is neither zero nor of a magnitude from b to c.
};

// Below any exponent, and still exact in f32 when several are added.
inline constexpr double kExponentOfZero = -0x1p20;

// The steps from kAdd on.
inline double take_step(Step step, double a, double b, double c) {
    switch (step) {
    case Step::kAdd: return a + b;
    case Step::kSubtract: return a - b;
    case Step::kMultiply: return a * b;
    case Step::kDivide: return a / b;
    case Step::kNegate: return -a;
    case Step::kAbs: return std::fabs(a);
    case Step::kSqrt: return std::sqrt(a);
    case Step::kFloor: return std::floor(a);
    case Step::kLess: return a < b ? 1 : 0;
    case Step::kLessEqual: return a <= b ? 1 : 0;
    case Step::kEqual: return a == b ? 1 : 0;
    case Step::kAnd: return a * b;
    case Step::kOr: return std::max(a, b);
    case Step::kNot: return 1 - a;
    case Step::kSelect: return a != 0 ? b : c;
    case Step::kIsNan: return std::isnan(a) ? 1 : 0;
    case Step::kLostInF32: return std::fabs(a) < 0x1p127 ? a - static_cast<float>(a) : 0;
    case Step::kExponent: return a == 0 ? kExponentOfZero : std::isfinite(a) ? std::ilogb(a) : 0;
    case Step::kScale: return std::ldexp(a, static_cast<int>(std::clamp(b, -4096.0, 4096.0)));
    default: return a == 0 || (std::fabs(a) >= b && std::fabs(a) <= c) ? 0 : 1;
    }
}

}  // namespace sylvite::internal
