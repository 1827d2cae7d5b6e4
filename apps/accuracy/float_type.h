// The four float types as bit patterns, independent of the library's own conversions.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>

#include "sylvite/core.h"

namespace sylvite::accuracy {

struct FloatType {
    explicit FloatType(sylvite_dtype type)
        : dtype(type), width(8 * static_cast<int>(sylvite_dtype_size(type))),
          fraction_bits(type == SYLVITE_F16    ? 10
                        : type == SYLVITE_BF16 ? 7
                        : type == SYLVITE_F32  ? 23
                                               : 52),
          max_exponent((1 << (width - fraction_bits - 2)) - 1), min_exponent(1 - max_exponent),
          sign(uint64_t{1} << (width - 1)), smallest_normal(uint64_t{1} << fraction_bits),
          infinity(sign - smallest_normal) {}

    [[nodiscard]] uint64_t magnitude(uint64_t bits) const { return bits & (sign - 1); }
    [[nodiscard]] bool is_nan(uint64_t bits) const { return magnitude(bits) > infinity; }
    [[nodiscard]] bool is_finite(uint64_t bits) const { return magnitude(bits) < infinity; }
    [[nodiscard]] bool is_normal_or_zero(uint64_t bits) const {
        return is_finite(bits) && (magnitude(bits) >= smallest_normal || magnitude(bits) == 0);
    }

    // The bits of k ULP in the binade of 2^exponent are k more than this.
    [[nodiscard]] uint64_t binade_origin(int exponent) const {
        return static_cast<uint64_t>(exponent - min_exponent) << fraction_bits;
    }

    [[nodiscard]] double decode(uint64_t bits) const {
        double value = std::numeric_limits<double>::quiet_NaN();
        if (width == 64) {
            std::memcpy(&value, &bits, sizeof value);
            return value;
        }
        if (width == 32) {
            const auto word = static_cast<uint32_t>(bits);
            float single = 0;
            std::memcpy(&single, &word, sizeof single);
            return single;
        }
        if (is_finite(bits)) {
            const int field = std::max(static_cast<int>(magnitude(bits) >> fraction_bits), 1);
            const int exponent = field - max_exponent;
            value = std::ldexp(static_cast<int32_t>(magnitude(bits) - binade_origin(exponent)),
                               exponent - fraction_bits);
        } else if (!is_nan(bits)) {
            value = std::numeric_limits<double>::infinity();
        }
        return (bits & sign) != 0 ? -value : value;
    }

    // To nearest even.
    [[nodiscard]] uint64_t encode(double value) const {
        uint64_t bits = std::isnan(value) ? infinity + (smallest_normal / 2) : infinity;
        const int exponent = std::max(std::ilogb(value), min_exponent);
        if (std::isfinite(value) && exponent <= max_exponent) {
            bits = binade_origin(exponent) +
                   std::llrint(std::ldexp(std::fabs(value), fraction_bits - exponent));
        }
        return bits | (std::signbit(value) ? sign : 0);
    }

    sylvite_dtype dtype;
    int width;
    int fraction_bits;
    int max_exponent;
    int min_exponent;
    uint64_t sign;
    uint64_t smallest_normal;
    uint64_t infinity;
};

}  // namespace sylvite::accuracy
