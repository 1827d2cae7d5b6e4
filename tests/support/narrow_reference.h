// Rounding to narrow floats in plain arithmetic on doubles, and the random bits as the manual has
// them.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "support/test_tensor.h"

namespace sylvite::testing {

struct NarrowFormat {
    static NarrowFormat of(sylvite_dtype dtype) {
        switch (dtype) {
        case SYLVITE_F32: return {32, 23, -126, 0x7F7FFFFF, INFINITY};
        case SYLVITE_F16: return {16, 10, -14, 0x7BFF, INFINITY};
        case SYLVITE_BF16: return {16, 7, -126, 0x7F7F, INFINITY};
        case SYLVITE_F8_E5M2: return {8, 2, -14, 0x7B, INFINITY};
        default: return {8, 3, -6, 0x7E, NAN};
        }
    }

    [[nodiscard]] double as_finite(uint64_t magnitude) const {
        const uint64_t steps = std::max<uint64_t>(magnitude >> fraction_bits, 1) - 1;
        return std::ldexp(static_cast<double>(magnitude - (steps << fraction_bits)),
                          static_cast<int>(steps) + least_exponent - fraction_bits);
    }

    [[nodiscard]] double decode(uint64_t bits) const {
        const uint64_t magnitude = bits % (uint64_t{1} << (width - 1));
        const double size = magnitude <= largest       ? as_finite(magnitude)
                            : magnitude == largest + 1 ? overflow
                                                       : NAN;
        return magnitude == bits ? size : -size;
    }

    [[nodiscard]] double rounded(double value, sylvite_rounding rounding, bool saturate,
                                 double random) const {
        if (std::isnan(value) || value == 0) {
            return value;
        }
        double size = std::fabs(value);
        if (std::isfinite(value)) {
            const int place = std::max(std::ilogb(size), least_exponent) - fraction_bits;
            const double units = std::ldexp(size, -place);
            const double whole = std::floor(units);
            const bool up = rounding == SYLVITE_ROUND_STOCHASTIC && units - whole >= 1 - random;
            size = std::ldexp(
                rounding == SYLVITE_ROUND_NEAREST ? std::nearbyint(units) : whole + up, place);
            saturate = saturate || rounding == SYLVITE_ROUND_TRUNCATE;
        }
        const double most = as_finite(largest);
        return std::copysign(size <= most ? size : saturate ? most : overflow, value);
    }

    int width, fraction_bits, least_exponent;
    uint64_t largest;  // The bits of the largest finite value.
    double overflow;
};

inline constexpr NarrowFormat kE2m1 = {4, 1, 0, 7, 6};

inline double value_of(const TestTensor &tensor, int64_t position) {
    return sylvite_dtype_size(tensor.dtype()) > 1
               ? tensor.value(position)
               : NarrowFormat::of(tensor.dtype()).decode(tensor.bits(position));
}

inline double random_fraction(uint64_t seed, uint64_t index) {
    constexpr uint32_t kGolden = 0x9E3779B9;
    const auto scramble = [](uint32_t x, uint32_t key) {
        x = (x ^ (x >> 16) ^ key) * 0x7FEB352DU;
        return (x ^ (x >> 15)) * 0x846CA68BU;
    };
    const auto hash = [&](uint32_t x) {
        return scramble(x, kGolden) ^ (scramble(x, kGolden) >> 16);
    };
    const auto high = [](uint64_t x) { return static_cast<uint32_t>(x >> 32); };
    const uint32_t start = hash(static_cast<uint32_t>(seed) + hash(high(seed)));
    const uint32_t key = hash(high(seed) + start) + high(index);
    return std::ldexp(scramble((static_cast<uint32_t>(index) + start + key) * kGolden, key) >> 12,
                      -20);
}

}  // namespace sylvite::testing
