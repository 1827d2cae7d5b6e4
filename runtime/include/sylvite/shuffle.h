/* Channel and pixel shuffles. */
#ifndef SYLVITE_SHUFFLE_H
#define SYLVITE_SHUFFLE_H

#include "sylvite/core.h"

#ifdef __cplusplus
extern "C" {
#endif

#define SYLVITE_NO_AXIS INT32_MIN

typedef struct sylvite_shuffle_options {
    uint64_t struct_size;
    int32_t axis;     /* Negative counts from the end. */
    int32_t backward; /* Nonzero: the inverse permutation. */
    /* Give exactly one of these two and leave the other 0. Their product is the channel count. */
    int64_t groups;
    int64_t group_size;
    /* Channel-blocked layouts. With B the extent of `block_axis`, channel c lies at c / B along
     * `axis` and c % B along `block_axis`: nChw16c is the shape (N, ceil(C / 16), H, W, 16) with
     * axis 1 and block_axis 4. `channels` is C, or 0 if the last block is full. Padding channels
     * are ignored in the input and written as zeros. */
    int64_t channels;
    int32_t block_axis;
    int32_t reserved; /* 0 */
} sylvite_shuffle_options;

static inline sylvite_shuffle_options sylvite_shuffle_defaults(void) {
    const sylvite_shuffle_options options = {sizeof options, 1, 0, 0, 0, 0, SYLVITE_NO_AXIS, 0};
    return options;
}

/* out[j * groups + i] = x[i * group_size + j] along the axis, for any element type, bits
 * unchanged. `out` has the type and shape of `x` and does not overlap it. */
SYLVITE_API sylvite_status sylvite_shuffle(sylvite_context *context, const sylvite_tensor *x,
                                           const sylvite_tensor *out,
                                           const sylvite_shuffle_options *options);

typedef struct sylvite_concat_shuffle_options {
    uint64_t struct_size;
    int32_t axis;     /* Negative counts from the end. */
    int32_t reserved; /* 0 */
    int64_t groups;   /* 0: as many as there are tensors. */
} sylvite_concat_shuffle_options;

static inline sylvite_concat_shuffle_options sylvite_concat_shuffle_defaults(void) {
    const sylvite_concat_shuffle_options options = {sizeof options, 1, 0, 0};
    return options;
}

/* Joins an array of `count` tensors along the axis and shuffles the result, in one pass. They have
 * one type, and one shape apart from that axis. `out` overlaps none of them. */
SYLVITE_API sylvite_status sylvite_concat_shuffle(sylvite_context *context,
                                                  const sylvite_tensor *tensors, int64_t count,
                                                  const sylvite_tensor *out,
                                                  const sylvite_concat_shuffle_options *options);

/* Describes that output: its type and shape, dense in the memory order of the first of the largest
 * tensors, with no data. */
SYLVITE_API sylvite_status
sylvite_concat_shuffle_describe(const sylvite_tensor *tensors, int64_t count, sylvite_tensor *out,
                                const sylvite_concat_shuffle_options *options);

typedef struct sylvite_pixel_shuffle_options {
    uint64_t struct_size;
    int64_t factor; /* At least 1. It has no default. */
} sylvite_pixel_shuffle_options;

static inline sylvite_pixel_shuffle_options sylvite_pixel_shuffle_defaults(void) {
    const sylvite_pixel_shuffle_options options = {sizeof options, 0};
    return options;
}

/* With r the factor, from (..., C * r * r, H, W) to (..., C, H * r, W * r):
 * out[c, h * r + i, w * r + j] = x[(c * r + i) * r + j, h, w], for any element type and strides. */
SYLVITE_API sylvite_status sylvite_pixel_shuffle(sylvite_context *context, const sylvite_tensor *x,
                                                 const sylvite_tensor *out,
                                                 const sylvite_pixel_shuffle_options *options);

/* Its inverse. */
SYLVITE_API sylvite_status sylvite_pixel_unshuffle(sylvite_context *context,
                                                   const sylvite_tensor *x,
                                                   const sylvite_tensor *out,
                                                   const sylvite_pixel_shuffle_options *options);

/* Describe their outputs: the type and shape, dense in the memory order of `x`, with no data. */
SYLVITE_API sylvite_status sylvite_pixel_shuffle_describe(
    const sylvite_tensor *x, sylvite_tensor *out, const sylvite_pixel_shuffle_options *options);
SYLVITE_API sylvite_status sylvite_pixel_unshuffle_describe(
    const sylvite_tensor *x, sylvite_tensor *out, const sylvite_pixel_shuffle_options *options);

#ifdef __cplusplus
}
#endif

#endif
