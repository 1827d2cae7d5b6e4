// Autograd and the tracers see only PyTorch's operators. A call that works on a tensor's memory
// behind their backs would leave them with a wrong record, so it is refused.
#pragma once

#include "python/array.h"

namespace sylvite::python {

// Both need PyTorch to have been imported.
bool is_torch_tracing();
void refuse_if_torch_records(const char *name, nb::handle tensor);

}  // namespace sylvite::python
