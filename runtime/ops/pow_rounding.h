// Settles a rounding that pow's kernels leave in doubt.
#pragma once

#include <cstdint>

#include "sylvite/core.h"

namespace sylvite::internal {

// The bits of x^y, correctly rounded, given that they are `below` or the float next farther from
// zero, and that x^y is very near the midpoint of the two. All are bits of `dtype`.
uint64_t settled_power(sylvite_dtype dtype, uint64_t x, uint64_t y, uint64_t below);

}  // namespace sylvite::internal
