// CSR row pointers from a sorted column of row indices.
#pragma once

#include "coo/modes.h"
#include "core/call.h"

namespace sylvite::internal::coo {

// Refuses rows that are out of order or that `out` has no pointer for, before it writes anything.
void write_row_pointers(const Plane &rows, size_t count, const Tensor &out, Call &call);

}  // namespace sylvite::internal::coo
