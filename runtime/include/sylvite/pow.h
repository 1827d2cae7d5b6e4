/* pow and OpenCL's relatives of it, on f16, bf16, f32 and f64. */
#ifndef SYLVITE_POW_H
#define SYLVITE_POW_H

#include "sylvite/core.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef int32_t sylvite_accuracy;
enum {
    SYLVITE_ACCURACY_DEFAULT = 0, /* 1 ULP; 0.51 in f16 and bf16. */
    SYLVITE_ACCURACY_FAST = 1,    /* 256 ULP in f32, on OpenCL's relaxed domain. */
    SYLVITE_ACCURACY_HIGH = 2     /* Correctly rounded; on Vulkan, 0.52 ULP in f64. */
};

typedef struct sylvite_pow_options {
    uint64_t struct_size;
    sylvite_accuracy accuracy;
    int32_t reserved; /* 0 */
} sylvite_pow_options;

static inline sylvite_pow_options sylvite_pow_defaults(void) {
    const sylvite_pow_options options = {sizeof options, SYLVITE_ACCURACY_DEFAULT, 0};
    return options;
}

/* out = x^y. All three have one type, and `out` has the shape that `x` and `y` broadcast to, as in
 * NumPy. `out` may be the same view as either input. `options` may be NULL. */
SYLVITE_API sylvite_status sylvite_pow(sylvite_context *context, const sylvite_tensor *x,
                                       const sylvite_tensor *y, const sylvite_tensor *out,
                                       const sylvite_pow_options *options);

/* As sylvite_pow, with a number that is first rounded to the tensor's type. */
SYLVITE_API sylvite_status sylvite_pow_scalar_exponent(sylvite_context *context,
                                                       const sylvite_tensor *x, double y,
                                                       const sylvite_tensor *out,
                                                       const sylvite_pow_options *options);
SYLVITE_API sylvite_status sylvite_pow_scalar_base(sylvite_context *context, double x,
                                                   const sylvite_tensor *y,
                                                   const sylvite_tensor *out,
                                                   const sylvite_pow_options *options);

/* exp(y * log(x)), so NaN for a negative x, with OpenCL's special cases. */
SYLVITE_API sylvite_status sylvite_powr(sylvite_context *context, const sylvite_tensor *x,
                                        const sylvite_tensor *y, const sylvite_tensor *out,
                                        const sylvite_pow_options *options);

/* x^n and x^(1/n) for an i32 tensor `n`, with OpenCL's special cases. */
SYLVITE_API sylvite_status sylvite_pown(sylvite_context *context, const sylvite_tensor *x,
                                        const sylvite_tensor *n, const sylvite_tensor *out,
                                        const sylvite_pow_options *options);
SYLVITE_API sylvite_status sylvite_rootn(sylvite_context *context, const sylvite_tensor *x,
                                         const sylvite_tensor *n, const sylvite_tensor *out,
                                         const sylvite_pow_options *options);

#ifdef __cplusplus
}
#endif

#endif
