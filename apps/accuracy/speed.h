// How long correct rounding in f64 takes on its hardest inputs.
#pragma once

#include "sylvite/core.h"

namespace sylvite::accuracy {

// Prints a line for each region. Each sampled pair is timed as a tensor full of it.
void compare_speed_with_mpfr(sylvite_context *context);

}  // namespace sylvite::accuracy
