// What normalize does with a sum of squares.
#pragma once

#include "generators/math/float_formats.h"

namespace sylvite::algorithms {

// The values of sylvite_eps_mode.
enum EpsMode : uint8_t { kEpsAdd = 0, kEpsMaxNorm = 1, kEpsMaxSum = 2 };

// The factor a, computed in the type of `sum` and `eps` and then rounded to `type`. A NaN sum gives
// a NaN, which max() would leave to the processor.
inline Expr normalize_factor(const Expr &sum, const Expr &eps, const Expr &eps_mode, Type type) {
    const auto at_least_eps = [&](const Expr &value) { return select(value < eps, eps, value); };
    const Expr root = sqrt(
        select(eps_mode == kEpsAdd, sum + eps, eps_mode == kEpsMaxSum, at_least_eps(sum), sum));
    const Expr norm = select(eps_mode == kEpsMaxNorm, at_least_eps(root), root);
    const Expr factor = Halide::cast(sum.type(), 1) / norm;
    // An eps too small for the type must still turn zeros into zeros, not into 0 * infinity.
    const Expr largest = Halide::cast(sum.type(), type.bits() == 32 ? Expr(0x1.FFFFFEp127F)
                                                                    : Expr(0x1.FFFFFFFFFFFFFp1023));
    return Halide::cast(
        type, select(factor > largest && norm > Halide::cast(sum.type(), 0), largest, factor));
}

// (x * factor) * scale, from and to the stored type.
inline Expr rescale(const Target &target, Format format, const Expr &stored, const Expr &factor,
                    const Expr &scale) {
    return narrow(target, format, widen(target, format, stored) * factor * scale);
}

}  // namespace sylvite::algorithms
