// The public COO functions.
#include "sylvite/coo.h"

#include "coo/arguments.h"
#include "coo/coalesce.h"
#include "coo/copying.h"
#include "coo/row_pointers.h"
#include "coo/sort.h"
#include "core/call.h"

namespace sylvite::internal::coo {
namespace {

sylvite_coo_columns one_or_none(const sylvite_tensor *tensor) {
    return {tensor, tensor != nullptr ? 1 : 0};
}

// Refuses outputs that differ in number, type or shape from the inputs that they are for.
void require_alike(const Columns &outputs, const Columns &inputs) {
    if (outputs.size() != inputs.size()) {
        refuse("%s has %zu tensors, but must have one for each of the %zu of %s", outputs.name(),
               outputs.size(), inputs.size(), inputs.name());
    }
    for (size_t i = 0; i < inputs.size(); ++i) {
        require_dtype(outputs[i], inputs[i].dtype());
        require_same_shape(outputs[i], inputs[i]);
    }
}

Modes modes_alike(const Columns &outputs, const Indices &indices,
                  const sylvite_coo_options &options) {
    require_alike(outputs, indices.columns);
    return ordered_modes(outputs, options, indices.modes.isa);
}

// In place, `outputs` is `values`.
ValueCopy checked_reduction(const Columns &values, const Columns &outputs, size_t count,
                            sylvite_reduce reduce, const Call &call) {
    require_known(reduce);
    values.require_rows(count);
    require_alike(outputs, values);
    ValueCopy copy;
    for (size_t i = 0; i < values.size(); ++i) {
        require_reducible(values[i], reduce);
        append_row_planes(values[i], outputs[i], copy.from, &copy.to);
        if (copy.reducers.size() < copy.from.size()) {
            copy.reducers.resize(
                copy.from.size(),
                choose_reducer(values[i].dtype(), copy.from.back().width, reduce, call.isa()));
        }
    }
    copy.stable = depends_on_order(reduce) && !copy.from.empty();
    return copy;
}

}  // namespace
}  // namespace sylvite::internal::coo

using namespace sylvite::internal;
using namespace sylvite::internal::coo;

sylvite_status sylvite_coo_sort_columns(sylvite_context *context,
                                        const sylvite_coo_columns *indices,
                                        const sylvite_coo_columns *values,
                                        const sylvite_coo_options *options) {
    return run_operation("coo_sort", context, [&](Call &call) {
        const sylvite_coo_options wanted = checked_options(options);
        const Indices input(call, indices, wanted);
        const Entries entries = checked_entries(input, Columns(call, "values", values));
        sort(entries, call, {choose_key_sort(call), wanted.stable != 0, {}});
    });
}

sylvite_status sylvite_coo_coalesce_columns(sylvite_context *context,
                                            const sylvite_coo_columns *indices,
                                            const sylvite_coo_columns *values, int64_t *nnz,
                                            const sylvite_coo_options *options) {
    return run_operation("coo_coalesce", context, [&](Call &call) {
        int64_t &result = require_pointer("nnz", nnz);
        const sylvite_coo_options wanted = checked_options(options);
        const Indices input(call, indices, wanted);
        const Columns terms(call, "values", values);
        const Entries entries = checked_entries(input, terms);
        const ValueCopy reduction =
            checked_reduction(terms, terms, input.count, wanted.reduce, call);
        result = static_cast<int64_t>(coalesce(entries, reduction.reducers, call,
                                               {choose_key_sort(call), reduction.stable, {}}));
    });
}

sylvite_status sylvite_coo_coalesce_copy(sylvite_context *context,
                                         const sylvite_coo_columns *indices,
                                         const sylvite_coo_columns *values,
                                         const sylvite_coo_columns *out_indices,
                                         const sylvite_coo_columns *out_values, int64_t *nnz,
                                         const sylvite_coo_options *options) {
    return run_operation("coo_coalesce_copy", context, [&](Call &call) {
        int64_t &result = require_pointer("nnz", nnz);
        const sylvite_coo_options wanted = checked_options(options);
        const Indices input(call, indices, wanted);
        const Columns terms(call, "values", values);
        const Columns rows(call, "out_indices", out_indices);
        const Columns sums(call, "out_values", out_values);
        const Modes out = modes_alike(rows, input, wanted);
        require_separate({&rows, &sums}, {&input.columns, &terms});
        const ValueCopy copy = checked_reduction(terms, sums, input.count, wanted.reduce, call);
        result = static_cast<int64_t>(coalesce_into(input.modes, input.count, out, copy, call));
    });
}

sylvite_status sylvite_coo_is_sorted_columns(sylvite_context *context,
                                             const sylvite_coo_columns *indices, int32_t *sorted,
                                             const sylvite_coo_options *options) {
    return run_operation("coo_is_sorted", context, [&](Call &call) {
        int32_t &result = require_pointer("sorted", sorted);
        const sylvite_coo_options wanted = checked_options(options);
        const Indices input(call, indices, wanted);
        const Trend trend = wanted.unique != 0 ? kAlwaysRises : kNeverFalls;
        result = follows_in_parallel(input.modes, {0, input.count}, trend, call) ? 1 : 0;
    });
}

