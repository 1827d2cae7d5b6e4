// What pow offers within the library, and to its Python module.
#pragma once

#include "core/call.h"
#include "core/problems.h"
#include "sylvite/pow.h"

namespace sylvite::internal {

// Converts operands of any real type to that of `out`, a tile at a time.
void pow_on_cpu(Call &call, const PowProblem &problem);

// sylvite_pow or sylvite_powr, for operands that are so converted.
sylvite_status promoting_power(PowFunction function, sylvite_context *context,
                               const sylvite_tensor *x, const sylvite_tensor *y,
                               const sylvite_tensor *out, const sylvite_pow_options *options);

}  // namespace sylvite::internal
