/* Conversion between any two float types, and to and from formats with a scale for each block. */
#ifndef SYLVITE_CONVERT_H
#define SYLVITE_CONVERT_H

#include "sylvite/core.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef int32_t sylvite_rounding;
enum {
    SYLVITE_ROUND_NEAREST = 0,  /* Ties to even. */
    SYLVITE_ROUND_TRUNCATE = 1, /* Toward zero, as in ncnn. A finite value stays finite. */
    /* To either neighbour, with chances that make the mean exact. The random bits depend only on
     * `seed` and on `offset` plus the element's row-major index. */
    SYLVITE_ROUND_STOCHASTIC = 2
};

/* ---- convert ---- */

typedef struct sylvite_convert_options {
    uint64_t struct_size;
    sylvite_rounding rounding;
    /* Nonzero: what is too large, infinities included, becomes the largest finite value. Otherwise
     * it becomes infinite, or NaN in e4m3fn. */
    int32_t saturate;
    uint64_t seed;
    uint64_t offset;
} sylvite_convert_options;

static inline sylvite_convert_options sylvite_convert_defaults(void) {
    const sylvite_convert_options options = {sizeof options, SYLVITE_ROUND_NEAREST, 0, 0, 0};
    return options;
}

/* Rounds `x` once to the type of `out`. Each may be f64, f32, f16, bf16, e4m3fn or e5m2, and so may
 * `add`, which unless it is NULL is first summed with `x` in f32. All have one shape, and `out` may
 * be the same view as an input of its type. A NaN stays a NaN. `options` may be NULL. */
SYLVITE_API sylvite_status sylvite_convert(sylvite_context *context, const sylvite_tensor *x,
                                           const sylvite_tensor *add, const sylvite_tensor *out,
                                           const sylvite_convert_options *options);

/* ---- quantize and dequantize ---- */

typedef int32_t sylvite_format;
enum {
    /* e4m3fn. Each block of the last two axes has an f32 scale: its largest magnitude over 448, or
     * 1 for a block of zeros. Blocks at the edges may be partial. */
    SYLVITE_FORMAT_FP8 = 0,
    /* The OCP Microscaling formats. Each 32 elements of the last axis, which 32 must divide, have a
     * u8 scale that stands for 2^(scale - 127). */
    SYLVITE_FORMAT_MXFP8 = 1, /* e4m3fn. */
    SYLVITE_FORMAT_MXFP4 = 2  /* u8 that hold two e2m1 each, the even element in the low half. */
};

#define SYLVITE_WHOLE_AXIS (-1)

typedef struct sylvite_quantize_options {
    uint64_t struct_size;
    sylvite_format format;
    sylvite_rounding rounding; /* Of the elements, in quantize. */
    /* Each may be SYLVITE_WHOLE_AXIS. Both 0: 128 by 128, or 1 by 32 in an MX format. */
    int64_t block_rows;
    int64_t block_columns;
    uint64_t seed;
} sylvite_quantize_options;

static inline sylvite_quantize_options sylvite_quantize_defaults(void) {
    const sylvite_quantize_options options = {
        sizeof options, SYLVITE_FORMAT_FP8, SYLVITE_ROUND_NEAREST, 0, 0, 0};
    return options;
}

/* An element of `data` is that of `x` (f64, f32, f16 or bf16) over its block's scale, rounded and
 * saturated. A block that holds a NaN or an infinity gets a NaN scale, which is 255 as a u8.
 * `options` may be NULL. */
SYLVITE_API sylvite_status sylvite_quantize(sylvite_context *context, const sylvite_tensor *x,
                                            const sylvite_tensor *data,
                                            const sylvite_tensor *scales,
                                            const sylvite_quantize_options *options);

/* Each element times its block's scale, in f32, and then as the type of `out`. The scales of
 * SYLVITE_FORMAT_FP8 may also be f16 or bf16. */
SYLVITE_API sylvite_status sylvite_dequantize(sylvite_context *context, const sylvite_tensor *data,
                                              const sylvite_tensor *scales,
                                              const sylvite_tensor *out,
                                              const sylvite_quantize_options *options);

/* These give the outputs' types, shapes and dense strides in the input's memory order, and no
 * data. `out` gets f32. */
SYLVITE_API sylvite_status sylvite_quantize_describe(const sylvite_tensor *x, sylvite_tensor *data,
                                                     sylvite_tensor *scales,
                                                     const sylvite_quantize_options *options);
SYLVITE_API sylvite_status sylvite_dequantize_describe(const sylvite_tensor *data,
                                                       const sylvite_tensor *scales,
                                                       sylvite_tensor *out,
                                                       const sylvite_quantize_options *options);

#ifdef __cplusplus
}
#endif

#endif
