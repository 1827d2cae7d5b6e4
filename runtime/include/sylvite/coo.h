/* Sparse tensors in coordinate (COO) form, on the CPU: sorting, unique rows, reductions and CSR.
 *
 * `indices` is (nnz, rank), or (nnz) for rank 1, of any integer type and in any layout. `values`
 * has nnz rows of any type and shape, or is NULL. The order is lexicographic and numeric. After
 * SYLVITE_OUT_OF_MEMORY in place, every entry is still there with its value, in some order. */
#ifndef SYLVITE_COO_H
#define SYLVITE_COO_H

#include "sylvite/core.h"

#ifdef __cplusplus
extern "C" {
#endif

#define SYLVITE_COO_MAX_RANK 32

/* How the values of equal indices combine, element by element. An entry with no duplicate keeps its
 * bits. */
typedef int32_t sylvite_reduce;
enum {
    /* Floats give their exact sum, rounded to f64 and then to their type, so the order of the input
     * does not matter. Integers wrap, and SYLVITE_BOOL gives the logical or. */
    SYLVITE_REDUCE_SUM = 0,
    SYLVITE_REDUCE_MEAN = 1,  /* That f64 sum over the count. For real and complex floats. */
    SYLVITE_REDUCE_MIN = 2,   /* Not for complex values. A NaN wins, and -0 is below +0. */
    SYLVITE_REDUCE_MAX = 3,   /* Likewise. */
    SYLVITE_REDUCE_FIRST = 4, /* In the input's order, for any type. */
    SYLVITE_REDUCE_LAST = 5
};

typedef struct sylvite_coo_options {
    uint64_t struct_size;
    int32_t order_count;                 /* 0 for first mode first, or else the rank. */
    int32_t stable;                      /* Sorting: equal indices keep their order. */
    int32_t order[SYLVITE_COO_MAX_RANK]; /* Most significant first; -1 is the last mode. */
    int32_t unique;                      /* sylvite_coo_is_sorted: equal neighbours are unsorted. */
    int32_t reserved;                    /* 0 */
    sylvite_reduce reduce;               /* Coalescing, and sylvite_coo_to_csr. */
    int32_t reserved_2;                  /* 0 */
} sylvite_coo_options;

static inline sylvite_coo_options sylvite_coo_defaults(void) {
    const sylvite_coo_options options = {sizeof options, 0, 0, {0}, 0, 0, SYLVITE_REDUCE_SUM, 0};
    return options;
}

/* ---- In one tensor of indices and one of values ---- */

/* Sorts the entries in place and keeps duplicates. `options` may be NULL, here and below. */
SYLVITE_API sylvite_status sylvite_coo_sort(sylvite_context *context, const sylvite_tensor *indices,
                                            const sylvite_tensor *values,
                                            const sylvite_coo_options *options);

/* Sorts the entries and reduces duplicates. The result is the first `*nnz` rows of both tensors;
 * the other rows are unspecified. */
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

/* ---- In any number of tensors ---- */

/* Tensors of nnz rows each that stand side by side. As indices, their modes follow one another and
 * their types may differ, so SciPy's `row` and `col` are two columns. As values, all travel with
 * their entries; a NULL pointer or a count of 0 means none. */
typedef struct sylvite_coo_columns {
    const sylvite_tensor *tensors;
    int32_t count;
} sylvite_coo_columns;

/* The four functions above. */
SYLVITE_API sylvite_status sylvite_coo_sort_columns(sylvite_context *context,
                                                    const sylvite_coo_columns *indices,
                                                    const sylvite_coo_columns *values,
                                                    const sylvite_coo_options *options);
SYLVITE_API sylvite_status sylvite_coo_coalesce_columns(sylvite_context *context,
                                                        const sylvite_coo_columns *indices,
                                                        const sylvite_coo_columns *values,
                                                        int64_t *nnz,
                                                        const sylvite_coo_options *options);
SYLVITE_API sylvite_status sylvite_coo_is_sorted_columns(sylvite_context *context,
                                                         const sylvite_coo_columns *indices,
                                                         int32_t *sorted,
                                                         const sylvite_coo_options *options);
SYLVITE_API sylvite_status sylvite_coo_row_pointers_columns(sylvite_context *context,
                                                            const sylvite_coo_columns *indices,
                                                            const sylvite_tensor *out,
                                                            const sylvite_coo_options *options);

/* The rest leave their inputs as they are. A result's length is not known beforehand, so its tensor
 * has room for every entry, and the rows after the result are not written. */

/* Coalesces into tensors with the types and shapes of the inputs. */
SYLVITE_API sylvite_status sylvite_coo_coalesce_copy(
    sylvite_context *context, const sylvite_coo_columns *indices, const sylvite_coo_columns *values,
    const sylvite_coo_columns *out_indices, const sylvite_coo_columns *out_values, int64_t *nnz,
    const sylvite_coo_options *options);

/* The stable permutation: element i of `out`, an i64 vector, is the entry that sorts to place i. */
SYLVITE_API sylvite_status sylvite_coo_argsort(sylvite_context *context,
                                               const sylvite_coo_columns *indices,
                                               const sylvite_tensor *out,
                                               const sylvite_coo_options *options);

/* Any may be left out, as zeros. The last three are i64 vectors of nnz elements. */
typedef struct sylvite_coo_unique_outputs {
    sylvite_coo_columns rows;      /* The distinct rows in order; typed and shaped as `indices`. */
    const sylvite_tensor *index;   /* For each distinct row, the first entry that has it. */
    const sylvite_tensor *inverse; /* For each entry, the number of its distinct row. */
    const sylvite_tensor *counts;  /* For each distinct row, how many entries have it. */
} sylvite_coo_unique_outputs;

/* As NumPy's unique(axis=0). Sets `*count` to the number of distinct rows. */
SYLVITE_API sylvite_status sylvite_coo_unique(sylvite_context *context,
                                              const sylvite_coo_columns *indices,
                                              const sylvite_coo_unique_outputs *out, int64_t *count,
                                              const sylvite_coo_options *options);

/* A matrix in compressed sparse row form. */
typedef struct sylvite_csr {
    int64_t shape[2];               /* Its rows and its columns. */
    sylvite_coo_columns data;       /* Typed and shaped as `values`. */
    const sylvite_tensor *columns;  /* An i32 or i64 vector with room for every entry. */
    const sylvite_tensor *pointers; /* An i32 or i64 vector of shape[0] + 1 elements. */
} sylvite_csr;

/* Coalesces entries of rank 2 into `out`, and sets `*nnz` to the length of its data and columns.
 * The most significant mode gives the rows, so the order {1, 0} makes the transpose, which is CSC.
 * An index outside the shape is refused. */
SYLVITE_API sylvite_status sylvite_coo_to_csr(sylvite_context *context,
                                              const sylvite_coo_columns *indices,
                                              const sylvite_coo_columns *values,
                                              const sylvite_csr *out, int64_t *nnz,
                                              const sylvite_coo_options *options);

#ifdef __cplusplus
}
#endif

#endif
