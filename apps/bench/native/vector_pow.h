// Loops over a vector maths library's pow. Arrays are aligned to 64 bytes and a multiple of it
// long.
#pragma once

#include <immintrin.h>

#include <cstdint>

// `y_step` is 1, or 0 if one vector of exponents serves for all.
template <class Vector>
__attribute__((target("avx512f"))) int32_t pow_by_512(Vector (*pow)(Vector, Vector), const void *x,
                                                      const void *y, int64_t y_step, void *out,
                                                      int64_t bytes) {
    for (int64_t i = 0; i < bytes / 64; ++i) {
        static_cast<Vector *>(out)[i] =
            pow(static_cast<const Vector *>(x)[i], static_cast<const Vector *>(y)[i * y_step]);
    }
    return 0;
}

template <class Vector>
__attribute__((target("avx2"))) int32_t pow_by_256(Vector (*pow)(Vector, Vector), const void *x,
                                                   const void *y, int64_t y_step, void *out,
                                                   int64_t bytes) {
    for (int64_t i = 0; i < bytes / 32; ++i) {
        static_cast<Vector *>(out)[i] =
            pow(static_cast<const Vector *>(x)[i], static_cast<const Vector *>(y)[i * y_step]);
    }
    return 0;
}

// Defines bench_pow_NAME around the library's symbol.
#define SYLVITE_BENCH_POW(name, Vector, bits, symbol)                                            \
    extern "C" Vector name##_vector(Vector, Vector) __asm__(symbol);                             \
    extern "C" int32_t bench_pow_##name(const void *x, const void *y, int64_t y_step, void *out, \
                                        int64_t bytes) {                                         \
        return pow_by_##bits(name##_vector, x, y, y_step, out, bytes);                           \
    }