sylvite_status sylvite_coo_row_pointers_columns(sylvite_context *context,
                                                const sylvite_coo_columns *indices,
                                                const sylvite_tensor *out,
                                                const sylvite_coo_options *options) {
    return run_operation("coo_row_pointers", context, [&](Call &call) {
        const Indices input(call, indices, checked_options(options));
        const Columns output(call, "out", &require_pointer("out", out));
        if (output[0].rank() != 1 || output[0].empty()) {
            refuse("out has shape %s, but must be a vector of rows + 1 entries",
                   output[0].shape_text().c_str());
        }
        const auto length = static_cast<size_t>(output[0].count());
        const Plane pointers = checked_vector(output, length, input.count);
        require_separate({&output}, {&input.columns});
        write_row_pointers(input.modes.columns[0], input.count, pointers, length - 1, call);
    });
}

sylvite_status sylvite_coo_argsort(sylvite_context *context, const sylvite_coo_columns *indices,
                                   const sylvite_tensor *out, const sylvite_coo_options *options) {
    return run_operation("coo_argsort", context, [&](Call &call) {
        const Indices input(call, indices, checked_options(options));
        const Columns output(call, "out", out);
        const Plane permutation = checked_vector(output, input.count);
        require_separate({&output}, {&input.columns});
        argsort(input.modes, input.count, permutation, call);
    });
}

sylvite_status sylvite_coo_unique(sylvite_context *context, const sylvite_coo_columns *indices,
                                  const sylvite_coo_unique_outputs *out, int64_t *count,
                                  const sylvite_coo_options *options) {
    return run_operation("coo_unique", context, [&](Call &call) {
        int64_t &result = require_pointer("count", count);
        const sylvite_coo_unique_outputs &given = require_pointer("out", out);
        const sylvite_coo_options wanted = checked_options(options);
        const Indices input(call, indices, wanted);
        const Columns rows(call, "out.rows", &given.rows);
        const Columns index(call, "out.index", given.index);
        const Columns inverse(call, "out.inverse", given.inverse);
        const Columns counts(call, "out.counts", given.counts);
        const auto if_given = [&](const Columns &vector) {
            return vector.size() == 0 ? std::nullopt
                                      : std::optional(checked_vector(vector, input.count));
        };
        const UniqueOutputs outputs{
            rows.size() == 0 ? std::nullopt : std::optional(modes_alike(rows, input, wanted)),
            if_given(index), if_given(inverse), if_given(counts)};
        require_separate({&rows, &index, &inverse, &counts}, {&input.columns});
        result = static_cast<int64_t>(unique(input.modes, input.count, outputs, call));
    });
}

sylvite_status sylvite_coo_to_csr(sylvite_context *context, const sylvite_coo_columns *indices,
                                  const sylvite_coo_columns *values, const sylvite_csr *out,
                                  int64_t *nnz, const sylvite_coo_options *options) {
    return run_operation("coo_to_csr", context, [&](Call &call) {
        int64_t &result = require_pointer("nnz", nnz);
        const sylvite_csr &csr = require_pointer("out", out);
        const sylvite_coo_options wanted = checked_options(options);
        const Indices input(call, indices, wanted);
        if (input.modes.count != 2) {
            refuse("indices has rank %zu, but must have rank 2: rows and columns",
                   input.modes.count);
        }
        if (csr.shape[0] < 0 || csr.shape[1] < 0) {
            refuse("shape is %s, but must not be negative", ShapeText(csr.shape, 2).c_str());
        }
        const Columns terms(call, "values", values);
        const Columns data(call, "out.data", &csr.data);
        const Columns columns(call, "out.columns", csr.columns);
        const Columns pointers(call, "out.pointers", csr.pointers);
        const CsrOutputs outputs{
            {csr.shape[0], csr.shape[1]},
            checked_vector(columns, input.count, std::max<int64_t>(csr.shape[1] - 1, 0)),
            checked_vector(pointers, static_cast<uint64_t>(csr.shape[0]) + 1, input.count)};
        require_separate({&data, &columns, &pointers}, {&input.columns, &terms});
        const ValueCopy copy = checked_reduction(terms, data, input.count, wanted.reduce, call);
        result = static_cast<int64_t>(to_csr(input.modes, input.count, outputs, copy, call));
    });
}

sylvite_status sylvite_coo_sort(sylvite_context *context, const sylvite_tensor *indices,
                                const sylvite_tensor *values, const sylvite_coo_options *options) {
    const sylvite_coo_columns index_list = one_or_none(indices);
    const sylvite_coo_columns value_list = one_or_none(values);
    return sylvite_coo_sort_columns(context, &index_list, &value_list, options);
}

sylvite_status sylvite_coo_coalesce(sylvite_context *context, const sylvite_tensor *indices,
                                    const sylvite_tensor *values, int64_t *nnz,
                                    const sylvite_coo_options *options) {
    const sylvite_coo_columns index_list = one_or_none(indices);
    const sylvite_coo_columns value_list = one_or_none(values);
    return sylvite_coo_coalesce_columns(context, &index_list, &value_list, nnz, options);
}

sylvite_status sylvite_coo_is_sorted(sylvite_context *context, const sylvite_tensor *indices,
                                     int32_t *sorted, const sylvite_coo_options *options) {
    const sylvite_coo_columns list = one_or_none(indices);
    return sylvite_coo_is_sorted_columns(context, &list, sorted, options);
}

sylvite_status sylvite_coo_row_pointers(sylvite_context *context, const sylvite_tensor *indices,
                                        const sylvite_tensor *out,
                                        const sylvite_coo_options *options) {
    const sylvite_coo_columns list = one_or_none(indices);
    return sylvite_coo_row_pointers_columns(context, &list, out, options);
}
