// Checks the tensors and options of a COO call, and describes them as planes and modes.
#pragma once

#include "coo/job.h"
#include "core/call.h"
#include "sylvite/coo.h"

namespace sylvite::internal::coo {

Tensor host_tensor(Call &call, const char *name, const sylvite_tensor *view);

// Of shape (nnz, rank), and of a signed index type.
Tensor index_tensor(Call &call, const sylvite_tensor *view);

void require_index_type(const Tensor &tensor);

// The columns of `indices`, in the order that the options ask for.
Modes ordered_modes(const Tensor &indices, const sylvite_coo_options &options);

// For an operation that reorders its arguments. `values` may be null.
Entries checked_entries(Call &call, const sylvite_tensor *indices, const sylvite_tensor *values,
                        const sylvite_coo_options &options);

}  // namespace sylvite::internal::coo
