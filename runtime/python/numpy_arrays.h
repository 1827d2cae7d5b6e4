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

// As numpy.asarray.
nb::object to_ndarray(nb::handle object);

// Whether to_ndarray shares the object's memory for certain.
bool exposes_memory(nb::handle object);

// An ndarray of the type named `type` with the view's data, shape and strides, kept alive by
// `owner`.
nb::object ndarray_over(const sylvite_tensor &view, nb::handle type, nb::handle owner,
                        Access access);

nb::object to_float64_ndarray(nb::handle object);

Array borrow_ndarray(const char *name, nb::handle ndarray, Access access, Elements elements);

// Of anything that numpy.dtype takes; 0 if Sylvite has no such type.
sylvite_dtype numpy_element_type(nb::handle type);

Array allocate_ndarray(const Array &like, const sylvite_tensor &description);

// A 0-d array's element; any other array as it is.
nb::object unwrap_scalar(nb::object ndarray);

}  // namespace sylvite::python
