// The COO operations in C++17. sylvite/coo.h documents each.
#ifndef SYLVITE_COO_HPP
#define SYLVITE_COO_HPP

#include <cstdint>
#include <initializer_list>
#include <utility>
#include <vector>

#include "sylvite/coo.h"
#include "sylvite/core.hpp"

namespace sylvite {

struct CooOptions : sylvite_coo_options {
    CooOptions() : sylvite_coo_options(sylvite_coo_defaults()) {}
    CooOptions(const sylvite_coo_options &options) : sylvite_coo_options(options) {}
};

// Tensors that stand side by side as indices or as values: one, several as {row, col}, or none as
// {}.
class Columns {
public:
    Columns() = default;
    Columns(const Tensor &tensor) : tensors_(1, tensor) {}
    Columns(std::initializer_list<Tensor> tensors) : tensors_(tensors) {}
    explicit Columns(std::vector<Tensor> tensors) : tensors_(std::move(tensors)) {}

    // Valid as long as this is.
    [[nodiscard]] sylvite_coo_columns list() const noexcept {
        return {tensors_.data(), static_cast<int32_t>(tensors_.size())};
    }

private:
    std::vector<Tensor> tensors_;
};

// `values` may be null.
inline void coo_sort(const Tensor &indices, const Tensor *values, const CooOptions &options = {},
                     sylvite_context *context = nullptr) {
    check(sylvite_coo_sort(context, &indices, values, &options));
}

// Returns the number of entries left. `values` may be null.
inline int64_t coo_coalesce(const Tensor &indices, const Tensor *values,
                            const CooOptions &options = {}, sylvite_context *context = nullptr) {
    int64_t nnz = 0;
    check(sylvite_coo_coalesce(context, &indices, values, &nnz, &options));
    return nnz;
}

inline bool coo_is_sorted(const Tensor &indices, const CooOptions &options = {},
                          sylvite_context *context = nullptr) {
    int32_t sorted = 0;
    check(sylvite_coo_is_sorted(context, &indices, &sorted, &options));
    return sorted != 0;
}

inline void coo_row_pointers(const Tensor &indices, const Tensor &out,
                             const CooOptions &options = {}, sylvite_context *context = nullptr) {
    check(sylvite_coo_row_pointers(context, &indices, &out, &options));
}

inline void coo_sort_columns(const Columns &indices, const Columns &values,
                             const CooOptions &options = {}, sylvite_context *context = nullptr) {
    const sylvite_coo_columns lists[] = {indices.list(), values.list()};
    check(sylvite_coo_sort_columns(context, &lists[0], &lists[1], &options));
}

inline int64_t coo_coalesce_columns(const Columns &indices, const Columns &values,
                                    const CooOptions &options = {},
                                    sylvite_context *context = nullptr) {
    const sylvite_coo_columns lists[] = {indices.list(), values.list()};
    int64_t nnz = 0;
    check(sylvite_coo_coalesce_columns(context, &lists[0], &lists[1], &nnz, &options));
    return nnz;
}

inline bool coo_is_sorted_columns(const Columns &indices, const CooOptions &options = {},
                                  sylvite_context *context = nullptr) {
    const sylvite_coo_columns list = indices.list();
    int32_t sorted = 0;
    check(sylvite_coo_is_sorted_columns(context, &list, &sorted, &options));
    return sorted != 0;
}

inline void coo_row_pointers_columns(const Columns &indices, const Tensor &out,
                                     const CooOptions &options = {},
                                     sylvite_context *context = nullptr) {
    const sylvite_coo_columns list = indices.list();
    check(sylvite_coo_row_pointers_columns(context, &list, &out, &options));
}

// Returns the number of entries in the result.
inline int64_t coo_coalesce_copy(const Columns &indices, const Columns &values,
                                 const Columns &out_indices, const Columns &out_values,
                                 const CooOptions &options = {},
                                 sylvite_context *context = nullptr) {
    const sylvite_coo_columns in[] = {indices.list(), values.list()};
    const sylvite_coo_columns out[] = {out_indices.list(), out_values.list()};
    int64_t nnz = 0;
    check(sylvite_coo_coalesce_copy(context, &in[0], &in[1], &out[0], &out[1], &nnz, &options));
    return nnz;
}

inline void coo_argsort(const Columns &indices, const Tensor &out, const CooOptions &options = {},
                        sylvite_context *context = nullptr) {
    const sylvite_coo_columns list = indices.list();
    check(sylvite_coo_argsort(context, &list, &out, &options));
}

struct CooUniqueOutputs {
    Columns rows;
    const Tensor *index = nullptr;
    const Tensor *inverse = nullptr;
    const Tensor *counts = nullptr;
};

// Returns the number of distinct rows.
inline int64_t coo_unique(const Columns &indices, const CooUniqueOutputs &out,
                          const CooOptions &options = {}, sylvite_context *context = nullptr) {
    const sylvite_coo_columns list = indices.list();
    const sylvite_coo_unique_outputs outputs{out.rows.list(), out.index, out.inverse, out.counts};
    int64_t count = 0;
    check(sylvite_coo_unique(context, &list, &outputs, &count, &options));
    return count;
}

struct Csr {
    int64_t shape[2];
    Columns data;
    Tensor columns;
    Tensor pointers;
};

// Returns the number of entries in the result.
inline int64_t coo_to_csr(const Columns &indices, const Columns &values, const Csr &out,
                          const CooOptions &options = {}, sylvite_context *context = nullptr) {
    const sylvite_coo_columns lists[] = {indices.list(), values.list()};
    const sylvite_csr csr{
        {out.shape[0], out.shape[1]}, out.data.list(), &out.columns, &out.pointers};
    int64_t nnz = 0;
    check(sylvite_coo_to_csr(context, &lists[0], &lists[1], &csr, &nnz, &options));
    return nnz;
}

}  // namespace sylvite

#endif
