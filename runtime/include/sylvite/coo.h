/* Sorting sparse tensors in coordinate (COO) form, in place on the CPU.
 *
 * `indices` is (nnz, rank), i32 or i64, in any layout. `values` has nnz rows of any type and shape,
 * or is NULL. The order is lexicographic and signed. After SYLVITE_OUT_OF_MEMORY every entry is
 * still there with its value, in some order. */
#ifndef SYLVITE_COO_H
#define SYLVITE_COO_H

#include "sylvite/core.h"

#ifdef __cplusplus
extern "C" {
#endif

#define SYLVITE_COO_MAX_RANK 32

typedef struct sylvite_coo_options {
    uint64_t struct_size;
    int32_t order_count;                 /* 0 for first mode first, or else the rank. */
    int32_t stable;                      /* Sorting: equal indices keep their order. */
    int32_t order[SYLVITE_COO_MAX_RANK]; /* Most significant first; -1 is the last mode. */
    int32_t unique;                      /* sylvite_coo_is_sorted: equal neighbours are unsorted. */
    int32_t reserved;                    /* 0 */
} sylvite_coo_options;

static inline sylvite_coo_options sylvite_coo_defaults(void) {
    const sylvite_coo_options options = {sizeof options, 0, 0, {0}, 0, 0};
    return options;
}

/* Sorts the entries and keeps duplicates. `options` may be NULL, here and below. */
SYLVITE_API sylvite_status sylvite_coo_sort(sylvite_context *context, const sylvite_tensor *indices,
                                            const sylvite_tensor *values,
                                            const sylvite_coo_options *options);

/* Sorts the entries and sums duplicates. The result is the first `*nnz` rows of both tensors; the
 * other rows are unspecified. Integers wrap. Floats give their exact sum, rounded to f64 and then
 * to their type, so the order of the input does not matter. */
SYLVITE_API sylvite_status sylvite_coo_coalesce(sylvite_context *context,
                                                const sylvite_tensor *indices,
                                                const sylvite_tensor *values, int64_t *nnz,
                                                const sylvite_coo_options *options);

/* Sets `*sorted` to 1 or 0. */
SYLVITE_API sylvite_status sylvite_coo_is_sorted(sylvite_context *context,
                                                 const sylvite_tensor *indices, int32_t *sorted,
                                                 const sylvite_coo_options *options);

/* CSR row pointers from sorted indices. `out` is an i32 or i64 vector of rows + 1 entries; entry r
 * becomes the number of entries whose most significant mode is below r. Refused unless that mode
 * is sorted and lies in [0, rows). */
SYLVITE_API sylvite_status sylvite_coo_row_pointers(sylvite_context *context,
                                                    const sylvite_tensor *indices,
                                                    const sylvite_tensor *out,
                                                    const sylvite_coo_options *options);

#ifdef __cplusplus
}
#endif

#endif
