// The sums and means of floats: the exact sum, rounded to f64, divided, and rounded to the type.
#pragma once

#include "coo/reducer.h"

namespace sylvite::internal::coo {

// For cells of `width` bytes. A complex number is two floats.
Reducer::Function choose_float_sum(sylvite_dtype dtype, size_t width);

}  // namespace sylvite::internal::coo
