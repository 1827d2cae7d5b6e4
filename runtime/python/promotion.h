// The operands of pow and powr, which promote as in the library that they come from.
#pragma once

#include "python/binding.h"

namespace sylvite::python {

// Whether the operation's two inputs promote.
bool promotes(const sylvitek_operation &operation);

// Reads x and y, of which one at most is a number. If they are not of one float type, it sets
// Operands::result_type and Operands::run, which converts them a tile at a time.
void read_promoting(const Binding &binding, PyObject *const *arguments, Operands &operands);

}  // namespace sylvite::python
