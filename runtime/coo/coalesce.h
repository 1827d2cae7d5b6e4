// Merges the equal entries of a tensor.
#pragma once

#include <vector>

#include "coo/job.h"
#include "coo/reducer.h"
#include "coo/runs.h"
#include "coo/sort.h"

namespace sylvite::internal::coo {

// Sorts, leaves one entry for each run of equal ones at the front, and returns how many. `reducers`
// are for the last planes of the table. Half-merged entries would be lost, so only the sorting can
// be interrupted.
size_t coalesce(const Entries &entries, const std::vector<Reducer> &reducers, Call &call,
                const SortSettings &settings);

// Writes the value of each run to the cell of `out` that its number names.
void write_reduced(const RunBatch &batch, const Terms &terms, const Reducer &reducer,
                   const Plane &out);

}  // namespace sylvite::internal::coo
