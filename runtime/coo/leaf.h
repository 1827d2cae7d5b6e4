// Sorts a range that fits in a workspace.
#pragma once

#include <cstddef>

#include "coo/job.h"

namespace sylvite::internal::coo {

size_t leaf_workspace_bytes(size_t entries);

// Sorts one word for each entry, its key above its position, and then moves each entry once.
// Runs that the key was too short to tell apart are sorted again with keys of their own.
// Keeps equal entries in order, and allocates nothing.
void sort_leaf(const Job &job, Range range, const Workspace &workspace);

}  // namespace sylvite::internal::coo
