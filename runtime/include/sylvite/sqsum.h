/* Windowed sums of squares, and the two normalisations built on them. All take f16, bf16, f32 and
 * f64. */
#ifndef SYLVITE_SQSUM_H
#define SYLVITE_SQSUM_H

#include "sylvite/core.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct sylvite_sqsum_options {
    uint64_t struct_size;
    int32_t axis_count; /* The window covers this many last axes. */
    int32_t square;     /* Zero: add the elements as they are. */
    int64_t window[SYLVITE_MAX_RANK];
    int64_t stride[SYLVITE_MAX_RANK]; /* 0: the window. */
    int64_t lead[SYLVITE_MAX_RANK];
} sylvite_sqsum_options;

static inline sylvite_sqsum_options sylvite_sqsum_defaults(void) {
    const sylvite_sqsum_options options = {sizeof options, 1, 1, {0}, {0}, {0}};
    return options;
}

/* Along each windowed axis of extent n, `out` has ceil(n / stride) entries, and entry o sums the
 * squares of `window` elements from o * stride - lead on, clipped to the tensor. `out` is f64 if
 * `x` is, and f32 otherwise. */
SYLVITE_API sylvite_status sylvite_sqsum(sylvite_context *context, const sylvite_tensor *x,
                                         const sylvite_tensor *out,
                                         const sylvite_sqsum_options *options);

/* Describes the output that sylvite_sqsum needs: its type and shape, dense in the memory order of
 * `x`, with no data. */
SYLVITE_API sylvite_status sylvite_sqsum_describe(const sylvite_tensor *x, sylvite_tensor *out,
                                                  const sylvite_sqsum_options *options);

typedef int32_t sylvite_eps_mode;
enum {
    SYLVITE_EPS_ADD = 0,      /* 1 / sqrt(S + eps): Caffe, ncnn mode 0. */
    SYLVITE_EPS_MAX_NORM = 1, /* 1 / max(sqrt(S), eps): PyTorch, ncnn mode 1. */
    SYLVITE_EPS_MAX_SUM = 2   /* 1 / sqrt(max(S, eps)): TensorFlow, ncnn mode 2. */
};

typedef struct sylvite_normalize_options {
    uint64_t struct_size;
    int32_t axis_count;
    sylvite_eps_mode eps_mode;
    int32_t axes[SYLVITE_MAX_RANK]; /* Distinct; negative counts from the end. */
    double eps;                     /* Finite and not negative. */
    double scale;
    int32_t scale_axis;
    int32_t reserved; /* 0 */
    /* NULL, or a vector of any float type with one further factor for each index of scale_axis. */
    const sylvite_tensor *scale_vector;
    const void *reserved_pointer; /* NULL */
} sylvite_normalize_options;

static inline sylvite_normalize_options sylvite_normalize_defaults(void) {
    const sylvite_normalize_options options = {
        sizeof options, 1, SYLVITE_EPS_MAX_NORM, {1}, 1e-12, 1.0, 1, 0, NULL, NULL};
    return options;
}

/* out = x * a * scale, where `eps_mode` makes a from S, the sum of squares over the axes. `out`
 * has the type and shape of `x`; it is either the same view or does not overlap it. */
SYLVITE_API sylvite_status sylvite_normalize(sylvite_context *context, const sylvite_tensor *x,
                                             const sylvite_tensor *out,
                                             const sylvite_normalize_options *options);

/* The gradient of sylvite_normalize with respect to `x`, given `grad`, that of its output. All
 * three have one type and shape, and `grad_x` may be the same view as either input. */
SYLVITE_API sylvite_status sylvite_normalize_backward(sylvite_context *context,
                                                      const sylvite_tensor *grad,
                                                      const sylvite_tensor *x,
                                                      const sylvite_tensor *grad_x,
                                                      const sylvite_normalize_options *options);

/* The lead (size - 1) / 2, as in ONNX. PyTorch's is size / 2. */
#define SYLVITE_LRN_CENTERED INT64_MIN

typedef struct sylvite_lrn_options {
    uint64_t struct_size;
    int32_t axis_count;
    int32_t reserved;               /* 0 */
    int32_t axes[SYLVITE_MAX_RANK]; /* Distinct; negative counts from the end. */
    int64_t size;
    int64_t lead; /* From 0 to size - 1, or SYLVITE_LRN_CENTERED. */
    double alpha;
    double beta;
    double k;
} sylvite_lrn_options;

static inline sylvite_lrn_options sylvite_lrn_defaults(void) {
    const sylvite_lrn_options options = {sizeof options,       1,    0,    {1}, 0,
                                         SYLVITE_LRN_CENTERED, 1e-4, 0.75, 1.0};
    return options;
}

/* out = x * (k + alpha / size^axis_count * S)^-beta, with S the stride-1 sqsum over the axes.
 * `out` has the type and shape of `x` and does not overlap it. */
SYLVITE_API sylvite_status sylvite_lrn(sylvite_context *context, const sylvite_tensor *x,
                                       const sylvite_tensor *out,
                                       const sylvite_lrn_options *options);

/* The gradient of sylvite_lrn with respect to `x`, given `grad`, that of its output. All three have
 * one type and shape, and `grad_x` overlaps neither input. */
SYLVITE_API sylvite_status sylvite_lrn_backward(sylvite_context *context,
                                                const sylvite_tensor *grad, const sylvite_tensor *x,
                                                const sylvite_tensor *grad_x,
                                                const sylvite_lrn_options *options);

#ifdef __cplusplus
}
#endif

#endif
