#pragma once

#include "sparse/sparse_file.h"
#include "sylvite/sylvite.hpp"

namespace sylvite::tool {

// Merges each run of equal indices in a sorted file. Integers are summed exactly, other numbers as
// doubles, and an entry with no duplicate keeps its text.
void sum_duplicates(SparseFile &file, sylvite_context *context);

}  // namespace sylvite::tool
