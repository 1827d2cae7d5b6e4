// PyTorch's OpenMP threads spin for milliseconds after each of its operations, so a second pool
// would compete with them for the cores. Calls on its tensors borrow those threads instead.
#pragma once

#include "sylvite/core.h"

namespace sylvite::python {

// Needs the GIL, and PyTorch to have been imported. Null where Sylvite's own pool must serve: if
// more threads were asked for than PyTorch has, if it has no OpenMP, and in a forked child.
sylvite_context *torch_context();

}  // namespace sylvite::python
