// The public COO functions.
#include "sylvite/coo.h"

#include "coo/arguments.h"
#include "coo/coalesce.h"
#include "coo/row_pointers.h"
#include "coo/sort.h"
#include "core/call.h"
#include "core/options.h"
#include "core/overlap.h"

namespace sylvite::internal::coo {
namespace {

sylvite_coo_options checked_options(const sylvite_coo_options *given) {
    const auto options = read_options(given, sylvite_coo_defaults());
    require_reserved(options.reserved == 0);
    return options;
}

}  // namespace
}  // namespace sylvite::internal::coo

using namespace sylvite::internal;
using namespace sylvite::internal::coo;

sylvite_status sylvite_coo_sort(sylvite_context *context, const sylvite_tensor *indices,
                                const sylvite_tensor *values, const sylvite_coo_options *options) {
    return run_operation("coo_sort", context, [&](Call &call) {
        const sylvite_coo_options wanted = checked_options(options);
        const Entries entries = checked_entries(call, indices, values, wanted);
        sort(entries, call, {choose_key_sort(call), wanted.stable != 0, {}});
    });
}

sylvite_status sylvite_coo_coalesce(sylvite_context *context, const sylvite_tensor *indices,
                                    const sylvite_tensor *values, int64_t *nnz,
                                    const sylvite_coo_options *options) {
    return run_operation("coo_coalesce", context, [&](Call &call) {
        int64_t &result = require_pointer("nnz", nnz);
        const Entries entries = checked_entries(call, indices, values, checked_options(options));
        // Sums do not depend on the order of their terms, so a stable sort would gain nothing.
        sort(entries, call, {choose_key_sort(call), /*stable=*/false, {}});
        const sylvite_dtype dtype = values != nullptr ? values->dtype : SYLVITE_U8;
        result = static_cast<int64_t>(merge_duplicates(entries, dtype, call));
    });
}

sylvite_status sylvite_coo_is_sorted(sylvite_context *context, const sylvite_tensor *indices,
                                     int32_t *sorted, const sylvite_coo_options *options) {
    return run_operation("coo_is_sorted", context, [&](Call &call) {
        int32_t &result = require_pointer("sorted", sorted);
        const sylvite_coo_options wanted = checked_options(options);
        const Tensor input = index_tensor(call, indices);
        const Range all{0, static_cast<size_t>(input.extent(0))};
        const Trend trend = wanted.unique != 0 ? Trend::kAlwaysRises : Trend::kNeverFalls;
        result = follows_in_parallel(ordered_modes(input, wanted), all, trend, call) ? 1 : 0;
    });
}

sylvite_status sylvite_coo_row_pointers(sylvite_context *context, const sylvite_tensor *indices,
                                        const sylvite_tensor *out,
                                        const sylvite_coo_options *options) {
    return run_operation("coo_row_pointers", context, [&](Call &call) {
        const Tensor input = index_tensor(call, indices);
        const Tensor output = host_tensor(call, "out", out);
        const Modes modes = ordered_modes(input, checked_options(options));
        require_index_type(output);
        if (output.rank() != 1 || output.empty()) {
            refuse("out has shape %s, but must be a vector of rows + 1 entries",
                   output.shape_text().c_str());
        }
        if (output.dtype() == SYLVITE_I32 && input.extent(0) > INT32_MAX) {
            fail(SYLVITE_INVALID_TYPE,
                 "out has type i32, but must be i64 to count %" PRId64 " entries", input.extent(0));
        }
        require_distinct_elements(output);
        require_disjoint(output, input);
        write_row_pointers(modes.columns[0], static_cast<size_t>(input.extent(0)), output, call);
    });
}
