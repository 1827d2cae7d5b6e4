/* Root-mean-square normalisation of f16, bf16, f32 and f64, and its gradients. */
#ifndef SYLVITE_RMS_NORM_H
#define SYLVITE_RMS_NORM_H

#include "sylvite/core.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct sylvite_rms_norm_options {
    uint64_t struct_size;
    int32_t axis_count;
    int32_t axes[SYLVITE_MAX_RANK]; /* Distinct; negative counts from the end. */
    int32_t
        round_before_weight; /* Nonzero: also round to x's type before the weight, as Llama does. */
    double eps;              /* Finite and not negative. */
    double weight_offset;    /* Added to the weight; 1 in Gemma. */
    const void *reserved;    /* NULL */
} sylvite_rms_norm_options;

static inline sylvite_rms_norm_options sylvite_rms_norm_defaults(void) {
    const sylvite_rms_norm_options options = {sizeof options, 1, {-1}, 0, 1e-6, 0.0, NULL};
    return options;
}

/* out = x / sqrt(S / n + eps) * (weight + weight_offset), with S the sum of squares of the n
 * elements over the axes. `weight` is NULL, which stands for ones, or has any float type and the
 * shape of those axes. `out` has any float type and the shape of `x`; it is either the same view
 * or does not overlap it. `options` may be NULL. */
SYLVITE_API sylvite_status sylvite_rms_norm(sylvite_context *context, const sylvite_tensor *x,
                                            const sylvite_tensor *weight, const sylvite_tensor *out,
                                            const sylvite_rms_norm_options *options);

/* sum = x + residual, rounded to their type, and out = the rms_norm of that, in one pass. Each
 * output may be the same view as either input. */
SYLVITE_API sylvite_status sylvite_add_rms_norm(sylvite_context *context, const sylvite_tensor *x,
                                                const sylvite_tensor *residual,
                                                const sylvite_tensor *weight,
                                                const sylvite_tensor *out,
                                                const sylvite_tensor *sum,
                                                const sylvite_rms_norm_options *options);

/* The gradients of sylvite_rms_norm, given `grad`, that of its output. `grad_x` is like `x`.
 * `grad_weight` is like `weight`, or NULL if it is not wanted. No output may overlap an input. */
SYLVITE_API sylvite_status sylvite_rms_norm_backward(
    sylvite_context *context, const sylvite_tensor *grad, const sylvite_tensor *x,
    const sylvite_tensor *weight, const sylvite_tensor *grad_x, const sylvite_tensor *grad_weight,
    const sylvite_rms_norm_options *options);

#ifdef __cplusplus
}
#endif

#endif
