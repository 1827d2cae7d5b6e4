// What sylvite::gen::normalize_factor is made of.
#pragma once

#include "generators/math/elementary.h"

namespace sylvite::algorithms {

// The values of sylvite_eps_mode.
enum EpsMode : uint8_t { kEpsAdd = 0, kEpsMaxNorm = 1, kEpsMaxSum = 2 };

// The norm, in the type of `sum`.
inline Expr guarded_norm(const Expr &sum, double least, EpsMode mode) {
    const Expr eps = Halide::Internal::make_const(sum.type(), least);
    const auto at_least_eps = [&](const Expr &value) { return select(value < eps, eps, value); };
    return mode == kEpsAdd      ? sqrt(sum + eps)
           : mode == kEpsMaxSum ? sqrt(at_least_eps(sum))
                                : at_least_eps(sqrt(sum));
}

// The factor a, as `type`. A sum that is an f32 of ordinary size gets the library's steps in f32.
inline Expr normalize_factor(const Expr &sum, double eps, EpsMode mode, Type type) {
    const Expr norm = guarded_norm(sum, eps, mode);
    const Expr exact = Halide::cast(sum.type(), 1) / norm;
    // An eps too small for the type must still turn zeros into zeros, not into 0 * infinity.
    const Expr largest = Halide::cast(sum.type(), type.bits() == 32 ? Expr(0x1.FFFFFEp127F)
                                                                    : Expr(0x1.FFFFFFFFFFFFFp1023));
    Expr factor = Halide::cast(
        type, select(exact > largest && norm > Halide::cast(sum.type(), 0), largest, exact));
    if (sum.type() != type && eps <= 0x1p100) {
        const Expr narrow = Halide::cast(type, sum);
        factor = select(Halide::cast(sum.type(), narrow) == sum && narrow >= 0x1p-100F &&
                            narrow <= 0x1p100F,
                        1.0F / guarded_norm(narrow, eps, mode), factor);
    }
    // A GPU's driver may turn a comparison with eps into a max() that drops a NaN, so bits are
    // tested.
    const Arithmetic in(Target(), sum.type());
    return select(in.below(in.word(in.infinity()), in.magnitude(sum)), Halide::cast(type, sum),
                  factor);
}

}  // namespace sylvite::algorithms
