// Merges the equal entries of a sorted tensor.
#pragma once

#include "coo/job.h"
#include "core/call.h"

namespace sylvite::internal::coo {

// Leaves one entry for each run of equal ones at the front, and returns how many. The values are
// elements of `dtype`.
size_t merge_duplicates(const Entries &entries, sylvite_dtype dtype, Call &call);

}  // namespace sylvite::internal::coo
