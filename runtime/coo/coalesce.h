// Merges the equal entries of a sorted tensor.
#pragma once

#include "coo/job.h"
#include "core/call.h"

namespace sylvite::internal::coo {

// Leaves one entry for each run of equal ones at the front, and returns how many. `values` lists
// those planes of `entries.table` that are summed; they hold elements of `dtype`.
size_t merge_duplicates(const Entries &entries, const Table &values, sylvite_dtype dtype,
                        Call &call);

}  // namespace sylvite::internal::coo
