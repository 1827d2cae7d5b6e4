/* Channel shuffle. */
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

#ifdef __cplusplus
}
#endif

#endif
