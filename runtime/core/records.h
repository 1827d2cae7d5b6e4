/* The rows of the table of kernels, as generators/compile writes them. Plain C, like what is
 * written. Records are not const so that the tuner can put candidates in them; nothing else writes.
 */
#pragma once

#include <stdint.h> /* NOLINT(modernize-deprecated-headers) */

/* NOLINTBEGIN(modernize-macro-to-enum, modernize-redundant-void-arg, performance-enum-size) */

/* The length of kVariants in core/isa.h. */
#if defined(__x86_64__)
#define SYLVITEK_VARIANTS 3
#else
#define SYLVITEK_VARIANTS 1
#endif

enum { SYLVITEK_VBMI = 1, SYLVITEK_BF16 = 2 };

struct sylvitek_code {
    /* argv has the inputs, then the outputs: a halide_buffer_t * for a buffer, and the address of
     * a scalar. */
    int (*run)(void **argv);
    void (*direct)(void); /* The same function, to be cast to its own type. */
    const char *name;     /* "NAME_VARIANT" */
};

struct sylvitek_kernel {
    struct sylvitek_code variants[SYLVITEK_VARIANTS];
    /* Replaces the last variant on a processor with `extension`, unless that is 0. */
    struct sylvitek_code extended;
    uint32_t extension;
};

/* No result depends on these. A knob that the row lacks is 0. */
struct sylvitek_setting {
    struct {
        int32_t grain_bytes;
        int32_t tile_bytes;
        int32_t band_bytes;
    } variants[SYLVITEK_VARIANTS];
};

/* NOLINTEND(modernize-macro-to-enum, modernize-redundant-void-arg, performance-enum-size) */
