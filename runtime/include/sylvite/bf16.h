/* The cases of sylvite_convert that go to and from bfloat16. */
#ifndef SYLVITE_BF16_H
#define SYLVITE_BF16_H

#include <string.h>

#include "sylvite/convert.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef int32_t sylvite_subnormals;
enum {
    SYLVITE_SUBNORMALS_KEEP = 0,
    SYLVITE_SUBNORMALS_FLUSH = 1 /* Magnitudes below 2^-126 become signed zeros before rounding. */
};

typedef struct sylvite_to_bf16_options {
    uint64_t struct_size;
    sylvite_rounding rounding;
    sylvite_subnormals subnormals;
    uint64_t seed;
    uint64_t offset;
} sylvite_to_bf16_options;

static inline sylvite_to_bf16_options sylvite_to_bf16_defaults(void) {
    const sylvite_to_bf16_options options = {sizeof options, SYLVITE_ROUND_NEAREST,
                                             SYLVITE_SUBNORMALS_KEEP, 0, 0};
    return options;
}

/* Rounds f16, f32 or f64 once to bf16. A NaN keeps its top 16 bits as an f32 and gains the quiet
 * bit. `out` has the shape of `x`. `options` may be NULL. */
SYLVITE_API sylvite_status sylvite_to_bf16(sylvite_context *context, const sylvite_tensor *x,
                                           const sylvite_tensor *out,
                                           const sylvite_to_bf16_options *options);

/* Adds two f32 tensors of one shape in f32, and converts the sum in the same pass. */
SYLVITE_API sylvite_status sylvite_add_to_bf16(sylvite_context *context, const sylvite_tensor *x,
                                               const sylvite_tensor *add, const sylvite_tensor *out,
                                               const sylvite_to_bf16_options *options);

/* Widens bf16 to f32, exactly. */
SYLVITE_API sylvite_status sylvite_from_bf16(sylvite_context *context, const sylvite_tensor *x,
                                             const sylvite_tensor *out);

/* The bits of the lowest and highest finite bf16. */
#define SYLVITE_BF16_LOWEST 0xFF7FU
#define SYLVITE_BF16_MAX 0x7F7FU

/* One value, as sylvite_to_bf16 with default options. */
static inline uint16_t sylvite_bf16_from_f32(float value) {
    uint32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    if ((bits & 0x7FFFFFFFU) > 0x7F800000U) {
        return (uint16_t)((bits >> 16) | 0x40U);
    }
    return (uint16_t)((bits + 0x7FFFU + ((bits >> 16) & 1U)) >> 16);
}

static inline float sylvite_bf16_to_f32(uint16_t value) {
    const uint32_t bits = (uint32_t)value << 16;
    float result = 0;
    memcpy(&result, &bits, sizeof result);
    return result;
}

/* Nonzero if some bf16 widens to exactly the bits of `value`. */
static inline int sylvite_bf16_is_exact(float value) {
    uint32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return (bits & 0xFFFFU) == 0;
}

#ifdef __cplusplus
}
#endif

#endif
