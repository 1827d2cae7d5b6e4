// NumPy arrays are read through NumPy's C API: neither DLPack nor the buffer protocol carries
// ml_dtypes' types, datetimes or structures.
#pragma once

#include "python/array.h"

namespace sylvite::python {

// Must precede the rest.
void import_numpy();

bool is_ndarray(nb::handle object);

// A Python int or float, or a NumPy scalar that converts to one.
bool is_real_number(nb::handle object);

bool is_numpy_float_scalar(nb::handle object);

// Shares the memory of a DLPack or buffer exporter; converts anything else as numpy.asarray does.
nb::object to_ndarray(nb::handle object);

nb::object to_float64_ndarray(nb::handle object);

Array borrow_ndarray(const char *name, nb::handle ndarray, Access access, Elements elements);

Array allocate_ndarray(const Array &like, const sylvite_tensor &description);

// A 0-d array's element; any other array as it is.
nb::object unwrap_scalar(nb::object ndarray);

}  // namespace sylvite::python
