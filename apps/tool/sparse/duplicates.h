#pragma once

#include "sparse/sparse_file.h"
#include "sylvite/sylvite.hpp"

namespace sylvite::tool {

// Throws Error if the file's values cannot take the reduction.
void require_reducible(Field field, sylvite_reduce reduce);

// Merges each run of equal indices in a sorted file. Integers are summed exactly; other sums, and
// means, are of doubles. Any other value, such as a maximum, keeps its text.
void reduce_duplicates(SparseFile &file, sylvite_reduce reduce, sylvite_context *context);

}  // namespace sylvite::tool
