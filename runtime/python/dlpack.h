// Arrays of any library that exports DLPack, including the types that numpy.from_dlpack refuses.
#pragma once

#include "python/array.h"

namespace sylvite::python {

bool exports_dlpack(nb::handle object);

// An ndarray over the exporter's memory, read-only if the exporter says so.
nb::object ndarray_from_dlpack(const char *name, nb::handle exporter);

}  // namespace sylvite::python
