// Checks the tensors and options of a COO call, and describes them as planes and modes.
#pragma once

#include "coo/modes.h"
#include "coo/table.h"
#include "core/call.h"
#include "sylvite/coo.h"

namespace sylvite::internal::coo {

Tensor host_tensor(Call &call, const char *name, const sylvite_tensor *view);

// Of shape (nnz, rank), and of a signed index type.
Tensor index_tensor(Call &call, const sylvite_tensor *view);

void require_index_type(const Tensor &tensor);

// The columns of `indices`, in the order that the options ask for.
Modes ordered_modes(const Tensor &indices, const sylvite_coo_options &options);

// The fewest planes that cover each row (all that has one position along axis 0) of a tensor whose
// elements are distinct.
Table row_planes(const Tensor &tensor);

// The planes of `view`, which may be null, after checking that it can be reordered with `indices`.
Table value_planes(Call &call, const sylvite_tensor *view, const Tensor &indices);

}  // namespace sylvite::internal::coo
