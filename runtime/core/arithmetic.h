#pragma once

#include <cstdint>

namespace sylvite::internal {

// For numerator >= 0 and denominator > 0; cannot overflow.
constexpr int64_t ceil_div(int64_t numerator, int64_t denominator) {
    if (numerator <= denominator) {
        return numerator > 0 ? 1 : 0;
    }
    return ((numerator - 1) / denominator) + 1;
}

constexpr int64_t round_up(int64_t value, int64_t multiple) {
    return ceil_div(value, multiple) * multiple;
}

// For factors >= 0.
constexpr int64_t saturating_product(int64_t a, int64_t b) {
    int64_t product = 0;
    return __builtin_mul_overflow(a, b, &product) ? INT64_MAX : product;
}

}  // namespace sylvite::internal
